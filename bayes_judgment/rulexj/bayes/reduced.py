"""The model that is sampled: `generative_model` with exact shortcuts in its likelihood.

It has the same posterior and the same named variables, but it cannot simulate judgments.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_judgment.inference.bayes.graphs import as_input, double_precision
from bayes_judgment.rulexj.bayes.judgments import Judgments
from bayes_judgment.rulexj.bayes.pymc_model import People
from bayes_judgment.rulexj.bayes.specification import Specification
from bayes_judgment.rulexj.processes.blend import Blend
from bayes_judgment.rulexj.processes.rule import Rule


def reduced_model(spec: Specification) -> pm.Model:
    with double_precision(), pm.Model(coords=spec.coords, check_bounds=False) as model:
        judgments = Judgments(spec, as_input)
        people, variant = People(spec, as_input, judgments.probe), spec.variant
        is_normal = variant.noise_name == "normal" and not (variant.scale or variant.recall)
        is_linear = type(spec.process) in (Rule, Blend) and variant.attention == "equal"
        integrates = is_normal and is_linear
        if people.weights:
            people.set_weights(people.weights.mean if integrates else people.weights.sampled())
        ways = spec.process.alternatives(judgments.probe, people.values.for_probes())
        if is_normal and len(ways) == 1:
            likelihood = _by_means(spec, people, judgments, ways[0][1], integrates)
        else:
            likelihood = _by_distinct_judgments(spec, people, judgments)
        pm.Potential("likelihood", likelihood)
        people.name_all()
    return model


def _by_means(
    spec: Specification, people: People, judgments: Judgments, expected: Any, integrates: bool
) -> Any:
    """Under normal noise, repeats of a probe count only by their mean and their scatter.

    If the expectation is linear in the weights too, those are integrated out, and drawn afterwards.
    """
    study, grid = spec.study, spec.grid
    residual = as_input(grid.laid_out(study.pattern_mean)) - expected
    scatter = as_input(np.bincount(study.pattern_unit, study.pattern_ss))
    squares = scatter + (as_input(grid.count) * residual**2).sum(axis=1)
    variance = people.values.sigma**2 + judgments.observation.floor**2
    trials = as_input(grid.count.sum(axis=1))
    likelihood = -(trials * pt.log(2 * np.pi * variance) + squares / variance).sum() / 2
    if not (integrates and people.weights):
        return likelihood
    gain, drawn = people.weights.integrated(residual, pt.sqrt(variance))
    people.set_weights(drawn)
    pm.Deterministic("slopes", people.weights.slopes(drawn), dims=(spec.unit_dim, "weight"))
    return likelihood + gain


def _by_distinct_judgments(spec: Specification, people: People, judgments: Judgments) -> Any:
    """Equal judgments of one probe by one person are scored once."""
    study = spec.study
    is_new = (np.diff(study.trial_pattern) != 0) | (np.diff(study.trial_judgment) != 0)
    first = np.flatnonzero(np.append(True, is_new))
    repeats = np.diff(first, append=len(study.trial_judgment)).astype(float)
    terms = judgments.terms(people.values, first)
    scores = judgments.observation.log_likelihood(as_input(study.trial_judgment[first]), terms)
    return (as_input(repeats) * scores).sum()
