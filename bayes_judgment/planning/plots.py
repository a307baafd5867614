"""The plot of a planning study."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayes_judgment.planning.replication import LEVEL, Plan
from bayes_judgment.results.report.style import GREY, colour, literal, marker, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each panel's column, title, reference line and range.
_PANELS = [
    ("detected", "Interval excludes zero", 0.8, (0, 1)),
    ("conclusive", "Conclusive Bayes factor", 0.8, (0, 1)),
    ("coverage", "Interval holds the truth", LEVEL, (0, 1)),
    ("bias", "Bias of the effect", 0.0, (-np.inf, np.inf)),
    ("rmse", "RMSE of the effect", 0.0, (0, np.inf)),
]


def plot_plan(power: pd.DataFrame, recovery: pd.DataFrame, plan: Plan, contrast: str) -> "Figure":
    """One line per true effect, with 95% intervals of the simulation's error."""
    power, recovery = (
        x[x["contrast"] == contrast] if "contrast" in x else x for x in (power, recovery)
    )
    table = power.merge(recovery, how="left", on=["effect", "people"])
    panels = [panel for panel in _PANELS if plan.uses_bayes_factor or panel[0] != "conclusive"]
    figure, axes = new_figure(2, 3, size=(9.5, 5.8))
    sizes, effects = np.unique(table["people"]), table.groupby("effect")
    width = max(np.ptp(sizes), 1)
    nudge, margin = 0.015 * width, (0.1 if len(sizes) > 1 else 0.5) * width
    for panel, (column, title, reference, limits) in zip(axes.flat, panels, strict=False):
        panel.axhline(reference, color=GREY, linestyle=":", linewidth=1)
        for place, (effect, rows) in enumerate(effects):
            value, reach = rows[column], 1.96 * rows[f"{column}_se"]
            panel.errorbar(
                rows["people"] + nudge * (place - (effects.ngroups - 1) / 2),
                value,
                [value - (value - reach).clip(*limits), (value + reach).clip(*limits) - value],
                color=colour(place),
                marker=marker(place),
                label=f"{plan.true_contrasts(effect)[contrast]:.4g}"
                + f" (effect {effect:g})" * ("truth" in rows),
            )
        panel.set(title=title, xlabel="People per condition", xticks=sizes)
        panel.set_xlim(sizes[0] - margin, sizes[-1] + margin)
        if limits == (0, 1):
            panel.set(ylim=(-0.03, 1.03), ylabel="Share of studies")
    for spare in axes.flat[len(panels) :]:
        spare.set_axis_off()
    axes.flat[len(panels)].legend(
        *axes[0, 0].get_legend_handles_labels(),
        title=literal(f"True difference in {plan.design.target}\n{contrast}"),
        loc="center",
        frameon=False,
    )
    return figure
