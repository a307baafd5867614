"""The results of `DBM.fit_mle`."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_judgment.blockwise.stages import block_stages
from bayes_judgment.categorization import plots
from bayes_judgment.categorization.classical.base_fit import (
    MADDOX_1993,
    ClassicalFit,
    Outcome,
    tally,
)
from bayes_judgment.categorization.classical.comparison import (
    bic,
    first_lowest,
    weights,
    with_bound,
)
from bayes_judgment.categorization.classical.shares import ShareTests, share_tests
from bayes_judgment.categorization.fit import HELIE_2017
from bayes_judgment.categorization.model import CategorizationModel
from bayes_judgment.categorization.scale import SIGMA_FLOOR, Scale
from bayes_judgment.categorization.sessions import Block, Session
from bayes_judgment.categorization.strategies import Strategy
from bayes_judgment.categorization.transitions import TRANSITION_CAPTIONS, Stages
from bayes_judgment.data import check_names, listing
from bayes_judgment.results.report.sections import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEW_RESPONSES = 50
_CLEAR_WEIGHT = 0.75
_PANELS_IN_REPORT = 24


def block_scale(session: Session, block: Block, strategy: Strategy, rescale: bool) -> Scale:
    """Stretching a dimension cannot change a `scale_free` strategy's fit, and makes it safer."""
    return session.scale(block.trials, stretch=rescale or strategy.scale_free)


