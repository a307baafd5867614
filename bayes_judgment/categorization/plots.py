"""Decision spaces, and maps of who used which strategy when. Both kinds of fit draw with these."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayes_judgment.categorization.keys import codes_for
from bayes_judgment.categorization.scale import Scale
from bayes_judgment.categorization.sessions import Session
from bayes_judgment.categorization.strategies import (
    Strategy,
)
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.inference.formula import Design
from bayes_judgment.results.report.style import GREY, colour, literal, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A built-in strategy has the same colour in every plot.
_USUAL_COLOURS = {
    "guess": "#D9D9D9",
    "biased_guess": GREY,
    "glc": colour(0),
    "1dx": colour(1),
    "1dy": colour(2),
    "conjunction": colour(3),
    "gqc": colour(4),
    "disjunction_x": colour(5),
    "disjunction_y": colour(6),
    "mdc": colour(0),
    "two_step": "#882255",
    "partial_x": "#F7D48A",
    "partial_y": "#9AD9C3",
    "1d_relevant": colour(1),
    "1d_irrelevant": colour(2),
    "partial_relevant": "#F7D48A",
    "partial_irrelevant": "#9AD9C3",
}
_MARKERS: dict[str, dict[str, Any]] = {
    "A": {"marker": "o", "facecolors": "none", "edgecolors": colour(0)},
    "B": {"marker": "+", "color": colour(5)},
    "C": {"marker": "^", "facecolors": "none", "edgecolors": colour(2)},
    "D": {"marker": "x", "color": colour(3)},
    "E": {"marker": "s", "facecolors": "none", "edgecolors": colour(1)},
    "F": {"marker": "1", "color": colour(8)},
    "G": {"marker": "D", "facecolors": "none", "edgecolors": colour(4)},
    "H": {"marker": "_", "color": colour(7)},
}
_LINES: dict[str, tuple[Any, float]] = {
    "Bound": ("-", 1.3),
    "on the first trial": (":", 0.9),
    "on the last": ("--", 0.9),
}
_GRID = 240
_GRID_OF_EXEMPLARS = 50  # each point is compared with every exemplar
_FEW_STIMULI = 60
_MOST_NAMED_ROWS = 80


class Panel(NamedTuple):
    """A title and the arguments of `draw_decision_space`."""

    title: str
    session: Session
    trials: np.ndarray
    strategy: Strategy
    parameters: np.ndarray
    scale: Scale
    ends: Sequence[np.ndarray] = ()


def strategy_colours(names: Sequence[str]) -> dict[str, str]:
    """A colour for each strategy; a user's own take those that are left."""
    taken = {_USUAL_COLOURS.get(name) for name in names}
    spare = [each for each in map(colour, (5, 8, 4, 6, 3, 2, 1, 0, 7)) if each not in taken]
    own = [name for name in names if name not in _USUAL_COLOURS]
    return {name: _USUAL_COLOURS.get(name) or spare[own.index(name) % len(spare)] for name in names}


