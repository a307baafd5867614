"""What every fit of categorization strategies shares, Bayesian or classical."""

import re
from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.classical.lapses import Span
from bayes_judgment.categorization.glossary import glossary, own_parameters
from bayes_judgment.categorization.misfit import wording
from bayes_judgment.categorization.misfit.check import check_people, is_widespread
from bayes_judgment.categorization.misfit.spans import spans_of_blocks, spans_of_trials
from bayes_judgment.categorization.model import CategorizationModel
from bayes_judgment.categorization.recovery import SWITCHED
from bayes_judgment.categorization.sessions import Block
from bayes_judgment.categorization.strategies import Strategy, is_built_in
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.categorization.transitions import Stages, transition_table, transitions_in_words
from bayes_judgment.data import DataError
from bayes_judgment.inference.columns import beside, leading, marked
from bayes_judgment.results.data_in_words import joined_by_and, span
from bayes_judgment.results.fit import Fit

HELIE_2017 = (
    "Hélie, S., Turner, B. O., Crossley, M. J., Ell, S. W., & Ashby, F. G. (2017). Trial-by-trial "
    "identification of categorization strategy using iterative decision bound modeling. Behavior "
    "Research Methods, 49, 1146-1162."
)


class CategorizationFit(Fit):
    """A comparison of strategies. The default ones differ between the two methods."""

    model: CategorizationModel

    @cached_property
    def study(self) -> CategorizationStudy:
        """What the method of fitting was told."""
        return self.model.study_for(self.method)

    @property
    def strategies(self) -> list[Strategy]:
        """The strategies that were compared."""
        return self.study.strategies

    @property
    def names(self) -> list[str]:
        """The names of `strategies`."""
        return self.study.strategy_names

    def misfit(self) -> pd.DataFrame:
        """For each person, how far the fit is from describing their responses.

        `prediction_error` is the typical error in the predicted probability of a response.
        `guesses` counts the scored trials that the fit calls guesses, and `guess_accuracy` stands
        beside `chance`. `missed` and `above_chance` mark the values that are large and clear.
        For those people, `better_strategy` names a built-in one that was not offered.
        """
        return self.flagged(beside(self._labels, self._misfit))

    def transitions(
        self, start: Any = None, end: Any = None, *, systems: bool = False, level: float = 0.95
    ) -> pd.DataFrame:
        """Of the `n` people with one strategy `before`, the share with each strategy `after`.

        Args:
            start, end: Two blocks or phases. A phase stands for the strategy that it ended with.
                By default, each with the next, and the first with the last.
            systems: Whether to count guessing, rules and procedural strategies as one each.
            level: Of the intervals.
        """
        return self._transition_table(start, end, systems, level, of_contrasts=False)

    def transition_effects(
        self, start: Any = None, end: Any = None, *, systems: bool = False, level: float = 0.95
    ) -> pd.DataFrame:
        """Differences between conditions in the shares of `transitions`."""
        return self._transition_table(start, end, systems, level, of_contrasts=True)

    def _transition_table(self, *choices: Any, of_contrasts: bool) -> pd.DataFrame:
        if self._stages is None:
            setting = "`block` or `by`" if self.model.kind == "dbm" else "`switching`"
            raise DataError(f"Transitions need blocks or phases. Name their column in {setting}.")
        start, end, systems, level = choices
        arguments = self.study, self._stages, start, end, systems, level, of_contrasts
        return self.flagged(transition_table(*arguments))

    @cached_property
    def _stages(self) -> Stages | None:
        stages = self._find_stages()
        is_repeated = stages and np.sum([stages.used[x][0] >= 0 for x in stages.order], 0).max() > 1
        return stages if is_repeated else None

    @abstractmethod
    def _find_stages(self) -> Stages | None:
        """Each person's strategy in each block or phase, if there are several."""

    def _single_strategies(self) -> list[str]:
        """For a recovery study: each session's strategy, if it has just one."""
        table = self._ours(self._final_participants())
        if "model" in table:
            return table["model"].tolist()
        used = [set(each.split(" > ")) for each in table["sequence"]]
        return [each.pop() if len(each) == 1 else SWITCHED for each in used]

    def _final_participants(self) -> pd.DataFrame:
        """The table of people that the answer rests on."""
        return self.participants()  # type: ignore[attr-defined]

    def _transition_tables(self) -> dict[str, pd.DataFrame]:
        if self._stages is None:
            return {}
        tables = {"transitions": self.transitions(systems=True)}
        if self.model.design.factors:
            tables["transition_effects"] = self.transition_effects(systems=True)
        return tables

    def _transitions_in_words(self) -> list[str]:
        if self._stages is None or self._tables["transitions"].empty:
            return []
        factors = self._finished_tables["transitions"][list(self.model.design.factors)]
        cells = [f" for {', '.join(row)}" * bool(len(row)) for row in factors.to_numpy()]
        return transitions_in_words(self._tables["transitions"], cells)

    def _sample_in_words(self) -> str:
        """For the methods paragraph."""
        sizes = [len(block.trials) for _, block in self.study.units]
        people = len(self.study.sessions)
        sample = (
            f"The data were {sum(sizes):,} responses of {people} participant{'s' * (people > 1)}, "
            f"{span(sizes)} in each {'block' if len(sizes) > people else 'session'}, to stimuli "
            f"that varied on {joined_by_and(self.model.dimensions)}."
        )
        return " ".join([sample, *self.model.design_in_words()])

    @property
    def _explained_names(self) -> list[str]:
        """Each strategy's name with its meaning, for the methods paragraph."""
        meanings = {name: re.sub(r" \((.*)\)", r": \1", x) for name, x in self._glossary().items()}
        return [f"{name} ({meanings[name][0].lower()}{meanings[name][1:]})" for name in self.names]

    def cautions(self) -> list[str]:
        return self._misfit_in_words if is_widespread(self._misfit) else []

    def _lesser_cautions(self) -> list[str]:
        return [] if is_widespread(self._misfit) else self._misfit_in_words

    def _adequacy(self) -> list[str]:
        return [wording.verdict(self._misfit), *self._lesser_cautions()]

    def _glossary(self) -> dict[str, str]:
        return glossary(self.strategies, self.model.dimensions)

    def _own_parameters(self) -> list[str]:
        return own_parameters(self.strategies, self.study.sessions[0].scale())

    @property
    def _misfit_in_words(self) -> list[str]:
        people = self._misfit.assign(participant=self.study.participants)
        are_built_in = all(map(is_built_in, self.strategies))
        return wording.caution(people, self.names if are_built_in else None)

    @cached_property
    def _misfit(self) -> pd.DataFrame:
        others = [
            strategy
            for name, strategy in self.model.known_strategies.items()
            if name not in self.names and not strategy.needs_categories
        ]
        return check_people(self.study, self._spans_to_check(), self._predicted(), others)

    def _spans_to_check(self) -> list[list[Span]]:
        """Each person's strategies, as the fit's tables give them: by trial or by block."""
        if "trials" in self._tables:
            return spans_of_trials(self.study, self._tables["trials"])
        return spans_of_blocks(self.study, self._tables["participants"]["model"].tolist())

    def _predicted(self) -> np.ndarray | None:
        """(answered trial, code), if the fit holds responses simulated from its posterior."""
        replays = getattr(self, "idata", {}).get("posterior_predictive", {}).get("response")
        if replays is None:
            return None
        simulated, codes = replays.to_numpy(), range(self.study.response_count)
        return np.column_stack([(simulated == code).mean(axis=(0, 1)) for code in codes])

    @cached_property
    def _labels(self) -> pd.DataFrame:
        """Each person's id and conditions, to begin a table."""
        return leading(self.model.people)

    @cached_property
    def _people(self) -> list[dict[str, Any]]:
        """The same, to begin a row."""
        return self._labels.to_dict("records")

    def _block_label(self, block: Block) -> dict[str, Any]:
        """A block's place, to go in a row. Blocks that we count off are no column of the user's."""
        label: dict[str, Any] = {}
        phases = self.study.phases
        users = [*self.model.block_columns, *(phases.levels if phases else [])]
        for name, value in block.label.items():
            label |= marked({name: value}) if name in users else {name: value}
        return label

    @property
    def _user_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.study.whole_design.columns, *self.model.block_columns]))
