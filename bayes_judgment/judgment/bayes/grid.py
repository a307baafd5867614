"""People by probes: the table over which the model computes expected judgments."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayes_judgment.data import DataError
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.processes.base import Stimuli

MAX_COMPARISONS = 50_000_000
# Columns that everyone shares allow matrix products, which are worth this much padding.
_MOST_PADDING = 3


@dataclass(frozen=True, eq=False)
class ProbeGrid:
    """A row for each unit, and a column for each probe.

    If few probes occur, every row has them all, and `stimuli` has no axis for the units. Otherwise
    each row has its unit's own probes. Places that were not judged have a `count` of 0.
    """

    study: Study
    stimuli: Stimuli
    pattern_column: np.ndarray

    @classmethod
    def of(cls, study: Study, by_cue: bool = False) -> "ProbeGrid":
        """`by_cue` says that each cue's distance is weighed on its own."""
        most = int(np.diff(study.unit_offsets).max())
        exemplars = max(len(learned.criterion) for learned in study.exemplar_sets)
        size = len(study.units) * most * exemplars * (len(study.cues) if by_cue else 1)
        if size > MAX_COMPARISONS:
            raise DataError(
                f"The Bayesian fit would compare {size:,} probes and exemplars at each step "
                "(people x probes x exemplars, x cues unless attention is equal). "
                f"Its limit is {MAX_COMPARISONS:,}."
            )
        keys = study.unit_set[study.pattern_unit] * len(study.probes) + study.pattern_probe
        distinct, column = np.unique(keys, return_inverse=True)
        if len(distinct) <= _MOST_PADDING * most:
            sets, probes = np.divmod(distinct, len(study.probes))
        else:
            column = np.arange(len(keys)) - study.unit_offsets[study.pattern_unit]
            sets = study.unit_set[:, None]
            probes = np.repeat(study.pattern_probe[study.unit_offsets[:-1], None], most, axis=1)
            probes[study.pattern_unit, column] = study.pattern_probe
        filled = []
        for learned in study.exemplar_sets:
            count = np.arange(exemplars) < len(learned.criterion)
            places = np.arange(exemplars) * count
            filled.append((learned.cues[places], learned.criterion[places], count.astype(float)))
        cues, criterion, count = (np.array(part)[sets] for part in zip(*filled, strict=True))
        return cls(
            study,
            Stimuli(
                study.probes[probes],
                cues,
                criterion,
                count,
                study.cue_unit,
                study.metric.is_euclidean,
            ),
            column,
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.study.units), self.stimuli.probes.shape[-2]

    @property
    def width(self) -> int:
        """The most values that the model holds at once for one draw."""
        return max(self.count.size * self.stimuli.count.shape[-1], len(self.study.trial_pattern))

    def laid_out(self, pattern_values: np.ndarray) -> np.ndarray:
        """From a value for each pattern to the grid, with 0 elsewhere."""
        table = np.zeros(self.shape)
        table[self.study.pattern_unit, self.pattern_column] = pattern_values
        return table

    @cached_property
    def count(self) -> np.ndarray:
        """How often each place was judged."""
        return self.laid_out(self.study.pattern_count)

    @cached_property
    def trial_place(self) -> np.ndarray:
        """Each trial's place in the flattened grid."""
        study = self.study
        return (study.pattern_unit * self.shape[1] + self.pattern_column)[study.trial_pattern]

    @cached_property
    def trial_criteria(self) -> np.ndarray:
        """(trial, exemplar): the criterion values that each trial's judge has learned."""
        exemplars = self.stimuli.criterion.shape[-1]
        on_grid = np.broadcast_to(self.stimuli.criterion, (*self.shape, exemplars))
        return on_grid.reshape(-1, exemplars)[self.trial_place]
