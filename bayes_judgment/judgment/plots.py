"""The paper's Figures 2 to 4, and each person's fit."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, as_list, check_names
from bayes_judgment.inference.columns import free_name
from bayes_judgment.inference.formula import Design
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.results.report.style import GREY, colour, literal, marker, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PANELS = 240
_MOST_CRITERION_VALUES = 40


def _cell_label(study: Study, cell: int, design: Design | None = None) -> str:
    design = design or study.designs["alpha"]
    if not design.factors:
        return "everyone"
    # A bare number would not say what it counts.
    levels = design.cells.iloc[cell].items()
    return literal(", ".join(f"{n} {v}" if v[0].isdigit() else v for n, v in levels))


def by_condition(
    study: Study,
    design: Design,
    values: Floats,
    means: pd.DataFrame,
    label: str,
    ends: tuple[float, float],
    level: float,
) -> Figure:
    """Each cell's people, and beside them its mean and interval."""
    cells = len(design.cells) or 1
    figure, axes = new_figure(size=(min(max(4.0, 1.6 + 1.1 * cells), 14), 4.0))
    plot = axes[0, 0]
    # A golden-ratio sequence spreads people evenly, and gives each one offset in all cells.
    x = design.unit_cell - 0.3 + 0.32 * (study.unit_person * 0.618034 % 1)
    if study.within and len(study.ids) <= 100:
        for person in range(len(study.ids)):
            own = np.flatnonzero(study.unit_person == person)
            plot.plot(x[own], values[own], color=GREY, linewidth=0.5, alpha=0.35, zorder=0)
    for cell, (mean, low, high) in enumerate(means[["mean", "low", "high"]].to_numpy()):
        own, style = design.unit_cell == cell, {"color": colour(cell), "marker": marker(cell)}
        plot.scatter(x[own], values[own], s=14, alpha=0.6, linewidths=0, **style)
        plot.plot([cell + 0.18] * 2, [low, high], color="black", linewidth=1.6)
        plot.plot(cell + 0.18, mean, markersize=9, markeredgecolor="black", **style)
    labels = [_cell_label(study, cell, design).replace(", ", "\n") for cell in range(cells)]
    plot.set_xticks(range(cells), labels, rotation=90 if cells > 12 else 0)
    plot.set(xlim=(-0.6, cells - 0.4), ylabel=literal(label))
    if np.isfinite(ends).all():
        plot.set_ylim(ends + 0.04 * np.ptp(ends) * np.array([-1, 1]))
    plot.set_title(f"People, and means with {100 * level:g}% intervals", fontsize="medium")
    return figure


