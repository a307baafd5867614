"""Which process each person uses: recovery, calibration, and two real studies.

python -m tests.benchmarks.rulexj_processes recovery | calibration | variants | estimation [SEED]
"""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

import bayes_judgment as bj
from tests.judgment.process_users import SIX, VARIANTS, process_users
from tests.raw_studies import estimation as estimation_study

OPTIONS = {"progressbar": False, "predictive": False}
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


def variants(seed):
    """Six people a process, who attend unequally, recall, and cannot leave the scale."""
    confusion(fitted(np.repeat(SIX, 6), seed, is_varied=True, **VARIANTS))


def others_rule_wins(study):
    """In plain NumPy: whether the others' regression beats a person's best exemplar model."""
    unit, cues = study.trial_unit, study.pattern_cues[study.trial_pattern]
    x, y, learned = np.insert(cues, 0, 1, axis=1), study.trial_judgment, study.exemplar_sets[0]
    distance = np.linalg.norm(cues[:, None] - learned.cues, axis=2)
    by_exemplars = [
        np.bincount(unit, (y - softmax(-rate * distance, axis=1) @ learned.criterion) ** 2)
        for rate in np.geomspace(0.1, 300, 60)
    ]
    by_rule = [
        ((y - x @ np.linalg.lstsq(x[unit != own], y[unit != own])[0])[unit == own] ** 2).sum()
        for own in range(len(study.units))
    ]
    return by_rule < np.min(by_exemplars, axis=0)


def estimation(seed):
    """Izydorczyk & Bröder's five models, beside their own result."""
    data = Path(os.environ["BAYES_JUDGMENT_DATA"])
    authors = pd.read_csv(data / "estimation/authors-best-models.csv")
    shared = {"process": [*AUTHORS.values()], "distance": "euclidean", "cue_scale": "raw"}
    for domain, cues in {"food": 14, "countries": 10}.items():
        study, like_theirs = estimation_study(domain, cues), {"attention": "free", "s_max": 1}
        if domain == "food":  # the countries' judgments lie far from the scale's ends
            like_theirs |= {"noise": "truncated", "scale": (0, 100)}
        build = partial(bj.RulExJ, study.tidy(data), **study.shared, **shared)
        theirs = authors[authors["domain"] == domain].set_index("participant")["model"]
        theirs = theirs.replace(AUTHORS).loc[build().study.ids]
        print(domain, "theirs", theirs.value_counts().to_dict())
        wins = others_rule_wins(build().study)[theirs == "exemplar"]
        print(f"The others' rule fits {wins.sum()} of their {len(wins)} exemplar users better")
        for label, settings in {"equal attention": {}, "their settings": like_theirs}.items():
            fit = build(**settings).fit(random_seed=seed, **OPTIONS)
            ours, cautions = fit.participants()["model"].to_numpy(), fit.cautions()
            counts = pd.Series(ours).value_counts().to_dict()
            print(label, counts, f"same: {(theirs == ours).sum()}", *cautions, flush=True)


if __name__ == "__main__":
    studies = {
        "recovery": recovery,
        "calibration": calibration,
        "estimation": estimation,
        "variants": variants,
    }
    studies[sys.argv[1]](int(sys.argv[2]) if len(sys.argv) > 2 else 100)
