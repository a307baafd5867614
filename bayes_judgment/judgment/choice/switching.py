"""The mixture by maximum likelihood, since least squares could not tell it from the blend."""

from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.classical.bounds import Bounds
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.exemplar import Exemplar
from bayes_judgment.judgment.processes.mixture import Mixture

_NUDGE, _LEAST_S = 1e-6, 1e-12


class Switcher:
    """One unit. A point holds α, σ, the rule's level and weights, and any log s and attention."""

    def __init__(
        self, study: Study, attention: str, bounds: Bounds, floor: float, unit: int
    ) -> None:
        trials, cues = study.trial_unit == unit, len(study.cues)
        self._cues, self._origin, self._judgments = (
            study.cues,
            bounds.origin,
            study.trial_judgment[trials],
        )
        self._place = study.trial_pattern[trials] - study.unit_offsets[unit]
        self._process = Mixture(Exemplar(attention, cues=cues))
        self._probe = SimpleNamespace(**self._process.features(study.stimuli(unit)))
        log_s = np.log(np.clip(bounds.s, _LEAST_S, 1))
        memory = [log_s] * (attention != "tied") + [np.array([1e-9, cues])] * cues * (
            attention == "free"
        )
        # Without a floor, two perfectly fitted halves would have an infinite likelihood.
        limits = [bounds.alpha, np.maximum(bounds.sigma, floor), bounds.level, *bounds.w.T, *memory]
        spread = study.trial_judgment.std()
        self._unit = np.r_[1, spread, spread, spread / np.ptp(study.probes, axis=0)]
        self._unit = np.append(self._unit, np.full(len(memory), 3.0))
        self._limits = np.array(limits) / self._unit[:, None]

    def _person(self, points: Floats) -> ParameterValues:
        alpha, sigma, level = points[:, :3].T
        w, log_s, shares = np.split(points[:, 3:], len(self._cues) + np.arange(2), axis=1)
        return ParameterValues(
            alpha=alpha,
            sigma=sigma,
            w0=level - w @ self._origin,
            w=w,
            s=np.exp(log_s.sum(axis=1)),
            attention=len(self._cues) * shares / shares.sum(axis=1, keepdims=True),
        )

    def _nll(self, points: Floats) -> Floats:
        person = self._person(points * self._unit).for_probes()
        parts = [
            np.log(chance.clip(1e-300))
            - ((self._judgments - mean[:, self._place]) / person.sigma) ** 2 / 2
            for chance, mean in self._process.alternatives(self._probe, person)
        ]
        return (np.log(2 * np.pi * person.sigma**2) / 2 - np.logaddexp(*parts)).sum(axis=1)

    def _with_slope(self, point: Floats) -> tuple[float, Floats]:
        nudges = np.where(point + _NUDGE > self._limits[:, 1], -_NUDGE, _NUDGE)
        here, *nudged = self._nll(np.vstack([point, point + np.diag(nudges)]))
        return here, (nudged - here) / nudges

    def _starts(self, papers: pd.DataFrame) -> Iterator[Floats]:
        """Each fitted rule with each fitted memory, and the modules alone."""
        rows = papers.set_index("model")
        for rule, memory, alpha, noise in [
            ("rule", "exemplar", 0.99, 1),
            ("rule", "exemplar", 0.01, 1),
            *[(x, y, 0.5, 0.5) for x in ("rule", "rulexj") for y in ("exemplar", "rulexj")],
            ("rule", "nearest", 0.5, 0.3),
        ]:
            w = rows.loc[rule, [f"w_{cue}" for cue in self._cues]].to_numpy(float)
            own = rows.loc[memory] if memory in rows.index else {"s": 0.01}
            attention = [own.get(f"attention_{cue}", 1.0) for cue in self._cues]
            sigma = noise * rows["sigma"][["rule", "exemplar"]].min()
            level, log_s = rows["w0"][rule] + w @ self._origin, np.log(max(own["s"], 1e-3))
            yield np.r_[alpha, sigma, level, w, log_s, attention][: len(self._unit)] / self._unit

    def fit(self, papers: pd.DataFrame) -> tuple[float, float]:
        """From the unit's least-squares fits: the RSS and the negative log-likelihood."""
        found = [
            minimize(self._with_slope, x.clip(*self._limits.T), jac=True, bounds=self._limits)
            for x in self._starts(papers)
        ]
        best = min(found, key=lambda each: each.fun)
        expected = self._process.expected(
            self._probe, self._person(best.x[None] * self._unit).for_probes()
        )
        return float(((self._judgments - expected[0, self._place]) ** 2).sum()), float(best.fun)
