"""The list of processes that people may use, and the priors of the model that compares them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bayes_judgment.data import DataError, check_names
from bayes_judgment.inference.bayes.priors import Prior, Priors, PriorSlot
from bayes_judgment.inference.formula import Design
from bayes_judgment.judgment.evidence.priors import PERSON_SLOTS, own_slots
from bayes_judgment.judgment.own_checks import check_declaration
from bayes_judgment.judgment.processes.base import Process
from bayes_judgment.judgment.variant import BUILT_IN_NAMES

# The built-in processes that each of a person's priors applies to. Sigma's applies to all.
_USERS = {
    "alpha": {"blend", "mixture"},
    "s": {"exemplar", "blend", "mixture"},
    "weights": {"rule", "blend", "mixture", "guess"},
}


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
        usual = {"attention": "equal", "noise": "normal", "recall": False, "retrieval": False}
        for name, value in (
            usual | dict.fromkeys(["scale", "s", "weights", "sigma", "formulas"])
        ).items():
            if settings.get(name, value) != value:
                raise DataError(
                    f"A list of processes cannot be combined with `{name}`. It compares them under "
                    "normal noise and equal attention, and `alpha` is their one formula."
                )
        return cls(names, {each.name: each for each in own})

    def priors(self, design: Design, overrides: Mapping[str, Any] | None) -> Priors:
        slots = {
            "frequency": PriorSlot(Prior("Normal", (0, 1.5)), "the processes' log frequencies")
        }
        if design.terms:
            slots["effect"] = PriorSlot(Prior("Normal", (0, 1)), "a coefficient's effect on them")
        for name, slot in PERSON_SLOTS.items():
            if name not in _USERS or _USERS[name] & set(self.names):
                slots[name] = slot
        priors = Priors(slots | own_slots(list(self.own.values())), overrides)
        for name in priors.keys() & {"frequency", "effect", "weights"}:
            if priors[name].family != "Normal" or priors[name].values[0]:
                raise DataError(
                    f"With a list of processes, the prior {name!r} must be Normal(0, SD)."
                )
        return priors
