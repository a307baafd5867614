"""Which process each person uses: recovery, calibration, and two real studies.

python -m tests.benchmarks.rulexj_processes recovery | calibration | estimation [FIRST_SEED]
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import bayes_judgment as bj
from tests.judgment.process_users import SIX, process_users
from tests.raw_studies import estimation as estimation_study

OPTIONS = {"cores": 1, "progressbar": False, "predictive": False}
AUTHORS = {
    "CAM": "rule",
    "GCM": "exemplar",
    "RULEXJ": "blend",
    "MAPP": "mapping",
    "RGUESS": "guess",
}


def fitted(truth, seed, **settings):
    model = process_users(truth, seed, process=SIX, **settings)
    return model.fit(random_seed=seed, **OPTIONS).participants().assign(truth=truth)


def confusion(people):
    table = pd.crosstab(people["truth"], people["model"]).reindex(columns=SIX, fill_value=0)
    print(
        table.loc[people["truth"].unique()], f"\nRight: {(people.truth == people.model).mean():.1%}"
    )


def recovery(first_seed):
    """Ten people each use the rule, exemplars, an even blend, or guess."""
    truth = np.repeat(["rule", "exemplar", "blend", "guess"], 10)
    studies = [fitted(truth, seed) for seed in range(first_seed, first_seed + 10)]
    confusion(pd.concat(studies, ignore_index=True))
    print("By study:", [float((each.truth == each.model).mean()) for each in studies])


def calibration(first_seed):
    """Eight people a process, with noisier and fewer judgments, so that many are in doubt."""
    settings = {"sigma": 5.0, "repeats": 2, "shares": (0.25, 0.75)}
    seeds = range(first_seed, first_seed + 12)
    people = pd.concat([fitted(np.repeat(SIX, 8), x, **settings) for x in seeds], ignore_index=True)
    confusion(people)
    stated = people[[f"p_{name}" for name in SIX]].to_numpy().ravel()
    pairs = pd.DataFrame({"stated": stated, "true": (people[["truth"]].to_numpy() == SIX).ravel()})
    bins = pairs.groupby(pd.cut(stated, [-1, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1.01]))
    print(bins.mean().assign(n=bins.size()).round(3))


def estimation(seed):
    """Izydorczyk & Bröder's five models, beside their own result."""
    data = Path(os.environ["BAYES_JUDGMENT_DATA"])
    authors = pd.read_csv(data / "estimation/authors-best-models.csv")
    for domain, cues in {"food": 14, "countries": 10}.items():
        study = estimation_study(domain, cues)
        settings = {"process": [*AUTHORS.values()], "distance": "euclidean", "cue_scale": "raw"}
        fit = bj.RulExJ(study.tidy(data), **study.shared, **settings).fit(
            random_seed=seed, **OPTIONS
        )
        theirs = authors[authors["domain"] == domain].set_index("participant")["model"]
        ours = fit.participants().set_index("participant")["model"]
        theirs = theirs.replace(AUTHORS).loc[ours.index].rename("authors")
        print(
            domain,
            pd.crosstab(theirs, ours, margins=True),
            f"Same: {(theirs == ours).sum()}",
            sep="\n",
        )


if __name__ == "__main__":
    studies = {"recovery": recovery, "calibration": calibration, "estimation": estimation}
    studies[sys.argv[1]](int(sys.argv[2]) if len(sys.argv) > 2 else 100)
