"""Patterns with wildcards and `{fields}`, and the files or columns that they name."""

import fnmatch
import glob
import os
import re
from dataclasses import dataclass
from pathlib import Path

from bayes_judgment.data.errors import DataError, suggestion
from bayes_judgment.data.limits import check_limit
from bayes_judgment.data.text import natural_key

_SPECIAL = re.compile(r"(\{[^{}/]+\}|\*\*/|\*|\?|\[[^\]/]+\])")
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}


@dataclass(frozen=True)
class FoundFile:
    """A file, with the values that its name gives to the pattern's fields."""

    path: Path
    fields: dict[str, str]


class NamePattern:
    """A pattern for columns' names, in which a slash is a character like any other."""

    def __init__(self, text: str) -> None:
        self.text = text
        wildcard, self._expression, self.fields = _translate(text.replace("/", "\0"))
        self._wildcard = re.compile(fnmatch.translate(wildcard), re.IGNORECASE)

    def match(self, name: str) -> dict[str, str] | None:
        """The values that a name gives to the fields, if it matches."""
        name = name.replace("/", "\0")
        found = self._wildcard.match(name) and self._expression.fullmatch(name)
        values = [value.replace("\0", "/") for value in found.groups()] if found else []
        return dict(zip(self.fields, values, strict=True)) if found else None


def find_files(pattern: str | os.PathLike[str]) -> list[FoundFile]:
    """The files that a path or pattern names, `day2` before `day10`."""
    path = Path(pattern).expanduser()
    if path.is_file():
        return [FoundFile(path, {})]
    if path.is_dir():
        raise DataError(f"{path} is a folder. Name its files, as in {str(path / '*.csv')!r}.")
    # Folders that exist are taken literally, whatever brackets their names hold.
    root = next((folder for folder in path.parents if folder.is_dir()), Path())
    wildcard, expression, fields = _translate(path.relative_to(root).as_posix())
    found = []
    for name in sorted(glob.glob(wildcard, root_dir=root, recursive=True), key=natural_key):
        match = expression.fullmatch(Path(name).as_posix())
        is_office_lock = Path(name).name.startswith("~$")
        if match and (root / name).is_file() and not is_office_lock:
            found.append(FoundFile(root / name, dict(zip(fields, match.groups(), strict=True))))
    if not found:
        nearby = sorted(entry.name for entry in root.iterdir())
        hint = suggestion(path.relative_to(root).parts[0], nearby) if nearby else ""
        raise DataError(f"No file matches {str(path)!r}. {hint}".strip())
    check_limit("files", len(found), str(path))
    return found


def _translate(pattern: str) -> tuple[str, re.Pattern[str], list[str]]:
    wildcard, expression = "", ""
    fields: list[str] = []
    for place, part in enumerate(_SPECIAL.split(pattern)):
        if place % 2 == 0:
            wildcard += glob.escape(part)
            expression += re.escape(part)
        elif part.startswith("{"):
            name = part[1:-1].strip()
            wildcard += "*"
            if name in fields:
                expression += f"(?P=field{fields.index(name)})"
            else:
                expression += f"(?P<field{len(fields)}>[^/]+?)"
                fields.append(name)
        else:
            wildcard += part
            expression += _WILDCARDS.get(part, "[^/]")
    return wildcard, re.compile(expression, re.IGNORECASE), fields
