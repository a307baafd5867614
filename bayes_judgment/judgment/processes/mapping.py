"""The mapping model (von Helversen & Rieskamp, 2008), which has no parameter to fit."""

import numpy as np

from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.distances import level_step
from bayes_judgment.judgment.processes.base import Stimuli

#: A continuous cue is cut into so many groups, which hold equally many of the exemplars.
GROUPS = 3


def _scores(stimuli: Stimuli, all_stimuli: Floats) -> Floats:
    """The cues of the exemplars and then of the probes, as whole numbers."""
    columns = []
    for values, learned, shown in zip(
        np.vstack([stimuli.exemplars, stimuli.probes]).T,
        stimuli.exemplars.T,
        all_stimuli.T,
        strict=True,
    ):
        if step := level_step(shown):
            columns.append(np.round((values - shown.min()) / step))
        else:
            columns.append(np.digitize(values, np.quantile(learned, np.arange(1, GROUPS) / GROUPS)))
    return np.column_stack(columns)


def mapping_judgments(stimuli: Stimuli, all_stimuli: Floats) -> Floats:
    """The median criterion of the exemplars whose cues have the same sum as the probe's.

    Each cue is signed by its direction among the exemplars. A sum that no exemplar has gets the
    mean of the next lower and the next higher sum's answers. `all_stimuli` show each cue's levels.
    """
    exemplars, criterion = stimuli.exemplars, stimuli.criterion
    covariance = (criterion - criterion.mean()) @ (exemplars - exemplars.mean(axis=0))
    has_direction = np.abs(covariance) > 1e-9 * np.ptp(criterion) * np.ptp(all_stimuli, axis=0)
    sums = _scores(stimuli, all_stimuli) @ (np.sign(covariance) * has_direction)
    learned, asked = np.split(sums, [len(criterion)])
    known = np.unique(learned)
    medians = np.array([np.median(criterion[learned == each]) for each in known])
    lower = (np.searchsorted(known, asked, "right") - 1).clip(0)
    higher = np.searchsorted(known, asked, "left").clip(max=len(known) - 1)
    return (medians[lower] + medians[higher]) / 2
