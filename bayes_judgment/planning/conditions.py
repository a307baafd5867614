"""The conditions of a planned study: crossed factors, and where the effect lies among them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, as_list, check_names, listing
from bayes_judgment.data.settings import check_numbers
from bayes_judgment.inference.formula import Design

#: Factors and their levels. Levels alone are those of a factor named `condition`.
type Factors = Mapping[str, Sequence[Any]] | Sequence[Any]
type Cell = tuple[str, ...]

CONTROL_AND_TREATMENT = ("control", "treatment")
_TAKEN = {"participant", "trial", "x", "y", "category", "response", "model", "parameter", "truth"}
_TAKEN |= {"mean", "low", "high", "alpha", "s", "sigma", "switches", "sharpening"}
# Smaller differences between true means are rounding error.
_DECIMALS = 10


@dataclass(frozen=True)
class Conditions:
    """A cell has one level of each factor. The first factor changes slowest, as in a fit."""

    between: dict[str, list[str]]
    within: dict[str, list[str]]

    @classmethod
    def of(cls, between: Factors | None, within: Factors | bool | None) -> Self:
        """With no factor, a control and a treatment group. `within=True` gives everyone both."""
        if within is True:
            within = CONTROL_AND_TREATMENT
        conditions = cls(_factors("between", between), _factors("within", within))
        if not conditions.factors:
            return cls(_factors("between", CONTROL_AND_TREATMENT), {})
        if shared := conditions.between.keys() & conditions.within.keys():
            raise DataError(f"{listing(shared)} is in both `between` and `within`. Rename one.")
        levels = [level for own in conditions.factors.values() for level in own]
        if repeated := [level for level in dict.fromkeys(levels) if levels.count(level) > 1]:
            raise DataError(f"Each level needs a name of its own, but {listing(repeated)} recurs.")
        return conditions

    @property
    def factors(self) -> dict[str, list[str]]:
        return self.between | self.within

    @property
    def cells(self) -> list[Cell]:
        return list(product(*self.factors.values()))

    @property
    def groups(self) -> list[Cell]:
        """The combinations of the between-person factors."""
        return list(product(*self.between.values()))

    @property
    def phases(self) -> list[Cell]:
        """Those of the within-person factors, in the order in which they are done."""
        return list(product(*self.within.values()))

    @property
    def formula(self) -> str:
        return " * ".join(self.factors)

    @cached_property
    def design(self) -> Design:
        """With the contrasts and terms that a fit reports."""
        table = pd.DataFrame(self.cells, columns=list(self.factors))
        order = {name: pd.CategoricalDtype(own, True) for name, own in self.factors.items()}
        return Design(self.formula, table.astype(order))

    def by_cell(self, name: str, value: Any, otherwise: Any = None) -> list[Any]:
        """A setting's value in each cell. A mapping's keys are as `cells_named` takes them."""
        if not isinstance(value, Mapping):
            return [value] * len(self.cells)
        named = {key: cells_named(key, self.cells, f"level in `{name}`:") for key in value}
        values = []
        for place, cell in enumerate(self.cells):
            keys = [key for key, inside in named.items() if inside[place]]
            if len(keys) > 1 or (not keys and otherwise is None):
                found = f"{listing(keys)} all name it" if keys else "has none"
                raise DataError(f"`{name}` needs one value for {', '.join(cell)!r}, but {found}.")
            values.append(value[keys[0]] if keys else otherwise)
        return values

    def multiples(self, pattern: Mapping[Any, float] | None) -> np.ndarray:
        """How many times the effect each cell gets."""
        if pattern is None and len(self.cells) == 2:
            return np.array([0.0, 1.0])
        if not isinstance(pattern, Mapping):
            example = {", ".join(self.cells[-1]): 1}
            raise DataError(f"`pattern` must say which conditions get the effect, as in {example}.")
        for multiple in pattern.values():
            check_numbers(pattern=multiple)
        multiples = np.array(self.by_cell("pattern", pattern, 0.0), float)
        if not np.ptp(multiples):
            raise DataError("`pattern` is the same in every condition, so there is no effect.")
        return multiples

    def contrasts_of(self, means: np.ndarray) -> dict[str, float]:
        """From a value for each cell."""
        return {
            contrast.label: round(float(contrast.weights @ means), _DECIMALS) + 0.0
            for contrast in self.design.contrasts
        }

    def terms_in(self, means: np.ndarray) -> dict[str, bool]:
        """Whether each term is needed to give these values, which are shaped (cell, ...)."""
        coefficients = np.linalg.solve(self.design.cell_matrix, means).round(_DECIMALS)
        return {term: bool(coefficients[own].any()) for term, own in self.design.terms.items()}

    def in_words(self) -> str:
        """Such as ``between people``."""
        kinds = ["between"] * bool(self.between) + ["within"] * bool(self.within)
        return f"{' and '.join(kinds)} people"


def cells_named(key: Any, cells: Iterable[Sequence[str]], what: str) -> np.ndarray:
    """Which cells have a level, or all of several: ``"test"`` or ``"treatment, test"``."""
    rows = [list(cell) for cell in cells]
    known = dict.fromkeys(level for cell in rows for level in cell)
    parts = key.split(",") if isinstance(key, str) and key not in known else as_list(key)
    levels = [str(part).strip() for part in parts]
    check_names(levels, known, what)
    inside = np.array([set(levels) <= set(cell) for cell in rows])
    if not inside.any():
        raise DataError(f"No condition has all of {listing(levels)}. Name one level of a factor.")
    return inside


def _factors(setting: str, given: Any) -> dict[str, list[str]]:
    if given is None or given is False:
        return {}
    factors = given if isinstance(given, Mapping) else {"condition": given}
    for name, levels in factors.items():
        if not isinstance(levels, list | tuple) or len(levels) < 2:
            flag = "true or false, or " * (setting == "within")
            raise DataError(
                f"`{setting}` must be {flag}factors with two or more levels each, as in "
                f"{{'phase': ['early', 'late']}}; got {given!r}."
            )
        if not str(name).isidentifier() or name in _TAKEN:
            raise DataError(f"A factor cannot be called {name!r}. Choose another single word.")
        if odd := [x for x in map(str, levels) if "," in x or not x or x != x.strip()]:
            raise DataError(f"The level {odd[0]!r} needs a name with no comma or outer space.")
    return {name: [str(level) for level in levels] for name, levels in factors.items()}
