"""The table of `speed alternatives`: other programs beside ours, on the same job.

JAGS needs Debian's jags, r-cran-rjags and r-cran-jsonlite, and PsyTrack its package.
"""

import os
import tempfile
import time
from contextlib import suppress
from functools import partial
from statistics import median

import numpy as np

import bayes_judgment as bj
from bayes_judgment.inference.bayes.diagnostics import MIN_ESS, rhat_and_ess
from tests.benchmarks import against_release, dbm_speed
from tests.benchmarks.idbm_bayes_edmunds import PSYTRACK_SETTINGS, PSYTRACK_WEIGHTS, psytrack_data
from tests.benchmarks.rulexj_cases import study
from tests.benchmarks.rulexj_jags import run_jags

SEEDS = range(9200, 9203)
JAGS_ITERATIONS = 6000  # in each of four chains
QUIET = {"cores": 1, "progressbar": False}


def cpu_seconds(task):
    started = time.process_time()
    result = task()
    return time.process_time() - started, result


def plain_pymc(script):
    """The script takes a file of trials and one of exemplars. The first runs only compile."""
    root, ours = against_release.HERE.parents[2], (against_release.HERE, "fit", "paper")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        against_release.write_paper_design()
        runs = [
            (
                against_release.seconds(root, script, "trials.csv", "exemplars.csv"),
                against_release.seconds(root, *ours, seed),
            )
            for seed in [0, *SEEDS]
        ]
        os.chdir(root)
    job = "RulEx-J on the paper's design: seconds from the process's start"
    yield job, "A plain PyMC script", *map(median, zip(*runs[1:], strict=True))


def jags():
    model = study(7.0, SEEDS[0]).model(rule_limit=None)  # JAGS's model has no limit on the rule
    model.fit(random_seed=0, **QUIET)  # compiles
    seconds, fits = cpu_seconds(lambda: [model.fit(random_seed=x, **QUIET) for x in SEEDS])
    draws, _, their_seconds = run_jags(model.specification, JAGS_ITERATIONS)
    rhat, ess = rhat_and_ess(np.array(list(draws.values())))
    yield (
        f"RulEx-J on the paper's design: CPU seconds for a smallest ESS of {MIN_ESS}",
        f"JAGS (it reached {ess.min():.0f}, with R-hat {rhat.max():.2f})",
        their_seconds * MIN_ESS / ess.min(),
        seconds * MIN_ESS / sum(fit.checks["min_ess"] for fit in fits),
    )


def psytrack():
    from psytrack import hyperOpt

    def tracked(session):
        with suppress(RuntimeError):  # its Hessian is singular for some people
            return hyperOpt(psytrack_data(session), PSYTRACK_SETTINGS, PSYTRACK_WEIGHTS, ["sigma"])

    model = bj.datasets.get("edmunds2019").model()
    few = bj.datasets.get("edmunds2019").model(
        keep={"Trial": {"below": 6}}
    )  # compiles the same code
    theirs, tracks = cpu_seconds(lambda: list(map(tracked, model.sessions)))
    other = f"PsyTrack, tuned to each person (it failed for {sum(x is None for x in tracks)})"
    fits = {
        "`fit(allow_switches=False)`": lambda x: x.fit(allow_switches=False, **QUIET),
        "`fit()`, which adds switches": lambda x: x.fit(**QUIET),
        "`fit_mle()`": lambda x: x.fit_mle(**QUIET),
    }
    for name, fit in fits.items():
        fit(few)
        job = f"Each of Edmunds's 55 people's bound over trials, by {name}: CPU seconds"
        yield job, other, theirs, cpu_seconds(partial(fit, model))[0]


def evolution():
    for z_limit, ours, theirs, excess in dbm_speed.comparisons():
        assert max(excess) < 1e-6, "The baseline found a better fit."
        clipping = f", with `z_limit={z_limit:g}`" if np.isfinite(z_limit) else ""
        job = f"Six decision bound models on 100 blocks of 100 trials{clipping}: CPU seconds"
        yield job, "Differential evolution", 100 * theirs, 100 * ours


def table(script, only):
    """`script` is the plain PyMC script, if there is one."""
    parts = {"plain": lambda: plain_pymc(script)} if script else {}
    parts |= {"jags": jags, "psytrack": psytrack, "evolution": evolution}
    print("| Job | Alternative | Its time | Ours | Ratio |\n" + "|---" * 5 + "|")
    for name in only or parts:
        for job, other, theirs, ours in parts[name]():
            numbers = (float(f"{each:.3g}") for each in (theirs, ours, theirs / ours))
            print("|", " | ".join([job, other, *(f"{x:,g}" for x in numbers)]), "|", flush=True)
