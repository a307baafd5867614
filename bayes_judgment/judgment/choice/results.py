"""The results of the Bayesian comparison of processes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data import listing
from bayes_judgment.inference.columns import beside, leading
from bayes_judgment.inference.formula import Design
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.choice.shared import ProcessFit
from bayes_judgment.judgment.evidence.classification import DECISIVE
from bayes_judgment.judgment.wording import variant_in_words
from bayes_judgment.results.posterior import (
    BayesFit,
    conditions_table,
    effects_table,
    evidence_in_words,
)

# A log evidence is too rough past this error, unless it lies this far below the person's best.
_ROUGH, _OUT_OF_REACH = 0.3, 8.0


@dataclass(eq=False, repr=False)
class BayesProcessFit(BayesFit, ProcessFit):
    """Each person's probability of each process, and the processes' frequencies."""

    log_evidence: np.ndarray  # (unit, process)
    log_evidence_error: np.ndarray
    weights_stretch: float  # the factor on the prior SD of a rule's weights

    @property
    def pymc_model(self) -> Any:
        """The PyMC model of the frequencies. People's evidence enters it as a `Potential`."""
        from bayes_judgment.judgment.choice.frequencies import frequency_model

        return frequency_model(self.model.specification, self._names, self.log_evidence)

    @cached_property
    def _support(self) -> Floats:
        return self.pooled("probability").mean(axis=0)

    @property
    def _main_design(self) -> Design:
        return self._study.designs["alpha"]

    def models(self) -> pd.DataFrame:
        """A row for each person and process: its `probability`, given the group's frequencies.

        `log_evidence` is that of the person's own judgments.
        """
        best = self._support.argmax(axis=1)[:, None] == np.arange(len(self._names))
        columns = {"probability": self._support, "best": best, "log_evidence": self.log_evidence}
        return self._by_model(columns | {"log_evidence_error": self.log_evidence_error})

    def participants(self) -> pd.DataFrame:
        """Each person's most probable `model`, its `probability`, and `p_<process>`."""
        support, names = self._support, self._names
        best = {
            "model": np.array(names)[support.argmax(axis=1)],
            "probability": support.max(axis=1),
        }
        chances = pd.DataFrame(support, columns=names).add_prefix("p_")
        trials = {"n": np.bincount(self._study.trial_unit)}
        return self.flagged(beside(leading(self._study.units), best, chances, trials))

    def conditions(self, level: float = 0.95) -> pd.DataFrame:
        """Each process's frequency in the population of each cell of the formula."""
        design, draws = self._study.designs["alpha"], self.pooled("frequency")
        tables = [
            conditions_table(x, design, draws[:, at], level) for at, x in enumerate(self._names)
        ]
        return self.flagged(pd.concat(tables, ignore_index=True))

    def effects(self, level: float = 0.95) -> pd.DataFrame:
        """Differences between those frequencies. The Bayes factors are in `terms`."""
        design = self._study.designs["alpha"]
        draws = (
            self.pooled("frequency_effect")
            if design.contrasts
            else np.empty((1, len(self._names), 0))
        )
        tables = [
            effects_table(name, design, draws[:, at], level, self.evidence[:0])
            for at, name in enumerate(self._names)
        ]
        return self.flagged(pd.concat(tables, ignore_index=True))

    def _make_tables(self) -> dict[str, pd.DataFrame]:
        tables = {"conditions": self.conditions()}
        if self._study.designs["alpha"].terms:
            tables |= {"effects": self.effects(), "terms": self.terms()}
        return tables | {"participants": self.participants(), "models": self.models()}

    def cautions(self) -> list[str]:
        """People whose evidence could not be computed precisely enough."""
        matters = self.log_evidence > self.log_evidence.max(axis=1, keepdims=True) - _OUT_OF_REACH
        is_rough = matters & (self.log_evidence_error > _ROUGH)
        people = self._study.units["participant"][is_rough.any(axis=1)].unique()
        return [
            f"The evidence for {listing(np.array(self._names)[is_rough.any(axis=0)].tolist())} is "
            f"imprecise for {listing(people)}, and may be too low: see models()."
        ] * bool(len(people))

    def answer(self) -> list[str]:
        """The result in words."""
        sentences = [f"The most probable process is {self._counts_in_words()}."]
        if unsure := (self._support.max(axis=1) < DECISIVE).sum():
            sentences[0] += f" For {unsure} of them its probability is below {DECISIVE:g}."
        for test in self.evidence[self.evidence["kind"] == "term"].itertuples():
            words = evidence_in_words(test.bf10, test.bf10_is_bound)
            sentences.append(f"Effect of {test.label} on the processes' frequencies: {words}.")
        return sentences

    def captions(self) -> dict[str, str]:
        """How to read each table."""
        return {
            "conditions": "Each process's frequency in the population, with its 95% interval.",
            "effects": "Differences between those frequencies. Their Bayes factor is under terms.",
            "terms": "Bayes factors against a term leaving every frequency as it is.",
            "participants": "Each person's most probable process, and the probability of each.",
            "models": "log_evidence is that of a person's own judgments. probability also takes "
            "the frequencies in their condition into account.",
        }

    def methods(self) -> str:
        """A paragraph for a paper's methods section."""
        priors = "; ".join(f"{x} ~ {prior}" for x, prior in self.model.priors_in_use().items())
        weights = (
            "The prior of a person's weights was learned by empirical Bayes: its centre from the "
            f"exemplars and the other participants, and a factor of {self.weights_stretch:.2f} on "
            "its SD, which applied to the weights times alpha. "
        ) * bool({"rule", "blend", "mixture"} & set(self._names))
        candidates, variant = self.model.candidates, self.model.variant
        parts = "; ".join(variant_in_words(self._study, variant, candidates.remembers))
        parts += ", in the processes that have exemplars" * variant.retrieval
        ways = {
            "adaptive importance sampling" if candidates.is_sampled(x, variant) else "quadrature"
            for x in self._names
        }
        return (
            f"{self._processes_in_words()} In these models, {parts}. Each person's parameters were "
            f"integrated out by {' or '.join(sorted(ways))}. The processes' frequencies "
            f"followed a multinomial logistic regression ({self._main_design.text}). With cues and "
            f"judgments standardised, the priors were: {priors}. {weights}{self.sampler_in_words()}"
        )

    def references(self) -> list[str]:
        """The works that `methods` cites."""
        return sorted([*ProcessFit.references(self), *BayesFit.references(self)])

    def notes(self) -> list[str]:
        """What a reader should know before trusting the answer."""
        note = "A person's cells count as independent, as if a new person had done each."
        return [*super().notes(), *[note] * bool(self._study.within)]
