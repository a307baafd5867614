"""Everyone's evidence, condensed for the sampler as finely as a measured error demands."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from bayes_judgment.bounds.bayes.evidence import Evidence
from bayes_judgment.bounds.bayes.memory import affordable_threads
from bayes_judgment.bounds.bayes.observer import Observer
from bayes_judgment.bounds.bayes.priors import strategy_quantiles
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.inference.bayes.sampling import pilot
from bayes_judgment.inference.bayes.target import Target
from bayes_judgment.inference.threads import in_threads
from bayes_judgment.switching.bayes.binning import BinnedPerson
from bayes_judgment.switching.bayes.kernel import log_likelihoods
from bayes_judgment.switching.bayes.model import Parameters, SwitchingModel
from bayes_judgment.switching.bayes.person import Person, SteadyPerson

# Below the fit's own tolerance, as the pilot's few draws measure the error roughly.
_PILOT_TOLERANCE = 0.2
FEWEST_BINS = 8
_CHECKED_DRAWS = 8
# A few draws can miss the rare, large errors of someone who switches often, so bins start ample.
_BINS_PER_SWITCH, _USUAL_BINS = 4.5, 32
_GROWTH = 1.4
_MOST_BINS = 256
_MOST_SPANS = 50_000_000


class Study:
    """`target` is the posterior that the sampler sees, with `bins` bins a session."""

    target: Target
    rough: np.ndarray | None = None  # rows of `theta` that the bins were placed for

    def __init__(
        self, switching: SwitchingModel, options: SamplerOptions, density: float, bins: int
    ) -> None:
        self.switching, self.options = switching, options
        model, layout = switching.model, switching.layout
        self.longest = max(len(session.responses) for session in model.sessions)
        self._threads = affordable_threads(options.cores, self.longest, density)
        strategies, quantiles = (
            model.strategies_for("bayes"),
            strategy_quantiles(model.priors_in_use()),
        )
        generators = options.generator("nodes").spawn(len(model.sessions))
        kind = Person if switching.allowed.any() else SteadyPerson
        typical = switching.parameters(layout.constrain(layout.centre[None]))

        def begin(index: int) -> tuple[Person, BinnedPerson]:
            observer = Observer(model.sessions[index], strategies, quantiles)
            person = kind(Evidence(observer, generators[index], density))
            return person, person.binned(switching.person_rates(typical, index).at(0), FEWEST_BINS)

        self.people, binned = zip(*self.for_each(begin, "Evidence"), strict=True)
        self.bins, self.target = FEWEST_BINS, switching.target(binned)
        if switching.allowed.any():
            count = len(strategies) ** 2
            busiest = max(person.expected[:count].sum() for person in binned)
            usual = int(np.clip(_BINS_PER_SWITCH * busiest, FEWEST_BINS, _USUAL_BINS))
            self.refine(pilot(self.target, options), max(bins, usual))
            if self.bins > 2 * FEWEST_BINS:  # then the first pilot was no good guide
                self.refine(pilot(self.target, options), self.bins)

    def for_each[Result](self, task: Callable[[int], Result], description: str) -> list[Result]:
        people = range(len(self.switching.model.sessions))
        return in_threads(task, people, description, self._threads, self.options.progressbar)

    @property
    def most_bins(self) -> int:
        lanes = len(self.people) * len(self.switching.names)
        affordable = max(int((2 * _MOST_SPANS / lanes) ** 0.5), FEWEST_BINS)
        return max(min(self.longest - 1, _MOST_BINS, affordable), 1)

    def refine(self, theta: np.ndarray, bins: int) -> None:
        """Bin anew about the mean of these draws, with more bins until their error is small."""
        self.rough, self.bins = theta, max(min(bins, self.longest - 1), 1)
        while not self._rebin(self.rough) <= _PILOT_TOLERANCE and self.bins < self.most_bins:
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

    def _rebin(self, theta: np.ndarray) -> float:
        parameters, rates_of = self.switching.parameters(theta), self.switching.person_rates
        centre, checked = parameters.mean(), spread_out(parameters, self.checked_draws // 2)

        def rebin(index: int) -> tuple[BinnedPerson, np.ndarray]:
            person = self.people[index]
            binned = person.binned(rates_of(centre, index).at(0), self.bins)
            return binned, person.expected(rates_of(checked, index))

        binned, exact = zip(*self.for_each(rebin, "Switch points"), strict=True)
        self.target = self.switching.target(binned)
        return self.binning_error(parameters, checked, exact)

    def binning_error(
        self, posterior: Parameters, checked: Parameters, expected: Sequence[np.ndarray]
    ) -> float:
        """The most that binning moves a group parameter's mean, in posterior SDs.

        `expected` holds each person's exact statistics under the `checked` draws, and so the exact
        gradient. The mean error of the gradient tilts the posterior, and a tilt moves each
        parameter by its covariance with it.
        """
        switching, design = self.switching, self.switching.design.matrix
        terms = zip(*checked.log_odds(design), strict=True)
        binned = [log_likelihoods(*each, self.target.data[0])[1:] for each in terms]
        pair, pull, first = (-np.mean(part, axis=0) for part in zip(*binned, strict=True))
        for index, statistics in enumerate(expected):
            switches, starts = switching.person_rates(checked, index).slopes(statistics)
            pair += switches.mean(axis=0)
            pull[index] += switches.mean(axis=0).sum(axis=0)
            first[index] += starts.mean(axis=0)
        slopes = zip(posterior.log_odds(design), (pair, pull, first), strict=True)
        tilt = sum(np.tensordot(draws, slope) for draws, slope in slopes)
        shared = (
            posterior.pair,
            posterior.spread,
            posterior.rate,
            posterior.destination,
            posterior.first,
        )
        group = np.hstack([each.reshape(len(each), -1) for each in shared])
        group = group[:, np.ptp(group, axis=0) > 0]
        shifts = tilt @ ((group - group.mean(axis=0)) / group.std(axis=0)) / len(group)
        return float(np.abs(shifts).max(initial=0.0))


def spread_out(parameters: Parameters, number: int) -> Parameters:
    """So many draws, as far apart in the chains as they can be."""
    return parameters.take(np.arange(number) * len(parameters.spread) // number)
