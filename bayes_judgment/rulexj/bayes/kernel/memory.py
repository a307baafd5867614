"""The exemplar module's judgments, with similarity exp(-Σ rate · distance)."""

import math

import numpy as np

from bayes_judgment.rulexj.bayes.kernel.arrays import WEIGHTS, Memory, S, internal
from bayes_judgment.rulexj.bayes.kernel.hierarchy import Layers


@internal
def _decay(distance: float) -> float:
    """exp(-distance) to within 1e-13, in arithmetic that vectorises as the library's exp cannot."""
    x = -min(distance, 40.0) / 128.0
    high = 1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040 + x * (1 / 40320))))
    y = 1.0 + x * (1.0 + x * (1 / 2 + x * (1 / 6 + x * high)))
    y = y * y
    y = y * y
    y = y * y
    y = y * y
    y = y * y
    y = y * y
    return y * y


@internal
def equal_attention(memory: Memory, layers: Layers) -> tuple[np.ndarray, np.ndarray]:
    """Judgments shaped (probe, unit), and their derivative by the value of the s layer."""
    n_probes, n_entries, n_units = memory.members.shape
    judgment, slope = np.empty((n_probes, n_units)), np.empty((n_probes, n_units))
    rate, mass, reach = np.empty(n_units), np.empty(n_units), np.empty(n_units)
    distance, decay = np.empty((n_entries, n_units)), np.empty((n_entries, n_units))
    for u in range(n_units):
        rate[u] = -math.log(memory.s_max * layers.value[S, u])
    for j in range(n_probes):
        if j < len(memory.distance):
            for e in range(1, n_entries):
                for u in range(n_units):
                    distance[e, u] = memory.distance[j, e, 0, u]
                    decay[e, u] = _decay(rate[u] * distance[e, u])
        for u in range(n_units):
            mass[u] = memory.members[j, 0, u]
            judgment[j, u] = mass[u] * memory.criterion[j, 0, u]
            reach[u] = slope[j, u] = 0.0
        for e in range(1, n_entries):
            for u in range(n_units):
                similarity = memory.members[j, e, u] * decay[e, u]
                weighted = similarity * memory.criterion[j, e, u]
                mass[u] += similarity
                reach[u] += similarity * distance[e, u]
                judgment[j, u] += weighted
                slope[j, u] += weighted * distance[e, u]
        for u in range(n_units):
            scale = 1.0 / (mass[u] * layers.value[S, u])
            judgment[j, u] *= scale * layers.value[S, u]
            slope[j, u] = (slope[j, u] - judgment[j, u] * reach[u]) * scale
    return judgment, slope


@internal
def equal_attention_back(slope: np.ndarray, d_judgment: np.ndarray, layers: Layers) -> None:
    for j in range(slope.shape[0]):
        for u in range(slope.shape[1]):
            layers.d_value[S, u] += d_judgment[j, u] * slope[j, u]


@internal
def by_cue(memory: Memory, rate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Judgments from a rate per (cue, unit), and their derivative by each exemplar's distance."""
    n_probes, n_entries, n_units = memory.members.shape
    judgment, slope = np.zeros((n_probes, n_units)), np.zeros((n_probes, n_entries, n_units))
    nearest, mass = np.empty(n_units), np.empty(n_units)
    for j in range(n_probes):
        for u in range(n_units):
            nearest[u], mass[u] = np.inf, 0.0
        for e in range(n_entries):
            for cue in range(len(rate)):
                for u in range(n_units):
                    slope[j, e, u] += rate[cue, u] * memory.distance[j, e, cue, u]
            for u in range(n_units):
                nearest[u] = min(nearest[u], slope[j, e, u])
        for e in range(n_entries):
            for u in range(n_units):
                slope[j, e, u] = memory.members[j, e, u] * _decay(slope[j, e, u] - nearest[u])
                mass[u] += slope[j, e, u]
                judgment[j, u] += slope[j, e, u] * memory.criterion[j, e, u]
        for u in range(n_units):
            mass[u] = 1.0 / mass[u]
            judgment[j, u] *= mass[u]
        for e in range(n_entries):
            for u in range(n_units):
                slope[j, e, u] *= (judgment[j, u] - memory.criterion[j, e, u]) * mass[u]
    return judgment, slope


@internal
def by_cue_back(memory: Memory, slope: np.ndarray, d_judgment: np.ndarray) -> np.ndarray:
    """`d_rate`."""
    n_probes, n_entries, n_cues, n_units = memory.distance.shape
    d_rate = np.zeros((n_cues, n_units))
    for j in range(n_probes):
        for e in range(n_entries):
            for cue in range(n_cues):
                for u in range(n_units):
                    change = d_judgment[j, u] * slope[j, e, u]
                    d_rate[cue, u] += change * memory.distance[j, e, cue, u]
    return d_rate


@internal
def free_rates(memory: Memory, layers: Layers) -> np.ndarray:
    """-log s times each cue's attention, which is a softmax scaled to a mean of 1."""
    n_cues, n_units = memory.distance.shape[2:]
    first, rate = WEIGHTS + n_cues + 1, np.empty((n_cues, n_units))
    for u in range(n_units):
        total = 0.0
        for cue in range(n_cues):
            logit = 0.0
            for contrast in range(n_cues - 1):
                logit += memory.attention_basis[cue, contrast] * layers.value[first + contrast, u]
            rate[cue, u] = math.exp(logit)
            total += rate[cue, u]
        scale = -math.log(memory.s_max * layers.value[S, u]) * n_cues / total
        for cue in range(n_cues):
            rate[cue, u] *= scale
    return rate


@internal
def free_rates_back(memory: Memory, rate: np.ndarray, d_rate: np.ndarray, layers: Layers) -> None:
    n_cues, n_units = rate.shape
    first = WEIGHTS + n_cues + 1
    for u in range(n_units):
        total, d_mean = 0.0, 0.0
        for cue in range(n_cues):
            total += rate[cue, u]
            d_mean += d_rate[cue, u] * rate[cue, u]
        d_mean /= total
        layers.d_value[S, u] -= d_mean * n_cues / layers.value[S, u]
        for cue in range(n_cues):
            d_logit = rate[cue, u] * (d_rate[cue, u] - d_mean)
            for contrast in range(n_cues - 1):
                layers.d_value[first + contrast, u] += (
                    d_logit * memory.attention_basis[cue, contrast]
                )
