"""Predicted judgments and choices, and their scores (the paper's Tables 4, 5 and 7)."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, Table, as_list, listing
from bayes_judgment.data.settings import check_level
from bayes_judgment.inference.columns import beside, leading, marked
from bayes_judgment.judgment.analyses.rows import match_units
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Ints, Study
from bayes_judgment.judgment.description import Description
from bayes_judgment.judgment.equations import blend
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.base import Process
from bayes_judgment.judgment.processes.blend import exemplar_module

_MOST_SIMILARITIES = 4_000_000  # held in memory at once


class Fitted(NamedTuple):
    study: Study
    process: Process
    values: ParameterValues  # shaped (draw, unit)

    def expected(self, unit: int, probes: Floats) -> Floats:
        """The mean judgments, recall and retrieval included, shaped (draw, probe)."""
        own, stimuli = self.values[:, unit], self.study.stimuli(unit, probes)
        judgment = np.broadcast_to(
            self.process.predict(stimuli, own), (len(own.sigma), len(probes))
        )
        if hasattr(own, "retrieval") and not self.process.has("retrieval"):
            remembered = exemplar_module(self.process).predict(stimuli, own)
            judgment = blend(own.retrieval[:, None], remembered, judgment)
        if not hasattr(own, "recall"):
            return judgment
        trained = stimuli.trained_value
        return np.where(np.isnan(trained), judgment, blend(own.recall[:, None], trained, judgment))


def _runs(units: Ints) -> Iterator[tuple[int, slice]]:
    """Each unit with its stretch of a sorted array."""
    distinct, starts = np.unique(units, return_index=True)
    for unit, start, stop in zip(distinct, starts, [*starts[1:], len(units)], strict=True):
        yield unit, slice(start, stop)


def _draws(fitted: Fitted, unit: int, probes: Floats) -> Floats:
    """Expected judgments, shaped (draw, probe)."""
    study, (distinct, place) = fitted.study, np.unique(probes, axis=0, return_inverse=True)
    learned = study.exemplar_sets[study.unit_set[unit]]
    size = len(fitted.values.sigma) * len(distinct) * len(learned.cues)
    chunks = np.array_split(distinct, min(1 + size // _MOST_SIMILARITIES, len(distinct)))
    parts = [fitted.expected(unit, some) for some in chunks]
    return np.hstack(parts)[:, place]


def predictions(
    fitted: Fitted, units: Ints, probes: Floats, level: float | None = None
) -> dict[str, Floats]:
    """Each probe's `prediction` for its unit, with `low` and `high` if there are several draws."""
    if level is not None:
        check_level(level)
    ends = [(1 - level) / 2, (1 + level) / 2] if level and len(fitted.values.sigma) > 1 else []
    values = np.empty((1 + len(ends), len(units)))
    for unit, rows in _runs(units):
        draws = _draws(fitted, unit, probes[rows])
        values[0, rows] = draws.mean(axis=0)
        if ends:
            values[1:, rows] = np.quantile(draws, ends, axis=0)
    return dict(zip(("prediction", "low", "high"), values, strict=False))


def is_trained(study: Study, units: Ints, probes: Floats) -> np.ndarray:
    """Whether each probe is one of its unit's exemplars."""
    trained = np.empty(len(units), dtype=bool)
    for place, unit in zip(*np.unique(study.unit_set, return_index=True), strict=True):
        rows = study.unit_set[units] == place
        distinct, inverse = np.unique(probes[rows], axis=0, return_inverse=True)
        trained[rows] = ~np.isnan(study.stimuli(unit, distinct).trained_value)[inverse]
    return trained


def probe_table(study: Study, units: Ints, probes: Floats) -> pd.DataFrame:
    """The units' columns, the cues as the user wrote them, and whether each probe was trained."""
    table = beside(leading(study.units).iloc[units], marked(study.coding.decode(probes)))
    return beside(table, {"trained": is_trained(study, units, probes)})


def unit_means(study: Study, units: Ints, values: Mapping[str, Any], **keys: Any) -> pd.DataFrame:
    """The means of `values`, and their count `n`, for each unit and level of `keys`."""
    groups = pd.DataFrame({"unit": units, **keys, **values}).groupby(["unit", *keys])
    means = groups.mean().assign(n=groups.size()).reset_index()
    return beside(leading(study.units).iloc[means.pop("unit")], means)


