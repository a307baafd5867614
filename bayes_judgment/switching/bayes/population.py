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
    is_paired: bool = False,
) -> np.ndarray:
    """(draw, grid row, outcome), allowing for who was sampled as well as for what each person did.

    Unit u of `person[u]`, with design row `rows[u]`, has the outcomes `tables[u][chosen[u][draw]]`.
    Each draw fits the formula to those, and makes no use of the model's switching rates. Draws that
    are to be compared between phases must be `is_paired`. They may then leave an outcome's range.
    """
    draws, fit = len(chosen[0]), _wild_bootstrap if is_paired else _bayesian_bootstrap
    means = np.empty((draws, len(grid), tables[0].shape[1]))
    for low in range(0, draws, _DRAWS_AT_ONCE):
        part = slice(low, low + _DRAWS_AT_ONCE)
        outcomes = np.stack(
            [table[own[part]] for table, own in zip(tables, chosen, strict=True)], axis=1
        )
        means[part] = grid @ fit(outcomes, rows, person, rng)
    return means


def _bayesian_bootstrap(
    outcomes: np.ndarray, rows: np.ndarray, person: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Weights people at random."""
    weighted = rng.exponential(size=(len(outcomes), 1, person.max() + 1))[..., person] * rows.T
    return np.linalg.solve(weighted @ rows, weighted @ outcomes)


def _wild_bootstrap(
    outcomes: np.ndarray, rows: np.ndarray, person: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Multiplies each person's residuals by a random number, so as to give a paired t interval.

    Few people change between phases. Weights alone could never turn their change around, and so
    would claim a difference twice as often as they should.
    """
    solver, people = np.linalg.pinv(rows), person.max() + 1
    coefficients = solver @ outcomes
    freedom = max(round(people * (1 - rows.shape[1] / len(rows))), 1)
    scale = np.sqrt(people / rng.chisquare(freedom, (len(outcomes), 1)))
    factors = (scale * rng.standard_normal((len(outcomes), people)))[:, person, None]
    return coefficients + solver @ (factors * (outcomes - rows @ coefficients))
