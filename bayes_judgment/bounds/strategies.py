"""The base class of a strategy, and what its `fit` returns."""

from bayes_judgment.categorization.strategies import BestFit, Strategy

__all__ = ["BestFit", "Strategy"]
