"""Everyone's evidence, condensed for the sampler as finely as a measured error demands."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import pymc as pm

from bayes_judgment.categorization.bayes.evidence import Evidence
from bayes_judgment.categorization.bayes.memory import affordable_threads
from bayes_judgment.categorization.bayes.observer import Observer
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.inference.bayes.graphs import Values
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.inference.bayes.space import Space
from bayes_judgment.runtime.threads import in_threads
from bayes_judgment.switching.bayes.binning import BinnedPerson
from bayes_judgment.switching.bayes.draws import RateFunction, spread_out
from bayes_judgment.switching.bayes.kernel import BinnedStudy, sum_over_switches
from bayes_judgment.switching.bayes.model import sampled_model
from bayes_judgment.switching.bayes.person import Person, SteadyPerson
from bayes_judgment.switching.bayes.rates import Rates

# Below the fit's own tolerance, as the pilot's few draws measure the error roughly.
_PILOT_TOLERANCE = 0.2
FEWEST_BINS = 8
_CHECKED_DRAWS = 8
# A few draws can miss the rare, large errors of someone who switches often, so bins start ample.
_BINS_PER_SWITCH, _USUAL_BINS = 4.5, 32
_GROWTH = 1.4
_MOST_BINS = 256
_MOST_SPANS = 50_000_000


class GroupEvidence:
    """`binned` is the likelihood that the sampler sees, with `bins` bins a session."""

    rough: Values | None = None  # the draws that the bins were placed for

    def __init__(
        self,
        study: CategorizationStudy,
        allowed: np.ndarray,
        options: SamplerOptions,
        density: float = 1.0,
    ) -> None:
        """Integrate and bin at the rates that are typical under the priors."""
        self.study, self.allowed, self.options = study, allowed, options
        self.rates = RateFunction(study, allowed)
        self._threads = affordable_threads(options.cores, study.longest, density)
        generators = options.generator("nodes").spawn(len(study.sessions))
        kind = Person if allowed.any() else SteadyPerson
        space = Space(self.rates.model)
        typical = self.rates.of_everyone(space.values(space.centre[None]))

        def begin(index: int) -> tuple[Person, BinnedPerson]:
            person = kind(Evidence(Observer.of(study, index), generators[index], density))
            return person, person.binned(typical.at((0, index)), FEWEST_BINS)

        self.people, binned = zip(*self.for_each(begin, "Evidence"), strict=True)
        self.bins, self.binned = FEWEST_BINS, BinnedStudy.of(binned, allowed)
        self._most_switches = max(person.expected[: allowed.size].sum() for person in binned)

    def sampled_model(self) -> pm.Model:
        return sampled_model(self.study, self.allowed, self.binned)

    def settle(self, locate: Callable[[pm.Model], Values], fewest_bins: int) -> None:
        """Move the bins to the posterior, of which `locate` gives one or more rough draws."""
        if not self.allowed.any():
            return
        usual = int(np.clip(_BINS_PER_SWITCH * self._most_switches, FEWEST_BINS, _USUAL_BINS))
        self.refine(locate(self.sampled_model()), max(fewest_bins, usual))
        if self.bins > 2 * FEWEST_BINS:  # then the first draws were no good guide
            self.refine(locate(self.sampled_model()), self.bins)

    def for_each[Result](self, task: Callable[[int], Result], description: str) -> list[Result]:
        people = range(len(self.study.sessions))
        return in_threads(task, people, description, self._threads, self.options.progressbar)

    @property
    def most_bins(self) -> int:
        lanes = len(self.people) * len(self.allowed)
        affordable = max(int((2 * _MOST_SPANS / lanes) ** 0.5), FEWEST_BINS)
        return max(min(self.study.longest - 1, _MOST_BINS, affordable), 1)

    def refine(self, rough: Values, bins: int) -> None:
        """Bin anew about the mean of these draws, with more bins until their error is small."""
        self.rough, self.bins = rough, max(min(bins, self.study.longest - 1), 1)
        while not self._rebin(rough) <= _PILOT_TOLERANCE and self.bins < self.most_bins:
            self.bins = self.more_bins

    @property
    def checked_draws(self) -> int:
        """More where binning is hard, and where so few people tie the rates to each history."""
        return max(
            _CHECKED_DRAWS * (2 if self.bins > 2 * FEWEST_BINS else 1), 50 // len(self.people)
        )

    @property
    def more_bins(self) -> int:
        return min(math.ceil(_GROWTH * self.bins), self.most_bins)

    def _rebin(self, rough: Values) -> float:
        mean = {name: each.mean(axis=0, keepdims=True) for name, each in rough.items()}
        centre = self.rates.of_everyone(mean)
        checked = self.rates.of_everyone(spread_out(rough, self.checked_draws // 2))

        def rebin(index: int) -> tuple[BinnedPerson, np.ndarray]:
            person = self.people[index]
            binned = person.binned(centre.at((0, index)), self.bins)
            return binned, person.expected(checked.at(np.s_[:, index]))

        binned, exact = zip(*self.for_each(rebin, "Switch points"), strict=True)
        self.binned = BinnedStudy.of(binned, self.allowed)
        return self.binning_error(rough, checked, exact)

    def binning_error(
        self, posterior: Values, checked: Rates, expected: Sequence[np.ndarray]
    ) -> float:
        """The most that binning moves a group parameter's mean, in posterior SDs.

        `expected` holds each person's exact statistics under the `checked` rates (draw, person),
        and so the exact gradient. The mean error of the gradient tilts the posterior, and a tilt
        moves each parameter by its covariance with it. That holds on the scale of the log-odds,
        where the posterior is nearly normal.
        """
        slopes = [sum_over_switches(*each, *self.binned)[1:] for each in zip(*checked, strict=True)]
        by_first, by_hazard = map(np.array, zip(*slopes, strict=True))
        first, switches = checked.scores(np.stack(expected, axis=1))
        first_gap = (first - checked.first * by_first).mean(axis=0)
        switch_gap = checked.by_log_odds(switches - checked.hazard * by_hazard).mean(axis=0)

        def tilt_of(person: int) -> np.ndarray:
            rates = self.rates.of_person(posterior, person)
            switching = np.tensordot(rates.log_odds, switch_gap[person])
            return np.log(rates.first) @ first_gap[person] + switching

        tilt = sum(map(tilt_of, range(len(self.people))))
        shared = [each for name, each in posterior.items() if name != "person_effect"]
        group = np.hstack([each.reshape(len(each), -1) for each in shared])
        group = group[:, np.ptp(group, axis=0) > 0]
        shifts = tilt @ ((group - group.mean(axis=0)) / group.std(axis=0)) / len(group)
        return float(np.abs(shifts).max(initial=0.0))
