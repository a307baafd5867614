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
    """What the distribution of each judgment depends on. The trials are the first axis."""

    alternatives: list[tuple[Any, Any]]  # each one's probability and expected judgment
    sigma: Any
    recall: Any = None
    trained: Any = None  # with `recall`: the criterion value, or NaN for a new probe
    retrieval: Any = None
    chances: Any = None  # with `retrieval`, (trial, exemplar): of being the one that is retrieved
    criteria: Any = None  # likewise: its criterion value

    @property
    def _present(self) -> list[str]:
        return [name for name in self._fields[1:] if getattr(self, name) is not None]

    def flat(self) -> list[Any]:
        """As the parameters of a PyMC distribution."""
        pairs = [part for pair in self.alternatives for part in pair]
        return [*pairs, *(getattr(self, name) for name in self._present)]

    def like(self, flat: Any) -> "TrialTerms":
        """The inverse of `flat`."""
        count = 2 * len(self.alternatives)
        pairs = list(zip(flat[:count:2], flat[1:count:2], strict=True))
        return TrialTerms(pairs, **dict(zip(self._present, flat[count:], strict=True)))


@dataclass(frozen=True)
class Observation:
    """The noise, and how judgments were recorded."""

    noise: Noise
    floor: Any  # the SD that recording adds
    step: Any | None  # in which judgments were recorded, if any
    origin: Any  # a value that lies on a step
    ends: tuple[Any, Any] | None  # a judgment at an end of the scale means "this or beyond"
    least: Any = None  # for noise that needs a positive expectation

    def log_likelihood(self, judgment: Any, terms: TrialTerms) -> Any:
        """A density, at the scale's ends too, so that all models compare in any unit."""
        parts = [
            (chance, self._around(judgment, mean, terms.sigma, self._scatter))
            for chance, mean in terms.alternatives
        ]
        value = _log_mixture(parts) if len(parts) > 1 else parts[0][1]
        if terms.retrieval is not None:
            value = _log_mixture([self._retrieved(judgment, terms), (1 - terms.retrieval, value)])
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

        expected = chosen_alternative(terms.alternatives, uniform())
        judgment = self._scatter(expected, terms.sigma, with_floor=not rounds)
        if terms.retrieval is not None:
            passed = terms.chances.cumsum(axis=1)[:, :-1] < uniform()[:, None]
            retrieved = terms.criteria[:, 0] + (passed * pt.diff(terms.criteria, axis=1)).sum(
                axis=1
            )
            judgment = pt.where(uniform() < terms.retrieval, retrieved, judgment)
        if terms.recall is not None:
            judgment = with_recall(judgment, terms.trained, terms.recall, uniform())
        if rounds:
            judgment = self.origin + pt.round((judgment - self.origin) / self.step) * self.step
        return judgment if self.ends is None else pt.clip(judgment, *self.ends)

    @property
    def _log_width(self) -> Any:
        """Of the step over which an end's probability is spread, whose SD is `floor`."""
        return pt.log(self.floor * np.sqrt(12))

    @property
    def _half_step(self) -> Any:
        return 0 if self.step is None else self.step / 2

    def _scatter(self, expected: Any, sigma: Any, with_floor: bool = True) -> Any:
        ends = self.ends and (self.ends[0] - self._half_step, self.ends[1] + self._half_step)
        return self.noise.around(
            expected, sigma, self.floor if with_floor else None, self.least, ends
        )

    def _censoring(self, judgment: Any) -> list[tuple[Any, Any, Any]]:
        """For each end: who is there, where the values that round to it begin, and its side."""
        if self.ends is None or self.noise.is_truncated:
            return []
        (low, high), half = self.ends, self._half_step
        return [(judgment <= low, low + half, -1), (judgment >= high, high - half, 1)]

    def _around(self, judgment: Any, expected: Any, sigma: Any, distribution: Any) -> Any:
        value = pm.logp(distribution(expected, sigma), judgment)
        for is_there, edge, side in self._censoring(judgment):
            # Only these trials, since a distribution function is slow.
            (trials,) = is_there.nonzero()
            beyond = pm.logcdf if side < 0 else pm.logccdf
            chance = beyond(distribution(expected[trials], sigma[trials]), edge)
            value = value[trials].set(chance - self._log_width)
        return value

    def _retrieved(self, judgment: Any, terms: TrialTerms) -> tuple[Any, Any]:
        """As a part of a mixture: the probability of retrieving this value, and its density."""
        repeated = (judgment[:, None] + pt.zeros_like(terms.criteria)).ravel()
        densities = self._recalled(repeated, terms.criteria.ravel()).reshape(terms.criteria.shape)
        hits = pt.exp(densities + self._log_width)
        chance = terms.retrieval * (terms.chances * hits).sum(axis=1)
        return chance, pt.where(hits.sum(axis=1) > 0, -self._log_width, -np.inf)

    def _recalled(self, judgment: Any, trained: Any) -> Any:
        """The log-likelihood if the criterion value is recalled."""
        if self.ends is not None and self.noise.is_truncated:
            trained = pt.clip(trained, *self.ends)
        if self.step is None:
            known, floor = pt.nan_to_num(trained), self.floor + pt.zeros_like(trained)
            value = self._around(judgment, known, floor, pm.Normal.dist)
            return pt.where(pt.isnan(trained), -np.inf, value)
        # All of the probability falls in the step that holds the value.
        is_hit = abs(trained - judgment) <= self.step * (0.5 + TIE)
        for is_there, edge, side in self._censoring(judgment):
            is_hit = pt.where(is_there, side * (trained - edge) >= 0, is_hit)
        return pt.where(is_hit, -self._log_width, -np.inf)


def _log_mixture(parts: list[tuple[Any, Any]]) -> Any:
    """From each part's probability and log-likelihood. Either may be nil."""
    top = disconnected_grad(reduce(pt.maximum, [value for _, value in parts]))
    return top + pt.log(sum(chance * pt.exp(value - top) for chance, value in parts))
