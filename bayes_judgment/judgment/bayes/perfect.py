"""Perfect responders in the PyMC model: their own priors, and their share of the population."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_judgment.inference.bayes.graphs import Holder
from bayes_judgment.inference.bayes.hierarchy import Hierarchy, Population
from bayes_judgment.judgment.array_math import normal_cdf, normal_log_odds, probit_of_log_odds
from bayes_judgment.judgment.bayes.scaling import Perfect
from bayes_judgment.judgment.bayes.specification import Specification

#: The prior SD of a perfect responder's standardised weights, around the pooled ones.
PERFECT_WEIGHTS_SD = 1.0
#: The half-normal scale of a perfect responder's σ, in SDs of rounding.
PERFECT_NOISE = 2.0


def outside_hierarchy(perfect: Perfect, name: str) -> np.ndarray:
    """The units whose value of a parameter is standard normal on its latent scale."""
    return perfect.either & (name in ("alpha", "s", "sigma"))


def with_perfect_values(spec: Specification, hold: Holder, name: str, u: Any, usual: Any) -> Any:
    """The values of α, s or σ, from the latent ones `u`.

    A perfect responder's posterior piles up at a bound. Folding there turns that wall into a bell.
    """
    perfect, near_zero = spec.perfect, u**2 / (1 + u**2)
    if name == "sigma":
        unit = spec.scaling.centre if spec.variant.noise.is_relative else 1
        sigma = PERFECT_NOISE * hold(spec.scaling.floor / unit) * abs(u)
        return pt.where(hold(perfect.either), sigma, usual)
    if name == "s":
        return pt.where(hold(perfect.memory), hold(spec.variant.s_max) * near_zero, usual)
    ordinary_or_exemplar = pt.where(hold(perfect.memory), near_zero, usual)
    return pt.where(hold(perfect.rule | perfect.constant), 1 / (1 + u**2), ordinary_or_exemplar)


def latent_mean_of_others(spec: Specification, hierarchy: Hierarchy, alpha: Population) -> Any:
    """Add who is perfect. Returns the mean of probit(α) that this leaves for the other people.

    α's formula gives the mean μ of everyone, so that its Bayes factors test nothing else. Perfect
    rule users supply a part q of μ, and perfect exemplar users a part q' of 1 - μ. Their shares of
    the population are thus μ·q and (1 - μ)·q', and a probit regression gives q and q'.
    """
    design, classes, hold = spec.study.designs["alpha"], spec.perfect.classes, hierarchy.hold
    parts = hierarchy.population("perfect", design.matrix, "alpha_coefficient", ("perfect_by",))
    # Once for each distinct row of the design, since per unit it would slow every gradient.
    _, first, row = np.unique(design.matrix, axis=0, return_index=True, return_inverse=True)
    overall = alpha.mean[hold(first)] / alpha.stretch
    log_odds, own_class, ordinary = normal_log_odds(overall), 0, 0
    for name, side in {"rule": 1, "exemplar": -1}.items():
        whole, left = normal_cdf(side * overall), 1
        if name in classes:
            part = parts.mean[:, list(classes).index(name)][hold(first)]
            left = normal_cdf(-part)
            own_class += hold(np.bincount(row, classes[name])) * pt.log(whole * normal_cdf(part))
            log_odds += side * pt.log(left)
        ordinary += whole * left
    others = hold(np.bincount(row, ~spec.perfect.either))
    pm.Potential("who_is_perfect", (own_class + others * pt.log(ordinary)).sum())
    return (alpha.stretch * probit_of_log_odds(log_odds))[hold(row)]
