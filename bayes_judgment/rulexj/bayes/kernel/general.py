"""The density of every other variant, with the weights sampled in whitened form."""

import math
from typing import NamedTuple

import numpy as np

from bayes_judgment.rulexj.bayes.kernel import memory, trials, weights
from bayes_judgment.rulexj.bayes.kernel.arrays import (
    EQUAL,
    FREE,
    RULE,
    TIED,
    UNIT_RAW,
    WEIGHTS,
    Data,
    compiled,
    internal,
)
from bayes_judgment.rulexj.bayes.kernel.hierarchy import Layers, lay_out, lay_out_back


class State(NamedTuple):
    layers: Layers
    setting: weights.Setting
    given: weights.Conditional
    whitened: np.ndarray
    weights: np.ndarray
    rule: np.ndarray
    remembered: np.ndarray
    anchor: np.ndarray  # the exemplar judgments that the whitening used
    rate: np.ndarray
    s_slope: np.ndarray
    distance_slope: np.ndarray
    log_density: float


@internal
def _forward(theta: np.ndarray, data: Data) -> State:
    n_probes, n_weights, n_units = data.probes.cues.shape
    layers, total = lay_out(theta, data.hierarchy, n_weights, data.floor)
    remembered = np.zeros((n_probes, n_units))
    rate, s_slope = np.empty(data.memory.distance.shape[2:]), np.zeros((0, 0))
    distance_slope = np.zeros((0, 0, 0))
    if data.attention == FREE:
        rate = memory.free_rates(data.memory, layers)
        remembered, distance_slope = memory.by_cue(data.memory, rate)
    elif data.attention == EQUAL and data.process != RULE:
        remembered, s_slope = memory.equal_attention(data.memory, layers)
    # Tied attention needs the weights first, so they are whitened with fixed exemplar judgments.
    anchor = data.probes.anchor if data.attention == TIED else remembered

    setting = weights.set_up(theta, data, layers, remembered)
    given = weights.condition(data.probes, setting, anchor)
    whitened = np.empty((n_weights, n_units))
    for k in range(n_weights):
        raw = theta[data.hierarchy.places[WEIGHTS + k, UNIT_RAW] :]
        for u in range(n_units):
            whitened[k, u] = raw[u]
    w = weights.from_whitened(setting, given, whitened)
    rule = np.zeros((n_probes, n_units))
    for j in range(n_probes):
        for k in range(n_weights):
            for u in range(n_units):
                rule[j, u] += data.probes.cues[j, k, u] * w[k, u]
    if data.attention == TIED:
        for cue in range(n_weights - 1):
            for u in range(n_units):
                rate[cue, u] = abs(w[cue + 1, u])
        remembered, distance_slope = memory.by_cue(data.memory, rate)
    total -= given.log_determinant
    slopes = (rate, s_slope, distance_slope)
    return State(layers, setting, given, whitened, w, rule, remembered, anchor, *slopes, total)


@internal
def _whitening_back(
    gradient: np.ndarray, data: Data, state: State, d_weights: np.ndarray, d: weights.Setting
) -> tuple[float, np.ndarray]:
    """The weights' log prior less that of their whitened values, and `d_anchor`."""
    setting, given, whitened = state.setting, state.given, state.whitened
    n_weights, n_units = whitened.shape
    total = 0.0
    for k in range(n_weights):
        for u in range(n_units):
            deviation, tightness = state.weights[k, u] - setting.mean[k, u], setting.tightness[k, u]
            d.mean[k, u] += d_weights[k, u]
            d_weights[k, u] -= deviation * tightness**2
            d.tightness[k, u] -= deviation**2 * tightness
            total += 0.5 * (whitened[k, u] ** 2 - (deviation * tightness) ** 2)
    d_whitened = weights.lower_times(given.inverse, d_weights)
    # The derivative of Cholesky's factor (Murray, 2016), which is simple for a rank-one change.
    d_factor, running = np.empty(given.inverse.shape), np.zeros((n_weights, n_units))
    for k in range(n_weights):
        d_raw = gradient[data.hierarchy.places[WEIGHTS + k, UNIT_RAW] :]
        for u in range(n_units):
            d_raw[u] += d_whitened[k, u] + whitened[k, u]
        for j in range(k + 1):
            for u in range(n_units):
                half = 0.5 * given.inverse[k, j, u]
                part = half * d_whitened[k, u]
                d_factor[k, j, u] = half + whitened[k, u] * (running[j, u] + part)
                running[j, u] += 2.0 * part
    d_pull = weights.transposed_times(given.inverse, d_whitened)
    d_anchor = np.zeros(state.rule.shape)
    weights.condition_back(
        data.probes, setting, state.anchor, given, d_factor, d_pull, 1.0, d_anchor, d
    )
    return total, d_anchor


@compiled
def log_density(theta: np.ndarray, gradient: np.ndarray, data: Data) -> float:
    n_probes, n_weights, n_units = data.probes.cues.shape
    state, d = _forward(theta, data), weights.blank_setting(data)
    layers, setting = state.layers, state.setting
    fit, scores = trials.log_likelihood(data, layers, setting, state.rule, state.remembered, d)

    d_weights = np.zeros((n_weights, n_units))
    for j in range(n_probes):
        for k in range(n_weights):
            for u in range(n_units):
                d_weights[k, u] += data.probes.cues[j, k, u] * scores.d_rule[j, u]
    if data.attention == TIED:
        d_rate = memory.by_cue_back(data.memory, state.distance_slope, scores.d_remembered)
        for k in range(1, n_weights):
            for u in range(n_units):
                d_weights[k, u] += d_rate[k - 1, u] * math.copysign(1.0, state.weights[k, u])
    prior, d_remembered = _whitening_back(gradient, data, state, d_weights, d)
    for j in range(n_probes):
        for u in range(n_units):
            d_remembered[j, u] += scores.d_remembered[j, u]
    weights.set_up_back(theta, gradient, data, layers, setting, d, d_remembered)
    if data.attention == FREE:
        d_rate = memory.by_cue_back(data.memory, state.distance_slope, d_remembered)
        memory.free_rates_back(data.memory, state.rate, d_rate, layers)
    memory.equal_attention_back(state.s_slope, d_remembered, layers)
    lay_out_back(theta, gradient, data.hierarchy, n_weights, layers)
    return state.log_density + prior + fit


@compiled
def unit_values(theta: np.ndarray, _whitened: np.ndarray, data: Data) -> tuple[np.ndarray, ...]:
    """As `normal.unit_values`, but here `theta` holds the whitened weights."""
    state = _forward(theta, data)
    layers = state.layers
    return (
        layers.trend,
        layers.shift,
        layers.latent,
        layers.value,
        state.weights,
        state.setting.cell_slope,
    )


@compiled
def working_data(theta: np.ndarray, data: Data) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Normal data that would pull on the weights as these judgments do at `theta`.

    Per probe: a weight, that weight times a mean judgment, and the exemplar judgment.
    """
    state = _forward(theta, data)
    setting, rule, remembered = state.setting, state.rule, state.remembered
    d = weights.blank_setting(data)
    scores = trials.log_likelihood(data, state.layers, setting, rule, remembered, d)[1]
    weighted = np.empty(rule.shape)
    for j in range(rule.shape[0]):
        for u in range(rule.shape[1]):
            share = setting.rule_share[u]
            expected = share * rule[j, u] + setting.memory_share[u] * remembered[j, u]
            pull = scores.d_rule[j, u] / (share * setting.precision[u]) if share > 0.0 else 0.0
            weighted[j, u] = scores.information[j, u] * expected + pull
    return scores.information, weighted, remembered
