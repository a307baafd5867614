"""A pilot's fit, and the part of it that a plan starts from."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from bayes_judgment.data import DataError
from bayes_judgment.inference.formula import Design
from bayes_judgment.loading import load, model_class
from bayes_judgment.planning.conditions import cells_named
from bayes_judgment.results.fit import Fit


class PilotValues(NamedTuple):
    """A design's arguments, and what the report should add about them."""

    arguments: dict[str, Any]
    caveats: dict[str, str]


@dataclass(frozen=True)
class Pilot:
    """A checked fit. A unit is a person in one within-person cell."""

    fit: Any
    condition: Any

    @classmethod
    def of(cls, fit: Any, kind: str, condition: Any) -> Self:
        if isinstance(fit, str | os.PathLike):
            fit = load(fit)
        title = model_class(kind).title
        if not isinstance(fit, Fit) or fit.model.kind != kind:
            given = f"a fit of {fit.model.title}" if isinstance(fit, Fit) else type(fit).__name__
            raise DataError(f"The pilot must be a fit of {title}, or the path of one; got {given}.")
        if not fit.converged:
            raise DataError("The pilot's fit has not converged. Fit it again with more draws.")
        return cls(fit, condition)

    def chosen(self, design: Design) -> np.ndarray:
        """Which of the units behind the pilot's design are in the condition."""
        if self.condition is None:
            return np.ones(len(design.unit_cell), bool)
        if not design.factors:
            raise DataError("The pilot's formula has no conditions to choose from.")
        cells = design.cells.to_numpy()[design.unit_cell]
        return cells_named(self.condition, cells, "condition of the pilot:")

    def in_words(self) -> str:
        kind = "Bayesian" if self.fit.method == "bayes" else "classical"
        part = "all conditions" if self.condition is None else f"the condition {self.condition}"
        people = len(self.fit.model.trials.ids)
        return f"a {kind} {self.fit.model.title} fit of {people} people; {part}"


def rounded(value: Any) -> Any:
    """To four digits, so that the same pilot gives the same design on another computer."""
    return [rounded(each) for each in value] if np.ndim(value) else float(f"{value:.4g}")
