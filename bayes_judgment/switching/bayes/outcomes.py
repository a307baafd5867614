"""What a history means to a researcher, for each person and for the population of each cell."""

from collections.abc import Sequence

import numpy as np

from bayes_judgment.categorization.strategies import Strategy
from bayes_judgment.switching.bayes.rates import Segments

COUNTS = ("switches", "switches_within", "switches_between")
MEASURES = ("share", "ends_in", "adopted", "kept_from")
_DRAWS_AT_ONCE = 100


def strategy_groups(strategies: Sequence[Strategy]) -> dict[str, np.ndarray]:
    """Each strategy, and the procedural ones together where there are several, as masks."""
    names = [strategy.name for strategy in strategies]
    groups = dict(zip(names, np.eye(len(names), dtype=bool), strict=True))
    procedural = np.array([strategy.system == "procedural" for strategy in strategies])
    if procedural.sum() > 1:
        groups.setdefault("procedural", procedural)
    return groups


def outcome_names(strategies: Sequence[Strategy], drift: bool = True) -> list[str]:
    """`sharpening` comes last, so that a model without drift can leave it off."""
    own = [f"{measure}_{name}" for name in strategy_groups(strategies) for measure in MEASURES]
    return [*COUNTS, *own, *["sharpening"] * drift]


def history_outcomes(
    segments: Segments, strategies: Sequence[Strategy], horizon: int, sharpening: np.ndarray
) -> np.ndarray:
    """(history, outcome). A strategy never adopted, or not kept, gets the trial `horizon` + 1."""
    history, strategy, start, stop = segments
    firsts = np.flatnonzero(start == 0)
    lasts = np.append(firsts[1:], len(start)) - 1
    trials = stop[lasts]
    system = np.unique([each.system for each in strategies], return_inverse=True)[1][strategy]
    switches = np.bincount(history, start > 0)
    between = np.bincount(history, (start > 0) & (system != np.roll(system, 1)))
    columns = [switches, switches - between, between]
    for group in strategy_groups(strategies).values():
        inside = group[strategy]
        columns += [
            np.bincount(history, inside * (stop - start)) / trials,
            inside[lasts],
            np.minimum.reduceat(np.where(inside, start, horizon), firsts) + 1,
            np.where(inside[lasts], np.maximum.reduceat(~inside * stop, firsts), horizon) + 1,
        ]
    return np.column_stack([*columns, sharpening]).astype(np.float32)


def outcome_limits(outcomes: int, trials: int) -> np.ndarray:
    """(2, outcome) the least and the most that each can be."""
    measures = [[0, 1], [0, 1], [1, trials + 1], [1, trials + 1]]
    groups = (outcomes - len(COUNTS)) // len(MEASURES)
    return np.array([[0, trials - 1]] * len(COUNTS) + measures * groups + [[0, np.inf]]).T


def centred_on_people(
    newcomers: Sequence[np.ndarray], means: np.ndarray, rows: np.ndarray, cells: np.ndarray
) -> list[np.ndarray]:
    """Each cell's simulated outcomes, moved to the formula's fit to the real people's `means`.

    They then widen a small cell's interval, and do not pull on its mean.
    """
    fitted = cells @ np.linalg.lstsq(rows, means)[0]
    return [own - own.mean(axis=0) + mean for own, mean in zip(newcomers, fitted, strict=True)]


def population_means(
    tables: Sequence[np.ndarray],
    chosen: Sequence[np.ndarray],
    rows: np.ndarray,
    grid: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """(draw, grid row, outcome) by the Bayesian bootstrap over people.

    Person p, with design row `rows[p]`, has the outcomes `tables[p][chosen[p][draw]]`. Each draw
    weights people at random and fits the formula, so that it allows for who was sampled as well as
    for what each person did, and makes no use of the model's switching rates.
    """
    draws = len(chosen[0])
    means = np.empty((draws, len(grid), tables[0].shape[1]))
    for low in range(0, draws, _DRAWS_AT_ONCE):
        part = slice(low, low + _DRAWS_AT_ONCE)
        outcomes = np.stack(
            [table[own[part]] for table, own in zip(tables, chosen, strict=True)], axis=1
        )
        weighted = rng.exponential(size=(len(outcomes), 1, len(rows))) * rows.T
        means[part] = grid @ np.linalg.solve(weighted @ rows, weighted @ outcomes)
    return means
