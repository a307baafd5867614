"""Simulated RulEx-J studies, returned together with the truth behind them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from bayes_judgment.data import DataError
from bayes_judgment.data.codes import likely_codes
from bayes_judgment.data.settings import check_numbers
from bayes_judgment.inference.columns import beside, leading, named
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.distances import Metric, distance_units
from bayes_judgment.judgment.model import RulExJ
from bayes_judgment.judgment.noise import least_expected, student
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.base import Process, Stimuli
from bayes_judgment.judgment.tasks import Task, paper_task
from bayes_judgment.judgment.trial_choice import chosen_alternative, with_recall
from bayes_judgment.judgment.variant import Variant

Factors = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Simulation:
    """Simulated `trials` and `exemplars`, each unit's true parameters, and each cell's mean α."""

    trials: pd.DataFrame
    exemplars: pd.DataFrame
    truth: pd.DataFrame
    population: pd.DataFrame
    cues: list[str]
    factors: list[str]
    not_missing: list[float] = field(default_factory=list)  # judgments that only look like codes

    def model(self, **options: Any) -> RulExJ:
        """A model of these data, with all factors crossed in α's formula unless you give one."""
        defaults: dict[str, Any] = {
            "participant": "participant",
            "cues": self.cues,
            "judgment": "judgment",
            "criterion": "criterion",
            "exemplars": self.exemplars,
            "alpha": " * ".join(self.factors) or "1",
            "not_missing": self.not_missing,
        }
        return RulExJ(self.trials, **defaults | options)


