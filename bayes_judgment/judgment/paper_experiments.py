"""Simulated stand-ins for the three experiments of Bröder, Gräf & Kieslich (2017)."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data import check_names
from bayes_judgment.judgment.simulation import simulate_judgments
from bayes_judgment.judgment.tasks import PAPER_CUES, paper_design, paper_task

_INSTRUCTION = {"instruction": ["rule", "exemplar"]}
# Group sizes and mean α are the paper's, from its test phases. The noise is our choice.
_EXPERIMENTS: dict[str, dict[str, Any]] = {
    "1A": {
        "between": _INSTRUCTION | {"material": ["patients", "bugs"]},
        "people": 31,
        "alpha": {
            ("rule", "patients"): 0.87,
            ("exemplar", "patients"): 0.67,
            ("rule", "bugs"): 0.76,
            ("exemplar", "bugs"): 0.76,
        },
    },
    "1B": {"between": _INSTRUCTION, "people": 30, "alpha": {"rule": 0.60, "exemplar": 0.39}},
    "2": {
        "between": {"pictures": ["without", "with"]},
        "people": 30,
        "alpha": {"without": 0.79, "with": 0.59},
    },
}
_TRAINING_BLOCKS = (6, 7, 8)
_DRAWS = 20  # judgments of each pattern: enough for training, test and every pair that shows it


@dataclass(frozen=True)
class PaperExperiment:
    """Simulated judgments, paired choices, and each person's true parameters."""

    trials: pd.DataFrame
    choices: pd.DataFrame
    truth: pd.DataFrame


def simulate_paper_experiment(
    name: str, *, people: int | None = None, sigma: float = 5.0, random_seed: int | None = None
) -> PaperExperiment:
    """Experiment "1A", "1B" or "2": the last three training blocks, 60 choices and the test.

    People keep their parameters throughout, and choose the option that they judge higher. In
    Experiment 2, training also shows the two extreme patterns, with `feedback` = "no".
    """
    check_names([name], _EXPERIMENTS, "experiment")
    settings = dict(_EXPERIMENTS[name])
    settings["people"] = people or settings["people"]
    rng = np.random.default_rng(random_seed)
    simulation = simulate_judgments(
        paper_task(), sigma=sigma, repeats=_DRAWS, scale=(0, 100), random_seed=rng, **settings
    )
    design, labels = paper_design(), simulation.truth[["participant", *simulation.factors]]
    judgments = simulation.trials["judgment"].to_numpy(int).reshape(len(labels), _DRAWS, 16)
    stimuli = design[[*PAPER_CUES, "criterion"]]

    def judge(patterns: np.ndarray) -> np.ndarray:
        """A fresh judgment for each showing of a pattern, shaped (person, showing)."""
        return judgments[:, pd.Series(patterns).groupby(patterns).cumcount(), patterns]

    shown = paper_task("training_with_extremes" if name == "2" else "training").probes.index
    blocks = [("train", block, pattern) for block in _TRAINING_BLOCKS for pattern in shown]
    rows = pd.DataFrame([*blocks, *(("test", 1, p) for p in design.index)])
    rows.columns = ["phase", "block", "pattern"]
    patterns = rows.pop("pattern").to_numpy()
    taught = (rows["phase"] == "train") & design["training"].to_numpy()[patterns]
    rows["feedback"] = np.where(taught, "yes", "no")
    rows = rows.join(stimuli.iloc[patterns].reset_index(drop=True))

    new = design["decision"] & ~design["training"]
    pairs = np.array(
        [p for use in (design["decision"], new) for p in combinations(use[use].index, 2)]
    )
    pairs = rng.permuted(pairs, axis=1)
    options = [
        design[list(PAPER_CUES)].iloc[side].reset_index(drop=True).add_suffix(suffix)
        for side, suffix in zip(pairs.T, ("_first", "_second"), strict=True)
    ]
    values = judge(np.concatenate([patterns, *pairs.T]))
    answers, first, second = np.split(values, [len(patterns), len(patterns) + len(pairs)], axis=1)
    prefers_first = first - second + rng.uniform(-0.5, 0.5, first.shape) > 0
    return PaperExperiment(
        labels.merge(rows, how="cross").assign(judgment=answers.ravel()),
        labels.merge(options[0].join(options[1]), how="cross").assign(
            choice=np.where(prefers_first.ravel(), "first", "second")
        ),
        simulation.truth,
    )
