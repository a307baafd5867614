"""Bayesian DBM in PyMC: in each block, strategy frequencies that follow the formula."""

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
from bayes_judgment.categorization.bayes.nodes import choose
from bayes_judgment.categorization.bayes.observed import observe_sessions
from bayes_judgment.categorization.bayes.responder import Responder, joined_blocks
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.inference.bayes.graphs import Holder, as_constant, as_input, double_precision
from bayes_judgment.results.posterior import contrast_draws


@double_precision()
def frequency_model(study: CategorizationStudy, hold: Holder = as_constant) -> pm.Model:
    """The group model, down to each person's `strategy_probability` before their responses."""
    design, priors, basis = study.design, study.priors, contrast_basis(study, hold)
    coords = shared_coords(study) | {
        "block": [block.name for block in study.blocks],
        "contrast": [contrast.label for contrast in design.contrasts],
    }
    with pm.Model(coords=coords, model=None) as model:
        dims = ("block", "strategy_contrast")
        log_frequency = priors["frequency"].variable("log_frequency", dims)
        effect = None
        if design.terms:
            effect = priors["effect"].variable("effect", (*dims, "coefficient"))

        def frequencies(rows: np.ndarray) -> Any:
            return strategy_probabilities(hold(rows[:, 1:]), log_frequency, effect, basis)

        dims = ("block", "strategy")
        pm.Deterministic(
            "strategy_probability", frequencies(design.matrix), dims=("participant", *dims)
        )
        on_grid = frequencies(design.grid).transpose(1, 2, 0)
        pm.Deterministic("frequency", on_grid[..., : len(design.cells)], dims=(*dims, "cell"))
        if design.contrasts:
            differences = contrast_draws(design, on_grid)
            pm.Deterministic("frequency_effect", differences, dims=(*dims, "contrast"))
    return model


def session_log_likelihood(
    study: CategorizationStudy, probability: Any, log_evidence: np.ndarray
) -> Any:
    """(participant,): in each block, a mixture of the strategies' evidence (unit, strategy)."""
    # A block that someone did not do has an evidence of 1 for every strategy.
    table = np.zeros((len(study.sessions), len(study.blocks), len(study.strategies)))
    table[*np.transpose(study.unit_places)] = log_evidence
    best = table.max(axis=-1)
    mixture = (probability * as_input(np.exp(table - best[..., None]))).sum(axis=-1)
    return (pt.log(mixture) + as_input(best)).sum(axis=-1)


@double_precision()
def generative_model(
    study: CategorizationStudy, log_evidence: Callable[[], np.ndarray]
) -> pm.Model:
    """The model that users get. `log_evidence` is called when the likelihood is first needed."""
    log_evidence = cache(log_evidence)

    @cache
    def newcomers() -> list[Responder]:
        return [Responder.new(study, person, block.trials) for person, block in study.units]

    def simulate(rng: np.random.Generator, probability: np.ndarray) -> list[np.ndarray]:
        strategies = choose(probability[*np.transpose(study.unit_places)], rng)
        blocks = zip(newcomers(), strategies, strict=True)
        return joined_blocks(study, [each.keep_to(k[None], rng) for each, k in blocks])

    with frequency_model(study) as model:
        observe_sessions(
            study,
            [model["strategy_probability"]],
            lambda probability: session_log_likelihood(study, probability, log_evidence()),
            simulate,
        )
    return model


@double_precision()
def sampled_model(study: CategorizationStudy, log_evidence: np.ndarray) -> pm.Model:
    """The same density without the trials, so that one compilation serves every study."""
    with frequency_model(study, as_input) as model:
        probability = model["strategy_probability"]
        pm.Potential("session", session_log_likelihood(study, probability, log_evidence))
    return model
