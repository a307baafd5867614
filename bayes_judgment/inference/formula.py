"""Formulas such as ``instruction * material``: their design matrix, cells and contrasts."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations, product

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError
from bayes_judgment.inference.columns import ID_COLUMN

MAX_NUMERIC_LEVELS = 8
MAX_LEVELS = 32
MAX_CELLS = 128
MAX_FORMULA_COLUMNS = 8
_QUOTED_NAME = re.compile(r"`[^`]*`")


def _written_terms(text: str) -> list[tuple[str, ...]]:
    """Parse a formula without evaluating any of it."""
    from formulaic import Formula, SimpleFormula
    from formulaic.errors import FormulaicError

    refusal = DataError(
        f"Cannot read the formula {text!r}. Join column names with +, * and :, as in "
        '"instruction * material", or write "1" for no effects. Put a name with spaces or '
        "signs in `backticks`."
    )
    if not isinstance(text, str) or re.search(r"[^\w\s.+*:()]|\*\*", _QUOTED_NAME.sub("", text)):
        raise refusal
    if text.count("*") >= MAX_FORMULA_COLUMNS:
        raise DataError(f"The formula {text!r} crosses more than {MAX_FORMULA_COLUMNS} columns.")
    try:
        formula = Formula(text, _ordering="none")
    except (FormulaicError, SyntaxError) as error:
        raise refusal from error
    if not isinstance(formula, SimpleFormula) or "1" not in [str(term) for term in formula]:
        raise refusal
    terms = [term for term in formula if str(term) != "1"]
    if any(factor.eval_method.value != "lookup" for term in terms for factor in term.factors):
        raise refusal
    return [tuple(factor.expr for factor in term.factors) for term in terms]


def formula_columns(text: str) -> list[str]:
    """The columns that a formula names, in order."""
    columns = list(dict.fromkeys(name for term in _written_terms(text) for name in term))
    if len(columns) > MAX_FORMULA_COLUMNS:
        raise DataError(f"The formula {text!r} names more than {MAX_FORMULA_COLUMNS} columns.")
    if ID_COLUMN in columns:
        raise DataError(
            f"The formula {text!r} cannot use {ID_COLUMN!r}, which stands for people's ids. Each "
            "person has estimates of their own already. If the column holds a condition, rename it."
        )
    return columns


def _terms_with_margins(text: str) -> list[tuple[str, ...]]:
    """An interaction brings its lower-order terms, so that ``a:b`` frees every cell."""
    order = formula_columns(text)
    margins = {
        tuple(sorted(margin, key=order.index))
        for term in _written_terms(text)
        for size in range(1, len(term) + 1)
        for margin in combinations(term, size)
    }
    return sorted(margins, key=lambda term: (len(term), [order.index(name) for name in term]))


def _levels(column: pd.Series) -> list[str]:
    """A factor's levels: in an ordered Categorical's order, or else sorted."""
    levels = sorted(set(column.astype(str)))
    numbers = pd.to_numeric(pd.Series(levels), errors="coerce")
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        levels = column.cat.remove_unused_categories().cat.categories.astype(str).tolist()
    elif numbers.notna().all():
        if len(levels) > MAX_NUMERIC_LEVELS:
            raise DataError(
                f"Column {column.name!r} holds {len(levels)} different numbers, too many for a "
                f"factor. To fit a slope on it, pass covariates=[{column.name!r}]."
            )
        return [levels[position] for position in np.argsort(numbers.to_numpy(), kind="stable")]
    if len(levels) > MAX_LEVELS:
        raise DataError(
            f"Column {column.name!r} has {len(levels)} levels; a factor may have {MAX_LEVELS}."
        )
    return levels


def _coding(n_levels: int) -> np.ndarray:
    """Orthogonal sum-to-zero codes in which any two levels lie one unit apart.

    Equal, independent priors on the coefficients then treat every order of the levels alike.
    """
    codes = np.zeros((n_levels, n_levels - 1))
    for step in range(1, n_levels):
        codes[:step, step - 1], codes[step, step - 1] = -1, step
    return codes / (np.linalg.norm(codes, axis=0) * math.sqrt(2))


@dataclass(frozen=True)
class Contrast:
    """A comparison, as weights over the rows of `Design.grid`."""

    label: str
    term: str
    weights: np.ndarray


class Design:
    """A formula applied to a table with one row per person, or per person and within-person cell.

    `matrix` has the intercept first. With two levels a coefficient is their difference, and a
    covariate's is the change per standard deviation.
    """

    def __init__(self, text: str, units: pd.DataFrame, covariates: Sequence[str] = ()) -> None:
        self.text = text
        self.columns = formula_columns(text)
        self.factors: dict[str, list[str]] = {}
        self.covariates: dict[str, tuple[float, float]] = {}  # name: (mean, SD)
        for name in self.columns:
            self._add_column(name, units, is_covariate=name in covariates)
        if math.prod(len(levels) for levels in self.factors.values()) > MAX_CELLS:
            raise DataError(f"The formula {text!r} has more than {MAX_CELLS} cells.")

        self.term_columns = {":".join(term): term for term in _terms_with_margins(text)}
        self.terms: dict[str, np.ndarray] = {}
        self.coefficients = ["intercept"]
        for term, names in self.term_columns.items():
            width = math.prod(len(self.factors[name]) - 1 for name in names if name in self.factors)
            self.terms[term] = len(self.coefficients) + np.arange(width)
            self.coefficients += [term] if width == 1 else [f"{term}[{i}]" for i in range(width)]

        self.cells = pd.DataFrame(product(*self.factors.values()), columns=list(self.factors))
        self.cell_labels = [", ".join(cell) or "all" for cell in product(*self.factors.values())]
        self.unit_cell = np.zeros(len(units), dtype=np.int64)
        for name, levels in self.factors.items():
            position = pd.Index(levels).get_indexer(units[name].astype(str))
            self.unit_cell = self.unit_cell * len(levels) + position
        self.matrix = self.encode(units)
        self.cell_matrix = self.encode(self.cells_at({}))
        self._check_estimable()

    def _add_column(self, name: str, units: pd.DataFrame, is_covariate: bool) -> None:
        if name not in units:
            raise DataError(f"The formula {self.text!r} names {name!r}, which is not a column.")
        column = units[name]
        if column.isna().any():
            raise DataError(f"Column {name!r} of the formula {self.text!r} has empty cells.")
        if column.nunique() < 2:
            raise DataError(
                f"Column {name!r} holds only {str(column.iloc[0])!r} in the rows that are used, so "
                f"the formula {self.text!r} has nothing to compare."
            )
        if is_covariate:
            values = column.to_numpy(dtype=float)
            self.covariates[name] = (float(values.mean()), float(values.std(ddof=1)))
        else:
            self.factors[name] = _levels(column)

    def cell_in_words(self, cell: int) -> str:
        """Such as ``instruction = rule, material = words``; empty if there is no factor."""
        return ", ".join(f"{name} = {self.cells[name][cell]}" for name in self.factors)

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        """The design rows of any table that holds the formula's columns."""
        blocks = {
            name: _coding(len(levels))[pd.Index(levels).get_indexer(rows[name].astype(str))]
            for name, levels in self.factors.items()
        }
        for name, (mean, deviation) in self.covariates.items():
            blocks[name] = (rows[name].to_numpy(dtype=float)[:, None] - mean) / deviation

        def cross(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            return (left[:, :, None] * right[:, None, :]).reshape(len(rows), -1)

        crossed = [
            reduce(cross, [blocks[name] for name in names]) for names in self.term_columns.values()
        ]
        return np.column_stack([np.ones(len(rows)), *crossed])

    def _check_estimable(self) -> None:
        for term, positions in self.terms.items():
            if np.linalg.matrix_rank(self.matrix[:, : positions[-1] + 1]) > positions[-1]:
                continue
            factors = [name for name in self.term_columns[term] if name in self.factors]
            seen = set(self.cells.loc[self.unit_cell, factors].itertuples(index=False, name=None))
            empty = [c for c in product(*(self.factors[name] for name in factors)) if c not in seen]
            if factors and empty:
                cell = " and ".join(f"{n} = {v}" for n, v in zip(factors, empty[0], strict=True))
                cause = f"nobody has {cell}"
            else:
                earlier = list(self.terms)[: list(self.terms).index(term)]
                cause = f"it is confounded with {', '.join(map(repr, earlier))}"
            raise DataError(f"The term {term!r} of {self.text!r} cannot be estimated: {cause}.")

    def cells_at(self, deviations: dict[str, float]) -> pd.DataFrame:
        """The cells, with covariates at their means plus so many standard deviations."""
        cells = self.cells.copy()
        for name, (mean, deviation) in self.covariates.items():
            cells[name] = mean + deviations.get(name, 0.0) * deviation
        return cells

    @cached_property
    def _shifts(self) -> list[dict[str, float]]:
        """Where the covariates are set for each block of the grid."""
        groups = dict.fromkeys(
            tuple(name for name in names if name in self.covariates)
            for names in [(), *self.term_columns.values()]
        )
        return [
            dict(zip(group, ends, strict=True))
            for group in groups
            for ends in product((-0.5, 0.5), repeat=len(group))
        ]

    @cached_property
    def grid(self) -> np.ndarray:
        """`cell_matrix`, then the cells again at half an SD either side of each covariate."""
        return np.concatenate([self.encode(self.cells_at(shift)) for shift in self._shifts])

    @cached_property
    def contrasts(self) -> list[Contrast]:
        """Pairwise differences, differences of those, and each one within the others' levels."""
        found: list[Contrast] = []
        for term, names in self.term_columns.items():
            found += self._comparisons(term, names, held={})
            others = [[name for name in names if name != compared] for compared in names]
            for compared, held in zip(names, others, strict=True):
                if held and all(name in self.factors for name in held):
                    for levels in product(*(self.factors[name] for name in held)):
                        fixed = dict(zip(held, levels, strict=True))
                        found += self._comparisons(term, (compared,), fixed)
        return found

    def _comparisons(
        self, term: str, names: tuple[str, ...], held: dict[str, str]
    ) -> Iterator[Contrast]:
        slopes = {name for name in names if name in self.covariates}
        shift_signs = [
            math.prod(2 * end for end in shift.values()) if set(shift) == slopes else 0
            for shift in self._shifts
        ]
        inside = np.ones(len(self.cells))
        for name, level in held.items():
            inside *= (self.cells[name] == level).to_numpy()
        where = ", ".join(f"{name} = {level}" for name, level in held.items())
        for choice in product(*(self._differences(name) for name in names)):
            signs = reduce(np.multiply, [signs for _, signs in choice], inside)
            cells_averaged = np.count_nonzero(signs) / 2 ** (len(names) - len(slopes))
            labels = [label for label, _ in choice]
            label = labels[0] if len(labels) == 1 else " x ".join(f"({part})" for part in labels)
            yield Contrast(
                f"{label} | {where}" if where else label,
                term,
                np.kron(shift_signs, signs / cells_averaged),
            )

    def _differences(self, name: str) -> list[tuple[str, np.ndarray]]:
        if name in self.covariates:
            return [(f"{name} per SD ({self.covariates[name][1]:.3g})", np.ones(len(self.cells)))]
        level_of_cell = self.cells[name].to_numpy()
        # "2 - 1" would not say which of two numbered factors is meant.
        shared = any(
            set(levels) & set(self.factors[name])
            for other, levels in self.factors.items()
            if other != name
        )
        prefix = f"{name}: " if shared else ""
        return [
            (
                f"{prefix}{later} - {first}",
                (level_of_cell == later) * 1.0 - (level_of_cell == first),
            )
            for first, later in combinations(self.factors[name], 2)
        ]
