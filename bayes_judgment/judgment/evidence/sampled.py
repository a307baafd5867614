"""One unit's marginal likelihood under any process and variant, by importance sampling.

It has the priors of `PersonEvidence`, and serves wherever that has no quadrature.
"""

from dataclasses import replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytensor.tensor as pt

from bayes_judgment.inference.bayes.graphs import Batch, as_constant, double_precision
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.bayes.judgments import observation_of
from bayes_judgment.judgment.bayes.observation import TrialTerms
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.evidence.importance import sampled_log_integral
from bayes_judgment.judgment.evidence.person import PersonEvidence
from bayes_judgment.judgment.parameters import RECALL, RETRIEVAL, Parameter, ParameterValues
from bayes_judgment.judgment.processes.base import Features, Process, Stimuli
from bayes_judgment.judgment.processes.blend import Blend, TwoModules, exemplar_module
from bayes_judgment.judgment.processes.exemplar import Exemplar
from bayes_judgment.judgment.processes.mapping import mapping_judgments
from bayes_judgment.judgment.processes.rule import WEIGHTS
from bayes_judgment.judgment.variant import PROCESSES

_LEVEL = Parameter("level")


class _Guess(Process):
    name, parameters = "guess", (_LEVEL,)

    def expected(self, probe: Any, person: Any) -> Any:
        return person.level


class _Mapping(Process):
    name, parameters = "mapping", ()

    def __init__(self, all_stimuli: Floats) -> None:
        self._all_stimuli = all_stimuli

    def features(self, stimuli: Stimuli) -> Features:
        return {"mapped": mapping_judgments(stimuli, self._all_stimuli)}

    def expected(self, probe: Any, person: Any) -> Any:
        return probe.mapped


class SampledEvidence:
    """Of the unit of `person`, under a built-in process's name or a user's own process."""

    def __init__(self, spec: Specification, person: PersonEvidence, process: str | Process) -> None:
        study, variant, patterns = spec.study, spec.variant, person.patterns
        self._spec, self._person, self._is_own = spec, person, isinstance(process, Process)
        self._process = process if isinstance(process, Process) else self._built_in(process)
        self._probe = SimpleNamespace(**self._process.features(person.stimuli))
        remembers = not self._is_own and isinstance(self._process, Exemplar | TwoModules)
        self._retrieves = variant.retrieval and remembers
        self._is_normal = replace(variant, retrieval=self._retrieves).has_plain_noise
        self._integrates_weights = (
            self._is_normal and process == "blend" and variant.attention != "tied"
        )
        own = [x for x in self._process.parameters if x != WEIGHTS or not self._integrates_weights]
        self._parameters = [variant.sigma, *own, *[RECALL] * variant.recall]
        self._parameters += [RETRIEVAL] * self._retrieves
        # Equal judgments of one probe are scored once.
        trials = slice(*study.pattern_offsets[[patterns.start, patterns.stop]])
        pairs = np.array(
            [study.trial_pattern[trials] - patterns.start, study.trial_judgment[trials]]
        )
        (place, self._judgments), self._repeats = np.unique(pairs, axis=1, return_counts=True)
        self._place = place.astype(int)
        self._batch: Batch | None = None

    def _built_in(self, name: str) -> Process:
        if name in PROCESSES:
            return PROCESSES[name](exemplar_module(self._spec.process))
        return _Guess() if name == "guess" else _Mapping(self._spec.study.distinct_stimuli)

    def log_evidence(self, rng: np.random.Generator) -> tuple[float, float]:
        """With its Monte Carlo error."""
        return sampled_log_integral(self._log_likelihood, sum(self._widths), rng)

    @cached_property
    def _widths(self) -> list[int]:
        axes = [each.latent_axis(self._spec.study.cues).values() for each in self._parameters]
        return [
            max(map(len, axis), default=1) + (each == WEIGHTS)
            for each, axis in zip(self._parameters, axes, strict=True)
        ]

    def _values(self, z: Floats) -> ParameterValues:
        """From standard normal variables, shaped (draw, variable)."""
        person, scaling, values = self._person, self._spec.scaling, dict[str, Any]()
        parts = np.split(z, np.cumsum(self._widths)[:-1], axis=1)
        for each, part in zip(self._parameters, parts, strict=True):
            name, own = each.name, part if each.per_cue else part[:, 0]
            if self._is_own and each in self._process.parameters:
                latent = person.value(f"{self._process.name}_{name}", own)
                values[name] = each.value(latent, scaling.centre, scaling.spread)
            elif each == WEIGHTS:
                values |= person.weights(own, values.get("alpha", np.ones(len(z))))
            elif each == _LEVEL:
                values[name] = person.level(own)
            elif each.link == "probit":
                values[name] = each.range[1] * person.value(name, own)
            else:
                values[name] = each.value(person.value(name, own), scaling.centre, scaling.spread)
        return ParameterValues(**values)

    def _log_likelihood(self, z: Floats) -> Floats:
        person = self._values(z).for_probes()
        variance = person.sigma**2 + self._spec.scaling.floor**2
        if self._integrates_weights:
            assert isinstance(self._process, Blend)
            remembered = self._process.exemplar.expected(self._probe, person)
            return self._person.with_rule.log_likelihood(
                variance[:, 0], person.alpha[:, 0], remembered
            )

        def by_trial(values: Any) -> Floats:
            return np.broadcast_to(values, (len(z), len(self._person.stimuli.probes)))[
                :, self._place
            ]

        ways = [
            (by_trial(p), by_trial(j)) for p, j in self._process.alternatives(self._probe, person)
        ]
        if self._is_normal:
            parts = [np.log(p) - (self._judgments - j) ** 2 / (2 * variance) for p, j in ways]
            return (np.logaddexp.reduce(parts) - np.log(2 * np.pi * variance) / 2) @ self._repeats
        drawn = {"sigma": by_trial(person.sigma)}
        drawn |= {"recall": by_trial(person.recall)} if self._spec.variant.recall else {}
        if self._retrieves:
            similar = exemplar_module(self._process).similarities(self._probe, person)
            chances = (similar / similar.sum(axis=-1, keepdims=True))[:, self._place]
            drawn |= {"retrieval": by_trial(person.retrieval), "chances": chances}
        return self._scores(TrialTerms(ways, **drawn)) @ self._repeats

    def _scores(self, drawn: TrialTerms) -> Floats:
        """The hierarchical model's own log-likelihood of each judgment, for draws of its terms."""
        self._batch = self._batch or self._batch_like(drawn)
        return self._batch(*drawn.flat())[0]

    def _batch_like(self, drawn: TrialTerms) -> Batch:
        stimuli, trials = self._person.stimuli, len(self._place)
        with double_precision():
            inputs = [pt.tensor(shape=each.shape[1:]) for each in drawn.flat()]
            terms = drawn.like(inputs)._replace(
                trained=as_constant(stimuli.trained_value[self._place]),
                criteria=as_constant(np.tile(stimuli.criterion, (trials, 1))),
            )
            observation = observation_of(self._spec, as_constant)
            scores = observation.log_likelihood(as_constant(self._judgments), terms)
        return Batch(inputs, [scores], trials)