def stack_models(tables: Mapping[str, pd.DataFrame], study: Study) -> pd.DataFrame:
    """Tables with the same rows as one, with a `model` column and each unit's rows together."""
    stacked = pd.concat(tables, names=["model", "row"]).sort_index(
        level="row", sort_remaining=False
    )
    stacked.insert(study.units.shape[1], "model", stacked.index.get_level_values("model"))
    return stacked.reset_index(drop=True)


def score_judgments(
    described: Description, fits: Mapping[str, Fitted], table: Table
) -> pd.DataFrame:
    """Per unit and model, how far the table's judgments lie from the predictions."""
    rows, units = match_units(described, table)
    probes, judgments = (
        described.study.coding.encode(table),
        table.numbers(described.roles.judgment),
    )
    scores = {}
    for name, fitted in fits.items():
        errors = judgments[rows] - predictions(fitted, units, probes[rows])["prediction"]
        score = unit_means(described.study, units, {"mad": np.abs(errors), "rss": errors**2})
        scores[name] = score.assign(rss=score["rss"] * score["n"])
    return stack_models(scores, described.study)


def option_columns(
    study: Study, first: Sequence[str] | None, second: Sequence[str] | None
) -> list[list[str]]:
    """The columns of each option's cues: by default `<cue>_first` and `<cue>_second`."""
    options = []
    for name, given in (("first", first), ("second", second)):
        options.append(as_list(given) or [f"{cue}_{name}" for cue in study.cues])
        if len(options[-1]) != len(study.cues):
            raise DataError(f"`{name}` needs one column for each of {listing(study.cues)}.")
    return options


class Pairs:
    """Paired options, each matched with the units that it concerns."""

    def __init__(self, described: Description, table: Table, columns: list[list[str]]) -> None:
        self.study = described.study
        self.rows, self.units = match_units(described, table)
        self.options = [self.study.coding.encode(table, each)[self.rows] for each in columns]
        self.new_patterns = 2 - np.sum(
            [is_trained(self.study, self.units, option) for option in self.options], axis=0
        )

    def forecast(self, fitted: Fitted) -> dict[str, np.ndarray]:
        """The `difference` (first - second), `p_first`, and the `predicted` choice."""
        tie = 1e-9 * np.ptp(self.study.trial_judgment)
        difference, p_first = np.empty((2, len(self.units)))
        for unit, rows in _runs(self.units):
            both = _draws(fitted, unit, np.vstack([option[rows] for option in self.options]))
            draws = np.subtract(*np.split(both, 2, axis=1))
            difference[rows] = draws.mean(axis=0)
            p_first[rows] = np.where(np.abs(draws) <= tie, 0.5, draws > 0).mean(axis=0)
        predicted = np.select([difference > tie, difference < -tie], ["first", "second"], "tie")
        return {"difference": difference, "p_first": p_first, "predicted": predicted}


def chose_first(table: Table, column: str, labels: Sequence[Any]) -> np.ndarray:
    """Whether each cell names the first option. Anything but the two labels is refused."""
    if len(as_list(labels)) != 2:
        raise DataError(f"`labels` must name the first and the second option, not {labels!r}.")
    first, second = (table.equals(column, [label]) for label in labels)
    if (other := first == second).any():
        problem = f"is not one of {listing(labels)}. Name the two choices with `labels`."
        table.refuse(int(other.argmax()), column, problem)
    return first


def score_choices(fits: Mapping[str, Fitted], pairs: Pairs, first: np.ndarray) -> pd.DataFrame:
    """Per unit and model, the share of choices that were predicted. A tie counts half."""
    chosen = np.where(first[pairs.rows], "first", "second")
    scores = {}
    for name, fitted in fits.items():
        predicted = pairs.forecast(fitted)["predicted"]
        hits = np.where(predicted == "tie", 0.5, predicted == chosen)
        scores[name] = unit_means(pairs.study, pairs.units, {"consistency": hits})
    return stack_models(scores, pairs.study)