def simulate_judgments(
    task: Task | Mapping[Any, Task] | None = None,
    *,
    people: int = 30,
    between: Factors | None = None,
    within: Factors | None = None,
    alpha: Any = 0.6,
    s: Any = 0.2,
    weights: Any = None,
    sigma: Any = None,
    recall: Any = 0.0,
    alpha_spread: float = 0.8,
    alpha_within_spread: float = 0.3,
    s_spread: float = 0.5,
    weight_spread: float = 0.15,
    sigma_spread: float = 0.2,
    s_max: float = 0.5,
    repeats: int = 1,
    step: float | Literal["auto"] | None = "auto",
    process: str = "blend",
    attention: Any = "equal",
    distance: str = "cityblock",
    cue_scale: str = "standard",
    noise: str = "normal",
    nu: float | None = None,
    scale: tuple[float, float] | None = None,
    random_seed: int | np.random.Generator | None = None,
) -> Simulation:
    """Simulate `people` per between-person cell, on the paper's test phase by default.

    `task`, `alpha`, `s`, `weights`, `sigma` and `recall` each take one value, or a mapping from a
    factor's level (or a tuple of levels) to a value. Without `between` or `within`, the keys of
    such a mapping become the levels of a factor named `condition`. The five parameters also take
    an array with one entry per row of the truth, which is used as it is.

    Args:
        between, within: Factors and their levels, such as `{"phase": ["early", "late"]}`.
        alpha, s: Population means. People are probit-normal around them, with SD `alpha_spread`
            and `s_spread`; a person's cells differ in α by `alpha_within_spread`.
        weights: The intercept and then the weights; by default the task's rule. People differ by
            `weight_spread` times the SD of the exemplars' criterion, per SD of each cue.
        sigma: The median noise SD; by default 15% of the range of the exemplars' criterion, which
            is 7 on the paper's task. Its log varies between people by `sigma_spread`.
        recall: The probability that a trained exemplar gets its criterion value, without noise.
        step: Judgments are rounded to this; None leaves them as they are. By default 1, or the
            largest of 0.1, 0.01 and so on that gives that range 20 steps.
        process: "blend", "rule", "exemplar", or "mixture" (each trial uses one module).
        attention: "equal", "tied", or one value per cue (and row of the truth), scaled to mean 1.
        distance, cue_scale, noise: As in `RulExJ`. Lognormal `sigma` is 0.2 by default.
        nu: Makes the noise Student-t, with these degrees of freedom.
        scale: Judgments are clipped to this range.
    """
    check_numbers(
        people=people,
        repeats=repeats,
        alpha_spread=alpha_spread,
        alpha_within_spread=alpha_within_spread,
        s_spread=s_spread,
        weight_spread=weight_spread,
        sigma_spread=sigma_spread,
        step=0 if step in (None, "auto") else step,
        nu=nu or 0,
    )
    if people < 1 or repeats < 1:
        raise DataError("`people` and `repeats` must be at least 1.")
    if nu is not None and nu <= 0:
        raise DataError("`nu` must be above 0.")
    rng = np.random.default_rng(random_seed)
    if between is None and within is None:
        varied = [v for v in (alpha, s, weights, sigma, recall, task) if isinstance(v, Mapping)]
        between = {"condition": list(varied[0])} if varied else {}
    factors = [*(between or {}), *(within or {})]
    units, person = _lay_out(people, between or {}, within or {})
    cells = [tuple(row) for row in units[factors].to_numpy()]
    tasks = _per_cell("task", task or paper_task(), cells)
    distinct_tasks = list({id(t): t for t in tasks}.values())
    cues = list(tasks[0].cues)
    _check_factor_names(factors, cues)
    kind = attention if isinstance(attention, str) else "free"
    variant = Variant.of(len(cues), process, noise, kind, scale, s_max=s_max)
    if not variant.is_built_in:
        raise DataError(
            "The simulator takes the built-in processes. For your own, use its `predict`."
        )
    stimuli = np.vstack([part for t in distinct_tasks for part in t.arrays()[:2]])

    def deviation(*shape: int) -> Floats:
        return rng.standard_normal((person.max() + 1, *shape))[person]

    within_spread = alpha_within_spread if within else 0.0
    alpha = {"rule": 1.0, "exemplar": 0.0}.get(process, alpha)
    mean_alpha, exact = _values("alpha", alpha, cells, 1.0)
    shift = alpha_spread * deviation() + within_spread * rng.standard_normal(len(units))
    true_alpha = _probit_normal(mean_alpha, shift, np.hypot(alpha_spread, within_spread), exact)
    mean_s, exact = _values("s", s, cells, s_max)
    true_s = s_max * _probit_normal(mean_s / s_max, s_spread * deviation(), s_spread, exact)
    if sigma is None:
        sigma = 0.2 if variant.noise.is_relative else tasks[0].typical_noise()
    true_sigma, exact = _values("sigma", sigma, cells, np.inf)
    true_sigma = true_sigma * np.exp((not exact) * sigma_spread * deviation())
    rules = _rules(weights, cells, tasks, stimuli, weight_spread * deviation(len(cues) + 1))
    truth = ParameterValues(
        alpha=true_alpha, s=true_s, sigma=true_sigma, w0=rules[:, 0], w=rules[:, 1:]
    )
    if variant.attention == "free":
        truth.attention = _attention(attention, truth.w.shape)
    if variant.attention == "tied":
        truth.s = np.full(len(units), np.nan)
    truth.recall = _values("recall", recall, cells, 1.0)[0]
    least = least_expected(tasks[0].arrays()[2])
    scatter = partial(variant.noise.around, floor=None, least=least, ends=variant.scale)
    if nu is not None:
        scatter = partial(student, nu=float(nu))

    metric = Metric(distance, cue_scale)
    steps, parts = distance_units(stimuli, metric), []
    for one in distinct_tasks:
        members = np.flatnonzero([t is one for t in tasks])
        probes, *learned = one.arrays()
        shown = Stimuli.of(
            np.tile(probes, (repeats, 1)), learned[0], learned[1], steps, metric.is_euclidean
        )
        judgments = _judge(truth[members], shown, variant.process, scatter, rng)
        parts.append(_trial_rows(units, members, one, repeats, judgments))
    trials = pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)
    if step == "auto":
        step = min(one.typical_step() for one in distinct_tasks)
    if step:
        trials["judgment"] = ((trials["judgment"] / step).round() * step).round(12)
    if scale is not None:
        trials["judgment"] = trials["judgment"].clip(*scale)
    cell = pd.factorize(pd.Series(cells))[0]
    means = {"alpha": pd.Series(mean_alpha).groupby(cell).mean()}
    population = named(beside(leading(units[factors][~pd.Series(cell).duplicated()]), means))
    table = named(beside(leading(units), truth.columns(cues)))
    real = likely_codes(trials["judgment"].to_numpy(), np.empty(0))
    return Simulation(trials, _exemplar_table(units, tasks), table, population, cues, factors, real)


def _check_factor_names(factors: list[str], cues: list[str]) -> None:
    for name in set(factors) & {"participant", "repeat", "judgment", "criterion", *cues}:
        raise DataError(
            f"The simulated trials have a column {name!r}. Give the factor another name."
        )


def _lay_out(people: int, between: Factors, within: Factors) -> tuple[pd.DataFrame, np.ndarray]:
    groups = [group for group in product(*between.values()) for _ in range(people)]
    rows = [
        (str(number), *group, *cell)
        for number, group in enumerate(groups, start=1)
        for cell in product(*within.values())
    ]
    units = pd.DataFrame(rows, columns=["participant", *between, *within])
    return units, pd.factorize(units["participant"])[0]


