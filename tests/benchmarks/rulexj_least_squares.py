"""Least squares beside R's nlminb with 50 starts, and its recovery of noise-free people.

Run: python -m tests.benchmarks.rulexj_least_squares [PEOPLE SEED]. It needs Rscript.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import bayes_judgment as bj
from tests.judgment.helpers import paper_people


def beside_r(people, seed):
    sigma = np.resize([0.0, 2.0, 7.0, 15.0, 30.0], people)
    simulation = paper_people(people, seed, sigma=sigma)
    model = simulation.model()
    options = {"weight_bounds": (0, 100), "cores": 1, "progressbar": False}
    model.fit_mle(**options)  # loads the compiled code

    def seconds():
        fresh = simulation.model()
        start = time.process_time()
        fresh.fit_mle(**options).participants()
        return time.process_time() - start

    ours = np.median([seconds() for _ in range(5)])
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("trials.csv", "exemplars.csv", "results.csv")]
        simulation.trials.to_csv(paths[0])
        simulation.exemplars.to_csv(paths[1])
        subprocess.run(["Rscript", Path(__file__).with_name("rulexj_nlminb.R"), *paths], check=True)
        r = pd.read_csv(paths[2], dtype={"participant": str})
    both = model.fit_mle(**options).participants().merge(r, on="participant", suffixes=("", "_r"))
    margin = 1e-9 + 1e-9 * both["rss"]
    worse = (both["rss"] > both["rss_r"] + margin).sum()
    better = (both["rss"] < both["rss_r"] - 0.01).sum()
    theirs = r["seconds"][0]
    print(f"CPU ms a person: {1000 * ours / people:.3f}, R {1000 * theirs / people:.1f}")
    print(f"{theirs / ours:.0f} times as fast; of {people}: {worse} worse, {better} better by 0.01")
    return worse == 0 and theirs / ours >= 200


def noise_free(people, seed):
    passed = True
    for phase in ("test", "training", "training_with_extremes"):
        simulation = paper_people(people, seed, task=bj.paper_task(phase))
        found = simulation.model().fit_mle(weight_bounds=(0, 100)).participants()
        known = found["alpha_identified"]
        error = (found["alpha"] - simulation.truth["alpha"]).abs()[known]
        share = (error <= 0.01).mean()
        print(
            f"{phase}: {known.sum()} identified, {share:.1%} within 0.01, largest {error.max():.1e}"
        )
        passed &= share >= 0.99
    return passed


if __name__ == "__main__":
    people, seed = map(int, sys.argv[1:] or [1000, 2017])
    if not all([noise_free(people, seed + 1), beside_r(people, seed)]):
        raise SystemExit("A target was missed.")
