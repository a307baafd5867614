"""Simulated judgments and the log-likelihood of each real one, for ArviZ."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy import special, stats

from bayes_judgment.inference.bayes.posterior import predictive_draws
from bayes_judgment.rulexj.bayes import draws, packed
from bayes_judgment.rulexj.bayes.kernel.arrays import STUDENT_NU
from bayes_judgment.rulexj.data.study import Study
from bayes_judgment.rulexj.prediction import (
    Floats,
    Parameters,
    exemplar_prediction,
    rule_prediction,
)
from bayes_judgment.rulexj.variant import Variant

_CHUNK_VALUES = 200_000
_MAX_PRIOR_VALUES = 1_000_000


@dataclass(frozen=True)
class Observation:
    """How judgments arise from parameters shaped (draw, unit). Results are (draw, trial)."""

    study: Study
    variant: Variant
    floor: float

    def modules(self, parameters: Parameters) -> tuple[Floats, Floats]:
        study = self.study
        rule, memory = np.empty((2, len(parameters.alpha), len(study.pattern_unit)))
        for units, patterns in study.layouts:
            own, probes = parameters[:, units], study.pattern_cues[patterns[0]]
            learned = study.exemplar_sets[study.unit_set[units[0]]]
            rule[:, patterns] = rule_prediction(probes, own.w0, own.w)
            memory[:, patterns] = exemplar_prediction(
                own, probes, learned.cues, learned.criterion, study.cue_unit
            )
        if self.variant.process != "mixture":
            rule = memory + parameters.alpha[:, study.pattern_unit] * (rule - memory)
        return rule[:, study.trial_pattern], memory[:, study.trial_pattern]

    def _noise_log_likelihood(self, expected: Floats, sigma: Floats) -> Floats:
        side, edge = packed.censoring(self.study, self.variant)
        scale, unit = np.hypot(sigma, self.floor), self.study.trial_unit
        z = (edge - expected) / scale[:, unit]
        if self.variant.noise == "student":
            noise = stats.t(STUDENT_NU)
            value = noise.logpdf(0) - (STUDENT_NU + 1) / 2 * np.log1p(z**2 / STUDENT_NU)
        else:
            noise = stats.norm
            value = noise.logpdf(0) - z**2 / 2
        value -= np.log(scale)[:, unit]
        value[:, side != 0] = noise.logcdf(-side[side != 0] * z[:, side != 0])
        return value

    def log_likelihood(self, parameters: Parameters, modules: tuple[Floats, Floats]) -> Floats:
        study, (first, memory) = self.study, modules

        def either(probability: Floats, log_first: Floats, log_second: Floats) -> Floats:
            chance = probability[:, study.trial_unit]
            return np.logaddexp(
                special.xlogy(1, chance) + log_first, special.xlog1py(1, -chance) + log_second
            )

        value = self._noise_log_likelihood(first, parameters.sigma)
        if self.variant.process == "mixture":
            other = self._noise_log_likelihood(memory, parameters.sigma)
            value = either(parameters.alpha, value, other)
        if parameters.recall is not None:
            recalled = packed.recall_log_likelihood(study, self.variant, self.floor)
            is_new = np.isnan(recalled)
            value = np.where(
                is_new, value, either(parameters.recall, np.where(is_new, 0, recalled), value)
            )
        return value

    def simulate(
        self, parameters: Parameters, modules: tuple[Floats, Floats], rng: np.random.Generator
    ) -> Floats:
        """Judgments as they would be recorded: in the data's steps, and within the scale."""
        study, (expected, memory), unit = self.study, modules, self.study.trial_unit
        if self.variant.process == "mixture":
            by_rule = rng.random(expected.shape) < parameters.alpha[:, unit]
            expected = np.where(by_rule, expected, memory)
        if self.variant.noise == "student":
            noise = rng.standard_t(STUDENT_NU, expected.shape)
        else:
            noise = rng.standard_normal(expected.shape)
        scale = parameters.sigma if study.step else np.hypot(parameters.sigma, self.floor)
        judgment = expected + noise * scale[:, unit]
        if parameters.recall is not None:
            trained = study.pattern_trained[study.trial_pattern]
            recalls = (rng.random(expected.shape) < parameters.recall[:, unit]) & ~np.isnan(trained)
            judgment = np.where(recalls, trained, judgment)
        if study.step:
            origin = stats.mode(study.trial_judgment).mode
            judgment = origin + np.round((judgment - origin) / study.step) * study.step
        return judgment.clip(*self.variant.scale) if self.variant.scale else judgment

    def _chunks(
        self, sample: xr.Dataset
    ) -> Iterator[tuple[slice, Parameters, tuple[Floats, Floats]]]:
        parameters = draws.unit_parameters(self.study, self.variant, sample)
        exemplars = max(len(learned.criterion) for learned in self.study.exemplar_sets)
        size = max(len(self.study.trial_unit), len(self.study.pattern_unit) * exemplars)
        step = max(1, _CHUNK_VALUES // size)
        for start in range(0, len(parameters.alpha), step):
            some = parameters[start : start + step]
            yield slice(start, start + step), some, self.modules(some)

    def _labelled(self, values: Floats, sample: xr.Dataset | None = None) -> xr.Dataset:
        study = self.study
        coords = (
            {} if sample is None else {dim: sample[dim].to_numpy() for dim in ("chain", "draw")}
        )
        coords["observation"] = np.arange(len(study.trial_unit))
        shape = [len(labels) for labels in coords.values()]
        return xr.Dataset({"judgment": (list(coords), values.reshape(shape))}, coords)

    def data_groups(self) -> dict[str, xr.Dataset]:
        """The judgments, and whose and of which probe each is."""
        study, observed = self.study, self._labelled(self.study.trial_judgment)
        people = np.array(study.ids, dtype=object)[study.unit_person[study.trial_unit]]
        variables = {
            "observation_participant": ("observation", people),
            "observation_cues": (("observation", "cue"), study.pattern_cues[study.trial_pattern]),
        }
        known = xr.Dataset(variables, {**observed.coords, "cue": list(study.cues)})
        return {"observed_data": observed, "constant_data": known}

    def predictive_groups(
        self, prior: xr.Dataset, posterior: xr.Dataset, rng: np.random.Generator
    ) -> dict[str, xr.Dataset]:
        n_trials = len(self.study.trial_unit)
        before = prior.isel(draw=slice(max(50, _MAX_PRIOR_VALUES // n_trials)))
        after = posterior.isel(draw=predictive_draws(posterior, n_trials))
        imagined = np.empty((before.sizes["draw"], n_trials))
        for rows, parameters, modules in self._chunks(before):
            imagined[rows] = self.simulate(parameters, modules, rng)
        predicted, scored = np.empty((2, after.sizes["chain"] * after.sizes["draw"], n_trials))
        for rows, parameters, modules in self._chunks(after):
            predicted[rows] = self.simulate(parameters, modules, rng)
            scored[rows] = self.log_likelihood(parameters, modules)
        return {
            "prior_predictive": self._labelled(imagined, before),
            "posterior_predictive": self._labelled(predicted, after),
            "log_likelihood": self._labelled(scored, after).assign_attrs(unit="one judgment"),
        }
