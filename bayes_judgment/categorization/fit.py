"""What every fit of categorization strategies shares, Bayesian or classical."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.classical.lapses import Span
from bayes_judgment.categorization.glossary import glossary, own_parameters
from bayes_judgment.categorization.misfit import wording
from bayes_judgment.categorization.misfit.check import check_people, is_widespread
from bayes_judgment.categorization.misfit.spans import spans_of_blocks, spans_of_trials
from bayes_judgment.categorization.model import CategorizationModel
from bayes_judgment.categorization.sessions import Block
from bayes_judgment.categorization.strategies import Strategy, built_in
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.data import as_list
from bayes_judgment.inference.columns import beside, leading, marked
from bayes_judgment.results.fit import Fit

HELIE_2017 = (
    "Hélie, S., Turner, B. O., Crossley, M. J., Ell, S. W., & Ashby, F. G. (2017). Trial-by-trial "
    "identification of categorization strategy using iterative decision bound modeling. Behavior "
    "Research Methods, 49, 1146-1162."
)


class CategorizationFit(Fit):
    """A comparison of strategies. The default ones differ between the two methods."""

    model: CategorizationModel

    @cached_property
    def study(self) -> CategorizationStudy:
        """What the method of fitting was told."""
        return self.model.study_for(self.method)

    @property
    def strategies(self) -> list[Strategy]:
        """The strategies that were compared."""
        return self.study.strategies

    @property
    def names(self) -> list[str]:
        """The names of `strategies`."""
        return self.study.strategy_names

    def misfit(self) -> pd.DataFrame:
        """For each person, how far the fit is from describing their responses.

        `prediction_error` is the typical error in the predicted probability of a response.
        `guesses` counts the scored trials that the fit calls guesses, and `guess_accuracy` stands
        beside `chance`. `missed` and `above_chance` mark the values that are large and clear.
        For those people, `better_strategy` names a built-in one that was not offered.
        """
        return self.flagged(beside(self._labels, self._misfit))

    def cautions(self) -> list[str]:
        return self._misfit_in_words if is_widespread(self._misfit) else []

    def _lesser_cautions(self) -> list[str]:
        return [] if is_widespread(self._misfit) else self._misfit_in_words

    def _adequacy(self) -> list[str]:
        return [wording.verdict(self._misfit), *self._lesser_cautions()]

    def _glossary(self) -> dict[str, str]:
        return glossary(self.strategies, self.model.dimensions)

    def _own_parameters(self) -> list[str]:
        return own_parameters(self.strategies, self.study.sessions[0].scale())

    @property
    def _misfit_in_words(self) -> list[str]:
        people = self._misfit.assign(participant=self.study.participants)
        are_built_in = set(self.names) <= built_in(len(self.model.dimensions)).keys()
        return wording.caution(people, self.names if are_built_in else None)

    @cached_property
    def _misfit(self) -> pd.DataFrame:
        return check_people(self.study, self._spans_to_check(), self._predicted())

    def _spans_to_check(self) -> list[list[Span]]:
        """Each person's strategies, as the fit's tables give them: by trial or by block."""
        if "trials" in self._tables:
            return spans_of_trials(self.study, self._tables["trials"])
        return spans_of_blocks(self.study, self._tables["participants"]["model"].tolist())

    def _predicted(self) -> np.ndarray | None:
        """P(A) on each answered trial, if the fit holds responses simulated from its posterior."""
        replays = getattr(self, "idata", {}).get("posterior_predictive", {}).get("response")
        return None if replays is None else replays.mean(["chain", "draw"]).to_numpy()

    @cached_property
    def _labels(self) -> pd.DataFrame:
        """Each person's id and conditions, to begin a table."""
        return leading(self.model.people)

    @cached_property
    def _people(self) -> list[dict[str, Any]]:
        """The same, to begin a row."""
        return self._labels.to_dict("records")

    @cached_property
    def _block_columns(self) -> list[str]:
        """The user's columns that name the blocks. Blocks that we count off have none."""
        return [
            each for each in as_list(self.model.arguments.get("block")) if isinstance(each, str)
        ]

    def _block_label(self, block: Block) -> dict[str, Any]:
        """A block's place, to go in a row."""
        return marked(block.label) if self._block_columns else block.label

    @property
    def _user_columns(self) -> list[str]:
        return [*self.model.design.columns, *self._block_columns]
