"""Simulated category learners who follow a known sequence of strategies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_judgment.categorization.keys import LETTERS, codes_for
from bayes_judgment.categorization.scale import CENTRE, SIGMA_FLOOR, Exemplars, Scale
from bayes_judgment.categorization.stimulus_pool import StimulusPool
from bayes_judgment.categorization.strategies import RegionRule, Strategy, built_in, is_built_in
from bayes_judgment.categorization.structures import Categories, CategoryStructure
from bayes_judgment.data import DataError, check_names, listing
from bayes_judgment.data.settings import check_numbers, name_of

# Noise-free bounds through the middle of the space, with A where category A mostly lies.
_DEFAULTS: dict[str, tuple[float, ...]] = {
    "biased_guess": (0.5,),
    "1dx": (CENTRE, SIGMA_FLOOR, -1),
    "1dy": (CENTRE, SIGMA_FLOOR, 1),
    "glc": (-1, 1, 0, SIGMA_FLOOR),
    "conjunction": (62, 38, SIGMA_FLOOR, -1, 1, 1, 0),
    "disjunction_x": (38, 62, SIGMA_FLOOR, 1),
    "disjunction_y": (38, 62, SIGMA_FLOOR, 1),
    "gqc": (300, 0, 0, -40, 0, -40),
}
_REMEMBERING = {"exemplar": (0.2, 2, 0.5), "prototype": (1, 0.5)}
_TYPICAL_TRIALS = 840  # as many of each category, for any number of them
_UNCHANGED = Scale(("x", "y"), np.zeros(2), np.ones(2))

#: A number, or the ends of a range from which each person's value is drawn uniformly.
type Varying = float | Sequence[float]
type Structure = CategoryStructure | StimulusPool


@dataclass(frozen=True)
class Stage:
    """A strategy, used from ``first_trial`` until the next stage begins.

    ``parameters`` overrides the strategy's defaults, as in ``{"criterion": 40, "sigma": 5}``.
    ``lapse`` and ``categories`` override the study's. A number given as ``(low, high)`` is
    drawn anew for each person. ``towards`` gives values that parameters, or ``"lapse"``, approach
    gradually: the gap halves every ``half_time`` trials.
    """

    strategy: str | Strategy
    first_trial: Varying = 1
    parameters: Mapping[str, Varying] = field(default_factory=dict)
    lapse: Varying | None = None
    categories: Categories | StimulusPool | None = None
    towards: Mapping[str, Varying] = field(default_factory=dict)
    half_time: Varying = 50

    @property
    def name(self) -> str:
        """That of its strategy."""
        return self.strategy if isinstance(self.strategy, str) else name_of(self.strategy)


#: One sequence for everyone, or a function from a person's index and a generator to theirs.
type Plan = Sequence[Stage] | Callable[[int, np.random.Generator], Sequence[Stage]]


class SimulatedSessions(NamedTuple):
    """``data`` has a row for each trial, and ``truth`` one for each person and stage."""

    data: pd.DataFrame
    truth: pd.DataFrame


def simulate_categorization(
    stages: Plan | Mapping[str, Plan],
    *,
    participants: int = 20,
    trials: int = 600,
    categories: Categories = "ii",
    lapse: Varying | Mapping[str, Varying] = 0.0,
    missed: float = 0.0,
    random_seed: int | np.random.Generator | None = None,
) -> SimulatedSessions:
    """Simulate people who sort two-dimensional stimuli into categories A, B and so on.

    Args:
        stages: The sequence of strategies, or a mapping from conditions to sequences.
        participants: People in each condition.
        trials: Trials for each person.
        categories: "ii" (information integration, a diagonal bound), or "rb_x" or "rb_y"
            (rule based, on that dimension). For four categories, "quadrants" or "diamond" (with
            diagonal bounds). For 3 to 8, a list of their (x, y) means; each has an SD of 10.
        lapse: The chance that a response is replaced by a guess; may differ by condition.
        missed: The chance that a trial has no response.
        random_seed: The same seed gives the same data.

    Returns:
        ``data`` with the columns participant, condition, trial, x, y, category and response,
        and ``truth`` with each stage's strategy, first and last trial, and its initial lapse rate
        and bound.
    """
    check_numbers(participants=participants, trials=trials, missed=missed)
    if participants < 1 or trials < 1:
        raise DataError("participants and trials must be at least 1.")
    _check_chance("missed", missed)
    rng = np.random.default_rng(random_seed)
    plans = stages if isinstance(stages, Mapping) else {"all": stages}
    if isinstance(lapse, Mapping) and lapse.keys() != plans.keys():
        raise DataError(f"`lapse` needs one value for each of {listing(plans)}.")
    digits = len(str(participants * len(plans)))
    sessions: list[pd.DataFrame] = []
    truth: list[dict[str, object]] = []
    for condition, plan in plans.items():
        for index in range(participants):
            who = {"participant": f"p{len(sessions) + 1:0{digits}}", "condition": condition}
            own_lapse = drawn(lapse[condition] if isinstance(lapse, Mapping) else lapse, rng)
            own_stages = plan(index, rng) if callable(plan) else plan
            session, rows = _session(own_stages, trials, categories, own_lapse, missed, rng)
            sessions.append(pd.DataFrame(who | session))
            truth += [who | row for row in rows]
    return SimulatedSessions(pd.concat(sessions, ignore_index=True), pd.DataFrame(truth))


def _session(
    stages: Sequence[Stage],
    trials: int,
    categories: Categories,
    lapse: float,
    missed: float,
    rng: np.random.Generator,
) -> tuple[dict[str, np.ndarray], list[dict[str, object]]]:
    firsts = [round(drawn(stage.first_trial, rng)) for stage in stages]
    if firsts[:1] != [1] or np.any(np.diff(firsts) <= 0):
        raise DataError(f"Stages must begin at trial 1 and then at later trials; got {firsts}.")
    structures = [structure_of(stage.categories or categories) for stage in stages]
    if len(set(map(len, structures))) > 1:
        raise DataError("Every stage needs the same number of categories.")
    count, made_up = len(structures[0]), [x for x in structures if isinstance(x, CategoryStructure)]
    correct = made_up[0].order(trials, rng) if made_up else np.zeros(trials, int)
    stimuli, chances = np.empty((trials, 2)), np.empty((trials, count))
    truth = []
    ends = pairwise([*firsts, trials + 1])
    for stage, structure, (first, following) in zip(stages, structures, ends, strict=True):
        if first > trials:  # the session ends before this person gets here
            break
        span = slice(first - 1, following - 1)
        strategy, parameters = _strategy(stage, structure, rng)
        rate = lapse if stage.lapse is None else drawn(stage.lapse, rng)
        _check_chance("lapse", rate)
        stimuli[span], correct[span] = _shown(structure, correct[span], rng)
        view = stimuli[span]
        if strategy.needs_categories:
            view = strategy.view(
                view, replace(_UNCHANGED, exemplars=Exemplars(view, correct[span]))
            )
        chances[span] = _chances(stage, strategy, np.append(parameters, rate), view, rng)
        truth.append(
            {
                "strategy": strategy.name,
                "first_trial": first,
                "last_trial": min(following - 1, trials),
                "lapse": rate,
                "bound": strategy.describe(parameters, _UNCHANGED),
                **strategy.values(parameters, _UNCHANGED),
            }
        )
    letters, codes = np.array(list(LETTERS[:count]), object), codes_for(count)
    so_far = chances[:, codes[:-1]].cumsum(axis=1)
    response = letters[(rng.random(trials)[:, None] >= so_far).sum(axis=1)]
    response[rng.random(trials) < missed] = None
    session = {"trial": np.arange(1, trials + 1), "x": stimuli[:, 0], "y": stimuli[:, 1]}
    return session | {"category": letters[np.argsort(codes)][correct], "response": response}, truth


def structure_of(categories: Categories | StimulusPool) -> Structure:
    """What a stage draws its stimuli from."""
    return categories if isinstance(categories, StimulusPool) else CategoryStructure.of(categories)


def _shown(
    structure: Structure, codes: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Stimuli and their categories. Real stimuli bring their own."""
    if isinstance(structure, StimulusPool):
        return structure.draw(len(codes), rng)
    return structure.stimuli(codes, rng), codes


