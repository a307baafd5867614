"""Downloads, against a server on this machine."""

import hashlib
import socket
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from bayes_judgment import DataError, datasets

CONTENT = b"subj,y\n1,2\n"


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.delenv("BAYES_JUDGMENT_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(datasets.pooch, "os_cache", lambda name: tmp_path / "cache")
    (tmp_path / "a.csv").write_bytes(CONTENT)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield replace(
        datasets.get("seitz2025"),
        url=f"http://127.0.0.1:{server.server_port}/",
        checksums={"a.csv": hashlib.sha256(CONTENT).hexdigest()},
        pattern="a.csv",
    )
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once_and_again_if_it_is_damaged(study, tmp_path):
    study.fetch().write_text("damaged")
    assert study.fetch().read_bytes() == CONTENT
    (tmp_path / "a.csv").unlink()
    assert study.fetch().read_bytes() == CONTENT


def test_a_changed_file_is_refused_and_not_kept(study, tmp_path):
    (tmp_path / "a.csv").write_text("changed")
    with pytest.raises(DataError, match="wrong checksum"):
        study.fetch()
    assert not list((tmp_path / "cache").rglob("*.csv"))


def test_offline_it_says_what_to_download_and_where_to_put_it(study, tmp_path):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        offline = replace(study, url=f"http://127.0.0.1:{not_listening.getsockname()[1]}/")
        with pytest.raises(DataError, match="offline") as error:
            offline.fetch()
        *_, address, _, folder = map(str.strip, str(error.value).splitlines())
        assert address == f"{offline.url}a.csv"
        (tmp_path / folder / "a.csv").write_bytes(CONTENT)
        assert offline.fetch().read_bytes() == CONTENT


def test_a_cache_that_cannot_be_written_is_found_before_pooch_probes_it(study, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(DataError, match="Cannot write to the folder"):
        study.fetch()


def test_the_data_folder_is_read_and_checked(study, tmp_path, monkeypatch):
    monkeypatch.setenv("BAYES_JUDGMENT_DATA", str(tmp_path))
    with pytest.raises(DataError, match="lacks a.csv"):
        study.fetch()
    file = tmp_path / "seitz2025" / "a.csv"
    file.parent.mkdir()
    file.write_text("changed")
    with pytest.raises(DataError, match="wrong checksum"):
        study.fetch()
    file.write_bytes(CONTENT)
    assert study.fetch() == file


def test_names_and_credit():
    with pytest.raises(DataError, match="Did you mean 'seitz2025'"):
        datasets.get("seitz")
    assert "CC BY-SA 4.0" in repr(datasets.get("edmunds2019"))


@pytest.mark.usefixtures("real_data")
@pytest.mark.parametrize(
    ("name", "kind", "people"),
    [("seitz2025", None, 66), ("edmunds2019", None, 55), ("edmunds2019_ply22", "dbm", 40)],
)
def test_the_real_studies_are_ready_to_fit(name, kind, people):
    assert len(datasets.get(name).model(kind).trials.ids) == people
