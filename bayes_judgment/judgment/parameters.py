"""What a person's parameters are, and their values."""

import math
from collections.abc import Container, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from bayes_judgment.data import DataError
from bayes_judgment.judgment.array_math import normal_cdf


@dataclass(frozen=True)
class Parameter:
    """Something that each person has a value of. People are normal on the scale of its link.

    Args:
        name: As tables and `priors` call it, and the process's `person.<name>`.
        range: Its lowest and highest value. Two finite ends give a probit link, a finite lower end
            a log link, and no ends no link.
        per_cue: Whether there is one value for each cue.
        in_judgment_units: Whether it is measured in the judgments' unit, like an intercept. Its
            priors then count in SDs of the judgments, and without a link from their mean.
        intercept, difference, sd: On the scale of the link, the default priors of the population's
            mean, of a difference between conditions, and of the SD between people.
        formula: The formula that it follows unless `formulas=` gives it its own: "alpha", "s",
            "weights" or "sigma".
    """

    name: str
    _: KW_ONLY
    range: tuple[float, float] = (-math.inf, math.inf)
    per_cue: bool = False
    in_judgment_units: bool = False
    intercept: str = "Normal(0, 1)"
    difference: str = "Normal(0, 1)"
    sd: str = "HalfNormal(1)"
    formula: str = "alpha"
    meaning: str = ""  # of the link's scale, where the link does not say enough

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.isidentifier()):
            raise DataError(f"A parameter's name must be one word, not {self.name!r}.")
        low, high = self.range
        if not low < high or (low == -math.inf and high < math.inf):
            raise DataError(
                f"The range of {self.name!r} must be (low, high), (low, inf) or (-inf, inf)."
            )

    @property
    def link(self) -> str:
        """One of "probit", "log" and "identity"."""
        return ("identity", "log", "probit")[sum(map(math.isfinite, self.range))]

    @property
    def scale_in_words(self) -> str:
        """What its priors are about."""
        low, high = self.range
        name = f"({self.name} - {low:g})" if math.isfinite(low) and low else self.name
        if self.link == "probit":
            words = f"probit(mean {name}{'' if high - low == 1 else f' / {high - low:g}'})"
        elif self.link == "log":
            words = f"log(median {name}{' / SD of the judgments' * self.in_judgment_units})"
        else:
            words = f"mean {name}{', standardised as the judgments are' * self.in_judgment_units}"
        return self.meaning or words

    def formula_among(self, formulas: Container[str]) -> str:
        """The name of the formula that it follows."""
        return self.name if self.name in formulas else self.formula

    def columns(self, cues: Sequence[str]) -> list[str]:
        """Its names in the tables."""
        return [f"{self.name}_{cue}" for cue in cues] if self.per_cue else [self.name]

    def latent_axis(self, cues: Sequence[str]) -> dict[str, list[Any]]:
        """The name and labels of the axis that its values have on the link's scale, if any."""
        return {"cue": list(cues)} if self.per_cue else {}

    def value(self, latent: Any, centre: Any, spread: Any) -> Any:
        """The inverse link. `centre` and `spread` are the judgments' mean and SD."""
        low, high = self.range
        if self.link == "probit":
            return low + (high - low) * normal_cdf(latent)
        if self.link == "log":
            return low + (spread if self.in_judgment_units else 1) * np.exp(latent)
        return centre + spread * latent if self.in_judgment_units else latent


SIGMA = Parameter(
    "sigma",
    range=(0, math.inf),
    in_judgment_units=True,
    intercept="Normal(-1, 1.5)",
    formula="sigma",
)
#: For noise that grows with the judgment.
RELATIVE_SIGMA = replace(SIGMA, in_judgment_units=False)
RECALL = Parameter("recall", range=(0, 1), formula="s")
RETRIEVAL = Parameter("retrieval", range=(0, 1), formula="s")


class ParameterValues(SimpleNamespace):
    """Arrays by parameter name, in the user's units. All share their leading axes.

    A parameter with a value for each cue has one more axis. At least one parameter has not.
    """

    def __getitem__(self, index: Any) -> Self:
        """Index the leading axes, as in `values[:, unit]`."""
        return type(self)(**{name: each[index] for name, each in vars(self).items()})

    def replace(self, **changes: Any) -> Self:
        return type(self)(**vars(self) | changes)

    @property
    def _rank(self) -> int:
        return min(each.ndim for each in vars(self).values())

    def for_probes(self) -> Self:
        """With an axis for the probes, before that of the cues."""
        return self[(slice(None),) * self._rank + (None,)]

    def columns(self, cues: Sequence[str]) -> dict[str, np.ndarray]:
        """The arrays under the names that result tables use."""
        columns = {}
        for name, values in vars(self).items():
            if values.ndim == self._rank:
                columns[name] = values
            else:
                columns |= {f"{name}_{cue}": values[..., at] for at, cue in enumerate(cues)}
        return columns
