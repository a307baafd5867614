"""This checkout beside another, such as release 0.1.0's: whole processes, and their posteriors.

python -m tests.benchmarks.against_release speed OTHER_CHECKOUT [STUDY ...]
python -m tests.benchmarks.against_release agreement OTHER_CHECKOUT

Run `speed` on a quiet machine.
"""

import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bayes_judgment as bj

HERE = Path(__file__).resolve()
FIRST_SEED = 9500
SEEDS = {"paper": 5, "seitz": 15, "food": 2, "edmunds": 3}
FIRST_RUNS = {"paper": 1, "seitz": 1, "food": 1, "edmunds": 3}  # more where the two are close
CUES = {f"cue{number}": f"c{number}" for number in range(1, 5)}


def food(**settings):
    folder = Path(os.environ["BAYES_JUDGMENT_DATA"]) / "estimation"
    items = pd.read_csv(folder / "food-items.csv", sep=";", decimal=",")
    cues = list(items.filter(regex=r"^V\d+$"))
    wide = pd.read_csv(folder / "food-judgments.csv")
    wide = wide.merge(items[["ID", *cues]], left_on="ID_item", right_on="ID")
    people, learned = list(wide.filter(regex=r"^p\d+$")), wide["training"] == 1
    trials = wide[~learned].melt(["crit", *cues], people, "id", "judgment")
    columns = {"participant": "id", "cues": cues, "judgment": "judgment", "criterion": "crit"}
    exemplars = wide[learned][[*cues, "crit"]]
    return bj.RulExJ(trials, **columns, exemplars=exemplars, noise="student", **settings)


def model(study, **settings):
    if study == "paper":
        columns = {"cues": list(CUES.values()), "judgment": "judgment", "criterion": "criterion"}
        files = {"data": "trials.csv", "exemplars": "exemplars.csv"}
        return bj.RulExJ(**files, participant="id", **columns, alpha="group", **settings)
    named = {"seitz": "seitz2025", "edmunds": "edmunds2019"}
    return bj.datasets.get(named[study]).model(**settings) if study in named else food(**settings)


def write_paper_design():
    study = bj.simulate_judgments(alpha={"exemplar": 0.4, "rule": 0.7}, random_seed=FIRST_SEED)
    names = CUES | {"participant": "id", "condition": "group"}
    study.trials.rename(columns=names).to_csv("trials.csv", index=False)
    study.exemplars.rename(columns=names).to_csv("exemplars.csv", index=False)


def seconds(checkout, *arguments):
    """To the process's first line of output. Each checkout has caches of its own."""
    cache = Path(f"cache-{Path(checkout).name}").resolve()
    settings = {"NUMBA_CACHE_DIR": str(cache), "PYTENSOR_FLAGS": f"base_compiledir={cache}"}
    environment = os.environ | settings | {"PYTHONPATH": str(checkout)}
    started, command = time.perf_counter(), [sys.executable, "-u", *map(str, arguments)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if "mean" in line)
        elapsed = time.perf_counter() - started
        process.stdout.read()
    assert process.returncode == 0
    return round(elapsed, 1)


def speed(other, studies=()):
    """Each study's first runs have nothing compiled."""
    write_paper_design()
    for study in studies or SEEDS:
        first, runs = FIRST_RUNS[study], []
        for run in range(first + SEEDS[study]):
            for cache in Path().glob("cache-*") if run < first else ():
                shutil.rmtree(cache)
            checkouts = HERE.parents[2], other
            runs.append([seconds(x, HERE, "fit", study, FIRST_SEED + run) for x in checkouts])
        for name, times in (("first run", runs[:first]), ("once compiled", runs[first:])):
            ours, theirs = np.median(times, axis=0)
            print(
                f"{study}, {name}: a median of {ours:.1f} s against {theirs:.1f} s, "
                f"ratio {ours / theirs:.2f};",
                np.transpose(times).tolist(),
                flush=True,
            )


def keep_posteriors(path):
    from tests.benchmarks.rulexj_variants import FIRST_SEED as first
    from tests.benchmarks.rulexj_variants import PEOPLE, VARIANTS

    fits = {}
    for seed, (name, (simulated, fitted)) in enumerate(VARIANTS.items(), start=first):
        settings = {"people": PEOPLE, "repeats": 3, "sigma": 5.0, "random_seed": seed} | simulated
        fits[name] = bj.simulate_judgments(**settings).model(**fitted).fit(random_seed=seed)
    # Release 0.1.0 has no limit on the rule, on which the food study presses.
    unlimited = {} if bj.__version__ == "0.1.0" else {"rule_limit": None}
    for name in ("paper", "seitz", "food"):
        fits[name] = model(name, **unlimited).fit(random_seed=FIRST_SEED)
    draws = {name: fit.idata["posterior"].to_dataset() for name, fit in fits.items()}
    Path(path).write_bytes(pickle.dumps(draws))


def gaps(ours, theirs):
    """Between medians and interval ends: in Monte Carlo errors, and in posterior SDs."""
    from arviz_stats.base import array_stats

    errors, sds = [], []
    for name in theirs:
        pair = [
            np.moveaxis(np.reshape(x[name], (*x[name].shape[:2], -1)), -1, 0)
            for x in (ours, theirs)
        ]
        for share in (0.025, 0.5, 0.975):
            gap = np.subtract(*(np.quantile(x, share, axis=(1, 2)) for x in pair))
            noise = np.hypot(*(array_stats.mcse(x, method="quantile", prob=share) for x in pair))
            errors += list(gap / noise)
            sds += list(gap / pair[1].std(axis=(1, 2))) if share == 0.5 else []
    found = {"quantiles": len(errors), "RMS in errors": np.sqrt(np.mean(np.square(errors)))}
    return found | {"largest": np.abs(errors).max(), "medians, in SDs": np.abs(sds).max()}


def agreement(other):
    write_paper_design()
    posteriors = []
    for checkout in (HERE.parents[2], other):
        seconds(checkout, HERE, "keep", "draws.pickle")
        posteriors.append(pickle.loads(Path("draws.pickle").read_bytes()))
    for name in posteriors[1]:
        pair = ({key: x.to_numpy() for key, x in each[name].items()} for each in posteriors)
        print(name, json.dumps(pd.Series(gaps(*pair)).round(2).to_dict()))


if __name__ == "__main__":
    task, *given = sys.argv[1:]
    if task == "fit":
        print(model(given[0]).fit(random_seed=int(given[1])).conditions().head(1)[["mean"]])
    elif task == "keep":
        keep_posteriors(*given)
        print("mean")
    else:
        paths = [Path(each).resolve() for each in given if each not in SEEDS]
        studies = [each for each in given if each in SEEDS]
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            {"speed": partial(speed, studies=studies), "agreement": agreement}[task](*paths)
            os.chdir(HERE.parent)
