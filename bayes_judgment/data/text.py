"""Cells as text: how they are written, compared and ordered."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\u200b\u2060\ufeff"))
_WHOLE_NUMBER = re.compile(r"(-?\d+)(\.0+)?")
# A list of one, as PsychoPy writes a key or a time, or a jsPsych survey's only answer.
_ITEM = r"""\s*(?:u?'([^'\\]*)'|"([^"\\]*)"|([-+]?[\d.]+(?:e[-+]?\d+)?|None|null))\s*"""
_WRAPPED = re.compile(rf"""\[{_ITEM}\]|\{{["'][^"']*["']:{_ITEM}\}}""")


def cell_text(value: Any) -> str:
    """A value as the text that a clean file would hold for it."""
    if isinstance(value, str):
        if not (value.isascii() and value.isprintable()):
            value = unicodedata.normalize("NFC", value).translate(_INVISIBLE)
        text = value.strip()
        if text.endswith(("]", "}")) and (wrapped := _WRAPPED.fullmatch(text)):
            return "".join(wrapped.groups("")).strip()
        return text
    if isinstance(value, list | dict | np.ndarray):
        return cell_text(str(value.tolist() if isinstance(value, np.ndarray) else value))
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    return str(value)


def fold(value: Any) -> str:
    """The form in which names and labels are compared: no case, extra spaces or full stop."""
    text = " ".join(unicodedata.normalize("NFKC", cell_text(value)).casefold().split())
    return text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text


def natural_key(text: str) -> tuple[list[Any], str]:
    """A sort key that puts `s2` before `s10`."""
    parts = re.split(r"(\d{1,30})", text.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], text


def as_list(value: Any) -> list[Any]:
    """One value, several or None, as a list."""
    if value is None:
        return []
    is_several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    return list(value) if is_several else [value]


def text_column(values: Any) -> pd.Categorical:
    """Values as categories of clean text, the most frequent first."""
    # Beside a missing value, pandas would turn a list's long ids into floats.
    series = pd.Series(values, dtype=object if isinstance(values, list) else None)
    codes, distinct = pd.factorize(series, use_na_sentinel=False)
    merged, texts = pd.factorize(
        np.array([cell_text(each) for each in distinct.tolist()], dtype=object)
    )
    codes = merged[codes]
    order = np.argsort(-np.bincount(codes, minlength=len(texts)), kind="stable")
    return pd.Categorical.from_codes(np.argsort(order)[codes], pd.Index(texts[order], dtype=str))


def usual_spellings(texts: Sequence[str]) -> list[str]:
    """Each text as the first one that differs from it only in case, spaces or a trailing `.0`."""
    if all(_WHOLE_NUMBER.fullmatch(text) for text in texts if text):
        return [text.partition(".")[0] for text in texts]
    first: dict[str, str] = {}
    return [first.setdefault(fold(text), text) for text in texts]
