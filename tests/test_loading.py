"""Fits saved by this and earlier releases load, and do all that fresh ones do."""

from pathlib import Path

import pandas as pd
import pytest

import bayes_judgment as bj
from bayes_judgment.inference.bayes.priors import Prior, PriorSlot
from bayes_judgment.switching.bayes.priors import SWITCHING_SLOTS

pytestmark = pytest.mark.filterwarnings("ignore::bayes_judgment.ConvergenceWarning")

SAVED = sorted((Path(__file__).parent / "saved_fits").glob("*.nc"))


def test_every_kind_of_fit_is_kept():
    kinds = {tuple(path.stem.split("-")[1:]) for path in SAVED}
    assert kinds == {(m, method) for m in ("rulexj", "idbm", "dbm") for method in ("bayes", "mle")}


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_stored_fit_gives_its_results_a_report_and_a_copy(path, tmp_path):
    fit = bj.load(path)
    expected = pd.read_csv(path.with_suffix(".csv"))
    for column in ("mean", "low", "high"):
        assert fit.conditions()[column].tolist() == pytest.approx(
            expected[column].tolist(), nan_ok=True
        )

    page = fit.report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<img") == len(fit.plots()) > 0
    assert ("Predictive checks" in page) or fit.method == "mle"

    # On Windows, output that goes to a file or a pipe has no Greek letters.
    printed = f"{fit}{fit.model}{fit.methods()}"
    assert printed.encode("cp1252", "replace").decode("cp1252") == printed

    copy = bj.load(fit.save(tmp_path / "copy.nc"))
    assert (copy.options, copy.versions) == (fit.options, fit.versions)
    for name, table in fit.tables().items():
        pd.testing.assert_frame_equal(copy.tables()[name], table)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_editing_a_table_leaves_the_fit_as_it_was(path):
    fit = bj.load(path)
    printed = repr(fit)
    for table in fit.tables().values():
        del table[table.columns[-1]]
    assert repr(fit) == printed


def test_a_saved_fit_keeps_its_priors_when_the_defaults_change(monkeypatch):
    changed = Prior("Normal", (0, 9))
    monkeypatch.setitem(SWITCHING_SLOTS, "rate_effect", PriorSlot(changed, "an effect"))
    fit = bj.load(SAVED[0].with_name("format1-idbm-bayes.nc"))
    assert "an effect, Normal(0, 0.5)" in fit.methods()


@pytest.mark.parametrize(
    "path", [p for p in SAVED if "bayes" in p.stem], ids=lambda path: path.stem
)
def test_arviz_opens_a_bayesian_fit_directly(path):
    import arviz as az

    idata = az.from_netcdf(path)
    assert idata["posterior"].equals(bj.load(path).idata["posterior"])
    assert {"sample_stats", "posterior_predictive", "log_likelihood"} <= set(idata.children)


def test_an_idbm_fit_of_the_first_release_describes_the_model_that_made_it():
    fit = bj.load(SAVED[0].with_name("format1-idbm-bayes.nc"))
    assert "noise" not in fit.trials()
    for later in ("sharpen", "quarter", "nearest such rule", "centred", "exactly drawn"):
        assert later not in fit.methods()
