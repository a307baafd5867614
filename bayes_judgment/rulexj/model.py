"""The RulEx-J model: checked data and settings, fitted in either mode."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from bayes_judgment.data import (
    Columns,
    DataError,
    Reading,
    Selection,
    Source,
    as_list,
    column_names,
    fold,
    select_trials,
    selection_columns,
    trial_columns,
)
from bayes_judgment.inference.arguments import freezes_arguments, frozen
from bayes_judgment.inference.bayes.priors import Priors
from bayes_judgment.inference.columns import marked, named
from bayes_judgment.inference.fit import Fit
from bayes_judgment.inference.model import Model
from bayes_judgment.report.sections import Facts
from bayes_judgment.rulexj.bayes.priors import model_priors
from bayes_judgment.rulexj.data.checks import check_study, study_notes
from bayes_judgment.rulexj.data.reading import Roles, build_study
from bayes_judgment.rulexj.variant import Variant

if TYPE_CHECKING:
    from bayes_judgment.rulexj.classical.results import LeastSquaresFit


class RulExJ(Model):
    """Judgments as a blend of a linear rule (weight α) and similarity to exemplars (1 - α).

    Args:
        data: A DataFrame, a file, or a pattern of files, with one row per trial.
        participant, cues, judgment, criterion: The columns that hold these.
        exemplars: A selection of the same table's rows, such as `{"phase": "train"}`, or a table
            of the cues and the criterion. Rows without a criterion value are not exemplars.
        trial: The column or columns that number a person's trials, so that duplicates are found.
        keep, drop: Which rows to fit, and which to leave out.
        missing: The codes that mean no response.
        alpha: The formula for α, such as "instruction * material".
        s, weights, sigma: Formulas for the other parameters; by default the same as α's.
        covariates: Formula columns that are numbers, not factors.
        within: Formula columns that vary within people, though not in three quarters of them.
        exemplars_by: The columns, besides the participant, whose levels have their own exemplars.
        levels: The order of a worded cue's levels, lowest first.
        priors: Overrides of the priors that printing the model lists.
        s_max: The upper bound of s.
        process: "blend", "rule", "exemplar", or "mixture" (each trial uses one module).
        attention: "equal", "free" (one share per cue) or "tied" (to the rule's weights).
        noise: "normal" or "student".
        scale: The response scale's ends. Judgments there count as censored.
        recall: Whether people may answer a trained exemplar with its criterion value.
    """

    kind = "rulexj"
    title = "RulEx-J"

    @freezes_arguments()
    def __init__(
        self,
        data: Source,
        *,
        participant: Columns,
        cues: Columns,
        judgment: str,
        criterion: str,
        exemplars: Selection | Source,
        trial: Columns | None = None,
        keep: Selection | None = None,
        drop: Selection | None = None,
        missing: Any = None,
        alpha: str = "1",
        s: str | None = None,
        weights: str | None = None,
        sigma: str | None = None,
        covariates: Columns = (),
        within: Columns = (),
        exemplars_by: Columns | None = None,
        levels: Mapping[str, Sequence[Any]] | None = None,
        priors: Mapping[str, Any] | None = None,
        s_max: float = 0.5,
        process: str = "blend",
        attention: str = "equal",
        noise: str = "normal",
        scale: tuple[float, float] | None = None,
        recall: bool = False,
        **reading: Unpack[Reading],
    ) -> None:
        self.variant = Variant(process, noise, attention, scale, recall, s_max)
        self.priors = priors
        others = {"s": s, "weights": weights, "sigma": sigma}
        self.roles = roles = Roles(
            participant=as_list(participant),
            cues=as_list(cues),
            judgment=judgment,
            criterion=criterion,
            formulas={"alpha": alpha} | {k: alpha if v is None else v for k, v in others.items()},
            covariates=as_list(covariates),
            within=as_list(within),
            exemplars_by=None if exemplars_by is None else as_list(exemplars_by),
            levels=levels,
            missing=as_list(missing),
        )
        if exemplars is None or (isinstance(exemplars, Mapping) and not exemplars):
            raise DataError(
                "There are no exemplars. Select their rows, as in exemplars={'phase': 'train'}, "
                "or give a table of their cues and criterion."
            )
        needed = [*trial_columns(participant, trial, keep, drop), *roles.cues, judgment]
        needed += [*roles.factors, *(roles.exemplars_by or [])]
        if isinstance(exemplars, Mapping):
            self.table = self.read("data", [*needed, criterion, *selection_columns(exemplars)])
            source, selection = self.table, exemplars
        else:
            stimulus = [*roles.cues, criterion]
            self.table = self.read("data", needed, self._shareable(exemplars, needed))
            source, selection = self.read("exemplars", stimulus, self.table.cells.columns), None

        trials = select_trials(self.table, participant, trial, keep, drop)
        unanswered = np.isnan(trials.table.numbers(judgment, roles.missing))
        self.trials = trials.leave_out(unanswered, "no judgment")
        self._check_scale()
        self.study, self.notes = build_study(self.trials, source, selection, roles)
        check_study(self.study, self.variant, judgment)
        self.notes += study_notes(self.study)
        if priors is not None:
            self.priors_in_use()  # refuses a prior that cannot be used

    def _shareable(self, exemplars: Source, needed: list[str]) -> list[str]:
        """The exemplar table's columns: any of them may say whose exemplars a row holds."""
        stimulus = [*self.roles.cues, self.roles.criterion]
        taken = set(map(fold, [*needed, *stimulus, ""]))
        names = column_names(exemplars, stimulus)
        return [self.roles.criterion, *(name for name in names if fold(name) not in taken)]

    def _check_scale(self) -> None:
        if self.variant.scale is None:
            return
        (low, high), table = self.variant.scale, self.trials.table
        judgments = table.numbers(self.roles.judgment)
        if (outside := (judgments < low) | (judgments > high)).any():
            problem = f"lies outside the scale, {low:g} to {high:g}."
            table.refuse(int(outside.argmax()), self.roles.judgment, problem)

    def fit(self, *, random_seed: int | None = None, **options: Any) -> Any:
        """Fit the hierarchical Bayesian model. Sampler options go on to `pm.sample`."""
        from bayes_judgment.rulexj.bayes.fitting import fit_bayes

        return fit_bayes(self, random_seed=random_seed, **options)

    def fit_mle(
        self,
        *,
        bounds: Mapping[str, Any] | None = None,
        weight_bounds: tuple[float, float] | None = None,
        sequential: bool = False,
        cores: int | None = None,
        progressbar: bool = True,
    ) -> LeastSquaresFit:
        """Fit the rule, exemplar and RulEx-J models to each person by least squares.

        Args:
            bounds: (low, high) for any of "alpha", "s", "w0", "w", "w_<cue>" and "sigma".
            weight_bounds: Short for "w0" and "w" together. The paper uses (0, 100).
            sequential: Fit each module alone first, and then α.
            cores: The number of threads; by default one per core.
            progressbar: Whether to show progress.
        """
        from bayes_judgment.rulexj.classical.estimation import estimate
        from bayes_judgment.rulexj.classical.results import LeastSquaresFit

        options = {"bounds": bounds, "weight_bounds": weight_bounds, "sequential": sequential}
        options = frozen(options)
        return LeastSquaresFit(self, options, estimate(self, options, cores, progressbar))

    @property
    def pymc_model(self) -> Any:
        """The PyMC model that `fit` samples, before it tunes its coordinates to the data."""
        from bayes_judgment.rulexj.bayes.layout import Layout

        return Layout.of(self).target.pymc_model()

    @classmethod
    def fit_class(cls, method: str) -> type[Fit]:
        """The class of this model's "bayes" or "mle" fits."""
        if method == "mle":
            from bayes_judgment.rulexj.classical.results import LeastSquaresFit

            return LeastSquaresFit
        from bayes_judgment.rulexj.bayes.results import BayesRulExJFit

        return BayesRulExJFit

    def exemplars(self) -> pd.DataFrame:
        """The exemplars as they were read: one row per set and exemplar."""
        sets = [
            pd.DataFrame(
                {"exemplar_set": number}
                | marked(self.study.coding.decode(one.cues) | {self.roles.criterion: one.criterion})
            )
            for number, one in enumerate(self.study.exemplar_sets, start=1)
        ]
        return named(pd.concat(sets, ignore_index=True))

    def describe(self) -> Facts:
        """The cues, exemplars, formulas, variant and priors."""
        study, variant = self.study, self.variant
        cues = {}
        for cue, unit in zip(study.cues, study.cue_unit, strict=True):
            words = enumerate(study.coding.levels.get(cue, []))
            coded = ", ".join(f"{word} = {code}" for code, word in words)
            cues[cue] = coded or f"one step of distance is {unit:.4g}"
        sizes = sorted({len(one.criterion) for one in study.exemplar_sets})
        each = f"{sizes[0]}" if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
        sets = len(study.exemplar_sets)
        parts = [f"{variant.process}", f"{variant.attention} attention", f"{variant.noise} noise"]
        parts += [f"s up to {variant.s_max:g}"] if variant.attention != "tied" else []
        parts += ["censored at {:g} and {:g}".format(*variant.scale)] if variant.scale else []
        facts: Facts = {
            "Cues": cues,
            "Probes": f"{len(study.probes):,} distinct",
            "Exemplars": f"{each}, the same for all" if sets == 1 else f"{sets} sets of {each}",
            "Judgments": f"{study.trial_judgment.min():g} to {study.trial_judgment.max():g}"
            + (f" in steps of {study.step:g}" if study.step else ""),
            "Formulas": dict(self.roles.formulas),
            "Variant": ", ".join(parts + ["direct recall"] * variant.recall),
            "Priors of fit()": self.priors_in_use().describe(),
        }
        return facts | ({"Notes": self.notes} if self.notes else {})

    def priors_in_use(self) -> Priors:
        return model_priors(self)
