"""The RulEx-J model: checked data and settings, fitted in either mode."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from bayes_judgment.data import (
    Columns,
    DataError,
    Reading,
    Selection,
    Source,
    Table,
    TrialContent,
    Trials,
    as_list,
    check_names,
    column_names,
    fold,
    select_rows,
    select_trials,
    selection_columns,
    trial_columns,
)
from bayes_judgment.data.codes import refuse_coded_judgments, refuse_coded_values
from bayes_judgment.data.performance import missed_trials, without_performers
from bayes_judgment.inference.bayes.priors import Priors
from bayes_judgment.inference.columns import marked, named
from bayes_judgment.judgment.analyses.performance import without_poor_judges
from bayes_judgment.judgment.bayes.priors import model_priors
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.choice.candidates import Candidates
from bayes_judgment.judgment.data.checks import check_study, study_notes
from bayes_judgment.judgment.data.exemplar_sources import (
    refuse_unmatched_exemplars,
    refuse_unshown_exemplars,
    table_and_rows,
)
from bayes_judgment.judgment.data.reading import Roles, build_study
from bayes_judgment.judgment.description import Description
from bayes_judgment.judgment.distances import Metric
from bayes_judgment.judgment.own_checks import check_expectation, sample_of_behaviour
from bayes_judgment.judgment.processes.base import Process
from bayes_judgment.judgment.variant import Variant
from bayes_judgment.results.arguments import freezes_arguments, frozen
from bayes_judgment.results.model import Model
from bayes_judgment.results.report.sections import Facts
from bayes_judgment.runtime.garbage import collection_paused

if TYPE_CHECKING:
    from bayes_judgment.judgment.bayes.results import BayesRulExJFit
    from bayes_judgment.judgment.choice.least_squares import LeastSquaresProcessFit
    from bayes_judgment.judgment.choice.results import BayesProcessFit
    from bayes_judgment.judgment.classical.results import LeastSquaresFit


class RulExJ(Model):
    """Judgments as a blend of a linear rule (weight α) and similarity to exemplars (1 - α).

    Args:
        data: A DataFrame, a file, or a pattern of files, with one row per trial.
        participant, cues, judgment, criterion: The columns that hold these.
        exemplars: A selection of the same table's rows, such as `{"phase": "train"}`, or a table
            of the cues and the criterion. Rows without a criterion value are not exemplars.
            `{"data": table, "keep": selection}` takes some rows of a table.
        trial: The column or columns that number a person's trials, so that duplicates are found.
        keep, drop: Which rows to fit, and which to leave out.
        exclude: People to leave out, by a column or as in `{"learned_nothing": True}`.
        missing: The codes that mean no response.
        not_missing: Values that look like such codes but are real, such as 999 or a group NA.
        alpha: The formula for α, such as "instruction * material".
        s, weights, sigma: Formulas for the other parameters; by default the same as α's.
        formulas: Formulas by a parameter's name, as for those of your own process.
        covariates: Formula columns that are numbers, not factors.
        within: Formula columns that vary within people, though not in three quarters of them.
        exemplars_by: The columns, besides the participant, whose levels have their own exemplars.
        levels: The order of a column's values: a worded cue's, lowest first, or a phase's.
        priors: Overrides of the priors that printing the model lists.
        s_max: The upper bound of s.
        rule_limit: How far a blend's rule may lie from the mean judgment in `fit()`, in SDs of the
            judgments. `inf` lifts the limit.
        process: "blend", "rule", "exemplar", "mixture" (each trial uses one module), or a
            `Process` of your own. With a list, which may also hold "mapping" and "guess", each
            person uses one of them, and the formula `alpha` is that of their frequencies.
        attention: "equal", "free" (one share per cue) or "tied" (to the rule's weights).
        distance: "cityblock" or "euclidean".
        cue_scale: "standard" gives each cue its own unit of distance, and "raw" one for all.
        noise: The family of the noise: "normal", "student", "lognormal" or "truncated".
        scale: The response scale's ends. Judgments there count as censored, unless the noise is
            truncated.
        recall: Whether people may answer a trained exemplar with its criterion value.
        retrieval: Whether they may answer any probe with the value of one similar exemplar.
        **reading: How to read and prepare the data: `columns`, `wide`, `join` and so on.
    """

    kind = "rulexj"
    title = "RulEx-J"
    response_argument = "judgment"

    @freezes_arguments(own_objects=["process"])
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
        exclude: Selection | None = None,
        missing: Any = None,
        not_missing: Any = None,
        alpha: str = "1",
        s: str | None = None,
        weights: str | None = None,
        sigma: str | None = None,
        formulas: Mapping[str, str] | None = None,
        covariates: Columns = (),
        within: Columns = (),
        exemplars_by: Columns | None = None,
        levels: Mapping[str, Sequence[Any]] | None = None,
        priors: Mapping[str, Any] | None = None,
        s_max: float = 0.5,
        rule_limit: float | None = 2.0,
        process: str | Process | Sequence[str | Process] = "blend",
        attention: str = "equal",
        distance: str = "cityblock",
        cue_scale: str = "standard",
        noise: str = "normal",
        scale: tuple[float, float] | None = None,
        recall: bool = False,
        retrieval: bool = False,
        **reading: Unpack[Reading],
    ) -> None:
        self.candidates = (
            Candidates.of(process, self.arguments) if isinstance(process, list) else None
        )
        single: Any = "blend" if self.candidates else process
        self.variant = Variant.of(
            len(as_list(cues)),
            single,
            noise,
            attention,
            scale,
            recall,
            s_max,
            rule_limit,
            retrieval,
        )
        self._metric = Metric(distance, cue_scale)
        others = {"s": s, "weights": weights, "sigma": sigma}
        if not isinstance(formulas, Mapping | None):
            raise DataError('`formulas` must map parameters to formulas, as in {"base": "1"}.')
        check_names(
            formulas or {}, [x.name for x in self.variant.parameters], "parameter in `formulas`"
        )
        self.roles = roles = Roles(
            participant=as_list(participant),
            cues=as_list(cues),
            judgment=judgment,
            criterion=criterion,
            formulas={"alpha": alpha}
            | {k: alpha if v is None else v for k, v in others.items()}
            | dict(formulas or {}),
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
        exemplars, learned = table_and_rows(exemplars)
        if isinstance(exemplars, Mapping):
            table = self.read("data", [*needed, criterion, *selection_columns(exemplars)])
            self.table = table.with_levels(levels)
            source, selection = self.table, exemplars
            refuse_unshown_exemplars(source, selection)
        else:
            stimulus = [*roles.cues, criterion, *selection_columns(learned)]
            table = self.read("data", needed, self._shareable(exemplars, [*needed, *learned]))
            self.table = table.with_levels(levels)
            self.arguments["exemplars"] = exemplars
            source, selection = self.read("exemplars", stimulus, self.table.cells.columns), None
            source = select_rows(source, learned, participant, "exemplars")
            self.arguments["exemplars"] = source

        content = TrialContent(roles.cues, judgment)
        trials = select_trials(self.table, participant, trial, keep, drop, content, exclude=exclude)
        unanswered = np.isnan(trials.table.numbers(judgment, roles.missing))
        trials = without_performers(trials, exclude, missed_trials(trials, unanswered))
        unanswered = np.isnan(trials.table.numbers(judgment, roles.missing))
        self._build(trials.leave_out(unanswered, "no judgment"), source, selection)
        # Judgments are scored only once they have passed the checks, as codes would distort them.
        if (remaining := without_poor_judges(self.described)) is not self.trials:
            self._build(remaining, source, selection)
        check_study(self.study, self.variant, judgment)
        for own in self._own_processes:
            check_expectation(own, self.study)
        self.notes += study_notes(self.study)
        if priors is not None:
            self.priors_in_use()  # refuses a prior that cannot be used

    def _build(self, trials: Trials, source: Table, selection: Selection | None) -> None:
        """Check these trials, and make the study of them."""
        roles, not_missing = self.roles, as_list(self.arguments["not_missing"])
        self.trials = trials
        self._check_scale()
        measures = [x for x in (*roles.covariates, *roles.cues, roles.criterion) if x in self.table]
        refuse_coded_values(trials, roles.factors, measures, not_missing)
        if selection is not None:
            refuse_unmatched_exemplars(source, selection, trials, roles.judgment)
        study, self.notes = build_study(trials, self.table, source, selection, roles)
        self.study = replace(study, metric=self._metric)
        self._check_positive()
        if self.variant.scale is None:  # whatever lies on a stated scale is a judgment
            learned = [each.criterion for each in self.study.exemplar_sets]
            criteria = np.concatenate([self.study.trial_criterion, *learned])
            refuse_coded_judgments(trials.table, roles.judgment, criteria, not_missing)
        self.described = Description(
            self.study, self.variant, roles, self.table, trials, self.arguments
        )

    def _shareable(self, exemplars: Source, needed: list[str]) -> list[str]:
        """The exemplar table's columns: any of them may say whose exemplars a row holds."""
        stimulus = [*self.roles.cues, self.roles.criterion]
        taken = set(map(fold, [*needed, *stimulus, ""]))
        names = column_names(exemplars, stimulus)
        return [self.roles.criterion, *(name for name in names if fold(name) not in taken)]

    def _check_positive(self) -> None:
        """Lognormal noise allows 0 only as the end of a scale: "under half a step"."""
        if not self.variant.noise.is_relative:
            return
        table, ends = self.trials.table, self.variant.scale
        allows_zero = ends is not None and ends[0] == 0 and self.study.step > 0
        judgments = table.numbers(self.roles.judgment)
        if (wrong := (judgments < 0) | (judgments == 0) & (not allows_zero)).any():
            problem = "is not above 0, as lognormal noise needs. For rounded judgments, a `scale` "
            problem += "that begins at 0 allows zeros."
            table.refuse(int(wrong.argmax()), self.roles.judgment, problem)

    def _check_scale(self) -> None:
        if self.variant.scale is None:
            return
        (low, high), table = self.variant.scale, self.trials.table
        judgments = table.numbers(self.roles.judgment)
        if (outside := (judgments < low) | (judgments > high)).any():
            problem = f"lies outside the scale, {low:g} to {high:g}."
            problem += " If it means no response, list it in `missing`."
            table.refuse(int(outside.argmax()), self.roles.judgment, problem)

    @property
    def _own_processes(self) -> list[Process]:
        if self.candidates:
            return list(self.candidates.own.values())
        return [] if self.variant.is_built_in else [self.variant.process]

    def own_behaviour(self) -> dict[str, list[float]]:
        return {
            f"{own.name}: {name}" if self.candidates else name: values
            for own in self._own_processes
            for name, values in sample_of_behaviour(own, self.study).items()
        }

    @cached_property
    def specification(self) -> Specification:
        """All that the hierarchical model is built from."""
        return Specification(self.study, self.variant, self.priors_in_use())

    def fit(
        self, *, random_seed: int | None = None, **options: Any
    ) -> BayesRulExJFit | BayesProcessFit:
        """Fit the hierarchical Bayesian model. Sampler options go on to `pm.sample`."""
        with collection_paused():
            from bayes_judgment.judgment.bayes.fitting import fit_bayes
            from bayes_judgment.judgment.choice.frequencies import fit_frequencies

        spec, options = self.specification, options | {"random_seed": random_seed}
        if self.candidates:
            results = fit_frequencies(spec, self.candidates, **options)
        else:
            results = fit_bayes(spec, **options)
        fit = self.fit_class("bayes")(self, **results)
        fit.warn_unless_converged()
        return fit

    def fit_mle(
        self,
        *,
        bounds: Mapping[str, Any] | None = None,
        weight_bounds: tuple[float, float] | None = None,
        sequential: bool = False,
        cores: int | None = None,
        progressbar: bool = True,
    ) -> LeastSquaresFit | LeastSquaresProcessFit:
        """Fit the rule, exemplar and RulEx-J models to each person by least squares.

        A process of your own is fitted beside those three. A list takes their place.

        Args:
            bounds: (low, high) for any of "alpha", "s", "w0", "w", "w_<cue>" and "sigma", or for
                a parameter of your own process.
            weight_bounds: Short for "w0" and "w" together. The paper uses (0, 100).
            sequential: Fit each module alone first, and then α.
            cores: The number of threads; by default one per core.
            progressbar: Whether to show progress.
        """
        from bayes_judgment.judgment.choice.least_squares import fit_each
        from bayes_judgment.judgment.classical.estimation import estimate

        options = {"bounds": bounds, "weight_bounds": weight_bounds, "sequential": sequential}
        options = frozen(options)
        study, variant, fit_class = self.study, self.variant, self.fit_class("mle")
        if self.candidates:
            fitted = fit_each(study, variant, self.candidates, options, cores, progressbar)
            return fit_class(self, options, *fitted)
        return fit_class(self, options, *estimate(study, variant, options, cores, progressbar))

    @property
    def pymc_model(self) -> Any:
        """The generative PyMC model. Each call builds a new one, which you may change."""
        from bayes_judgment.judgment.bayes.pymc_model import generative_model

        if self.candidates:
            raise DataError("With a list of processes, take `pymc_model` from the fit.")
        return generative_model(self.specification)

    def fit_class(self, method: str) -> Any:
        """The class of this model's "bayes" or "mle" fits."""
        if method == "mle":
            from bayes_judgment.judgment.choice.least_squares import LeastSquaresProcessFit
            from bayes_judgment.judgment.classical.results import LeastSquaresFit

            return LeastSquaresProcessFit if self.candidates else LeastSquaresFit
        from bayes_judgment.judgment.bayes.results import BayesRulExJFit
        from bayes_judgment.judgment.choice.results import BayesProcessFit

        return BayesProcessFit if self.candidates else BayesRulExJFit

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
        study, variant, formulas = self.study, self.variant, self.roles.formulas
        cues = {}
        for cue, unit in zip(study.cues, study.cue_unit, strict=True):
            words = enumerate(study.coding.levels.get(cue, []))
            coded = ", ".join(f"{word} = {code}" for code, word in words)
            cues[cue] = coded or f"one step of distance is {unit:.4g}"
        sizes = sorted({len(one.criterion) for one in study.exemplar_sets})
        each = f"{sizes[0]}" if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
        sets = len(study.exemplar_sets)
        parts = [variant.process.name, f"{variant.noise_name} noise"]
        if variant.is_built_in:
            listed = self.candidates.names if self.candidates else [self.arguments["process"]]
            parts[:1] = " or ".join(listed), f"{variant.attention} attention"
            parts += [f"s up to {variant.s_max:g}"] * (variant.attention != "tied")
        parts += [variant.scale_in_words] if variant.scale else []
        parts += ["Euclidean distance"] * study.metric.is_euclidean
        facts: Facts = {
            "Cues": cues,
            "Probes": f"{len(study.probes):,} distinct",
            "Exemplars": f"{each}, the same for all" if sets == 1 else f"{sets} sets of {each}",
            "Exemplars matched on": ", ".join(study.exemplars_by) or "no column",
            "Judgments": f"{study.trial_judgment.min():g} to {study.trial_judgment.max():g}"
            + (f" in steps of {study.step:g}" if study.step else ""),
            "Formulas": {x.name: formulas[x.formula_among(formulas)] for x in variant.parameters},
            "Variant": ", ".join(
                parts + ["direct recall"] * variant.recall + ["retrieval"] * variant.retrieval
            ),
            "Priors of fit()": self.priors_in_use().describe(),
        }
        if self.candidates:
            facts["Formulas"] = {"frequency": formulas["alpha"]}
        elif variant.limits_rule:
            facts["Priors on the rule"] = (
                f"within about {variant.rule_limit:g} SDs of the mean judgment"
            )
        return facts | ({"Notes": self.notes} if self.notes else {})

    def priors_in_use(self) -> Priors:
        if self.candidates:
            design = self.study.designs["alpha"]
            return self.candidates.priors(design, self.variant, self.arguments["priors"])
        return model_priors(self.study, self.variant, self.arguments["priors"])
