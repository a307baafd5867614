"""Strict conversion of text to numbers, with either decimal mark."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

import numpy as np

MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "#n/a", "#na", "#nv", "#null!", "[]"}
    | {"null", "none", "missing", "undefined"}
)
# These can be response keys, so they mean "missing" only where a number is expected.
_MISSING_MARKS = frozenset({".", "-", "--", "---", "\u2013", "\u2014", "?"})

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII)
_DECIMAL = {
    mark: re.compile(rf"[+-]?(\d*|\d+([{other}]\d{{3}})+)[{mark}]\d+([eE][+-]?\d+)?", re.ASCII)
    for mark, other in {".": ", '", ",": ". '"}.items()
}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_BELOW_THOUSAND = re.compile(r"[+-]?[1-9]\d{0,2}", re.ASCII)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, ']\d{3})+(\.\d+)?", re.ASCII),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. ']\d{3})+(,\d+)?", re.ASCII),
}
_HOW_TO_CHOOSE = 'Say which mark is the decimal one, with decimal="." or decimal=",".'


def decimal_marks(texts: Iterable[str]) -> str:
    """The marks that some text uses in a way that can only be decimal: "", ".", "," or ".,"."""
    clear = [text for text in texts if not _EITHER_WAY.fullmatch(text)]
    return "".join(mark for mark in ".," if any(map(_DECIMAL[mark].fullmatch, clear)))


def has_open_mark(texts: Collection[str], file_marks: str, separator: str | None) -> bool:
    """Whether a column has numbers such as 1.402 whose mark could as well separate thousands.

    `file_marks` are the decimal marks of the file's other used columns. They say nothing about
    a column of whole numbers, where a spreadsheet adds the mark from 1,000 up.
    """
    marks = {text[-4] for text in texts if _EITHER_WAY.fullmatch(text)}
    if separator in (None, ","):  # real numbers, or a file from where the point is decimal
        marks.discard(".")
    if not marks or marks == set(decimal_marks(texts)):
        return False
    if separator == "," or any(map(_BELOW_THOUSAND.fullmatch, texts)):
        return True
    usual = "" if separator == ";" else "."
    return marks != set(file_marks or usual)


def parse_numbers(
    texts: Sequence[str], file_marks: str = "", decimal: str | None = None, is_open: bool = False
) -> tuple[np.ndarray, dict[int, str]]:
    """Convert one file's column. Returns the numbers, and what is wrong with each refused text.

    Missing and refused texts give NaN. Unless the user has stated `decimal`, the column's own
    cells decide the mark, and failing that the marks seen elsewhere in its file. `is_open` is
    the column's verdict from `has_open_mark`.
    """
    texts = [unicodedata.normalize("NFKC", text).lower().replace("\u2212", "-") for text in texts]
    has_comma = any("," in text for text in texts)
    marks = decimal or ((has_comma or "," in file_marks) and decimal_marks(texts)) or file_marks
    values = np.full(len(texts), np.nan)
    problems = {}
    for place, text in enumerate(texts):
        if text in MISSING_WORDS or text in _MISSING_MARKS:
            continue
        try:
            if is_open and decimal is None and _EITHER_WAY.fullmatch(text):
                _refuse_marks(text)
            values[place] = _parse(text, marks, is_stated=decimal is not None)
        except ValueError as problem:
            problems[place] = str(problem)
    return values, problems


def _parse(text: str, marks: str, is_stated: bool) -> float:
    if len(marks) == 1 and _GROUPED[marks].fullmatch(text) and (is_stated or marks in text):
        text = re.sub(rf"[^\d+\-{marks}]", "", text)
    if marks == "," and "." not in text:
        text = text.replace(",", ".")
    elif "," in text or marks == ",":
        _refuse_marks(text)
    if not _PLAIN.fullmatch(text):
        _refuse_marks(text)
    value = float(text)
    if abs(value) > 1e100:
        raise ValueError("is too large to be a measurement.")
    return value


def _refuse_marks(text: str) -> None:
    if any(pattern.fullmatch(text) for pattern in _GROUPED.values()):
        raise ValueError(f"is ambiguous: it may hold a thousands separator. {_HOW_TO_CHOOSE}")
    if any(pattern.fullmatch(text) for pattern in _DECIMAL.values()):
        raise ValueError("has another decimal mark than the other numbers. Use one throughout.")
    raise ValueError("is not a number.")
