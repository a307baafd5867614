"""The priors of Bayesian iDBM."""

from math import inf

from bayes_judgment.inference.bayes.priors import Prior, PriorSlot

#: The chance of a switch on one trial levels off here. Anything faster is no run of strategies,
#: and would need a bin for every few trials.
MOST_SWITCHING = 0.1
#: That of giving up a bound for another strategy levels off sooner. Otherwise a strategy could
#: serve a whole group as a second kind of guessing, for stretches too short to show any bound.
MOST_LEAVING = 0.02
#: Just after a known change, the chance of giving up a bound levels off here.
MOST_AFTER_CHANGE = 0.4

SWITCHING_SLOTS = {
    "switch_log_odds": PriorSlot(
        Prior("Normal", (-7.5, 1.5)), "the log-odds, on one trial, of each kind of switch"
    ),
    # Away from zero, where the person effects would make a funnel that samples slowly.
    "person_spread": PriorSlot(
        Prior("Gamma", (10, 14)), "the SD between people of those log-odds", (0, inf)
    ),
    "rate_effect": PriorSlot(Prior("Normal", (0, 0.5)), "a coefficient's effect on every switch"),
    "destination_effect": PriorSlot(
        Prior("Normal", (0, 0.75)), "its further effect on switches to one strategy"
    ),
    "timing_effect": PriorSlot(
        Prior("Normal", (0, 1)), "its effect on the trend in those switches over the session"
    ),
    "kind_effect": PriorSlot(
        Prior("Normal", (0, 1)),
        "the effects on the log-odds of leaving each strategy, entering each, and keeping one",
    ),
    "time_course": PriorSlot(
        Prior("Normal", (0, 1)),
        "each trend over the session in switches to a strategy, or from guessing",
    ),
    "change_log_odds": PriorSlot(
        Prior("Normal", (3, 2)), "a known change's effect on the log-odds of every switch"
    ),
    "first_strategy": PriorSlot(Prior("Normal", (0, 2)), "the first strategy's log probabilities"),
    "first_effect": PriorSlot(
        Prior("Normal", (0, 1)), "a coefficient's effect on the first strategy"
    ),
    "drift_log_odds": PriorSlot(
        Prior("Normal", (-0.5, 1.5)), "the log-odds that a new bound sharpens, and else moves"
    ),
    "drift_effect": PriorSlot(Prior("Normal", (0, 1)), "a coefficient's effect on those log-odds"),
    "speed": PriorSlot(
        Prior("Normal", (0, 1.5)), "the speed of sharpening, in doublings from the middle speed"
    ),
    "speed_effect": PriorSlot(Prior("Normal", (0, 1.5)), "a coefficient's effect on that speed"),
    "speed_spread": PriorSlot(
        Prior("LogNormal", (-0.9, 0.4)), "the logistic scale of speeds around it", (0, inf)
    ),
}
