"""Iterative decision bound modeling (iDBM): each person's strategies, and when they changed."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

from bayes_judgment.categorization.bayes.priors import STRATEGY_SLOTS
from bayes_judgment.categorization.model import CategorizationModel
from bayes_judgment.categorization.strategies import Strategy, default_strategies
from bayes_judgment.categorization.strategies.choice import StrategyChoice
from bayes_judgment.data import Columns, Reading, Selection, Source
from bayes_judgment.inference.bayes.priors import Priors
from bayes_judgment.results.arguments import freezes_arguments
from bayes_judgment.results.fit import Fit
from bayes_judgment.runtime.garbage import collection_paused
from bayes_judgment.switching.bayes.priors import SWITCHING_SLOTS
from bayes_judgment.switching.changes import change_columns, check_phases_last, known_changes
from bayes_judgment.switching.classical.search import SearchSettings

if TYPE_CHECKING:
    import pymc as pm

    from bayes_judgment.switching.bayes.results import BayesIDBMFit
    from bayes_judgment.switching.classical.results import IDBMFit


class IDBM(CategorizationModel):
    """Which strategies each person used, and from when. Building the model checks the data.

    Args:
        data: A DataFrame, a file or a pattern of files, with one row for each trial.
        participant: The column, or columns, of participant ids.
        dimensions: The columns of stimulus values. The first is x and the second y.
        response: The column of responses.
        switching: A formula, such as ``"condition"`` or ``"condition * phase"``. With a column that
            changes within people, the outcomes are given for each of its levels.
        changes: Known events after which :meth:`fit` lets people switch at rates of their own:
            the first trials of each, counted from 1, or a column whose value changes there.
        trial: The column, or columns, that order the trials. By default the row order does.
        levels: The order of a column's values, such as ``{"phase": ["train", "test"]}``.
        labels: The 2 to 8 responses, A first, each as a key or a list of keys. Other keys then
            count as missed trials. With ``labels_by``, it may map each level to its own.
        labels_by: The column, such as the participant's, whose levels have their own keys.
        category: The column of correct answers, which adds accuracy to the results.
        category_labels: The categories, A first. Needed only where they are written
            differently from the responses and accuracy is near chance.
        relevant: The dimension that decides the categories, or one for each level of
            ``relevant_by``. Rules are then named ``1d_relevant`` and ``1d_irrelevant``.
        relevant_by: The column whose levels have their own relevant dimension. Without
            ``relevant``, it holds that dimension's name, or else ``category`` shows it.
        strategies: Names of built-in strategies, and any of your own. By default biased
            guessing, a rule on each dimension and the GLC; :meth:`fit` adds the conjunction.
        keep: Rows to use, as ``{column: value}``.
        drop: Rows to leave out. They keep their places in time.
        exclude: People to leave out, by a column or as in ``{"accuracy": {"below": 0.55}}``.
        missing: Codes that mean no response.
        not_missing: Values that look like such codes but are real, such as a group called NA.
        covariates: Columns of ``switching`` that are numbers and not factors.
        priors: Changes to the priors of :meth:`fit`.
        **reading: How to read and prepare the data: ``columns``, ``wide``, ``join`` and so on.
    """

    kind = "idbm"
    title = "iDBM"
    _PEOPLE_TO_RECOVER = 10

    @freezes_arguments(own_objects=["strategies"])
    def __init__(
        self,
        data: Source,
        *,
        participant: Columns,
        dimensions: Columns,
        response: str,
        switching: str = "1",
        changes: str | int | Sequence[str | int] | None = None,
        trial: Columns | None = None,
        levels: Mapping[str, Sequence[Any]] | None = None,
        labels: Sequence[Any] | Mapping[Any, Sequence[Any]] | None = None,
        labels_by: str | None = None,
        category: str | None = None,
        category_labels: Sequence[Any] | None = None,
        relevant: str | Mapping[Any, str] | None = None,
        relevant_by: str | None = None,
        strategies: StrategyChoice | None = None,
        keep: Selection | None = None,
        drop: Selection | None = None,
        exclude: Selection | None = None,
        missing: Any = None,
        not_missing: Any = None,
        covariates: Sequence[str] = (),
        priors: Mapping[str, Any] | None = None,
        **reading: Unpack[Reading],
    ) -> None:
        self._prepare(switching, further_columns=change_columns(changes))
        self._changes = known_changes(changes, self.trials)
        if self.phases:
            check_phases_last(self.phases)

    def fit(self, *, random_seed: int | None = None, **options: Any) -> "BayesIDBMFit":
        """The hierarchical model, which sums over every number and position of switches.

        Args:
            random_seed: The same seed gives the same draws.
            **options: ``drift=False`` keeps each bound and its noise fixed, as the paper assumes.
                ``allow_switches=False`` fits one strategy a person. ``nodes`` multiplies the
                integration nodes, and ``bins`` is the fewest bins for switch points. The rest go
                to the sampler.
        """
        with collection_paused():
            from bayes_judgment.switching.bayes.fitting import fit_idbm
            from bayes_judgment.switching.bayes.results import BayesIDBMFit

        fit = BayesIDBMFit(
            self, **fit_idbm(self.study_for("bayes"), random_seed=random_seed, **options)
        )
        fit.warn_unless_converged()
        return fit

    def fit_mle(
        self,
        *,
        window: int = SearchSettings.window,
        run: int = SearchSettings.run,
        variance: float = SearchSettings.variance,
        shortest: int = SearchSettings.shortest,
        cores: int | None = None,
        progressbar: bool = True,
    ) -> "IDBMFit":
        """The iterative search of Hélie et al. (2017), with their settings by default.

        Args:
            window: The first size of the fit window (the paper's n).
            run: How many windows in a row one switch model must win (s).
            variance: The variance of the switch trial in those windows must be below this (t).
            shortest: The fewest responses on either side of a switch.
            cores: Threads to use; by default one for each core.
            progressbar: Whether to show progress.
        """
        from bayes_judgment.switching.classical.estimation import fit_sessions
        from bayes_judgment.switching.classical.results import IDBMFit

        settings = SearchSettings(window, run, variance, shortest)
        return IDBMFit(self, **fit_sessions(self.study_for("mle"), settings, cores, progressbar))

    @cached_property
    def pymc_model(self) -> "pm.Model":
        """The generative PyMC model. It integrates the bounds when its likelihood is first used."""
        from bayes_judgment.switching.bayes.fitting import unfitted_model

        return unfitted_model(self.study_for("bayes"))

    def _default_strategies(self, method: str) -> list[Strategy]:
        is_papers = method == "mle" and len(self.labels) == 2
        return default_strategies(
            self.known_strategies, len(self.dimensions), fair_guess=False, conjunction=not is_papers
        )

    def priors_in_use(self) -> Priors:
        return Priors(SWITCHING_SLOTS | STRATEGY_SLOTS, self.priors)

    def data_notes(self) -> list[str]:
        notes, lengths = super().data_notes(), self.trials.lengths
        shortest, longest = lengths.min(), lengths.max()
        if shortest < longest:
            notes.append(
                f"Sessions have {shortest} to {longest} trials. Everyone who does not adopt or "
                f"keep a strategy counts as trial {longest + 1}, and a shorter session gives less "
                "time to switch. If the conditions differ in length, use `keep` to cut them to one "
                "length."
            )
        return notes

    @classmethod
    def fit_class(cls, method: str) -> type[Fit]:
        if method == "mle":
            from bayes_judgment.switching.classical.results import IDBMFit

            return IDBMFit
        from bayes_judgment.switching.bayes.results import BayesIDBMFit

        return BayesIDBMFit
