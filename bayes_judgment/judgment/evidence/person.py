"""One unit's marginal likelihood under each process, with normal noise and equal attention.

Parameters are written as standard normal variables z, which their priors' quantiles turn into
values. The weights are integrated exactly wherever the expected judgment is linear in them.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import special

from bayes_judgment.inference.bayes.priors import Prior
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.bayes.scaling import Scaling
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.evidence.linear import LinearEvidence
from bayes_judgment.judgment.evidence.priors import PERSON_SLOTS
from bayes_judgment.judgment.evidence.quadrature import GridIntegral, integrate
from bayes_judgment.judgment.parameters import SIGMA, ParameterValues
from bayes_judgment.judgment.processes.exemplar import Exemplar
from bayes_judgment.judgment.processes.mapping import mapping_judgments

# How far exemplars may lie from the rule that they teach, in SDs of the judgments.
_TEACHING_ERROR = 0.5


class PersonEvidence:
    """Each result is the log density of the unit's judgments, in the user's units.

    The weights' prior is centred on the rule that the exemplars teach. `offset` moves it by so
    many of its SDs, and `stretch` then multiplies those.
    """

    def __init__(
        self,
        study: Study,
        scaling: Scaling,
        priors: Mapping[str, Prior],
        s_max: float,
        unit: int,
        offset: Any = 0.0,
        stretch: float = 1.0,
    ) -> None:
        self._study, self._scaling, self._priors, self._s_max = study, scaling, priors, s_max
        self.patterns = slice(*study.unit_offsets[unit : unit + 2])
        self.stimuli = study.stimuli(unit)
        self._probe = SimpleNamespace(**Exemplar().features(self.stimuli))
        cues, weights = len(study.cues), self._prior("weights")
        self._weights_sd = weights.values[1] * np.append(1, np.full(cues, cues**-0.5))
        self._rule_mean = self._taught_rule() + offset * self._weights_sd
        self._rule_sd, self._stretch = stretch * self._weights_sd, stretch

    def _taught_rule(self) -> Floats:
        """A ridge regression of the exemplars' criterion."""
        cues = self._scaling.cues(self.stimuli.exemplars)
        ridge = np.diag(_TEACHING_ERROR / self._weights_sd) ** 2
        criterion = self._scaling.judgments(self.stimuli.criterion)
        return np.linalg.solve(cues.T @ cues + ridge, cues.T @ criterion)

    def _prior(self, name: str) -> Prior:
        return self._priors[name] if name in self._priors else PERSON_SLOTS[name].default

    def weights(self, z: Floats, alpha: Floats) -> dict[str, Floats]:
        """`w0` and `w` in the user's units, for `z` shaped (draw, weight)."""
        scaling = self._scaling
        weights = (self._rule_mean + z * self._rule_sd / alpha[:, None]) * scaling.spread
        w = weights[:, 1:] / scaling.cue_spread
        return {"w0": scaling.centre + weights[:, 0] - w @ scaling.cue_centre, "w": w}

    def level(self, z: Floats) -> Floats:
        """A guesser's, in the user's units."""
        return self._scaling.centre + self._scaling.spread * self._weights_sd[0] * z

    def value(self, name: str, z: Floats) -> Floats:
        """The quantile of the named prior that `z` is of the standard normal."""
        prior = self._prior(name)
        if prior.family == "Normal":
            return prior.values[0] + prior.values[1] * z
        return prior.quantile(special.ndtr(z).clip(1e-15, 1 - 1e-15))

    def _variance(self, z: Floats) -> Floats:
        scaling = self._scaling
        sigma = SIGMA.value(self.value("sigma", z), scaling.centre, scaling.spread)
        return sigma**2 + scaling.floor**2

    def _remembered(self, z: Floats) -> Floats:
        person = ParameterValues(s=self._s_max * self.value("s", z.ravel()))
        return Exemplar().expected(self._probe, person.for_probes()).reshape(*z.shape, -1)

    def _linear(self, sd: Floats, mean: Any = 0.0) -> LinearEvidence:
        """For the first so many standardised weights, the intercept first."""
        cues = self._scaling.cues(self.stimuli.probes)[:, : len(sd)] * self._scaling.spread
        rule = self._scaling.centre + (cues * mean).sum(axis=1)
        return LinearEvidence(self._study, self.patterns, rule, cues * sd)

    @cached_property
    def with_rule(self) -> LinearEvidence:
        return self._linear(self._rule_sd, self._rule_mean)

    def _as_rule(self, sigma: Floats) -> tuple[Floats, Any, Any]:
        return self._variance(sigma), 1.0, 0.0

    def _as_blend(self, sigma: Floats, s: Floats, alpha: Floats) -> tuple[Floats, Any, Any]:
        return self._variance(sigma), self.value("alpha", alpha), self._remembered(s)

    @cached_property
    def _rule(self) -> GridIntegral:
        return integrate(lambda z: self.with_rule.log_likelihood(*self._as_rule(z)), 1)

    @cached_property
    def _blend(self) -> GridIntegral:
        return integrate(lambda *z: self.with_rule.log_likelihood(*self._as_blend(*z)), 3)

    def rule(self) -> float:
        return self._rule.log_value

    def blend(self) -> float:
        return self._blend.log_value

    def pull_on_rule(self, is_blend: bool) -> tuple[Floats, Floats]:
        """The gradient of the rule's or the blend's log evidence in `offset`, and a curvature."""
        integral = self._blend if is_blend else self._rule
        nodes = self._as_blend(*integral.axes) if is_blend else self._as_rule(*integral.axes)
        gradient, curvature = self.with_rule.pull(integral.posterior, *nodes)
        return gradient / self._stretch, curvature / self._stretch**2

    def guess(self) -> float:
        """Judgments scatter around the person's own level, whatever the cues."""
        level = self._linear(self._weights_sd[:1])
        return integrate(lambda z: level.log_likelihood(*self._as_rule(z)), 1).log_value

    def _without_rule(self, expected: Callable[..., Floats], size: int) -> float:
        likelihood = self._linear(np.empty(0)).log_likelihood
        at = integrate(lambda z, *rest: likelihood(self._variance(z), 0, expected(*rest)), 1 + size)
        return at.log_value

    def exemplar(self) -> float:
        return self._without_rule(self._remembered, 1)

    def mapping(self) -> float:
        mapped = mapping_judgments(self.stimuli, self._study.distinct_stimuli)
        return self._without_rule(lambda: mapped, 0)
