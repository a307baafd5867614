"""Save fits to simulated files that release 0.1.0 misread. Run this with that release."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import bayes_judgment as bj


def sessions(folder):
    """Fixation rows, test before training, and a group called NA."""
    stages = [bj.Stage("1dx"), bj.Stage("glc", 30)]
    data, _ = bj.simulate_categorization(stages, participants=3, trials=60, random_seed=1)
    data = data.round(1).assign(group=data.participant.map({"p1": "a", "p2": "b", "p3": "NA"}))
    fixation = data.assign(screen="fixation", x=None, y=None, response=None)
    rows = pd.concat([fixation, data.assign(screen="response")]).sort_index(kind="stable")
    parts = np.where(rows.trial <= 40, "train", "test")
    for (person, phase), own in rows.groupby(["participant", parts]):
        own.to_csv(folder / f"{person}_{phase}.csv")
    return bj.DBM(
        folder / "{participant}_{phase}.csv",
        participant="participant",
        trial="phase",
        dimensions=["x", "y"],
        response="response",
        keep={"screen": "response"},
        block=40,
        by="group",
        strategies=["1dx", "glc"],
    )


def judgments(folder):
    """A code, thousands taken for decimals, and exemplars matched on a column of the items."""
    study = bj.simulate_judgments(people=3, sigma=2, random_seed=1)
    trials = study.trials.assign(training=0, judgment=study.trials.judgment.astype(int).astype(str))
    trials.loc[[1, 20, 40], "judgment"] = ["-1", "-1", "1.402"]
    trials.to_csv(folder / "trials.csv", sep=";")
    return bj.RulExJ(
        folder / "trials.csv",
        participant="participant",
        cues=study.cues,
        judgment="judgment",
        criterion="criterion",
        exemplars=study.exemplars.assign(training=[0] * 5 + [1] * 3),
        keep={"training": 0},
    )


if __name__ == "__main__":
    for build in (sessions, judgments):
        with tempfile.TemporaryDirectory() as scratch:
            fit = build(Path(scratch)).fit_mle()
        path = fit.save(Path(__file__).with_name(f"format1-{build.__name__}.nc"))
        fit.participants().to_csv(path.with_suffix(".csv"), index=False, float_format="%.8g")
