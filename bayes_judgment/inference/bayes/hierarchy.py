"""The hierarchy that every parameter of every model has: people around their condition's mean."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from bayes_judgment.inference.bayes.centring import Centring
from bayes_judgment.inference.bayes.graphs import Holder
from bayes_judgment.inference.bayes.priors import Prior


def linear_predictor(rows: Any, intercept: Any, effects: Any | None) -> Any:
    """x·b for design rows without their column of ones, shaped (row, ...).

    `effects` has the intercept's axes and then the coefficients. It is None for the formula "1".
    """
    if effects is None:
        # Axes of length 1 that `zeros` makes itself no longer broadcast in a `Batch`.
        return intercept + pt.shape_padright(pt.zeros(rows.shape[0]), intercept.ndim)
    return intercept + pt.tensordot(rows, effects, [[rows.ndim - 1], [effects.ndim - 1]])


def people_around(
    name: str,
    mean: Any,
    sd: Any,
    dims: tuple[str, ...],
    guess: Any = 0.0,
    precision: Any = 0.0,
    penalty: Any = None,
) -> Any:
    """A normal variable with a value for each person.

    `guess` and `precision` may sketch what each person's own data say, to start the sampler with.
    A `penalty` is added to its log density and ignored by its draws. As a `Potential` it would make
    PyMC warn against posterior predictive draws, on which it has no bearing.
    """
    shape = [len(pm.modelcontext(None).coords[dim]) for dim in dims]
    sketch = (np.broadcast_to(part, shape).astype(float) for part in (guess, precision))
    settings: dict[str, Any] = {"dims": dims, "default_transform": Centring(*sketch)}
    if penalty is None:
        return pm.Normal(name, mean, sd, **settings)
    return pm.CustomDist(
        name,
        penalty / np.prod(shape),
        mean,
        sd,
        logp=lambda value, share, *normal: share + pm.logp(pm.Normal.dist(*normal), value),
        random=lambda _share, mean, sd, rng, size: rng.normal(mean, sd, size),
        support_point=lambda variable, _size, _share, mean, _sd: mean + pt.zeros(shape),
        class_name="PenalisedNormal",
        **settings,
    )


@dataclass(frozen=True)
class Population:
    """What a formula says about one parameter, on the scale of its link."""

    intercept: Any
    effects: Any | None
    mean: Any  # for each unit: the formula's prediction
    shared: Any  # for each unit: what its person's within-person cells have in common, or 0
    sd: Any  # of units around `mean + shared`
    stretch: Any = 1  # `mean` is x·b times this

    def at(self, rows: np.ndarray) -> Any:
        """The formula's prediction for any design rows."""
        return linear_predictor(pt.as_tensor(rows[:, 1:]), self.intercept, self.effects)


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Adds parameters to the model in context. A unit is a person in one within-person cell."""

    priors: Mapping[str, Prior]
    unit_person: np.ndarray
    hold: Holder

    def population(
        self,
        name: str,
        matrix: np.ndarray,
        coefficient_dim: str,
        dims: tuple[str, ...] = (),
        is_probit: bool = False,
    ) -> Population:
        """The variables `<name>_intercept`, `_difference`, `_sd` and `_within_sd` that have priors.

        `matrix` has a design row for each unit, and `dims` are the parameter's own, such as cues.
        """

        def variable(part: str, *more: str) -> Any:
            prior = self.priors.get(f"{name}_{part}")
            return prior and prior.variable(f"{name}_{part}", (*dims, *more))

        intercept, effects = variable("intercept"), variable("difference", coefficient_dim)
        sd, within_sd = variable("sd"), variable("within_sd")
        stretch = 1
        if is_probit:  # so that Φ(x·b) is the population's mean, and not its median
            stretch = pt.sqrt(1 + sum(each**2 for each in (sd, within_sd) if each is not None))

        def predicted(rows: np.ndarray) -> Any:
            return stretch * linear_predictor(self.hold(rows[:, 1:]), intercept, effects)

        if within_sd is None:
            return Population(intercept, effects, predicted(matrix), 0, sd, stretch)
        usual = predicted(pd.DataFrame(matrix).groupby(self.unit_person).mean().to_numpy())
        person = people_around(f"{name}_person", usual, sd, ("participant", *dims))
        shared = (person - usual)[self.hold(self.unit_person)]
        return Population(intercept, effects, predicted(matrix), shared, within_sd, stretch)
