"""Each person's stimuli and responses in time order, cut into blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.keys import MISSING, A
from bayes_judgment.categorization.scale import Scale
from bayes_judgment.data import DataError, Trials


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
    responses: np.ndarray  # 1 for A, 0 for B, -1 for none
    categories: np.ndarray | None  # the correct responses, coded alike
    blocks: list[Block]

    @property
    def answered(self) -> np.ndarray:
        """Which trials have a response."""
        return self.responses != MISSING

    def scale(self, trials: np.ndarray | slice = slice(None), stretch: bool = True) -> Scale:
        """The scale that puts these trials' stimuli between 0 and 100."""
        return Scale.spanning(self.stimuli[trials], self.dimensions, stretch)

    def said_a(self, trials: np.ndarray) -> np.ndarray:
        """Whether each of these trials got response A."""
        return self.responses[trials] == A

    def accuracy(self, trials: np.ndarray) -> dict[str, float]:
        """An ``accuracy`` column for these answered trials; nothing without categories."""
        if self.categories is None:
            return {}
        scored = trials[self.categories[trials] != MISSING]
        right = self.responses[scored] == self.categories[scored]
        return {"accuracy": float(right.mean()) if len(right) else np.nan}


def block_labels(trials: Trials, block: int | Sequence[str]) -> pd.DataFrame:
    """Each row's block: from columns, or by counting off ``block`` trials at a time."""
    if isinstance(block, int):
        return pd.DataFrame({"block": trials.position // block + 1})
    labels = pd.DataFrame({column: np.asarray(trials.table.factor(column)) for column in block})
    for column in block:
        if all(text.isdecimal() and text == str(int(text)) for text in labels[column].unique()):
            labels[column] = pd.to_numeric(labels[column])
    return labels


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
            f"trials, which begin in {trials.table.where(row)}, has one of the two responses. "
            "Check `labels` and `missing`, or leave these trials out with `drop`."
        )


def build_sessions(
    trials: Trials,
    dimensions: tuple[str, ...],
    responses: np.ndarray,
    categories: np.ndarray | None,
    blocks: pd.DataFrame,
    is_blocked: bool,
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
        )
        _refuse_constant_dimensions(session, is_blocked)
        sessions.append(session)
    return sessions


def _in_place(values: np.ndarray, places: np.ndarray, length: int, gap: float) -> np.ndarray:
    session = np.full((length, *values.shape[1:]), gap, dtype=values.dtype)
    session[places] = values
    return session


def _refuse_constant_dimensions(session: Session, is_blocked: bool) -> None:
    for block in session.blocks:
        stimuli = session.stimuli[block.trials]
        for name, values in zip(session.dimensions, stimuli.T, strict=True):
            if values.min() == values.max():
                trials = f"all {len(values)} trials" if len(values) > 1 else "its only trial"
                raise DataError(
                    f"{_who(session.participant, block, is_blocked)} has a constant dimension: "
                    f"{name!r} is {values[0]:g} on {trials} with a response, so no bound can be "
                    "placed on it. Check `dimensions`, or leave these trials out with `drop`."
                )


def _who(participant: str, block: Block, is_blocked: bool) -> str:
    return f"Participant {participant!r}: {block.name if is_blocked else 'the session'}"
