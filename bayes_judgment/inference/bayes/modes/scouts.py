"""The search for modes: short chains from starts that are spread more widely than the prior."""

from collections.abc import Mapping

import numpy as np

from bayes_judgment.inference.bayes.density import Callback
from bayes_judgment.inference.bayes.graphs import Batch, has_random_parents
from bayes_judgment.inference.bayes.space import Space

_WIDEST = 3.0  # times the spread between people
_FAR_DOWN = 4.0  # SDs of the log density
_HOPELESS = 15.0  # nats below a person's best mode, besides half a nat for each parameter


def places_in(space: Space, dim: str) -> np.ndarray:
    """Where a position holds each person's parameters, shaped (person, axis)."""
    model, places = space.model, space.split(np.arange(space.size))
    own = [
        each.reshape(len(each), -1)
        for name, each in places.items()
        if tuple(model.named_vars_to_dims.get(name, ()))[:1] == (dim,)
    ]
    return np.hstack(own)


def scattered_starts(
    space: Space, rough: Mapping[str, np.ndarray], count: int, rng: np.random.Generator
) -> np.ndarray:
    """Positions with new people. The second half have new group means too, from their priors."""
    model, starts = space.model, []
    top = [x for x in model.free_RVs if not has_random_parents(x)]
    spreads = [x for x in top if model.rvs_to_transforms[x] is not None]
    for kept in (top, spreads):
        rows = rng.integers(len(rough[top[0].name]), size=count // 2)
        values, widening = (
            {x.name: rough[x.name][rows] for x in kept},
            rng.uniform(1, _WIDEST, len(rows)),
        )
        given = [(values[x.name].T * (widening if x in spreads else 1)).T for x in kept]
        new = [x for x in model.free_RVs if x not in kept]
        drawn = Batch(kept, new, space.size)(*given, count=len(rows), rng=rng)
        starts.append(
            space.positions(values | {x.name: y for x, y in zip(new, drawn, strict=True)})
        )
    return np.vstack(starts)


def worth_offering(
    density: Callback, usual: np.ndarray, places: np.ndarray, found: np.ndarray
) -> np.ndarray:
    """(person, draw, axis), from the scouts whose values for that person could matter.

    `found` is shaped (scout, draw, coordinate). Values are judged beside the others' `usual` ones.
    """
    offers = []
    for own in places:
        tried = np.tile(usual, (len(found), 1))
        tried[:, own] = found[:, -1, own]
        heights = np.array([density(point) for point in tried])
        worthy = np.flatnonzero(heights >= heights.max() - _HOPELESS - len(own) / 2)
        offers.append(np.concatenate(found[..., own][np.resize(worthy, len(found))]))
    return np.array(offers)


def viable(logp: np.ndarray, size: int) -> np.ndarray:
    """The scouts that have not ended far down, as with every weight's sign reversed."""
    heights, usual_sd = logp.mean(axis=1), np.sqrt(size / 2)
    least = np.quantile(heights, 0.85) - _FAR_DOWN * usual_sd
    return np.flatnonzero(heights >= min(least, np.sort(heights)[-2]))
