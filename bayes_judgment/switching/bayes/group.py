"""Everyone's evidence, condensed for the sampler as finely as a measured error demands."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import pymc as pm
from pymc.logprob.transforms import LogTransform

from bayes_judgment.categorization.bayes.memory import affordable_threads
from bayes_judgment.inference.bayes.graphs import Values
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.inference.bayes.space import Space
from bayes_judgment.runtime.threads import in_threads
from bayes_judgment.switching.bayes.binning import BinnedPerson
from bayes_judgment.switching.bayes.draws import RateFunction, draw_count, spread_out
from bayes_judgment.switching.bayes.kernel import BinnedStudy
from bayes_judgment.switching.bayes.model import sampled_model
from bayes_judgment.switching.bayes.periods import boundaries
from bayes_judgment.switching.bayes.person import Person, SteadyPerson
from bayes_judgment.switching.bayes.rates import Rates
from bayes_judgment.switching.bayes.structure import Structure

# Below the fit's own tolerance, as the pilot's few draws measure the error roughly.
_PILOT_TOLERANCE = 0.2
FEWEST_BINS = 8
_CHECKED_DRAWS = 32
_RECHECKED_PEOPLE, _RECHECKING = 2, 5  # with so many times the draws
# A few draws can miss the rare, large errors of someone who switches often, so bins start ample.
_BINS_PER_SWITCH = 4
_USUAL_BINS = 150  # for one person, and fewer for a group, as time grows with their square
_TILTED_DRAWS = 600
# In nats a person.
_NEAR, _ARRIVED = 1.0, 0.05
_MOST_STEPS = 6
_SAME_NODES = 2.0  # in SDs: nodes must serve every draw, and most draws lie farther out
_GROWTH = 1.4
_MOST_BINS = 256
_MOST_SPANS = 50_000_000


class GroupEvidence:
    """`binned` is the likelihood that the sampler sees, with `bins` bins a session."""

    rough: Values | None = None  # the draws that the bins were placed for
    _refined_for: Values | None = None  # the mean of those that the nodes were

    def __init__(
        self,
        structure: Structure,
        options: SamplerOptions,
        density: float = 1.0,
    ) -> None:
        """Integrate and bin at the rates that are typical under the priors."""
        study, allowed, periods = structure.study, structure.allowed, structure.periods.of_trials
        self.structure, self.study, self.allowed, self.options = structure, study, allowed, options
        self.rates = RateFunction(structure)
        self._boundaries = max(len(boundaries(period)) for period in periods)
        self.bins = FEWEST_BINS + self._boundaries
        self._threads = affordable_threads(options.cores, study.longest, density)
        generators = options.generator("nodes").spawn(len(study.sessions))
        kind = Person if allowed.any() else SteadyPerson
        space = Space(self.rates.model)
        typical = self.rates.of_everyone(space.values(space.centre[None]))

        def begin(index: int) -> tuple[Person, BinnedPerson]:
            person = kind(structure.evidence(index, generators[index], density), periods[index])
            person.refine(typical.at((0, index)), is_rough=True)
            return person, person.binned(typical.at((0, index)), self.bins)

        self.people, binned = zip(*self.for_each(begin, "Evidence"), strict=True)
        self._adopt(binned)

    def _adopt(self, binned: Sequence[BinnedPerson]) -> None:
        self.binned = BinnedStudy.of(binned, self.allowed)
        switches = max(each.expected[: self.structure.ceilings.size].sum() for each in binned)
        self._usual_bins = int(min(_BINS_PER_SWITCH * switches, _USUAL_BINS / len(binned) ** 0.5))

    def sampled_model(self) -> pm.Model:
        """Its chains start around the reference, as the bins say little about rates far from it."""
        model = sampled_model(self.structure, self.binned)
        for name, mean in _mean(self.rough or {}).items():
            model.set_initval(model[name], mean[0])
        return model

    def settle(self, locate: Callable[[pm.Model, Values | None], Values], fewest_bins: int) -> None:
        """Move the bins to the posterior, of which `locate` gives one or more rough draws.

        It is told those of the step before. The nodes are refined once it is near, and the steps
        end once the bins held where they led.
        """
        if not self.allowed.any():
            return
        is_rough = True
        for _ in range(_MOST_STEPS):
            rough = locate(self.sampled_model(), self.rough)
            gap = self._gap(rough)
            if gap < _ARRIVED and not is_rough:
                break
            is_rough &= gap > _NEAR
            self._rebin(rough, max(fewest_bins, self._usual_bins), is_rough)
        self.refine(rough, max(self.bins, self._usual_bins))

    def _gap(self, rough: Values) -> float:
        """A person's typical error in the binned log-likelihood, at the mean of these draws."""
        centre = self.rates.of_everyone(_mean(rough))
        exact = self.for_each(
            lambda p: self.people[p].log_likelihood(centre.at((0, p))), "Checking"
        )
        return float(np.abs(self.binned.values(centre)[0] - exact).mean())

    def for_each[Result](self, task: Callable[[int], Result], description: str) -> list[Result]:
        people = range(len(self.study.sessions))
        return in_threads(task, people, description, self._threads, self.options.progressbar)

    @property
    def most_bins(self) -> int:
        lanes = len(self.people) * len(self.allowed) * self.binned.spans.shape[2]
        affordable = max(int((2 * _MOST_SPANS / lanes) ** 0.5), FEWEST_BINS)
        most = max(min(_MOST_BINS, affordable), self._boundaries + FEWEST_BINS)
        return max(min(self.study.longest - 1, most), 1)

    def refine(self, rough: Values, bins: int) -> None:
        """Bin anew about the mean of these draws, with more bins until their error is small."""
        while True:
            self._rebin(rough, bins)
            if self._error(rough) <= _PILOT_TOLERANCE or self.bins >= self.most_bins:
                return
            bins = self.more_bins

    @property
    def checked_draws(self) -> int:
        """More for a few people, who tie the rates to each history and cost little."""
        return max(_CHECKED_DRAWS, 2 * min(400 // len(self.people), 50))

    @property
    def more_bins(self) -> int:
        return min(math.ceil(_GROWTH * self.bins), self.most_bins)

    def checked_rates(self, posterior: Values, count: int | None = None) -> Rates:
        """Under a few draws and their mirror images, whose errors cancel as the posterior's do.

        A skewed posterior can put a mirror image where it has no mass. A further draw replaces it.
        """
        drawn, model = spread_out(posterior, count or self.checked_draws), self.rates.model
        mirrored = {}
        for name, each in posterior.items():
            if isinstance(model.rvs_to_transforms[model[name]], LogTransform):
                mirrored[name] = np.exp(2 * np.log(each).mean(axis=0)) / drawn[name][::2]
            else:
                mirrored[name] = 2 * each.mean(axis=0) - drawn[name][::2]
        rates, images = self.rates.of_everyone(drawn), self.rates.of_everyone(mirrored)
        least = self.binned.values(rates).sum(axis=1).min()
        is_plausible = self.binned.values(images).sum(axis=1) >= least
        for own, image in zip(rates, images, strict=True):
            own[1::2][is_plausible] = image[is_plausible]
        return rates

    def _rebin(self, rough: Values, bins: int, is_rough: bool = False) -> None:
        bins = max(bins, self._boundaries + FEWEST_BINS)
        self.rough, self.bins = rough, max(min(bins, self.study.longest - 1), 1)
        centre = self.rates.of_everyone(_mean(rough))
        has_nodes = self._refined_for and _distance(self._refined_for, rough) < _SAME_NODES
        if not (has_nodes or is_rough):
            self._refined_for = _mean(rough)

        def rebin(index: int) -> BinnedPerson:
            if not has_nodes:
                self.people[index].refine(centre.at((0, index)), is_rough)
            return self.people[index].binned(centre.at((0, index)), self.bins)

        self._adopt(self.for_each(rebin, "Switch points"))

    def _error(self, rough: Values) -> float:
        checked = self.checked_rates(rough)
        exact = self.for_each(
            lambda p: self.people[p].expected(checked.at(np.s_[:, p])), "Checking"
        )
        return self.binning_error(rough, checked, exact)[0]

    def binning_error(
        self, posterior: Values, checked: Rates, expected: Sequence[np.ndarray]
    ) -> tuple[float, int]:
        """The most that binning moves a group parameter's mean in posterior SDs, and who does most.

        `expected` holds each person's exact statistics under the `checked` rates (draw, person),
        and so the exact gradient. The mean error of the gradient tilts the posterior, and a tilt
        moves each parameter by its covariance with it.
        """
        shifts = self._shifts(posterior, checked, dict(enumerate(expected)))
        if np.abs(shifts.sum(axis=0)).max(initial=0) > _PILOT_TOLERANCE:
            # The largest of many noisy figures errs upward, and more bins cost far more than draws.
            worst = np.argsort(-np.abs(shifts).max(axis=1))[:_RECHECKED_PEOPLE].tolist()
            more = self.checked_rates(posterior, _RECHECKING * self.checked_draws)
            own = in_threads(
                lambda p: self.people[p].expected(more.at(np.s_[:, p])),
                worst,
                "",
                self._threads,
                False,
            )
            shifts[worst] = self._shifts(posterior, more, dict(zip(worst, own, strict=True)))
        if not shifts.size:
            return 0.0, 0
        largest = shifts[:, np.abs(shifts.sum(axis=0)).argmax()]
        return float(abs(largest.sum())), int(np.argmax(largest * largest.sum()))

    def _shifts(
        self, posterior: Values, checked: Rates, expected: dict[int, np.ndarray]
    ) -> np.ndarray:
        """(person, group parameter), for the people who are the keys of `expected`."""
        people = list(expected)
        slopes = [[x[people] for x in each[1:]] for each in self.binned.evaluate(checked)]
        checked = checked.at(np.s_[:, people])
        scores = checked.scores(np.stack(list(expected.values()), axis=1))
        gaps = [
            (score - rate * np.array(slope)).mean(axis=0)
            for score, rate, slope in zip(scores, checked, zip(*slopes, strict=True), strict=True)
        ]
        posterior = spread_out(posterior, min(draw_count(posterior), _TILTED_DRAWS))

        def tilt_of(place: int, person: int) -> np.ndarray:
            rates = self.rates.of_person(posterior, person)
            logs = np.hstack([np.log(np.where(x > 0, x, 1)).reshape(len(x), -1) for x in rates])
            return logs @ np.concatenate([gap[place] for gap in gaps], axis=None)

        tilts = np.array([tilt_of(*each) for each in enumerate(people)])
        shared = [each for name, each in posterior.items() if name != "person_effect"]
        group = np.hstack([each.reshape(len(each), -1) for each in shared])
        group = group[:, np.ptp(group, axis=0) > 0]
        return tilts @ ((group - group.mean(axis=0)) / group.std(axis=0)) / len(group)


def _distance(point: Values, draws: Values) -> float:
    """The most that any parameter lies from the draws' mean, in their SDs."""
    gaps = [abs(point[name] - x.mean(axis=0)) / (x.std(axis=0) + 1e-9) for name, x in draws.items()]
    return max(each.max() for each in gaps)


def _mean(draws: Values) -> Values:
    return {name: each.mean(axis=0, keepdims=True) for name, each in draws.items()}
