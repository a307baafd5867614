"""Equation 2 as one Op, for attention that differs between people.

Each person then has a similarity of their own for every probe and exemplar, and PyTensor's loops
over them would take two thirds of a gradient.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from pytensor.gradient import disconnected_type

from bayes_judgment.inference.bayes.kernel_op import KernelOp
from bayes_judgment.judgment.array_math import weighted_sum
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.processes.base import Features, Stimuli
from bayes_judgment.judgment.processes.blend import TwoModules
from bayes_judgment.judgment.processes.exemplar import Exemplar
from bayes_judgment.runtime.compiling import njit

_FARTHEST, _HALVINGS = 40.0, 6
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def _average(distance: np.ndarray, criterion: np.ndarray, count: np.ndarray) -> tuple[Any, ...]:
    # Probes are the inner loop throughout, which lets the processor take several at once.
    units, (sets, exemplars, probes) = len(distance), count.shape
    expected, slope = np.zeros((units, probes)), np.empty((units, exemplars, probes))
    apart, nearest, total = distance.reshape(slope.shape), np.empty(probes), np.empty(probes)
    for u in range(units):
        own = u % sets
        for p in range(probes):
            nearest[p], total[p] = np.inf, 0.0
        for e in range(exemplars):
            for p in range(probes):
                nearest[p] = min(nearest[p], apart[u, e, p])
        for e in range(exemplars):
            for p in range(probes):  # exp(-distance), as the library's takes one value at a time
                small, similar = max(nearest[p] - apart[u, e, p], -_FARTHEST) / 2**_HALVINGS, 0.0
                for coefficient in _TAYLOR:
                    similar = similar * small + coefficient
                for _ in range(_HALVINGS):
                    similar *= similar
                slope[u, e, p] = similar
            for p in range(probes):
                expected[u, p] += slope[u, e, p] * criterion[own, e, p]
                total[p] += slope[u, e, p] * count[own, e, p]
        for p in range(probes):
            total[p] = 1 / total[p]
            expected[u, p] *= total[p]
        for e in range(exemplars):
            for p in range(probes):
                gap = expected[u, p] * count[own, e, p] - criterion[own, e, p]
                slope[u, e, p] *= gap * total[p]
    return expected, slope


class SimilarityAverage(KernelOp):
    """The criterion averaged by exp(-distance), and the slope of that in each distance.

    `distance` is shaped (unit, exemplar × probe). The others have one set, or one for each unit.
    """

    kernel = staticmethod(_average)
    gufunc_signature = "(u,n),(g,e,p),(g,e,p)->(u,p),(u,e,p)"

    def connection_pattern(self, node: Any) -> list[list[bool]]:
        return [[True, False], [False, False], [False, False]]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        by_distance = (cotangents[0][:, None] * outputs[1]).reshape(inputs[0].shape)
        return [by_distance, disconnected_type(), disconnected_type()]


class _CompiledExemplar(Exemplar):
    def features(self, stimuli: Stimuli) -> Features:
        usual = super().features(stimuli)
        gaps = usual["squares" if stimuli.is_euclidean else "differences"].swapaxes(-2, -3)
        shape = (-1, *gaps.shape[-3:-1])
        by_probe = {
            f"{name}_by_probe": np.broadcast_to(usual[name].mT, gaps.shape[:-1]).reshape(shape)
            for name in ("criterion", "count")
        }
        return usual | by_probe | {"gaps": gaps.reshape(*gaps.shape[:-3], -1, gaps.shape[-1])}

    def expected(self, probe: Any, person: Any) -> Any:
        s, attention = self.s_and_attention(probe, person)
        steepness = -np.log(s + 1e-300)
        if hasattr(probe, "squares"):
            distance = steepness * np.sqrt(weighted_sum(probe.gaps, attention) + 1e-24)
        else:
            distance = weighted_sum(probe.gaps, steepness[..., None] * attention)
        average: Any = SimilarityAverage()
        return average(distance, probe.criterion_by_probe, probe.count_by_probe)[0]


def with_compiled_average(spec: Specification) -> Specification:
    """The same model, with this Op wherever it applies."""
    variant, process = spec.variant, spec.process
    if not isinstance(process, TwoModules) or process.exemplar.attention == "equal":
        return spec
    exemplar = _CompiledExemplar(variant.attention, variant.s_max, len(spec.study.cues))
    return replace(spec, variant=replace(variant, process=type(process)(exemplar)))
