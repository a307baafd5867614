"""Decision bound modeling (DBM): one strategy for each person and block."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from bayes_judgment.categorization.bayes.priors import DBM_SLOTS, STRATEGY_SLOTS
from bayes_judgment.categorization.model import CategorizationModel
from bayes_judgment.categorization.sessions import block_labels
from bayes_judgment.categorization.strategies import Strategy, default_strategies
from bayes_judgment.categorization.strategies.choice import StrategyChoice
from bayes_judgment.data import Columns, DataError, Reading, Selection, Source, Trials, as_list
from bayes_judgment.inference.bayes.priors import Priors
from bayes_judgment.results.arguments import freezes_arguments
from bayes_judgment.results.data_in_words import span
from bayes_judgment.results.fit import Fit
from bayes_judgment.results.report.sections import Facts
from bayes_judgment.runtime.garbage import collection_paused

if TYPE_CHECKING:
    import pymc as pm

    from bayes_judgment.blockwise.bayes.results import BayesDBMFit
    from bayes_judgment.blockwise.classical.results import DBMFit


class DBM(CategorizationModel):
    """Which strategy each person used in each block. Building the model checks the data.

    Args:
        data: A DataFrame, a file or a pattern of files, with one row for each trial.
        participant: The column, or columns, of participant ids.
        dimensions: The columns of stimulus values. The first is x and the second y.
        response: The column of responses.
        block: A column (or several) that names the block, or a number of trials. By default
            each whole session is one block.
        by: A formula, such as ``"condition"`` or ``"condition * phase"``. A column that changes
            within people also cuts the blocks.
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
        strategies: Names of built-in strategies, and any of your own. By default both kinds of
            guessing, a rule on each dimension, the GLC and the conjunction.
        keep: Rows to use, as ``{column: value}``.
        drop: Rows to leave out. They keep their places in time.
        exclude: People to leave out, by a column or as in ``{"accuracy": {"below": 0.55}}``.
        missing: Codes that mean no response.
        not_missing: Values that look like such codes but are real, such as a group called NA.
        covariates: Columns of ``by`` that are numbers and not factors.
        priors: Changes to the priors of :meth:`fit`.
        **reading: How to read and prepare the data: ``columns``, ``wide``, ``join`` and so on.
    """

    kind = "dbm"
    title = "DBM"
    _PEOPLE_TO_RECOVER = 50

    @freezes_arguments(own_objects=["strategies"])
    def __init__(
        self,
        data: Source,
        *,
        participant: Columns,
        dimensions: Columns,
        response: str,
        block: Columns | int | None = None,
        by: str = "1",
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
        self._prepare(by, _checked_block(block))
        self._check_blocks()

    def _blocks(self, trials: Trials, block: Any, within: list[str]) -> pd.DataFrame:
        self.block_columns = list(dict.fromkeys([*within, *self.block_columns]))
        size = block if isinstance(block, int) else None
        if size is None and not self.block_columns:
            return super()._blocks(trials, block, within)
        return block_labels(trials, self.block_columns, size)

    def _check_blocks(self) -> None:
        if self.sessions[0].relevant is not None and not self.relevance_is_steady:
            by = self.arguments["relevant_by"]
            raise DataError(
                f"The relevant dimension changes inside a block. Add {by!r} to `block`."
            )
        for session in self.sessions if self._chosen else []:
            for block in session.blocks:
                scale = session.scale(block.trials)
                if not any(each.fits_in(scale) for each in self.strategies_for("mle")):
                    raise DataError(
                        f"Participant {session.participant!r}: none of `strategies` can be fitted "
                        f"to {block.name}. Add 'guess', or leave these trials out with `drop`."
                    )

    def fit(self, *, random_seed: int | None = None, **options: Any) -> "BayesDBMFit":
        """Each block's strategy probabilities, and the strategies' frequencies by condition.

        Args:
            random_seed: The same seed gives the same draws.
            **options: ``nodes`` multiplies the integration nodes. The rest go to the sampler.
        """
        with collection_paused():
            from bayes_judgment.blockwise.bayes.fitting import fit_dbm
            from bayes_judgment.blockwise.bayes.results import BayesDBMFit

        fit = BayesDBMFit(
            self, **fit_dbm(self.study_for("bayes"), random_seed=random_seed, **options)
        )
        fit.warn_unless_converged()
        return fit

    def fit_mle(
        self,
        *,
        z_limit: float | None = None,
        rescale: bool = True,
        cores: int | None = None,
        progressbar: bool = True,
    ) -> "DBMFit":
        """Fit every strategy to every block by maximum likelihood, and compare them by BIC.

        Args:
            z_limit: Clip z scores at this size, as some labs' scripts do (3 or 7). It caps what
                one stray response can cost a bound. By default nothing is clipped.
            rescale: Stretch each dimension of each block to 0-100. This matters to the
                conjunction and the two-step rule, whose criteria share one noise, and to the
                distances of the exemplar and prototype strategies.
            cores: Threads to use; by default one for each core.
            progressbar: Whether to show progress.
        """
        from bayes_judgment.blockwise.classical.estimation import fit_blocks
        from bayes_judgment.blockwise.classical.results import DBMFit

        return DBMFit(
            self, **fit_blocks(self.study_for("mle"), z_limit, rescale, cores, progressbar)
        )

    @cached_property
    def pymc_model(self) -> "pm.Model":
        """The generative PyMC model. It integrates the bounds when its likelihood is first used."""
        from bayes_judgment.blockwise.bayes.fitting import unfitted_model

        return unfitted_model(self.study_for("bayes"))

    def _default_strategies(self, method: str) -> list[Strategy]:
        return default_strategies(
            self.known_strategies, len(self.dimensions), fair_guess=True, conjunction=True
        )

    def priors_in_use(self) -> Priors:
        return Priors(DBM_SLOTS | STRATEGY_SLOTS, self.priors)

    def design_in_words(self) -> list[str]:
        size, columns = self.arguments["block"], " and ".join(self.block_columns)
        counts = span([len(each.blocks) for each in self.sessions])
        if isinstance(size, Integral):
            cut = f"runs of {size} trials" + f" within each level of {columns}" * bool(columns)
        else:
            cut = f"the levels of {columns}" if columns else "whole sessions"
        return [f"The blocks were {cut} ({counts} a participant).", *super().design_in_words()]

    def describe(self) -> Facts:
        sizes = [len(block.trials) for each in self.sessions for block in each.blocks]
        blocks = {"Blocks": f"{len(sizes):,} in all ({span(sizes)} responses each)"}
        return blocks | super().describe()

    @classmethod
    def fit_class(cls, method: str) -> type[Fit]:
        if method == "mle":
            from bayes_judgment.blockwise.classical.results import DBMFit

            return DBMFit
        from bayes_judgment.blockwise.bayes.results import BayesDBMFit

        return BayesDBMFit


def _checked_block(block: Any) -> int | list[str] | None:
    if isinstance(block, Integral) and int(block) > 1:
        return int(block)
    if all(isinstance(column, str) for column in as_list(block)):
        return as_list(block) or None
    raise DataError(f"`block` takes a column's name or a number of trials; got {block!r}.")
