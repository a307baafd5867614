"""How often each strategy is mistaken for each other, on a study's own stimuli."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayes_judgment.categorization.classical.comparison import bic
from bayes_judgment.categorization.keys import MISSING
from bayes_judgment.categorization.sessions import Block, Session
from bayes_judgment.categorization.strategies import RegionRule, Strategy
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.data import DataError
from bayes_judgment.results.report.headings import Headings
from bayes_judgment.results.report.sections import Illustrated, Listing, Plot, Section
from bayes_judgment.results.report.style import literal, new_figure
from bayes_judgment.results.report.text import as_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: What iDBM's answer is called if it gives a simulated person more than one strategy.
SWITCHED = "(a change of strategy)"
_NOISES = np.geomspace(0.02, 2.0, 21)
# The share of responses that follow the bound, above chance, if nobody in the study has a bound.
_USUAL_CONSISTENCY = 0.6
_WORST = 3

#: From sessions and a seed, to the name of each session's strategy.
type Classifier = Callable[[list[Session], int], Sequence[str]]


@dataclass(frozen=True, eq=False, repr=False)
class Recovery:
    """Simulated people, and the strategies that a fit gave them."""

    names: list[str]
    _people: pd.DataFrame
    _how: str

    def participants(self) -> pd.DataFrame:
        """Each simulated person: whose stimuli they had, `noise` in SDs, and both strategies."""
        return self._people.copy()

    def confusions(self) -> pd.DataFrame:
        """For each simulated strategy (a row), the share of its people given each one."""
        shares = pd.crosstab(self._people["simulated"], self._people["fitted"], normalize="index")
        fitted = [*self.names, *[SWITCHED] * (SWITCHED in shares)]
        simulated = [name for name in self.names if name in shares.index]
        return shares.reindex(index=simulated, columns=fitted, fill_value=0.0)

    def plot(self) -> "Figure":
        """`confusions` as a grid."""
        shares = self.confusions()
        size = 0.6 * np.array(shares.shape[::-1]) + (2.4, 1.8)
        figure, [[axes]] = new_figure(size=tuple(size))
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), share in np.ndenumerate(shares):
            shade = "white" if share > 0.6 else "black"
            axes.text(column, row, f"{share:.0%}" * bool(share), ha="center", va="center", c=shade)
        axes.set_xticks(range(shares.shape[1]), map(literal, shares), rotation=40, ha="right")
        axes.set_yticks(range(len(shares)), map(literal, shares.index))
        axes.set(xlabel="Fitted strategy", ylabel="Simulated strategy")
        return figure

    def answer(self) -> list[str]:
        """The result in words."""
        right = (self._people["simulated"] == self._people["fitted"]).mean()
        shares = self.confusions().stack().sort_values(ascending=False, kind="stable")
        worst = [
            f"{simulated} as {fitted} ({share:.0%})"
            for (simulated, fitted), share in shares.items()
            if simulated != fitted and share
        ]
        mistakes = [f"The commonest mistakes were {', '.join(worst[:_WORST])}."] if worst else []
        return [
            f"{right:.0%} of the simulated people got their true strategy.",
            *mistakes,
            self._how,
        ]

    def _section(self) -> Section:
        table = self.confusions().rename_axis(columns=None).reset_index(names="simulated strategy")
        return Section("Strategy recovery", [*self.answer(), Listing("confusions", table)])

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one self-contained HTML page."""
        from bayes_judgment.results.report.page import write_page

        *words, table = self._section().items
        plot = Plot("Confusions", self.plot, "Each row's shares sum to 100%.")
        sections = [Section("Answer", [Illustrated(words, plot)]), Section("Tables", [table])]
        return write_page(Path(path), "Strategy recovery", sections, headings=Headings(self.names))

    def __repr__(self) -> str:
        return as_text(self._section())

    def _repr_html_(self) -> str:
        from bayes_judgment.results.report.page import as_fragment

        return as_fragment(self._section())


