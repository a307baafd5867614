"""The priors of Bayesian iDBM."""

from math import inf

from bayes_judgment.inference.bayes.priors import Prior, PriorSlot

SWITCHING_SLOTS = {
    "switch_log_odds": PriorSlot(
        Prior("Normal", (-7.5, 1.5)), "the log-odds, on one trial, of each kind of switch"
    ),
    "person_spread": PriorSlot(
        Prior("HalfNormal", (0.75,)), "the SD between people of those log-odds", (0, inf)
    ),
    "rate_effect": PriorSlot(Prior("Normal", (0, 0.5)), "a coefficient's effect on every switch"),
    "destination_effect": PriorSlot(
        Prior("Normal", (0, 0.75)), "its further effect on switches to one strategy"
    ),
    "first_strategy": PriorSlot(Prior("Normal", (0, 2)), "the first strategy's log probabilities"),
    "first_effect": PriorSlot(
        Prior("Normal", (0, 1)), "a coefficient's effect on the first strategy"
    ),
}
