"""What the maximum-likelihood fits of DBM and iDBM share: their tests between conditions."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.fit import CategorizationFit
from bayes_judgment.data import listing
from bayes_judgment.inference.classical import ClassicalTests
from bayes_judgment.results.data_in_words import joined_by_and

MADDOX_1993 = (
    "Maddox, W. T., & Ashby, F. G. (1993). Comparing decision bound and exemplar models of "
    "categorization. Perception & Psychophysics, 53(1), 49-70."
)
SHARE_METHODS = (
    "Shares of participants have Wilson intervals; the difference between two cells has "
    "Newcombe's interval and Fisher's exact test. No p value is corrected for multiple tests."
)
_WITHIN_METHODS = (
    "Within-person factors were tested by mixed ANOVA and paired t tests, and two shares of the "
    "same people by McNemar's exact test, with Bonett and Price's interval."
)

#: Tests of one outcome, with the columns (such as the block) that say where it was measured.
type Outcome = tuple[dict[str, Any], ClassicalTests]


class ClassicalFit(CategorizationFit):
    """A maximum-likelihood fit of categorization strategies."""

    method = "mle"

    @abstractmethod
    def _find_outcomes(self) -> list[Outcome]:
        """What `conditions`, `effects` and `terms` report on."""

    @cached_property
    def _outcomes(self) -> list[Outcome]:
        return self._find_outcomes()

    def conditions(self, level: float = 0.95) -> pd.DataFrame:
        """Each outcome's mean in each cell of the formula, with a confidence interval."""
        return self._stacked(self._outcomes, lambda tests: tests.cell_table(level))

    def effects(self, level: float = 0.95) -> pd.DataFrame:
        """Each outcome's differences between conditions, with intervals and p values."""
        return self._stacked(self._outcomes, lambda tests: tests.effects(level))

    def terms(self) -> pd.DataFrame:
        """An F test for each outcome and term of the formula."""
        return self._stacked(self._outcomes, lambda tests: tests.terms())

    def _stacked(
        self, outcomes: list[Outcome], table: Callable[[ClassicalTests], pd.DataFrame]
    ) -> pd.DataFrame:
        parts = [table(tests).assign(**where) for where, tests in outcomes]
        stacked = pd.concat(parts, ignore_index=True)
        first = [*outcomes[0][0], "parameter"]
        return self.flagged(stacked[[*first, *stacked.columns.drop(first)]])

    @cached_property
    def _group_tables(self) -> dict[str, pd.DataFrame]:
        tables = {"conditions": self.conditions()}
        if self.study.whole_design.terms:
            tables |= {"effects": self.effects(), "terms": self.terms()}
        return tables

    def _test_notes(self) -> list[str]:
        """Who is missing from the tests that need every phase."""
        if (phases := self.study.phases) is None:
            return []
        done = np.bincount(phases.person)
        lacking = [self.study.participants[x] for x in np.flatnonzero(done < len(phases.levels))]
        note = (
            f"{len(lacking)} of {len(done)} participants lack some level of "
            f"{', '.join(phases.levels)}, and are left out of the means, t tests and F tests: "
            f"{listing(lacking)}. Shares of people count them where they can, and `fit()` uses "
            "everyone."
        )
        return [note] if lacking else []

    def _tests_in_words(self) -> str:
        return SHARE_METHODS + (f" {_WITHIN_METHODS}" if self.study.phases else "")

    def _cells(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each cell that has people: words to follow a noun, and who is in it."""
        design = self.model.design
        for cell in np.unique(design.unit_cell):
            levels = design.cell_in_words(cell)
            yield f" with {levels}" if levels else "", design.unit_cell == cell


def tally(names: list[str], chosen: np.ndarray) -> str:
    """Such as ``glc for 12 of 20 people, 1dx for 7 and guess for 1``."""
    counts = np.bincount(chosen, minlength=len(names))
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    parts = [f"{names[place]} for {counts[place]}" for place in order]
    parts[0] += f" of {len(chosen)} {'people' if len(chosen) > 1 else 'person'}"
    return joined_by_and(parts)
