"""Which strategies are probit regressions, and so have compiled fits."""

import numpy as np

from bayes_judgment.categorization.scale import CENTRE
from bayes_judgment.categorization.strategies import Linear, OneDimensional, Quadratic, Strategy


def probit_features(strategy: Strategy, view: np.ndarray) -> np.ndarray | None:
    """The regression's predictors for stimuli as the strategy sees them, if it is one."""
    # Exact types, because a subclass may predict differently.
    if type(strategy) is OneDimensional:
        return view[:, [strategy.dimension]] - CENTRE
    if type(strategy) is Linear:
        return view - CENTRE
    return strategy.features(view)[:, 1:] if type(strategy) is Quadratic else None
