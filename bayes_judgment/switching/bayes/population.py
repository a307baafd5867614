"""The means of the population of each cell, from its people's outcomes."""

from collections.abc import Sequence

import numpy as np

_DRAWS_AT_ONCE = 100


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
    person: np.ndarray,
) -> np.ndarray:
    """(draw, grid row, outcome) by the Bayesian bootstrap over people.

    Unit u of `person[u]`, with design row `rows[u]`, has the outcomes `tables[u][chosen[u][draw]]`.
    Each draw weights people at random and fits the formula, so that it allows for who was sampled
    as well as for what each person did, and makes no use of the model's switching rates.
    """
    draws = len(chosen[0])
    means = np.empty((draws, len(grid), tables[0].shape[1]))
    for low in range(0, draws, _DRAWS_AT_ONCE):
        part = slice(low, low + _DRAWS_AT_ONCE)
        outcomes = np.stack(
            [table[own[part]] for table, own in zip(tables, chosen, strict=True)], axis=1
        )
        weighted = rng.exponential(size=(len(outcomes), 1, person.max() + 1))[..., person] * rows.T
        means[part] = grid @ np.linalg.solve(weighted @ rows, weighted @ outcomes)
    return means
