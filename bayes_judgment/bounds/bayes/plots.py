"""The strategies' frequencies, by block and condition."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayes_judgment.bounds.plots import condition_panels, label_time, strategy_colours
from bayes_judgment.inference.bayes.posterior import summarise
from bayes_judgment.inference.formula import Design
from bayes_judgment.report.style import literal, marker

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def frequency_plot(
    design: Design, draws: np.ndarray, names: Sequence[str], xlabel: str, ticks: Sequence[str]
) -> "Figure":
    """Means and 95% intervals of `draws`, which is (draw, block, strategy, cell)."""
    figure, panels = condition_panels(design, np.arange(len(design.cells)), "Frequency")
    for cell, each in panels.items():
        for k, (name, shade) in enumerate(strategy_colours(names).items()):
            table = summarise(draws[:, :, k, cell])
            x = np.arange(1, len(ticks) + 1) + 0.5 * (k / (len(names) - 1) - 0.5)
            each.vlines(x, table["low"], table["high"], color=shade)
            each.plot(x, table["mean"], marker(k), color=shade, label=literal(name))
        each.set_ylim(0, 1)
        label_time(each, xlabel, ticks)
    handles = figure.axes[0].get_legend_handles_labels()[0]
    figure.legend(handles=handles, loc="outside upper center", ncols=6, frameon=False)
    return figure
