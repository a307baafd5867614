"""Fit the three models to every unit, and say which estimates the data identify."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError
from bayes_judgment.data.settings import check_flags
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.classical.bounds import PAPER_ALPHA, Bounds, resolve_bounds
from bayes_judgment.judgment.classical.own_process import PERFECT_FIT, estimate_own
from bayes_judgment.judgment.classical.solver import Solution, Solver
from bayes_judgment.judgment.data.checks import dependent_cues
from bayes_judgment.judgment.data.study import Ints, Study
from bayes_judgment.judgment.processes.exemplar import Exemplar
from bayes_judgment.judgment.processes.rule import Rule
from bayes_judgment.judgment.variant import Variant
from bayes_judgment.runtime.threads import in_threads

MODELS = ("rule", "exemplar", "rulexj")
# α counts as identified if moving it this far makes the best fit worse.
ALPHA_RESOLUTION = 0.01


def parameter_counts(n_cues: int, attention: str) -> dict[str, int]:
    """Each model's k. As in the paper, the noise is not counted."""
    similarity = 1 if attention == "equal" else n_cues
    own = 0 if attention == "tied" else similarity
    return {"rule": n_cues + 1, "exemplar": similarity, "rulexj": n_cues + 2 + own}


def estimate(
    study: Study, variant: Variant, options: Mapping[str, Any], cores: int | None, progressbar: bool
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """One row per unit and model: its parameters, RSS, and what is identified.

    A user's own process has a second table.
    """
    _refuse_unsupported(variant, options["sequential"])
    bounds = resolve_bounds(study, variant, options["bounds"], options["weight_bounds"])

    def fit(group: tuple[Ints, Ints]) -> dict[str, np.ndarray]:
        return _fit_group(study, variant.attention, bounds, options["sequential"], *group)

    size = 256 if variant.attention == "equal" else 2
    groups = [
        (units[start : start + size], patterns[start : start + size])
        for units, patterns in study.layouts
        for start in range(0, len(units), size)
    ]
    parts = in_threads(fit, groups, "Least squares", cores, progressbar)
    table = pd.DataFrame({name: np.concatenate([p[name] for p in parts]) for name in parts[0]})
    own = None
    if not variant.is_built_in:
        own = estimate_own(study, variant.process, bounds.given, progressbar)
    return table.sort_values("unit", kind="stable", ignore_index=True), own


def _refuse_unsupported(variant: Variant, sequential: bool) -> None:
    process = variant.process.name
    unusual = {
        "process": variant.is_built_in and process != "rulexj" and process,
        "noise": variant.noise_name != "normal" and variant.noise_name,
        "scale": variant.scale,
        "recall": variant.recall,
        "retrieval": variant.retrieval,
    }
    for name, value in unusual.items():
        if value:
            raise DataError(
                f"Least squares cannot honour {name}={value!r}: it fits the rule, "
                f"the exemplar model and their blend, with normal noise. Use the Bayesian fit, or "
                f"build the model without `{name}`."
            )
    check_flags(sequential=sequential)
    if sequential and variant.attention == "tied":
        raise DataError("With tied attention the modules share weights, so cannot be fitted apart.")


def _fit_group(
    study: Study, attention: str, bounds: Bounds, sequential: bool, units: Ints, patterns: Ints
) -> dict[str, np.ndarray]:
    probes = study.pattern_cues[patterns[0]]
    solver = Solver(study, attention, bounds, units[0])
    means, counts = study.pattern_mean[patterns], study.pattern_count[patterns].astype(float)
    n = counts.sum(axis=1)
    rounding = n * (PERFECT_FIT * solver.reach) ** 2

    rule, memory = solver.rule(means, counts), solver.solve(means, counts, np.zeros(2))
    if sequential:
        by_rule = Rule().predict(solver.stimuli, rule.parameters)
        by_memory = Exemplar(attention, cues=len(study.cues)).predict(
            solver.stimuli, memory.parameters
        )
        gap, rest = by_rule - by_memory, means - by_memory
        apart = (counts * gap**2).sum(axis=1)
        identified = apart > rounding
        alpha = (counts * gap * rest).sum(axis=1) / np.where(identified, apart, np.inf)
        alpha = np.clip(alpha, *bounds.alpha)
        both = Solution(
            memory.parameters.replace(alpha=alpha, w0=rule.parameters.w0, w=rule.parameters.w),
            (counts * (rest - alpha[:, None] * gap) ** 2).sum(axis=1),
        )
    else:
        both = solver.solve(means, counts, np.array(bounds.alpha), (memory.parameters,))
        identified = _challenge_alpha(solver, means, counts, both, rounding)

    full_rank = dependent_cues(probes, study.cues) is None
    # s matters only where some probe's exemplars differ in their distance.
    graded = attention == "free" or (attention == "equal" and len(solver.distances) > 1)
    columns = []
    for name, solution in zip(MODELS, (rule, memory, both), strict=True):
        found = solution.parameters
        rss = solution.misfit + study.pattern_ss[patterns].sum(axis=1)
        rss = np.where(rss > rounding, rss, 0.0)
        known = identified if name == "rulexj" else np.ones(len(units), dtype=bool)
        uses_rule = found.alpha > PAPER_ALPHA[0]
        rule_values = np.column_stack([found.w0 + found.w @ bounds.origin, found.w])
        limits = np.column_stack([bounds.level, bounds.w])[:, None, :]
        margin = 1e-7 * solver.reach / np.concatenate([[1], solver.span])
        if attention == "free" and name == "rule":
            found = found.replace(attention=np.ones_like(found.w))
        if attention == "tied":
            found = found.replace(s=np.full(len(units), np.nan))
        columns.append(
            {"unit": units, "model": np.full(len(units), name)}
            | found.replace(sigma=np.clip(np.sqrt(rss / n), *bounds.sigma)).columns(study.cues)
            | {
                "rss": rss,
                "n": n.astype(int),
                "alpha_identified": known,
                "s_identified": known & graded & (found.alpha < PAPER_ALPHA[1]),
                "weights_identified": known & full_rank & uses_rule,
                "weights_at_bound": uses_rule
                & (np.abs(rule_values - limits) <= margin).any(axis=(0, 2)),
            }
        )
    return {name: np.concatenate([part[name] for part in columns]) for name in columns[0]}


def _challenge_alpha(
    solver: Solver, means: Floats, counts: Floats, best: Solution, rounding: Floats
) -> np.ndarray:
    """Whether α is identified: refit with it held away from its estimate, on either side.

    With attention that differs between cues this can find a better fit, which then replaces
    `best` and is challenged in turn.
    """
    low, high = solver.bounds.alpha
    identified, unsettled = np.ones((2, len(means)), dtype=bool)
    while unsettled.any():
        alpha, improved = best.parameters.alpha.copy(), np.zeros_like(unsettled)
        identified |= unsettled
        for ends in ((low, alpha - ALPHA_RESOLUTION), (alpha + ALPHA_RESOLUTION, high)):
            held = np.column_stack(np.broadcast_arrays(*ends))
            rows = np.flatnonzero(unsettled & (held[:, 0] <= held[:, 1]))
            if not len(rows):
                continue
            starts = (best.parameters[rows],)
            rival = solver.solve(means[rows], counts[rows], held[rows], starts, quick=True)
            gain, margin = best.misfit[rows] - rival.misfit, 1e-10 * rival.misfit + rounding[rows]
            identified[rows] &= gain < -margin
            better = gain > margin
            if better.any():
                won, starts = rows[better], (rival.parameters[better],)
                freed = solver.solve(means[won], counts[won], np.array([low, high]), starts, True)
                # Rounding must not undo the gain, or this could go on for ever.
                gained = freed.misfit < (best.misfit[rows] - margin)[better]
                best.adopt(won[gained], freed, gained)
                improved[won[gained]] = True
        unsettled = improved
    return identified
