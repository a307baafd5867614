"""The options of a Bayesian `fit()`, checked before anything is compiled."""

from __future__ import annotations

import inspect
import secrets
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

import numpy as np
from joblib import cpu_count

from bayes_judgment.data import DataError, check_names

ACCEPTANCE_LADDER = (0.85, 0.95, 0.99)
DEFAULT_DRAWS = 1000
DEFAULT_MAX_DRAWS = 8000
_LEAST = {"draws": 8, "max_draws": 8, "tune": 1, "chains": 1, "cores": 1, "random_seed": 0}
# These would change the model or the form of its draws, which the results depend on.
_NOT_PASSED_ON = {"model", "step", "trace", "var_names", "return_inferencedata", "kwargs"}


@dataclass(frozen=True)
class SamplerOptions:
    """`draws` and `target_accept` are None where the sampler may raise them as it needs."""

    random_seed: int
    draws: int | None = None
    max_draws: int | None = None
    tune: int = 400
    chains: int = 4
    cores: int = field(default_factory=cpu_count)
    target_accept: float | None = None
    progressbar: bool = True
    predictive: bool = True
    passed_on: dict[str, Any] = field(default_factory=dict)  # further arguments of `pm.sample`
    narrow: tuple[str, ...] = ()  # set by a model: variables whose chains start close together
    low_rank: bool = False  # set by a model whose posterior is a bell with strong correlations
    jumps: str = ""  # set by a model with several modes: the dimension of its people

    @classmethod
    def of(cls, **given: Any) -> SamplerOptions:
        """Check a call's keywords. Without a seed, draw one, so that the fit can be repeated."""
        given = {name: value for name, value in given.items() if value is not None}
        names = [
            each.name
            for each in fields(cls)
            if each.name not in ("passed_on", "narrow", "low_rank", "jumps")
        ]
        passed_on = {name: given.pop(name) for name in list(given) if name not in names}
        if passed_on:
            check_names(passed_on, [*names, *_pm_sample_options()], "option of fit()")
        if isinstance(given.get("random_seed"), np.random.Generator):
            given["random_seed"] = given["random_seed"].integers(2**31)
        given.setdefault("random_seed", secrets.randbelow(2**31))
        for name in _LEAST.keys() & given.keys():
            value, least = given[name], _LEAST[name]
            if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
                raise DataError(f"`{name}` must be a whole number from {least}, not {value!r}.")
            given[name] = int(value)
        accept = given.get("target_accept", 0.8)
        if not (isinstance(accept, Real) and 0 < float(accept) < 1):
            raise DataError(f"`target_accept` must lie between 0 and 1, not {accept!r}.")
        if given.get("draws", 0) > given.get("max_draws", np.inf):
            raise DataError("`max_draws` cannot be below `draws`.")
        return cls(**given, passed_on=passed_on)

    @property
    def draw_limits(self) -> tuple[int, int]:
        """The draws a chain starts with and may go on to. `draws` alone means exactly so many."""
        most = self.max_draws or self.draws or DEFAULT_MAX_DRAWS
        return self.draws or min(DEFAULT_DRAWS, most), most

    def record(self) -> dict[str, Any]:
        """What decides the draws, as plain data."""
        names = ["random_seed", "draws", "max_draws", "tune", "chains", "target_accept"]
        own = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        return own | {
            name: value if isinstance(value, str | int | float) else repr(value)
            for name, value in self.passed_on.items()
        }

    def generator(self, purpose: str) -> np.random.Generator:
        """A stream of random numbers that depends on the seed and the purpose alone."""
        return np.random.default_rng([self.random_seed, *purpose.encode()])


def _pm_sample_options() -> list[str]:
    import pymc as pm

    named = [name for name in inspect.signature(pm.sample).parameters if name not in _NOT_PASSED_ON]
    return [*named, "nuts"]
