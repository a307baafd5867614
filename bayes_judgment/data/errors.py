"""The one error that users' mistakes raise, and help with wording it."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class DataError(ValueError):
    """A mistake in the data or settings, with a message meant for the user."""


class MissingColumn(DataError):
    """A table lacks a column. Those who know what the column is for can add advice."""

    def __init__(self, file: str, column: str, names: Sequence[str]) -> None:
        super().__init__(file, column, names)
        self.file, self.column, self.names = file, column, names

    def __str__(self) -> str:
        hint = suggestion(self.column, filter(None, self.names))
        return f"{self.file} has no column {self.column!r}. {hint}"


def listing(items: Iterable[object], most: int = 12) -> str:
    """Quote and join items, cutting a long list short."""
    quoted = [repr(str(item)[:60]) for item in items]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(name: object, valid: Iterable[object]) -> str:
    """A sentence with the nearest valid name or, when none is near, all of them."""
    names = {str(each).casefold(): str(each) for each in valid}
    nearest = get_close_matches(str(name).casefold(), names, n=1)
    if nearest:
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"Choose from {listing(names.values(), most=30)}." if names else "There are none."


def check_names(given: Iterable[object], valid: Iterable[object], what: str) -> None:
    """Refuse the first name that is not valid, as in "Unknown strategy 'gcl'. Did you mean…"."""
    known = list(valid)
    for name in given:
        if name not in known:
            raise DataError(f"Unknown {what} {name!r}. {suggestion(name, known)}")