def _per_cell(name: str, value: Any, cells: list[tuple]) -> list[Any]:
    if not isinstance(value, Mapping):
        return [value] * len(cells)
    chosen = {}
    for cell in dict.fromkeys(cells):
        keys = [k for k in value if k == cell or (not isinstance(k, tuple) and k in cell)]
        if len(keys) != 1:
            raise DataError(f"`{name}` needs exactly one value for the cell {cell}.")
        chosen[cell] = value[keys[0]]
    return [chosen[cell] for cell in cells]


def _values(name: str, value: Any, cells: list[tuple], highest: float) -> tuple[Floats, bool]:
    """One number per unit, and whether they were given unit by unit."""
    exact = not isinstance(value, Mapping) and np.ndim(value) == 1
    numbers = np.asarray(value if exact else _per_cell(name, value, cells), dtype=float)
    if numbers.shape != (len(cells),):
        raise DataError(f"`{name}` needs one number, a mapping, or {len(cells)} numbers.")
    if not ((numbers >= 0) & (numbers <= highest)).all():
        raise DataError(f"`{name}` must lie between 0 and {highest:g}.")
    return numbers, exact


def _probit_normal(mean: Floats, shift: Floats, spread: float, exact: bool) -> Floats:
    return mean if exact else ndtr(ndtri(mean) * np.sqrt(1 + spread**2) + shift)


def _rules(
    weights: Any, cells: list[tuple], tasks: list[Task], stimuli: Floats, deviation: Floats
) -> Floats:
    exact = not isinstance(weights, Mapping) and np.ndim(weights) == 2
    if weights is None:
        typical = {id(t): t for t in tasks}
        rule_of = {key: t.typical_rule() for key, t in typical.items()}
        rules = np.array([rule_of[id(t)] for t in tasks])
    else:
        rules = np.array(weights if exact else _per_cell("weights", weights, cells), dtype=float)
    if rules.shape != deviation.shape:
        raise DataError("`weights` needs the intercept and then one weight for each cue.")
    if exact:
        return rules
    # People differ in their rule's level at the average stimulus, not at cues of zero.
    change = deviation * tasks[0].arrays()[2].std()
    change[:, 1:] /= stimuli.std(axis=0) * np.sqrt(stimuli.shape[1])
    change[:, 0] -= change[:, 1:] @ stimuli.mean(axis=0)
    return rules + change


def _attention(given: Any, shape: tuple[int, ...]) -> Floats:
    if np.shape(given) not in (shape, shape[1:]) or np.min(given) < 0 or not np.any(given):
        raise DataError("For free attention, give `attention` one value of 0 or more per cue.")
    shares = np.broadcast_to(given, shape)
    return shares / shares.mean(axis=1, keepdims=True)


def _judge(
    truth: ParameterValues,
    stimuli: Stimuli,
    process: Process,
    noise: Callable[[Any, Any], Any],
    rng: np.random.Generator,
) -> Floats:
    """Judgments shaped (unit, trial)."""
    from bayes_judgment.inference.bayes.graphs import draw

    person, shape = truth.for_probes(), (len(truth.sigma), len(stimuli.probes))
    ways = process.alternatives(SimpleNamespace(**process.features(stimuli)), person)
    expected = chosen_alternative(ways, rng.random(shape) if len(ways) > 1 else None)
    judgment = draw(noise, np.broadcast_arrays(expected, person.sigma), rng)
    return with_recall(judgment, stimuli.trained_value, person.recall, rng.random(shape))


def _trial_rows(
    units: pd.DataFrame, members: np.ndarray, task: Task, repeats: int, judgments: Floats
) -> pd.DataFrame:
    rows = units.iloc[np.repeat(members, judgments.shape[1])].copy()
    blocks = np.repeat(np.arange(1, repeats + 1), len(task.probes))
    rows["repeat"] = np.tile(blocks, len(members))
    probes = task.probes.rename(columns={task.criterion: "criterion"})
    for column in [*task.cues, *probes.columns.intersection(["criterion"])]:
        rows[column] = np.tile(probes[column].to_numpy(), repeats * len(members))
    return rows.assign(judgment=judgments.ravel())


def _exemplar_table(units: pd.DataFrame, tasks: list[Task]) -> pd.DataFrame:
    """One set for everyone, or one per cell where the tasks' exemplars differ."""
    cells = units.drop(columns="participant")
    first_rows = cells.drop_duplicates().index if len(cells.columns) else [0]
    sets = {}
    for row in first_rows:
        task = tasks[row]
        learned = task.exemplars[[*task.cues, task.criterion]].reset_index(drop=True)
        sets[row] = learned.rename(columns={task.criterion: "criterion"})
    if all(learned.equals(sets[0]) for learned in sets.values()):
        return sets[0]
    return pd.concat([one.assign(**cells.loc[row]) for row, one in sets.items()], ignore_index=True)
