"""Which keys mean which response, for everyone or for each level of a column."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayes_judgment.data import DataError, Table, as_list, listing
from bayes_judgment.data.text import cell_text

A, B, MISSING = 1, 0, -1
#: What results call the responses, in the order of `labels`.
LETTERS = "ABCDEFGH"

type Keys = list[list[Any]]  # for each response, A first, the keys that give it


def codes_for(responses: int) -> list[int]:
    """The codes of A, B and so on: 1 and 0 for two responses, and else their places from 0."""
    return [A, B] if responses == 2 else list(range(responses))


@dataclass(frozen=True)
class KeyMap:
    """The keys for each level of the column `by`. Without one, the only level is None."""

    keys: dict[Any, Keys]
    by: str | None = None
    setting: str = "labels"

    @classmethod
    def of(cls, labels: Any, by: str | None = None, setting: str = "labels") -> "KeyMap":
        """From a list of labels or, with `by`, a mapping from its levels to such lists."""
        if not isinstance(labels, Mapping):
            labels, by = {None: labels}, None
        elif by is None or not labels:
            raise DataError(
                f"`{setting}` takes a list of values, A first. To give `labels` for each level "
                "of a column, name that column in `labels_by`."
            )
        keys = {level: [as_list(label) for label in as_list(own)] for level, own in labels.items()}
        if len(set(map(len, keys.values()))) > 1:
            raise DataError(f"`{setting}` must list as many responses for each level of {by!r}.")
        return cls(keys, by, setting)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def every_key(self) -> list[Any]:
        """All keys, each once."""
        listed = (key for own in self.keys.values() for label in own for key in label)
        return list({cell_text(key): key for key in listed}.values())

    @property
    def names(self) -> list[str]:
        """A name for each response: its keys, at the first level."""
        return ["/".join(map(cell_text, label)) for label in next(iter(self.keys.values()))]

    def code(self, table: Table, column: str) -> np.ndarray:
        """Each row's response, or `MISSING` where it holds none of its keys."""
        codes = np.full(len(table), MISSING, dtype=np.int8)
        level = np.zeros(len(table))
        if self.by is not None:
            level = table.ranks(self.by, list(self.keys))
            if np.isnan(level).any():
                problem = f"has no keys in `labels`, which lists {listing(self.keys)}."
                table.refuse(int(np.isnan(level).argmax()), self.by, problem)
        for own, places in self._alike():
            matches = [table.equals(column, label) for label in own]
            if not 2 <= len(own) <= len(LETTERS) or not all(own) or np.sum(matches, 0).max() > 1:
                given = [label[0] if len(label) == 1 else label for label in own]
                raise DataError(
                    f"`{self.setting}` takes 2 to {len(LETTERS)} different values, A first, or as "
                    f"many lists of values; got {given!r}."
                )
            rows = np.isin(level, places)
            codes[rows] = np.select(matches, codes_for(len(own)), MISSING)[rows]
        return codes

    def describe(self) -> list[str]:
        """A line for each different assignment of keys."""
        levels, lines = list(self.keys), []
        for own, places in self._alike():
            keys = (" or ".join(repr(cell_text(key)) for key in label) for label in own)
            meanings = ", ".join(
                f"{name} is {key}" for name, key in zip(LETTERS, keys, strict=False)
            )
            where = f", where {self.by} is {listing(levels[place] for place in places)}"
            lines.append(f"{meanings}{where if self.by else ''}")
        return lines

    def _alike(self) -> list[tuple[Keys, list[int]]]:
        """Each different assignment, with the places of the levels that have it."""
        groups: dict[str, tuple[Keys, list[int]]] = {}
        for place, own in enumerate(self.keys.values()):
            groups.setdefault(repr(own), (own, []))[1].append(place)
        return list(groups.values())
