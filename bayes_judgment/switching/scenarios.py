"""The simulated responders of Hélie et al. (2017): a guess, then strategies from 101 and 351."""

from bayes_judgment.categorization.simulation import Stage

_GUESS = Stage("biased_guess")
_FALLING_LINE = {"weight_x": 1, "weight_y": 1, "offset": 100}

#: Stages for ``simulate_categorization``, whose ``lapse`` is the paper's noise.
PAPER_SCENARIOS = {
    "optimal": (_GUESS, Stage("1dx", 101, categories="rb_x"), Stage("glc", 351)),
    "suboptimal": (_GUESS, Stage("1dx", 101), Stage("glc", 351)),
    "1dx_1dy": (_GUESS, Stage("1dx", 101), Stage("1dy", 351)),
    "glc_glc": (_GUESS, Stage("glc", 101), Stage("glc", 351, _FALLING_LINE)),
}
