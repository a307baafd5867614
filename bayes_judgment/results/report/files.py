"""Writing result files: whole or not at all, and safe to open in a spreadsheet."""

import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from bayes_judgment.data import DataError
from bayes_judgment.results.report.interrupts import interrupts_deferred

_FORMULA = re.compile(r"\s*(?![+-]?\d+(\.\d+)?\Z)[=+\-@]")
_LONGEST_NAME = 40  # of the files that we name


def check_writable(folder: Path) -> None:
    """Make a folder, and find out now if nothing can be written in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        drafts = hidden_folder(folder, "partial")
        try:
            probe = drafts / ("x" * _LONGEST_NAME)
            probe.touch()
            probe.unlink()
        finally:
            drafts.rmdir()
    except OSError as error:
        reason = "it is a file" if folder.is_file() else error.strerror
        if isinstance(error, FileNotFoundError):  # as Windows reports a path of over 260 characters
            reason = "its path is too long, or its drive is missing"
        raise DataError(f"Cannot write to the folder {folder}: {reason}.") from None


def hidden_folder(parent: Path, purpose: str) -> Path:
    """A new folder for work in progress.

    On Windows, tempfile would keep its files from all but their owner, even after a move. Where
    writing is denied, it would go on trying one name after another.
    """
    folder = _hidden_name(parent, purpose)
    folder.mkdir()
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft's path. The draft takes the place of `path` only once it is complete."""
    target = path.expanduser().resolve()
    draft = _hidden_name(target.parent, "partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        try:
            with interrupts_deferred():
                yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            _take_place(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, f"Cannot write {path}: {error.strerror or error}") from error


def _take_place(draft: Path, target: Path) -> None:
    with suppress(OSError):  # there is no earlier file, or the drive has no permissions
        shutil.copymode(target, draft)
    try:
        draft.replace(target)
    except PermissionError as error:
        with suppress(OSError):
            draft.chmod(stat.S_IWRITE)  # Windows deletes no read-only file
        raise OSError(error.errno, "it is read-only, or open in another program") from error


def _hidden_name(folder: Path, purpose: str) -> Path:
    return folder / f".{purpose}-{uuid.uuid4().hex[:8]}"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table in which no text is a formula to a spreadsheet."""
    safe = table.rename(columns=_inert)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].astype(object).map(_inert)
    text = safe.to_csv(index=False, lineterminator="\n")
    with replacing(path) as draft:
        # Excel reads accents rightly only after a byte-order mark.
        draft.write_text(text, encoding="ascii" if text.isascii() else "utf-8-sig")


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
