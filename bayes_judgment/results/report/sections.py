"""The parts of a report. All their text is shown literally."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Facts = dict[str, Any]  # each value is one line, a list of lines, or a dict of named lines


@dataclass(frozen=True)
class Plot:
    """A figure that is drawn only when a report needs it."""

    title: str
    draw: "Callable[[], Figure]"
    caption: str = ""
    is_check: bool = False  # listed under "Predictive checks"
    shows_effect: bool = False  # opens the report; by default the first that is no check does


@dataclass(frozen=True)
class Listing:
    """A table with its name."""

    title: str
    table: pd.DataFrame
    caption: str = ""


@dataclass(frozen=True)
class Alert:
    """A paragraph that must not be overlooked."""

    text: str
    is_severe: bool = True


@dataclass(frozen=True)
class Heading:
    """A heading within a section."""

    text: str


@dataclass(frozen=True)
class Illustrated:
    """Words with a plot: beside them where there is room, and otherwise below."""

    words: "Sequence[Item]"
    plot: Plot | None
    key: "Sequence[Item]" = ()  # stands under the plot


type Item = str | Facts | Plot | Listing | Alert | Heading | Illustrated


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it. A plain string is a paragraph."""

    title: str
    items: Sequence[Item]
