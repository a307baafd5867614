"""Refuse data that cannot identify the model, and notice what readers should know."""

from __future__ import annotations

import numpy as np

from bayes_judgment.data import DataError, listing
from bayes_judgment.data.copies import copy_notes
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.variant import Variant

MAX_COMPARISONS = 20_000_000
_FEWEST_SLIPS = 5


def dependent_cues(probes: Floats, names: list[str]) -> str | None:
    """What is wrong, in words, if a cue is constant or follows from the others."""
    spread = np.ptp(probes, axis=0)
    if not spread.all():
        return f"cue {names[int(spread.argmin())]!r} never varies"
    scaled = (probes - probes.mean(axis=0)) / spread
    size, directions = np.linalg.eigh(scaled.T @ scaled)
    if size[0] > 1e-10 * size[-1]:
        return None
    involved = [n for n, part in zip(names, directions[:, 0], strict=True) if abs(part) > 1e-4]
    return f"the cues {listing(involved)} are collinear (one follows from the others)"


def check_study(study: Study, variant: Variant, judgment: str) -> None:
    """Raise a DataError that names the first column or person that stands in the way."""
    if not np.ptp(study.trial_judgment):
        raise DataError(f"Every judgment in column {judgment!r} is {study.trial_judgment[0]:g}.")
    needed = {"rule": len(study.cues) + 1, "exemplar": 2}.get(
        variant.process.name, len(study.cues) + 3
    )
    probes = study.probes
    problem = dependent_cues(probes, study.cues)
    if problem and (len(probes) >= needed or "never" in problem):
        raise DataError(f"Among the probes, {problem}. Remove a cue from `cues`.")
    if len(probes) < needed:
        raise DataError(
            f"Too few distinct probes: the cues {listing(study.cues)} take {len(probes)} patterns "
            f"in the rows that are used, and the model needs at least {needed}."
        )
    edges = study.unit_offsets[np.searchsorted(study.unit_person, range(len(study.ids) + 1))]
    checked = set()
    for name, start, stop in zip(study.ids, edges, edges[1:], strict=False):
        own = np.unique(study.pattern_probe[start:stop])
        if own.tobytes() in checked:
            continue
        checked.add(own.tobytes())
        advice = "Leave this person out with `drop`."
        if len(own) < needed:
            raise DataError(
                f"Too few distinct probes: participant {name!r} judged {len(own)}, and the model "
                f"needs at least {needed}. {advice}"
            )
        if problem := dependent_cues(probes[own], study.cues):
            raise DataError(f"Among the probes of participant {name!r}, {problem}. {advice}")
    if study.within and np.median(np.diff(study.unit_offsets)) < min(needed, 3):
        raise DataError(
            f"Too few distinct probes: {listing(study.within)} changes almost from trial to trial. "
            "A formula's columns must describe people, or whole stretches of their trials."
        )
    learned = np.array([exemplars.cues.size for exemplars in study.exemplar_sets])
    comparisons = np.diff(study.unit_offsets) * learned[study.unit_set]
    if comparisons.max() > MAX_COMPARISONS:
        raise DataError(
            f"For {study.unit_name(int(comparisons.argmax()))}, probes × exemplars × cues is "
            f"{comparisons.max():,}, past the limit of {MAX_COMPARISONS:,}."
        )
    for place, exemplars in enumerate(study.exemplar_sets):
        if variant.process.name != "rule" and not np.ptp(exemplars.criterion):
            raise DataError(
                f"All exemplars of {study.unit_name(int((study.unit_set == place).argmax()))} "
                f"have the criterion value {exemplars.criterion[0]:g}. At least two must differ."
            )


def study_notes(study: Study) -> list[str]:
    """What limits the reading of any fit to these data."""
    notes = []
    if study.within:
        notes.append(
            f"{listing(study.within)} varies within participants and is treated as a within-person "
            "factor. If separate groups reuse the same ids, add that column to `participant`."
        )
    if differing := study.differing_stimuli:
        notes.append(
            f"The conditions differ in their {' and '.join(differing)}. Alpha depends on the "
            "stimuli, so a contrast between these conditions is descriptive."
        )
    learned = np.concatenate([exemplars.criterion for exemplars in study.exemplar_sets])
    usual = np.concatenate([learned, np.quantile(study.trial_judgment, [0.1, 0.9])])
    values, counts = np.unique(study.trial_judgment, return_counts=True)
    # Noise seldom gives the same outlying value again and again, but a code does.
    reach = np.where(counts >= 3, 1.5, 3.0) * np.ptp(usual)
    far = np.abs(values - (usual.min() + usual.max()) / 2) > reach
    if far.any():
        shown = listing(f"{value:g}" for value in values[far])
        notes.append(
            f"{counts[far].sum()} judgments lie far from all others and were used as they are: "
            f"{shown}. List codes for no response in `missing`; for typing slips, see "
            "noise='student'."
        )
    return notes + _copy_notes(study)


def _copy_notes(study: Study) -> list[str]:
    probe = study.pattern_probe[study.trial_pattern]
    person = study.unit_person[study.trial_unit]
    order = np.lexsort((study.trial_judgment, probe, person))
    rows = np.split(order, np.cumsum(np.bincount(person))[:-1])
    records = [np.column_stack([probe[own], study.trial_judgment[own]]) for own in rows]
    return copy_notes(study.ids, records, lambda place: _is_erratic(study, rows[place]))


def _is_erratic(study: Study, trials: np.ndarray) -> bool:
    """Whether several judgments are slips, which no rule shared by two people would give."""
    probe, judgments = (
        study.pattern_probe[study.trial_pattern[trials]],
        study.trial_judgment[trials],
    )
    distinct = len(np.unique(probe))
    if len(np.unique(np.column_stack([probe, judgments]), axis=0)) - distinct >= _FEWEST_SLIPS:
        return True
    if len(trials) >= 2 * distinct:  # repeated and hardly ever changed
        return False
    cues = study.probes[probe]
    terms = np.column_stack([np.ones(len(cues)), cues])
    first, second = np.triu_indices(cues.shape[1], 1)
    if terms.shape[1] + len(first) + _FEWEST_SLIPS <= distinct:
        terms = np.column_stack([terms, cues[:, first] * cues[:, second]])
    residuals = judgments - terms @ np.linalg.lstsq(terms, judgments)[0]
    is_slip = np.abs(residuals) > study.step / 2 + 1e-6 * np.ptp(study.trial_judgment)
    is_slip &= judgments != study.trial_criterion[trials]
    return bool(is_slip.sum() >= _FEWEST_SLIPS)
