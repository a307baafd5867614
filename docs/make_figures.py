"""Draw the manual's figures into docs/images, all from simulated data.

Run `python docs/make_figures.py`, or name some groups, as in `python docs/make_figures.py dbm`.
With `--fits FOLDER`, the tutorials' Bayesian fits are kept in that folder and used again.
"""

import argparse
import io
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure
from PIL import Image

import bayes_judgment as bj
from bayes_judgment.categorization.plots import draw_decision_space
from bayes_judgment.results.report.style import new_figure

IMAGES = Path(__file__).parent / "images"
COLUMNS = {
    "participant": "participant",
    "dimensions": ["x", "y"],
    "response": "response",
    "category": "category",
}

type Figures = Iterator[tuple[str, Figure]]


def save(name: str, figure: Figure) -> None:
    """As a PNG with a palette, which takes a third of the space."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", dpi=110, facecolor="white")
    image = Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    image.save(IMAGES / f"{name}.png", optimize=True)


def gallery(people: dict[str, bj.Stage], columns: int) -> Figure:
    """A titled panel for each simulated person, with the fitted bound of their own strategy."""
    rows = len(people) // columns
    figure, axes = new_figure(rows, columns, size=(8, 8 / columns * rows + 0.6))
    for each, (title, stage) in zip(axes.flat, people.items(), strict=True):
        data, _ = bj.simulate_categorization([stage], participants=1, trials=200, random_seed=1)
        fit = bj.DBM(data, **COLUMNS, strategies=[stage.strategy]).fit_mle()
        draw_decision_space(each, *fit._panel(0)[1:])
        each.set(xticks=[], yticks=[])
        each.set_title(f"{stage.strategy}\n{title}", fontsize="medium")
    handles, _ = axes[0, 0].get_legend_handles_labels()
    figure.legend(handles=handles, loc="outside upper center", ncols=4, frameon=False)
    return figure


def strategies(_: Path) -> Figures:
    def person(strategy: str, categories: str) -> bj.Stage:
        return bj.Stage(strategy, parameters={"sigma": 2}, categories=categories)

    four = {
        "A strip of x for each response": person("1dx", "diamond"),
        "Guesses within the middle strip": person("partial_x", "diamond"),
        "Quadrants": person("conjunction", "quadrants"),
        "Strips, and one cut again": person("two_step", "diamond"),
        "The nearest of four points": person("mdc", "diamond"),
        "Ignores the stimulus": bj.Stage("guess", categories="diamond"),
    }
    yield "four-categories", gallery(four, 3)
    two = {
        "Ignores the stimulus": bj.Stage("guess"),
        "A rule on x": person("1dx", "ii"),
        "A rule on x and y": person("conjunction", "ii"),
        "A diagonal line": person("glc", "ii"),
    }
    yield "two-categories", gallery(two, 4)


def recovery(_: Path) -> Figures:
    """The example in category-designs.md."""

    def learners(share_who_go_back):
        def stages(index, rng):
            last = "1dx" if rng.random() < share_who_go_back else "glc"
            return [bj.Stage("1dx"), bj.Stage("glc", (30, 60)), bj.Stage(last, 161)]

        return stages

    groups = {"control": learners(0.1), "intervention": learners(0.7)}
    data, _ = bj.simulate_categorization(
        groups, participants=10, trials=320, lapse=0.05, random_seed=1
    )
    model = bj.DBM(data, **COLUMNS, trial="trial", block=80)
    yield "recovery", model.recovery(people=20, random_seed=1).plot()


GROUPS = {each.__name__: each for each in (strategies, recovery)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--fits", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for group in options.groups or GROUPS:
            for name, figure in GROUPS[group](options.fits or Path(scratch)):
                save(name, figure)
