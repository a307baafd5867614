"""Priors as plain data: read from text or a mapping, printed, and drawn from without PyMC."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from bayes_judgment.data import DataError, check_names, suggestion

_CALL = re.compile(r"\s*(\w+)\s*\((.*)\)\s*")
_UNBOUNDED_PARAMETERS = ("mu", "lower", "upper")


@dataclass(frozen=True)
class _Family:
    parameters: tuple[str, ...]  # as PyMC names them
    scipy_name: str
    scipy_arguments: Callable[..., tuple[float, ...]]


_FAMILIES = {
    "Normal": _Family(("mu", "sigma"), "norm", lambda mu, sigma: (mu, sigma)),
    "StudentT": _Family(("nu", "mu", "sigma"), "t", lambda nu, mu, sigma: (nu, mu, sigma)),
    "Cauchy": _Family(("mu", "sigma"), "cauchy", lambda mu, sigma: (mu, sigma)),
    "HalfNormal": _Family(("sigma",), "halfnorm", lambda sigma: (0, sigma)),
    "HalfCauchy": _Family(("sigma",), "halfcauchy", lambda sigma: (0, sigma)),
    "LogNormal": _Family(("mu", "sigma"), "lognorm", lambda mu, sigma: (sigma, 0, math.exp(mu))),
    "Exponential": _Family(("lam",), "expon", lambda lam: (0, 1 / lam)),
    "Gamma": _Family(("alpha", "beta"), "gamma", lambda alpha, beta: (alpha, 0, 1 / beta)),
    "Beta": _Family(("alpha", "beta"), "beta", lambda alpha, beta: (alpha, beta)),
    "Uniform": _Family(("lower", "upper"), "uniform", lambda lower, upper: (lower, upper - lower)),
    # For parameters that are integrated out by quadrature; PyMC has neither.
    "LogUniform": _Family(("lower", "upper"), "loguniform", lambda lower, upper: (lower, upper)),
    "ScaledBeta": _Family(("alpha", "beta", "upper"), "beta", lambda a, b, top: (a, b, 0, top)),
}
_PYMC_NAMES = {"Cauchy": ("alpha", "beta"), "HalfCauchy": ("beta",)}
#: For a methods paragraph, where conventions differ.
NOTATION = {
    "Normal": "a normal distribution is given by its mean and SD",
    "LogNormal": "a lognormal one by those of its logarithm",
    "Gamma": "a gamma distribution by its shape and rate",
    "Exponential": "an exponential one by its rate",
    "ScaledBeta": "ScaledBeta(a, b, c) is c times Beta(a, b)",
}
QUADRATURE_FAMILIES = ("LogUniform", "ScaledBeta")


@dataclass(frozen=True)
class Prior:
    """A distribution with fixed parameters, such as ``Prior("Normal", (0, 0.5))``."""

    family: str
    values: tuple[float, ...]

    @classmethod
    def read(cls, text: str, limits: tuple[float, float] = (-math.inf, math.inf)) -> Prior:
        """From text such as "Normal(0, 0.5)"."""
        try:
            return _override(PriorSlot(cls("Normal", (0, 1)), "", limits), text)
        except DataError as error:
            raise DataError(f"Cannot use {text!r} as a prior. {error}") from None

    @property
    def parameters(self) -> dict[str, float]:
        return dict(zip(_FAMILIES[self.family].parameters, self.values, strict=True))

    @cached_property
    def distribution(self) -> Any:
        """The frozen SciPy distribution."""
        from scipy import stats

        family = _FAMILIES[self.family]
        return getattr(stats, family.scipy_name)(*family.scipy_arguments(*self.values))

    @property
    def support(self) -> tuple[float, float]:
        low, high = self.distribution.support()
        return float(low), float(high)

    def variable(self, name: str, dims: tuple[str, ...] = ()) -> Any:
        """A variable with this prior, in the PyMC model that is in context."""
        import pymc as pm

        names = _PYMC_NAMES.get(self.family, self.parameters)
        values = {key: float(value) for key, value in zip(names, self.values, strict=True)}
        return getattr(pm, self.family)(name, **values, dims=dims or None)

    def quantile(self, probability: ArrayLike) -> np.ndarray:
        return self.distribution.ppf(probability)

    def __str__(self) -> str:
        return f"{self.family}({', '.join(f'{value:g}' for value in self.values)})"


@dataclass(frozen=True)
class PriorSlot:
    """A prior that users can override: its default, its meaning and where its values may lie."""

    default: Prior
    meaning: str
    limits: tuple[float, float] = (-math.inf, math.inf)
    use: Literal["sampled", "integrated"] = "sampled"


def _as_mapping(given: Any) -> dict[str, Any]:
    """Turn "Normal(0, sigma=0.5)" into {"dist": "Normal", "mu": 0.0, "sigma": 0.5}."""
    if isinstance(given, Mapping):
        return dict(given)
    call = _CALL.fullmatch(given) if isinstance(given, str) else None
    if call is None:
        raise DataError('Write it as "Normal(0, 0.5)", or as {"sigma": 0.5} to change one number.')
    family = _family(call[1])
    names, arguments = _FAMILIES[family].parameters, call[2].split(",")
    if len(arguments) != len(names):
        raise DataError(f"Write it as {family}({', '.join(names)}).")
    values: dict[str, Any] = {}
    for position_name, argument in zip(names, arguments, strict=True):
        name, _, number = argument.rpartition("=")
        try:
            values[name.strip() or position_name] = float(number)
        except ValueError:
            raise DataError(f"{number.strip()!r} is not a number.") from None
    if len(values) != len(names):
        raise DataError(f"Write it as {family}({', '.join(names)}).")
    return {"dist": family} | values


def _family(name: object) -> str:
    for family in _FAMILIES:
        if family.casefold() == str(name).replace("_", "").casefold():
            return family
    raise DataError(f"Unknown distribution {name!r}. {suggestion(name, _FAMILIES)}")


def _override(slot: PriorSlot, given: Any) -> Prior:
    values = _as_mapping(given)
    family = _family(values.pop("dist", slot.default.family))
    names = _FAMILIES[family].parameters
    check_names(values, names, f"parameter of {family}")
    if family == slot.default.family:
        values = slot.default.parameters | values
    for name in names:
        value = values.get(name)
        if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
            raise DataError(f"{family} needs a number for {name!r}.")
        if name not in _UNBOUNDED_PARAMETERS and value <= 0:
            raise DataError(f"{name!r} must be above 0.")
    prior = Prior(family, tuple(float(values[name]) for name in names))
    low, high = prior.support
    if not low < high:
        raise DataError(f"{prior} has no possible values.")
    if low < slot.limits[0] or high > slot.limits[1]:
        raise DataError(f"Its values must lie from {slot.limits[0]:g} to {slot.limits[1]:g}.")
    if family in QUADRATURE_FAMILIES and slot.use == "sampled":
        raise DataError(f"A sampled parameter cannot have a {family} prior.")
    return prior


class Priors(dict[str, Prior]):
    """A model's priors by name: its defaults, with the user's overrides checked and applied."""

    def __init__(self, slots: Mapping[str, PriorSlot], overrides: Mapping[str, Any] | None) -> None:
        super().__init__({name: slot.default for name, slot in slots.items()})
        self.meanings = {name: slot.meaning for name, slot in slots.items()}
        if not isinstance(overrides, Mapping | None):
            raise DataError('`priors` must map names to priors, as in {"name": "Normal(0, 1)"}.')
        check_names(overrides or {}, slots, "prior")
        for name, given in (overrides or {}).items():
            try:
                self[name] = _override(slots[name], given)
            except DataError as error:
                raise DataError(f"Cannot use {given!r} as the prior {name!r}. {error}") from None

    def as_settings(self) -> dict[str, dict[str, Any]]:
        """The `priors` setting that gives these, whatever the defaults are."""
        return {name: {"dist": prior.family} | prior.parameters for name, prior in self.items()}

    def describe(self) -> dict[str, str]:
        """Each prior and what it governs, for printing."""
        return {name: f"{prior}: {self.meanings[name]}" for name, prior in self.items()}

    def __str__(self) -> str:
        return "\n".join(f"{name} ~ {text}" for name, text in self.describe().items())
