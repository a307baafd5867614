"""From tables of people to means by condition, their tests, and the stability of α."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from bayes_judgment.data import DataError, check_names
from bayes_judgment.data.settings import check_level
from bayes_judgment.inference.classical import ClassicalTests
from bayes_judgment.inference.columns import beside, free_name, marked
from bayes_judgment.inference.formula import Design
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Study

# Columns that the analyses add, and that vary within a person.
_REPEATED = ("model", "new_patterns")


def by_condition(study: Study, table: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """Means over people in each cell of α's formula, and overall."""
    repeated, design = _repeated(study, table), study.designs["alpha"]
    factors = [column for column in design.factors if column in table]
    _check_measures(study, table, measures)
    levels = {column: list(table[column].unique()) for column in repeated}
    overall = {
        factor: free_name("overall", design.factors[factor], "{} (all levels)")
        for factor in factors
    }
    levels |= {factor: [*design.factors[factor], overall[factor]] for factor in factors}
    stacked = pd.concat([table, table.assign(**overall)][: 1 + bool(factors)])
    keys = [pd.Categorical(stacked[column], own) for column, own in levels.items()]
    people = (
        stacked[list(measures)].astype(float).groupby([*keys, stacked["participant"].array]).mean()
    )
    cells = people.groupby(level=list(range(len(keys)))) if keys else people.groupby(lambda _: 0)
    means, sizes, counts = cells.mean(), cells.size(), cells.count()
    where = {column: means.index.get_level_values(place) for place, column in enumerate(levels)}
    fewer = {f"n_{measure}": own for measure, own in counts.items() if (own < sizes).any()}
    return beside(marked(where), marked(means), {"n": sizes} | fewer)


def _repeated(study: Study, table: pd.DataFrame) -> list[str]:
    """The columns of `_REPEATED` that a finished table has, by the names that they have there."""
    names = [free_name(column, study.units.columns) for column in _REPEATED]
    return [name for name in names if name in table]


def _check_measures(study: Study, table: pd.DataFrame, measures: Sequence[str]) -> None:
    check_names(measures, table.columns, "column")
    for measure in set(measures).intersection(study.designs["alpha"].factors):
        result = free_name(measure, study.units.columns)
        hint = f" The result of that name is in {result!r}." if result in table else ""
        raise DataError(f"{measure!r} is a factor of the formula, not a measure.{hint}")


def anova(study: Study, table: pd.DataFrame, measure: str) -> ClassicalTests:
    """The tests of α's formula on another measure, crossed with `model` or `new_patterns`."""
    _check_measures(study, table, [measure])
    design = study.designs["alpha"]
    parts = [f"({design.text})"] if design.columns else []
    parts += [column for column in _repeated(study, table) if table[column].nunique() > 1]
    crossed = Design(" * ".join(parts) or "1", table, list(design.covariates))
    return ClassicalTests(crossed, table, table[measure], table["participant"], measure)


def alpha_by_cell(study: Study, alpha: Floats) -> dict[str, pd.DataFrame]:
    """For each within-person cell, α with a row per participant and a column per draw."""
    table = pd.DataFrame(alpha.T, index=study.units["participant"])
    if not study.within:
        return {"": table}
    labels = study.units[study.within].astype(str).agg(", ".join, axis=1).to_numpy()
    return {label: table[labels == label] for label in dict.fromkeys(labels)}


def stability(cells: dict[str, pd.DataFrame], level: float) -> pd.DataFrame:
    """The correlation over people of α in each pair of cells."""
    if len(cells) < 2:
        raise DataError("Stability needs a within-person factor, or another fit to compare with.")
    check_level(level)
    rows = []
    for first, second in combinations(cells, 2):
        x, y = (
            t.to_numpy() for t in cells[first].dropna().align(cells[second].dropna(), "inner", 0)
        )
        draws = min(x.shape[1], y.shape[1]) if min(x.shape[1], y.shape[1]) > 1 else None
        found = _correlation(x[:, :draws], y[:, :draws], level) if len(x) > 3 else {"r": np.nan}
        rows.append({"first": first, "second": second, "n": len(x)} | found)
    return pd.DataFrame(rows)


def _correlation(x: Floats, y: Floats, level: float) -> dict[str, float]:
    x, y, n = x - x.mean(axis=0), y - y.mean(axis=0), len(x)
    size = np.sqrt((x**2).sum(axis=0) * (y**2).sum(axis=0))
    r = np.clip((x * y).sum(axis=0) / np.where(size > 1e-12, size, np.nan), -1, 1)
    tails = np.array([(1 - level) / 2, (1 + level) / 2])
    if len(r) > 1:
        low, high = np.quantile(r, tails)
        return {"r": r.mean(), "low": low, "high": high, "p_positive": (r > 0).mean()}
    with np.errstate(divide="ignore"):
        low, high = np.tanh(np.arctanh(r[0]) + ndtri(tails) / np.sqrt(n - 3))
        t = np.abs(r[0]) * np.sqrt((n - 2) / (1 - r[0] ** 2))
    return {"r": r[0], "low": low, "high": high, "p_value": 2 * stdtr(n - 2, -t)}
