"""Which way a single trial goes, given uniform random numbers. For arrays and tensors alike."""

from collections.abc import Sequence
from typing import Any

from bayes_judgment.judgment.array_math import where


def chosen_alternative(alternatives: Sequence[tuple[Any, Any]], uniform: Any) -> Any:
    """The expected judgment of one of a process's `alternatives`, picked by their probabilities."""
    (chance, expected), *others = alternatives
    if not others:
        return expected
    return where(uniform < chance, expected, chosen_alternative(others, uniform - chance))


def with_recall(judgment: Any, trained: Any, recall: Any, uniform: Any) -> Any:
    """With probability `recall`, the `trained` criterion value, which is NaN for a new probe."""
    return where((uniform < recall) & (trained >= trained), trained, judgment)
