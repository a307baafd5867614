"""DBM's time and likelihoods beside SciPy's differential evolution, for `speed alternatives`."""

import time
from itertools import product

import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import norm

import bayes_judgment as bj
from tests.categorization.helpers import COLUMNS, simulated

NOISE, PLACE = (0.001, 50), (0, 100)


def by_differential_evolution(x, y, said_a, z_limit):
    """Each model's best side, as a lab's script finds it, with SciPy's default settings."""

    def phi(z):
        return norm.cdf(np.clip(z, -z_limit, z_limit))

    def best(p_a, ranges, sides=(None,)):
        def nll(p, side):
            chance = p_a(p, side)
            return -np.log(np.maximum(np.where(said_a, chance, 1 - chance), 1e-300)).sum()

        return min(differential_evolution(nll, ranges, (side,), rng=0).fun for side in sides)

    def line(p, side):
        return phi(side * (p[0] * x + np.sqrt(1 - p[0] ** 2) * y - p[1]) / p[2])

    def corner(p, side):
        return 1 - phi(side[0] * (x - p[0]) / p[2]) * phi(side[1] * (y - p[1]) / p[2])

    return {
        "guess": len(x) * np.log(2),
        "biased_guess": best(lambda p, _: p[0], [(0, 1)]),
        "1dx": best(lambda p, side: phi(side * (x - p[0]) / p[1]), [PLACE, NOISE], (1, -1)),
        "1dy": best(lambda p, side: phi(side * (y - p[0]) / p[1]), [PLACE, NOISE], (1, -1)),
        "glc": best(line, [(-1, 1), (-150, 150), NOISE], (1, -1)),
        # Four corners with one label; ours also tries the other label.
        "conjunction": best(corner, [PLACE, PLACE, NOISE], product((1, -1), repeat=2)),
    }


def comparisons(blocks=12):
    """Each `z_limit`, our CPU seconds a block and theirs, and our excess over their optima."""

    def plan(index, rng):
        name = ["glc", "1dx", "conjunction", "guess"][index % 4]
        return [bj.Stage(name, parameters={} if name == "guess" else {"sigma": (2, 15)})]

    data = simulated(plan, participants=100, lapse=(0, 0.2), seed=2031)
    for z_limit in (np.inf, 3.0):
        bj.DBM(data[:100], **COLUMNS).fit_mle(z_limit=z_limit)  # compiles, or loads the cache
        start = time.process_time()
        model = bj.DBM(data, **COLUMNS)
        ours = model.fit_mle(z_limit=z_limit, cores=1).models().set_index(["participant", "model"])
        our_time = (time.process_time() - start) / len(model.sessions)

        start, excess = time.process_time(), []
        for session in model.sessions[:blocks]:
            x, y = session.scale().apply(session.stimuli).T
            theirs = by_differential_evolution(x, y, session.responses == 1, z_limit)
            excess += [ours.nll[session.participant, name] - nll for name, nll in theirs.items()]
        their_time = (time.process_time() - start) / blocks
        yield z_limit, our_time, their_time, excess
