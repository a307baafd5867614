"""The sampler's space: a PyMC model's free variables, transformed and joined into one vector."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm

from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.centring import centred_variables
from bayes_judgment.inference.bayes.graphs import Batch, Values, double_precision


class Space:
    """Positions have any leading axes, and values have the same ones."""

    def __init__(self, model: pm.Model) -> None:
        if discrete := [x.name for x in model.discrete_value_vars]:
            raise DataError(f"NUTS cannot sample the discrete variables {discrete}. Sum them out.")
        self.model = model
        with double_precision():
            start = model.initial_point(0)
        parts = {x.name: start[model.rvs_to_values[x].name] for x in model.free_RVs}
        # Zero is the middle of a sketched posterior, where the prior's mean may be far from it.
        parts |= {x.name: np.zeros_like(parts[x.name]) for x in centred_variables(model)}
        self.shapes = {name: part.shape for name, part in parts.items()}
        stops = np.cumsum([math.prod(shape) for shape in self.shapes.values()]).tolist()
        self.slices = dict(zip(self.shapes, map(slice, [0, *stops], stops), strict=False))
        self.size: int = stops[-1]
        self.centre = np.concatenate([part.ravel() for part in parts.values()]).astype(float)

    def split(self, positions: np.ndarray) -> Values:
        """Each variable's part, still transformed."""
        return {
            name: positions[..., place].reshape(positions.shape[:-1] + self.shapes[name])
            for name, place in self.slices.items()
        }

    @cached_property
    def _backward(self) -> Batch:
        model = self.model
        with double_precision():
            values = model.replace_rvs_by_values(model.free_RVs)
        return Batch(model.value_vars, values, self.size)

    def values(self, positions: np.ndarray) -> Values:
        """The free variables at these positions."""
        found = self._backward(*self.split(positions.reshape(-1, self.size)).values())
        return {
            name: each.reshape(positions.shape[:-1] + each.shape[1:])
            for name, each in zip(self.shapes, found, strict=True)
        }

    def positions(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """The inverse of `values`, for draws shaped (draw, ...)."""

        def forward(x: Any) -> Any:
            transform = self.model.rvs_to_transforms[x]
            return x if transform is None else transform.forward(x, *x.owner.inputs)

        variables = self.model.free_RVs
        with double_precision():
            batch = Batch(variables, [forward(x) for x in variables], self.size)
        parts = batch(*(values[x.name] for x in variables))
        return np.hstack([part.reshape(len(part), -1) for part in parts])
