"""Bayesian iDBM in PyMC: the group's switching and drift, and the rates that each person gets."""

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
from bayes_judgment.categorization.bayes.drift import COURSES, SPEED_RANGE, SPEEDS
from bayes_judgment.categorization.bayes.observed import observe_sessions
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.inference.bayes.graphs import Holder, as_constant, as_input, double_precision
from bayes_judgment.inference.bayes.hierarchy import linear_predictor, people_around
from bayes_judgment.switching.bayes.kernel import BinnedStudy
from bayes_judgment.switching.bayes.newcomer import Newcomer
from bayes_judgment.switching.bayes.rates import Rates
from bayes_judgment.switching.bayes.structure import Structure

#: The Deterministics that a fit keeps beside the free variables.
REPORTED = ("first_probability", "first_effect", "switch_log_odds")
#: The Deterministics that hold each person's `Rates`.
RATES = ("start_probability", "hazard", "course_probability")
# Keeps every course possible, and so its logarithm finite.
_LEAST_CHANCE = 1e-6


@double_precision()
def switching_model(structure: Structure, all_rows: list[Any], hold: Holder) -> pm.Model:
    """The group model, down to each person's `RATES`.

    `all_rows` holds what `Structure.rows_of` gives.
    """
    study, periods, names = structure.study, structure.periods, structure.study.strategy_names
    rows = all_rows[0]
    coords = shared_coords(study) | {
        "from_strategy": names,
        "transition": [f"{names[j]} > {names[k]}" for j, k in np.argwhere(structure.allowed)],
        "kind": [*(f"from {x}" for x in names), *(f"to {x}" for x in names), "same strategy"],
        "period": periods.names,
        "trend": periods.trends,
        "drift": ["sharpens", "moves"],
        "course": COURSES if structure.drift else COURSES[:1],
    }
    with pm.Model(coords=coords, model=None) as model:
        start = _start_probability(study, rows, hold)
        hazard = pt.zeros((rows.shape[0], len(periods.names), len(names), len(names)))
        if structure.allowed.any():
            hazard = _hazard(structure, all_rows[-1], hold)
        course = (
            _course_probability(study, rows) if structure.drift else pt.ones((rows.shape[0], 1))
        )
        pm.Deterministic("start_probability", start, dims=("participant", "strategy"))
        dims = ("participant", "period", "from_strategy", "strategy")
        pm.Deterministic("hazard", hazard, dims=dims)
        pm.Deterministic("course_probability", course, dims=("participant", "course"))
    return model


def _start_probability(study: CategorizationStudy, rows: Any, hold: Holder) -> Any:
    """(person, strategy): the chance of each strategy on the first trial."""
    if len(study.strategies) == 1:
        return pt.ones((rows.shape[0], 1))
    priors, basis = study.priors, contrast_basis(study, hold)
    intercept = priors["first_strategy"].variable("first_strategy", ("strategy_contrast",))
    effects, coefficient = None, study.between("coefficient")
    if study.design.terms:
        dims = ("strategy_contrast", coefficient)
        effects = priors["first_effect"].variable("first_effect_contrast", dims)
        pm.Deterministic("first_effect", effects.T @ basis, dims=(coefficient, "strategy"))
    cells = strategy_probabilities(hold(study.design.cell_matrix[:, 1:]), intercept, effects, basis)
    pm.Deterministic("first_probability", cells, dims=(study.between("cell"), "strategy"))
    return strategy_probabilities(rows, intercept, effects, basis)


def _hazard(structure: Structure, rows: Any, hold: Holder) -> Any:
    """(person, period, from, to): the chance, on each trial, of beginning a new segment."""
    pair = _pair_odds(structure, hold)
    # Those who still guess late in a session are slower to stop than those who guess early.
    course = structure.study.priors["time_course"].variable("guessing_course", ("trend",))
    from_guessing = (hold(structure.periods.basis) * course).sum(axis=-1)[:, None, None]
    pair *= pt.exp(from_guessing * hold(structure.is_guessing * 1.0)[:, None])
    # People are the last axis until the end, as long inner loops are quick.
    odds = pair[..., None] * _multiplier(structure, rows, hold)[:, None]
    crowding = (odds * hold(1 / structure.ceilings)[..., None]).sum(axis=2, keepdims=True)
    return pt.moveaxis(odds / (1 + crowding), -1, 0)


