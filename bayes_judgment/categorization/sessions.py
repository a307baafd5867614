"""Each person's stimuli and responses in time order, cut into blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.keys import MISSING, A
from bayes_judgment.categorization.scale import Exemplars, Scale
from bayes_judgment.data import DataError, Trials
from bayes_judgment.inference.columns import free_name


@dataclass(frozen=True, eq=False)
class Block:
    """Trials that are fitted together."""

    label: dict[str, Any]  # the block's value in each block column
    trials: np.ndarray  # the places in the session, from 0, of those with a response

    @property
    def name(self) -> str:
        """Such as ``day 2, block 3``."""
        return ", ".join(f"{column} {value}" for column, value in self.label.items())


@dataclass(frozen=True, eq=False)
class Session:
    """One person's trials. A missed or dropped trial keeps its place, with no stimulus (NaN)."""

    participant: str
    dimensions: tuple[str, ...]
    stimuli: np.ndarray  # trials × dimensions, in the user's units
    responses: np.ndarray  # coded as `codes_for` says, and -1 for none
    categories: np.ndarray | None  # the correct responses, coded alike
    blocks: list[Block]
    response_count: int = 2
    relevant: np.ndarray | None = None  # each trial's relevant dimension, if that is known

    @property
    def answered(self) -> np.ndarray:
        """Which trials have a response."""
        return self.responses != MISSING

    def scale(self, trials: np.ndarray | slice = slice(None), stretch: bool = True) -> Scale:
        """The scale that puts these trials' stimuli between 0 and 100."""
        stimuli = self.stimuli[trials]
        scale = Scale.spanning(stimuli, self.dimensions, stretch)
        if self.relevant is not None:
            scale = replace(scale, relevant=int(self.relevant[trials].max()))
        return replace(scale, exemplars=self._exemplars(trials))

    def _exemplars(self, trials: np.ndarray | slice) -> Exemplars | None:
        """These trials or, for a test that has no correct answers, all that came before."""
        if self.categories is None:
            return None
        places = np.arange(len(self.categories))[trials]
        are_earlier = bool((self.categories[places] == MISSING).all())
        places = np.arange(places[0]) if are_earlier else places
        known = places[self.categories[places] != MISSING]
        return Exemplars(self.stimuli[known], self.categories[known], are_earlier)

    def relevant_throughout(self) -> np.ndarray:
        """Each trial's relevant dimension, or 0. A missed trial has that of the one before."""
        if self.relevant is None:
            return np.zeros(len(self.responses), int)
        known = pd.Series(self.relevant).where(self.answered)
        return known.ffill().bfill().to_numpy(int)

    def choices(self, trials: np.ndarray) -> np.ndarray:
        """The responses as `Strategy.fit` takes them: of two, True for A; of more, their codes."""
        responses = self.responses[trials]
        return responses == A if self.response_count == 2 else responses.astype(np.int64)

    def accuracy(self, trials: np.ndarray) -> dict[str, float]:
        """An ``accuracy`` column for these answered trials; nothing without categories."""
        if self.categories is None:
            return {}
        scored = trials[self.categories[trials] != MISSING]
        right = self.responses[scored] == self.categories[scored]
        return {"accuracy": float(right.mean()) if len(right) else np.nan}


def block_labels(trials: Trials, columns: Sequence[str], size: int | None) -> pd.DataFrame:
    """Each row's block: by these columns, and within them by counting off ``size`` trials."""
    labels = pd.DataFrame({column: np.asarray(trials.table.factor(column)) for column in columns})
    for column in columns:
        if all(text.isdecimal() and text == str(int(text)) for text in labels[column].unique()):
            labels[column] = pd.to_numeric(labels[column])
    if size is None:
        return labels
    position = pd.Series(trials.position)
    if columns:
        position -= position.groupby([trials.person, *map(labels.get, columns)]).transform("min")
    return labels.assign(**{free_name("block", columns): position // size + 1})


def refuse_empty_blocks(
    trials: Trials, blocks: pd.DataFrame, answered: np.ndarray, is_blocked: bool
) -> None:
    """A block with trials and no response cannot be fitted, and must not vanish unseen."""
    keys = [trials.person, *(blocks[column] for column in blocks)]
    empty = ~pd.Series(answered).groupby(keys).transform("any").to_numpy()
    if empty.any():
        row = int(empty.argmax())
        block = Block(blocks.iloc[row].to_dict(), np.empty(0))
        raise DataError(
            f"{_who(trials.ids[trials.person[row]], block, is_blocked)} is empty: none of its "
            f"trials, which begin in {trials.table.where(row)}, has one of the responses. "
            "Check `labels` and `missing`, or leave these trials out with `drop`."
        )


def build_sessions(
    trials: Trials,
    dimensions: tuple[str, ...],
    responses: np.ndarray,
    categories: np.ndarray | None,
    blocks: pd.DataFrame,
    is_blocked: bool,
    response_count: int,
    relevant: np.ndarray | None,
) -> list[Session]:
    """Sessions from rows that all have a response."""
    stimuli = np.column_stack([trials.table.numbers(column) for column in dimensions])
    block_of_row = blocks.groupby(list(blocks), sort=False).ngroup().to_numpy()
    labels = blocks.drop_duplicates().to_dict("records")
    sessions = []
    for who, length, rows in zip(trials.ids, trials.lengths, trials.slices(), strict=True):
        places, own_blocks = trials.position[rows], block_of_row[rows]
        session = Session(
            who,
            dimensions,
            _in_place(stimuli[rows], places, length, np.nan),
            _in_place(responses[rows], places, length, MISSING),
            None if categories is None else _in_place(categories[rows], places, length, MISSING),
            [Block(labels[each], places[own_blocks == each]) for each in pd.unique(own_blocks)],
            response_count,
            None if relevant is None else _in_place(relevant[rows], places, length, MISSING),
        )
        _refuse_constant_dimensions(session, is_blocked)
        sessions.append(session)
    return sessions


def _in_place(values: np.ndarray, places: np.ndarray, length: int, gap: float) -> np.ndarray:
    session = np.full((length, *values.shape[1:]), gap, dtype=values.dtype)
    session[places] = values
    return session


def _refuse_constant_dimensions(session: Session, is_blocked: bool) -> None:
    """A dimension may be constant in a block, if it varies in the session and another one does."""
    whole = Block({}, np.flatnonzero(session.answered))
    for block in [whole, *session.blocks]:
        stimuli = session.stimuli[block.trials]
        is_constant = np.ptp(stimuli, axis=0) == 0
        if is_constant.any() if block is whole else is_constant.all():
            place = int(is_constant.argmax())
            trials = f"all {len(stimuli)} trials" if len(stimuli) > 1 else "its only trial"
            raise DataError(
                f"{_who(session.participant, block, is_blocked and block is not whole)} has a "
                f"constant dimension: {session.dimensions[place]!r} is {stimuli[0, place]:g} on "
                f"{trials} with a response, so no bound can be placed on it. Check `dimensions`, "
                "or leave these trials out with `drop`."
            )


def _who(participant: str, block: Block, is_blocked: bool) -> str:
    return f"Participant {participant!r}: {block.name if is_blocked else 'the session'}"
