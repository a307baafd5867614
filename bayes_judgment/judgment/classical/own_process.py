"""Least squares for a user's own process: a screen of its priors, and then SciPy's optimiser."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.priors import Prior
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.base import Process
from bayes_judgment.runtime.threads import in_threads

SCREENED, REFINED = 1024, 8
# The screen reaches this many times as far as the prior of the population's mean.
_REACH = 2.0
# Residuals below this share of the judgments' range are rounding error.
PERFECT_FIT = 1e-9


class _Search:
    """Points are rows with a value for each of the process's columns, in the user's units."""

    def __init__(
        self, study: Study, process: Process, bounds: Mapping[str, tuple[float, float]]
    ) -> None:
        from scipy.stats import qmc

        self.study, self.process = study, process
        self.columns = {each.name: each.columns(study.cues) for each in process.parameters}
        owners = [(p, column) for p in process.parameters for column in self.columns[p.name]]
        ranges = [np.clip(bounds.get(c, bounds.get(p.name, p.range)), *p.range) for p, c in owners]
        self.low, self.high = np.transpose(ranges)
        if not (self.low < self.high).all():
            raise DataError("The bounds of your process's parameters must each leave some room.")
        units, starts = (study.trial_judgment.mean(), study.trial_judgment.std()), []
        for (parameter, _), uniform in zip(
            owners, qmc.Sobol(len(owners), rng=0).random(SCREENED).T, strict=True
        ):
            prior = Prior.read(parameter.intercept)
            middle = prior.quantile(0.5)
            latent = middle + _REACH * (prior.quantile(uniform) - middle)
            starts.append(parameter.value(np.append(middle, latent), *units))
        self.starts = np.clip(np.transpose(starts), self.low, self.high)

    def _expected(self, probe: SimpleNamespace, points: Floats) -> Floats:
        parts = np.split(points, np.cumsum([len(own) for own in self.columns.values()]), axis=1)
        values = {
            each.name: part[:, None] if each.per_cue else part
            for each, part in zip(self.process.parameters, parts, strict=False)
        }
        with np.errstate(all="ignore"):
            return self.process.expected(probe, ParameterValues(**values))

    def fit(self, unit: int) -> dict[str, Any]:
        from scipy.optimize import least_squares

        study, patterns = self.study, slice(*self.study.unit_offsets[unit : unit + 2])
        probe = SimpleNamespace(**self.process.features(study.stimuli(unit)))
        root, reach = np.sqrt(study.pattern_count[patterns]), np.ptp(study.trial_judgment)

        def residuals(points: Floats) -> Floats:
            return root * (self._expected(probe, points) - study.pattern_mean[patterns]) / reach

        with np.errstate(all="ignore"):
            misfit = (residuals(self.starts) ** 2).sum(axis=1)
            best = [row for row in np.argsort(misfit)[:REFINED] if np.isfinite(misfit[row])]
            settings = {
                "bounds": (self.low, self.high),
                "x_scale": "jac",
                "ftol": 1e-12,
                "xtol": 1e-12,
                "gtol": 1e-14,
            }
            found = [
                least_squares(lambda point: residuals(point[None])[0], self.starts[row], **settings)
                for row in best
            ]
        if not found:
            raise DataError(
                f"The process {self.process.name!r} gives no finite judgments for "
                f"{study.unit_name(unit)}. Check its `expected` and its parameters' ranges."
            )
        solution, n = min(found, key=lambda each: each.cost), study.pattern_count[patterns].sum()
        rss = 2 * solution.cost * reach**2 + study.pattern_ss[patterns].sum()
        rss *= rss > n * (PERFECT_FIT * reach) ** 2
        names = [column for own in self.columns.values() for column in own]
        is_known = dict(zip(names, _identified(solution.jac), strict=True))
        return (
            dict(zip(names, solution.x, strict=True))
            | {"sigma": np.sqrt(rss / n), "rss": rss, "n": n}
            | {f"{p}_identified": all(map(is_known.get, own)) for p, own in self.columns.items()}
        )


def _identified(jacobian: Floats) -> np.ndarray:
    """Whether no change in the others can make up for a change in each value."""
    size = np.linalg.norm(jacobian, axis=0)
    scaled = jacobian / np.where(size > 0, size, 1)
    strengths, directions = np.linalg.eigh(scaled.T @ scaled)
    return (directions[:, strengths < 1e-11] ** 2).sum(axis=1) < 1e-4


def estimate_own(
    study: Study, process: Process, bounds: Mapping[str, tuple[float, float]], progressbar: bool
) -> pd.DataFrame:
    """One row per unit: its parameters, RSS, and what is identified."""
    search, units = _Search(study, process, bounds), range(len(study.units))
    table = pd.DataFrame(in_threads(search.fit, units, "Least squares", 1, progressbar))
    return table.assign(sigma=table["sigma"].clip(*bounds.get("sigma", (0, np.inf))))
