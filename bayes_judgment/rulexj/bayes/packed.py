"""A study's stimuli and judgments, laid out for the compiled density."""

from __future__ import annotations

import numpy as np
from scipy import linalg, stats

from bayes_judgment.data import DataError
from bayes_judgment.rulexj.bayes.kernel.arrays import Memory, Probes, Trials
from bayes_judgment.rulexj.bayes.scaling import TYPICAL_S, Scaling, remembered, tamed
from bayes_judgment.rulexj.data.study import Study
from bayes_judgment.rulexj.prediction import TIE, Floats, cue_differences
from bayes_judgment.rulexj.variant import Variant

MAX_COMPARISONS = 50_000_000


def _place(study: Study) -> np.ndarray:
    """Each pattern's place among its unit's."""
    return np.arange(len(study.pattern_unit)) - study.unit_offsets[study.pattern_unit]


def _by_unit(study: Study, values: Floats) -> Floats:
    """From (pattern, ...) to (probe, ..., unit), padded with zeros."""
    place = _place(study)
    padded = np.zeros((place.max() + 1, *values.shape[1:], len(study.units)))
    padded[place, ..., study.pattern_unit] = values
    return padded


def _merged(distance: Floats, criterion: Floats) -> tuple[Floats, Floats, Floats]:
    """Per probe, one entry for each distance beyond the nearest: distance, count and mean."""
    order = np.argsort(distance, axis=1)
    distance = np.take_along_axis(distance, order, axis=1)
    excess = distance - distance[:, :1]
    entry = np.cumsum(np.diff(excess, prepend=0.0) >= TIE, axis=1)
    merged, count, total = np.zeros((3, len(distance), entry.max() + 1))
    places = (np.arange(len(distance))[:, None], entry)
    merged[places] = excess
    np.add.at(count, places, 1)
    np.add.at(total, places, criterion[order])
    return merged[..., None], count, total / np.maximum(count, 1)


def _on_shared_distances(memory: Memory) -> Memory:
    """The same entries for every probe, if few distances occur, as with binary cues.

    The kernel then finds each similarity once for all probes.
    """
    n_probes, n_entries, n_units = memory.members.shape
    levels = np.unique(memory.distance)
    if len(levels) > 1.5 * n_entries + 1:
        return memory
    probe, _, unit = filled = np.nonzero(memory.members)
    places = (probe, np.searchsorted(levels, memory.distance[:, :, 0][filled]), unit)
    members, criterion = np.zeros((2, n_probes, len(levels), n_units))
    members[places], criterion[places] = memory.members[filled], memory.criterion[filled]
    distance = np.tile(levels[:, None, None], (1, 1, 1, n_units))
    return memory._replace(distance=distance, members=members, criterion=criterion)


def memory_arrays(study: Study, variant: Variant, scaling: Scaling) -> Memory:
    n_units, n_probes, n_cues = len(study.units), _place(study).max() + 1, len(study.cues)
    is_equal = variant.attention == "equal"
    most = max(len(learned.criterion) for learned in study.exemplar_sets)
    if (size := n_units * n_probes * most * (1 if is_equal else n_cues)) > MAX_COMPARISONS:
        raise DataError(
            f"The Bayesian fit would compare {size:,} probes and exemplars at each step (people x "
            "probes x exemplars, x cues unless attention is equal). "
            f"Its limit is {MAX_COMPARISONS:,}."
        )
    # Tied attention multiplies raw differences by raw weights.
    per_unit = scaling.spread / scaling.cue_spread
    per_unit = per_unit if variant.attention == "tied" else 1 / study.cue_unit
    parts = []
    for units, patterns in study.layouts:
        learned = study.exemplar_sets[study.unit_set[units[0]]]
        distance = cue_differences(study.pattern_cues[patterns[0]], learned.cues) * per_unit
        criterion = scaling.judgments(learned.criterion)
        if is_equal:
            parts.append((units, *_merged(distance.sum(axis=2), criterion)))
        else:
            count = np.ones(distance.shape[:2])
            parts.append((units, distance, count, count * criterion))
    n_entries = max(part[1].shape[1] for part in parts)
    distances = np.zeros((n_probes, n_entries, 1 if is_equal else n_cues, n_units))
    counts, criteria = np.zeros((2, n_probes, n_entries, n_units))
    counts[:, 0] = 1  # padding must not divide by zero
    for units, distance, count, criterion in parts:
        probes, entries = count.shape
        # Padding entries repeat the first, so that they are never the nearest on their own.
        distances[:probes, :, :, units] = distance[:, :1, :, None]
        distances[:probes, :entries, :, units] = distance[..., None]
        counts[:probes, :entries, units] = count[..., None]
        criteria[:probes, :entries, units] = criterion[..., None]
    memory = Memory(distances, counts, criteria, attention_basis(n_cues), float(variant.s_max))
    return _on_shared_distances(memory) if is_equal else memory


