"""The density with normal noise and the weights integrated out: the default, and the fastest."""

import math

import numpy as np

from bayes_judgment.rulexj.bayes.kernel import memory, weights
from bayes_judgment.rulexj.bayes.kernel.arrays import RULE, Data, compiled, internal
from bayes_judgment.rulexj.bayes.kernel.hierarchy import Layers, lay_out, lay_out_back


@internal
def _remember(data: Data, layers: Layers) -> tuple[np.ndarray, np.ndarray]:
    if data.process == RULE:
        return np.zeros(data.probes.mean.shape), np.zeros((0, 0))
    return memory.equal_attention(data.memory, layers)


@compiled
def log_density(theta: np.ndarray, gradient: np.ndarray, data: Data) -> float:
    probes = data.probes
    n_probes, n_weights, n_units = probes.cues.shape
    layers, total = lay_out(theta, data.hierarchy, n_weights, data.floor)
    remembered, slope = _remember(data, layers)
    setting = weights.set_up(theta, data, layers, remembered)
    given = weights.condition(probes, setting, remembered)

    d = weights.blank_setting(data)
    squares, d_residual = probes.scatter.copy(), np.empty((n_probes, n_units))
    for j in range(n_probes):
        for u in range(n_units):
            weighted = probes.weight[j, u] * given.residual[j, u]
            squares[u] += weighted * given.residual[j, u]
            d_residual[j, u] = -setting.precision[u] * weighted
    for u in range(n_units):
        precision = setting.precision[u]
        total += 0.5 * (probes.n_trials[u] * math.log(precision) - precision * squares[u])
        d.precision[u] = 0.5 * (probes.n_trials[u] / precision - squares[u])
    d_factor = np.empty(given.inverse.shape)
    for k in range(n_weights):
        for u in range(n_units):
            pull = setting.rule_share[u] * setting.precision[u] * given.projection[k, u]
            total += 0.5 * pull * given.offset[k, u]
        for j in range(k + 1):
            for u in range(n_units):
                d_factor[k, j, u] = 0.5 * given.inverse[k, j, u]

    weights.condition_back(
        probes, setting, remembered, given, d_factor, given.offset, 0.5, d_residual, d
    )
    weights.set_up_back(theta, gradient, data, layers, setting, d, d_residual)
    memory.equal_attention_back(slope, d_residual, layers)
    lay_out_back(theta, gradient, data.hierarchy, n_weights, layers)
    return total - given.log_determinant


@compiled
def unit_values(theta: np.ndarray, whitened: np.ndarray, data: Data) -> tuple[np.ndarray, ...]:
    """The layers' trend, shift, latent value and value, the weights, and the cells' slopes."""
    layers, _ = lay_out(theta, data.hierarchy, len(whitened), data.floor)
    remembered = _remember(data, layers)[0]
    setting = weights.set_up(theta, data, layers, remembered)
    given = weights.condition(data.probes, setting, remembered)
    drawn = weights.from_whitened(setting, given, whitened)
    return layers.trend, layers.shift, layers.latent, layers.value, drawn, setting.cell_slope
