"""What the judgments and choices show without any fitted parameter."""

from __future__ import annotations

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, Table, listing, select_trials
from bayes_judgment.inference.columns import beside, leading
from bayes_judgment.judgment.analyses.forecast import Pairs, unit_means
from bayes_judgment.judgment.analyses.rows import (
    match_units,
    people_table,
    person_of_rows,
    report_unmatched,
)
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.description import Description

LAST_BLOCKS = 3


def judged(described: Description, table: Table) -> Table:
    """The rows that have a judgment and belong to a fitted person."""
    table = table.take(~np.isnan(table.numbers(described.roles.judgment, described.roles.missing)))
    if not len(table):
        raise DataError(f"The selected rows have no judgments in {described.roles.judgment!r}.")
    known = person_of_rows(described, table) >= 0
    if not known.all():
        report_unmatched(table, np.flatnonzero(~known), listing(described.roles.participant))
    return table.take(known)


def criterion_values(described: Description, table: Table) -> np.ndarray:
    """Each row's criterion, or NaN."""
    if described.roles.criterion not in table:
        return np.full(len(table), np.nan)
    return table.numbers(described.roles.criterion, described.roles.missing)


def correlations(group: np.ndarray, x: np.ndarray, y: np.ndarray, size: int) -> pd.DataFrame:
    """Pearson's `r` and `n` in each group, and whether `x` varies there."""
    pairs = pd.DataFrame({"x": x, "y": y}).set_index(group).dropna()
    groups = pairs.groupby(level=0)
    centred = pairs - groups.transform("mean")
    sums = (centred**2).assign(xy=centred["x"] * centred["y"]).groupby(level=0).sum()
    varies = groups.nunique() > 1
    r = (sums["xy"] / np.sqrt(sums["x"] * sums["y"])).where(varies.all(axis=1)).round(12)
    table = pd.DataFrame({"r": r, "n": groups.size(), "x_varies": varies["x"]}).reindex(range(size))
    return table.fillna({"n": 0, "x_varies": False}).astype({"n": int, "x_varies": bool})


def end_of_training(described: Description) -> Table | None:
    """Each person's last three judgments of each exemplar, if the table holds such trials."""
    selection, roles = described.arguments["exemplars"], described.roles
    if isinstance(selection, Table):
        return None
    try:
        table = select_trials(
            described.table, roles.participant, described.arguments["trial"], selection
        )
        training = table.table.take(person_of_rows(described, table.table) >= 0)
        training = judged(
            described, training.take(~np.isnan(criterion_values(described, training)))
        )
    except DataError:  # the rows only show the exemplars; they are not trials with judgments
        return None
    stimuli = pd.DataFrame(described.study.coding.encode(training))
    stimuli["person"] = person_of_rows(described, training)
    later = stimuli.groupby(list(stimuli)).cumcount(ascending=False)
    return training.take(later.to_numpy() < LAST_BLOCKS)


def learning_screen(described: Description, table: Table) -> pd.DataFrame:
    """Each person's correlation of judgments with the criterion, flagged at 0 or below."""
    people = people_table(described.study)
    found = correlations(
        person_of_rows(described, table),
        criterion_values(described, table),
        table.numbers(described.roles.judgment),
        len(people),
    )
    # Someone who always gives the same answer has no correlation, and has learned nothing.
    found["learned_nothing"] = found.pop("x_varies") & ~(found["r"] > 0)
    return beside(leading(people), found)


def consistency_between(described: Description, first: Table, second: Table) -> pd.DataFrame:
    """Each person's correlation between two sets of judgments of the same probes."""
    means = []
    for table in (first, second):
        keys = [person_of_rows(described, table), *described.study.coding.encode(table).T]
        means.append(pd.Series(table.numbers(described.roles.judgment)).groupby(keys).mean())
    both, people = pd.concat(means, axis=1, join="inner"), people_table(described.study)
    if both.empty:
        raise DataError("Nobody judged the same probe in both sets of rows.")
    person = both.index.get_level_values(0).to_numpy()
    x, y = both.to_numpy().T
    return beside(leading(people), correlations(person, x, y, len(people))[["r", "n"]])


