"""The outcomes of either kind of fit, by condition."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayes_judgment.inference.formula import Design
from bayes_judgment.results.report.style import colour, literal, marker, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def outcomes_by_condition(
    design: Design, people: pd.DataFrame, conditions: pd.DataFrame, labels: dict[str, str]
) -> "Figure":
    """For each outcome in `labels`: the people, and each cell's mean with its interval."""
    cells = np.arange(len(design.cell_labels))
    panel = max(3.2, 0.7 * len(cells))
    figure, axes = new_figure(1, len(labels), size=(panel * len(labels) + 0.5, 3.6))
    for each, (name, label) in zip(axes.flat, labels.items(), strict=True):
        counts = []
        for cell in cells.tolist():
            values = people[name][design.unit_cell == cell].dropna()
            offsets = np.linspace(-0.3, 0.05, len(values))
            each.scatter(cell + offsets, values, 14, colour(cell), marker=marker(cell), alpha=0.6)
            counts.append(len(values))
        means = conditions[conditions["parameter"] == name]
        each.vlines(cells + 0.2, means["low"], means["high"], color="black")
        each.plot(cells + 0.2, means["mean"], "o", color="black")
        ticks = [
            f"{literal(t)}\n(n = {n})" for t, n in zip(design.cell_labels, counts, strict=True)
        ]
        each.set_xticks(cells, ticks, rotation=45 if len(cells) > 3 else 0)
        each.set(ylabel=literal(label), xlim=(-0.6, len(cells) - 0.4))
        each.locator_params(axis="y", integer=not name.startswith("share_"), min_n_ticks=1)
    return figure
