"""The strategies' frequencies by block and condition, and the check on the learning curve."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayes_judgment.categorization.keys import MISSING, codes_for
from bayes_judgment.categorization.plots import condition_panels, label_time, strategy_colours
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.inference.formula import Design
from bayes_judgment.results.posterior import summarise
from bayes_judgment.results.report.style import colour, literal, marker

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POINTS_ON_CURVE = 24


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


def learning_curve(study: CategorizationStudy, simulated: np.ndarray) -> "Figure":
    """Accuracy over trials (without categories, the share of A) against (draw, observation)."""
    sessions, design = study.sessions, study.design
    trial = np.concatenate([np.flatnonzero(session.answered) for session in sessions])
    cell = np.repeat(design.unit_cell, [session.answered.sum() for session in sessions])
    observed = np.concatenate([session.responses[session.answered] for session in sessions])
    keys = [s.categories[s.answered] for s in sessions if s.categories is not None]
    target = (
        np.concatenate(keys) if keys else np.full(len(trial), codes_for(study.response_count)[0])
    )
    hits = np.vstack([observed, simulated]) == target
    window = trial * _POINTS_ON_CURVE // (trial.max() + 1)

    ylabel = "Accuracy" if keys else "Share of A responses"
    figure, panels = condition_panels(design, np.unique(cell), ylabel)
    for index, each in panels.items():
        scored = (cell == index) & (target != MISSING)
        parts = [np.flatnonzero(scored & (window == w)) for w in np.unique(window[scored])]
        middle = [trial[part].mean() + 1 for part in parts]
        shares = np.array([hits[:, part].mean(axis=1) for part in parts]).reshape(-1, len(hits)).T
        band = summarise(shares[1:])
        each.fill_between(
            middle, band["low"], band["high"], color=colour(4), alpha=0.6, label="Model, 95%"
        )
        each.plot(middle, shares[0], "o-", color="black", markersize=3, linewidth=0.8, label="Data")
        each.set(xlabel="Trial", xlim=(0, trial.max() + 1))
    handles = figure.axes[0].get_legend_handles_labels()[0]
    figure.legend(handles=handles, loc="outside upper center", ncols=2, frameon=False)
    return figure
