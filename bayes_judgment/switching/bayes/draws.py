"""The PyMC model's rates in NumPy, for draws of its free variables."""

import threading

import numpy as np

from bayes_judgment.inference.bayes.graphs import Batch, Values, as_input
from bayes_judgment.switching.bayes.model import RATES, switching_model
from bayes_judgment.switching.bayes.rates import Rates
from bayes_judgment.switching.bayes.structure import Structure


class RateFunction:
    """Draws are on the first axis of `values`, and of the rates."""

    def __init__(self, structure: Structure) -> None:
        self._rows = structure.rows_of(structure.study.people)
        rows = [as_input(each) for each in self._rows]
        self.model = model = switching_model(structure, rows, as_input)
        self._names = [each.name for each in model.free_RVs]
        self._batch = Batch([*rows, *model.free_RVs], [model[name] for name in RATES])
        self._lock = threading.Lock()  # a PyTensor function keeps its inputs while it runs

    def of_everyone(self, values: Values) -> Rates:
        """With people on the second axis."""
        return self._at(values, self._rows)

    def of_person(self, values: Values, person: int) -> Rates:
        if "person_effect" in values:
            values = values | {"person_effect": values["person_effect"][:, [person]]}
        return self._at(values, [each[[person]] for each in self._rows]).at(np.s_[:, 0])

    def of_newcomer(
        self, values: Values, rows: list[np.ndarray], rng: np.random.Generator
    ) -> Rates:
        """Of a new person in each draw, who has these rows of the formula."""
        if "person_effect" in values:
            values = values | {"person_effect": rng.normal(0, values["person_spread"][:, None])}
        return self._at(values, rows).at(np.s_[:, 0])

    def _at(self, values: Values, rows: list[np.ndarray]) -> Rates:
        repeated = [np.repeat(each[None], draw_count(values), axis=0) for each in rows]
        with self._lock:
            return Rates(*self._batch(*repeated, *(values[name] for name in self._names)))


def draw_count(values: Values) -> int:
    return len(next(iter(values.values())))


def take(values: Values, draws: np.ndarray | slice) -> Values:
    return {name: each[draws] for name, each in values.items()}


def spread_out(values: Values, number: int) -> Values:
    """So many draws, as far apart in the chains as they can be."""
    return take(values, np.arange(number) * draw_count(values) // number)
