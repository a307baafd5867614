"""Classical iDBM beside the literal transcription of Table 1, and its growth with the session.

Run as `python -m tests.benchmarks.idbm_speed`. Times are CPU seconds on one thread.
"""

import os
import time
import tracemalloc

import bayes_judgment as bj
from bayes_judgment.switching.scenarios import PAPER_SCENARIOS
from tests.categorization.helpers import COLUMNS, simulated
from tests.switching.classical.literal import table_1

SEED = 2032
CELLS = [
    *((name, noise) for name in ("optimal", "suboptimal") for noise in (0, 0.2, 0.4)),
    *((name, 0.2) for name in ("1dx_1dy", "glc_glc")),
]


def timed_fit(data):
    """The fit, and its time for each person."""
    model = bj.IDBM(data, **COLUMNS)
    start = time.process_time()
    fit = model.fit_mle(cores=1)
    return fit, (time.process_time() - start) / len(model.sessions)


def literal_search(fit, person):
    """Whether Table 1's transcription finds this person's switches in `fit`, and its time."""
    session = fit.model.sessions[person]
    views = [session.scale().apply(session.stimuli)[session.answered]] * len(fit.strategies)
    start = time.process_time()
    final = table_1(fit.strategies, views, session.responses[session.answered] == 1)
    seconds = time.process_time() - start
    trials = session.answered.nonzero()[0] + 1
    literal = [
        [fit.names[first], fit.names[second], trials[eta - 1]] for first, second, eta in final
    ]
    found = fit.switches().query("participant == @session.participant")
    return found[["before", "after", "trial"]].values.tolist() == literal, seconds


def beside_the_literal_search():
    our_total = literal_total = 0.0
    for place, (name, noise) in enumerate(CELLS):
        data = simulated(PAPER_SCENARIOS[name], 50, 600, SEED + place, lapse=noise)
        mean = timed_fit(data)[1]
        fit, fast = timed_fit(data[:600])
        same, slow = literal_search(fit, 0)
        our_total, literal_total = our_total + fast, literal_total + slow
        print(
            f"{name}, {noise:.0%} noise: {mean * 1e3:.0f} ms a person. First person: "
            f"{fast * 1e3:.0f} ms, literal {slow:.1f} s, same switches: {same}",
            flush=True,
        )
    print(f"Ratio over the {len(CELLS)} people: {literal_total / our_total:.0f}")
    if os.environ.get("BAYES_JUDGMENT_DATA"):
        fit = bj.datasets.get("edmunds2019_ply22").model().fit_mle()
        same = [literal_search(fit, person)[0] for person in range(0, 40, 5)]
        print(f"Edmunds PLY22: the same switches for {sum(same)} of {len(same)} people")


def growth():
    for label, name in (("a switch every 300 trials", ""), ("glc only", "glc"), ("guess", "guess")):
        for trials in (600, 2000, 6000):
            turns = [bj.Stage(["1dx", "glc"][i % 2], 1 + 300 * i) for i in range(20)]
            data = simulated(name or turns, 4, trials, SEED, lapse=0.2)
            seconds = timed_fit(data)[1]
            model = bj.IDBM(data[:trials], **COLUMNS)
            tracemalloc.start()
            model.fit_mle(cores=1)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(f"{label}, {trials} trials: {seconds:.3f} s a person, {peak / 1e6:.1f} MB")


if __name__ == "__main__":
    timed_fit(simulated("glc", trials=200))  # compiles, or loads the cache
    beside_the_literal_search()
    growth()
