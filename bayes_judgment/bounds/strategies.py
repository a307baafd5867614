"""Strategies written for version 0.1.0 import `BestFit` from here."""

from bayes_judgment.categorization.strategies import BestFit, Strategy

__all__ = ["BestFit", "Strategy"]
