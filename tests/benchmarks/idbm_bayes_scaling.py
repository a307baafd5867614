"""How Bayesian iDBM's time, memory and precision change with ten times the people or trials.

python -m tests.benchmarks.idbm_bayes_scaling [PEOPLE]

Each size runs in its own process, with default settings. Times are of `fit()` after its imports,
with the model's compilation.
"""

import resource
import subprocess
import sys
import time

import bayes_judgment as bj
import bayes_judgment.switching.bayes.fitting  # noqa: F401
from tests.benchmarks.idbm_bayes_recovery import COLUMNS, score


def run(people, trials):
    stages = [
        bj.Stage("biased_guess"),
        bj.Stage("1dx", (trials // 8, trials // 4)),
        bj.Stage("glc", (trials // 2, 3 * trials // 4)),
    ]
    data, truth = bj.simulate_categorization(
        dict.fromkeys("ab", stages),
        participants=people // 2,
        trials=trials,
        lapse=0.2,
        random_seed=6000,
    )
    model = bj.IDBM(data, switching="condition", **COLUMNS)
    start = time.process_time()
    fit = model.fit(random_seed=1, progressbar=False)
    seconds = time.process_time() - start
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    facts = {key: fit.diagnostics()[key] for key in ("converged", "bins", "draws")}
    print(f"{people} x {trials}: {seconds:.0f} CPU s, {gigabytes:.1f} GB", score(fit, truth), facts)


def main(people=20):
    people = int(people)
    for size in (people, 600), (people, 2400), (people, 6000), (10 * people, 600):
        call = f"from tests.benchmarks.idbm_bayes_scaling import run; run{size}"
        subprocess.run([sys.executable, "-c", call], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