def recover(
    study: CategorizationStudy,
    classify: Classifier,
    people: int,
    noise: float | None,
    lapse: float,
    random_seed: int | None,
) -> Recovery:
    """See `CategorizationModel.recovery`."""
    if not (isinstance(people, int | np.integer) and 1 <= people <= 10_000):
        raise DataError(f"`people` takes a whole number from 1 to 10,000; got {people!r}.")
    if not (0 <= lapse <= 1 and (noise is None or 0 <= noise < np.inf)):
        raise DataError("`lapse` is a probability, and `noise` a number of SDs from 0 up.")
    rng, sessions, rows = np.random.default_rng(random_seed), list[Session](), []
    units = [study.units[unit] for unit in np.resize(rng.permutation(len(study.units)), people)]
    models = [_alone(study.sessions[person], block) for person, block in units]
    levels = np.full(people, np.nan) if noise is not None else _consistencies(study, models)
    for strategy in study.strategies:
        for (_, block), model, level in zip(units, models, levels, strict=True):
            if strategy.fits_in(model.scale()):
                responses, used = _respond(strategy, model, level, noise, lapse, rng)
                sessions.append(replace(model, participant=str(len(sessions)), responses=responses))
                rows.append((model.participant, block.name, strategy.name, used))
    table = pd.DataFrame(rows, columns=["stimuli_of", "block", "simulated", "noise"])
    table["fitted"] = classify(sessions, int(rng.integers(2**31)))
    target = "their own responses" if models[0].categories is None else "the correct answers"
    blurred = "as consistent as the real participants" if noise is None else f"{noise:g} SDs"
    how = (
        f"For each strategy, {people} people were simulated on real participants' stimuli, with "
        f"the bound that suits {target} best. Their lapse rate was {lapse:g}, and perceptual noise "
        f"{'made them' if noise is None else 'was'} {blurred}."
    )
    return Recovery(study.strategy_names, table, how)


def _alone(session: Session, block: Block) -> Session:
    """A block's answered trials as a session of their own."""
    fields = ("stimuli", "responses", "categories", "relevant")
    own = {x: values[block.trials] for x in fields if (values := getattr(session, x)) is not None}
    return replace(session, blocks=[Block({"block": 1}, np.arange(len(block.trials)))], **own)


def _consistencies(study: CategorizationStudy, sessions: list[Session]) -> np.ndarray:
    """The share of each one's responses that follow their best bound. Guessers borrow one."""
    found = np.full(len(sessions), np.nan)
    for place, session in enumerate(sessions):
        scale, trials = session.scale(), session.blocks[0].trials
        fits = [
            (strategy, view, strategy.fit(view, session.choices(trials)))
            for strategy in study.strategies
            if strategy.fits_in(scale)
            for view in [strategy.view(session.stimuli, scale)]
        ]
        strategy, view, fit = min(fits, key=lambda each: bic(each[2].nll, each[0].k, len(trials)))
        if strategy.system != "guessing":
            chances = strategy.chances(fit.parameters[None], view)[0]
            found[place] = _likeliest(chances)[trials, session.responses].mean()
    chance, known = 1 / study.response_count, found[~np.isnan(found)]
    spare = known if len(known) else chance + _USUAL_CONSISTENCY * (1 - chance)
    return np.where(np.isnan(found), np.resize(spare, len(found)), found)


def _likeliest(chances: np.ndarray) -> np.ndarray:
    return chances >= chances.max(axis=-1, keepdims=True) * (1 - 1e-12)


def _respond(
    strategy: Strategy,
    session: Session,
    consistency: float,
    noise: float | None,
    lapse: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, float]:
    """Responses from the bound that suits the categories best, and the noise that blurred them."""
    scale, count, stimuli = session.scale(), session.response_count, session.stimuli
    view, target = strategy.view(stimuli, scale), session.responses
    if strategy.system == "guessing":  # who press one key three times as often, if they can
        target = np.resize(np.append(range(count), [rng.integers(count)] * 2), len(target))
    elif session.categories is not None:
        target = np.where(session.categories == MISSING, target, session.categories)
    row = strategy.fit(view, target == 1 if count == 2 else target.astype(np.int64)).parameters
    if isinstance(strategy, RegionRule):
        row = strategy.noise_free(strategy.evenly_cut(row, view))
    chances = strategy.chances(row[None], view)[0]
    if strategy.system == "guessing":
        return _drawn(chances, rng), np.nan
    # Against each response's usual chance, a bound that explains nothing still cuts the middle.
    usual, blur = (
        chances.mean(axis=0).clip(1e-12),
        rng.normal(0, stimuli.std(axis=0), stimuli.shape),
    )

    def regions(level: float) -> np.ndarray:
        seen = strategy.view(stimuli + level * blur, scale)
        return _likeliest(strategy.chances(row[None], seen)[0] / usual)

    if noise is None:
        clear = regions(0.0)
        kept = np.array([(regions(each) & clear).any(axis=1).mean() for each in _NOISES])
        noise = _NOISES[np.abs((1 - lapse) * kept + lapse * clear.mean() - consistency).argmin()]
    chosen = regions(noise)
    return _drawn(lapse / count + (1 - lapse) * chosen / chosen.sum(axis=1)[:, None], rng), noise


def _drawn(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.multinomial(1, chances).argmax(axis=1).astype(np.int8)
