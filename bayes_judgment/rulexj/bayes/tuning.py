"""Choose the coordinates that the sampler moves in. None of this changes the posterior."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from bayes_judgment.inference.bayes.target import Target
from bayes_judgment.rulexj.bayes import packed, priors
from bayes_judgment.rulexj.bayes.kernel import arrays, general
from bayes_judgment.rulexj.bayes.layout import Layout
from bayes_judgment.rulexj.prediction import Floats

_MOST_ROWS = 200
# Candidate precisions, as multiples of the group's precision.
_PRECISION_LADDER = 2.0 ** np.arange(-2.0, 20.0, 0.5)
# A sketch that explains less than this, in nats per draw, is the pilot's own noise.
_LEAST_GAIN = 0.02


def rough(layout: Layout) -> Target:
    """A start for the pilot: noise, which the data always pin down, is centred."""
    target = layout.target
    probes, hierarchy = target.data.probes, target.data.hierarchy
    predictors = np.concatenate([probes.cues, probes.anchor[:, None]], axis=1)
    weighted = np.moveaxis(predictors * np.sqrt(probes.weight)[:, None], -1, 0)
    outcome = (probes.mean * np.sqrt(probes.weight)).T[..., None]
    residual = outcome - weighted @ np.linalg.pinv(weighted) @ outcome
    spare = np.maximum(probes.n_trials - predictors.shape[1], 1)
    variance = ((residual**2).sum(axis=(1, 2)) + probes.scatter) / spare + target.data.floor**2
    precision, pull = np.zeros((2, *hierarchy.perfect.shape))
    precision[arrays.SIGMA] = spare * (hierarchy.perfect[arrays.SIGMA] == 0)
    pull[arrays.SIGMA] = precision[arrays.SIGMA] * np.log(variance) / 2
    hierarchy = hierarchy._replace(units=arrays.Centring(precision, pull))
    return replace(target, data=target.data._replace(hierarchy=hierarchy))


def _sketch(value: Floats, centre: Floats, sd: Floats) -> tuple[Floats, Floats]:
    """The normal likelihood that best explains draws of `value` given its prior's draws."""
    prior_precision = sd[:, None] ** -2.0

    def explained(precision: float, pull: Floats) -> Floats:
        total = prior_precision + precision
        misfit = (total * value - prior_precision * centre - pull) ** 2 / total
        return (np.log(total) - misfit).mean(axis=0) / 2

    best_precision, best_pull = np.zeros((2, value.shape[1]))
    best = explained(0.0, best_pull) + _LEAST_GAIN
    for precision in _PRECISION_LADDER * np.median(prior_precision):
        variance = 1 / (prior_precision + precision)
        pull = (value - variance * prior_precision * centre).mean(axis=0) / variance.mean()
        score = explained(precision, pull)
        better = score > best
        best[better], best_precision[better], best_pull[better] = (
            score[better],
            precision,
            pull[better],
        )
    return best_precision, best_pull


def retune(layout: Layout, target: Target, theta: np.ndarray) -> Target:
    """The same posterior in coordinates that suit these rows of `theta`."""
    theta = theta[:: -(-len(theta) // _MOST_ROWS)]
    data, study = target.data, layout.model.study
    hierarchy, unused = data.hierarchy, np.zeros((len(data.pooled_weights), len(study.units)))
    values = [layout.kernels.unit_values(row, unused, data)[:3] for row in theta]
    trend, shift, latent = np.moveaxis(np.array(values), (1, 2), (0, 1))
    people, units = (np.zeros((2, *old.pull.shape)) for old in (hierarchy.people, hierarchy.units))
    first_units = np.searchsorted(study.unit_person, range(len(study.ids)))
    for layer, at in enumerate(hierarchy.places):
        if at[arrays.PERSON_SD] != arrays.ABSENT:
            centre = np.add.reduceat(trend[layer] * hierarchy.person_share, first_units, axis=1)
            value = centre + shift[layer][:, first_units]
            people[:, layer] = _sketch(value, centre, theta[:, at[arrays.PERSON_SD]])
        if at[arrays.UNIT_SD] != arrays.ABSENT and layer not in layout.layers(priors.WEIGHTS):
            centre = trend[layer] + shift[layer]
            sketch = _sketch(latent[layer], centre, theta[:, at[arrays.UNIT_SD]])
            units[:, layer] = np.multiply(sketch, hierarchy.perfect[layer] == 0)
    probes = data.probes
    if not layout.integrates_weights:
        weight, weighted, anchor = np.mean(
            [general.working_data(row, data) for row in theta], axis=0
        )
        probes = packed.reweighted(probes, weight, weighted / np.maximum(weight, 1e-9), anchor)
    hierarchy = hierarchy._replace(people=arrays.Centring(*people), units=arrays.Centring(*units))
    return replace(target, data=data._replace(hierarchy=hierarchy, probes=probes))


def uninformed(layout: Layout) -> Target:
    """Coordinates in which standard normal raw values are draws from the prior."""
    data = layout.target.data
    probes = packed.reweighted(
        data.probes, np.zeros_like(data.probes.weight), data.probes.mean, data.probes.anchor
    )
    return replace(layout.target, data=data._replace(probes=probes))
