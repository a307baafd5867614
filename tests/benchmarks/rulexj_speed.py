"""Whole processes, from their start to the table: the Seitz study, and 60 and 600 people.

python -m tests.benchmarks.rulexj_speed [seitz] [scaling]

Run it on a quiet machine. The cold start has empty Numba and PyTensor caches.
"""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

FIRST_SEED = 9100
DATA_SETS = 20
PROGRAM = """
import resource
import bayes_judgment as bj
fit = {model}.fit(random_seed={seed})
means, checks = fit.conditions(parameters="alpha")["mean"].round(3).tolist(), fit.diagnostics()
fit.effects()
print(
    f"alpha {{means}}, R-hat {{checks['max_rhat']:.4f}}, ESS {{checks['min_ess']:.0f}},",
    f"{{checks['divergences']}} divergences, {{checks['draws']}} draws,",
    f"{{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f}} GB",
    flush=True,
)
"""
SEITZ = "bj.datasets.get('seitz2025').model()"
SIMULATED = "bj.simulate_judgments(people={}, alpha=dict(a=0.4, b=0.7), random_seed={}).model()"


def timed(label, model, seed, **environment):
    command = [sys.executable, "-c", PROGRAM.format(model=model, seed=seed)]
    started = time.perf_counter()
    with subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, text=True
    ) as process:
        output, seconds = process.stdout.readline(), time.perf_counter() - started
    assert process.returncode == 0
    to_exit = time.perf_counter() - started
    print(f"{label}: {seconds:.1f} s ({to_exit:.1f} to the exit), {output.strip()}", flush=True)
    return seconds


def seitz():
    with tempfile.TemporaryDirectory() as cache:
        caches = {"NUMBA_CACHE_DIR": cache, "PYTENSOR_FLAGS": f"base_compiledir={cache}"}
        timed("Seitz, cold", SEITZ, FIRST_SEED, **caches)
        for seed in range(FIRST_SEED, FIRST_SEED + 5):
            timed(f"Seitz, seed {seed}", SEITZ, seed, **caches)


def scaling():
    timed("60 people, first run", SIMULATED.format(30, FIRST_SEED), FIRST_SEED)
    seeds = range(FIRST_SEED + 1, FIRST_SEED + 1 + DATA_SETS)
    few = median(timed("60 people", SIMULATED.format(30, seed), seed) for seed in seeds)
    timed("600 people, first run", SIMULATED.format(300, FIRST_SEED), FIRST_SEED)
    many = max(timed("600 people", SIMULATED.format(300, seed), seed) for seed in seeds[:2])
    print(f"Ten times the people take at most {many / few:.1f} times the median time.")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["seitz", "scaling"]:
        {"seitz": seitz, "scaling": scaling}[part]()
