"""From the sampler's draws to the reported parameters, in the user's units."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import ndtr, softmax

from bayes_judgment.inference.bayes.posterior import contrast_draws
from bayes_judgment.inference.bayes.target import Target
from bayes_judgment.inference.compiling import for_arguments_like
from bayes_judgment.inference.formula import Design
from bayes_judgment.rulexj.bayes import packed, priors
from bayes_judgment.rulexj.bayes.kernel import arrays
from bayes_judgment.rulexj.bayes.layout import Layout
from bayes_judgment.rulexj.bayes.priors import Family
from bayes_judgment.rulexj.bayes.scaling import TYPICAL_S
from bayes_judgment.rulexj.data.study import Study
from bayes_judgment.rulexj.prediction import Floats, Parameters
from bayes_judgment.rulexj.variant import Variant

# Each reported quantity, with the formula that its group means follow.
FORMULAS = {
    "alpha": "alpha",
    "s": "s",
    "sigma": "sigma",
    "w0": "weights",
    "w": "weights",
    "attention": "s",
    "recall": "s",
}
_BY_CUE = ("w", "attention")


def _attention(contrasts: Floats) -> Floats:
    """From contrasts on the last axis to one value per cue, with a mean of 1."""
    n_cues = contrasts.shape[-1] + 1
    return n_cues * softmax(contrasts @ packed.attention_basis(n_cues).T, axis=-1)


def _unit_draws(
    layout: Layout, target: Target, theta: np.ndarray, rng: np.random.Generator
) -> tuple[dict[str, Floats], Floats]:
    """Shaped (draw, unit) or (draw, unit, cue); and the exemplars' part of each cell's slopes."""
    data, scaling = target.data, layout.scaling
    shape = (len(data.pooled_weights), len(data.cell))
    layers = {f: layout.layers(f) for f in layout.families if f.sd and f is not priors.WEIGHTS}
    drawn = {f: np.empty((len(theta), shape[1], len(rows))) for f, rows in layers.items()}
    weights = np.empty((len(theta), *shape[::-1]))
    slopes = np.empty((len(theta), shape[0], data.n_cells))
    unit_values = for_arguments_like(layout.kernels.unit_values, theta[0], np.empty(shape), data)
    for i, row in enumerate(theta):
        *_, value, w, slopes[i] = unit_values(row, rng.standard_normal(shape), data)
        weights[i] = w.T
        for family, rows in layers.items():
            drawn[family][i] = value[rows].T
    units = {priors.S: layout.model.variant.s_max, priors.SIGMA: scaling.spread}
    found = {
        family.name: _attention(values) if family.dims else values[..., 0] * units.get(family, 1)
        for family, values in drawn.items()
    }
    if priors.WEIGHTS in layout.families:
        found["w0"], found["w"] = scaling.weights_in_units(weights)
    return found, slopes


def _cell_means(design: Design, values: Floats, share: Floats) -> Floats:
    """The mean by `share` in the cell of each grid row; in an empty cell, the mean over all."""
    cells = np.arange(len(design.grid)) % len(design.cells)
    shares = (design.unit_cell[:, None] == cells) * share[:, None]
    shares[:, ~shares.any(axis=0)] = share[:, None]
    return values @ (shares / shares.sum(axis=0))


def _population_draws(
    layout: Layout, blocks: dict[str, Floats], units: dict[str, Floats], memory_slopes: Floats
) -> Iterator[tuple[str, Floats]]:
    """Population means over each design's grid, shaped (draw, grid) or (draw, cue, grid)."""

    def trend(family: Family) -> Floats:
        effects = layout.design(family).grid[:, 1:].T
        intercept = blocks[f"{family.name}_intercept"][..., None]
        return intercept + (blocks[f"{family.name}_difference"] @ effects if effects.size else 0)

    present, variant = layout.families, layout.model.variant
    if priors.ALPHA in present:
        mean, classes = ndtr(trend(priors.ALPHA)), layout.perfect.classes
        # The rule's class is a share of all people, and the exemplars' a share of the rest.
        for place, members in reversed(list(enumerate(classes.values()))):
            share = ndtr(trend(priors.PERFECT)[:, place])
            theirs = _cell_means(layout.design(priors.ALPHA), units["alpha"], members > 0)
            mean = share * theirs + (1 - share) * mean
        yield "alpha", mean
    if priors.S in present:
        yield "s", variant.s_max * ndtr(trend(priors.S))
    yield "sigma", layout.scaling.spread * np.exp(trend(priors.SIGMA))
    if priors.WEIGHTS in present:
        design = layout.design(priors.WEIGHTS)
        slopes = trend(priors.WEIGHTS) + layout.scaling.pooled_weights[:, None]
        if variant.process == "blend":
            data = layout.target.data
            slopes -= _cell_means(design, memory_slopes[..., data.cell], data.cell_share)
            slopes /= _cell_means(design, units["alpha"], data.cell_share)[:, None]
        w0, w = layout.scaling.weights_in_units(slopes.mT)
        yield from {"w0": w0, "w": w.mT}.items()
    if priors.ATTENTION in present:
        yield "attention", _attention(trend(priors.ATTENTION).mT).mT
    if priors.RECALL in present:
        yield "recall", ndtr(trend(priors.RECALL))


