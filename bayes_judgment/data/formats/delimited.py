"""Text with a separator between its cells."""

import csv
import io
import math
from collections.abc import Iterator
from functools import partial

from charset_normalizer import from_bytes

from bayes_judgment.data.errors import DataError
from bayes_judgment.data.formats.grid import Grid, Row
from bayes_judgment.data.limits import check_limit

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = "\t;,| "


def decode(content: bytes, name: str) -> str:
    """A text file's bytes as text."""
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    # Ranked by the library, a file of numbers often passes for Windows-1252 when it is UTF-8.
    decoded = min(readings, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if decoded is None:
        raise DataError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252, and its ending names no other "
            "format that is read. If it is text, save it as UTF-8. If not, export it as CSV."
        )
    return str(decoded)


def text_grids(content: bytes, name: str) -> list[Grid]:
    check_limit("rows", max(content.count(b"\n"), content.count(b"\r")) - 1, name)
    lines = io.StringIO(decode(content, name), newline=None).readlines()
    return [
        Grid(partial(_split, lines, name, mark), separator=mark, lines=lines)
        for mark in _SEPARATORS
    ]


def _split(lines: list[str], name: str, separator: str, start: int) -> Iterator[Row]:
    skipped = max(start - 1, 0)
    source = iter(lines[skipped:])
    if separator == " ":
        source = (line.replace("\t", " ").strip() for line in source)
    # Strict reading refuses a stray quote, which would otherwise swallow the rows after it.
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=start > 0)
    number = skipped + 1
    try:
        for cells in reader:
            yield number, cells
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        if start:
            raise DataError(
                f"{name}, row {number}: a quotation mark is astray ({error})."
            ) from None
