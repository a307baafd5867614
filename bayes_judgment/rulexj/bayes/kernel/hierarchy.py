"""From group parameters and the sampler's standardised deviations to each unit's parameters."""

import math
from typing import NamedTuple

import numpy as np

from bayes_judgment.rulexj.bayes.kernel.arrays import (
    ABSENT,
    ALPHA,
    EFFECTS,
    INTERCEPT,
    N_EFFECTS,
    NEAR_ONE,
    PERFECT_MEMORY,
    PERFECT_NOISE,
    PERFECT_RULE,
    PERSON_RAW,
    PERSON_SD,
    RECALL,
    SIGMA,
    UNIT_RAW,
    UNIT_SD,
    UNKNOWN,
    WEIGHTS,
    Centring,
    Hierarchy,
    S,
    internal,
    normal_cdf,
    normal_pdf,
    sum_of_logs,
)


class Layers(NamedTuple):
    """Shaped (layer, unit). `latent` is `trend + shift` plus the unit's own deviation."""

    trend: np.ndarray  # the formula's prediction
    shift: np.ndarray  # what a person's units share
    latent: np.ndarray
    value: np.ndarray  # `latent` through its link
    slope: np.ndarray  # of the link
    d_trend: np.ndarray
    d_shift: np.ndarray
    d_value: np.ndarray


@internal
def _deviate(
    theta: np.ndarray, sd_at: int, raw_at: int, centre: np.ndarray, sketch: Centring, layer: int
) -> tuple[np.ndarray, float]:
    """Normal deviations from `centre`, and their log density less that of the raw values.

    A raw value counts standard deviations from the mean of the sketched posterior, so that it
    stays nearly independent of the group's mean and spread whether the data say much or little.
    """
    sd, raw, total = theta[sd_at], theta[raw_at:], 0.0
    deviation, kept = np.empty(len(centre)), np.empty(len(centre))
    for i in range(len(centre)):
        precision = sketch.precision[layer, i]
        kept[i] = 1.0 / (1.0 + precision * sd * sd)
        gap = sketch.pull[layer, i] - precision * centre[i]
        standard = kept[i] * sd * gap + math.sqrt(kept[i]) * raw[i]
        deviation[i] = sd * standard
        total += raw[i] * raw[i] - standard * standard
    return deviation, 0.5 * (total + sum_of_logs(kept))


@internal
def _deviate_back(
    theta: np.ndarray,
    gradient: np.ndarray,
    sd_at: int,
    raw_at: int,
    centre: np.ndarray,
    sketch: Centring,
    layer: int,
    d_deviation: np.ndarray,
) -> np.ndarray:
    """Add `_deviate`'s part to `gradient`, and return `d_centre`."""
    sd, raw, d_raw, d_sd = theta[sd_at], theta[raw_at:], gradient[raw_at:], 0.0
    d_centre = np.empty(len(centre))
    for i in range(len(centre)):
        precision = sketch.precision[layer, i]
        kept = 1.0 / (1.0 + precision * sd * sd)
        root, gap = math.sqrt(kept), sketch.pull[layer, i] - precision * centre[i]
        standard = kept * sd * gap + root * raw[i]
        d_standard = d_deviation[i] * sd - standard
        d_raw[i] += d_standard * root + raw[i]
        d_centre[i] = -d_standard * kept * sd * precision
        d_sd += d_deviation[i] * standard + d_standard * kept * gap * (2.0 * kept - 1.0)
        d_sd -= precision * sd * kept * (d_standard * root * raw[i] + 1.0)
    gradient[sd_at] += d_sd
    return d_centre


@internal
def _stretch(theta: np.ndarray, at: np.ndarray, layer: int) -> float:
    """√(1 + τ²) for a probit layer, whose formula predicts the probit of the population's mean."""
    if layer not in (ALPHA, S, RECALL):
        return 1.0
    shared = 0.0 if at[PERSON_SD] == ABSENT else theta[at[PERSON_SD]]
    return math.sqrt(1.0 + theta[at[UNIT_SD]] ** 2 + shared**2)


@internal
def _person_trend(hierarchy: Hierarchy, layers: Layers, layer: int) -> np.ndarray:
    mean = np.zeros(hierarchy.people.pull.shape[1])
    for u in range(len(hierarchy.person)):
        mean[hierarchy.person[u]] += layers.trend[layer, u] * hierarchy.person_share[u]
    return mean


@internal
def _unit_centre(layers: Layers, layer: int) -> np.ndarray:
    centre = np.empty(layers.trend.shape[1])
    for u in range(len(centre)):
        centre[u] = layers.trend[layer, u] + layers.shift[layer, u]
    return centre


@internal
def _link(raw: np.ndarray, perfect: np.ndarray, floor: float, layers: Layers, layer: int) -> None:
    for u in range(layers.value.shape[1]):
        latent, sign = layers.latent[layer, u], perfect[layer, u]
        if layer > WEIGHTS:
            value, slope = latent, 1.0
        elif sign == 0 and layer == SIGMA:
            value = slope = math.exp(latent)
        elif sign == 0:
            value, slope = normal_cdf(latent), normal_pdf(latent)
        elif sign == UNKNOWN:
            value, slope = normal_cdf(raw[u]), normal_pdf(raw[u])
        # A perfect responder's posterior piles up at a bound. Folding the raw value there turns
        # that wall into a smooth bell.
        elif layer == SIGMA:
            slope = math.copysign(PERFECT_NOISE * floor, raw[u])
            value = slope * raw[u]
        else:
            near_one = 1.0 / (1.0 + raw[u] ** 2)
            value = near_one if sign == NEAR_ONE else raw[u] ** 2 * near_one
            slope = -2.0 * sign * raw[u] * near_one**2
        layers.value[layer, u], layers.slope[layer, u] = value, slope


