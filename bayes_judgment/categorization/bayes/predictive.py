"""The groups of a fit's ArviZ object that DBM and iDBM build alike."""

from collections.abc import Sequence

import numpy as np
import pymc as pm
import xarray as xr

from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.inference.bayes.graphs import Batch, Values, evaluate, labelled_draws
from bayes_judgment.results.posterior import PRIOR_DRAWS


def reported(model: pm.Model, values: Values, derived: Sequence[str]) -> xr.Dataset:
    """Draws of the free variables, beside those of the `derived` ones that the model has."""
    outputs = {name: model[name] for name in derived if name in model}
    return labelled_draws(model, values | evaluate(model, outputs, values))


def prior_values(model: pm.Model, rng: np.random.Generator) -> Values:
    """The free variables, shaped (1, draw, ...)."""
    draws = Batch([], model.free_RVs)(count=PRIOR_DRAWS, rng=rng)
    return {each.name: own[None] for each, own in zip(model.free_RVs, draws, strict=True)}


def observed_data(study: CategorizationStudy) -> xr.Dataset:
    """`response` holds the response's code on each answered trial, person by person."""
    places = [np.flatnonzero(session.answered) for session in study.sessions]
    responses = [session.responses[session.answered] for session in study.sessions]
    coords = {
        "observation": np.arange(sum(map(len, places))),
        "observed_participant": ("observation", np.repeat(study.participants, [*map(len, places)])),
        "observed_trial": ("observation", np.concatenate(places) + 1),
    }
    return xr.Dataset({"response": ("observation", np.concatenate(responses))}, coords)


def response_group(people: Sequence[np.ndarray], draws: np.ndarray) -> xr.Dataset:
    """From each person's simulated responses, (chain x draw, answered trial), for these draws."""
    joined = np.hstack(people)
    values = joined.reshape(-1, len(draws), joined.shape[1])
    coords = {"chain": range(len(values)), "draw": draws, "observation": range(joined.shape[1])}
    return xr.Dataset({"response": (list(coords), values)}, coords)


def log_likelihood_group(study: CategorizationStudy, sessions: xr.Variable) -> xr.Dataset:
    """The unit is a participant's whole session, as trials are not exchangeable."""
    coords = {dim: range(sessions.sizes[dim]) for dim in ("chain", "draw")}
    sessions.attrs["unit"] = "a participant's whole session"
    return xr.Dataset({"session": sessions}, coords | {"participant": study.participants})
