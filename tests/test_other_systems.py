"""File handling under the rules of Windows and macOS, which these tests imitate."""

import os
import re
import stat
import unicodedata
from pathlib import Path, PureWindowsPath

import pytest

import bayes_judgment
from bayes_judgment import DataError
from bayes_judgment.data.patterns import find_files, short_names
from bayes_judgment.results.report.files import check_writable, replacing
from bayes_judgment.results.report.folders import replacing_together


@pytest.fixture
def read_only_is_final(monkeypatch):
    """Windows neither deletes nor replaces a read-only file."""

    def guarded(call):
        def unless_read_only(*paths, **options):
            there = os.access(paths[-1], os.F_OK, **options)
            if there and not os.stat(paths[-1], **options).st_mode & stat.S_IWRITE:
                raise PermissionError(13, "Access is denied")
            return call(*paths, **options)

        return unless_read_only

    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "fit.nc"
    path.write_bytes(b"old")
    path.chmod(stat.S_IREAD)
    return path


@pytest.mark.usefixtures("read_only_is_final")
def test_a_read_only_file_stays_and_no_draft_is_left(earlier):
    with pytest.raises(OSError, match="read-only, or open"), replacing(earlier) as draft:
        draft.write_bytes(b"new")
    assert [path.read_bytes() for path in earlier.parent.iterdir()] == [b"old"]


@pytest.mark.usefixtures("read_only_is_final")
def test_read_only_results_that_were_replaced_do_not_linger(earlier):
    with replacing_together(earlier.parent) as drafts:
        (drafts / earlier.name).write_bytes(b"new")
    assert [path.read_bytes() for path in earlier.parent.iterdir()] == [b"new"]


def test_a_drive_without_permissions_can_be_written_twice(earlier, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(os, "chmod", refuse)
    with replacing(earlier) as draft:
        draft.write_bytes(b"new")
    assert earlier.read_bytes() == b"new"


def test_a_folder_that_passes_the_check_has_room_for_the_results(tmp_path, monkeypatch):
    def limited(path, *arguments, usual=os.open, **options):
        if len(str(path)) > len(str(tmp_path)) + 100:
            raise FileNotFoundError(2, "No such file or directory")
        return usual(path, *arguments, **options)

    monkeypatch.setattr(os, "open", limited)
    refused = []
    for length in range(20, 100, 5):
        folder = tmp_path / ("x" * length)
        try:
            check_writable(folder)
        except DataError as error:
            refused.append(str(error))
        else:
            with replacing_together(folder) as drafts:
                result = drafts / "fitted_confirmed_participants.csv"
                with replacing(result):
                    os.close(os.open(result, os.O_CREAT))
    assert 0 < len(refused) < 16
    assert all("too long" in each for each in refused)


def test_a_pattern_finds_the_same_files_on_every_system(tmp_path):
    decomposed = unicodedata.normalize("NFD", "Müller_José.csv")
    for name in ("müller_a.csv", "MÜLLER_B.CSV", decomposed, "miller_c.csv", "._müller_a.csv"):
        (tmp_path / name).touch()
    found = find_files(tmp_path / "müller_{id}.csv")
    assert sorted(each.fields["id"] for each in found) == ["B", "José", "a"]


def test_a_backslash_that_became_a_tab_is_explained():
    with pytest.raises(DataError, match="Write / between folders"):
        find_files("data\trials.csv")


def test_files_may_lie_on_several_drives():
    paths = list(map(PureWindowsPath, [r"C:\Lab\a\1.csv", r"c:\lab\b\1.csv", r"E:\1.csv"]))
    assert short_names(paths[:2]) == ["a/1.csv", "b/1.csv"]
    assert short_names(paths[1:]) == ["c:/lab/b/1.csv", "E:/1.csv"]


def test_every_file_of_the_project_can_exist_there():
    root = Path(bayes_judgment.__file__).parent.parent
    folders = ("bayes_judgment", "docs", "models", "notebooks", "tests")
    names = [path.relative_to(root).as_posix() for x in folders for path in (root / x).rglob("*")]
    assert len({name.casefold() for name in names}) == len(names) > 100
    reserved = re.compile(r'(^|/)(con|prn|aux|nul|com\d|lpt\d)(\.|$)|[<>:"|?*\\]|[. ]$', re.I)
    assert list(filter(reserved.search, names)) == []
