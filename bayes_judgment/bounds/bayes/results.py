"""The results of `DBM.fit`."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_judgment.bounds import plots
from bayes_judgment.bounds.bayes.base_fit import StrategyFit
from bayes_judgment.bounds.bayes.bound_draws import Bound
from bayes_judgment.bounds.bayes.priors import dbm_priors
from bayes_judgment.bounds.sessions import Block
from bayes_judgment.inference.posterior import (
    conditions_table,
    effects_table,
    evidence_in_words,
    summarise,
    terms_table,
)
from bayes_judgment.report.sections import Plot
from bayes_judgment.report.style import literal, marker, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class BayesDBMFit(StrategyFit):
    """Each person's and block's strategy probabilities, and the strategies' frequencies."""

    log_evidence: np.ndarray  # blocks of all people x strategies
    probability: np.ndarray  # likewise
    median_bounds: np.ndarray  # likewise, x parameters
    best_bounds: np.ndarray  # blocks of all people x draws x the best strategy's parameters

    def models(self) -> pd.DataFrame:
        """A row for each person, block and strategy: its `probability` and its median bound."""
        return self.flagged(self._models.copy())

    def participants(self) -> pd.DataFrame:
        """A row for each person and block: the most probable strategy, and `p_<strategy>`."""
        best = self._models[self._models["best"]].drop(columns=["best", "log_evidence"])
        table = best.dropna(axis="columns", how="all").reset_index(drop=True)
        table[[f"p_{name}" for name in self.names]] = self.probability
        return self.flagged(table)

    def bounds(self, level: float = 0.95) -> pd.DataFrame:
        """The posterior of each parameter of each block's most probable strategy."""
        rows = []
        for unit, (person, block) in enumerate(self._units):
            bound = self._bound(unit, self.probability[unit].argmax(), self.best_bounds[unit])
            where = self._people[person] | block.label | {"model": bound.strategy.name}
            rows += [where | row for row in bound.intervals(level)]
        return self.flagged(pd.DataFrame(rows))

    def conditions(self, level: float = 0.95) -> pd.DataFrame:
        """Each strategy's frequency in the population of each cell, block by block."""
        design, draws = self.model.design, self.pooled("frequency")
        return self._stacked(
            [
                [
                    conditions_table(name, design, own[:, k], level)
                    for k, name in enumerate(self.names)
                ]
                for own in draws.swapaxes(0, 1)
            ]
        )

    def effects(self, level: float = 0.95) -> pd.DataFrame:
        """Differences between those frequencies. The Bayes factors are in `terms`."""
        design, none = self.model.design, self.evidence[:0]
        shape = (1, len(self.model.blocks), len(self.names), 0)
        draws = self.pooled("frequency_effect") if design.contrasts else np.empty(shape)
        return self._stacked(
            [
                [
                    effects_table(name, design, own[:, k], level, none)
                    for k, name in enumerate(self.names)
                ]
                for own in draws.swapaxes(0, 1)
            ]
        )

    def terms(self) -> pd.DataFrame:
        """For each block, a Bayes factor against a term leaving every frequency as it is."""
        table = terms_table(self.evidence)
        return self._stacked(
            [
                [table[table["parameter"] == block.name].assign(parameter="frequency")]
                for block in self.model.blocks
            ]
        )

    def _stacked(self, by_block: list[list[pd.DataFrame]]) -> pd.DataFrame:
        parts = [
            pd.concat(tables).assign(**block.label)[[*block.label, *tables[0]]]
            for block, tables in zip(self.model.blocks, by_block, strict=True)
        ]
        return self.flagged(pd.concat(parts, ignore_index=True))

    @cached_property
    def _units(self) -> list[tuple[int, Block]]:
        return [(i, block) for i, each in enumerate(self.model.sessions) for block in each.blocks]

    def _bound(self, unit: int, place: Any, draws: np.ndarray | None = None) -> Bound:
        person, block = self._units[unit]
        draws = self.median_bounds[unit, place][None] if draws is None else draws
        return Bound(self.strategies[place], draws, self.model.sessions[person].scale(block.trials))

    @cached_property
    def _models(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                **self._people[person],
                **block.label,
                "model": strategy.name,
                "system": strategy.system,
                "n": len(block.trials),
                "log_evidence": self.log_evidence[unit, place],
                "probability": self.probability[unit, place],
                "best": place == self.probability[unit].argmax(),
                **self.model.sessions[person].accuracy(block.trials),
                **self._bound(unit, place).columns(),
            }
            for unit, (person, block) in enumerate(self._units)
            for place, strategy in enumerate(self.strategies)
        )

    def plot_strategies(self) -> "Figure":
        """A map of each person's most probable strategy in each block, paler where it is unsure."""
        column = {block.name: place for place, block in enumerate(self.model.blocks)}
        chosen = np.full((len(self.model.sessions), len(column)), -1)
        certainty = np.zeros(chosen.shape)
        for (person, block), own in zip(self._units, self.probability, strict=True):
            chosen[person, column[block.name]] = own.argmax()
            certainty[person, column[block.name]] = own.max()
        axis = ", ".join(self.model.block_columns), self._ticks()
        return plots.strategy_map(self.model, list(chosen), self.names, *axis, list(certainty))

    def plot_shares(self) -> "Figure":
        """Each strategy's frequency with its 95% interval, by block and condition."""
        design, draws, ticks = self.model.design, self.pooled("frequency"), self._ticks()
        columns = min(len(design.cells), 3)
        rows = -(-len(design.cells) // columns)
        figure, axes = new_figure(rows, columns, (8, 3 * rows + 0.6), sharey=True)
        for cell, each in enumerate(axes.flat[: len(design.cells)]):
            for k, (name, shade) in enumerate(plots.strategy_colours(self.names).items()):
                table = summarise(draws[:, :, k, cell])
                x = np.arange(len(ticks)) + 0.5 * (k / (len(self.names) - 1) - 0.5)
                each.vlines(x, table["low"], table["high"], color=shade)
                each.plot(x, table["mean"], marker(k), color=shade, label=literal(name))
            step = 1 + len(ticks) // 13
            each.set_xticks(range(0, len(ticks), step), [literal(tick) for tick in ticks[::step]])
            each.set(xlabel=literal(", ".join(self.model.block_columns)), ylim=(0, 1))
            if design.factors:
                each.set_title(literal(design.cell_labels[cell]), loc="left", fontsize="medium")
        for each in axes.flat[len(design.cells) :]:
            each.set_visible(False)
        for each in axes[:, 0]:
            each.set_ylabel("Frequency")
        handles = axes[0, 0].get_legend_handles_labels()[0]
        figure.legend(handles=handles, loc="outside upper center", ncols=6, frameon=False)
        return figure

    def plot_decision_space(self, participant: Any) -> "Figure":
        """A person's responses in each block, with the most probable strategy's median bound."""
        person, panels = self.model.person(participant), []
        session = self.model.sessions[person]
        for unit, (who, block) in enumerate(self._units):
            if who == person:
                bound = self._bound(unit, self.probability[unit].argmax())
                title = f"{session.participant}, {block.name}\n{bound.strategy.name}"
                title += f" (p = {self.probability[unit].max():.2f})"
                shown = bound.strategy, bound.median, bound.scale
                panels.append(plots.Panel(title, session, block.trials, *shown))
        return plots.decision_spaces(panels)

    def _ticks(self) -> list[str]:
        return [", ".join(map(str, block.label.values())) for block in self.model.blocks]

    def answer(self) -> list[str]:
        design, last = self.model.design, self.model.blocks[-1]
        when = f" in {last.name}" if len(self.model.blocks) > 1 else ""
        sentences = []
        for cell, label in enumerate(design.cell_labels):
            table = summarise(self.pooled("frequency")[:, -1, :, cell])
            best = table.iloc[place := int(table["mean"].argmax())]
            sentences.append(
                f"The most frequent strategy{when}{f' for {label}' if design.factors else ''} was "
                f"{self.names[place]}: {best['mean']:.0%} of people (95% interval "
                f"{best['low']:.0%} to {best['high']:.0%})."
            )
        tests = self.evidence[self.evidence["parameter"] == last.name]
        return sentences + [
            f"{row.label} on the frequencies{when}: "
            f"{evidence_in_words(row.bf10, row.bf10_is_bound)}."
            for row in tests.itertuples()
        ]

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"conditions": self.conditions()}
        if self.model.design.terms:
            tables |= {"effects": self.effects(), "terms": self.terms()}
        people = {"participants": self.participants(), "models": self.models()}
        return tables | people | {"bounds": self.bounds()}

    def captions(self) -> dict[str, str]:
        return {
            "conditions": "The share of the population in each strategy, with a 95% interval.",
            "effects": "Differences between those shares.",
            "terms": "Bayes factors for any change in a block's frequencies.",
            "participants": "Each block's most probable strategy, and each one's probability.",
            "models": "Each strategy's evidence, probability and median bound.",
            "bounds": "The most probable strategy's parameters, with 95% intervals.",
        }

    def plots(self) -> list[Plot]:
        return [
            Plot("Strategies by condition", self.plot_shares, "Means with 95% intervals."),
            Plot("Each person's strategies", self.plot_strategies, "Paler is less certain."),
            *self._checks_to_plot(),
        ]

    def methods(self) -> str:
        priors = dbm_priors(self.model)
        return (
            "We fitted a hierarchical Bayesian version of decision bound modeling (Hélie et al., "
            "2017), in which each participant uses one strategy in a block. Each block had its own "
            f"log frequencies of the strategies ({priors['frequency']}), which followed the "
            f"formula {self.model.design.text} (effects {priors['effect']}). "
            f"{self._strategies_in_words(priors)} {self.sampler_in_words()}"
        )