@dataclass(eq=False, repr=False)
class DBMFit(ClassicalFit):
    """Each strategy's best fit to each person's blocks, and the winners by BIC.

    In `conditions`, `effects` and `terms` the outcome is, block by block, the share of people
    whom each strategy fits best. With a within-person factor it is by cell of the formula, and a
    person with several blocks in a cell counts by the share of them.
    """

    model: CategorizationModel
    options: dict[str, Any]
    nll: np.ndarray  # blocks of all people × strategies
    parameters: list[np.ndarray]  # for each strategy, blocks of all people × its parameters

    def models(self) -> pd.DataFrame:
        """A row for each person, block and strategy, with the bound in the data's units.

        `best` marks the lowest BIC. `weight` is the BIC weight and `aic_weight` the Akaike weight.
        """
        return self.flagged(self._models)

    def participants(self) -> pd.DataFrame:
        """The best model of each person and block."""
        best = self._models[self._models["best"]].drop(columns="best")
        return self.flagged(best.dropna(axis="columns", how="all").reset_index(drop=True))

    @cached_property
    def _bic(self) -> np.ndarray:
        n = np.array([[len(block.trials)] for _, block in self.study.units])
        return bic(self.nll, np.array([strategy.k for strategy in self.strategies]), n)

    @cached_property
    def _models(self) -> pd.DataFrame:
        aic = 2 * self.nll + 2 * np.array([strategy.k for strategy in self.strategies])
        numbers = {"nll": self.nll, "aic": aic, "bic": self._bic}
        numbers |= {"weight": weights(self._bic), "aic_weight": weights(aic)}
        best = first_lowest(self._bic)
        rows = []
        for unit, (person, block) in enumerate(self.study.units):
            session = self.model.sessions[person]
            accuracy, choices = session.accuracy(block.trials), session.choices(block.trials)
            for place in np.flatnonzero(np.isfinite(self.nll[unit])).tolist():
                strategy = self.strategies[place]
                row = {
                    **self._people[person],
                    **self._block_label(block),
                    "model": strategy.name,
                    "system": strategy.system,
                    "k": strategy.k,
                    "n": len(block.trials),
                    **{name: values[unit, place] for name, values in numbers.items()},
                    "best": place == best[unit],
                    **accuracy,
                }
                rows.append(with_bound(row, *self._bound(unit, place), choices))
        return pd.DataFrame(rows)

    def _bound(self, unit: int, place: int) -> tuple[Strategy, np.ndarray, Scale]:
        person, block = self.study.units[unit]
        strategy, session = self.strategies[place], self.model.sessions[person]
        scale = block_scale(session, block, strategy, self.options["rescale"])
        return strategy, self.parameters[place][unit], scale

    @cached_property
    def _winners(self) -> np.ndarray:
        """People × `study.blocks`: the best strategy's place, or -1 for a block not done."""
        winners = np.full((len(self.study.sessions), len(self.study.blocks)), -1)
        winners[*np.transpose(self.study.unit_places)] = first_lowest(self._bic)
        return winners

    def _find_stages(self) -> Stages | None:
        return block_stages(self.study, first_lowest(self._bic)[None])

    def _find_outcomes(self) -> list[Outcome]:
        if phases := self.study.phases:
            own = self._winners[phases.person]
            inside = (own >= 0) & (self.study.block_phases == phases.phase[:, None])
            shares = {
                x: ((own == i) & inside).sum(1) / inside.sum(1) for i, x in enumerate(self.names)
            }
            return [
                ({}, share_tests(phases.design, phases.units, share, name, phases.person))
                for name, share in shares.items()
            ]
        design, people = self.model.design, self.model.people
        return [
            (
                self._block_label(block),
                ShareTests(design, people, np.where(best < 0, np.nan, best == i), name),
            )
            for block, best in zip(self.study.blocks, self._winners.T, strict=True)
            for i, name in enumerate(self.names)
        ]

    def plot_decision_space(self, participant: Any, strategy: str | None = None) -> "Figure":
        """A person's responses in each block, with the best bound or that of a named strategy."""
        person = self.model.person(participant)
        units = [unit for unit, (who, _) in enumerate(self.study.units) if who == person]
        return plots.decision_spaces([self._panel(unit, strategy) for unit in units])

    def _panel(self, unit: int, name: str | None = None) -> plots.Panel:
        if name is not None:
            check_names([name], self.names, "strategy")
        place = int(first_lowest(self._bic[unit])) if name is None else self.names.index(name)
        if np.isinf(self.nll[unit, place]):
            place = int(first_lowest(self._bic[unit]))  # the title says which it is
        person, block = self.study.units[unit]
        session = self.model.sessions[person]
        title = f"{session.participant}, {block.name}\n{self.names[place]}"
        return plots.Panel(title, session, block.trials, *self._bound(unit, place))

    def plot_strategies(self) -> "Figure":
        """A map of each person's best strategy in each block."""
        return plots.strategy_map(
            self.study, list(self._winners), self.names, *self.study.block_axis
        )

    def plot_shares(self) -> "Figure":
        """The share of people whom each strategy fits best, by block and condition."""
        return plots.share_bars(
            self.model.design, self._winners, self.names, *self.study.block_axis
        )

    def answer(self) -> list[str]:
        last = self._winners[:, -1]
        when = f"In {self.study.blocks[-1].name}, the" if len(self.study.blocks) > 1 else "The"
        return [
            f"{when} best-fitting strategy{where} was {tally(self.names, winners)}."
            for where, inside in self._cells()
            if len(winners := last[inside & (last >= 0)])
        ] + self._transitions_in_words()

    def _make_tables(self) -> dict[str, pd.DataFrame]:
        people = {"participants": self.participants(), "models": self.models()}
        return self._group_tables | self._transition_tables() | people

    def captions(self) -> dict[str, str]:
        return TRANSITION_CAPTIONS | {
            "conditions": "The share of people whom each strategy fits best, with a 95% interval.",
            "effects": "Differences between those shares.",
            "participants": "The best model for each person and block, in the data's units.",
            "models": "Every fit. The weight compares the strategies of one block by BIC.",
        }

    def plots(self) -> list[Plot]:
        last = np.cumsum([len(session.blocks) for session in self.model.sessions]) - 1
        shown = last[:_PANELS_IN_REPORT]
        return [
            Plot("Strategies by condition", self.plot_shares),
            Plot("Each person's strategies", self.plot_strategies),
            Plot(
                "Decision spaces",
                lambda: plots.decision_spaces([self._panel(unit) for unit in shown]),
                f"The last block of the first {len(shown)} of {len(last)} participants. A line "
                "marks where the best model's likeliest response changes.",
            ),
        ]

    def notes(self) -> list[str]:
        notes, blocks = self.model.data_notes() + self._test_notes(), len(self.study.units)
        few = [person for person, block in self.study.units if len(block.trials) < _FEW_RESPONSES]
        if few:
            notes.append(
                f"{len(few)} of {blocks} blocks have under {_FEW_RESPONSES} responses, "
                "which is few for telling strategies apart. They belong to "
                f"{listing(self.model.trials.ids[person] for person in dict.fromkeys(few))}."
            )
        if close := int((weights(self._bic).max(axis=1) < _CLEAR_WEIGHT).sum()):
            notes.append(
                f"In {close} of {blocks} blocks the best model's BIC weight is under "
                f"{_CLEAR_WEIGHT}, so another strategy fits nearly as well."
            )
        return notes

    def methods(self) -> str:
        z_limit = self.options["z_limit"]
        space = "rescaled to 0-100 within each block" if self.options["rescale"] else "not rescaled"
        return (
            "Decision bound models (Maddox & Ashby, 1993; Hélie et al., 2017) were fitted to each "
            f"participant's blocks by maximum likelihood: {', '.join(self._explained_names)}. "
            f"Every assignment of responses to regions was tried. Stimuli were {space}, the noise "
            f"SD was at least {SIGMA_FLOOR / 100:.3%} of their range, and z scores were "
            f"{f'clipped at ±{z_limit:g}' if z_limit else 'not clipped'}. Trials with no response "
            f"were left out. The model with the lowest BIC was selected. "
            f"{self._sample_in_words()} {self._tests_in_words()}"
        )

    def references(self) -> list[str]:
        return [HELIE_2017, MADDOX_1993]
