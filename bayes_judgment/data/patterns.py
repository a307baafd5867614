"""Patterns with wildcards and `{fields}`, and the files or columns that they name."""

import fnmatch
import glob
import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from bayes_judgment.data.errors import DataError, suggestion
from bayes_judgment.data.limits import check_limit
from bayes_judgment.data.text import natural_key

_SPECIAL = re.compile(r"(\{[^{}/]+\}|\*\*/|\*|\?|\[[^\]/]+\])")
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
_ESCAPED = re.compile(r"[\x00-\x1f]")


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
    if _ESCAPED.search(str(path)):
        raise DataError(
            f"No file matches {str(path)!r}. Write / between folders, on Windows too: in quotes, a "
            "backslash changes the letter after it."
        )
    if path.is_dir():
        raise DataError(f"{path} is a folder. Name its files, as in {str(path / '*.csv')!r}.")
    # Folders that exist are taken literally, whatever brackets their names hold.
    root = next((folder for folder in path.parents if folder.is_dir()), Path())
    wildcard, expression, fields = _translate(_composed(path.relative_to(root)))
    found = []
    for name in sorted(glob.glob(wildcard, root_dir=root, recursive=True), key=natural_key):
        match = expression.fullmatch(_composed(Path(name)))
        is_office_lock = Path(name).name.startswith("~$")
        if match and (root / name).is_file() and not is_office_lock:
            found.append(FoundFile(root / name, dict(zip(fields, match.groups(), strict=True))))
    if not found:
        nearby = sorted(entry.name for entry in root.iterdir())
        hint = suggestion(path.relative_to(root).parts[0], nearby) if nearby else ""
        raise DataError(f"No file matches {str(path)!r}. {hint}".strip())
    check_limit("files", len(found), str(path))
    return found


def short_names(paths: Sequence[PurePath]) -> list[str]:
    """Absolute paths without the folders that they share, for messages and saved fits."""
    for folder in paths[0].parents:
        if all(path.is_relative_to(folder) for path in paths):
            return [path.relative_to(folder).as_posix() for path in paths]
    return [path.as_posix() for path in paths]  # on several drives


def _composed(path: PurePath) -> str:
    """A Mac may store é as e and an accent."""
    return unicodedata.normalize("NFC", path.as_posix())


def _in_any_spelling(character: str) -> str:
    """Only on Windows does glob ignore case, yet a study must find the same files everywhere."""
    if not character.isascii():
        return "?*"  # the regular expression decides
    return (
        f"[{character.lower()}{character.upper()}]"
        if character.isalpha()
        else glob.escape(character)
    )


def _translate(pattern: str) -> tuple[str, re.Pattern[str], list[str]]:
    wildcard, expression = "", ""
    fields: list[str] = []
    for place, part in enumerate(_SPECIAL.split(pattern)):
        if place % 2 == 0:
            wildcard += "".join(map(_in_any_spelling, part))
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
