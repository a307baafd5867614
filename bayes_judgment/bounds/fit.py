"""What every fit of categorization strategies shares, Bayesian or classical."""

from functools import cached_property

from bayes_judgment.bounds.categorization import CategorizationModel
from bayes_judgment.bounds.strategies import Strategy
from bayes_judgment.inference.fit import Fit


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
