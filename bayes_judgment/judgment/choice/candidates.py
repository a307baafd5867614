"""The list of processes that people may use, and the priors of the model that compares them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bayes_judgment.data import DataError, check_names
from bayes_judgment.inference.bayes.priors import Prior, Priors, PriorSlot
from bayes_judgment.inference.formula import Design
from bayes_judgment.judgment.evidence.priors import PERSON_SLOTS, own_slots
from bayes_judgment.judgment.own_checks import check_declaration
from bayes_judgment.judgment.processes.base import Process
from bayes_judgment.judgment.variant import BUILT_IN_NAMES, Variant

_REMEMBERING = {"exemplar", "blend", "mixture"}


@dataclass(frozen=True)
class Candidates:
    """`names` are in the user's order, and `own` holds the user's processes among them."""

    names: list[str]
    own: dict[str, Process]

    @classmethod
    def of(cls, listed: Sequence[Any], settings: Mapping[str, Any]) -> "Candidates":
        """Checked, together with the model's other `settings`."""
        own = [each for each in listed if isinstance(each, Process)]
        check_names([x for x in listed if not isinstance(x, Process)], BUILT_IN_NAMES, "process")
        for each in own:
            check_declaration(each, ["rulexj", *BUILT_IN_NAMES])
        names = [each.name if isinstance(each, Process) else each for each in listed]
        if len(names) < 2 or len(set(names)) < len(names):
            raise DataError("A list in `process` needs two or more processes, each named once.")
        for name in ("s", "weights", "sigma", "formulas"):
            if settings.get(name) is not None:
                raise DataError(
                    f"A list of processes cannot be combined with `{name}`. Each person's "
                    "parameters are their own, and `alpha` is the one formula: the frequencies'."
                )
        for name, usual in {"attention": "equal", "retrieval": False}.items():
            if settings.get(name, usual) != usual and not _REMEMBERING & set(names):
                raise DataError(f"`{name}` needs 'exemplar', 'blend' or 'mixture' in `process`.")
        return cls(names, {each.name: each for each in own})

    @property
    def remembers(self) -> bool:
        """Whether any of them has the exemplar module."""
        return bool(_REMEMBERING & set(self.names))

    def is_sampled(self, name: str, variant: Variant) -> bool:
        """Whether the evidence for this process is beyond quadrature."""
        if name in _REMEMBERING:
            return name == "mixture" or variant.attention != "equal" or not variant.has_plain_noise
        return name in self.own or not replace(variant, retrieval=False).has_plain_noise

    def priors(
        self, design: Design, variant: Variant, overrides: Mapping[str, Any] | None
    ) -> Priors:
        slots = {
            "frequency": PriorSlot(Prior("Normal", (0, 1.5)), "the processes' log frequencies")
        }
        if design.terms:
            slots["effect"] = PriorSlot(Prior("Normal", (0, 1)), "a coefficient's effect on them")
        listed, is_tied = set(self.names), variant.attention == "tied"
        applies = {
            "alpha": listed & {"blend", "mixture"},
            "s": self.remembers and not is_tied,
            "sigma": True,
            "attention": variant.attention == "free",
            "recall": variant.recall,
            "retrieval": variant.retrieval,
            "weights": is_tied or listed & {"rule", "blend", "mixture", "guess"},
        }
        slots |= {name: slot for name, slot in PERSON_SLOTS.items() if applies[name]}
        if variant.noise.is_relative:
            slots["sigma"] = replace(slots["sigma"], meaning="log(a person's sigma)")
        priors = Priors(slots | own_slots(list(self.own.values())), overrides)
        for name in priors.keys() & {"frequency", "effect", "weights"}:
            if priors[name].family != "Normal" or priors[name].values[0]:
                raise DataError(
                    f"With a list of processes, the prior {name!r} must be Normal(0, SD)."
                )
        return priors
