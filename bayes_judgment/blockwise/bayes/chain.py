"""The sum over every sequence of strategies that a person could use in their blocks."""

from typing import Any

import numpy as np
from pytensor.gradient import grad_undefined

from bayes_judgment.categorization.bayes.nodes import choose
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.inference.bayes.kernel_op import KernelOp
from bayes_judgment.runtime.compiling import njit


def steps_of_units(study: CategorizationStudy) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's person, and its place among that person's blocks in time."""
    steps = [np.arange(len(session.blocks)) for session in study.sessions]
    return np.array([person for person, _ in study.units]), np.concatenate(steps)


def by_step(study: CategorizationStudy, of_units: np.ndarray) -> np.ndarray:
    """(person, step, ...), with zeros after a person's last block."""
    person, step = steps_of_units(study)
    table = np.zeros((len(study.sessions), step.max() + 1, *of_units.shape[1:]), of_units.dtype)
    table[person, step] = of_units
    return table


def scaled_evidence(study: CategorizationStudy, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(person, step, strategy) over the best strategy's, and the log of what that drops."""
    table = by_step(study, logs)
    best = table.max(axis=-1, keepdims=True)
    return np.exp(table - best), best.sum(axis=(1, 2))


@njit(cache=True, nogil=True, error_model="numpy")
def sum_over_sequences(
    transition: np.ndarray, evidence: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each person's log-likelihood, and its gradient by `transition` (person, step, from, to).

    Every row of the first step holds the chances of the first strategy.
    """
    people, steps, count = evidence.shape
    values, slopes = np.zeros(people), np.zeros(transition.shape)
    forward, backward, scale = np.empty((steps + 1, count)), np.empty((2, count)), np.empty(steps)
    for p in range(people):
        for k in range(count):
            forward[0, k], backward[0, k] = k == 0, 1.0
        for t in range(steps):
            scale[t] = 0.0
            for k in range(count):
                total = 0.0
                for j in range(count):
                    total += forward[t, j] * transition[p, t, j, k]
                forward[t + 1, k] = total * evidence[p, t, k]
                scale[t] += forward[t + 1, k]
            for k in range(count):
                forward[t + 1, k] /= scale[t]
            values[p] += np.log(scale[t])
        for t in range(steps - 1, -1, -1):
            for k in range(count):
                backward[1, k], backward[0, k] = backward[0, k] * evidence[p, t, k] / scale[t], 0.0
            for j in range(count):
                for k in range(count):
                    slopes[p, t, j, k] = forward[t, j] * backward[1, k]
                    backward[0, j] += transition[p, t, j, k] * backward[1, k]
    return values, slopes


class SumOverSequences(KernelOp):
    kernel = staticmethod(sum_over_sequences)
    gufunc_signature = "(p,t,k,k),(p,t,k)->(p),(p,t,k,k)"

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        return [cotangents[0][:, None, None, None] * outputs[1], grad_undefined(self, 1, inputs[1])]


def pair_probabilities(transition: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """(draw, person, step, from, to) after seeing the evidence, for draws of `transition`."""
    draws = (np.array(each, order="C") for each in transition)
    return np.array([each * sum_over_sequences(each, evidence)[1] for each in draws])


def draw_sequences(pairs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(..., step) strategies, from the chances (..., step, from, to) of each pair."""
    flat = pairs.reshape(-1, *pairs.shape[-3:])
    used = [np.zeros(len(flat), int)]
    for step in range(flat.shape[1]):
        used.append(choose(flat[np.arange(len(flat)), step, used[-1]], rng))
    return np.stack(used[1:], axis=-1).reshape(pairs.shape[:-2])
