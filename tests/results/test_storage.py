"""A saved fit comes back whole, and a bad file or a failed write harms nothing."""

import io
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5netcdf
import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import bayes_judgment as bj
from bayes_judgment.results import storage
from tests.toy import DATA, HOSTILE, Means, MeansFit

pytestmark = pytest.mark.usefixtures("toy_models")

FRAME = pd.DataFrame(
    {
        "id": ["001", "NA", None],
        "a/b": [0.1, np.nan, np.inf],
        "best": [True, False, True],
        "count": pd.array([1, None, 3], dtype="Int64"),
        "level": pd.Categorical(["z", "a", "z"], ["z", "a"], ordered=True),
        "mixed": [1, "one", None],
        "objects": pd.Series(["a", "b", "c"], dtype=object),
    }
)


def posterior():
    draws = np.random.default_rng(0).normal(size=(2, 2000, 5))
    group = xr.Dataset(
        {"mean": (("chain", "draw", "participant"), draws)},
        coords={"participant": pd.Index(HOSTILE, dtype=str)},
        attrs={"settings": {"tune": 1}, "exact": True, "sample_dims": ["chain", "draw"]},
    )
    return xr.DataTree.from_dict({"posterior": group})


@pytest.fixture
def path(tmp_path):
    fit = MeansFit(Means(DATA, drop={"y": 0}), {"random_seed": 2**70, "converged": True})
    fit.idata = posterior()
    return fit.save(tmp_path / "fit.nc")


def test_results_of_every_type_come_back_equal(tmp_path):
    fit = Means(DATA).fit()
    labelled = posterior()["posterior"].to_dataset().drop_attrs().isel(draw=slice(3))
    fit.results = {
        "frames": [FRAME, FRAME.iloc[1:], FRAME.iloc[:0], FRAME[[]]],
        "arrays": [
            np.eye(2, dtype=np.int8),
            np.array([True, False]),
            np.array(["a"]),
            np.ones((0, 3)),
        ],
        "plain": {("a", 1): [1.5, None, float("inf")], 2: range(3)},
        "labelled": [labelled, labelled["mean"]],
    }
    loaded = bj.load(fit.save(tmp_path / "fit.nc")).results
    for before, after in zip(fit.results["frames"], loaded["frames"], strict=True):
        pd.testing.assert_frame_equal(before, after, check_column_type=False)
    for before, after in zip(fit.results["arrays"], loaded["arrays"], strict=True):
        np.testing.assert_array_equal(before, after, strict=True)
    for before, after in zip(fit.results["labelled"], loaded["labelled"], strict=True):
        xr.testing.assert_identical(before, after)
    assert loaded["plain"] == fit.results["plain"]


def test_packed_draws_are_exact_and_still_doubles_for_any_reader(tmp_path):
    fit, normal = Means(DATA).fit(), np.random.default_rng(0).normal(0, 5, 100_000)
    whole = np.append(normal[3:].round(), [np.nan, -np.inf, 2.0**24])
    most_bytes = {"whole": 1.5, "tenths": 3, "extreme": 8}
    draws = {"whole": whole, "tenths": normal.round(1), "extreme": np.append(whole[1:], 1e300)}
    for name, values in draws.items():
        fit.idata = xr.DataTree.from_dict({"posterior": xr.Dataset({"x": ("draw", values)})})
        path = fit.save(tmp_path / f"{name}.nc")
        with xr.open_dataset(path, group="posterior") as stored:
            np.testing.assert_array_equal(stored["x"].to_numpy(), values, strict=True)
        assert path.stat().st_size < most_bytes[name] * len(values)


def test_data_settings_seed_and_versions_are_kept(path):
    fit = bj.load(path)
    assert repr(fit.model) == repr(Means(DATA, drop={"y": 0}))
    assert fit.options["random_seed"] == 2**70
    assert fit.versions["numpy"] == np.__version__
    xr.testing.assert_equal(fit.idata, posterior())
    assert fit.idata.posterior.attrs["sample_dims"] == ["chain", "draw"]
    assert "unused" not in fit.model.trials.table


def test_a_loaded_fit_can_replace_its_own_file(path):
    bj.load(path).save(path)
    xr.testing.assert_equal(bj.load(path).idata, posterior())


def test_own_objects_must_be_given_again(tmp_path):
    class Prototype:
        name = "prototype"

    path = Means(DATA, extra=["glc", Prototype()]).fit().save(tmp_path / "fit.nc")
    with pytest.raises(bj.DataError, match=r"'prototype'.*strategies="):
        bj.load(path)
    own = Prototype()
    assert bj.load(path, strategies=[own]).model.arguments["extra"] == ["glc", own]


FULL_DISK = """
import gc, resource, sys
import bayes_judgment as bj

fit = bj.load(sys.argv[1])
usual = resource.getrlimit(resource.RLIMIT_FSIZE)
for size in (0, 3_000, 20_000, 50_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        fit.save(sys.argv[2])
    except OSError as error:
        print(error)
    gc.collect()
resource.setrlimit(resource.RLIMIT_FSIZE, usual)
fit.save(sys.argv[3])
"""


def test_a_full_disk_is_an_error_that_loses_neither_fit(path):
    pytest.importorskip("resource")
    source = Path(__file__).parents[1] / "saved_fits" / "format1-dbm-mle.nc"
    before, elsewhere = path.read_bytes(), path.with_name("elsewhere.nc")
    command = [sys.executable, "-c", FULL_DISK, source, path, elsewhere]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout.count(f"Cannot write {path}: File too large") == 4
    assert path.read_bytes() == before
    assert sorted(os.listdir(path.parent)) == ["elsewhere.nc", "fit.nc"]
    assert storage.read_fit(elsewhere).method == "mle"


def test_ctrl_c_in_a_librarys_callback_still_stops_the_save(path, monkeypatch):
    class Handle:
        def __del__(self):  # Python discards what is raised here
            signal.raise_signal(signal.SIGINT)

    def interrupted(*args, **options):
        Handle()
        return to_netcdf(*args, **options)

    before, to_netcdf = path.read_bytes(), xr.DataTree.to_netcdf
    monkeypatch.setattr(xr.DataTree, "to_netcdf", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Means(DATA).fit().save(path)
    assert path.read_bytes() == before
    assert os.listdir(path.parent) == ["fit.nc"]


def test_a_fit_can_be_saved_from_another_thread(path):
    with ThreadPoolExecutor() as pool:
        pool.submit(Means(DATA).fit(random_seed=5).save, path).result()
    assert bj.load(path).options["random_seed"] == 5


def one_draw_changed(content):
    with h5py.File(io.BytesIO(content)) as file:
        place = file["posterior/mean"].id.get_chunk_info(0).byte_offset + 100
    return content[:place] + b"changed!" + content[place + 8 :]


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda _: b"a,b\n1,2", lambda whole: whole[:-500], one_draw_changed]
)
def test_damage_is_noticed(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(bj.DataError, match="fit.nc is damaged"):
        bj.load(path)


def test_newer_foreign_and_absent_files(path):
    with h5netcdf.File(path, "a") as file:
        file["bayes_judgment"].attrs["format_version"] = storage.FORMAT_VERSION + 1
    with pytest.raises(bj.DataError, match="newer bayes_judgment"):
        bj.load(path)
    xr.Dataset({"a": ("b", [1])}).to_netcdf(path, engine="h5netcdf")
    with pytest.raises(bj.DataError, match="not a fit saved by"):
        bj.load(path)
    with pytest.raises(bj.DataError, match="no saved fit"):
        bj.load(path.with_name("other.nc"))
