"""The parts of RulEx-J that combine into one model."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from bayes_judgment.data import DataError
from bayes_judgment.data.settings import check_flags
from bayes_judgment.judgment.noise import NOISES, Noise
from bayes_judgment.judgment.own_checks import check_declaration
from bayes_judgment.judgment.parameters import RECALL, RELATIVE_SIGMA, RETRIEVAL, SIGMA, Parameter
from bayes_judgment.judgment.processes.base import Process
from bayes_judgment.judgment.processes.blend import Blend, TwoModules
from bayes_judgment.judgment.processes.exemplar import Exemplar
from bayes_judgment.judgment.processes.mixture import Mixture
from bayes_judgment.judgment.processes.rule import WEIGHTS, Rule

#: By the names that `process=` takes. Each is built from the exemplar module.
PROCESSES: dict[str, Callable[[Exemplar], Process]] = {
    "blend": Blend,
    "rule": lambda _: Rule(),
    "exemplar": lambda exemplar: exemplar,
    "mixture": Mixture,
}
#: What a list in `process=` takes.
BUILT_IN_NAMES = (*PROCESSES, "mapping", "guess")


def number_pair(name: str, value: Any) -> tuple[float, float]:
    """A checked (low, high) pair, which may be equal."""
    is_pair = isinstance(value, list | tuple) and len(value) == 2
    if not (is_pair and all(isinstance(end, Real) for end in value) and value[0] <= value[1]):
        raise DataError(f"{name} must be two numbers, low and then high, not {value!r}.")
    return float(value[0]), float(value[1])


def _check_choice(name: str, value: Any, allowed: Collection[str], other: str = "") -> None:
    if not (isinstance(value, str) and value in allowed):
        options = ", ".join(map(repr, allowed))
        raise DataError(f"`{name}` must be one of {options}{other}, not {value!r}.")


@dataclass(frozen=True)
class Variant:
    """How a person comes to a judgment, and how judgments scatter around it."""

    process: Process
    noise_name: str
    attention: str
    scale: tuple[float, float] | None
    recall: bool
    s_max: float
    rule_limit: float  # in SDs of the judgments; infinite for none
    retrieval: bool
    starts_at_ceiling: bool = False  # whether the chains do, for s

    @classmethod
    def of(
        cls,
        cues: int,
        process: str | Process = "blend",
        noise: str = "normal",
        attention: str = "equal",
        scale: Any = None,
        recall: bool = False,
        s_max: float = 0.5,
        rule_limit: float | None = None,
        retrieval: bool = False,
    ) -> Variant:
        """From the settings of `RulExJ`, checked."""
        _check_choice("noise", noise, NOISES)
        _check_choice("attention", attention, ("equal", "free", "tied"))
        check_flags(recall=recall, retrieval=retrieval)
        if retrieval and process not in ("blend", "exemplar", "mixture"):
            raise DataError("`retrieval` needs a built-in process that has the exemplar module.")
        if NOISES[noise].is_truncated and scale is None:
            raise DataError("Truncated noise needs the ends of the scale, as in scale=(0, 100).")
        if not (isinstance(s_max, Real) and 0 < s_max <= 1):
            raise DataError(f"`s_max` must be above 0 and at most 1, not {s_max!r}.")
        limit = math.inf if rule_limit is None else rule_limit
        if isinstance(limit, bool) or not (isinstance(limit, Real) and limit >= 1):
            raise DataError(f"`rule_limit` must be at least 1, or inf for none, not {limit!r}.")
        if isinstance(process, Process):
            if attention != "equal":
                raise DataError("`attention` applies to the built-in processes, not to your own.")
            check_declaration(process, ["rulexj", *PROCESSES])
        else:
            if process in ("mapping", "guess"):
                raise DataError(f"Compare {process!r} with others: process=['blend', {process!r}].")
            _check_choice("process", process, PROCESSES, ", an instance of a bj.Process, or a list")
            if process == "rule" and attention != "equal":
                raise DataError(
                    "process='rule' has no exemplar module, so `attention` cannot apply."
                )
            process = PROCESSES[process](Exemplar(attention, float(s_max), cues))
        scale = None if scale is None else number_pair("`scale`", scale)
        return cls(process, noise, attention, scale, recall, float(s_max), float(limit), retrieval)

    def with_s_max(self, s_max: float, cues: int) -> Variant:
        """A blend or a mixture with another ceiling on s, to see what that changes.

        Near s = 1 there is often a second mode, which short chains from below would miss.
        """
        assert isinstance(self.process, TwoModules)
        process = type(self.process)(Exemplar(self.attention, s_max, cues))
        return replace(self, process=process, s_max=s_max, starts_at_ceiling=True)

    @property
    def limits_rule(self) -> bool:
        """Whether `rule_limit` acts. Only in a blend can a small α hide an enormous rule."""
        return type(self.process) is Blend and math.isfinite(self.rule_limit)

    @property
    def has_several_modes(self) -> bool:
        """Whether quite different parameters often explain a person about equally well."""
        return self.attention != "equal" or type(self.process) is Mixture

    @property
    def noise(self) -> Noise:
        return NOISES[self.noise_name]

    @property
    def scale_in_words(self) -> str:
        verb = "cut off" if self.noise.is_truncated else "censored"
        return "{} at {:g} and {:g}".format(verb, *self.scale) if self.scale else ""

    @property
    def parameters(self) -> list[Parameter]:
        """All that a person has, in the order of the tables: single values, σ, and those by cue."""
        own = sorted(self.process.parameters, key=lambda each: each != WEIGHTS)
        single, by_cue = ([each for each in own if each.per_cue == flag] for flag in (False, True))
        exact = [*[RECALL] * self.recall, *[RETRIEVAL] * self.retrieval]
        return [*single, self.sigma, *by_cue, *exact]

    @property
    def sigma(self) -> Parameter:
        return RELATIVE_SIGMA if self.noise.is_relative else SIGMA

    @property
    def has_plain_noise(self) -> bool:
        """Whether judgments are normal around what the process expects, and nothing else."""
        return self.noise_name == "normal" and not (self.scale or self.recall or self.retrieval)

    @property
    def main_parameters(self) -> list[Parameter]:
        """What the answer is about: α, or all of a user's own."""
        return [x for x in self.process.parameters if x.name == "alpha" or not self.is_built_in]

    @property
    def is_built_in(self) -> bool:
        """Whether the process is the paper's model, one of its modules, or their mixture."""
        return type(self.process) in (Blend, Rule, Exemplar, Mixture)

    @property
    def has_perfect_classes(self) -> bool:
        """Whether people who use one module perfectly count in a mean α."""
        return self.is_built_in and isinstance(self.process, TwoModules)
