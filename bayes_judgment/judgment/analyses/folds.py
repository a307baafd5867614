"""Cross-validation that leaves out whole probes, with all their repeats, for everyone at once."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, check_names
from bayes_judgment.inference.columns import beside, leading
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Study

_MOST_SINGLE_PROBES, _USUAL_FOLDS = 16, 10


def _without(study: Study, is_left_out: np.ndarray) -> Study:
    """Less some patterns. The stimuli stay, and with them the units of distance."""
    kept, trials = ~is_left_out, ~is_left_out[study.trial_pattern]
    if lost := set(range(len(study.units))) - set(study.pattern_unit[kept]):
        raise DataError(f"A fold leaves {study.unit_name(min(lost))} no probe. Use more `folds`.")
    return replace(
        study,
        pattern_unit=study.pattern_unit[kept],
        pattern_probe=study.pattern_probe[kept],
        trial_pattern=(np.cumsum(kept) - 1)[study.trial_pattern[trials]],
        trial_judgment=study.trial_judgment[trials],
        trial_criterion=study.trial_criterion[trials],
        known_step=study.step,
    )


def probe_folds(study: Study, by: str, folds: int | None) -> Iterator[tuple[Study, np.ndarray]]:
    """Each fold's study to fit, and which patterns it lacks. Equal probes give equal folds."""
    check_names([by], ["probe"], "unit to leave out")
    probes = len(study.probes)
    if folds is None:
        folds = probes if probes <= _MOST_SINGLE_PROBES else _USUAL_FOLDS
    if not (isinstance(folds, Integral) and 2 <= folds <= probes):
        raise DataError(f"`folds` must be from 2 to the number of probes, {probes}, not {folds!r}.")
    pattern_fold = (np.random.default_rng(0).permutation(probes) % folds)[study.pattern_probe]
    for fold in range(folds):
        yield _without(study, pattern_fold == fold), pattern_fold == fold


def score_table(study: Study, pattern_scores: Floats) -> pd.DataFrame:
    """Each unit's `log_score`, summed over its `n` judgments."""
    scores = np.bincount(study.pattern_unit, pattern_scores)
    return beside(leading(study.units), {"log_score": scores, "n": np.bincount(study.trial_unit)})
