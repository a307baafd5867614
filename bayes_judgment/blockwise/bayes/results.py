"""The results of `DBM.fit`."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_judgment.blockwise.stages import block_stages
from bayes_judgment.categorization import plots
from bayes_judgment.categorization.bayes.base_fit import StrategyFit
from bayes_judgment.categorization.bayes.bound_draws import KEPT_DRAWS, Bound
from bayes_judgment.categorization.bayes.nodes import choose
from bayes_judgment.categorization.bayes.plots import frequency_plot
from bayes_judgment.categorization.transitions import TRANSITION_CAPTIONS, Stages
from bayes_judgment.inference.columns import beside
from bayes_judgment.results.posterior import (
    conditions_table,
    effects_table,
    evidence_in_words,
    summarise,
    terms_table,
)
from bayes_judgment.results.report.sections import Plot

if TYPE_CHECKING:
    import pymc as pm
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class BayesDBMFit(StrategyFit):
    """Each person's and block's strategy probabilities, and the strategies' frequencies."""

    log_evidence: np.ndarray  # blocks of all people x strategies
    probability: np.ndarray  # likewise
    median_bounds: np.ndarray  # likewise, x parameters
    best_bounds: np.ndarray  # blocks of all people x draws x the best strategy's parameters
    sequence_draws: np.ndarray | None = None  # draws x blocks of all people, if blocks were linked

    def _find_stages(self) -> Stages | None:
        used = self.sequence_draws
        if used is None:
            rng = np.random.default_rng(0)
            used = np.array([choose(self.probability, rng) for _ in range(KEPT_DRAWS)])
        return block_stages(self.study, used)

    @cached_property
    def _regressions(self) -> dict[str, dict[str, Any]]:
        """Each block has one, by name, with its columns in a table. Phases share a single one."""
        if self.study.phases:
            return {"frequency": {}}
        return {block.name: self._block_label(block) for block in self.study.blocks}

    def _by_regression(self, name: str) -> np.ndarray:
        """(draw, regression, strategy, cell or contrast)"""
        return self.pooled(name)[:, None] if self.study.phases else self.pooled(name)

    def _generative_model(self) -> "pm.Model":
        from bayes_judgment.blockwise.bayes.model import generative_model

        return generative_model(self.study, lambda: self.log_evidence)

    def models(self) -> pd.DataFrame:
        """A row for each person, block and strategy: its `probability` and its median bound."""
        return self.flagged(self._models.copy())

    def participants(self) -> pd.DataFrame:
        """A row for each person and block: the most probable strategy, and `p_<strategy>`."""
        best = self._models[self._models["best"]].drop(columns=["best", "log_evidence"])
        table = best.dropna(axis="columns", how="all").reset_index(drop=True)
        chances = pd.DataFrame(self.probability, columns=self.names).add_prefix("p_")
        return self.flagged(beside(table, chances))

    def bounds(self, level: float = 0.95) -> pd.DataFrame:
        """The posterior of each parameter of each block's most probable strategy."""
        rows, taken = [], list(self._models)[: list(self._models).index("bound") + 1]
        for unit, (person, block) in enumerate(self.study.units):
            bound = self._bound(unit, self.probability[unit].argmax())
            where = self._people[person] | self._block_label(block) | {"model": bound.strategy.name}
            rows += [where | row for row in bound.intervals(level, taken)]
        return self.flagged(pd.DataFrame(rows))

    def conditions(self, level: float = 0.95) -> pd.DataFrame:
        """Each strategy's frequency in the population of each cell, block by block.

        `n` counts the cell's people who did the block. What no data speak to is missing.
        """
        design, by_block = self._main_design, []
        for block, draws in enumerate(self._frequency.swapaxes(0, 1)):
            rows = np.array(self._present[block])
            people = self.study.phases.person if self.study.phases else rows
            cells = np.unique([people, design.unit_cell[rows]], axis=1)[1]
            n = np.bincount(cells, minlength=len(design.cells))
            named = zip(self.names, draws.swapaxes(0, 1), strict=True)
            by_block.append([conditions_table(k, design, d, level).assign(n=n) for k, d in named])
        return self._stacked(by_block)

    def effects(self, level: float = 0.95) -> pd.DataFrame:
        """Differences between those frequencies. The Bayes factors are in `terms`."""
        design, none, by_block = self._main_design, self.evidence[:0], []
        shape = (1, len(self._regressions), len(self.names), 0)
        draws = self._by_regression("frequency_effect") if design.contrasts else np.empty(shape)
        for block, own in enumerate(draws.swapaxes(0, 1)):
            known = self._estimable(block, design.grid)
            unknown = np.array([not known[c.weights != 0].all() for c in design.contrasts], bool)
            named = zip(self.names, own.swapaxes(0, 1), strict=True)
            by_block.append([effects_table(k, design, d, level, none) for k, d in named])
            for table in by_block[-1]:
                table.loc[unknown, ["mean", "low", "high", "p_positive"]] = np.nan
        return self._stacked(by_block)

    def terms(self) -> pd.DataFrame:
        """For each block, a Bayes factor against a term leaving every frequency as it is."""
        return self._stacked([[self._terms_of(place)] for place in range(len(self._regressions))])

    def _terms_of(self, block: int) -> pd.DataFrame:
        design, table = self._main_design, terms_table(self.evidence)
        table = table[table["parameter"] == list(self._regressions)[block]]
        known = self._estimable(block, np.eye(len(design.coefficients)))
        tested = np.array([known[design.terms[term]].all() for term in table["term"]], bool)
        blanked = {name: table[name].where(tested) for name in ("bf10", "bf10_error")}
        return table.assign(
            parameter="frequency", bf10_is_bound=table["bf10_is_bound"] & tested, **blanked
        )

    @cached_property
    def _present(self) -> list[list[int]]:
        """For each regression, the rows of the design that have data."""
        if self.study.phases:
            return [list(range(len(self.study.phases.person)))]
        people: dict[str, list[int]] = {block.name: [] for block in self.study.blocks}
        for person, block in self.study.units:
            people[block.name].append(person)
        return list(people.values())

    def _estimable(self, block: int, rows: np.ndarray) -> np.ndarray:
        """Which design rows the people who did a block tell about. The others have only a prior."""
        seen = self._main_design.matrix[self._present[block]]
        return np.isclose(rows @ np.linalg.pinv(seen) @ seen, rows).all(axis=1)

    @cached_property
    def _frequency(self) -> np.ndarray:
        """(draw, block, strategy, cell), NaN where it cannot be estimated."""
        cells = self._main_design.cell_matrix
        known = np.array([self._estimable(block, cells) for block in range(len(self._present))])
        return np.where(known[:, None], self._by_regression("frequency"), np.nan)

    def _stacked(self, by_block: list[list[pd.DataFrame]]) -> pd.DataFrame:
        parts = [
            pd.concat(tables).assign(**label)[[*label, *tables[0]]]
            for label, tables in zip(self._regressions.values(), by_block, strict=True)
        ]
        return self.flagged(pd.concat(parts, ignore_index=True))

    def _bound(self, unit: int, place: Any) -> Bound:
        person, block = self.study.units[unit]
        is_best = place == self.probability[unit].argmax()
        draws = self.best_bounds[unit] if is_best else self.median_bounds[unit, place][None]
        return Bound(self.strategies[place], draws, self.model.sessions[person].scale(block.trials))

    @cached_property
    def _models(self) -> pd.DataFrame:
        return pd.DataFrame(
            self._bound(unit, place).added_to(
                {
                    **self._people[person],
                    **self._block_label(block),
                    "model": strategy.name,
                    "system": strategy.system,
                    "n": len(block.trials),
                    "log_evidence": self.log_evidence[unit, place],
                    "probability": self.probability[unit, place],
                    "best": place == self.probability[unit].argmax(),
                    **self.model.sessions[person].accuracy(block.trials),
                }
            )
            for unit, (person, block) in enumerate(self.study.units)
            for place, strategy in enumerate(self.strategies)
            if np.isfinite(self.log_evidence[unit, place])
        )

    def plot_strategies(self) -> "Figure":
        """A map of each person's most probable strategy in each block, paler where it is unsure."""
        places = tuple(np.transpose(self.study.unit_places))
        chosen = np.full((len(self.study.sessions), len(self.study.blocks)), -1)
        certainty = np.zeros(chosen.shape)
        chosen[places], certainty[places] = self.probability.argmax(1), self.probability.max(1)
        label, ticks = self.study.block_axis
        return plots.strategy_map(self.study, [*chosen], self.names, label, ticks, [*certainty])

    def plot_shares(self) -> "Figure":
        """Each strategy's frequency with its 95% interval, by block and condition."""
        if phases := self.study.phases:
            draws, axis = phases.unfolded(self._frequency[:, 0])
            return frequency_plot(self.study.design, np.moveaxis(draws, -2, 1), self.names, *axis)
        return frequency_plot(
            self.study.design, self._frequency, self.names, *self.study.block_axis
        )

    def plot_decision_space(self, participant: Any) -> "Figure":
        """A person's responses in each block, with the most probable strategy's median bound."""
        person, panels = self.model.person(participant), []
        session = self.model.sessions[person]
        for unit, (who, block) in enumerate(self.study.units):
            if who == person:
                bound = self._bound(unit, self.probability[unit].argmax())
                title = f"{session.participant}, {block.name}\n{bound.strategy.name}"
                title += f" (p = {self.probability[unit].max():.2f})"
                shown = bound.strategy, bound.median, bound.scale
                panels.append(plots.Panel(title, session, block.trials, *shown))
        return plots.decision_spaces(panels)

    def answer(self) -> list[str]:
        design, last = self._main_design, self.study.blocks[-1]
        when = f" in {last.name}" if len(self._regressions) > 1 else ""
        sentences = []
        for cell in self._cells_to_mention():
            label = design.cell_labels[cell]
            table = summarise(self._frequency[:, -1, :, cell])
            if table["mean"].isna().any():
                continue
            best = table.iloc[place := int(table["mean"].argmax())]
            sentences.append(
                f"The most frequent strategy{when}{f' for {label}' if design.factors else ''} was "
                f"{self.names[place]}: {best['mean']:.0%} of people (95% interval "
                f"{best['low']:.0%} to {best['high']:.0%})."
            )
        tests = self._terms_of(-1).dropna(subset="bf10")
        earlier = [
            f"{row.term} in {row.block} ({evidence_in_words(row.bf10, row.bf10_is_bound)})"
            for place, name in enumerate(list(self._regressions)[:-1])
            for row in self._terms_of(place).assign(block=name).query("bf10 >= 3").itertuples()
        ]
        return (
            sentences
            + [
                f"Effect of {row.term} on the frequencies{when}: "
                f"{evidence_in_words(row.bf10, row.bf10_is_bound)}."
                for row in tests.itertuples()
            ]
            + [f"Earlier blocks show an effect of {'; '.join(earlier)}."] * bool(earlier)
            + self._transitions_in_words()
        )

    def _make_tables(self) -> dict[str, pd.DataFrame]:
        tables = {"conditions": self.conditions()}
        if self._main_design.terms:
            tables |= {"effects": self.effects(), "terms": self.terms()}
        people = {"participants": self.participants(), "models": self.models()}
        return tables | self._transition_tables() | people | {"bounds": self.bounds()}

    def captions(self) -> dict[str, str]:
        return TRANSITION_CAPTIONS | {
            "conditions": "The share of the population in each strategy, with a 95% interval.",
            "effects": "Differences between those shares.",
            "terms": "Bayes factors for any change in the frequencies.",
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
        priors = self.model.priors_in_use()
        link = (
            "Blocks were linked: of the people who could keep their strategy from one block to the "
            f"next, a share did so (log-odds {priors['persistence']}, with effects "
            f"{priors['persistence_effect']} of the block and of between-person terms), and the "
            "others chose afresh. "
            if "persistence_log_odds" in self.idata["posterior"]
            else ""
        )
        effects = (
            f", which were regressed on {self._main_design.text} (prior of each effect "
            f"{priors['effect']})"
        ) * bool(self._main_design.terms)
        own = "All blocks shared the" if self.study.phases else "Each block had its own"
        return (
            "We fitted a hierarchical Bayesian version of decision bound modeling (Hélie et al., "
            "2017), in which each participant uses one strategy in a block. "
            f"{own} log frequencies of the strategies (prior {priors['frequency']}){effects}. "
            f"{link}{self._sample_in_words()} {self._strategies_in_words(priors)} "
            f"{self.sampler_in_words()}"
        )
