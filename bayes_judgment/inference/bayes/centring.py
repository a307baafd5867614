"""The coordinates in which people's values are sampled. They change the speed, never the model.

A value that its person's data pin down is best sampled as it is ("centred"), and one that they say
little about as its distance from the group's mean ("non-centred"). A normal sketch of each value's
likelihood finds the way between the two.
"""

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform

from bayes_judgment.inference.bayes.graphs import Batch, as_input

_MOST_DRAWS = 200
# Candidate precisions, as multiples of the group's precision.
_PRECISION_LADDER = 2.0 ** np.arange(-2.0, 20.0, 0.5)
# A sketch that explains less than this, in nats per draw, is the pilot's own noise.
_LEAST_GAIN = 0.02


class Centring(Transform):
    """For a Normal variable: SDs from the mean of its sketched posterior.

    PyMC lets a transform use constants only. The engine takes the sketch `as_inputs` instead, so
    that a better one needs no compiling.
    """

    name = "centring"
    ndim_supp = 0

    def __init__(self, guess: np.ndarray, precision: np.ndarray) -> None:
        self.sketch, self._is_constant = (as_input(guess), as_input(precision)), True

    def as_inputs(self) -> "Centring":
        twin = copy(self)
        twin._is_constant = False
        return twin

    def _posterior(self, *inputs: Any) -> tuple[Any, Any]:
        mean, sd = inputs[-2:]
        guess, precision = (x.get_value() if self._is_constant else x for x in self.sketch)
        kept = 1 / (1 + precision * sd**2)
        return guess + kept * (mean - guess), sd * pt.sqrt(kept)

    def forward(self, value: Any, *inputs: Any) -> Any:
        mean, sd = self._posterior(*inputs)
        return (value - mean) / sd

    def backward(self, value: Any, *inputs: Any) -> Any:
        mean, sd = self._posterior(*inputs)
        return mean + sd * value

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        return pt.log(self._posterior(*inputs)[1])


def centred_variables(model: pm.Model) -> dict[Any, Centring]:
    """The model's variables that have this transform."""
    return {x: own for x, own in model.rvs_to_transforms.items() if isinstance(own, Centring)}


def tune_centring(model: pm.Model, rough: Mapping[str, np.ndarray]) -> None:
    """Sketch each likelihood from rough draws, shaped (draw, ...), of the free variables."""
    if not (variables := centred_variables(model)):
        return
    step = -(-len(rough[model.free_RVs[0].name]) // _MOST_DRAWS)
    draws = {x: rough[x.name][::step] for x in model.free_RVs if x.name in rough}
    priors = [parameter for x in variables for parameter in x.owner.inputs[-2:]]
    found = iter(Batch(list(draws), priors, width=10_000)(*draws.values()))
    for x, centring in variables.items():
        sketch = _sketch(*np.broadcast_arrays(draws[x], next(found), next(found)))
        for held, values in zip(centring.sketch, sketch, strict=True):
            held.set_value(values)


def _sketch(value: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The normal likelihood that best explains draws of `value`, given those of its prior."""
    prior_precision = sd**-2.0
    deviation = prior_precision * (value - mean)

    def explained(guess: np.ndarray, precision: np.ndarray) -> np.ndarray:
        total = prior_precision + precision
        misfit = (deviation + precision * (value - guess)) ** 2 / total
        return (np.log(total) - misfit).mean(axis=0) / 2

    best_guess, best_precision = np.zeros((2, *value.shape[1:]))
    best = explained(best_guess, best_precision) + _LEAST_GAIN
    typical = np.median(prior_precision, axis=0)
    for multiple in _PRECISION_LADDER:
        precision = multiple * typical
        taken = precision / (prior_precision + precision)
        guess = (value - (1 - taken) * mean).mean(axis=0) / taken.mean(axis=0)
        score = explained(guess, precision)
        better = score > best
        best = np.where(better, score, best)
        best_guess[better], best_precision[better] = guess[better], precision[better]
    return best_guess, best_precision
