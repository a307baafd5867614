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


type Item = str | Facts | Plot | Listing | Alert


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it. A plain string is a paragraph."""

    title: str
    items: Sequence[Item]