def _chances(
    stage: Stage,
    strategy: Strategy,
    initial: np.ndarray,
    stimuli: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """(trial, code) in a stage that begins with these parameters and then this lapse rate."""
    if not stage.towards:
        return _lapsing(strategy.chances(initial[None, :-1], stimuli)[0], initial[-1])
    names, final = [*strategy.parameters, "lapse"], initial.copy()
    check_names(stage.towards, names, f"parameter of {strategy.name}")
    for name, value in stage.towards.items():
        final[names.index(name)] = drawn(value, rng)
    _check_chance("lapse", final[-1])
    if not (half_time := drawn(stage.half_time, rng)) > 0:
        raise DataError(f"half_time is a number of trials above 0; got {half_time}.")
    rows = final + np.outer(0.5 ** (np.arange(len(stimuli)) / half_time), initial - final)
    pairs = zip(rows[:, None, :-1], stimuli[:, None], strict=True)
    return _lapsing(np.array([strategy.chances(*pair)[0, 0] for pair in pairs]), rows[:, -1:])


def _lapsing(attentive: np.ndarray, lapse: np.ndarray | float) -> np.ndarray:
    return lapse / attentive.shape[1] + (1 - lapse) * attentive


def _default_parameters(strategy: Strategy, structure: Structure) -> Sequence[float]:
    """Of three or more categories, the noise-free bounds that suit them best."""
    if strategy.needs_categories:
        return _REMEMBERING[strategy.name]
    if len(structure) == 2:
        return _DEFAULTS.get(strategy.name, ())
    if isinstance(structure, StimulusPool):
        stimuli, correct = structure.stimuli, structure.codes.astype(int)
    else:
        rng = np.random.default_rng(0)
        correct = structure.order(_TYPICAL_TRIALS, rng)
        stimuli = structure.stimuli(correct, rng)
    row = strategy.fit(stimuli, correct).parameters
    if isinstance(strategy, RegionRule):
        row = strategy.evenly_cut(row, stimuli)
    return np.where([name == "sigma" for name in strategy.parameters], SIGMA_FLOOR, row).tolist()


def _strategy(
    stage: Stage, structure: Structure, rng: np.random.Generator
) -> tuple[Strategy, np.ndarray]:
    strategy = stage.strategy
    if isinstance(strategy, str):
        known = built_in(2, len(structure))
        check_names([strategy], known, "strategy")
        strategy = known[strategy]
    values: dict[str, Varying] = {}
    if is_built_in(strategy) and stage.parameters.keys() != strategy.parameters.keys():
        values.update(
            zip(strategy.parameters, _default_parameters(strategy, structure), strict=True)
        )
    values.update(stage.parameters)
    if set(values) != set(strategy.parameters):
        raise DataError(
            f"The parameters of {strategy.name} are {list(strategy.parameters)}; "
            f"got {list(stage.parameters)}."
        )
    return strategy, np.array([drawn(values[name], rng) for name in strategy.parameters])


def drawn(value: Varying, rng: np.random.Generator) -> float:
    """One person's value."""
    if not isinstance(value, Sequence):
        return float(value)
    if len(value) != 2 or not value[0] <= value[1]:
        raise DataError(f"Give a number, or a range as (low, high); got {value!r}.")
    return float(rng.uniform(value[0], value[1]))


def _check_chance(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise DataError(f"{name} is a probability between 0 and 1; got {value}.")
