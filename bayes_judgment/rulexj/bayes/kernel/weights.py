"""Each unit's weights given all else: normal, if the noise is.

A judgment is `rule_share · cues @ w + memory_share · exemplar judgment + noise`. The weights'
precision is P = L Lᵀ. They are either integrated out, or set to their mean plus L⁻ᵀ u from
whitened values u, which straightens the curved ridge that they form with α.
"""

import math
from typing import NamedTuple

import numpy as np

from bayes_judgment.rulexj.bayes.kernel.arrays import (
    ALPHA,
    BLEND,
    EXEMPLAR,
    PERFECT_WEIGHTS,
    SIGMA,
    TIED,
    UNIT_SD,
    WEIGHTS,
    Data,
    Probes,
    internal,
    sum_of_logs,
)
from bayes_judgment.rulexj.bayes.kernel.hierarchy import Layers


class Setting(NamedTuple):
    """What the weights' posterior depends on. The same shape holds the derivatives."""

    rule_share: np.ndarray  # (unit)
    memory_share: np.ndarray  # (unit)
    precision: np.ndarray  # (unit): of the noise
    mean: np.ndarray  # (weight, unit): of the weights' prior
    tightness: np.ndarray  # (weight, unit): 1 / the SD of the weights' prior
    memory_slope: np.ndarray  # (weight, unit): of the exemplar judgments on the cues
    cell_slope: np.ndarray  # (weight, cell): the mean of `memory_slope` times `memory_share`


class Conditional(NamedTuple):
    residual: np.ndarray  # (probe, unit): at the prior mean
    projection: np.ndarray  # (weight, unit): of the weighted residuals on the cues
    inverse: np.ndarray  # (weight, weight, unit): L⁻¹
    offset: np.ndarray  # (weight, unit): the posterior mean less the prior mean
    log_determinant: float  # of L times the prior SDs, over all units


@internal
def blank_setting(data: Data) -> Setting:
    size, n_units = len(data.pooled_weights), len(data.cell)
    rows, blocks = np.zeros((3, n_units)), np.zeros((3, size, n_units))
    cells = np.zeros((size, data.n_cells))
    return Setting(rows[0], rows[1], rows[2], blocks[0], blocks[1], blocks[2], cells)


@internal
def _inverse_mean_alpha(data: Data, layers: Layers) -> tuple[np.ndarray, float]:
    """1 / mean α, per cell and overall."""
    by_cell, overall = np.zeros(data.n_cells), 0.0
    for u in range(len(data.cell)):
        alpha = layers.value[ALPHA, u] if data.process == BLEND else 1.0
        by_cell[data.cell[u]] += alpha * data.cell_share[u]
        overall += alpha * data.overall_share[u]
    for cell in range(data.n_cells):
        by_cell[cell] = 1.0 / by_cell[cell]
    return by_cell, 1.0 / overall


@internal
def set_up(theta: np.ndarray, data: Data, layers: Layers, remembered: np.ndarray) -> Setting:
    """The data fix the judgments' slope on each cue, so the formula and the priors are about that.

    A cell's mean weight is what is left of its slope after the exemplars' part, over its mean α.
    """
    n_weights, n_units = len(data.pooled_weights), len(data.cell)
    setting = blank_setting(data)
    fixed_share = 0.0 if data.process == EXEMPLAR else 1.0
    for u in range(n_units):
        setting.rule_share[u] = layers.value[ALPHA, u] if data.process == BLEND else fixed_share
        setting.memory_share[u] = 1.0 - setting.rule_share[u]
        setting.precision[u] = 1.0 / (layers.value[SIGMA, u] ** 2 + data.floor**2)
    by_cell, overall = _inverse_mean_alpha(data, layers)
    for k in range(n_weights):
        layer = WEIGHTS + k
        tightness = 1.0 / (theta[data.hierarchy.places[layer, UNIT_SD]] * overall)
        if data.process == BLEND:
            for u in range(n_units):
                setting.memory_slope[k, u] = (
                    data.pooled_weights[k] if data.attention == TIED else 0.0
                )
            for j in range(len(data.regression)):
                for u in range(n_units):
                    setting.memory_slope[k, u] += data.regression[j, k, u] * remembered[j, u]
            for u in range(n_units):
                share = setting.memory_share[u] * data.cell_share[u]
                setting.cell_slope[k, data.cell[u]] += share * setting.memory_slope[k, u]
        for u in range(n_units):
            cell = data.cell[u]
            slope = data.pooled_weights[k] + layers.trend[layer, u] - setting.cell_slope[k, cell]
            setting.mean[k, u] = slope * by_cell[cell] + layers.shift[layer, u] * overall
            setting.tightness[k, u] = tightness
            if data.hierarchy.perfect[SIGMA, u] != 0:
                setting.mean[k, u] = data.pooled_weights[k]
                setting.tightness[k, u] = 1.0 / PERFECT_WEIGHTS
    return setting