def consistency_within(study: Study) -> pd.DataFrame:
    """Each unit's intraclass correlation, ICC(1), over the probes that it judged repeatedly."""
    repeated = study.pattern_count > 1
    if not repeated.any():
        raise DataError(
            "No probe is repeated in the fitted trials. Name two sets of rows, as in "
            "consistency(first={'phase': 'train'}, second={'phase': 'test'})."
        )

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(study.pattern_unit, values * repeated, len(study.units))

    count, mean = study.pattern_count, study.pattern_mean
    probes, trials = total(np.ones(len(count))), total(count)
    with np.errstate(divide="ignore", invalid="ignore"):
        centre = (total(count * mean) / trials)[study.pattern_unit]
        between = total(count * (mean - centre) ** 2) / (probes - 1)
        within = total(study.pattern_ss) / (trials - probes)
        repeats = (trials - total(count**2) / trials) / (probes - 1)
        r = (between - within) / (between + (repeats - 1) * within)
    return beside(leading(study.units), {"r": r, "n": probes.astype(int)})


def judgments_with_range(described: Description, table: Table) -> pd.DataFrame:
    """Each judgment with its `unit`, its `criterion`, and the range of the unit's exemplars."""
    study = described.study
    rows, units = match_units(described, table)
    ends = np.array([(e.criterion.min(), e.criterion.max()) for e in study.exemplar_sets])
    return pd.DataFrame(
        {
            "unit": units,
            "judgment": table.numbers(described.roles.judgment)[rows],
            "criterion": criterion_values(described, table)[rows],
            "lowest": ends[study.unit_set[units], 0],
            "highest": ends[study.unit_set[units], 1],
        }
    )


def judgment_range(described: Description, table: Table) -> pd.DataFrame:
    """Each unit's `range` of judgments, and the share that lie `beyond` the exemplars' range."""
    trials = judgments_with_range(described, table)
    groups = trials.groupby("unit")["judgment"]
    values = {
        "range": groups.transform("max") - groups.transform("min"),
        "beyond": ~trials["judgment"].between(trials["lowest"], trials["highest"]),
    }
    return unit_means(described.study, trials["unit"].to_numpy(), values)


def first_is_higher(described: Description, pairs: Pairs) -> np.ndarray:
    """1, 0, or NaN for equal options, by the criterion that the model's table gives each one."""
    study, roles = described.study, described.roles
    known: dict[tuple, set[float]] = {}
    for place, learned in enumerate(study.exemplar_sets):
        for cues, value in zip(learned.cues, learned.criterion, strict=True):
            known[place, *cues] = {value}
    learned_keys = set(known)
    filled = np.all([described.table.text(cue) != "" for cue in roles.cues], axis=0)
    filled &= ~np.isnan(criterion_values(described, described.table))
    table = described.table.take(filled & (person_of_rows(described, described.table) >= 0))
    sets = study.unit_set[np.searchsorted(study.unit_person, person_of_rows(described, table))]
    shown = np.column_stack([sets, study.coding.encode(table), criterion_values(described, table)])
    for *key, value in np.unique(shown, axis=0):
        if tuple(key) not in learned_keys:
            known.setdefault(tuple(key), set()).add(value)

    def criterion(unit: int, cues: np.ndarray) -> float:
        values = known.get((study.unit_set[unit], *cues), set())
        if len(values) != 1:
            raise DataError(
                f"The model's table has {len(values)} criterion values for the option "
                f"{cues.tolist()}. Name a column that holds the right choice with `correct`."
            )
        return next(iter(values))

    first, second = (np.array(list(map(criterion, pairs.units, one))) for one in pairs.options)
    return np.where(first == second, np.nan, first > second)
