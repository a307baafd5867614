"""What a categorization strategy is, and a best fit that works for any of them."""

from abc import ABC, abstractmethod
from collections.abc import Container, Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from bayes_judgment.categorization.scale import Scale
from bayes_judgment.data import DataError
from bayes_judgment.inference.columns import has_column

SYSTEMS = ("guessing", "rule", "procedural")
# Keeps one impossible response from making every parameter value equally bad.
_SMALLEST_PROBABILITY = 1e-15


class BestFit(NamedTuple):
    """Maximum-likelihood parameters and their negative log-likelihood."""

    parameters: np.ndarray
    nll: float


class Strategy(ABC):
    """A way of choosing between responses A and B, or among three or more.

    A subclass sets ``name``, ``system`` and ``parameters`` and defines :meth:`probability`.
    """

    #: What the strategy is called in tables and plots.
    name: str
    #: "guessing", "rule" or "procedural".
    system: str = "procedural"
    #: Each parameter's lowest and highest value, in the order of the parameter columns.
    parameters: Mapping[str, tuple[float, float]] = MappingProxyType({})
    #: Whether the strategy sees stimuli rescaled to 0-100, or in the data's own units.
    rescaled: bool = False
    #: Whether stretching one dimension leaves the best fit's likelihood as it is.
    scale_free: bool = False
    #: Whether it remembers the stimuli of each category, which it finds in the scale.
    needs_categories: bool = False

    @abstractmethod
    def probability(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        """P(A), rows × trials, for parameters (rows × parameters) and stimuli (trials × dims).

        With three or more responses, each one's probability: rows × trials × responses.
        """

    def chances(self, parameters: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        """Rows × trials × the codes of the responses, for any number of them."""
        p = self.probability(parameters, stimuli)
        return p if np.ndim(p) == 3 else np.stack([1 - p, p], axis=-1)

    @property
    def k(self) -> int:
        """The number of free parameters that AIC and BIC count."""
        return len(self.parameters)

    @property
    def ranges(self) -> np.ndarray:
        """The lowest and highest value of each parameter, as parameters × 2."""
        return np.array(list(self.parameters.values()), dtype=float).reshape(-1, 2)

    def prior(self, quantiles: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        """Parameter rows at these quantiles (rows × parameters) of the Bayesian fits' prior.

        By default each parameter is uniform over its range.
        """
        low, high = self.ranges.T
        return low + (high - low) * quantiles

    def view(self, stimuli: np.ndarray, scale: Scale) -> np.ndarray:
        """The user's stimuli as :meth:`probability` and :meth:`fit` expect them."""
        return scale.apply(stimuli) if self.rescaled else stimuli

    def fits_in(self, scale: Scale) -> bool:
        """Whether the trials that this scale spans can show the strategy."""
        return True

    def drawn_on(self, parameters: np.ndarray, scale: Scale) -> list[int]:
        """The dimensions that a plot of this bound must show."""
        return []

    def noise_free(self, parameters: np.ndarray) -> np.ndarray:
        """The same bounds, where noise would hide them from a plot of the likeliest response."""
        return parameters

    def in_units(self, parameters: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
        """Named result columns in the user's units, one value for each row of parameters."""
        return dict(zip(self.parameters, parameters.T, strict=True))

    def describe(self, parameters: np.ndarray, scale: Scale) -> str:
        """One set of parameters in words, in the user's units."""
        return ", ".join(f"{k} = {v:.4g}" for k, v in self.values(parameters, scale).items())

    def values(self, parameters: np.ndarray, scale: Scale) -> dict[str, float]:
        """:meth:`in_units` for one set of parameters."""
        return {k: float(v[0]) for k, v in self.in_units(parameters[None], scale).items()}

    def fit(self, stimuli: np.ndarray, responses: np.ndarray, z_limit: float = np.inf) -> BestFit:
        """The best parameters for responses that are True for A and False for B.

        Three or more responses are numbered from 0, in the order of `labels`.
        ``z_limit`` keeps every predicted probability between Φ(-z_limit) and Φ(z_limit).
        """
        from bayes_judgment.categorization.fitters.generic import minimize_in_box

        least = max(float(ndtr(-z_limit)), _SMALLEST_PROBABILITY)

        def nll(rows: np.ndarray) -> np.ndarray:
            given = chance_of(self, rows, stimuli, responses)
            return -np.log(np.clip(given, least, 1 - least)).sum(1)

        return BestFit(*minimize_in_box(nll, self.ranges))

    def __repr__(self) -> str:
        return f"<strategy {self.name}>"


class OnOneDimension(Strategy):
    """A rule on the dimension in one place or, given a `role`, of one rank in relevance."""

    def __init__(self, stem: str, dimension: int, role: str | None) -> None:
        self.dimension, self.role, self.stem = dimension, role, stem.rstrip("_")
        self.name = f"{self.stem}_{role}" if role else f"{stem}{axis_name(dimension)}"

    def axis(self, scale: Scale) -> int:
        """The dimension's place among the user's."""
        return scale.by_relevance[self.dimension] if self.role else self.dimension

    def view(self, stimuli: np.ndarray, scale: Scale) -> np.ndarray:
        rescaled = super().view(stimuli, scale)
        return rescaled[:, scale.by_relevance] if self.role else rescaled

    def fits_in(self, scale: Scale) -> bool:
        return self.axis(scale) not in scale.constant

    def drawn_on(self, parameters: np.ndarray, scale: Scale) -> list[int]:
        return [self.axis(scale)]


def chance_of(
    strategy: Strategy, parameters: np.ndarray, stimuli: np.ndarray, responses: np.ndarray
) -> np.ndarray:
    """Rows × trials: the checked probability of each response that was given."""
    p = strategy.probability(parameters, stimuli)
    check_probabilities(strategy, p, (len(parameters), len(stimuli), *np.shape(p)[2:]))
    return np.where(responses, p, 1 - p) if p.ndim == 2 else p[:, range(len(stimuli)), responses]


def lapse_for(z_limit: float) -> float:
    """The lapse rate that keeps two responses' chances as far from 0 and 1 as this limit does."""
    return 2 * float(ndtr(-z_limit))


def check_probabilities(strategy: Strategy, p: np.ndarray, shape: tuple[int, ...]) -> None:
    """Refuse what a user's ``probability`` returned unless it is probabilities of this shape."""
    if np.shape(p) != shape:
        raise DataError(
            f"Strategy {strategy.name!r}: probability() must return an array of parameter rows × "
            f"trials{' × responses' * (len(shape) > 2)}, here {shape}, but returned {np.shape(p)}."
        )
    if not np.all(np.abs(p - 0.5) <= 0.5 + 1e-12):
        raise DataError(
            f"Strategy {strategy.name!r}: probability() returned NaN, or a value outside 0 to 1, "
            "for parameters inside their ranges."
        )
    if len(shape) > 2 and not np.allclose(p.sum(axis=-1), 1, atol=1e-5):
        raise DataError(f"Strategy {strategy.name!r}: the responses' probabilities must sum to 1.")


def renamed[T](values: dict[str, T], strategy: Strategy, taken: Container[str]) -> dict[str, T]:
    """A parameter named like another column, such as `weight`, gets its strategy's name first."""
    return {
        f"{strategy.name}_{name}" if has_column(taken, name) else name: v
        for name, v in values.items()
    }


def columns(parameters: np.ndarray) -> np.ndarray:
    """Unpacks into one rows × 1 array per parameter, ready to broadcast over trials."""
    return parameters.T[:, :, None]


def axis_name(dimension: int) -> str:
    """x, y and z, then 4, 5 and so on."""
    return "xyz"[dimension] if dimension < 3 else str(dimension + 1)


def comparison(name: str, side: float, criterion: float) -> str:
    """Such as ``length > 3.2``."""
    return f"{name} {'>' if side > 0 else '<'} {criterion:.4g}"


def weighted_sum(weights: Mapping[str, float]) -> str:
    """Such as ``0.6 length - 0.8 angle``."""
    terms = [f"{'-' if w < 0 else '+'} {abs(w):.4g} {name}" for name, w in weights.items()]
    text = " ".join(terms)
    return text[2:] if text[0] == "+" else "-" + text[2:]
