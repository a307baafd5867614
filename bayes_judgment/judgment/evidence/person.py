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
from bayes_judgment.judgment.evidence.importance import sampled_log_integral
from bayes_judgment.judgment.evidence.linear import LinearEvidence
from bayes_judgment.judgment.evidence.priors import PERSON_SLOTS
from bayes_judgment.judgment.evidence.quadrature import GridIntegral, integrate
from bayes_judgment.judgment.parameters import SIGMA, ParameterValues
from bayes_judgment.judgment.processes.base import Process
from bayes_judgment.judgment.processes.exemplar import Exemplar
from bayes_judgment.judgment.processes.mapping import mapping_judgments
from bayes_judgment.judgment.processes.mixture import Mixture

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
        self._patterns = patterns = slice(*study.unit_offsets[unit : unit + 2])
        self._stimuli, self._counts = study.stimuli(unit), study.pattern_count[patterns]
        self._probe = SimpleNamespace(**Exemplar().features(self._stimuli))
        cues, weights = len(study.cues), priors.get("weights", PERSON_SLOTS["weights"].default)
        self._weights_sd = weights.values[1] * np.append(1, np.full(cues, cues**-0.5))
        self._rule_mean = self._taught_rule() + offset * self._weights_sd
        self._rule_sd, self._stretch = stretch * self._weights_sd, stretch

    def _taught_rule(self) -> Floats:
        """A ridge regression of the exemplars' criterion."""
        cues = self._scaling.cues(self._stimuli.exemplars)
        ridge = np.diag(_TEACHING_ERROR / self._weights_sd) ** 2
        criterion = self._scaling.judgments(self._stimuli.criterion)
        return np.linalg.solve(cues.T @ cues + ridge, cues.T @ criterion)

    def _value(self, name: str, z: Floats) -> Floats:
        prior = self._priors[name]
        if prior.family == "Normal":
            return prior.values[0] + prior.values[1] * z
        return prior.quantile(special.ndtr(z).clip(1e-15, 1 - 1e-15))

    def _variance(self, z: Floats) -> Floats:
        scaling = self._scaling
        sigma = SIGMA.value(self._value("sigma", z), scaling.centre, scaling.spread)
        return sigma**2 + scaling.floor**2

    def _remembered(self, z: Floats) -> Floats:
        person = ParameterValues(s=self._s_max * self._value("s", z.ravel()))
        return Exemplar().expected(self._probe, person.for_probes()).reshape(*z.shape, -1)

    def _linear(self, sd: Floats, mean: Any = 0.0) -> LinearEvidence:
        """For the first so many standardised weights, the intercept first."""
        cues = self._scaling.cues(self._stimuli.probes)[:, : len(sd)] * self._scaling.spread
        rule = self._scaling.centre + (cues * mean).sum(axis=1)
        return LinearEvidence(self._study, self._patterns, rule, cues * sd)

    @cached_property
    def _with_rule(self) -> LinearEvidence:
        return self._linear(self._rule_sd, self._rule_mean)

    def _as_rule(self, sigma: Floats) -> tuple[Floats, Any, Any]:
        return self._variance(sigma), 1.0, 0.0

    def _as_blend(self, sigma: Floats, s: Floats, alpha: Floats) -> tuple[Floats, Any, Any]:
        return self._variance(sigma), self._value("alpha", alpha), self._remembered(s)

    @cached_property
    def _rule(self) -> GridIntegral:
        return integrate(lambda z: self._with_rule.log_likelihood(*self._as_rule(z)), 1)

    @cached_property
    def _blend(self) -> GridIntegral:
        return integrate(lambda *z: self._with_rule.log_likelihood(*self._as_blend(*z)), 3)

    def rule(self) -> float:
        return self._rule.log_value

    def blend(self) -> float:
        return self._blend.log_value

    def pull_on_rule(self, is_blend: bool) -> tuple[Floats, Floats]:
        """The gradient of the rule's or the blend's log evidence in `offset`, and a curvature."""
        integral = self._blend if is_blend else self._rule
        nodes = self._as_blend(*integral.axes) if is_blend else self._as_rule(*integral.axes)
        gradient, curvature = self._with_rule.pull(integral.posterior, *nodes)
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
        mapped = mapping_judgments(self._stimuli, self._study.distinct_stimuli)
        return self._without_rule(lambda: mapped, 0)

    def mixture(self, rng: np.random.Generator) -> tuple[float, float]:
        """With its Monte Carlo error."""
        scaling = self._scaling

        def person(z: Floats) -> ParameterValues:
            alpha, s = self._value("alpha", z[:, 0]), self._s_max * self._value("s", z[:, 1])
            weights = (self._rule_mean + z[:, 2:] * self._rule_sd / alpha[:, None]) * scaling.spread
            w = weights[:, 1:] / scaling.cue_spread
            w0 = scaling.centre + weights[:, 0] - w @ scaling.cue_centre
            return ParameterValues(alpha=alpha, s=s, w0=w0, w=w)

        return self._sampled(Mixture(), person, 2 + len(self._weights_sd), rng)

    def own(self, process: Process, rng: np.random.Generator) -> tuple[float, float]:
        """A user's process, with its Monte Carlo error."""
        widths = [len(each.columns(self._study.cues)) for each in process.parameters]
        units = self._scaling.centre, self._scaling.spread

        def person(z: Floats) -> ParameterValues:
            values = ParameterValues(sigma=np.ones(len(z)))
            for each, part in zip(
                process.parameters, np.split(z, np.cumsum(widths), 1), strict=False
            ):
                latent = self._value(
                    f"{process.name}_{each.name}", part if each.per_cue else part[:, 0]
                )
                setattr(values, each.name, each.value(latent, *units))
            return values

        return self._sampled(process, person, sum(widths), rng)

    def _sampled(
        self,
        process: Process,
        person: Callable[[Floats], ParameterValues],
        size: int,
        rng: np.random.Generator,
    ) -> tuple[float, float]:
        study, patterns = self._study, self._patterns
        trials = slice(*study.pattern_offsets[[patterns.start, patterns.stop]])
        judgments, place = (
            study.trial_judgment[trials],
            study.trial_pattern[trials] - patterns.start,
        )
        probe = SimpleNamespace(**process.features(self._stimuli))

        def log_likelihood(z: Floats) -> Floats:
            variance, shape = self._variance(z[:, :1]), (len(z), len(self._counts))
            ways = [
                np.log(np.broadcast_to(chance, shape))[:, place]
                - (judgments - np.broadcast_to(mean, shape)[:, place]) ** 2 / (2 * variance)
                for chance, mean in process.alternatives(probe, person(z[:, 1:]).for_probes())
            ]
            return (np.logaddexp.reduce(ways) - np.log(2 * np.pi * variance) / 2).sum(axis=1)

        return sampled_log_integral(log_likelihood, 1 + size, rng)
