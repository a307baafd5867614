"""Bayesian DBM in PyMC: strategy frequencies that follow the formula, and people who persist."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_judgment.blockwise.bayes.chain import (
    SumOverSequences,
    by_step,
    draw_sequences,
    scaled_evidence,
    steps_of_units,
)
from bayes_judgment.categorization.bayes.choice import (
    contrast_basis,
    shared_coords,
    strategy_probabilities,
)
from bayes_judgment.categorization.bayes.observed import observe_sessions
from bayes_judgment.categorization.bayes.responder import Responder, joined_blocks
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.inference.bayes.graphs import Holder, as_constant, as_input, double_precision
from bayes_judgment.inference.bayes.hierarchy import linear_predictor
from bayes_judgment.results.posterior import contrast_draws

# Rounds the corner of a minimum, which the sampler would stumble on. It lowers it by 2% at most.
_ROUNDING = 0.04


@double_precision()
def frequency_model(study: CategorizationStudy, hold: Holder = as_constant) -> pm.Model:
    """The group model, down to each person's chances of a `transition` before their responses."""
    places = by_step(study, np.array(study.unit_places)[:, 1])
    coords = shared_coords(study) | {
        "block": [block.name for block in study.blocks],
        "contrast": [contrast.label for contrast in study.whole_design.contrasts],
        "step": range(1, places.shape[1] + 1),
        "from_strategy": study.strategy_names,
    }
    with pm.Model(coords=coords, model=None) as model:
        probability = _strategy_probability(study, hold)
        # Each person's blocks in the order in which they did them, as places among everyone's.
        own = places + len(study.blocks) * np.arange(len(places))[:, None]
        after = _take(probability, own, hold)
        transition = after[:, :, None] + pt.zeros_like(after)[..., None]
        if places.shape[1] > 1:
            before = _take(probability, np.roll(own, 1, axis=1), hold)
            persistence = _take(_persistence(study, hold)[..., None], own, hold)
            is_later = hold(np.arange(places.shape[1]).clip(0, 1) * 1.0)[:, None]
            same = hold(np.eye(len(study.strategies)))
            transition = linked(before, after, persistence.sum(-1, keepdims=True) * is_later, same)
        dims = ("participant", "step", "from_strategy", "strategy")
        pm.Deterministic("transition", transition, dims=dims)
    return model


def _take(values: Any, places: np.ndarray, hold: Holder) -> Any:
    return values.reshape((-1, values.shape[-1]))[hold(places)]


def _strategy_probability(study: CategorizationStudy, hold: Holder) -> Any:
    """(participant, block, strategy). Without phases, each block has a regression of its own."""
    design, priors, basis = study.whole_design, study.priors, contrast_basis(study, hold)
    own = () if study.phases else ("block",)
    log_frequency = priors["frequency"].variable("log_frequency", (*own, "strategy_contrast"))
    effect = None
    if design.terms:
        effect = priors["effect"].variable("effect", (*own, "strategy_contrast", "coefficient"))

    def frequencies(rows: np.ndarray) -> Any:
        return strategy_probabilities(hold(rows[..., 1:]), log_frequency, effect, basis)

    on_grid: Any = pt.moveaxis(frequencies(design.grid), 0, -1)
    pm.Deterministic(
        "frequency", on_grid[..., : len(design.cells)], dims=(*own, "strategy", "cell")
    )
    if design.contrasts:
        differences = contrast_draws(design, on_grid)
        pm.Deterministic("frequency_effect", differences, dims=(*own, "strategy", "contrast"))
    rows = study.phases.rows(study.people)[:, study.block_phases] if study.phases else design.matrix
    dims = ("participant", "block", "strategy")
    return pm.Deterministic("strategy_probability", frequencies(rows), dims=dims)


def _persistence(study: CategorizationStudy, hold: Holder) -> Any:
    """(participant, block): of those who could keep their strategy, the share who simply do."""
    priors, effects = study.priors, None
    mean = priors["persistence"].variable("persistence_log_odds")
    by_block = priors["persistence_effect"].variable("persistence_by_block", ("block",))
    if study.design.terms:
        effects = priors["persistence_effect"].variable(
            "persistence_effect", (study.between("coefficient"),)
        )
    log_odds = linear_predictor(hold(study.design.matrix[:, 1:]), mean, effects)[:, None] + by_block
    return pm.Deterministic("persistence", pt.sigmoid(log_odds), dims=("participant", "block"))


def linked(before: Any, after: Any, persistence: Any, same: Any) -> Any:
    """(..., from, to) chances that lead from the frequencies `before` to exactly those `after`.

    At most the smaller of a strategy's two frequencies can keep it. The rest choose afresh.
    """
    gap = ((before - after) ** 2 + _ROUNDING**2 * before * after) ** 0.5
    keeping = persistence * (2 - _ROUNDING**2 / 2) * before * after / (before + after + gap)
    fresh = (after - keeping) / (1 - keeping.sum(axis=-1, keepdims=True))
    kept = (keeping / before)[..., None]
    return kept * same + (1 - kept) * fresh[..., None, :]


def session_log_likelihood(
    study: CategorizationStudy, transition: Any, log_evidence: np.ndarray
) -> Any:
    """(participant,), from each strategy's evidence in each block (unit, strategy)."""
    evidence, dropped = map(as_input, scaled_evidence(study, log_evidence))
    return SumOverSequences().make_node(transition, evidence).outputs[0] + dropped


@double_precision()
def generative_model(
    study: CategorizationStudy, log_evidence: Callable[[], np.ndarray]
) -> pm.Model:
    """The model that users get. `log_evidence` is called when the likelihood is first needed."""
    log_evidence = cache(log_evidence)

    @cache
    def newcomers() -> list[Responder]:
        return [Responder.new(study, person, block.trials) for person, block in study.units]

    def simulate(rng: np.random.Generator, transition: np.ndarray) -> list[np.ndarray]:
        strategies = draw_sequences(transition, rng)[steps_of_units(study)]
        blocks = zip(newcomers(), strategies, strict=True)
        return joined_blocks(study, [each.keep_to(k[None], rng) for each, k in blocks])

    with frequency_model(study) as model:
        observe_sessions(
            study,
            [model["transition"]],
            lambda transition: session_log_likelihood(study, transition, log_evidence()),
            simulate,
        )
    return model


@double_precision()
def sampled_model(study: CategorizationStudy, log_evidence: np.ndarray) -> pm.Model:
    """The same density without the trials, so that one compilation serves every study."""
    with frequency_model(study, as_input) as model:
        pm.Potential("session", session_log_likelihood(study, model["transition"], log_evidence))
    return model