def attention_basis(n_cues: int) -> Floats:
    """Shaped (cue, contrast): log attention sums to zero, and no order of the cues is special."""
    return np.ascontiguousarray(linalg.helmert(n_cues).T / np.sqrt(2))


def reweighted(probes: Probes, weight: Floats, mean: Floats, anchor: Floats) -> Probes:
    gram = np.einsum("jiu,jku,ju->iku", probes.cues, probes.cues, weight, order="C")
    return probes._replace(weight=weight, mean=mean, anchor=anchor, gram=gram)


def probe_arrays(study: Study, variant: Variant, scaling: Scaling) -> Probes:
    mean = study.pattern_mean
    if variant.noise == "student":
        mean = np.bincount(study.trial_pattern, tamed(study)) / study.pattern_count
    weight = _by_unit(study, study.pattern_count.astype(float))
    scatter = np.bincount(study.pattern_unit, study.pattern_ss) / scaling.spread**2
    cues, unset = _by_unit(study, scaling.cues(study.pattern_cues)), np.empty(0)
    return reweighted(
        Probes(cues, unset, unset, unset, unset, scatter, weight.sum(axis=0)),
        weight,
        _by_unit(study, scaling.judgments(mean)),
        _by_unit(study, scaling.judgments(remembered(study, TYPICAL_S))),
    )


def regression(probes: Probes, cell: np.ndarray, share: Floats, variant: Variant) -> Floats:
    """Multiplied by judgments and averaged over a cell's units, this gives the cell's slopes."""
    # Tied exemplar judgments depend on the weights, so the pooled slopes stand in for theirs.
    if variant.process != "blend" or variant.attention == "tied":
        return np.zeros((0, 0, 0))
    grams = np.array([probes.gram @ (share * (cell == each)) for each in range(cell.max() + 1)])
    inverse = np.linalg.pinv(grams, hermitian=True)[cell]
    return np.einsum("uki,jiu,ju->jku", inverse, probes.cues, probes.weight, order="C")


def censoring(study: Study, variant: Variant) -> tuple[np.ndarray, Floats]:
    """Per trial: -1 or 1 at the scale's ends, and the judgment or the edge of that end's step."""
    low, high = variant.scale or (-np.inf, np.inf)
    side = (study.trial_judgment >= high).astype(np.int64) - (study.trial_judgment <= low)
    return side, study.trial_judgment - side * study.step / 2


def recall_log_likelihood(study: Study, variant: Variant, floor: float) -> Floats:
    """Per trial, in the user's units, if the criterion value is recalled. NaN for a new probe."""
    side, edge = censoring(study, variant)
    gap = study.pattern_trained[study.trial_pattern] - edge
    if not study.step:
        inside = stats.norm.logpdf(gap, scale=floor)
        return np.where(side == 0, inside, stats.norm.logcdf(side * gap, scale=floor))
    # All of the probability falls in the step that holds the value.
    is_hit = np.where(side == 0, np.abs(gap) <= study.step * (0.5 + TIE), side * gap >= 0)
    return np.where(is_hit, (side == 0) * -np.log(study.step), -np.inf) + 0 * gap


def trial_arrays(study: Study, variant: Variant, scaling: Scaling) -> Trials:
    is_new = (np.diff(study.trial_pattern) != 0) | (np.diff(study.trial_judgment) != 0)
    first = np.flatnonzero(np.append(True, is_new))
    side, edge = censoring(study, variant)
    recalled = recall_log_likelihood(study, variant, scaling.floor)
    return Trials(
        probe=_place(study)[study.trial_pattern[first]],
        unit=study.trial_unit[first],
        judgment=scaling.judgments(edge[first]),
        repeats=np.diff(first, append=len(side)).astype(float),
        side=side[first],
        recalled=(recalled + (side == 0) * np.log(scaling.spread))[first],
        is_student=variant.noise == "student",
    )
