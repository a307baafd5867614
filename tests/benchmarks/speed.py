"""Seconds from the start of a process to each feature's result, on a small and a large study.

python -m tests.benchmarks.speed [CASE ...] [--only TEXT ...] [--runs N] [--plain SCRIPT]

Run it on a quiet machine. Nothing is timed before it is compiled. To add a model, add a `Case`.
The case `alternatives` sets other programs beside ours. Its rows are plain, jags, psytrack and
evolution, and the first needs a SCRIPT with RulEx-J as a PyMC user would write it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import bayes_judgment as bj
from tests.benchmarks import alternatives

FIRST_SEED = 9100
ROOT = Path(__file__).resolve().parents[2]
START = "import bayes_judgment as bj; from bayes_judgment.studies.study_file import read_study"


def with_model(code):
    return ["-c", f"{START}; model = read_study('study.toml').model(); {code}; print('done')"]


def with_saved_fit(code):
    return ["-c", f"{START}; fit = bj.load('bayes/fit.nc'); {code}; print('done')"]


def command_line(method):
    options = ["--method", method, "--out", method, "--overwrite", "--seed", "{seed}"]
    return ["-m", "bayes_judgment", "fit", "study.toml", *options]


SAVES_THE_FIT = "Command line, Bayesian, with all files"
#: Python's arguments for each row. The rows after `SAVES_THE_FIT` begin by loading its fit.
FEATURES = {
    "Read and check the data": with_model("str(model)"),
    "`fit_mle()` and its answer": with_model("str(model.fit_mle())"),
    "`fit()` with Bayes factors, and its answer": with_model("str(model.fit(random_seed={seed}))"),
    "Command line, classical, with all files": command_line("mle"),
    SAVES_THE_FIT: command_line("bayes"),
    "Load": with_saved_fit("fit.conditions()"),
    "Load and save": with_saved_fit("fit.save('again.nc')"),
    "Load and `az.loo`": with_saved_fit("import arviz; arviz.loo(fit.idata)"),
    "Load and all plots": with_saved_fit("[x.draw().savefig('plot.png') for x in fit.plots()]"),
    "Load and report": with_saved_fit("fit.report('report.html')"),
}


@dataclass(frozen=True)
class Case:
    """`write(size)` puts data in the current folder, and returns the study file's settings."""

    write: Callable[[int], dict]
    sizes: tuple[int, ...]
    unit: str
    own_features: dict[str, list[str]] = field(default_factory=dict)


def judgments(people):
    alpha = {"exemplar": 0.4, "rule": 0.7}
    study = bj.simulate_judgments(people=people // 2, alpha=alpha, random_seed=FIRST_SEED)
    study.trials.to_csv("trials.csv", index=False)
    study.exemplars.to_csv("exemplars.csv", index=False)
    columns = {name: name for name in ("participant", "judgment", "criterion")}
    files = {"data": "trials.csv", "exemplars": "exemplars.csv"}
    cues = [f"cue{number}" for number in range(1, 5)]
    return {"model": "rulexj", **files, **columns, "cues": cues, "alpha": "condition"}


def categorizations(model, people=10, trials=300):
    stages = [
        bj.Stage("biased_guess"),
        bj.Stage("1dx", (trials // 8, trials // 4)),
        bj.Stage("glc", (trials // 2, 3 * trials // 4)),
    ]
    sizes = {"participants": people // 2, "trials": trials}
    plans = dict.fromkeys("ab", stages)
    data, _ = bj.simulate_categorization(plans, **sizes, lapse=0.2, random_seed=FIRST_SEED)
    data.to_csv("trials.csv", index=False)
    columns = {name: name for name in ("participant", "trial", "response", "category")}
    own = {"by": "condition", "block": 100} if model == "dbm" else {"switching": "condition"}
    return {"model": model, "data": "trials.csv", "dimensions": ["x", "y"], **columns, **own}


RECOVERY = {"`recovery()`": with_model("str(model.recovery(random_seed={seed}))")}
CASES = {
    **{
        f"{model}-{unit}": Case(
            lambda size, model=model, unit=unit: categorizations(model, **{unit: size}),
            sizes,
            unit,
            RECOVERY,
        )
        for model in ("dbm", "idbm")
        for unit, sizes in {"people": (10, 100), "trials": (300, 3000)}.items()
    },
    "rulexj": Case(
        judgments,
        sizes=(60, 600),
        unit="people",
        own_features={
            "`fit_mle()` and `cross_validate()`": with_model("model.fit_mle().cross_validate()"),
            "Load and `cross_validate(folds=4)`": with_saved_fit("fit.cross_validate(folds=4)"),
        },
    ),
}


def seconds(arguments, seed=FIRST_SEED):
    """To the end of the process's output, which leaves out the interpreter's own shutting down."""
    command = [sys.executable, "-u", *(each.replace("{seed}", str(seed)) for each in arguments)]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "MPLBACKEND": "agg"}
    started = finished = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        for _ in process.stdout:
            finished = time.perf_counter()
    assert process.returncode == 0, command
    return finished - started


def column(case, size, features, runs):
    """Each feature's median time, and the saved fit's size."""
    settings = case.write(size)
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    Path("study.toml").write_text("".join(lines))
    found, is_first = {}, size == case.sizes[0]
    for name, arguments in features.items():
        if "bayes/fit.nc" in arguments[-1] and not Path("bayes").exists():
            seconds(FEATURES[SAVES_THE_FIT])
        if is_first:  # compiles what this feature needs
            seconds(arguments)
        found[name] = median(seconds(arguments, FIRST_SEED + run) for run in range(runs))
        print(f"{size} {case.unit}, {name}: {found[name]:.1f}", file=sys.stderr, flush=True)
    saved = Path("bayes/fit.nc")
    return found | ({"The saved fit, in MB": saved.stat().st_size / 1e6} if saved.exists() else {})


def table(name, only, runs):
    case, columns = CASES[name], []
    features = {
        row: arguments
        for row, arguments in (FEATURES | case.own_features).items()
        if not only or any(text in row for text in only)
    }
    for size in case.sizes:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            columns.append(column(case, size, features, runs))
            os.chdir(ROOT)
    print("|", " | ".join([name, *(f"{size} {case.unit}" for size in case.sizes), "Ratio"]), "|")
    print("|---" * (len(columns) + 2) + "|")
    for row in columns[0]:
        numbers = [*(each[row] for each in columns), columns[-1][row] / columns[0][row]]
        print("|", " | ".join([row, *(f"{each:.1f}" for each in numbers)]), "|")


def start_up():
    bare, with_help = (
        median(seconds(arguments) for _ in range(11))
        for arguments in (["-c", "print()"], ["-m", "bayes_judgment", "--help"])
    )
    print(f"--help: {with_help:.2f} s, {with_help / bare:.1f} times a bare interpreter\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "cases", nargs="*", help=f"of {', '.join(CASES)}, alternatives; by default all"
    )
    parser.add_argument("--only", nargs="+", default=[], help="the rows that hold these texts")
    parser.add_argument("--runs", type=int, default=1, help="each with a seed of its own")
    parser.add_argument("--plain", type=lambda path: Path(path).resolve(), metavar="SCRIPT")
    given = parser.parse_args()
    start_up()
    for each in given.cases or [*CASES, "alternatives"]:
        if each in CASES:
            table(each, given.only, given.runs)
        else:
            alternatives.table(given.plain, given.only)