def _unit_coords(study: Study) -> tuple[dict[str, list[str]], Any]:
    """The dimensions that units lie in, and the index that picks them from each draw."""
    if not study.within:
        return {"participant": list(study.ids)}, np.s_[:, study.unit_person]
    labels = study.units[study.within].astype(str).agg(", ".join, axis=1)
    if not study.shares_cells:
        labels = (labels.groupby(study.unit_person).cumcount() + 1).astype(str)
    place, cells = labels.factorize()
    return {"participant": list(study.ids), "within": list(cells)}, np.s_[
        :, study.unit_person, place
    ]


def reported(
    layout: Layout, target: Target, theta: np.ndarray, rng: np.random.Generator
) -> xr.Dataset:
    """Every reported parameter, from `theta` shaped (chain, draw, parameter)."""
    study, leading = layout.model.study, theta.shape[:2]
    # Draw-major order, so that more draws leave the earlier ones' weights as they were.
    rows = np.ascontiguousarray(theta.swapaxes(0, 1)).reshape(-1, theta.shape[2])
    blocks, (units, slopes) = target.split(rows), _unit_draws(layout, target, rows, rng)
    unit_coords, places = _unit_coords(study)
    coords: dict[str, Any] = {**unit_coords, "cue": list(study.cues)}
    variables = {}

    def add(name: str, values: Floats, *dims: str) -> None:
        by_chain = values.reshape(*leading[::-1], *values.shape[1:]).swapaxes(0, 1)
        variables[name] = (("chain", "draw", *dims), np.ascontiguousarray(by_chain))

    for name, grid in _population_draws(layout, blocks, units, slopes):
        design, cue = study.designs[FORMULAS[name]], ("cue",) * (name in _BY_CUE)
        prefix = "" if design.text == study.designs["alpha"].text else f"{FORMULAS[name]}_"
        coords[f"{prefix}condition"] = design.cell_labels
        add(f"{name}_mean", grid[..., : len(design.cells)], *cue, f"{prefix}condition")
        if design.contrasts:
            coords[f"{prefix}contrast"] = [contrast.label for contrast in design.contrasts]
            add(f"{name}_effect", contrast_draws(design, grid), *cue, f"{prefix}contrast")
    for name, values in units.items():
        shape = (len(values), *map(len, unit_coords.values()), *values.shape[2:])
        full = np.full(shape, np.nan)  # for a person who lacks a cell
        full[places] = values
        add(name, full, *unit_coords, *("cue",) * (name in _BY_CUE))
    for _, column, block in layout.blocks:
        if column in (arrays.PERSON_SD, arrays.UNIT_SD):
            coords |= {dim: layout.coords[dim] for dim in block.dims}
            add(block.name, blocks[block.name], *block.dims)
    return xr.Dataset(variables, coords | {"chain": range(leading[0]), "draw": range(leading[1])})


def coefficients(layout: Layout, theta: np.ndarray) -> xr.Dataset:
    """The formulas' coefficients on their link scales, which the reported means derive from."""
    blocks = [b for _, column, b in layout.blocks if column in (arrays.INTERCEPT, arrays.EFFECTS)]
    values = layout.target.split(theta)
    coords = {dim: layout.coords[dim] for block in blocks for dim in block.dims}
    return xr.Dataset(
        {
            block.name: (("chain", "draw", *block.dims), values[block.name].copy())
            for block in blocks
        },
        coords | {"chain": range(theta.shape[0]), "draw": range(theta.shape[1])},
    )


def unit_parameters(study: Study, variant: Variant, draws: xr.Dataset) -> Parameters:
    """The inverse of `reported` for people's parameters, shaped (draw, unit)."""
    places = _unit_coords(study)[1]
    found = {
        name: np.concatenate(draws[name].to_numpy())[places] for name in FORMULAS if name in draws
    }
    shape = found["sigma"].shape
    unused = {
        "alpha": np.broadcast_to(float(variant.process == "rule"), shape),
        "s": np.broadcast_to(TYPICAL_S, shape),
        "w0": np.broadcast_to(0.0, shape),
        "w": np.broadcast_to(0.0, (*shape, len(study.cues))),
    }
    return Parameters(**unused | found, tied=variant.attention == "tied")
