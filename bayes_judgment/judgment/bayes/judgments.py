"""The distribution of a study's judgments, given every unit's parameters."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.graphs import Batch, Holder, as_constant, double_precision
from bayes_judgment.judgment.bayes.observation import Observation, TrialTerms
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.noise import least_expected
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.blend import exemplar_module


def observation_of(spec: Specification, hold: Holder) -> Observation:
    study, ends = spec.study, spec.variant.scale
    values, counts = np.unique(study.trial_judgment, return_counts=True)
    return Observation(
        spec.variant.noise,
        floor=hold(spec.scaling.floor),
        step=hold(study.step) if study.step else None,
        origin=values[counts.argmax()],
        ends=ends and (hold(ends[0]), hold(ends[1])),
        least=hold(least_expected(study.trial_judgment)),
    )


class Judgments:
    """Joins the process, which gives expectations on the grid, to the observation of trials."""

    def __init__(self, spec: Specification, hold: Holder) -> None:
        self._spec, self._hold = spec, hold
        self.probe = SimpleNamespace(
            **{name: hold(each, broadcasts=True) for name, each in spec.features.items()}
        )
        self.observation = observation_of(spec, hold)

    def alternatives(self, values: ParameterValues) -> list[tuple[Any, Any]]:
        """The process's, on the grid."""
        process = self._spec.process
        try:
            return process.alternatives(self.probe, values.for_probes())
        except (AttributeError, TypeError, ValueError) as error:
            raise DataError(
                f"The process {process.name!r} uses something that PyTensor's tensors lack "
                f"({error}). Use arithmetic, np.exp, np.log, abs, and methods such as "
                ".sum(axis=-1) or .clip(0, 1)."
            ) from error

    def terms(self, values: ParameterValues, trials: Any = slice(None)) -> TrialTerms:
        """For all trials, or for those that an index picks."""
        spec, hold, study = self._spec, self._hold, self._spec.study
        unit, place = hold(study.trial_unit[trials]), hold(spec.grid.trial_place[trials])

        def by_trial(on_grid: Any) -> Any:
            on_grid = pt.atleast_2d(pt.as_tensor(on_grid))
            if on_grid.type.shape == (1, 1):
                return on_grid[0, 0] + pt.zeros(unit.shape)
            if on_grid.type.shape[1] == 1:
                return on_grid[:, 0][unit]
            return on_grid.ravel()[place % on_grid.size if on_grid.type.shape[0] == 1 else place]

        alternatives = self.alternatives(values)
        terms = TrialTerms(
            [(by_trial(p), by_trial(j)) for p, j in alternatives], values.sigma[unit]
        )
        if spec.variant.retrieval:
            similar = exemplar_module(spec.process).similarities(self.probe, values.for_probes())
            similar = similar * self.probe.count
            chances = (similar / similar.sum(axis=-1, keepdims=True)).reshape(
                (-1, similar.shape[-1])
            )
            criteria = hold(spec.grid.trial_criteria[trials])
            terms = terms._replace(
                retrieval=values.retrieval[unit], chances=chances[place], criteria=criteria
            )
        if not spec.variant.recall:
            return terms
        trained = study.pattern_trained[study.trial_pattern][trials]
        return terms._replace(recall=values.recall[unit], trained=hold(trained))

    def observe(self, values: ParameterValues) -> None:
        """Add the observed variable `judgment` to the model in context."""
        terms, observation = self.terms(values), self.observation
        pm.CustomDist(
            "judgment",
            *terms.flat(),
            dist=lambda *flat_and_size: observation.draw(terms.like(flat_and_size[:-1])),
            logp=lambda judgment, *flat: observation.log_likelihood(judgment, terms.like(flat)),
            signature=",".join("(k)" if each.ndim == 2 else "()" for each in terms.flat()) + "->()",
            class_name="Judgment",
            observed=self._spec.study.trial_judgment,
            dims="observation",
        )


def judgment_batch(
    spec: Specification, like: ParameterValues, scores: bool, trials: Any = slice(None)
) -> Batch:
    """From draws shaped as `like` to the judgments' log-likelihoods if `scores`, or to new ones."""
    with double_precision():
        inputs = {name: pt.tensor(shape=each.shape[1:]) for name, each in vars(like).items()}
        judgments = Judgments(spec, as_constant)
        terms, observation = (
            judgments.terms(ParameterValues(**inputs), trials),
            judgments.observation,
        )
        observed = as_constant(spec.study.trial_judgment[trials])
        result = observation.log_likelihood(observed, terms) if scores else observation.draw(terms)
    return Batch(list(inputs.values()), [result], spec.grid.width)
