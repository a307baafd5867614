"""What the retest with a lapse rate does to classical iDBM's false and true switches.

Run as `python -m tests.benchmarks.idbm_confirmed [steady] [scenarios] [claims]`.
"""

import sys
import time
from dataclasses import replace

import numpy as np

import bayes_judgment as bj
from bayes_judgment.switching.scenarios import PAPER_SCENARIOS
from tests.categorization.helpers import COLUMNS, simulated

SEEDS = np.random.default_rng(7301)
NEAR = 30  # trials between a true switch and the one that stands for it
STUDIES, PEOPLE = 20, 20


def fitted(stages, people, lapse, switching="1"):
    data = simulated(stages, people, 600, SEEDS, lapse=lapse)
    return bj.IDBM(data, **COLUMNS, switching=switching).fit_mle(cores=1, progressbar=False)


def steady():
    print("Of 100 people who never switch, those with a switch found, and with one confirmed")
    guesser = bj.Stage("biased_guess", parameters={"p_a": (0.3, 0.7)})
    for stage in (bj.Stage("1dx"), bj.Stage("glc"), guesser):
        for lapse in (0, 0.05, 0.2, 0.4):
            switches = fitted([stage], 100, lapse).switches()
            counts = [
                each.participant.nunique() for each in (switches, switches.query("confirmed"))
            ]
            print(f"  {stage.strategy}, {lapse:.0%} lapses: {counts}", flush=True)


def scenarios():
    print("Of 100 true switches: found, confirmed. Of 50 sequences: right before, and after")
    for name, stages in PAPER_SCENARIOS.items():
        for lapse in (0, 0.2, 0.4):
            start = time.process_time()
            fit = fitted(stages, 50, lapse)
            searched = time.process_time()
            switches = fit.switches()
            retested = time.process_time()
            true = [
                sum(
                    switches.participant[abs(trial - stage.first_trial) <= NEAR].nunique()
                    for stage in stages[1:]
                )
                for trial in (switches.trial, switches.confirmed_trial)
            ]
            sequence = " > ".join(stage.strategy for stage in stages)
            right = [
                int(sum(fit.participants(confirmed=each).sequence == sequence))
                for each in (False, True)
            ]
            print(
                f"  {name}, {lapse:.0%} noise: {true}, {right}. A person's simulation and search "
                f"took {(searched - start) * 20:.0f} ms, and the retest "
                f"{(retested - searched) * 20:.0f} ms",
                flush=True,
            )


def claims():
    print(f"Of {STUDIES} studies, those with p < 0.05 (and the mean effect): all, and confirmed")
    learner = [bj.Stage("biased_guess"), bj.Stage("1dx", (60, 140)), bj.Stage("glc", (200, 350))]
    delayed = [*learner[:2], replace(learner[2], first_trial=(350, 500))]
    rule = [bj.Stage("1dx")]
    designs = {
        "rule users, 0% against 5% lapses": (rule, rule, 0, 0.05),
        "learners, 5% against 20% lapses": (learner, learner, 0.05, 0.2),
        "learners, 5% against 40% lapses": (learner, learner, 0.05, 0.4),
        "learners, a delay of 150 trials at 20% lapses": (learner, delayed, 0.2, 0.2),
    }
    for name, (a, b, lapse_a, lapse_b) in designs.items():
        fits = [
            fitted({"a": a, "b": b}, PEOPLE, {"a": lapse_a, "b": lapse_b}, "condition")
            for _ in range(STUDIES)
        ]
        print(f"  {name}")
        effects = [
            [fit.effects(confirmed=each).set_index("parameter") for fit in fits]
            for each in (False, True)
        ]
        for outcome in ("switches", f"kept_from_{a[-1].strategy}"):
            shown = [
                f"{sum(table.p_value[outcome] < 0.05 for table in tables)} "
                f"({np.mean([table['mean'][outcome] for table in tables]):.2f})"
                for tables in effects
            ]
            print(f"    {outcome}: {', '.join(shown)}", flush=True)
        doubted = sum("lapses hide switches" in " ".join(fit.answer()) for fit in fits)
        warned = sum(bool(fit.cautions()) for fit in fits)
        print(f"    put down to lapses: {doubted}; called a misfit: {warned}", flush=True)


if __name__ == "__main__":
    for part in (steady, scenarios, claims):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
