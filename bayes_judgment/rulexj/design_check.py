"""How well a set of stimuli can measure α (section 5.2 of the paper)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_judgment.report.sections import Listing, Section
from bayes_judgment.report.text import as_text
from bayes_judgment.rulexj.data.study import Study
from bayes_judgment.rulexj.prediction import (
    Floats,
    Parameters,
    cue_differences,
    distance_units,
    exemplar_prediction,
    rule_prediction,
    similarity_average,
)
from bayes_judgment.rulexj.simulation import simulate_judgments
from bayes_judgment.rulexj.tasks import Task

# An α drawn at random from 0 to 1 has an SD of 0.29: an estimate this loose adds little to that.
UNINFORMATIVE_ERROR = 0.25


def nonlinear_part(probes: Floats, counts: np.ndarray, exemplar: Floats) -> Floats:
    """What no linear rule can mimic in the exemplar module's predictions. Only this measures α."""
    root = np.sqrt(counts)
    x = np.column_stack([np.ones(len(probes)), probes - probes.mean(axis=0)])
    x /= np.abs(x).max(axis=0) + 1e-300
    return exemplar - x @ np.linalg.lstsq(x * root[:, None], exemplar * root)[0]


def _standard_error(nonlinear: Floats, counts: np.ndarray, sigma: float) -> float:
    """The standard error of one person's α if s were known and no bound were near."""
    return float(sigma / max(np.sqrt(counts @ nonlinear**2), 1e-300))


def alpha_standard_errors(study: Study, draws: Parameters, sigma: Floats) -> Floats:
    """Each unit's standard error of α, given its fitted exemplar predictions."""
    some, errors = draws[:: max(len(draws.alpha) // 25, 1)], np.empty(len(sigma))
    for unit in range(len(sigma)):
        rows = slice(*study.unit_offsets[unit : unit + 2])
        probes, counts = study.pattern_cues[rows], study.pattern_count[rows]
        learned = study.exemplar_sets[study.unit_set[unit]]
        exemplar = exemplar_prediction(
            some[:, unit], probes, learned.cues, learned.criterion, study.cue_unit
        ).mean(axis=0)
        errors[unit] = _standard_error(
            nonlinear_part(probes, counts, exemplar), counts, sigma[unit]
        )
    return errors


@dataclass(frozen=True, repr=False)
class DesignCheck:
    """Each probe's two predictions, how far apart they lie, and how well α is recovered."""

    probes: pd.DataFrame
    summary: dict[str, float]
    recovery: pd.DataFrame

    def __repr__(self) -> str:
        gap, nonlinear, error = (self.summary[k] for k in ("rms_gap", "rms_nonlinear", "alpha_se"))
        verdict = (
            "One person's data will tell little about alpha: add repeats, or probes with a large "
            "nonlinear part."
            if error > UNINFORMATIVE_ERROR
            else "That is enough to tell individuals apart."
        )
        precision = f"about {error:.2g}" if error < 10 else "unbounded"
        text = (
            f"The rule's and the exemplars' predictions lie {gap:.3g} apart (root mean square). "
            f"The part that no linear rule can mimic is {nonlinear:.3g}, so the standard error of "
            f"one person's alpha is {precision}. {verdict}"
        )
        recovery = Listing("Least squares on simulated people", self.recovery)
        return as_text(Section("Design check", [text, recovery]))


def check_design(
    task: Task,
    *,
    sigma: float,
    s: float = 0.2,
    repeats: int = 1,
    alphas: Sequence[float] = (0.1, 0.3, 0.5, 0.7, 0.9),
    people: int = 200,
    weight_bounds: tuple[float, float] | None = None,
    random_seed: int | None = None,
) -> DesignCheck:
    """Check a task before running it, for judgments with noise SD `sigma`.

    Each probe is judged `repeats` times. Recovery simulates `people` at each of `alphas`, and
    fits them by least squares within `weight_bounds`.
    """
    truth = np.repeat(np.asarray(alphas, dtype=float), people)
    simulation = simulate_judgments(
        task,
        people=len(truth),
        alpha=truth,
        s=s,
        s_max=max(s, 0.5),
        sigma=sigma,
        s_spread=0,
        sigma_spread=0,
        repeats=repeats,
        step=None,
        random_seed=random_seed,
    )
    fit = simulation.model(s_max=max(s, 0.5)).fit_mle(
        weight_bounds=weight_bounds, progressbar=False
    )
    estimates = fit.participants()["alpha"]
    groups = estimates.groupby(truth)
    recovery = pd.DataFrame(
        {
            "mean": groups.mean(),
            "bias": (estimates - truth).groupby(truth).mean(),
            "rmse": np.sqrt(((estimates - truth) ** 2).groupby(truth).mean()),
            "low": groups.quantile(0.025),
            "high": groups.quantile(0.975),
        }
    ).reset_index(names="alpha")

    probes, exemplars, criterion = task.arrays()
    steps = cue_differences(probes, exemplars) / distance_units(np.vstack([probes, exemplars]))
    exemplar = similarity_average(steps.sum(axis=2), criterion, s)
    weights, counts = task.typical_rule(), np.full(len(probes), repeats)
    rule = rule_prediction(probes, weights[0], weights[1:])
    nonlinear = nonlinear_part(probes, counts, exemplar)
    table = task.probes.reset_index(drop=True).assign(
        rule=rule, exemplar=exemplar, gap=rule - exemplar, nonlinear=nonlinear
    )
    summary = {
        "rms_gap": float(np.sqrt(np.mean((rule - exemplar) ** 2))),
        "largest_gap": float(np.abs(rule - exemplar).max()),
        "rms_nonlinear": float(np.sqrt(np.mean(nonlinear**2))),
        "alpha_se": _standard_error(nonlinear, counts, sigma),
    }
    return DesignCheck(table, summary, recovery)
