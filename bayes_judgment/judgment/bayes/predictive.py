"""The ArviZ groups that are about single judgments: the data, draws, and log-likelihoods."""

from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.results.on_demand import on_demand
from bayes_judgment.results.posterior import predictive_draws

_MAX_PRIOR_VALUES = 1_000_000


def unit_values(spec: Specification, draws: xr.Dataset) -> ParameterValues:
    """People's parameters from a posterior or a prior, shaped (draw, unit)."""
    places: Any = (slice(None), *spec.person_layout[1])
    return ParameterValues(
        **{name: np.concatenate(draws[name].to_numpy())[places] for name in spec.reported}
    )


class _OfJudgments:
    """Draws of each judgment, or its log-likelihood, from the PyMC model's own graph."""

    def __init__(self, spec: Specification, sample: xr.Dataset, scores: bool) -> None:
        self._spec, self._sample, self._scores = spec, sample, scores

    @cached_property
    def _values(self) -> ParameterValues:
        return unit_values(self._spec, self._sample)

    @cached_property
    def _batch(self) -> Any:
        from bayes_judgment.judgment.bayes.judgments import judgment_batch

        return judgment_batch(self._spec, self._values, self._scores)

    def __call__(self, rows: Any, rng: np.random.Generator | None = None) -> np.ndarray:
        return self._batch(*vars(self._values[rows]).values(), rng=rng)[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._spec, self._sample, self._scores)


def _coords(spec: Specification, sample: xr.Dataset | None = None) -> dict[str, np.ndarray]:
    draws = {} if sample is None else {dim: sample[dim].to_numpy() for dim in ("chain", "draw")}
    return draws | {"observation": np.arange(len(spec.study.trial_unit))}


def data_groups(spec: Specification) -> dict[str, xr.Dataset]:
    """The judgments, and whose and of which probe each is."""
    study, coords = spec.study, _coords(spec)
    people = np.array(study.ids, dtype=object)[study.unit_person[study.trial_unit]]
    variables = {
        "observation_participant": ("observation", people),
        "observation_cues": (("observation", "cue"), study.pattern_cues[study.trial_pattern]),
    }
    return {
        "observed_data": xr.Dataset({"judgment": ("observation", study.trial_judgment)}, coords),
        "constant_data": xr.Dataset(variables, coords | {"cue": list(study.cues)}),
    }


def predictive_groups(
    spec: Specification, prior: xr.Dataset, posterior: xr.Dataset, rng: np.random.Generator
) -> dict[str, xr.Dataset]:
    """Simulated judgments, for some of the draws."""
    trials, groups = len(spec.study.trial_unit), {}
    samples = {
        "prior_predictive": prior.isel(draw=slice(max(50, _MAX_PRIOR_VALUES // trials))),
        "posterior_predictive": posterior.isel(draw=predictive_draws(posterior, trials)),
    }
    for name, sample in samples.items():
        coords = _coords(spec, sample)
        drawn = _OfJudgments(spec, sample, scores=False)(slice(None), rng)
        shape = [len(labels) for labels in coords.values()]
        groups[name] = xr.Dataset({"judgment": (list(coords), drawn.reshape(shape))}, coords)
    return groups


def log_likelihood_group(spec: Specification, posterior: xr.Dataset) -> xr.Dataset:
    """For every draw, as ArviZ needs it. That is large, so it waits until it is read."""
    coords = _coords(spec, posterior)
    sizes = {dim: len(labels) for dim, labels in coords.items()}
    values = on_demand(_OfJudgments(spec, posterior, scores=True), sizes)
    return xr.Dataset({"judgment": values}, coords, {"unit": "one judgment"})
