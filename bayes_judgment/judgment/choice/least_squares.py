"""`fit_mle()` for a list of processes: each is fitted to each person, and AIC compares them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.inference.columns import beside, free_name, leading
from bayes_judgment.judgment.analyses.summaries import by_condition
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.bayes.scaling import Scaling
from bayes_judgment.judgment.choice.candidates import Candidates
from bayes_judgment.judgment.choice.shared import ProcessFit
from bayes_judgment.judgment.choice.switching import Switcher
from bayes_judgment.judgment.classical.bounds import resolve_bounds
from bayes_judgment.judgment.classical.criteria import compared, negative_log_likelihood
from bayes_judgment.judgment.classical.estimation import estimate, parameter_counts
from bayes_judgment.judgment.classical.own_process import PERFECT_FIT, estimate_own
from bayes_judgment.judgment.classical.wording import bounds_in_words
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.processes.mapping import mapping_judgments
from bayes_judgment.judgment.variant import Variant
from bayes_judgment.judgment.wording import ATTENTION
from bayes_judgment.runtime.threads import in_threads


def _rss(study: Study, expected: Floats) -> Floats:
    """Per unit, from each pattern's expected judgment."""
    squares = study.pattern_ss + study.pattern_count * (study.pattern_mean - expected) ** 2
    rss = np.bincount(study.pattern_unit, squares)
    rounding = np.bincount(study.trial_unit) * (PERFECT_FIT * np.ptp(study.trial_judgment)) ** 2
    return rss * (rss > rounding)


def fit_each(
    study: Study,
    variant: Variant,
    candidates: Candidates,
    options: Mapping[str, Any],
    cores: int | None,
    progressbar: bool,
) -> tuple[Floats, Floats, Floats | None]:
    """Each process's number of parameters, the RSS by (unit, process), and the mixture's NLL."""
    papers = estimate(study, variant, options, cores, progressbar)[0]
    found = {
        name.replace("rulexj", "blend"): (k, papers["rss"][papers["model"] == name].to_numpy())
        for name, k in parameter_counts(len(study.cues), variant.attention).items()
    }
    level = np.bincount(study.trial_unit, study.trial_judgment) / np.bincount(study.trial_unit)
    found["guess"] = 1, _rss(study, level[study.pattern_unit])
    mapped = np.empty(len(study.pattern_unit))
    for units, patterns in study.layouts:
        mapped[patterns] = mapping_judgments(study.stimuli(units[0]), study.distinct_stimuli)
    found["mapping"] = 0, _rss(study, mapped)
    for name, process in candidates.own.items():
        k = sum(len(each.columns(study.cues)) for each in process.parameters)
        found[name] = k, estimate_own(study, process, {}, progressbar)["rss"].to_numpy()
    mixture_nll = None
    if "mixture" in candidates.names:
        bounds = resolve_bounds(study, variant, options["bounds"], options["weight_bounds"])
        settings = study, variant.attention, bounds, Scaling.of(study).floor

        def mixture(unit: int) -> tuple[float, float]:
            return Switcher(*settings, unit).fit(papers[papers["unit"] == unit])

        fitted = in_threads(mixture, range(len(study.units)), "The mixture", 1, progressbar)
        mixture_rss, mixture_nll = np.transpose(fitted)
        found["mixture"] = found["blend"][0], mixture_rss
    counts, rss = zip(*(found[name] for name in candidates.names), strict=True)
    return np.array(counts), np.column_stack(rss), mixture_nll


@dataclass(eq=False, repr=False)
class LeastSquaresProcessFit(ProcessFit):
    """The processes of a list, fitted to each person on their own."""

    method = "mle"
    model: Any
    options: dict[str, Any]
    counts: np.ndarray  # of each process's parameters
    rss: np.ndarray  # (unit, process)
    mixture_nll: np.ndarray | None = None  # which does not follow from its RSS

    @property
    def _bounds(self) -> Any:
        given = self.options["bounds"], self.options["weight_bounds"]
        return resolve_bounds(self._study, self.model.variant, *given)

    @cached_property
    def _compared(self) -> dict[str, np.ndarray]:
        n = np.broadcast_to(np.bincount(self._study.trial_unit)[:, None] * 1.0, self.rss.shape)
        sigma = np.sqrt(self.rss / n).clip(*self._bounds.sigma)
        nll = negative_log_likelihood(n, self.rss, sigma)
        if self.mixture_nll is not None:
            nll[:, self._names.index("mixture")] = self.mixture_nll
        return compared(self.counts, n, self.rss, nll)

    @property
    def _support(self) -> Floats:
        weight = self._compared["weight"]
        return np.where(np.isnan(weight), self._compared["best"], weight)

    def models(self) -> pd.DataFrame:
        """A row for each person and process: `k`, `rss`, `aic`, `bic`, `weight` and `best`."""
        return self._by_model(self._compared)

    def participants(self) -> pd.DataFrame:
        """Each person's best `model` by AIC, and its Akaike `weight`."""
        best = np.array(self._names)[self._support.argmax(axis=1)]
        columns = {"model": best, "weight": self._compared["weight"].max(axis=1)}
        return self.flagged(beside(leading(self._study.units), columns))

    def model_summary(self) -> pd.DataFrame:
        """Mean RSS, mean Akaike weight and share of best fits, by condition."""
        measures = [free_name(name, self._user_columns) for name in ("rss", "weight", "best")]
        return self.flagged(by_condition(self._study, self.models(), measures))

    def _make_tables(self) -> dict[str, pd.DataFrame]:
        tables = {"model_summary": self.model_summary(), "participants": self.participants()}
        return tables | {"models": self.models()}

    def answer(self) -> list[str]:
        """The result in words."""
        return [f"The best process by AIC is {self._counts_in_words()}."]

    def methods(self) -> str:
        """A paragraph for a paper's methods section."""
        order = " Alpha was fitted last, after each module on its own." * self.options["sequential"]
        attention = self.model.variant.attention
        mixture = (
            " The mixture was fitted by maximum likelihood under normal noise, and its deviance "
            "took the place of the first term."
        ) * (self.mixture_nll is not None)
        return (
            f"{self._processes_in_words()} Each was fitted to each person by least squares, with "
            f"{bounds_in_words(self._study, self._bounds, attention)}. Attention was "
            f"{ATTENTION[attention]}.{order} They were compared by AIC, n·ln(RSS / n) + 2k."
            f"{mixture}"
        )
