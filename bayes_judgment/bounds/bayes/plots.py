"""The strategies' frequencies, by block and condition."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayes_judgment.bounds.plots import strategy_colours
from bayes_judgment.inference.formula import Design
from bayes_judgment.inference.posterior import summarise
from bayes_judgment.report.style import literal, marker, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def frequency_plot(
    design: Design, draws: np.ndarray, names: Sequence[str], xlabel: str, ticks: Sequence[str]
) -> "Figure":
    """Means and 95% intervals of `draws`, which is (draw, block, strategy, cell)."""
    columns = min(len(design.cells), 3)
    rows = -(-len(design.cells) // columns)
    figure, axes = new_figure(rows, columns, (8, 3 * rows + 0.6), sharey=True)
    for cell, each in enumerate(axes.flat[: len(design.cells)]):
        for k, (name, shade) in enumerate(strategy_colours(names).items()):
            table = summarise(draws[:, :, k, cell])
            x = np.arange(len(ticks)) + 0.5 * (k / (len(names) - 1) - 0.5)
            each.vlines(x, table["low"], table["high"], color=shade)
            each.plot(x, table["mean"], marker(k), color=shade, label=literal(name))
        step = 1 + len(ticks) // 13
        each.set_xticks(range(0, len(ticks), step), [literal(tick) for tick in ticks[::step]])
        each.set(xlabel=literal(xlabel), ylim=(0, 1))
        if design.factors:
            each.set_title(literal(design.cell_labels[cell]), loc="left", fontsize="medium")
    for each in axes.flat[len(design.cells) :]:
        each.set_visible(False)
    for each in axes[:, 0]:
        each.set_ylabel("Frequency")
    handles = axes[0, 0].get_legend_handles_labels()[0]
    figure.legend(handles=handles, loc="outside upper center", ncols=6, frameon=False)
    return figure
