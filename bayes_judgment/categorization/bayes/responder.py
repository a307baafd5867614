"""Simulated responses to one person's stimuli."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayes_judgment.categorization.bayes.bound_draws import KEPT_DRAWS
from bayes_judgment.categorization.bayes.evidence import Evidence
from bayes_judgment.categorization.bayes.observer import Observer
from bayes_judgment.categorization.study import CategorizationStudy


class Responder(NamedTuple):
    """Someone who takes each block's bound, noise and lapse rate at random from `rows`."""

    observer: Observer
    rows: list[np.ndarray]  # `KEPT_DRAWS` for each strategy

    @classmethod
    def from_prior(cls, evidence: Evidence) -> "Responder":
        rows = [own.rows[own.draw(KEPT_DRAWS, evidence.rng)] for own in evidence.nodes]
        return cls(evidence.observer, rows)

    @classmethod
    def new(cls, study: CategorizationStudy, person: int, trials: np.ndarray) -> "Responder":
        """With bounds from the prior, for this person's stimuli."""
        rng = np.random.default_rng(person)
        return cls.from_prior(Evidence.of_block(study, person, trials, rng))

    def keep_to(self, strategy: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(draw, answered trial), with one strategy throughout each draw."""
        node = rng.integers(KEPT_DRAWS, size=len(strategy))
        draw = np.indices((len(strategy), self.observer.answered.sum()))[0]
        return self.observer.respond(self.rows, strategy[draw], node[draw], rng)


def joined_blocks(study: CategorizationStudy, blocks: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each person's (draw, answered trial), from the same for each of the study's units."""
    people = [np.empty((len(blocks[0]), len(each.responses)), np.int8) for each in study.sessions]
    for (person, block), responses in zip(study.units, blocks, strict=True):
        people[person][:, block.trials] = responses
    return [own[:, each.answered] for own, each in zip(people, study.sessions, strict=True)]
