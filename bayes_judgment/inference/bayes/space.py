"""The sampler's space: a PyMC model's free variables, transformed and joined into one vector."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.initial_point import make_initial_point_expression
from pymc.logprob.utils import replace_rvs_by_values
from pymc.pytensorf import replace_rng_nodes
from pytensor.compile import Mode

from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.centring import centred_variables
from bayes_judgment.inference.bayes.graphs import Batch, Values, double_precision


def _initial_point(model: pm.Model) -> Values:
    """That of `model.initial_point`, which takes five times as long, as it rewrites its graph."""
    graphs = make_initial_point_expression(
        free_rvs=model.free_RVs,
        rvs_to_transforms=model.rvs_to_transforms,
        initval_strategies=model.rvs_to_initial_values,
        return_transformed=True,
    )
    mode = Mode("py", "minimum_compile")
    values = pm.compile([], replace_rng_nodes(graphs), random_seed=0, mode=mode)()
    return {x.name: own for x, own in zip(model.free_RVs, values, strict=True)}


class Space:
    """Positions have any leading axes, and values have the same ones."""

    @double_precision()
    def __init__(self, model: pm.Model) -> None:
        if discrete := [x.name for x in model.discrete_value_vars]:
            raise DataError(f"NUTS cannot sample the discrete variables {discrete}. Sum them out.")
        self.model = model
        parts = _initial_point(model)
        # Zero is the middle of a sketched posterior, where the prior's mean may be far from it.
        parts |= {x.name: np.zeros_like(parts[x.name]) for x in centred_variables(model)}
        inputs = {x: own.as_inputs() for x, own in centred_variables(model).items()}
        self._transforms = model.rvs_to_transforms | inputs
        # PyMC's own value variables take the sketch's length for a constant.
        self.inputs = {
            x: x.type() if x in inputs else model.rvs_to_values[x] for x in model.free_RVs
        }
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

    def _of_value_variables(self, graphs: Sequence[Any]) -> list[Any]:
        values = self.model.rvs_to_values | self.inputs
        return replace_rvs_by_values(
            graphs, rvs_to_values=values, rvs_to_transforms=self._transforms
        )

    def log_density(self) -> Any:
        """The graph of `model.logp()`, with the sketches of its `Centring` as inputs."""
        model = self.model
        with double_precision():
            terms = [pm.logp(x, x) for x in model.basic_RVs] + model.potentials
            for x in model.free_RVs:
                if transform := self._transforms[x]:
                    terms.append(transform.log_jac_det(self.inputs[x], *x.owner.inputs))
            return reduce(pt.add, [term.sum() for term in self._of_value_variables(terms)])

    @cached_property
    def _backward(self) -> Batch:
        with double_precision():
            values = self._of_value_variables(self.model.free_RVs)
        return Batch(list(self.inputs.values()), values, self.size)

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
            transform = self._transforms[x]
            return x if transform is None else transform.forward(x, *x.owner.inputs)

        variables = self.model.free_RVs
        with double_precision():
            batch = Batch(variables, [forward(x) for x in variables], self.size)
        parts = batch(*(values[x.name] for x in variables))
        return np.hstack([part.reshape(len(part), -1) for part in parts])
