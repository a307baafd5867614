"""Coordinates for people whose modes are narrow and far apart.

Their draws spread widely, so `tune_centring` lets their values follow the group's mean. But every
move of that mean would then push them out of their mode. The density's slopes show its width.
"""

from collections.abc import Mapping

import numpy as np

from bayes_judgment.inference.bayes.centring import centred_variables
from bayes_judgment.inference.bayes.density import Density
from bayes_judgment.inference.bayes.graphs import Batch
from bayes_judgment.inference.bayes.modes.metric import slopes_at
from bayes_judgment.inference.bayes.modes.scouts import places_in
from bayes_judgment.inference.bayes.warp import Warp

_NARROW = 4.0  # a mean squared slope, which is 1 where the sketch is right


def centre_narrow_modes(density: Density, rough: Mapping[str, np.ndarray]) -> None:
    """Raise the sketches' precisions to those within the modes."""
    space = density.space
    slopes = slopes_at(density.for_one_thread(Warp.none()), space.positions(rough))
    steepness, variables = space.split((slopes**2).mean(axis=0)), centred_variables(space.model)
    free = space.model.free_RVs
    sds = Batch(free, [x.owner.inputs[-1] for x in variables])(
        *(rough[x.name][-100:] for x in free)
    )
    for (x, centring), sd in zip(variables.items(), sds, strict=True):
        guess, precision = (each.get_value() for each in centring.sketch)
        within = steepness[x.name] * (precision + np.median(sd, axis=0) ** -2)
        is_narrow = steepness[x.name] > _NARROW
        centring.sketch[0].set_value(np.where(is_narrow, rough[x.name].mean(axis=0), guess))
        centring.sketch[1].set_value(np.where(is_narrow, within, precision))


def has_narrow_modes(density: Density, positions: np.ndarray, dim: str) -> np.ndarray:
    """For each coordinate: whether it is a person's, and spreads far wider than its modes."""
    slopes = slopes_at(density.for_one_thread(Warp.none()), positions)
    is_persons = np.isin(np.arange(density.space.size), places_in(density.space, dim))
    return is_persons & (positions.var(axis=0) * (slopes**2).mean(axis=0) > _NARROW)
