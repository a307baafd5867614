"""From a process's expectation to the recorded judgment: its likelihood, and draws of it."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad

from bayes_judgment.judgment.equations import TIE
from bayes_judgment.judgment.noise import Noise
from bayes_judgment.judgment.trial_choice import chosen_alternative, with_recall


class TrialTerms(NamedTuple):
    """What the distribution of each judgment depends on. All are vectors over the trials."""

    alternatives: list[tuple[Any, Any]]  # each one's probability and expected judgment
    sigma: Any
    recall: Any = None
    trained: Any = None  # with `recall`: the criterion value, or NaN for a new probe

    def flat(self) -> list[Any]:
        """As the parameters of a PyMC distribution."""
        pairs = [part for pair in self.alternatives for part in pair]
        return [*pairs, self.sigma, *([] if self.recall is None else [self.recall, self.trained])]

    def like(self, flat: Any) -> "TrialTerms":
        """The inverse of `flat`."""
        count = 2 * len(self.alternatives)
        return TrialTerms(list(zip(flat[:count:2], flat[1:count:2], strict=True)), *flat[count:])


@dataclass(frozen=True)
class Observation:
    """The noise, and how judgments were recorded."""

    noise: Noise
    floor: Any  # the SD that recording adds
    step: Any | None  # in which judgments were recorded, if any
    origin: Any  # a value that lies on a step
    ends: tuple[Any, Any] | None  # a judgment at an end of the scale means "this or beyond"

    def log_likelihood(self, judgment: Any, terms: TrialTerms) -> Any:
        """A density, but a probability at the scale's ends."""
        sigma = pt.sqrt(terms.sigma**2 + self.floor**2)
        parts = [(p, self._around(judgment, mean, sigma)) for p, mean in terms.alternatives]
        value = _log_mixture(parts) if len(parts) > 1 else parts[0][1]
        if terms.recall is None:
            return value
        recall = terms.recall * ~pt.isnan(terms.trained)
        return _log_mixture(
            [(recall, self._recalled(judgment, terms.trained)), (1 - recall, value)]
        )

    def draw(self, terms: TrialTerms) -> Any:
        """Judgments as they would be recorded: in the data's steps, and within the scale."""
        rounds = self.step is not None

        def uniform() -> Any:
            return pm.Uniform.dist(pt.zeros_like(terms.sigma), 1)

        sigma = terms.sigma if rounds else pt.sqrt(terms.sigma**2 + self.floor**2)
        judgment = self.noise.distribution(chosen_alternative(terms.alternatives, uniform()), sigma)
        if terms.recall is not None:
            judgment = with_recall(judgment, terms.trained, terms.recall, uniform())
        if rounds:
            judgment = self.origin + pt.round((judgment - self.origin) / self.step) * self.step
        return judgment if self.ends is None else pt.clip(judgment, *self.ends)

    def _censoring(self, judgment: Any) -> list[tuple[Any, Any, Any]]:
        """For each end: who is there, where the values that round to it begin, and its side."""
        if self.ends is None:
            return []
        (low, high), half = self.ends, 0 if self.step is None else self.step / 2
        return [(judgment <= low, low + half, -1), (judgment >= high, high - half, 1)]

    def _around(self, judgment: Any, expected: Any, sigma: Any, noise: Any = None) -> Any:
        distribution = noise or self.noise.distribution
        value = pm.logp(distribution(expected, sigma), judgment)
        for is_there, edge, side in self._censoring(judgment):
            # Only these trials, since a distribution function is slow.
            (trials,) = is_there.nonzero()
            beyond = pm.logcdf if side < 0 else pm.logccdf
            value = value[trials].set(beyond(distribution(expected[trials], sigma[trials]), edge))
        return value

    def _recalled(self, judgment: Any, trained: Any) -> Any:
        """The log-likelihood if the criterion value is recalled."""
        if self.step is None:
            known, floor = pt.nan_to_num(trained), self.floor + pt.zeros_like(trained)
            value = self._around(judgment, known, floor, pm.Normal.dist)
            return pt.where(pt.isnan(trained), -np.inf, value)
        # All of the probability falls in the step that holds the value.
        is_hit = abs(trained - judgment) <= self.step * (0.5 + TIE)
        value = pt.where(is_hit, -pt.log(self.step), -np.inf)
        for is_there, edge, side in self._censoring(judgment):
            value = pt.where(is_there, pt.where(side * (trained - edge) >= 0, 0, -np.inf), value)
        return value


def _log_mixture(parts: list[tuple[Any, Any]]) -> Any:
    """From each part's probability and log-likelihood. Either may be nil."""
    top = disconnected_grad(reduce(pt.maximum, [value for _, value in parts]))
    return top + pt.log(sum(chance * pt.exp(value - top) for chance, value in parts))
