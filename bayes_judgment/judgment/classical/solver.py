"""Least squares for units that share their probes and exemplars, in the user's units."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.classical.bounds import Bounds
from bayes_judgment.judgment.classical.cue_attention import fit_cue_attention
from bayes_judgment.judgment.classical.equal_attention import fit_equal_attention, s_grid
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.exemplar import Exemplar

_LARGEST_RATE = 690.0  # -ln s, just short of underflow
# How many of the best screened points are refined, per searched value and at most.
_REFINED_EACH, _REFINED_MOST, _REFINED_QUICKLY = 24, 96, 8

type Problem = tuple[Floats, Floats, Floats, Floats, Floats]


@dataclass(frozen=True)
class Solution:
    """Each row's parameters, and the weighted sum of squares of its pattern means."""

    parameters: ParameterValues
    misfit: Floats

    def adopt(self, rows: np.ndarray, other: Solution, chosen: np.ndarray) -> None:
        """Overwrite `rows` with the `chosen` rows of another solution."""
        self.misfit[rows] = other.misfit[chosen]
        for name, values in vars(self.parameters).items():
            values[rows] = getattr(other.parameters, name)[chosen]


@cache
def _screening_set(width: int) -> tuple[Floats, np.ndarray]:
    """Even points in the unit cube, and each one's nearest neighbours."""
    from scipy.spatial import KDTree
    from scipy.stats import qmc

    points = qmc.Sobol(width, rng=0).random_base2(min(7 + width, 10))
    # A share of the points lies on the faces, where bounded optima often are.
    points = np.clip(1.1 * points - 0.05, 0, 1)
    return points, np.ascontiguousarray(KDTree(points).query(points, k=3)[1][:, 1:])


