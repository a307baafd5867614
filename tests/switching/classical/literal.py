"""Table 1 of Hélie et al. (2017), step for step and with no shortcut in the search.

Trials count from 1, as in the paper. Every model is fitted from scratch in every window, at
every η. Ties: of the BICs within 1e-6 of the smallest, the first in the order of `models` wins,
and within a switch model the latest η.
"""

import math
import statistics
from itertools import product


def table_1(strategies, views, responses, window=100, run=15, variance=21, shortest=30):
    """The Final list, as (first strategy, second strategy, η)."""
    basic = range(len(strategies))

    def nll(strategy, first, last):
        trials = slice(first - 1, last)
        return strategies[strategy].fit(views[strategy][trials], responses[trials]).nll

    models = [(i,) for i in basic] + list(product(basic, basic))  # 1a
    m, n, s, t = 1, window, run, variance  # 1b to 1e
    winners, final = [], []  # 1f
    while m + n - 1 <= len(responses):  # 2 and 2e
        last = m + n - 1
        etas = range(m + shortest, last - shortest + 2)
        before = {(i, eta): nll(i, m, eta - 1) for i in basic for eta in etas}
        after = {(i, eta): nll(i, eta, last) for i in basic for eta in etas}
        fits = []
        for model in models:  # 2a
            r = sum(strategies[i].k for i in model) + len(model) - 1
            if len(model) == 1:
                fits.append((r * math.log(n) + 2 * nll(model[0], m, last), model, None))
                continue
            for eta in reversed(etas):
                loss = before[model[0], eta] + after[model[1], eta]
                fits.append((r * math.log(n) + 2 * loss, model, eta))
        smallest = min(bic for bic, _, _ in fits)
        model, eta = next(fit[1:] for fit in fits if fit[0] <= smallest + 1e-6)  # 2b
        winners.append((model, eta, eta is not None and eta == etas[-1]))
        names, found, at_limit = zip(*winners[-s:], strict=True)
        if (  # 2c
            len(winners) >= s
            and len(names[-1]) == 2
            and len(set(names)) == 1
            and not any(at_limit)  # part of the shortest stretch, which Table 1 leaves out
            and (s == 1 or statistics.variance(found) < t)
        ):
            eta = math.floor(statistics.mean(found) + 0.5)
            final.append((*names[-1], eta))  # i
            m, winners, n = eta, [], window  # ii to iv
            continue  # v
        n += 1  # 2d
    return final  # 3
