"""Each person's log-likelihood with their own readiness to switch integrated out.

This is what a new participant would be predicted from, so leaving people out is valid.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import logsumexp
from threadpoolctl import threadpool_limits

from bayes_judgment.inference.bayes.graphs import Values
from bayes_judgment.runtime.threads import in_threads
from bayes_judgment.switching.bayes.draws import RateFunction, take
from bayes_judgment.switching.bayes.kernel import BinnedStudy
from bayes_judgment.switching.bayes.structure import Structure

_DRAWS_PER_TASK = 100
_POINTS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


class SessionLikelihood:
    """From the numbers of some draws among `values`, to (draw, person) log-likelihoods."""

    def __init__(
        self, structure: Structure, binned: BinnedStudy, values: Values, cores: int
    ) -> None:
        self._structure, self._binned, self._values, self._cores = structure, binned, values, cores

    @cached_property
    def _rates(self) -> RateFunction:
        return RateFunction(self._structure)

    @threadpool_limits.wrap(1)
    def __call__(self, draws: np.ndarray) -> np.ndarray:
        rates = self._rates

        def given(some: Values) -> np.ndarray:
            return self._binned.values(rates.of_everyone(some))

        def task(start: int) -> np.ndarray:
            some = take(self._values, draws[start : start + _DRAWS_PER_TASK])
            if "person_effect" not in some:
                return given(some)
            return integrate_person_effects(
                lambda effects: given(some | {"person_effect": effects}),
                some["person_effect"],
                some["person_spread"],
            )

        starts = range(0, len(draws), _DRAWS_PER_TASK)
        return np.concatenate(in_threads(task, starts, "", self._cores, progressbar=False))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._structure, self._binned, self._values, self._cores)


def integrate_person_effects(
    log_likelihood: Callable[[np.ndarray], np.ndarray], drawn: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    """(draw, person), by Gauss-Hermite quadrature fitted to each person and draw.

    `log_likelihood` takes person effects shaped like `drawn`, whose prior has the SD `spread`.
    """
    spread = spread[:, None]

    def at(standard: np.ndarray) -> np.ndarray:
        return log_likelihood(spread * standard)

    # The draw's own person effect lies in the integrand's bulk, so a parabola is fitted there.
    near, step = drawn / spread, 1 / np.maximum(spread, 1.0)
    below, value, above = at(near - step), at(near), at(near + step)
    slope = (above - below) / (2 * step)
    precision = 1 + ((2 * value - above - below) / step**2).clip(0)
    centre, width = near + (slope - near) / precision, precision**-0.5
    terms = []
    for point, weight in zip(_POINTS, _WEIGHTS / _WEIGHTS.sum(), strict=True):
        standard = centre + width * point
        terms.append(at(standard) + (point**2 - standard**2) / 2 + np.log(weight * width))
    return logsumexp(np.nan_to_num(terms, nan=-np.inf), axis=0)
