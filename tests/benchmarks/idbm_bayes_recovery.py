"""How often Bayesian iDBM recovers simulated people's strategies and switch trials.

python -m tests.benchmarks.idbm_bayes_recovery [CELL ...]
"""

import sys
import time
import warnings

import numpy as np

import bayes_judgment as bj
from bayes_judgment.switching.scenarios import PAPER_SCENARIOS

PAPER_STRATEGIES = ["biased_guess", "1dx", "1dy", "glc"]
COLUMNS = {"participant": "participant", "dimensions": ["x", "y"], "response": "response"}
PEOPLE = 40
QUIET = {"progressbar": False, "predictive": False}
SEQUENCES = [
    ["biased_guess", "1dx", "glc"],
    ["biased_guess", "1dy", "glc"],
    ["biased_guess", "1dx", "1dy"],
    ["biased_guess", "glc"],
    ["biased_guess", "1dx"],
    ["1dx", "glc"],
    ["1dy", "1dx"],
    ["glc", "1dx"],
    ["1dx"],
    ["glc"],
]


def mixed(index, rng):
    names = SEQUENCES[index % len(SEQUENCES)]
    starts = [1, (150, 450)] if len(names) == 2 else [1, (60, 200), (300, 500)]
    return [bj.Stage(name, start) for name, start in zip(names, starts, strict=False)]


def steady(index, rng):
    """A fifth of these people press one key on 90 to 100% of trials."""
    if index % 5 == 0:
        share = np.linspace(0.9, 1, PEOPLE // 5)[index // 5]
        return [bj.Stage("biased_guess", 1, {"p_a": share if index % 2 else 1 - share}, lapse=0)]
    return [bj.Stage(PAPER_STRATEGIES[index % 5 - 1])]


CELLS = {
    **{f"optimal-{n}": (PAPER_SCENARIOS["optimal"], n / 100) for n in (0, 20, 40, 60)},
    **{f"suboptimal-{n}": (PAPER_SCENARIOS["suboptimal"], n / 100) for n in (0, 20, 40)},
    **{f"{name}-20": (PAPER_SCENARIOS[name], 0.2) for name in ("1dx_1dy", "glc_glc")},
    "mixed-20": (mixed, 0.2),
    "steady-20": (steady, 0.2),
}


def score(fit, truth):
    """Switch trials are scored for the people whose whole sequence is recovered."""
    true = truth.groupby("participant")["strategy"].agg(" > ".join)
    found = fit.participants().set_index("participant")["sequence"][true.index]
    right = true.index[true == found]
    segments = fit.segments().query("participant in @right and first_trial > 1")
    switches = truth.query("participant in @right and first_trial > 1")["first_trial"].to_numpy()
    result = {"recovered": len(right) / len(true)}
    if len(switches):
        result["median_error"] = np.median(np.abs(segments["first_trial"] - switches))
        low, high = segments["first_trial_low"], segments["first_trial_high"]
        result["coverage"] = np.mean((low <= switches) & (switches <= high))
    if (never := ~true.str.contains(">")).any():
        result["false_switch"] = found[never].str.contains(">").mean()
    if "p_a" in truth and len(keyed := truth.query("abs(p_a - 0.5) > 0.39")["participant"]):
        result["one_key_guessers"] = (found[keyed] == "biased_guess").mean()
    return {name: round(float(value), 3) for name, value in result.items()}


def main(*cells):
    warnings.simplefilter("ignore", bj.ConvergenceWarning)
    for name in cells or CELLS:
        (stages, lapse), seed = CELLS[name], 17_000 + list(CELLS).index(name)
        data, truth = bj.simulate_categorization(
            stages, participants=PEOPLE, lapse=lapse, random_seed=seed
        )
        start = time.process_time()
        fit = bj.IDBM(data, **COLUMNS).fit(random_seed=seed, cores=1, **QUIET)
        facts = {key: fit.diagnostics()[key] for key in ("converged", "bins", "draws")}
        seconds = round(time.process_time() - start)
        print(name, score(fit, truth), facts, f"{seconds} CPU s", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
