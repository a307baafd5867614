"""What every fit of categorization strategies shares, Bayesian or classical."""

from functools import cached_property
from typing import Any

from bayes_judgment.bounds.categorization import CategorizationModel
from bayes_judgment.bounds.strategies import Strategy
from bayes_judgment.inference.fit import Fit

HELIE_2017 = (
    "Hélie, S., Turner, B. O., Crossley, M. J., Ell, S. W., & Ashby, F. G. (2017). Trial-by-trial "
    "identification of categorization strategy using iterative decision bound modeling. Behavior "
    "Research Methods, 49, 1146-1162."
)


class CategorizationFit(Fit):
    """A comparison of strategies. The default ones differ between the two methods."""

    model: CategorizationModel

    @cached_property
    def strategies(self) -> list[Strategy]:
        """The strategies that were compared."""
        return self.model.strategies_for(self.method)

    @property
    def names(self) -> list[str]:
        """The names of `strategies`."""
        return [strategy.name for strategy in self.strategies]

    @cached_property
    def _people(self) -> list[dict[str, Any]]:
        """Each person's id and conditions, to begin a row of a table."""
        return self.model.people.to_dict("records")
