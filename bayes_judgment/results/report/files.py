"""Writing result files: whole or not at all, and safe to open in a spreadsheet."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from bayes_judgment.data import DataError
from bayes_judgment.results.report.interrupts import interrupts_deferred

_FORMULA = re.compile(r"\s*(?![+-]?\d+(\.\d+)?\Z)[=+\-@]")


def check_writable(folder: Path) -> None:
    """Make a folder, and find out now if nothing can be written in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Where Windows denies writing, tempfile would go on trying one name after another.
        probe = _draft_in(folder)
        probe.touch()
        probe.unlink()
    except OSError as error:
        reason = "it is a file" if folder.is_file() else error.strerror
        raise DataError(f"Cannot write to the folder {folder}: {reason}.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft's path. The draft takes the place of `path` only once it is complete."""
    target = path.expanduser().resolve()
    draft = _draft_in(target.parent)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        try:
            with interrupts_deferred():
                yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, f"Cannot write {path}: {error.strerror or error}") from error


def _draft_in(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}.partial"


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
