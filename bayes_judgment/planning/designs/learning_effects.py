"""What an effect does to a learner's stages, and the true value of iDBM's outcome that follows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from bayes_judgment.categorization.simulation import Stage, Varying, drawn
from bayes_judgment.data import DataError
from bayes_judgment.planning.designs.categorization import first_trial


class LearningEffect(ABC):
    """In each method, `size` is the effect in one condition."""

    @property
    @abstractmethod
    def target(self) -> str:
        """The outcome's name in a fit."""

    @abstractmethod
    def check(self) -> None:
        """Refuse stages that this effect cannot act on."""

    @abstractmethod
    def person(self, size: float, rng: np.random.Generator) -> list[Stage]:
        """One person's stages, with all drawn that their outcome depends on."""

    @abstractmethod
    def of_person(self, stages: list[Stage]) -> float:
        """That person's outcome."""

    @abstractmethod
    def mean(self, size: float) -> float:
        """The population's. An impossible size is refused."""


@dataclass(frozen=True)
class DelayOfLastStage(LearningEffect):
    """Everyone reaches the last stage, from a trial in its range."""

    stages: Sequence[Stage]
    trials: int

    @property
    def target(self) -> str:
        return f"kept_from_{self.stages[-1].name}"

    def check(self) -> None:
        if len(self.stages) < 2 or self.stages[-1].name == self.stages[-2].name:
            raise DataError("The last of the `stages` must be a switch to another strategy.")

    def _starts(self, size: float) -> np.ndarray:
        return _ends(self.stages[-1].first_trial) + size

    def person(self, size: float, rng: np.random.Generator) -> list[Stage]:
        *earlier, last = self.stages
        return _started([*earlier, replace(last, first_trial=self._starts(size).tolist())], rng)

    def of_person(self, stages: list[Stage]) -> float:
        return first_trial(stages[-1])

    def mean(self, size: float) -> float:
        earliest, latest = self._starts(size)
        if earliest <= np.max(self.stages[-2].first_trial) or latest > self.trials:
            raise DataError(
                f"With an effect of {size:g}, the last stage starts between trials {earliest:g} "
                f"and {latest:g}. It must start after the stage before it, and by {self.trials}."
            )
        return (earliest + latest) / 2 if earliest < latest else round(earliest)


@dataclass(frozen=True)
class DelayOfLearners(LearningEffect):
    """Only those who end in the strategy are delayed, and some of them past the session's end."""

    learners: Sequence[Sequence[Stage]]
    strategy: str
    trials: int

    @property
    def target(self) -> str:
        return f"kept_from_{self.strategy}"

    def check(self) -> None:
        for stages in self.learners:
            firsts = [stage.first_trial for stage in stages]
            is_fixed = all(isinstance(first, int | np.integer) for first in firsts)
            if not is_fixed or firsts[:1] != [1] or (np.diff(np.array(firsts)) <= 0).any():
                raise DataError(
                    f"A learner's stages begin at trial 1 and then at later trials; got {firsts}."
                )
        if not any(map(self._kept, self.learners)):
            raise DataError(
                f"None of the learners ends in {self.strategy}, so nobody could be delayed. Name "
                "another `strategy`."
            )

    def _kept(self, stages: Sequence[Stage]) -> list[Stage]:
        """The closing stages that use the strategy."""
        return list(takewhile(lambda stage: stage.name == self.strategy, stages[::-1]))[::-1]

    def _delayed(self, stages: Sequence[Stage], size: float) -> list[Stage]:
        kept = self._kept(stages)
        earlier = list(stages[: len(stages) - len(kept)])
        if kept:
            delay = max(round(size), 1 - first_trial(kept[0]))
            kept = [replace(stage, first_trial=first_trial(stage) + delay) for stage in kept]
            # Someone who began with the strategy guesses while they wait for it.
            earlier = earlier or [Stage("guess", lapse=0, categories=kept[0].categories)]
            earlier = [each for each in earlier if first_trial(each) < first_trial(kept[0])]
        return [stage for stage in earlier + kept if first_trial(stage) <= self.trials]

    def person(self, size: float, rng: np.random.Generator) -> list[Stage]:
        return self._delayed(self.learners[int(rng.integers(len(self.learners)))], size)

    def of_person(self, stages: list[Stage]) -> float:
        kept = self._kept(stages)
        return first_trial(kept[0]) if kept else self.trials + 1

    def mean(self, size: float) -> float:
        return float(np.mean([self.of_person(self._delayed(x, size)) for x in self.learners]))


@dataclass(frozen=True)
class FasterSharpening(LearningEffect):
    """The outcome is the steepest fall in log σ, which is the one on the stage's first trial."""

    stages: Sequence[Stage]
    trials: int

    @property
    def target(self) -> str:
        return "sharpening"

    def check(self) -> None:
        *earlier, last = self.stages
        if any("sigma" in stage.towards for stage in earlier) or not (
            "sigma" in last.parameters
            and "sigma" in last.towards
            and np.max(last.towards["sigma"]) < np.min(last.parameters["sigma"])
            and np.min(last.half_time) > 0
            and np.max(last.first_trial) <= self.trials
        ):
            raise DataError(
                "For an effect on sharpening, the last stage alone must have noise that falls, as "
                "with parameters={'sigma': 70}, towards={'sigma': 3} and half_time=50, and it "
                "must begin within `trials`."
            )

    def person(self, size: float, rng: np.random.Generator) -> list[Stage]:
        *earlier, last = _started(self.stages, rng)
        initial, floor, half_time = (drawn(each, rng) for each in _noise_curve(last))
        speed = _speed(initial, floor, half_time)
        last = replace(
            last,
            parameters={**last.parameters, "sigma": initial},
            towards={**last.towards, "sigma": floor},
            half_time=half_time * speed / (speed + size),
        )
        return [*earlier, last]

    def of_person(self, stages: list[Stage]) -> float:
        return _speed(*(_ends(each)[0] for each in _noise_curve(stages[-1])))

    def mean(self, size: float) -> float:
        initial, floor, half_time = map(_ends, _noise_curve(self.stages[-1]))
        if (slowest := _speed(initial[0], floor[1], half_time[1])) + size <= 0:
            raise DataError(
                f"The slowest learners halve their noise {slowest:.3g} times in 100 trials, so an "
                f"effect of {size:g} would stop them."
            )
        return _speed(_harmonic_mean(initial), floor.mean(), _harmonic_mean(half_time)) + size


def _noise_curve(stage: Stage) -> tuple[Varying, Varying, Varying]:
    return stage.parameters["sigma"], stage.towards["sigma"], stage.half_time


def _speed(initial: float, floor: float, half_time: float) -> float:
    """In halvings of σ per 100 trials. It is σ's excess over the floor that halves evenly."""
    return float(100 / half_time * (1 - floor / initial))


def _harmonic_mean(ends: np.ndarray) -> float:
    """Of a uniform distribution."""
    low, high = ends
    return (high - low) / np.log(high / low) if low < high else low


def _ends(value: Varying) -> np.ndarray:
    drawn(value, np.random.default_rng(0))  # refuses what is no number or range
    return np.resize(value, 2).astype(float)


def _started(stages: Sequence[Stage], rng: np.random.Generator) -> list[Stage]:
    return [replace(stage, first_trial=round(drawn(stage.first_trial, rng))) for stage in stages]