def draw_decision_space(
    axes: "Axes",
    session: Session,
    trials: np.ndarray,
    strategy: Strategy,
    parameters: np.ndarray,
    scale: Scale,
    ends: Sequence[np.ndarray] = (),
) -> None:
    """The responses on these answered trials, and the bounds between them.

    `ends` are a drifting bound's parameters on the first and the last of the trials.
    Where a stimulus is repeated, a marker's area is that response's share.
    One dimension is drawn against the chances. Of more than two, the two that the strategy uses
    (or the first two) are drawn, with the others at their means.
    """
    stimuli, codes = session.stimuli[trials], codes_for(session.response_count)
    shown = _shown_dimensions(strategy, parameters, scale)
    low, high = np.nanmin(session.stimuli, axis=0), np.nanmax(session.stimuli, axis=0)
    margin = 0.05 * (high - low)
    steps = _GRID_OF_EXEMPLARS if strategy.needs_categories else _GRID
    grid = np.meshgrid(*np.linspace(low - margin, high + margin, steps).T[shown])
    probes = np.tile(stimuli.mean(axis=0), (grid[0].size, 1))
    probes[:, shown] = np.column_stack([each.ravel() for each in grid])
    rows = np.array([parameters, *ends])
    rows = strategy.noise_free(rows) if len(shown) == 2 else rows
    chances = strategy.chances(rows, strategy.view(probes, scale))

    distinct, which = np.unique(stimuli[:, shown], axis=0, return_inverse=True)
    for (label, style), code in zip(_MARKERS.items(), codes, strict=False):
        share = np.bincount(which, session.responses[trials] == code) / np.bincount(which)
        points, share = distinct[share > 0], share[share > 0]
        height = points[:, 1] if len(shown) == 2 else np.full(len(points), code / max(codes))
        size = share * (60 if len(distinct) <= _FEW_STIMULI else 20)
        axes.scatter(points[:, 0], height, size, linewidths=0.9, label=f"Response {label}", **style)
    for own, (dashes, width) in zip(chances, _LINES.values(), strict=False):
        if len(shown) == 1:
            for style, code in zip(_MARKERS.values(), codes[: 1 if len(codes) == 2 else None]):  # noqa: B905
                shade = "black" if len(codes) == 2 else style.get("color") or style["edgecolors"]
                axes.plot(grid[0], own[:, code], color=shade, linestyle=dashes, linewidth=width)
            continue
        line: dict[str, Any] = {"colors": "black", "linestyles": dashes, "linewidths": width}
        for code in np.unique(own.argmax(axis=1))[1:]:
            # Responses that share a region tie there, and the first of them stands for it.
            rivals = own - 1e-12 * np.arange(len(codes))
            lead = rivals[:, code] - np.delete(rivals, code, axis=1).max(axis=1)
            axes.contour(*grid, lead.reshape(steps, steps), [0.0], **line)
    if len(shown) == 2:
        axes.set(xlim=(grid[0].min(), grid[0].max()), ylim=(grid[1].min(), grid[1].max()))
    labels = [
        *(literal(session.dimensions[each]) for each in shown),
        "P(A)" if len(codes) == 2 else "Chance",
    ]
    axes.set(xlabel=labels[0], ylabel=labels[1])


def _shown_dimensions(strategy: Strategy, parameters: np.ndarray, scale: Scale) -> list[int]:
    needed = dict.fromkeys([*strategy.drawn_on(parameters, scale), *range(len(scale.names))])
    return sorted(map(int, list(needed)[:2]))


def space_legend(axes: "Axes", panels: Sequence[Panel]) -> list[Any]:
    """The legend's entries for the decision space in `axes`, and for any drifting bound."""
    from matplotlib.lines import Line2D

    lines = [
        Line2D([], [], color="black", linestyle=dashes, linewidth=width, label=label)
        for label, (dashes, width) in _LINES.items()
    ]
    return axes.get_legend_handles_labels()[0] + lines * any(len(each.ends) for each in panels)


