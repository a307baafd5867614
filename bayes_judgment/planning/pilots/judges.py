"""A judgment pilot's stimuli and people, as the arguments of the simulator."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtri, owens_t

from bayes_judgment.data import DataError
from bayes_judgment.data.settings import named_parameters
from bayes_judgment.inference.columns import free_name
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.model import RulExJ
from bayes_judgment.judgment.processes.blend import TwoModules
from bayes_judgment.judgment.simulation import simulate_judgments
from bayes_judgment.planning.pilots.source import Pilot, PilotValues, rounded

_SIMULATED = ("process", "attention", "distance", "cue_scale", "noise", "scale", "s_max")
_FITTED = (*_SIMULATED, "recall", "rule_limit")
_WIDEST_SPREAD = 5.0  # nearly everyone is then at one end
_MOST_DRAWS = 400
_CLASSICAL = (
    "Least-squares estimates scatter more than the people do, so the spreads are too wide and "
    "power tends to come out too low. A Bayesian fit of the pilot avoids this."
)


def judges_of(pilot: Pilot, is_within: bool) -> PilotValues:
    """`is_within` says whether the planned study has a within-person factor."""
    model = pilot.fit.model
    study, variant = model.study, model.variant
    has_alpha = variant.is_built_in and isinstance(variant.process, TwoModules)
    if model.candidates or variant.retrieval or not has_alpha:
        raise DataError('A pilot needs process="blend" or "mixture", without `retrieval`.')
    chosen = pilot.chosen(study.designs["alpha"])
    people = _PilotJudges(pilot.fit, chosen)
    place, probes, repeats, is_shared = _usual_task(study, chosen)
    exemplars, criterion = study.exemplar_sets[place].cues, study.exemplar_sets[place].criterion
    # Other exemplars teach another rule. If hardly anyone shares theirs, all must serve.
    taught_alike = _PilotJudges(pilot.fit, chosen & (study.unit_set == place))
    ruled = taught_alike if taught_alike.has_enough("w0") else people

    defaults = named_parameters(RulExJ)
    settings = {x: model.arguments[x] for x in _FITTED if model.arguments[x] != defaults[x].default}
    alpha, spread = people.probit_normal("alpha", 1.0)
    simulation = (
        people.alpha_spreads(spread, is_within)
        | people.noise()
        | ruled.rules(np.vstack([probes, exemplars]), criterion)
    )
    if variant.attention != "tied":
        simulation["s"], simulation["s_spread"] = people.probit_normal("s", variant.s_max)
    if variant.attention == "free":
        simulation["attention"] = [np.nanmean(people.of(f"attention_{x}")) for x in study.cues]
    if variant.recall:
        simulation["recall"] = np.nanmean(people.of("recall"))
    simulation = {name: rounded(value) for name, value in simulation.items()}
    variant_settings = {name: settings[name] for name in _SIMULATED if name in settings}
    column = free_name("criterion", study.cues)
    arguments = {
        "alpha": rounded(alpha),
        "probes": pd.DataFrame(probes, columns=study.cues),
        "exemplars": pd.DataFrame(exemplars, columns=study.cues).assign(**{column: criterion}),
        "cues": list(study.cues),
        "criterion": column,
        "simulation": variant_settings | simulation | {"repeats": repeats, "step": study.step},
        "settings": settings,
    }
    caveats = {"Caution": _CLASSICAL} if pilot.fit.method == "mle" else {}
    if not is_shared:
        caveats["Stimuli"] = "They differ between the pilot's people. The commonest were taken."
    if is_within and not study.within:
        caveats["Within people"] = "The pilot cannot show alpha_within_spread, so it is assumed."
    if perfect := np.count_nonzero(people.is_perfect & chosen):
        caveats["Noise"] = f"{perfect} perfect responders count for alpha alone. None is simulated."
    return PilotValues(arguments, caveats)


def _usual_task(study: Study, chosen: np.ndarray) -> tuple[int, np.ndarray, int, bool]:
    """The exemplar set, probes and repeats that most had, and whether all had them."""

    def task_of(unit: int) -> tuple[int, tuple[int, ...], tuple[int, ...]]:
        own = slice(*study.unit_offsets[unit : unit + 2])
        return study.unit_set[unit], (*study.pattern_probe[own],), (*study.pattern_count[own],)

    tasks = Counter(map(task_of, np.flatnonzero(chosen).tolist()))
    place, probes, counts = tasks.most_common(1)[0][0]
    repeats = int(np.gcd.reduce(counts))
    shown = study.probes[np.repeat(probes, np.array(counts) // repeats)]
    return place, shown, repeats, len(tasks) == 1


class _PilotJudges:
    """Spreads are taken in each posterior draw, since posterior means lie too close together."""

    def __init__(self, fit: Any, chosen: np.ndarray) -> None:
        self._fit, self._chosen, self._study = fit, chosen, fit.model.study
        self._cell = self._study.designs["alpha"].unit_cell
        self.is_perfect = np.array(getattr(fit, "perfect", [""] * len(chosen))) != ""

    def _everyone(self, column: str) -> np.ndarray:
        values = self._fit._usable(column)
        if column == "sigma" and self._fit.method == "mle":
            values = self._fit._noise()[None]  # allows for the parameters that were fitted
        values = values[:: -(-len(values) // _MOST_DRAWS)]
        return np.where(self.is_perfect & (column != "alpha"), np.nan, values)

    def has_enough(self, column: str) -> bool:
        is_known = self._chosen & np.isfinite(self._everyone(column)[0])
        return bool(np.bincount(self._cell, is_known).max() >= 3)

    def of(self, column: str) -> np.ndarray:
        """(draw, unit), with NaN for those who are not chosen or say nothing about it."""
        if not self.has_enough(column):
            raise DataError(f"The pilot needs an estimate of {column} for three people in a cell.")
        return np.where(self._chosen, self._everyone(column), np.nan)

    def _variance(self, values: np.ndarray, groups: np.ndarray) -> float:
        """Pooled within groups, and averaged over the draws."""
        table = pd.DataFrame(values.T).groupby(groups)
        squares = (table.var() * (table.count() - 1)).sum(axis=None)
        return float(squares / (table.count() - 1).clip(lower=0).sum(axis=None))

    def _robust_sd(self, *values: np.ndarray) -> float:
        """From the median distance to the cell's median, as weights and noise have long tails."""
        table = pd.DataFrame(np.vstack(values).T)
        gaps = (table - table.groupby(self._cell).transform("median")).abs()
        return float(np.nanmedian(gaps) / ndtri(0.75))

    def probit_normal(self, column: str, highest: float) -> tuple[float, float]:
        """The mean and the probit SD of a population with the pilot's mean and variance."""
        shares = self.of(column) / highest
        mean, variance = float(np.nanmean(shares)), self._variance(shares, self._cell)

        def excess(spread: float) -> float:
            slope = (1 + 2 * spread**2) ** -0.5
            return mean * (1 - mean) - 2 * owens_t(ndtri(mean), slope) - variance

        if excess(0) >= 0:
            return mean * highest, 0.0
        is_reached = excess(_WIDEST_SPREAD) > 0
        return mean * highest, brentq(excess, 0, _WIDEST_SPREAD) if is_reached else _WIDEST_SPREAD

    def alpha_spreads(self, total: float, is_within: bool) -> dict[str, Any]:
        """The part of α's spread that a person keeps from cell to cell, and the rest."""
        if not is_within:
            return {"alpha_spread": total}
        if not self._study.within:
            assumed = named_parameters(simulate_judgments)["alpha_within_spread"].default
            return {"alpha_spread": np.sqrt(max(total**2 - assumed**2, 0))}
        alpha = pd.DataFrame(self._everyone("alpha").T)
        rest = (alpha - alpha.groupby(self._cell).transform("mean")).to_numpy().T
        own = self._variance(rest, self._study.unit_person) / np.nanmean(rest**2)
        own = float(np.nan_to_num(own).clip(0, 1))
        return {"alpha_spread": total * np.sqrt(1 - own), "alpha_within_spread": total * own**0.5}

    def noise(self) -> dict[str, Any]:
        sigma = self.of("sigma")
        logs = np.log(sigma.clip(np.finfo(float).tiny))
        return {"sigma": np.nanmedian(sigma), "sigma_spread": self._robust_sd(logs)}

    def rules(self, stimuli: np.ndarray, criterion: np.ndarray) -> dict[str, Any]:
        """The median rule, and the spread around it in the simulator's units."""
        centre, weights = stimuli.mean(axis=0), [self.of(f"w_{cue}") for cue in self._study.cues]
        level = self.of("w0") + np.tensordot(centre, weights, 1)
        usual = np.array([np.nanmedian(each) for each in weights])
        units = stimuli.std(axis=0) * np.sqrt(len(weights))
        spread = self._robust_sd(level, *(units[:, None, None] * weights))
        return {
            "weights": [np.nanmedian(level) - centre @ usual, *usual],
            "weight_spread": spread / criterion.std(),
        }
