"""The iterative search for strategy switches: Table 1 of Hélie et al. (2017)."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from statistics import variance

import numpy as np

from bayes_judgment.categorization.strategies import Strategy
from bayes_judgment.data import DataError
from bayes_judgment.switching.classical.window import Switch, Window


@dataclass(frozen=True)
class SearchSettings:
    """The paper's n, s and t, and the fewest responses on either side of a switch."""

    window: int = 100
    run: int = 15
    variance: float = 21
    shortest: int = 30

    def __post_init__(self) -> None:
        for name in ("window", "run", "shortest"):
            value = getattr(self, name)
            if not isinstance(value, Integral) or int(value) < 1:
                raise DataError(f"`{name}` takes a whole number of 1 or more; got {value!r}.")
        if not (isinstance(self.variance, Real) and self.variance > 0):
            raise DataError(f"`variance` takes a number above 0; got {self.variance!r}.")

    @property
    def least_responses(self) -> int:
        """The shortest session in which a switch can be found."""
        return max(self.window, 2 * self.shortest + 1) + self.run - 1


def find_switches(
    strategies: Sequence[Strategy],
    views: Sequence[np.ndarray],
    responses: np.ndarray,
    settings: SearchSettings,
) -> list[Switch]:
    """The paper's *Final* list. ``views`` holds the stimuli as each strategy sees them."""
    final: list[Switch] = []
    start = 0
    while True:
        rest = [view[start:] for view in views]
        window = Window(strategies, rest, responses[start:], settings.shortest)
        switch = _next_switch(window, len(responses) - start, settings)
        if switch is None:
            return final
        start += switch.trial
        final.append(switch._replace(trial=start))


def _next_switch(window: Window, trials: int, settings: SearchSettings) -> Switch | None:
    run = settings.run
    winners: deque[Switch] = deque(maxlen=run)
    size = settings.window
    looked_to = 0
    while size + max(run - len(winners), 1) - 1 <= trials:
        if not winners and size > looked_to:
            # Every run that begins in the next `run` windows includes the last of them,
            # so if no switch wins there, they are all ruled out.
            looked_to = size + run - 1
            if window.best_switch(looked_to) is None:
                size = looked_to + 1
                continue
        switch = window.best_switch(size)
        size += 1
        if switch is None or (winners and switch[:2] != winners[-1][:2]):
            winners.clear()
        if switch is not None:
            winners.append(switch)
            etas = [winner.trial for winner in winners]
            if len(etas) == run and (run == 1 or variance(etas) < settings.variance):
                return switch._replace(trial=(2 * sum(etas) + run) // (2 * run))
    return None
