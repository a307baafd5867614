"""Draw the manual's figures into docs/images, all from simulated data.

Run `python docs/make_figures.py`, or name some groups, as in `python docs/make_figures.py dbm`.
With `--fits FOLDER`, the tutorials' Bayesian fits are kept in that folder and used again.
"""

import argparse
import io
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import bayes_judgment as bj
from bayes_judgment.categorization.plots import draw_decision_space
from bayes_judgment.results.report.style import new_figure
from bayes_judgment.studies.examples import write_example
from bayes_judgment.studies.study_file import read_study

IMAGES = Path(__file__).parent / "images"
COLUMNS = {
    "participant": "participant",
    "dimensions": ["x", "y"],
    "response": "response",
    "category": "category",
}

#: An image's name, and the figures that it shows side by side.
type Figures = Iterator[tuple[str, *tuple[Figure, ...]]]


def pixels(figure: Figure) -> np.ndarray:
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", dpi=110, facecolor="white")
    return np.asarray(Image.open(drawn).convert("RGB"))


def save(name: str, *figures: Figure) -> None:
    """As a PNG with a palette, which is smaller."""
    image = Image.fromarray(np.hstack([pixels(each) for each in figures]))
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(IMAGES / f"{name}.png", optimize=True)


def example_fit(name: str, fits: Path):
    """The Bayesian fit of `bayes-judgment example NAME`, which is that tutorial's."""
    saved = fits / name / "fit.nc"
    if not saved.exists():
        study, _ = write_example(name, saved.parent, overwrite=True)
        read_study(study).fit().save(saved)
    return bj.load(saved)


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


def rulexj(fits: Path) -> Figures:
    fit = example_fit("rulexj", fits)
    yield "rulexj-extrapolation", fit.plot_extrapolation()
    yield "rulexj-check", fit.plot_predictive()
    yield "rulexj-alpha", fit.plot_alpha()


def dbm(fits: Path) -> Figures:
    fit = example_fit("dbm", fits)
    yield "dbm-person", fit.plot_decision_space("p11")
    yield "dbm-check", fit.plot_learning_curve()
    yield "dbm-shares", fit.plot_shares()


def idbm(fits: Path) -> Figures:
    fit = example_fit("idbm", fits)
    yield "idbm-person", fit.plot_participant("p11")
    yield "idbm-check", fit.plot_learning_curve()
    yield "idbm-strategies", fit.plot_strategies()


def overview(fits: Path) -> Figures:
    alpha = example_fit("rulexj", fits).plot_alpha()
    alpha.set_size_inches(2.9, 3)
    alpha.axes[0].set(title="RulEx-J: rule or exemplars?", ylabel="α, the rule's weight")
    switches = example_fit("idbm", fits).plot_strategies()
    switches.set_size_inches(5.6, 3)
    switches.legends[0].remove()
    early, late = switches.axes
    early.set_title("iDBM: which strategy, and when?")
    for each in (early, late):
        each.set(yticks=[], ylabel=f"People,\n{each.get_title('left')} group")
        each.set_title("", loc="left")
    for trial, name, shade in [(17, "guess", "k"), (115, "rule", "k"), (262, "diagonal", "w")]:
        late.text(trial, 2, name, color=shade, ha="center", va="center")
    yield "overview", alpha, switches


GROUPS = {each.__name__: each for each in (strategies, recovery, rulexj, dbm, idbm, overview)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--fits", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for group in options.groups or GROUPS:
            for name, *figures in GROUPS[group](options.fits or Path(scratch)):
                save(name, *figures)
