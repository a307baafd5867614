"""The parts of RulEx-J that combine into one model."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any

from bayes_judgment.data import DataError
from bayes_judgment.inference.settings import check_flags

CHOICES = {
    "process": ("blend", "rule", "exemplar", "mixture"),
    "noise": ("normal", "student"),
    "attention": ("equal", "free", "tied"),
}
MODEL_NAMES = {"blend": "rulexj", "rule": "rule", "exemplar": "exemplar", "mixture": "mixture"}


def number_pair(name: str, value: Any) -> tuple[float, float]:
    """A checked (low, high) pair, which may be equal."""
    is_pair = isinstance(value, list | tuple) and len(value) == 2
    if not (is_pair and all(isinstance(end, Real) for end in value) and value[0] <= value[1]):
        raise DataError(f"{name} must be two numbers, low and then high, not {value!r}.")
    return float(value[0]), float(value[1])


@dataclass(frozen=True)
class Variant:
    """How the modules combine, how attention is shared, and how judgments scatter."""

    process: str = "blend"
    noise: str = "normal"
    attention: str = "equal"
    scale: tuple[float, float] | None = None
    recall: bool = False
    s_max: float = 0.5

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if getattr(self, name) not in allowed:
                options = ", ".join(map(repr, allowed))
                raise DataError(f"`{name}` must be one of {options}, not {getattr(self, name)!r}.")
        check_flags(recall=self.recall)
        if not (isinstance(self.s_max, Real) and 0 < self.s_max <= 1):
            raise DataError(f"`s_max` must be above 0 and at most 1, not {self.s_max!r}.")
        if self.scale is not None:
            object.__setattr__(self, "scale", number_pair("`scale`", self.scale))
        if self.process == "rule" and self.attention != "equal":
            raise DataError("process='rule' has no exemplar module, so `attention` cannot apply.")

    @property
    def name(self) -> str:
        """The model's name in result tables."""
        return MODEL_NAMES[self.process]
