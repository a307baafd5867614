"""Real studies of four categories, phases and days, from a study file to a Bayesian report.

python -m tests.benchmarks.category_studies FOLDER [STUDY ...]

Each runs through the command line, in a process of its own. FOLDER receives the results.
"""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import bayes_judgment as bj
from tests.raw_studies import STUDIES


def as_idbm(name, **settings):
    shared = {key: each for key, each in STUDIES[name].shared.items() if key not in ("block", "by")}
    return replace(STUDIES[name], kind="idbm", shared=shared | settings)


BAYESIAN = {
    "quadrants-idbm": as_idbm("quadrants"),
    "four-categories-idbm": as_idbm(
        "four-categories", switching="condition * phase", changes="phase"
    ),
    "many-days-idbm": as_idbm("many-days", changes="keys"),
    **{
        f"{x}-dbm": STUDIES[x] for x in ("quadrants", "four-categories", "many-days", "cat-unlearn")
    },
}


def share_in_band(fit, windows=24):
    """Of the points of the whole study's learning curve, in the predictive 95% band."""
    sessions = fit.model.sessions
    correct = np.concatenate([each.categories[each.answered] for each in sessions])
    observed = fit.idata["observed_data"]
    window = (observed["observed_trial"].to_numpy() - 1) * windows // fit.study.longest
    hits = (
        np.vstack([observed["response"], fit.pooled("response", "posterior_predictive")]) == correct
    )
    curves = np.array([hits[:, window == each].mean(axis=1) for each in np.unique(window)])
    low, high = np.quantile(curves[:, 1:], [0.025, 0.975], axis=1)
    gap = np.abs(curves[:, 0] - curves[:, 1:].mean(axis=1)).max()
    return np.mean((low <= curves[:, 0]) & (curves[:, 0] <= high)), gap


def main(folder, *names):
    data = Path(os.environ["BAYES_JUDGMENT_DATA"]).resolve()
    for name in names or BAYESIAN:
        (out := Path(folder) / name).mkdir(parents=True, exist_ok=True)
        study, started = BAYESIAN[name].write(data, out), time.perf_counter()
        command = [
            "-m",
            "bayes_judgment",
            "fit",
            study,
            "--out",
            out,
            "--seed",
            "31",
            "--overwrite",
        ]
        child = os.spawnv(os.P_NOWAIT, sys.executable, [sys.executable, *command])
        used = os.wait4(child, 0)[2]
        seconds, fit = time.perf_counter() - started, bj.load(out / "fit.nc")
        inside, gap = share_in_band(fit)
        print(
            f"== {name}: {seconds:.0f} s, {used.ru_utime + used.ru_stime:.0f} CPU s, "
            f"{used.ru_maxrss / 1e6:.1f} GB; converged {fit.converged}; {inside:.0%} of the curve "
            f"in its band, largest gap {gap:.3f}; {fit.misfit()['above_chance'].sum()} guessers "
            f"above chance, {fit.misfit()['missed'].sum()} missed. {fit.diagnostics()}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
