"""Judgment tasks to simulate or to check: the paper's Table 1, or any other stimuli."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError
from bayes_judgment.judgment.array_math import Floats

PAPER_CUES = ("cue1", "cue2", "cue3", "cue4")
_PAPER_NOISE, _PAPER_SPAN = 7.0, 47.0
_FEWEST_STEPS = 20


@dataclass(frozen=True)
class Task:
    """The probes that people judge and the exemplars that they learned, with numeric cues.

    `exemplars` holds the cue columns and the criterion; `probes` may lack the criterion. `rule`
    is the intercept and weights that a typical person learns: by default, the least-squares line
    through the exemplars.
    """

    probes: pd.DataFrame
    exemplars: pd.DataFrame
    cues: Sequence[str]
    criterion: str = "criterion"
    rule: Sequence[float] | None = None

    def __post_init__(self) -> None:
        needed = {"probes": list(self.cues), "exemplars": [*self.cues, self.criterion]}
        for name, columns in needed.items():
            table = getattr(self, name)
            for column in columns:
                if column not in table or not pd.api.types.is_numeric_dtype(table[column]):
                    raise DataError(f"The task's {name} need a numeric column {column!r}.")
            if table.empty or table[columns].isna().any(axis=None):
                raise DataError(f"The task's {name} are empty or have missing values.")
        if self.rule is not None and len(self.rule) != len(self.cues) + 1:
            raise DataError("`rule` needs the intercept and then one weight for each cue.")

    def arrays(self) -> tuple[Floats, Floats, Floats]:
        """The probes' cues, the distinct exemplars' cues, and their criterion values."""
        cues = list(self.cues)
        learned = self.exemplars[[*cues, self.criterion]].drop_duplicates().to_numpy(float)
        return self.probes[cues].to_numpy(float), learned[:, :-1], learned[:, -1]

    def typical_rule(self) -> Floats:
        """The intercept, then the weights."""
        if self.rule is not None:
            return np.asarray(self.rule, dtype=float)
        _, cues, criterion = self.arrays()
        centre = cues.mean(axis=0)
        weights = np.linalg.lstsq(cues - centre, criterion - criterion.mean())[0]
        return np.concatenate([[criterion.mean() - centre @ weights], weights])

    def typical_noise(self) -> float:
        """An SD of 7 on the paper's task, and the same share of any other criterion's range."""
        return _PAPER_NOISE * (self._span() / _PAPER_SPAN)

    def typical_step(self) -> float:
        """1, or the largest of 0.1, 0.01 and so on that cuts the criterion's range into 20."""
        return 10.0 ** min(0, math.floor(math.log10(self._span() / _FEWEST_STEPS)))

    def _span(self) -> float:
        return float(np.ptp(self.arrays()[2])) or _PAPER_SPAN


def paper_design() -> pd.DataFrame:
    """Table 1 of Bröder, Gräf & Kieslich (2017): 16 patterns and the phases that show them."""
    design = pd.DataFrame(product((0, 1), repeat=4), columns=list(PAPER_CUES))
    design["criterion"] = 10 + design.to_numpy() @ [25, 20, 15, 13]
    design.insert(0, "pattern", range(1, 17))
    # Patterns 12 and 15 trade values: the two exceptions to the linear rule.
    design.loc[[11, 14], "criterion"] = design.loc[[14, 11], "criterion"].to_numpy()
    design["training"] = design["pattern"].isin([2, 3, 5, 6, 9, 12, 14, 15])
    design["decision"] = design["pattern"].between(4, 13)
    design["test"] = True
    return design


def paper_task(phase: str = "test") -> Task:
    """The paper's task in one phase: "test", "training" or "training_with_extremes"."""
    design = paper_design()
    shown = {
        "test": design["test"],
        "training": design["training"],
        "training_with_extremes": design["training"] | design["pattern"].isin([1, 16]),
    }
    if phase not in shown:
        raise DataError(f"`phase` must be one of {', '.join(shown)}, not {phase!r}.")
    stimuli = design[[*PAPER_CUES, "criterion"]]
    return Task(
        stimuli[shown[phase]], stimuli[design["training"]], PAPER_CUES, rule=(10, 25, 20, 15, 13)
    )


def continuous_task(
    n_cues: int = 10, n_exemplars: int = 12, n_probes: int = 80, random_seed: int | None = None
) -> Task:
    """Random cues from 0 to 10 and a criterion from about 0 to 100 that is partly linear.

    The exemplars are among the probes.
    """
    rng = np.random.default_rng(random_seed)
    cues = [f"cue{number}" for number in range(1, n_cues + 1)]
    values = rng.uniform(0, 10, (max(n_probes, n_exemplars), n_cues)).round(2)
    weights = rng.uniform(0.5, 1.5, n_cues)
    weights *= 15 / (values @ weights).std()
    intercept = 50 - (values @ weights).mean()
    criterion = intercept + values @ weights + rng.normal(0, 8, len(values))
    stimuli = pd.DataFrame(values, columns=cues).assign(criterion=criterion.round())
    return Task(stimuli[:n_probes], stimuli[:n_exemplars], cues, rule=(intercept, *weights))