class Solver:
    """Fits rows of mean judgments of one unit's probes, on cues and judgments of range 1."""

    def __init__(self, study: Study, attention: str, bounds: Bounds, unit: int) -> None:
        self.stimuli = stimuli = study.stimuli(unit)
        probes = stimuli.probes
        self.attention, self.bounds = attention, bounds
        self.zero, self.reach = study.trial_judgment.min(), np.ptp(study.trial_judgment)
        self.span = np.ptp(study.probes, axis=0)
        self.x = np.column_stack([np.ones(len(probes)), (probes - bounds.origin) / self.span])
        self.box = np.column_stack([bounds.level - self.zero, bounds.w * self.span]) / self.reach
        self.criterion = (stimuli.criterion - self.zero) / self.reach
        self.differences = Exemplar("tied").features(replace(stimuli, is_euclidean=False))[
            "differences"
        ]
        self.steps = self.differences / study.cue_unit
        excess = Exemplar().features(stimuli)["distance"]
        self.distances, index = np.unique(excess.round(12), return_inverse=True)
        self.index = index.reshape(excess.shape)
        self.grid = s_grid(*bounds.s, self.distances[1] if len(self.distances) > 1 else 1.0)

    def rule(self, means: Floats, counts: Floats) -> Solution:
        """The rule module alone."""
        return self._equal(means, counts, np.ones(2), self.grid[-1:])

    def solve(
        self,
        means: Floats,
        counts: Floats,
        alpha: Floats,
        starts: tuple[ParameterValues, ...] = (),
        quick: bool = False,
    ) -> Solution:
        """The best fit with α within `alpha`: one (low, high), or one per row.

        Where attention differs between cues, the search also sets out from `starts`, and a
        `quick` one sets out from fewer other points.
        """
        if self.attention == "equal":
            return self._equal(means, counts, alpha, self.grid)
        refined = _REFINED_QUICKLY if quick else min(_REFINED_EACH * len(self.span), _REFINED_MOST)
        search = self._tied if self.attention == "tied" else self._free
        return search(means, counts, alpha, starts, refined)

    def _problem(self, means: Floats, counts: Floats, alpha: Floats, columns: int) -> Problem:
        """The kernels' first arguments, with so many of the rule's columns solved linearly."""
        box = np.empty((2, len(means), columns + 1))
        box[:, :, :-1] = self.box[:, None, :columns]
        box[:, :, -1] = np.atleast_2d(alpha).T
        y = np.ascontiguousarray((means - self.zero) / self.reach)
        x = np.ascontiguousarray(self.x[:, :columns])
        return x, y, np.array(counts, dtype=float, order="C"), box[0], box[1]

    def _solution(
        self, raw: Floats, problem: Problem, s: Floats, attention: Floats | None = None
    ) -> Solution:
        low, high = problem[3:]
        last = low.shape[1] - 1
        scaled = np.clip(raw[:, :last] / raw[:, last, None], low[:, :-1], high[:, :-1])
        tied = last == 1
        w = raw[:, 2:-1] if tied else scaled[:, 1:] * self.reach / self.span
        alpha = np.clip(np.where(raw[:, last] < 1e-12, 0, raw[:, last]), low[:, -1], high[:, -1])
        w0 = self.zero + self.reach * scaled[:, 0] - w @ self.bounds.origin
        parameters = ParameterValues(alpha=alpha, s=s, sigma=np.zeros(len(raw)), w0=w0, w=w)
        if attention is not None:
            parameters.attention = attention
        return Solution(parameters, raw[:, -1] * self.reach**2)

    def _equal(self, means: Floats, counts: Floats, alpha: Floats, grid: Floats) -> Solution:
        problem = self._problem(means, counts, alpha, self.x.shape[1])
        raw = fit_equal_attention(*problem, self.distances, self.index, self.criterion, grid)
        return self._solution(raw, problem, raw[:, -2])

    def _tied(
        self,
        means: Floats,
        counts: Floats,
        alpha: Floats,
        starts: tuple[ParameterValues, ...],
        refined: int,
    ) -> Solution:
        # Similarity changes most with small weights, so the candidates are denser near zero.
        size, usual = 3 / self.span, self.reach / self.span
        low, high = self.bounds.w
        plausible = [np.minimum(-usual, high - usual), np.maximum(usual, low + usual)]
        ends = np.arcsinh(np.clip(plausible, low, high) / size)
        points, neighbours = _screening_set(len(size))
        candidates = np.clip(size * np.sinh(ends[0] + points * (ends[1] - ends[0])), low, high)
        rule = self.rule(means, counts).parameters.w
        guesses = np.stack([rule, 2 * rule, rule / 4, *(start.w for start in starts)], axis=1)
        problem = self._problem(means, counts, alpha, 1)
        raw = fit_cue_attention(
            *problem,
            self.differences,
            self.criterion,
            np.ascontiguousarray(self.x[:, 1:] * self.span / self.reach),
            True,
            self.stimuli.is_euclidean,
            np.array([low, high, size]),
            candidates,
            neighbours,
            np.ascontiguousarray(np.clip(guesses, low, high)),
            refined,
        )
        return self._solution(raw, problem, np.zeros(len(raw)))

    def _free(
        self,
        means: Floats,
        counts: Floats,
        alpha: Floats,
        starts: tuple[ParameterValues, ...],
        refined: int,
    ) -> Solution:
        def rate(s: Floats) -> Floats:
            return -np.log(np.maximum(s, np.exp(-_LARGEST_RATE)))

        cues = len(self.span)
        high_rate, low_rate = rate(np.array(self.bounds.s))
        box = np.array([[0.0] * cues + [low_rate], [1.0] * cues + [high_rate], [0.3] * cues + [1]])
        points, neighbours = _screening_set(cues + 1)
        candidates = points**2
        candidates[:, -1] = low_rate + candidates[:, -1] * min(high_rate - low_rate, 15)
        equal = rate(self._equal(means, counts, alpha, self.grid).parameters.s)
        even = np.full((len(means), cues), 0.5)
        guesses = [np.column_stack([even, r]) for r in (equal, np.minimum(equal, low_rate + 2))]
        guesses += [np.column_stack([p.attention / cues, rate(p.s)]) for p in starts]
        problem = self._problem(means, counts, alpha, cues + 1)
        raw = fit_cue_attention(
            *problem,
            self.steps,
            self.criterion,
            np.zeros((0, cues)),
            False,
            self.stimuli.is_euclidean,
            box,
            candidates,
            neighbours,
            np.stack(guesses, axis=1),
            refined,
        )
        shares = raw[:, -2 - cues : -2]
        shares = np.where(shares.any(axis=1, keepdims=True), shares, 1.0)
        s = np.clip(np.exp(-raw[:, -2]), *self.bounds.s)
        return self._solution(raw, problem, s, shares / shares.mean(axis=1, keepdims=True))
