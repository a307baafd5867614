"""The bootstrap check of section 5.1: is the fit too good for switching between trials?"""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from scipy.special import expit

from bayes_judgment.data import DataError
from bayes_judgment.inference.columns import beside, leading
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.classical.bounds import Bounds
from bayes_judgment.judgment.classical.solver import Solver
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.exemplar import Exemplar
from bayes_judgment.judgment.processes.rule import Rule
from bayes_judgment.runtime.threads import in_threads

_S_VALUES = 11
_EM_STEPS = 40


@dataclass(frozen=True)
class _Switcher:
    """Someone who uses the rule on a `share` of trials: each trial's two means, and the noise."""

    share: float
    rule: Floats
    memory: Floats
    sigma: float


def mixing_check(
    study: Study,
    parameters: ParameterValues,
    attention: str,
    bounds: Bounds,
    replications: int,
    random_seed: int | None,
    progressbar: bool,
) -> pd.DataFrame:
    """Each unit's RSS beside those of simulated people who use one module on each trial."""
    if not isinstance(replications, Integral) or not 20 <= replications <= 100_000:
        raise DataError(f"`replications` must be from 20 to 100,000, not {replications!r}.")
    seeds = np.random.SeedSequence(random_seed).spawn(len(study.units))
    s_values = bounds.s[0] + np.ptp(bounds.s) * np.linspace(0, 1, _S_VALUES) ** 2
    draws = np.linspace(0, len(parameters.alpha) - 1, _S_VALUES).astype(int)

    def check(unit: int) -> dict[str, float]:
        patterns = np.arange(*study.unit_offsets[unit : unit + 2])
        probes, counts = study.pattern_cues[patterns], study.pattern_count[patterns]
        starts = study.pattern_offsets[patterns]
        observed = study.trial_judgment[starts[0] : starts[0] + counts.sum()]
        solver = Solver(study, attention, bounds, unit)

        own = parameters[draws, unit].replace(s=s_values)
        trials = study.stimuli(unit, np.repeat(probes, counts, axis=0))
        switcher = _likeliest_switcher(
            observed,
            np.repeat(solver.x, counts, axis=0),
            Rule().predict(trials, own),
            Exemplar(attention, cues=len(study.cues)).predict(trials, own),
            max(study.step**2 / 12, (1e-6 * solver.reach) ** 2),
        )
        rng = np.random.default_rng(seeds[unit])
        by_rule = rng.random((replications, len(observed))) < switcher.share
        mixed = rng.normal(np.where(by_rule, switcher.rule, switcher.memory), switcher.sigma)

        judgments = np.vstack([observed, mixed])
        means = np.add.reduceat(judgments, starts - starts[0], axis=1) / counts
        repeats = np.broadcast_to(counts, means.shape).astype(float)
        rss = solver.solve(means, repeats, np.array(bounds.alpha), quick=True).misfit
        rss += ((judgments - np.repeat(means, counts, axis=1)) ** 2).sum(axis=1)
        low, middle, high = np.quantile(rss[1:], [0.025, 0.5, 0.975])
        # A fit within the recording step of the simulated ones is no better than theirs.
        allowance = len(observed) * max(study.step**2 / 12, (1e-4 * solver.reach) ** 2)
        return {
            "trials_by_rule": switcher.share,
            "rss": rss[0],
            "mixed_rss": middle,
            "mixed_rss_low": low,
            "mixed_rss_high": high,
            "p_value": (rss <= rss[0] + allowance).mean(),
        }

    rows = in_threads(check, range(len(study.units)), "Mixing trials", None, progressbar)
    return beside(leading(study.units), pd.DataFrame(rows))


def _likeliest_switcher(
    y: Floats, x: Floats, rule: Floats, memory: Floats, floor: float
) -> _Switcher:
    """Maximum likelihood by EM, for each row of `memory`, from the fitted rule and a plain line.

    Simulating from the blend's own estimates would exaggerate the gap between the modules, and so
    reject switching for many who do switch.
    """
    line = x @ np.linalg.lstsq(x, y)[0]
    rule, memory = np.vstack([rule, np.broadcast_to(line, rule.shape)]), np.vstack([memory] * 2)
    share = np.full((len(rule), 1), 0.5)
    variance = np.minimum((y - rule) ** 2, (y - memory) ** 2).mean(axis=1, keepdims=True) + floor
    for step in range(_EM_STEPS + 1):
        by_rule = np.log(share) - (y - rule) ** 2 / (2 * variance)
        by_memory = np.log1p(-share) - (y - memory) ** 2 / (2 * variance)
        if step == _EM_STEPS:
            break
        weight = expit(by_rule - by_memory)
        share = np.clip(weight.mean(axis=1, keepdims=True), 1e-9, 1 - 1e-9)
        # A slight pull keeps the rule defined where it has few trials of its own.
        weighted = x.T * (weight[:, None, :] + 1e-8)
        rule = (np.linalg.pinv(weighted @ x, hermitian=True) @ (weighted @ y)[..., None])[
            ..., 0
        ] @ x.T
        squares = weight * (y - rule) ** 2 + (1 - weight) * (y - memory) ** 2
        variance = np.maximum(squares.mean(axis=1, keepdims=True), floor)
    best = (np.logaddexp(by_rule, by_memory) - np.log(variance) / 2).sum(axis=1).argmax()
    return _Switcher(share[best, 0], rule[best], memory[best], np.sqrt(variance[best, 0]))