def _pair_odds(structure: Structure, hold: Holder) -> Any:
    """(from, to): a typical person's odds of each switch, averaged over the session."""
    priors, allowed = structure.study.priors, structure.allowed
    mean = priors["switch_log_odds"].variable("mean_log_odds")
    kind = priors["kind_effect"].variable("kind_effect", ("kind",))
    # (from, to, kind) is 1 for the strategy left, the one entered, and their being the same.
    same = np.eye(len(allowed))
    kinds = np.dstack([*np.broadcast_arrays(same[:, None], same), same])
    listed = mean + (hold(kinds[allowed]) * kind).sum(axis=-1)
    pm.Deterministic("switch_log_odds", listed, dims="transition")
    return hold(allowed * 1.0) * pt.exp(mean + (hold(kinds) * kind).sum(axis=-1))


def _multiplier(structure: Structure, rows: Any, hold: Holder) -> Any:
    """(period, to, person): what the time, the person and the formula multiply the odds by."""
    study, periods, priors = structure.study, structure.periods, structure.study.priors
    spread = priors["person_spread"].variable("person_spread")
    zero = pt.zeros_like(spread)  # PyTensor draws in batches only if the first parameter has them
    person = people_around("person_effect", zero, spread, ("participant",))
    time = hold(periods.basis) @ priors["time_course"].variable(
        "time_course", ("trend", "strategy")
    )
    if study.changes:
        change = priors["change_log_odds"].variable("change_log_odds")
        time += change * hold(periods.is_change * 1.0)[:, None]
    shift = time[..., None] + person
    if study.whole_design.terms:
        dims = ("strategy", "coefficient")
        rate = priors["rate_effect"].variable("rate_effect", ("coefficient",))
        destination = priors["destination_effect"].variable("destination_effect", dims)
        shift += pt.moveaxis(linear_predictor(rows, 0, rate + destination), 0, -1)
        if not study.phases:  # with them, a term's interaction with the phase is its trend
            timing = priors["timing_effect"].variable("timing_effect", dims)
            shift += hold(periods.lateness)[:, None, None] * (timing @ rows.T)
    return pt.exp(shift)


def _course_probability(study: CategorizationStudy, rows: Any) -> Any:
    """(person, course): whether a new bound sharpens and how fast, and if not, whether it moves."""
    priors, effects, speed_effect = study.priors, None, None
    log_odds = priors["drift_log_odds"].variable("drift_log_odds", ("drift",))
    speed = priors["speed"].variable("speed")
    spread = priors["speed_spread"].variable("speed_spread")
    if study.design.terms:
        coefficient = study.between("coefficient")
        effects = priors["drift_effect"].variable("drift_effect", ("drift", coefficient))
        speed_effect = priors["speed_effect"].variable("speed_effect", (coefficient,))
    chance = pt.sigmoid(linear_predictor(rows, log_odds, effects))
    sharpens, moves = chance[:, 0, None], chance[:, 1, None]
    # The cuts between the ranges of speed, in doublings. The first two courses have no speed.
    cuts = np.r_[-1e3, (np.arange(1, SPEEDS) / SPEEDS - 0.5) * np.log2(SPEED_RANGE), 1e3]
    low, high = np.r_[0, 0, cuts[:-1]], np.r_[0, 0, cuts[1:]]
    centre = linear_predictor(rows, speed, speed_effect)[:, None]
    of_speed = pt.sigmoid((high - centre) / spread) - pt.sigmoid((low - centre) / spread)
    course = np.arange(len(COURSES))
    others = (1 - sharpens) * pt.where(course == COURSES.index("moving"), moves, 1 - moves)
    chances = pt.where(course < len(COURSES) - SPEEDS, others, sharpens * of_speed)
    return (chances + _LEAST_CHANCE) / (1 + len(COURSES) * _LEAST_CHANCE)


@double_precision()
def generative_model(structure: Structure, binned: Callable[[], BinnedStudy]) -> pm.Model:
    """The model that users get. `binned` is called when the likelihood is first needed."""
    study, binned = structure.study, cache(binned)

    @cache
    def newcomers() -> list[Newcomer]:
        return [
            Newcomer.like(structure.evidence(person, np.random.default_rng(person)), period)
            for person, period in enumerate(structure.periods.of_trials)
        ]

    def simulate(rng: np.random.Generator, *rates: np.ndarray) -> list[np.ndarray]:
        return [each.session(Rates(*rates).at([p]), rng) for p, each in enumerate(newcomers())]

    rows = [as_constant(each) for each in structure.rows_of(study.people)]
    with switching_model(structure, rows, as_constant) as model:
        rates = [model[name] for name in RATES]
        observe_sessions(study, rates, lambda *given: binned().log_likelihood(*given), simulate)
    return model


@double_precision()
def sampled_model(structure: Structure, binned: BinnedStudy) -> pm.Model:
    """The same density without the trials, so that one compilation serves every study."""
    rows = [as_input(each) for each in structure.rows_of(structure.study.people)]
    with switching_model(structure, rows, as_input) as model:
        pm.Potential("session", binned.log_likelihood(*(model[name] for name in RATES)))
    return model
