"""Bayesian iDBM in PyMC: the group's switching, and the rates that it gives each person."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_judgment.categorization.bayes.choice import (
    contrast_basis,
    shared_coords,
    strategy_probabilities,
)
from bayes_judgment.categorization.bayes.observed import observe_sessions
from bayes_judgment.categorization.bayes.responder import Responder
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.inference.bayes.graphs import Holder, as_constant, as_input, double_precision
from bayes_judgment.inference.bayes.hierarchy import linear_predictor, people_around
from bayes_judgment.switching.bayes.histories import new_responses
from bayes_judgment.switching.bayes.kernel import BinnedStudy
from bayes_judgment.switching.bayes.rates import MOST_SWITCHING, Rates

#: The Deterministics that a fit keeps beside the free variables.
REPORTED = ("first_probability", "first_effect")


def allowed_switches(study: CategorizationStudy, allow_switches: bool) -> np.ndarray:
    """(from, to). Any strategy can follow itself with a new bound, but guessing cannot."""
    guessing = np.array([strategy.system == "guessing" for strategy in study.strategies])
    return ~np.outer(guessing, guessing) & allow_switches


@double_precision()
def switching_model(
    study: CategorizationStudy, allowed: np.ndarray, rows: Any, hold: Holder
) -> pm.Model:
    """The group model, down to each person's `start_probability` and `hazard`.

    `rows` holds each person's row of the formula, without the intercept.
    """
    names = study.strategy_names
    coords = shared_coords(study) | {
        "from_strategy": names,
        "transition": [f"{names[j]} > {names[k]}" for j, k in np.argwhere(allowed)],
    }
    with pm.Model(coords=coords, model=None) as model:
        start = _start_probability(study, rows, hold)
        pm.Deterministic("start_probability", start, dims=("participant", "strategy"))
        hazard = pt.zeros((*start.shape, start.shape[1]))
        if allowed.any():
            hazard = _hazard(study, allowed, rows, hold)
        pm.Deterministic("hazard", hazard, dims=("participant", "from_strategy", "strategy"))
    return model


def _start_probability(study: CategorizationStudy, rows: Any, hold: Holder) -> Any:
    """(person, strategy): the chance of each strategy on the first trial."""
    if len(study.strategies) == 1:
        return pt.ones((rows.shape[0], 1))
    priors, basis = study.priors, contrast_basis(study, hold)
    intercept = priors["first_strategy"].variable("first_strategy", ("strategy_contrast",))
    effects = None
    if study.design.terms:
        dims = ("strategy_contrast", "coefficient")
        effects = priors["first_effect"].variable("first_effect_contrast", dims)
        pm.Deterministic("first_effect", effects.T @ basis, dims=("coefficient", "strategy"))
    cells = strategy_probabilities(hold(study.design.cell_matrix[:, 1:]), intercept, effects, basis)
    pm.Deterministic("first_probability", cells, dims=("cell", "strategy"))
    return strategy_probabilities(rows, intercept, effects, basis)


def _hazard(study: CategorizationStudy, allowed: np.ndarray, rows: Any, hold: Holder) -> Any:
    """(person, from, to): the chance, on each trial, of beginning a new segment."""
    priors = study.priors
    log_odds = priors["switch_log_odds"].variable("switch_log_odds", ("transition",))
    spread = priors["person_spread"].variable("person_spread")
    zero = pt.zeros_like(spread)  # PyTensor draws in batches only if the first parameter has them
    shift = people_around("person_effect", zero, spread, ("participant",))[:, None]
    if study.design.terms:
        rate = priors["rate_effect"].variable("rate_effect", ("coefficient",))
        dims = ("strategy", "coefficient")
        destination = priors["destination_effect"].variable("destination_effect", dims)
        shift = linear_predictor(rows, shift, rate + destination)

    # A transition's column is 1 in its own place of the table (from, to), and 0 elsewhere.
    places = np.eye(allowed.size)[:, allowed.ravel()].reshape(*allowed.shape, -1)
    odds = (hold(places) * pt.exp(log_odds)).sum(axis=-1) * pt.exp(shift)[:, None]
    return odds / (1 + odds.sum(axis=-1, keepdims=True) / MOST_SWITCHING)


@double_precision()
def generative_model(
    study: CategorizationStudy, allowed: np.ndarray, binned: Callable[[], BinnedStudy]
) -> pm.Model:
    """The model that users get. `binned` is called when the likelihood is first needed."""
    binned = cache(binned)

    @cache
    def newcomers() -> list[Responder]:
        return [Responder.new(study, person) for person in range(len(study.sessions))]

    def simulate(rng: np.random.Generator, *rates: np.ndarray) -> list[np.ndarray]:
        return [
            new_responses(each, Rates(*rates).at([person]), rng)
            for person, each in enumerate(newcomers())
        ]

    rows = as_constant(study.design.matrix[:, 1:])
    with switching_model(study, allowed, rows, as_constant) as model:
        rates = model["start_probability"], model["hazard"]
        observe_sessions(study, rates, lambda *given: binned().log_likelihood(*given), simulate)
    return model


@double_precision()
def sampled_model(study: CategorizationStudy, allowed: np.ndarray, binned: BinnedStudy) -> pm.Model:
    """The same density without the trials, so that one compilation serves every study."""
    rows = as_input(study.design.matrix[:, 1:])
    with switching_model(study, allowed, rows, as_input) as model:
        pm.Potential("session", binned.log_likelihood(model["start_probability"], model["hazard"]))
    return model