@internal
def _class_membership(perfect: np.ndarray, layers: Layers, layer: int) -> float:
    """A probit regression of who is a perfect responder."""
    total, known, cdf, pdf, log_cdf = 0.0, np.nan, 0.0, 0.0, 0.0
    for u in range(layers.trend.shape[1]):
        sign = perfect[layer, u]
        if sign != 0:
            signed = sign * layers.trend[layer, u]
            if signed != known:  # neighbours are mostly in the same cell and class
                known, cdf, pdf = signed, normal_cdf(signed), normal_pdf(signed)
                log_cdf = math.log(cdf)
            total += log_cdf
            layers.d_trend[layer, u] = sign * pdf / cdf
    return total


@internal
def lay_out(
    theta: np.ndarray, hierarchy: Hierarchy, n_weights: int, floor: float
) -> tuple[Layers, float]:
    """Every layer's values, and the hierarchy's log density beyond the priors that PyMC holds."""
    n_layers, n_units = hierarchy.perfect.shape
    room = np.zeros((8, n_layers, n_units))
    layers = Layers(room[0], room[1], room[2], room[3], room[4], room[5], room[6], room[7])
    total = 0.0
    for layer in range(n_layers):
        at = hierarchy.places[layer]
        if at[INTERCEPT] == ABSENT:
            continue
        stretch = _stretch(theta, at, layer)
        intercept = stretch * theta[at[INTERCEPT]]
        for u in range(n_units):
            layers.trend[layer, u] = intercept
        for effect in range(at[N_EFFECTS]):
            size = stretch * theta[at[EFFECTS] + effect]
            for u in range(n_units):
                layers.trend[layer, u] += size * hierarchy.design[layer, effect, u]
        if at[PERSON_SD] != ABSENT:
            centre = _person_trend(hierarchy, layers, layer)
            shift, term = _deviate(
                theta, at[PERSON_SD], at[PERSON_RAW], centre, hierarchy.people, layer
            )
            total += term
            for u in range(n_units):
                layers.shift[layer, u] = shift[hierarchy.person[u]]
        if layer in (PERFECT_RULE, PERFECT_MEMORY):
            total += _class_membership(hierarchy.perfect, layers, layer)
        elif not WEIGHTS <= layer < WEIGHTS + n_weights:
            centre = _unit_centre(layers, layer)
            own, term = _deviate(theta, at[UNIT_SD], at[UNIT_RAW], centre, hierarchy.units, layer)
            total += term
            for u in range(n_units):
                layers.latent[layer, u] = centre[u] + own[u]
            _link(theta[at[UNIT_RAW] :], hierarchy.perfect, floor, layers, layer)
    return layers, total


@internal
def lay_out_back(
    theta: np.ndarray, gradient: np.ndarray, hierarchy: Hierarchy, n_weights: int, layers: Layers
) -> None:
    """Carry `d_value`, and the weights' `d_trend` and `d_shift`, back into `gradient`."""
    n_layers, n_units = hierarchy.perfect.shape
    d_latent = np.empty(n_units)
    for layer in range(n_layers):
        at = hierarchy.places[layer]
        if at[INTERCEPT] == ABSENT:
            continue
        if at[UNIT_SD] != ABSENT and not WEIGHTS <= layer < WEIGHTS + n_weights:
            d_raw = gradient[at[UNIT_RAW] :]
            for u in range(n_units):
                change = layers.d_value[layer, u] * layers.slope[layer, u]
                d_latent[u] = change if hierarchy.perfect[layer, u] == 0 else 0.0
                d_raw[u] += change - d_latent[u]
            centre = _unit_centre(layers, layer)
            d_centre = _deviate_back(
                theta, gradient, at[UNIT_SD], at[UNIT_RAW], centre, hierarchy.units, layer, d_latent
            )
            for u in range(n_units):
                layers.d_trend[layer, u] = layers.d_shift[layer, u] = d_latent[u] + d_centre[u]
        if at[PERSON_SD] != ABSENT:
            centre = _person_trend(hierarchy, layers, layer)
            d_shift = np.zeros(len(centre))
            for u in range(n_units):
                d_shift[hierarchy.person[u]] += layers.d_shift[layer, u]
            sd_at, raw_at, sketch = at[PERSON_SD], at[PERSON_RAW], hierarchy.people
            d_centre = _deviate_back(theta, gradient, sd_at, raw_at, centre, sketch, layer, d_shift)
            for u in range(n_units):
                layers.d_trend[layer, u] += (
                    d_centre[hierarchy.person[u]] * hierarchy.person_share[u]
                )
        stretch, total, d_log_stretch = _stretch(theta, at, layer), 0.0, 0.0
        for u in range(n_units):
            total += layers.d_trend[layer, u]
            d_log_stretch += layers.d_trend[layer, u] * layers.trend[layer, u]
        gradient[at[INTERCEPT]] += stretch * total
        for sd_at in (at[PERSON_SD], at[UNIT_SD]):
            if sd_at != ABSENT and layer in (ALPHA, S, RECALL):
                gradient[sd_at] += d_log_stretch * theta[sd_at] / stretch**2
        for effect in range(at[N_EFFECTS]):
            total = 0.0
            for u in range(n_units):
                total += layers.d_trend[layer, u] * hierarchy.design[layer, effect, u]
            gradient[at[EFFECTS] + effect] += stretch * total
