"""The posterior predictive check."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.results.report.style import GREY, colour, literal, marker, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CAPTION = (
    "Left: how often each judgment was given, against the band that holds 95% of the data sets "
    "simulated from the fit. Nobody gave a judgment in the grey areas. "
    "Right: each condition's mean judgment of each probe, against the "
    "simulated means and their 95% interval. The model misfits a probe whose bar is off the line."
)
_MOST_BINS = 40
_MOST_DRAWS = 400
_MOST_LEGEND_ENTRIES = 8


def _bin_edges(study: Study, predicted: Floats) -> Floats:
    """They span the predictions too, which may be values that nobody could give."""
    given = np.quantile(study.trial_judgment, [0.001, 0.999], method="nearest")
    drawn = np.quantile(predicted, [0.002, 0.998], method="nearest")
    low, high = min(given[0], drawn[0]), max(given[1], drawn[1])
    if not study.step:
        return np.linspace(low, high, _MOST_BINS + 1)
    # Whole steps per bin, or the counts would comb.
    width = study.step * max(1, np.ceil((high - low) / study.step / _MOST_BINS))
    low = given[0] - width * np.ceil((given[0] - low) / width)  # a bin begins where the data do
    return np.arange(low - study.step / 2, high + width, width)


def predictive_check(study: Study, predicted: Floats) -> Figure:
    """`predicted` is shaped (draw, trial)."""
    predicted = predicted[:: -(-len(predicted) // _MOST_DRAWS)]
    figure, ((counts, means),) = new_figure(1, 2, size=(9, 3.8))
    edges = _bin_edges(study, predicted)
    simulated = [np.histogram(row, edges)[0] for row in predicted]
    low, high = np.quantile(simulated, [0.025, 0.975], axis=0)
    counts.stairs(high, edges, baseline=low, fill=True, color=colour(0), alpha=0.4, label="model")
    counts.stairs(np.histogram(study.trial_judgment, edges)[0], edges, color="black", label="data")
    beyond = [(edges[0], study.trial_judgment.min()), (study.trial_judgment.max(), edges[-1])]
    for start, stop in beyond:
        if stop - start > study.step:
            counts.axvspan(start, stop, color=GREY, alpha=0.15, linewidth=0, zorder=0)
    counts.set(xlabel="Judgment", ylabel="Count")
    counts.legend()

    design = study.designs["alpha"]
    trial_cell, probe = design.unit_cell[study.trial_unit], study.pattern_probe[study.trial_pattern]
    for cell in np.unique(trial_cell):
        inside = trial_cell == cell
        group = np.unique(probe[inside], return_inverse=True)[1]
        rows = [study.trial_judgment, *predicted]
        observed, *drawn = (np.bincount(group, row[inside]) / np.bincount(group) for row in rows)
        low, middle, high = np.quantile(drawn, [0.025, 0.5, 0.975], axis=0)
        style = {"color": colour(cell), "marker": marker(cell), "markersize": 4, "linestyle": ""}
        label = literal(design.cell_labels[cell])
        means.errorbar(observed, middle, [middle - low, high - middle], label=label, **style)
    means.axline((study.trial_judgment.mean(),) * 2, slope=1, color=GREY, linewidth=1, zorder=0)
    means.set(xlabel="Mean judgment of a probe", ylabel="Predicted mean")
    if 1 < len(design.cells) <= _MOST_LEGEND_ENTRIES:
        means.legend()
    return figure
