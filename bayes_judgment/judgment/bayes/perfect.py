"""Perfect responders in the PyMC model: their own priors, and their share of the population."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_judgment.inference.bayes.graphs import Holder
from bayes_judgment.inference.bayes.hierarchy import Hierarchy
from bayes_judgment.judgment.array_math import normal_cdf
from bayes_judgment.judgment.bayes.regressions import cell_averages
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
        sigma = PERFECT_NOISE * hold(spec.scaling.floor) * abs(u)
        return pt.where(hold(perfect.either), sigma, usual)
    if name == "s":
        return pt.where(hold(perfect.memory), spec.variant.s_max * near_zero, usual)
    ordinary_or_exemplar = pt.where(hold(perfect.memory), near_zero, usual)
    return pt.where(hold(perfect.rule), 1 / (1 + u**2), ordinary_or_exemplar)


def mean_alpha_of_all(spec: Specification, hierarchy: Hierarchy, others: Any, alpha: Any) -> Any:
    """Add a probit regression of who is perfect, and mix the classes' mean α with the `others`'."""
    design, classes = spec.study.designs["alpha"], spec.perfect.classes
    regression = hierarchy.population(
        "perfect", design.matrix, "alpha_coefficient", ("perfect_by",)
    )
    sign = hierarchy.hold(np.column_stack(list(classes.values())).astype(float))
    pm.Potential("who_is_perfect", (abs(sign) * pt.log(normal_cdf(sign * regression.mean))).sum())
    share = normal_cdf(regression.at(design.grid))
    # The rule's class is a share of all people, and the exemplars' a share of the rest.
    for place, members in reversed(list(enumerate(classes.values()))):
        theirs = cell_averages(design, members > 0) @ alpha
        others = share[:, place] * theirs + (1 - share[:, place]) * others
    return others
