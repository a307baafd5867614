"""What a history of strategies means to a researcher, in a whole session or in one phase."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayes_judgment.categorization.strategies import OnOneDimension, Strategy
from bayes_judgment.categorization.study import CategorizationStudy

COUNTS = ("switches", "switches_within", "switches_between")
#: A switch is placed no more exactly than this. One so near a phase's end is the next phase's.
NEAR_BOUNDARY = 10
MEASURES = ("share", "ends_in", "adopted", "kept_from")

#: A row for each segment, in order: its history, strategy, first trial from 0, and its end.
type Histories = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
#: The steepest fall in the noise of these segments, between these trials.
type Falls = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A study's outcomes. `sharpening` comes last, and only with `drift`."""

    study: CategorizationStudy
    drift: bool = False

    @cached_property
    def relevance_changes(self) -> bool:
        """Whether it does within a session. Rules then keep their axes' names."""
        known = [x.relevant[x.answered] for x in self.study.sessions if x.relevant is not None]
        return any(map(np.ptp, known))

    @cached_property
    def groups(self) -> dict[str, np.ndarray]:
        """Each strategy and some sets of them, as masks (strategy, relevant dimension)."""
        strategies, dimensions = self.study.strategies, len(self.study.sessions[0].dimensions)
        masks = dict(
            zip(self.study.strategy_names, np.eye(len(strategies), dtype=bool), strict=True)
        )
        procedural = np.array([strategy.system == "procedural" for strategy in strategies])
        if procedural.sum() > 1:
            masks.setdefault("procedural", procedural)
        groups = {name: np.tile(mask[:, None], dimensions) for name, mask in masks.items()}
        for dimension in range(dimensions * self.relevance_changes):
            for place, name in enumerate(names_by_role(strategies, dimension)):
                if name not in masks:
                    blank = np.zeros((len(strategies), dimensions), bool)
                    groups.setdefault(name, blank)[place, dimension] = True
        return groups

    @cached_property
    def names(self) -> list[str]:
        own = [f"{measure}_{name}" for name in self.groups for measure in MEASURES]
        return [*COUNTS, *own, *["sharpening"] * self.drift]

    @cached_property
    def longest_phase(self) -> int:
        phases = self.study.phases
        assert phases is not None
        return max(
            int(phases.trials_in(*x).sum()) for x in zip(phases.person, phases.phase, strict=True)
        )

    @property
    def limits(self) -> np.ndarray:
        """(2, outcome) the least and the most that each can be, in a phase if there are any."""
        trials = self.longest_phase if self.study.phases else self.study.longest
        measures = [[0, 1], [0, 1], [1, trials + 1], [1, trials + 1]] * len(self.groups)
        return np.array([[0, trials]] * len(COUNTS) + measures + [[0, np.inf]] * self.drift).T

    def of(
        self,
        person: int,
        histories: Histories,
        phase: int | None = None,
        falls: Falls | None = None,
    ) -> np.ndarray:
        """(history, outcome). In a phase, trials count from its first one.

        A strategy that is never adopted, or not kept, gets the trial after the longest session or
        phase. A switch on a phase's first trial, or just before it, is that phase's.
        """
        session, phases = self.study.sessions[person], self.study.phases
        inside, horizon = np.ones(len(session.responses), bool), self.study.longest
        if phase is not None and phases:
            inside, horizon = phases.trials_in(person, phase), self.longest_phase
            moved = _to_boundaries(phases.of_trials[person], phases.between[person])
            histories = *histories[:2], moved[histories[2]], moved[histories[3]]
        relevant = session.relevant_throughout() * self.relevance_changes
        history, strategy, begins, _ = histories
        source, start, stop = _pieces(histories, np.flatnonzero(np.diff(2 * relevant + inside)) + 1)
        source, start, stop = (each[inside[start]] for each in (source, start, stop))

        system = np.unique([x.system for x in self.study.strategies], return_inverse=True)[1][
            strategy
        ]
        is_switch = (start == begins[source]) & (start > 0)
        history = history[source]
        firsts = np.flatnonzero(np.diff(history, prepend=-1))
        switches = np.bincount(history, is_switch)
        between = np.bincount(history, is_switch & (system[source] != system[source - 1]))
        columns = [switches, switches - between, between]
        so_far = np.append(0, np.cumsum(inside))
        for group in self.groups.values():
            is_used = group[strategy[source], relevant[start]]
            columns += _measures(is_used, so_far[start], so_far[stop], firsts, horizon)
        if self.drift and falls:
            columns.append(np.maximum.reduceat(falls(source, start, stop), firsts))
        return np.column_stack(columns).astype(np.float32)


def names_by_role(strategies: Sequence[Strategy], relevant: int) -> list[str]:
    """The strategies' names, with each rule on one dimension called relevant or irrelevant."""
    return [
        f"{each.stem}_{'relevant' if each.dimension == relevant else 'irrelevant'}"
        if isinstance(each, OnOneDimension)
        else each.name
        for each in strategies
    ]


def _to_boundaries(phase: np.ndarray, between: np.ndarray) -> np.ndarray:
    """Where a switch on each trial is counted. Short phases give up at most a tenth of theirs."""
    moved, starts = np.arange(len(phase) + 1), np.flatnonzero(np.diff(phase)) + 1
    for earlier, start in zip([0, *starts], starts, strict=False):
        end = earlier + np.flatnonzero(~between[earlier:start])[-1] + 1
        moved[end - min(NEAR_BOUNDARY, (end - earlier) // 10) : start] = start
    return moved


def _pieces(histories: Histories, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The segments cut at these trials: each piece's segment, first trial and end."""
    _, _, start, stop = histories
    first, last = np.searchsorted(cuts, start, "right"), np.searchsorted(cuts, stop)
    source = np.repeat(np.arange(len(start)), last - first + 1)
    part = first[source] + np.arange(len(source)) - np.searchsorted(source, source)
    edges = np.concatenate([[0], cuts, [stop.max()]])
    return source, np.maximum(start[source], edges[part]), np.minimum(stop[source], edges[part + 1])


def _measures(
    is_used: np.ndarray, start: np.ndarray, stop: np.ndarray, firsts: np.ndarray, horizon: int
) -> list[np.ndarray]:
    """The `MEASURES` of each history, whose pieces begin at `firsts`."""
    lasts = np.append(firsts[1:], len(start)) - 1
    return [
        np.add.reduceat(is_used * (stop - start), firsts) / stop[lasts],
        is_used[lasts],
        np.minimum.reduceat(np.where(is_used, start, horizon), firsts) + 1,
        np.where(is_used[lasts], np.maximum.reduceat(~is_used * stop, firsts), horizon) + 1,
    ]
