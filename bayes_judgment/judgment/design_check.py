"""How well a set of stimuli can measure α (section 5.2 of the paper)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_judgment.judgment.analyses.precision import (
    UNINFORMATIVE_ERROR,
    nonlinear_part,
    standard_error,
)
from bayes_judgment.judgment.distances import distance_units
from bayes_judgment.judgment.equations import rule_judgment
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.base import Stimuli
from bayes_judgment.judgment.processes.exemplar import Exemplar
from bayes_judgment.judgment.simulation import simulate_judgments
from bayes_judgment.judgment.tasks import Task
from bayes_judgment.results.report.sections import Listing, Section
from bayes_judgment.results.report.text import as_text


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
    stimuli = Stimuli.of(
        probes, exemplars, criterion, distance_units(np.vstack([probes, exemplars]))
    )
    exemplar = Exemplar().predict(stimuli, ParameterValues(s=np.array(s)))
    weights, counts = task.typical_rule(), np.full(len(probes), repeats)
    rule = rule_judgment(probes, weights[0], weights[1:])
    nonlinear = nonlinear_part(probes, counts, exemplar)
    table = task.probes.reset_index(drop=True).assign(
        rule=rule, exemplar=exemplar, gap=rule - exemplar, nonlinear=nonlinear
    )
    summary = {
        "rms_gap": float(np.sqrt(np.mean((rule - exemplar) ** 2))),
        "largest_gap": float(np.abs(rule - exemplar).max()),
        "rms_nonlinear": float(np.sqrt(np.mean(nonlinear**2))),
        "alpha_se": standard_error(nonlinear, counts, sigma),
    }
    return DesignCheck(table, summary, recovery)