def decision_spaces(panels: Sequence[Panel]) -> "Figure":
    """A grid of decision spaces."""
    columns = min(len(panels), 4)
    rows = -(-len(panels) // columns)
    figure, axes = new_figure(rows, columns, size=(2.6 * columns + 0.6, 2.7 * rows + 0.4))
    for each, (title, *arguments) in zip(axes.flat, panels, strict=False):
        draw_decision_space(each, *arguments)  # type: ignore[arg-type]
        each.set_title(literal(title), fontsize="medium")
    for each in axes.flat[len(panels) :]:
        each.set_visible(False)
    handles = space_legend(axes[0, 0], panels)
    figure.legend(
        handles=handles, loc="outside upper center", ncols=min(2 * columns, 5), frameon=False
    )
    return figure


def strategy_map(
    study: CategorizationStudy,
    chosen: Sequence[np.ndarray],
    names: Sequence[str],
    xlabel: str,
    ticks: Sequence[str] | None = None,
    certainty: Sequence[np.ndarray] | None = None,
    marks: Sequence[np.ndarray] | None = None,
) -> "Figure":
    """A row for each person and a panel for each condition, coloured by strategy.

    For each person, `chosen` holds a place in `names` (-1 for none) per trial or block,
    `certainty` fades the colours from 1 to 0, and `marks` lists trials that begin with a tick.
    """
    from matplotlib.colors import to_rgba_array

    design, width = study.design, max(map(len, chosen))
    palette = np.vstack([to_rgba_array(list(strategy_colours(names).values())), np.zeros(4)])
    cells, sizes = np.unique(design.unit_cell, return_counts=True)
    height = min(0.15 * len(chosen), 12) + 0.45 * len(cells) + 1.1
    figure, axes = new_figure(len(cells), size=(8, height), sharex=True, height_ratios=sizes)
    for each, cell in zip(axes[:, 0], cells, strict=True):
        people = np.flatnonzero(design.unit_cell == cell).tolist()
        people.sort(key=lambda person: _ending(chosen[person]))
        image = np.zeros((len(people), width, 4))
        for row, person in enumerate(people):
            image[row, : len(chosen[person])] = palette[chosen[person]]
            if certainty is not None:
                image[row, : len(chosen[person]), 3] *= np.clip(certainty[person], 0, 1)
            if marks is not None:
                each.vlines(marks[person] - 0.5, row - 0.5, row + 0.5, color="black", linewidth=0.8)
        extent = (0.5, width + 0.5, len(people) - 0.5, -0.5)
        each.imshow(image, aspect="auto", interpolation="nearest", extent=extent)
        if len(chosen) <= _MOST_NAMED_ROWS:
            ids = [literal(study.participants[person]) for person in people]
            each.set_yticks(range(len(people)), ids, fontsize="x-small")
            each.hlines(np.arange(0.5, len(people) - 1), 0.5, width + 0.5, "white", linewidth=0.6)
        else:
            each.set(yticks=[], ylabel=f"{len(people)} people")
        _title(each, design, cell)
    label_time(axes[-1, 0], xlabel, ticks)
    _add_legend(figure, names)
    return figure


def _ending(chosen: np.ndarray) -> tuple[int, int]:
    """Orders people by their last strategy, then by how long they kept it."""
    used = chosen[chosen >= 0]
    return int(used[-1]), int(np.flatnonzero(used != used[-1]).max(initial=-1))


def share_bars(
    design: Design, winners: np.ndarray, names: Sequence[str], xlabel: str, ticks: Sequence[str]
) -> "Figure":
    """Stacked shares of the `winners` (people × blocks, -1 for none), a panel per condition."""
    figure, panels = condition_panels(design, np.unique(design.unit_cell), "Share of people")
    for cell, each in panels.items():
        own = winners[design.unit_cell == cell]
        below = np.zeros(len(ticks))
        for place, shade in enumerate(strategy_colours(names).values()):
            share = (own == place).sum(axis=0) / np.maximum((own >= 0).sum(axis=0), 1)
            each.bar(np.arange(1, len(ticks) + 1), share, bottom=below, color=shade, ec="white")
            below += share
        each.set_ylim(0, 1)
        label_time(each, xlabel, ticks)
    _add_legend(figure, names)
    return figure


def condition_panels(
    design: Design, cells: np.ndarray, ylabel: str
) -> "tuple[Figure, dict[int, Axes]]":
    """A titled panel for each of these cells, all on one scale."""
    columns = 2 if len(cells) == 4 else min(len(cells), 3)
    rows = -(-len(cells) // columns)
    figure, axes = new_figure(rows, columns, (8, 3 * rows + 0.6), sharey=True)
    panels = dict(zip(cells.tolist(), axes.flat, strict=False))
    for cell, each in panels.items():
        _title(each, design, cell)
    for each in axes.flat[len(cells) :]:
        each.set_visible(False)
    for each in axes[:, 0]:
        each.set_ylabel(ylabel)
    return figure, panels


def _title(axes: "Axes", design: Design, cell: int) -> None:
    if design.factors:
        axes.set_title(literal(design.cell_labels[cell]), loc="left", fontsize="medium")


def label_time(axes: "Axes", xlabel: str, ticks: Sequence[str] | None) -> None:
    """Name the x axis, and any blocks that stand at 1, 2 and so on."""
    axes.set_xlabel(literal(xlabel))
    if ticks is not None:
        every = 1 + len(ticks) // 13
        axes.set_xticks(range(1, len(ticks) + 1, every), [literal(each) for each in ticks[::every]])


def _add_legend(figure: "Figure", names: Sequence[str]) -> None:
    from matplotlib.patches import Patch

    handles = [Patch(color=c, label=literal(name)) for name, c in strategy_colours(names).items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=6, frameon=False)