def extrapolation(study: Study, trials: pd.DataFrame) -> Figure:
    """Mean judgments by criterion value: one panel per range of exemplars, if there are few."""
    trials = trials.dropna().assign(cell=lambda t: study.designs["alpha"].unit_cell[t["unit"]])
    if trials.empty:
        raise DataError("These trials have no criterion values to plot the judgments against.")
    ranges = trials.groupby(["lowest", "highest"])
    panels = [part for _, part in ranges] if ranges.ngroups <= 3 else [trials]
    panels.sort(key=lambda part: part["cell"].min())
    figure, axes = new_figure(1, len(panels), size=(1.0 + 4.2 * len(panels), 4.6))
    for plot, part in zip(axes[0], panels, strict=True):
        values = part["criterion"]
        bins = values
        if values.nunique() > _MOST_CRITERION_VALUES:
            bins = pd.qcut(values, _MOST_CRITERION_VALUES // 2, labels=False, duplicates="drop")
        people = part.groupby(["cell", bins.rename("bin"), "unit"])[
            ["criterion", "judgment"]
        ].mean()
        for cell, own in people.groupby("cell"):
            groups = own.groupby("bin")
            plot.errorbar(
                *groups.mean().to_numpy().T,
                yerr=groups["judgment"].sem(),
                color=colour(cell),
                marker=marker(cell),
                linestyle="none",
                markersize=5,
                elinewidth=1,
                label=_cell_label(study, cell),
            )
        lowest, highest = part["lowest"].min(), part["highest"].max()
        low, high = min(*plot.get_xlim(), *plot.get_ylim()), max(*plot.get_xlim(), *plot.get_ylim())
        plot.axline((low, low), slope=1, color=GREY, linewidth=0.8, zorder=0)
        shade = {"color": GREY, "alpha": 0.18, "linewidth": 0, "zorder": 0}
        plot.axhspan(min(low, lowest), lowest, label="beyond the exemplars", **shade)
        plot.axhspan(highest, max(high, highest), **shade)
        for end in (lowest, highest):
            plot.axvline(end, color=GREY, linestyle=":", linewidth=1, zorder=0)
        plot.set(xlim=(low, high), ylim=(low, high), xlabel="Criterion", aspect="equal")
        plot.legend(frameon=False, fontsize="small", loc="upper left")
    axes[0, 0].set_ylabel("Mean judgment (± standard error)")
    return figure


def choice_accuracy(study: Study, accuracy: pd.DataFrame) -> Figure:
    """The share of right choices by the number of new patterns in a pair."""
    design = study.designs["alpha"]
    right, new = (free_name(name, study.units.columns) for name in ("accuracy", "new_patterns"))
    check_names([right, new, *design.factors], accuracy.columns, "column")
    figure, axes = new_figure(size=(5.0, 4.0))
    plot, cells = axes[0, 0], len(design.cells) or 1
    for cell in range(cells):
        own = accuracy
        for factor in design.factors:
            own = own[own[factor] == design.cells[factor].iloc[cell]]
        groups = (100 * own[right]).groupby(own[new])
        plot.errorbar(
            groups.mean().index + 0.15 * (cell - (cells - 1) / 2) / cells,
            groups.mean(),
            yerr=groups.sem(),
            color=colour(cell),
            marker=marker(cell),
            label=_cell_label(study, cell),
        )
    plot.set(xticks=[0, 1, 2], xlabel="New patterns in the pair")
    plot.set_ylabel("Correct choices, % (± standard error)")
    plot.legend(frameon=False, fontsize="small")
    return figure


def observed_against_predicted(
    study: Study, predicted: Floats, alpha: Floats | None, participants: Sequence[Any] | None
) -> Figure:
    """Small panels on one scale, drawn on one Axes because hundreds of Axes are slow."""
    from matplotlib.patches import Rectangle

    wanted = [str(name) for name in as_list(participants)] or study.ids
    check_names(wanted, study.ids, "participant")
    units = np.flatnonzero(study.units["participant"].isin(wanted))
    shown = units[:MAX_PANELS]
    columns = min(math.ceil(math.sqrt(1.5 * len(shown))), 12, len(shown))
    rows, side = math.ceil(len(shown) / columns), max(0.95, min(3.5, 8 / columns))
    figure, axes = new_figure(size=(0.5 + side * columns, 0.8 + 1.15 * side * rows))
    plot, cell = axes[0, 0], study.designs["alpha"].unit_cell
    both = np.stack([predicted, study.pattern_mean])
    ends = np.quantile(both, [0, 1])
    scaled = 0.05 + 0.8 * (both - ends[0]) / np.ptp(ends)
    points: dict[int, list[Floats]] = {}
    for place, unit in enumerate(shown):
        corner = np.array([place % columns, -1.15 * (place // columns)])
        own = scaled[:, study.unit_offsets[unit] : study.unit_offsets[unit + 1]]
        points.setdefault(cell[unit], []).append(own + corner[:, None])
        plot.add_artist(Rectangle(tuple(corner), 0.9, 0.9, fill=False, color=GREY, linewidth=0.5))
        plot.plot(*(corner[:, None] + [0, 0.9]), color=GREY, linewidth=0.5, zorder=0)
        name = study.units["participant"].iloc[unit]
        name = name if len(name) <= 9 * side else f"…{name[-int(8 * side) :]}"
        label = literal(name if alpha is None else f"{name}: α {alpha[unit]:.2f}")
        plot.text(corner[0], corner[1] + 0.93, label, fontsize=min(7 * side, 9))
    for group, parts in sorted(points.items()):
        style = {"color": colour(group), "marker": marker(group), "linewidths": 0}
        plot.scatter(*np.hstack(parts), s=8 * side, label=_cell_label(study, group), **style)
    plot.set(xticks=[], yticks=[], xlim=(-0.02, columns), ylim=(1.1 - 1.15 * rows, 1.1))
    plot.set(xlabel=f"Predicted ({ends[0]:.3g} to {ends[1]:.3g} in each panel)", ylabel="Observed")
    plot.spines[["left", "bottom"]].set_visible(False)
    if len(points) > 1:
        figure.legend(loc="outside upper center", ncols=4, frameon=False, markerscale=2)
    if len(shown) < len(units):
        plot.set_title(f"The first {len(shown)} of {len(units)}; name others with `participants`")
    return figure
