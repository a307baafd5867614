"""Classical iDBM beside the literal transcription of Table 1, and its growth with the session.

Run as `python -m tests.benchmarks.idbm_speed`. Times are CPU seconds on one thread.
"""

import time
import tracemalloc

import bayes_judgment as bj
from bayes_judgment.switching.scenarios import PAPER_SCENARIOS
from tests.bounds.helpers import COLUMNS, simulated
from tests.switching.literal import table_1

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


def beside_the_literal_search():
    totals = [0.0, 0.0]
    for place, (name, noise) in enumerate(CELLS):
        data = simulated(PAPER_SCENARIOS[name], 50, 600, SEED + place, lapse=noise)
        mean = timed_fit(data)[1]
        fit, fast = timed_fit(data[:600])
        session = fit.model.sessions[0]
        views = [session.scale().apply(session.stimuli)] * len(fit.strategies)
        start = time.process_time()
        final = table_1(fit.strategies, views, session.responses == 1)
        slow = time.process_time() - start
        found = fit.switches()[["before", "after", "trial"]].values.tolist()
        same = found == [[fit.names[first], fit.names[second], eta] for first, second, eta in final]
        totals = [totals[0] + fast, totals[1] + slow]
        print(
            f"{name}, {noise:.0%} noise: {mean * 1e3:.0f} ms a person. First person: "
            f"{fast * 1e3:.0f} ms, literal {slow:.1f} s, same switches: {same}",
            flush=True,
        )
    print(f"Ratio over the {len(CELLS)} people: {totals[1] / totals[0]:.0f}")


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