@internal
def set_up_back(
    theta: np.ndarray,
    gradient: np.ndarray,
    data: Data,
    layers: Layers,
    setting: Setting,
    d: Setting,
    d_remembered: np.ndarray,
) -> None:
    n_weights, n_units = setting.mean.shape
    by_cell, overall = _inverse_mean_alpha(data, layers)
    d_log_overall, d_log_by_cell = 0.0, np.zeros(data.n_cells)
    for k in range(n_weights):
        layer, d_log_sd = WEIGHTS + k, 0.0
        for u in range(n_units):
            if data.hierarchy.perfect[SIGMA, u] != 0:
                continue
            cell, shift = data.cell[u], layers.shift[layer, u] * overall
            layers.d_trend[layer, u] = d.mean[k, u] * by_cell[cell]
            layers.d_shift[layer, u] = d.mean[k, u] * overall
            d.cell_slope[k, cell] -= layers.d_trend[layer, u]
            d_log_by_cell[cell] += d.mean[k, u] * (setting.mean[k, u] - shift)
            d_log_overall += d.mean[k, u] * shift
            d_log_sd -= d.tightness[k, u] * setting.tightness[k, u]
        sd_at = data.hierarchy.places[layer, UNIT_SD]
        gradient[sd_at] += d_log_sd / theta[sd_at]
        d_log_overall += d_log_sd
        for u in range(n_units):
            change = d.cell_slope[k, data.cell[u]] * data.cell_share[u]
            d.memory_share[u] += change * setting.memory_slope[k, u]
            d.memory_slope[k, u] = change * setting.memory_share[u]
        for j in range(len(data.regression)):
            for u in range(n_units):
                d_remembered[j, u] += d.memory_slope[k, u] * data.regression[j, k, u]
    for u in range(n_units):
        d_variance = -d.precision[u] * setting.precision[u] ** 2
        layers.d_value[SIGMA, u] += 2.0 * layers.value[SIGMA, u] * d_variance
    if data.process == BLEND:
        for u in range(n_units):
            cell = data.cell[u]
            d_alpha = d.rule_share[u] - d.memory_share[u]
            d_alpha -= d_log_overall * overall * data.overall_share[u]
            d_alpha -= d_log_by_cell[cell] * by_cell[cell] * data.cell_share[u]
            layers.d_value[ALPHA, u] += d_alpha


@internal
def lower_times(lower: np.ndarray, vector: np.ndarray) -> np.ndarray:
    product = np.zeros(vector.shape)
    for i in range(len(vector)):
        for k in range(i + 1):
            for u in range(vector.shape[1]):
                product[i, u] += lower[i, k, u] * vector[k, u]
    return product


@internal
def transposed_times(lower: np.ndarray, vector: np.ndarray) -> np.ndarray:
    product = np.zeros(vector.shape)
    for i in range(len(vector)):
        for k in range(i, len(vector)):
            for u in range(vector.shape[1]):
                product[i, u] += lower[k, i, u] * vector[k, u]
    return product


@internal
def _inverse_factor(gram: np.ndarray, setting: Setting) -> np.ndarray:
    """L⁻¹, by Cholesky's method and forward substitution."""
    size, _, n_units = gram.shape
    factor, inverse, row = np.empty(gram.shape), np.zeros(gram.shape), np.empty(n_units)
    for i in range(size):
        for j in range(i + 1):
            on_diagonal = 1.0 if i == j else 0.0
            for u in range(n_units):
                row[u] = setting.rule_share[u] ** 2 * setting.precision[u] * gram[i, j, u]
                row[u] += on_diagonal * setting.tightness[i, u] ** 2
            for k in range(j):
                for u in range(n_units):
                    row[u] -= factor[i, k, u] * factor[j, k, u]
            if j < i:
                for u in range(n_units):
                    factor[i, j, u] = row[u] * inverse[j, j, u]
        for u in range(n_units):
            row[u] = inverse[i, i, u] = 1.0 / math.sqrt(row[u])
        for j in range(i):
            for k in range(j, i):
                for u in range(n_units):
                    inverse[i, j, u] -= row[u] * factor[i, k, u] * inverse[k, j, u]
    return inverse


