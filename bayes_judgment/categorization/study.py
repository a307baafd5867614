"""What a method of fitting needs to know about a categorization study, and no more."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayes_judgment.categorization.phases import Phases
from bayes_judgment.categorization.sessions import Block, Session
from bayes_judgment.categorization.strategies import Strategy
from bayes_judgment.inference.bayes.priors import Priors
from bayes_judgment.inference.formula import Design


@dataclass(frozen=True, eq=False)
class CategorizationStudy:
    """The checked sessions, a row of `design` for each, and the strategies to compare."""

    sessions: list[Session]
    people: pd.DataFrame  # `participant`, and the formula's columns that differ between people
    design: Design  # of those columns alone
    strategies: list[Strategy]
    priors: Priors
    block_levels: dict[str, list[str]]  # of the block columns whose order the user stated
    changes: tuple[np.ndarray, ...] = ()  # for each session, the places of any known changes
    phases: Phases | None = None  # if the formula has columns that change within people

    @property
    def whole_design(self) -> Design:
        """That of the whole formula."""
        return self.design if self.phases is None else self.phases.design

    def between(self, dimension: str) -> str:
        """The name of a model's dimension, such as "cell", for the between-person design."""
        return f"between_{dimension}" if self.phases else dimension

    @property
    def response_count(self) -> int:
        return self.sessions[0].response_count

    @cached_property
    def participants(self) -> list[str]:
        return [session.participant for session in self.sessions]

    @property
    def strategy_names(self) -> list[str]:
        return [strategy.name for strategy in self.strategies]

    @cached_property
    def longest(self) -> int:
        """The most trials in a session, missed ones included."""
        return max(len(session.responses) for session in self.sessions)

    @cached_property
    def units(self) -> list[tuple[int, Block]]:
        """Every block that was done, with its person's place in `sessions`."""
        return [(i, block) for i, each in enumerate(self.sessions) for block in each.blocks]

    @cached_property
    def blocks(self) -> list[Block]:
        """One example of each block that anyone did: by level or number, or as first met."""
        blocks = list({block.name: block for _, block in self.units}.values())
        stated = self.block_levels
        if any(isinstance(v, str) and c not in stated for c, v in blocks[0].label.items()):
            return blocks

        def place(block: Block) -> list[int]:
            return [stated[c].index(str(v)) if c in stated else v for c, v in block.label.items()]

        return sorted(blocks, key=place)

    @cached_property
    def unit_places(self) -> list[tuple[int, int]]:
        """For each of `units`, its places in `sessions` and in `blocks`."""
        places = {block.name: place for place, block in enumerate(self.blocks)}
        return [(person, places[block.name]) for person, block in self.units]

    @cached_property
    def block_phases(self) -> np.ndarray:
        """The phase of each of `blocks`, or all 0 without phases."""
        found = np.zeros(len(self.blocks), int)
        for (person, block), (_, place) in zip(self.units, self.unit_places, strict=True):
            found[place] = self.phases.of_trials[person][block.trials[0]] if self.phases else 0
        return found

    @property
    def block_axis(self) -> tuple[str, list[str]]:
        """The label and the ticks of a plot's axis over `blocks`."""
        ticks = [", ".join(map(str, block.label.values())) for block in self.blocks]
        return ", ".join(self.blocks[0].label), ticks
