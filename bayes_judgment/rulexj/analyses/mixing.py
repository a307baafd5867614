"""The bootstrap check of section 5.1: is the fit too good for switching between trials?"""

from __future__ import annotations

from numbers import Integral, Real

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError
from bayes_judgment.rulexj.classical.bounds import Bounds
from bayes_judgment.rulexj.classical.estimation import in_parallel
from bayes_judgment.rulexj.classical.solver import Solver
from bayes_judgment.rulexj.data.study import Ints, Study
from bayes_judgment.rulexj.prediction import (
    Floats,
    Parameters,
    exemplar_prediction,
    rule_prediction,
)


def mixing_check(
    study: Study,
    parameters: Parameters,
    attention: str,
    bounds: Bounds,
    replications: int,
    noise: float | None,
    random_seed: int | None,
    progressbar: bool,
) -> pd.DataFrame:
    """Each unit's RSS beside those of simulated people who use one module on each trial."""
    if not isinstance(replications, Integral) or not 20 <= replications <= 100_000:
        raise DataError(f"`replications` must be from 20 to 100,000, not {replications!r}.")
    if noise is not None and not (isinstance(noise, Real) and noise >= 0):
        raise DataError(f"`noise` must be an SD of 0 or more, not {noise!r}.")
    seeds = np.random.SeedSequence(random_seed).spawn(len(study.units))
    picks = np.linspace(0, len(parameters.alpha) - 1, replications).astype(int)
    distinct, draw = np.unique(picks, return_inverse=True)

    def check(units: Ints, all_patterns: Ints) -> dict[str, float]:
        unit, patterns, rng = units[0], all_patterns[0], np.random.default_rng(seeds[units[0]])
        probes, counts = study.pattern_cues[patterns], study.pattern_count[patterns]
        learned, own = study.exemplar_sets[study.unit_set[unit]], parameters[distinct, unit]
        rule = np.repeat(rule_prediction(probes, own.w0, own.w), counts, axis=1)
        memory = exemplar_prediction(own, probes, learned.cues, learned.criterion, study.cue_unit)
        memory = np.repeat(memory, counts, axis=1)
        starts = study.pattern_offsets[patterns]
        observed = study.trial_judgment[starts[0] : starts[0] + counts.sum()]
        sd = np.full(len(distinct), noise)
        if noise is None:
            sd = _switching_noise(observed - rule, observed - memory, own.alpha)
        by_rule = rng.random((replications, len(observed))) < own.alpha[draw, None]
        mixed = np.where(by_rule, rule[draw], memory[draw])
        judgments = np.vstack([observed, mixed + sd[draw, None] * rng.normal(size=mixed.shape)])

        means = np.add.reduceat(judgments, starts - starts[0], axis=1) / counts
        solver = Solver(study, attention, bounds, probes, learned)
        rss = solver.solve(
            means, np.broadcast_to(counts, means.shape), np.array(bounds.alpha)
        ).misfit
        rss += ((judgments - np.repeat(means, counts, axis=1)) ** 2).sum(axis=1)
        low, middle, high = np.quantile(rss[1:], [0.025, 0.5, 0.975])
        return {
            "unit": unit,
            "alpha": own.alpha.mean(),
            "rss": rss[0],
            "mixed_rss": middle,
            "mixed_rss_low": low,
            "mixed_rss_high": high,
            "p_value": (rss <= rss[0] + 1e-12 * solver.reach**2).mean(),
        }

    rows = in_parallel(study, check, 1, "Mixing trials", None, progressbar)
    return study.units.join(pd.DataFrame(rows).set_index("unit"))


def _switching_noise(from_rule: Floats, from_memory: Floats, alpha: Floats) -> Floats:
    """For each draw, the most likely noise SD of someone who switches (by EM)."""
    squares = np.stack([from_rule**2, from_memory**2])
    shares = np.stack([alpha, 1 - alpha])[:, :, None] + 1e-300
    variance = squares.min(axis=0).mean(axis=1, keepdims=True) + 1e-300
    for _ in range(30):
        weights = shares * np.exp((squares.min(axis=0) - squares) / (2 * variance))
        variance = (weights * squares / weights.sum(axis=0)).sum(axis=0).mean(axis=1, keepdims=True)
        variance += 1e-300
    return np.sqrt(variance[:, 0])