@internal
def condition(probes: Probes, setting: Setting, remembered: np.ndarray) -> Conditional:
    n_probes, n_weights, n_units = probes.cues.shape
    residual, projection = np.empty((n_probes, n_units)), np.zeros((n_weights, n_units))
    row = np.empty(n_units)
    for j in range(n_probes):
        for u in range(n_units):
            row[u] = 0.0
        for k in range(n_weights):
            for u in range(n_units):
                row[u] += probes.cues[j, k, u] * setting.mean[k, u]
        for u in range(n_units):
            expected = setting.rule_share[u] * row[u] + setting.memory_share[u] * remembered[j, u]
            residual[j, u] = probes.mean[j, u] - expected
            row[u] = probes.weight[j, u] * residual[j, u]
        for k in range(n_weights):
            for u in range(n_units):
                projection[k, u] += probes.cues[j, k, u] * row[u]
    inverse, log_determinant = _inverse_factor(probes.gram, setting), 0.0
    offset = transposed_times(inverse, lower_times(inverse, projection))
    for k in range(n_weights):
        for u in range(n_units):
            offset[k, u] *= setting.rule_share[u] * setting.precision[u]
            row[u] = inverse[k, k, u] * setting.tightness[k, u]
        log_determinant -= sum_of_logs(row)
    return Conditional(residual, projection, inverse, offset, log_determinant)


@internal
def condition_back(
    probes: Probes,
    setting: Setting,
    remembered: np.ndarray,
    given: Conditional,
    d_factor: np.ndarray,
    d_pull: np.ndarray,
    offset_share: float,
    d_residual: np.ndarray,
    d: Setting,
) -> None:
    """Add to `d`, and turn `d_residual` into `d_remembered`.

    The offset is P⁻¹ · pull, and the derivative by P is
    -L⁻ᵀ · `d_factor` - `offset_share` · `d_pull` · offsetᵀ, where `d_factor` is lower triangular.
    """
    n_probes, n_weights, n_units = probes.cues.shape
    d_gram_scale, d_pull_scale, row = np.zeros(n_units), np.zeros(n_units), np.empty(n_units)
    for i in range(n_weights):
        for j in range(n_weights):
            for u in range(n_units):
                row[u] = -offset_share * d_pull[i, u] * given.offset[j, u]
            for k in range(max(i, j), n_weights):
                for u in range(n_units):
                    row[u] -= given.inverse[k, i, u] * d_factor[k, j, u]
            for u in range(n_units):
                d_gram_scale[u] += row[u] * probes.gram[i, j, u]
            if i == j:
                for u in range(n_units):
                    tightness = setting.tightness[i, u]
                    d.tightness[i, u] += 2.0 * tightness * row[u] + 1.0 / tightness
        for u in range(n_units):
            d_pull_scale[u] += d_pull[i, u] * given.projection[i, u]
    d_expected = np.zeros((n_weights, n_units))
    for j in range(n_probes):
        for u in range(n_units):
            row[u] = 0.0
        for k in range(n_weights):
            for u in range(n_units):
                row[u] += probes.cues[j, k, u] * d_pull[k, u]
        for u in range(n_units):
            scale = probes.weight[j, u] * setting.rule_share[u] * setting.precision[u]
            row[u] = d_residual[j, u] + scale * row[u]
        for u in range(n_units):
            d.memory_share[u] -= row[u] * remembered[j, u]
            d_residual[j, u] = -setting.memory_share[u] * row[u]
        for k in range(n_weights):
            for u in range(n_units):
                d_expected[k, u] -= row[u] * probes.cues[j, k, u]
    for k in range(n_weights):
        for u in range(n_units):
            d.mean[k, u] += d_expected[k, u] * setting.rule_share[u]
            d.rule_share[u] += d_expected[k, u] * setting.mean[k, u]
    for u in range(n_units):
        share = setting.rule_share[u]
        d.rule_share[u] += setting.precision[u] * (2.0 * share * d_gram_scale[u] + d_pull_scale[u])
        d.precision[u] += share * (share * d_gram_scale[u] + d_pull_scale[u])


@internal
def from_whitened(setting: Setting, given: Conditional, whitened: np.ndarray) -> np.ndarray:
    """The weights, shaped (weight, unit)."""
    weights = transposed_times(given.inverse, whitened)
    for k in range(len(weights)):
        for u in range(weights.shape[1]):
            weights[k, u] += setting.mean[k, u] + given.offset[k, u]
    return weights
