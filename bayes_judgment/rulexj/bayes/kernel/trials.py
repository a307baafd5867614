"""The likelihood of single judgments: robust noise, the scale's ends, mixing and direct recall."""

import math
from typing import NamedTuple

import numpy as np

from bayes_judgment.rulexj.bayes.kernel.arrays import (
    ABSENT,
    ALPHA,
    INTERCEPT,
    MIXTURE,
    RECALL,
    Data,
    internal,
    normal_cdf,
    normal_pdf,
)
from bayes_judgment.rulexj.bayes.kernel.hierarchy import Layers
from bayes_judgment.rulexj.bayes.kernel.weights import Setting

_LOG_NORMAL_PEAK = -0.5 * math.log(2.0 * math.pi)
_LOG_STUDENT_PEAK = math.log(3.0 / 8.0)


class Scores(NamedTuple):
    """Shaped (probe, unit)."""

    d_rule: np.ndarray
    d_remembered: np.ndarray
    information: np.ndarray  # about the rule, in plain normal judgments' worth


@internal
def _noise(z: float, side: int, is_student: bool) -> tuple[float, float, float]:
    """A standardised residual's log-likelihood, the derivative's negative, and its information."""
    if side == 0 and is_student:
        tail = 1.0 + 0.25 * z * z
        return _LOG_STUDENT_PEAK - 2.5 * math.log(tail), 1.25 * z / tail, 0.9 / tail
    if side == 0:
        return _LOG_NORMAL_PEAK - 0.5 * z * z, z, 1.0
    beyond = -side * z
    if is_student:
        root = math.sqrt(4.0 + beyond * beyond)
        rise = 4.0 / (root * (root - beyond)) if beyond < 0.0 else 1.0 + beyond / root
        mass = 0.25 * rise * rise * (3.0 - rise)
        log_mass, hazard = math.log(mass), 12.0 / (root**5 * mass)
    elif beyond < -25.0:  # the distribution function would underflow
        hazard = -beyond / (1.0 - 1.0 / beyond**2 + 3.0 / beyond**4)
        mass, log_mass = 0.0, _LOG_NORMAL_PEAK - 0.5 * z * z - math.log(hazard)
    else:
        mass = normal_cdf(beyond)
        log_mass, hazard = math.log(mass), normal_pdf(beyond) / mass
    return log_mass, side * hazard, 1.0 - mass


@internal
def _either(probability: float, log_first: float, log_second: float) -> tuple[float, float, float]:
    """A two-part mixture's log-likelihood, the first part's share, and `d_probability`."""
    top = max(log_first, log_second)
    ratio = math.exp(-abs(log_first - log_second))
    first, second = (1.0, ratio) if log_first > log_second else (ratio, 1.0)
    total = probability * first + (1.0 - probability) * second
    return top + math.log(total), probability * first / total, (first - second) / total


@internal
def log_likelihood(
    data: Data,
    layers: Layers,
    setting: Setting,
    rule: np.ndarray,
    remembered: np.ndarray,
    d: Setting,
) -> tuple[float, Scores]:
    """Also adds to `d` and to the `d_value` of α and recall."""
    trials, is_mixture = data.trials, data.process == MIXTURE
    has_recall = data.hierarchy.places[RECALL, INTERCEPT] != ABSENT
    scores = Scores(np.zeros(rule.shape), np.zeros(rule.shape), np.zeros(rule.shape))
    root, log_root = np.empty(rule.shape[1]), np.empty(rule.shape[1])
    for u in range(len(root)):
        root[u] = math.sqrt(setting.precision[u])
        log_root[u] = math.log(root[u])
    total = 0.0
    for t in range(len(trials.judgment)):
        j, u, side = trials.probe[t], trials.unit[t], trials.side[t]
        expected = setting.rule_share[u] * rule[j, u] + setting.memory_share[u] * remembered[j, u]
        z = (trials.judgment[t] - expected) * root[u]
        value, pull, information = _noise(z, side, trials.is_student)
        share, d_alpha, other_z, other_pull = 1.0, 0.0, 0.0, 0.0
        if is_mixture:
            other_z = (trials.judgment[t] - remembered[j, u]) * root[u]
            other, other_pull, _ = _noise(other_z, side, trials.is_student)
            value, share, d_alpha = _either(layers.value[ALPHA, u], value, other)
        is_inside = 1.0 if side == 0 else 0.0
        value += is_inside * log_root[u]
        count = trials.repeats[t]
        if has_recall and not math.isnan(trials.recalled[t]):
            value, recalled, d_recall = _either(layers.value[RECALL, u], trials.recalled[t], value)
            layers.d_value[RECALL, u] += count * d_recall
            count *= 1.0 - recalled
        total += trials.repeats[t] * value
        d_expected = count * share * pull * root[u]
        d_other = count * (1.0 - share) * other_pull * root[u]
        scores.d_rule[j, u] += d_expected * setting.rule_share[u]
        scores.d_remembered[j, u] += d_expected * setting.memory_share[u] + d_other
        scores.information[j, u] += count * share * information
        d.rule_share[u] += d_expected * rule[j, u]
        d.memory_share[u] += d_expected * remembered[j, u]
        stretch = is_inside - share * pull * z - (1.0 - share) * other_pull * other_z
        d.precision[u] += 0.5 * count * stretch / setting.precision[u]
        layers.d_value[ALPHA, u] += count * d_alpha
    return total, scores
