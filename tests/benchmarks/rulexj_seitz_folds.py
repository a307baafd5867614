"""Tied-attention least squares against the stored fits of Seitz et al. (2025).

Every person is refitted 16 times, each time without one stimulus, under the authors' bounds.
Run: BAYES_JUDGMENT_DATA=... python -m tests.benchmarks.rulexj_seitz_folds
"""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd

import bayes_judgment as bj

BOUNDS = {"alpha": (0, 1), "w0": (-10, 10), "w": (0, 10), "sigma": (0, 10)}
THEIR_NAMES = {"rulex_j": "rulexj", "sim": "exemplar", "rule": "rule"}


def compare(folder, stimuli=None):
    """One row per person, left-out stimulus and model, with their fit beside ours."""
    stored = pd.concat(map(pd.read_csv, sorted(folder.glob("experiment*-fits.csv"))))
    stored = stored.pivot(index=["subj", "oos", "model"], columns="var", values="val").reset_index()
    theirs = pd.DataFrame(
        {
            "participant": stored["subj"].astype(str),
            "stimulus": stored["oos"],
            "model": stored["model"].map(THEIR_NAMES),
            "their_alpha": 1 - stored["alpha"],
            "their_ll": stored["ll_train"],
        }
    )
    trials = pd.concat(map(pd.read_csv, sorted(folder.glob("experiment*-behavioral.csv"))))
    ours = []
    for stimulus in stimuli or theirs["stimulus"].unique():
        fit = bj.RulExJ(
            trials[trials["var"] == "crit"],
            participant="subj",
            cues=["x1", "x2"],
            judgment="resp",
            criterion="value",
            exemplars={"phase": "train"},
            keep={"phase": "test"},
            drop={"stim": int(stimulus)},
            missing=[-1],
            attention="tied",
        ).fit_mle(bounds=BOUNDS, progressbar=False)
        for model in THEIR_NAMES.values():
            ours.append(fit.participants(model).assign(stimulus=stimulus, model=model))
    both = pd.concat(ours).merge(theirs)
    return both.assign(gain=-both["nll"] - both["their_ll"])


def main():
    start = time.process_time()
    both = compare(Path(os.environ["BAYES_JUDGMENT_DATA"]) / "seitz2025")
    print(f"{time.process_time() - start:.1f} CPU seconds")
    for model, rows in both.groupby("model"):
        print(
            f"{model}: {len(rows)} folds, {(rows['gain'] < -0.01).sum()} worse and "
            f"{(rows['gain'] > 0.01).sum()} better by over 0.01; "
            f"lowest gain {rows['gain'].min():.1e}"
        )
    agree = both[(both["model"] == "rulexj") & (both["gain"].abs() <= 0.01)]
    identified = agree[agree["alpha_identified"]]
    apart = np.abs(identified["alpha"] - identified["their_alpha"])
    print(f"Likelihoods agree in {len(agree)} folds; alpha is identified in {len(identified)}.")
    print(f"Alpha differs by at most {apart.max():.4f}, and by over 0.01 in {sum(apart > 0.01)}.")
    columns = ["participant", "stimulus", "alpha", "their_alpha", "gain"]
    print(identified.loc[apart > 0.01, columns].to_string(index=False))
    if (both["gain"] < -0.01).any():
        raise SystemExit("Some fits are worse than the stored ones.")


if __name__ == "__main__":
    main()
