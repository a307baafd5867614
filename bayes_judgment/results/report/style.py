"""The look that all plots share."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bayes_judgment.results.report.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart, with a grey and an indigo.
PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#F0E442",
    "#000000",
    "#332288",
    "#999999",
)
WARNING = "#D55E00"
GREY = "#999999"
MARKERS = "os^Dv<>PX*"


def colour(place: int) -> str:
    """The colour of the nth group."""
    return PALETTE[place % len(PALETTE)]


def marker(place: int) -> str:
    """The marker of the nth group, so that colour is never the only sign."""
    return MARKERS[place % len(MARKERS)]


def literal(text: object) -> str:
    """Users' text for a label: Matplotlib reads `$…$` as maths and hides `_names` in legends."""
    escaped = printable(str(text)).replace("$", r"\$")
    return "\u200b" + escaped if escaped.startswith("_") else escaped


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (7.0, 4.0), **options: Any
) -> "tuple[Figure, np.ndarray]":
    """A figure of `size` inches and its axes, always as a rows × columns array."""
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(
        rows, columns, figsize=size, squeeze=False, layout="constrained", **options
    )
    for each in axes.flat:
        each.spines[["top", "right"]].set_visible(False)
        each.set_prop_cycle(color=PALETTE)
    return figure, axes
