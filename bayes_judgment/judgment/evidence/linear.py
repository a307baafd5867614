"""The likelihood of a blend of a rule and any other judgment, with the weights integrated out."""

from typing import Any

import numpy as np

from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.equations import blend


class LinearEvidence:
    """One unit's judgments are blend(α, `rule`, other) + `effects` @ z + noise, z standard normal.

    `effects` is shaped (probe, weight). So the prior's SD is that of α × a weight. If it were the
    weight's own, a low α would narrow the predictions, and rule users would pass for blenders.
    """

    def __init__(self, study: Study, patterns: slice, rule: Any, effects: Floats) -> None:
        counts = study.pattern_count[patterns]
        self._rule, self._root, self._trials = rule, np.sqrt(counts), counts.sum()
        self._means, self._scatter = study.pattern_mean[patterns], study.pattern_ss[patterns].sum()
        weighted = self._root[:, None] * effects
        self._axes, self._sizes, self._directions = np.linalg.svd(weighted, full_matrices=False)

    def _residual(self, alpha: Any, other: Any) -> Floats:
        return self._root * (self._means - blend(np.asarray(alpha)[..., None], self._rule, other))

    def log_likelihood(self, variance: Floats, alpha: Any, other: Any) -> Floats:
        """The arguments broadcast, and `other` has the probes as one more axis."""
        residual, total = self._residual(alpha, other), variance[..., None] + self._sizes**2
        along = (residual @ self._axes) ** 2
        across = self._scatter + (residual**2).sum(axis=-1) - along.sum(axis=-1)
        constant = np.log(2 * np.pi * total).sum(axis=-1)
        constant += (self._trials - len(self._sizes)) * np.log(2 * np.pi * variance)
        return -(across / variance + np.einsum("...k,...k", along, 1 / total) + constant) / 2

    def pull(
        self, posterior: Floats, variance: Floats, alpha: Any, other: Any
    ) -> tuple[Floats, Floats]:
        """The mean gradient and curvature of the log-likelihood in z, if z moved `rule` instead."""
        share, total = np.asarray(alpha)[..., None], variance[..., None] + self._sizes**2
        weight, nodes = (
            posterior[..., None] * share * self._sizes / total,
            tuple(range(posterior.ndim)),
        )
        gradient = (weight * (self._residual(alpha, other) @ self._axes)).sum(axis=nodes)
        curvature = (weight * share * self._sizes).sum(axis=nodes)
        return gradient @ self._directions, self._directions.T * curvature @ self._directions
