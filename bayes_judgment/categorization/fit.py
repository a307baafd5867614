"""What every fit of categorization strategies shares, Bayesian or classical."""

from functools import cached_property
from typing import Any

import pandas as pd

from bayes_judgment.categorization.model import CategorizationModel
from bayes_judgment.categorization.sessions import Block
from bayes_judgment.categorization.strategies import Strategy
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.data import as_list
from bayes_judgment.inference.columns import leading, marked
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
