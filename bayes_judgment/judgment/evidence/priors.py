"""The priors of one person's parameters, where nothing is borrowed from other people."""

from collections.abc import Sequence

from bayes_judgment.inference.bayes.priors import Prior, PriorSlot
from bayes_judgment.judgment.parameters import SIGMA
from bayes_judgment.judgment.processes.base import Process

#: For standardised cues and judgments.
PERSON_SLOTS = {
    "alpha": PriorSlot(Prior("Beta", (4, 4)), "a person's alpha", (0, 1)),
    "s": PriorSlot(Prior("Uniform", (0, 1)), "a person's s / s_max", (0, 1)),
    "sigma": PriorSlot(Prior.read(SIGMA.intercept), "log(a person's sigma / SD of the judgments)"),
    "attention": PriorSlot(Prior("Normal", (0, 1.5)), "a person's log attention contrasts"),
    "recall": PriorSlot(Prior("Uniform", (0, 1)), "a person's chance of recall", (0, 1)),
    "retrieval": PriorSlot(Prior("Uniform", (0, 1)), "a person's chance of retrieval", (0, 1)),
    "weights": PriorSlot(
        Prior("Normal", (0, 0.5)),
        "a level, and sqrt(cues) × a weight's distance from the taught rule's",
    ),
}


def own_slots(processes: Sequence[Process]) -> dict[str, PriorSlot]:
    """A person's value has the prior that the hierarchical model gives the population's mean."""
    return {
        f"{process.name}_{each.name}": PriorSlot(
            Prior.read(each.intercept), f"a person's {each.name}, on the scale of its link"
        )
        for process in processes
        for each in process.parameters
    }
