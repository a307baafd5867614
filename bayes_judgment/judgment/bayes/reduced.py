"""The model that is sampled: `generative_model` with exact shortcuts in its likelihood.

It has the same posterior and the same named variables, but it cannot simulate judgments.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_judgment.inference.bayes.graphs import as_input, double_precision
from bayes_judgment.judgment.bayes.judgments import Judgments
from bayes_judgment.judgment.bayes.pymc_model import People
from bayes_judgment.judgment.bayes.similarity_average import with_compiled_average
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.processes.blend import Blend
from bayes_judgment.judgment.processes.rule import Rule

# Quantiles of the priors. Near s = 1 the exemplars predict a constant, and α is each person's gain.
_NEAR_CEILING = {"s_intercept": 0.98, "alpha_intercept": 0.75, "alpha_sd": 0.97}


def reduced_model(spec: Specification) -> pm.Model:
    spec = with_compiled_average(spec)
    with double_precision(), pm.Model(coords=spec.coords, check_bounds=False) as model:
        judgments = Judgments(spec, as_input)
        people = People(spec, as_input, judgments.probe)
        pm.Potential("likelihood", _log_likelihood(spec, people, judgments))
        if people.weights and people.weights.penalty is not None:
            # Also without a limit, where it is 0, so that one compilation serves both.
            pm.Potential("plausible_rule", people.weights.penalty)
        people.name_all()
        if spec.variant.starts_at_ceiling:
            for name, quantile in _NEAR_CEILING.items():
                model.set_initval(model[name], spec.priors[name].quantile(quantile))
    return model


def _log_likelihood(spec: Specification, people: People, judgments: Judgments) -> Any:
    variant, weights = spec.variant, people.weights
    is_normal = variant.has_plain_noise
    is_linear = type(spec.process) in (Rule, Blend) and variant.attention != "tied"
    variance = people.values.sigma**2 + judgments.observation.floor**2
    if weights and is_normal and is_linear:
        misfit, drawn = weights.integrated(pt.sqrt(variance))
        people.set_weights(drawn)
        pm.Deterministic("slopes", weights.slopes(drawn), dims=(spec.unit_dim, "weight"))
        return _by_means(spec, misfit, variance)
    if weights:
        people.set_weights(weights.sampled())
    (_, expected), *others = judgments.alternatives(people.values)
    if others or not is_normal:
        return _by_distinct_judgments(spec, people, judgments)
    residual = as_input(spec.grid.laid_out(spec.study.pattern_mean)) - expected
    return _by_means(
        spec, (as_input(spec.grid.count) * residual**2).sum(axis=1) / variance, variance
    )


def _by_means(spec: Specification, misfit: Any, variance: Any) -> Any:
    """Under normal noise, repeats of a probe count by their mean's `misfit` and their scatter."""
    scatter = as_input(np.bincount(spec.study.pattern_unit, spec.study.pattern_ss))
    trials = as_input(spec.grid.count.sum(axis=1))
    return -(trials * pt.log(2 * np.pi * variance) + scatter / variance + misfit).sum() / 2


def _by_distinct_judgments(spec: Specification, people: People, judgments: Judgments) -> Any:
    """Equal judgments of one probe by one person are scored once."""
    study = spec.study
    is_new = (np.diff(study.trial_pattern) != 0) | (np.diff(study.trial_judgment) != 0)
    first = np.flatnonzero(np.append(True, is_new))
    repeats = np.diff(first, append=len(study.trial_judgment)).astype(float)
    terms = judgments.terms(people.values, first)
    scores = judgments.observation.log_likelihood(as_input(study.trial_judgment[first]), terms)
    return (as_input(repeats) * scores).sum()
