"""Where the judgments that a fit predicts are unlike those that people gave."""

import numpy as np

from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Study

_MOST_DRAWS = 200
# A misfit is mentioned if it concerns this share of the judgments, and chance cannot explain it.
_LEAST_OUTSIDE, _LEAST_GAP = 0.02, 0.05
_CHANCE = 0.01


def _outside(study: Study, predicted: Floats) -> list[str]:
    observed, found = study.trial_judgment, []
    sides = {
        f"below {observed.min():g}, the lowest": predicted < observed.min(),
        f"above {observed.max():g}, the highest": predicted > observed.max(),
    }
    for words, is_beyond in sides.items():
        if is_beyond.mean() > _LEAST_OUTSIDE and (~is_beyond.any(axis=1)).mean() < _CHANCE:
            found.append(f"{is_beyond.mean():.0%} of its predictions lie {words} judgment given")
    return found


def _shape(study: Study, predicted: Floats) -> list[str]:
    """By the largest gap between distribution functions, beside those of the simulated studies."""
    observed = study.trial_judgment
    edges = np.unique(np.quantile(observed, np.linspace(0.02, 0.98, 49), method="nearest"))
    rows = np.sort(np.vstack([observed, predicted]), axis=1)
    shares = np.array([np.searchsorted(row, edges + study.step / 2, "right") for row in rows])
    shares = shares / len(observed)
    expected = shares[1:].mean(axis=0)
    gaps = np.abs(shares - expected)
    if gaps[0].max() <= max(_LEAST_GAP, np.quantile(gaps[1:].max(axis=1), 1 - _CHANCE)):
        return []
    worst = gaps[0].argmax()
    return [
        f"it puts {expected[worst]:.0%} of the judgments at or below {edges[worst]:g}, where "
        f"people put {shares[0, worst]:.0%}"
    ]


def misfit_in_words(study: Study, predicted: Floats) -> list[str]:
    """A sentence, or none. `predicted` is shaped (draw, trial)."""
    predicted = predicted[:: -(-len(predicted) // _MOST_DRAWS)]
    found = [*_outside(study, predicted), *_shape(study, predicted)]
    advice = (
        "See plot_predictive(). Spikes at the ends of the scale call for `scale`, spikes at "
        "learned values for `recall` or `retrieval`, and stray judgments for another `noise`."
    )
    return [f"The model misfits the judgments: {'; '.join(found)}. {advice}"] * bool(found)
