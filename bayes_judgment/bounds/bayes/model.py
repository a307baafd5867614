"""Bayesian DBM: in each block, strategy frequencies that follow the formula."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import softmax

from bayes_judgment.bounds.bayes.priors import sum_to_zero_basis
from bayes_judgment.bounds.model import DBM
from bayes_judgment.inference.bayes.posterior import contrast_draws
from bayes_judgment.inference.bayes.target import Block, Target
from bayes_judgment.inference.compiling import njit


class BlockEvidence(NamedTuple):
    """A row for each person and block."""

    log_evidence: np.ndarray  # (row, strategy)
    block: np.ndarray
    design: np.ndarray  # (row, coefficient), without the intercept
    basis: np.ndarray  # (strategy - 1, strategy)


@njit(cache=True, nogil=True, error_model="numpy")
def kernel(theta: np.ndarray, gradient: np.ndarray, data: BlockEvidence) -> float:
    """A mixture over strategies. `theta` is (contrast, block), then (contrast, block, effect)."""
    contrasts, strategies = data.basis.shape
    effects = data.design.shape[1]
    blocks = len(theta) // (contrasts * (1 + effects))
    logits, before, after = np.empty(strategies), np.empty(strategies), np.empty(strategies)
    value = 0.0
    for row in range(len(data.block)):
        for k in range(strategies):
            logits[k] = 0.0
        for c in range(contrasts):
            place = c * blocks + data.block[row]
            level = theta[place]
            for e in range(effects):
                level += theta[contrasts * blocks + place * effects + e] * data.design[row, e]
            for k in range(strategies):
                logits[k] += level * data.basis[c, k]
        prior_total, total, best = 0.0, 0.0, -np.inf
        for k in range(strategies):
            best = max(best, data.log_evidence[row, k])
        for k in range(strategies):
            before[k] = np.exp(logits[k])
            after[k] = before[k] * np.exp(data.log_evidence[row, k] - best)
            prior_total += before[k]
            total += after[k]
        value += best + np.log(total / prior_total)
        for c in range(contrasts):
            place, slope = c * blocks + data.block[row], 0.0
            for k in range(strategies):
                slope += (after[k] / total - before[k] / prior_total) * data.basis[c, k]
            gradient[place] += slope
            for e in range(effects):
                gradient[contrasts * blocks + place * effects + e] += slope * data.design[row, e]
    return value


def dbm_target(
    model: DBM, log_evidence: np.ndarray, person: np.ndarray, block: np.ndarray
) -> Target:
    priors, blocks = model.priors_in_use(), [each.name for each in model.blocks]
    effects = [f"{name}: {effect}" for name in blocks for effect in model.design.coefficients[1:]]
    basis = sum_to_zero_basis(log_evidence.shape[1])
    parts = [Block("log_frequency", priors["frequency"], ("strategy_contrast", "block"))]
    if effects:
        parts.append(Block("effect", priors["effect"], ("strategy_contrast", "block_effect")))
    coords = {"strategy_contrast": range(len(basis)), "block": blocks, "block_effect": effects}
    design = np.ascontiguousarray(model.design.matrix[person, 1:])
    return Target(parts, coords, kernel, BlockEvidence(log_evidence, block, design, basis))


def coefficients(target: Target, theta: np.ndarray) -> np.ndarray:
    """(..., block, coefficient, strategy): a design row times these gives log frequencies."""
    parts = target.split(theta)
    level = parts["log_frequency"]
    effects = (
        parts["effect"].reshape(*level.shape, -1)
        if "effect" in parts
        else level[..., None][..., :0]
    )
    joined = np.concatenate([level[..., None], effects], axis=-1)
    return np.moveaxis(joined, -3, -1) @ sum_to_zero_basis(level.shape[-2] + 1)


def report(model: DBM, target: Target, theta: np.ndarray) -> xr.Dataset:
    design, draws = model.design, ("chain", "draw")
    frequency = softmax(design.grid @ coefficients(target, theta), axis=-1).swapaxes(-1, -2)
    coords = {
        "block": target.coords["block"],
        "strategy": [strategy.name for strategy in model.strategies_for("bayes")],
        "cell": design.cell_labels,
    }
    variables = {"frequency": ((*draws, *coords), frequency[..., : len(design.cells)])}
    if design.contrasts:
        coords["contrast"] = [contrast.label for contrast in design.contrasts]
        dims = (*draws, "block", "strategy", "contrast")
        variables["frequency_effect"] = (dims, contrast_draws(design, frequency))
    return xr.Dataset(variables, coords)
