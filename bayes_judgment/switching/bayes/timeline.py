"""One person's strategies over trials, above the decision space of each segment."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayes_judgment.categorization.plots import (
    Panel,
    draw_decision_space,
    space_legend,
    strategy_colours,
)
from bayes_judgment.results.report.style import GREY, literal, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = 4
_MOST_PANELS = 12


def timeline(
    by_trial: np.ndarray, names: Sequence[str], panels: Sequence[Panel], noise: np.ndarray | None
) -> "Figure":
    """`by_trial` holds each strategy's probability and then a switch's.

    `noise` holds each trial's median and interval. Of many `panels`, the longest are drawn.
    """
    longest = np.argsort([-len(panel.trials) for panel in panels])[:_MOST_PANELS]
    shown = [panels[place] for place in sorted(longest)]
    columns = int(np.clip(len(shown), 3, _COLUMNS))
    rows = -(-len(shown) // columns)
    strips = [1.7, 0.7, *[1.0] * (noise is not None)]
    heights, top = [*strips, *[2.2] * rows], len(strips)
    figure, axes = new_figure(
        rows + top, columns, (9, sum(heights) + 0.8 * rows + 1), height_ratios=heights
    )
    grid = axes[0, 0].get_gridspec()
    for unused in [*axes[:top].flat, *axes[top:].flat[len(shown) :]]:
        unused.remove()

    trials = np.arange(1, len(by_trial) + 1)
    shares = figure.add_subplot(grid[0, :])
    shades = list(strategy_colours(names).values())
    shares.stackplot(trials, by_trial[:, :-1].T, colors=shades, labels=map(literal, names))
    shares.set(xlim=(0.5, len(trials) + 0.5), ylim=(0, 1), ylabel="P(strategy)")
    shares.set_title(literal(f"Participant {shown[0].session.participant}"), loc="left")
    shares.tick_params(labelbottom=False)
    switches = figure.add_subplot(grid[1, :], sharex=shares)
    switches.vlines(trials, 0, by_trial[:, -1], color="black")
    switches.set(ylabel="P(switch)", ylim=(0, max(1.1 * by_trial[:, -1].max(), 0.05)))
    lowest = switches
    if noise is not None:
        switches.tick_params(labelbottom=False)
        lowest = figure.add_subplot(grid[2, :], sharex=shares)
        lowest.fill_between(trials, noise[:, 1], noise[:, 2], color=GREY, alpha=0.4, linewidth=0)
        lowest.plot(trials, noise[:, 0], color="black")
        lowest.set(ylabel="Noise (SDs)", ylim=(0, None))
    lowest.set_xlabel("Trial")
    for each in (switches, lowest):
        each.spines[["top", "right"]].set_visible(False)

    for each, (title, *arguments) in zip(axes[top:].flat, shown, strict=False):
        draw_decision_space(each, *arguments)  # type: ignore[arg-type]
        each.set_title(literal(title), fontsize="medium")
    handles = shares.get_legend_handles_labels()[0] + space_legend(axes[top, 0], shown)
    figure.legend(
        handles=handles, loc="outside upper center", ncols=5, frameon=False, fontsize="small"
    )
    return figure
