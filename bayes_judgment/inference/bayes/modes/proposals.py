"""For each person, a mixture of t distributions that covers all the modes of their parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

_PARTS, _ROUNDS, _MOST_DRAWS = 6, 12, 1000
_TAILS = 8.0  # degrees of freedom


@dataclass(frozen=True, eq=False)
class Proposals:
    """Arrays are shaped (person, part, ...)."""

    shares: np.ndarray
    centres: np.ndarray
    roots: np.ndarray  # Cholesky factors

    @classmethod
    def fitted(cls, draws: np.ndarray, scale: np.ndarray) -> "Proposals":
        """By EM, to draws shaped (person, draw, axis). A part with few has half the `scale`."""
        draws = draws[:, :: -(-draws.shape[1] // _MOST_DRAWS)]
        size, belongs = draws.shape[2], _nearest_of_far_seeds(draws / scale[:, None])
        prior = (scale[:, None, None] / 2) ** 2 * np.eye(size)
        for _ in range(_ROUNDS):
            belongs = belongs + 1e-9
            counts = belongs.sum(axis=2, keepdims=True)
            centres = belongs @ draws / counts
            apart = draws[:, None] - centres[:, :, None]
            squares = (apart * belongs[..., None]).mT @ apart + size * prior
            roots = np.linalg.cholesky(squares / (counts[..., None] + size))
            white = apart @ np.linalg.inv(roots).mT
            distances = np.einsum("...i,...i", white, white)
            belongs = softmax(
                np.log(counts) - _log_volume(roots)[..., None] - distances / 2, axis=1
            )
        # A small mode that is offered too seldom would hold a chain for long.
        shares = np.sqrt(counts[..., 0])
        return cls(shares / shares.sum(axis=1, keepdims=True), centres, roots)

    def joined(self, other: "Proposals", share: float) -> "Proposals":
        """With the `other`'s parts, which get this share of the offers."""
        return Proposals(
            np.hstack([(1 - share) * self.shares, share * other.shares]),
            np.hstack([self.centres, other.centres]),
            np.hstack([self.roots, other.roots]),
        )

    @cached_property
    def _whitening(self) -> tuple[np.ndarray, np.ndarray]:
        return np.linalg.inv(self.roots), np.log(self.shares) - _log_volume(self.roots)

    def log_density(self, people: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Of a row of `values` for each of `people`, up to a constant."""
        inverse, log_heights = self._whitening
        white = np.einsum("pkij,pkj->pki", inverse[people], values[:, None] - self.centres[people])
        decay = (_TAILS + values.shape[1]) / 2 * np.log1p((white**2).sum(axis=2) / _TAILS)
        return np.logaddexp.reduce(log_heights[people] - decay, axis=1)

    def draw(self, people: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A row for each of `people`."""
        passed = self.shares[people, :-1].cumsum(axis=1) < rng.random((len(people), 1))
        part, shape = passed.sum(axis=1), (len(people), self.centres.shape[2])
        white = rng.normal(size=shape) * np.sqrt(_TAILS / rng.chisquare(_TAILS, (len(people), 1)))
        return self.centres[people, part] + np.einsum("pij,pj->pi", self.roots[people, part], white)


def _log_volume(roots: np.ndarray) -> np.ndarray:
    return np.log(roots.diagonal(axis1=-2, axis2=-1)).sum(axis=-1)


def _nearest_of_far_seeds(draws: np.ndarray) -> np.ndarray:
    """(person, part, draw). Each seed is farthest from the others, so each mode gets one."""
    people, seed, distances = np.arange(len(draws)), np.zeros(len(draws), dtype=int), []
    for _ in range(_PARTS):
        distances.append(((draws - draws[people, seed][:, None]) ** 2).sum(axis=2))
        seed = np.min(distances, axis=0).argmax(axis=1)
    return np.argmin(distances, axis=0)[:, None] == np.arange(_PARTS)[:, None]
