"""α's Bayes factor where the conditions differ in how many people answer perfectly.

python -m tests.benchmarks.rulexj_perfect_share noise | alpha [FIRST_SEED [STUDIES [REPEATS]]]

With `noise`, both conditions have the same α values, and only their pure rule users' noise
differs. With `alpha`, one condition has perfect rule users where the other has blenders.
"""

import sys

import numpy as np

from tests.benchmarks.rulexj_cases import ALPHA, PEOPLE, study

IS_PURE = np.arange(PEOPLE) % (PEOPLE // 2) < 12
IS_SECOND = np.arange(PEOPLE) >= PEOPLE // 2


def simulated(differs_in, seed, repeats=1):
    blends = np.tile(np.random.default_rng(seed).beta(4, 4, PEOPLE // 2), 2)
    is_perfect = IS_PURE & IS_SECOND
    alpha = np.where(IS_PURE if differs_in == "noise" else is_perfect, 1.0, blends)
    design = {"between": {"condition": list(ALPHA)}, "repeats": repeats}
    return study(3.0 * ~is_perfect, seed, alpha=alpha, **design)


def main(differs_in, first_seed=1000, studies=20, repeats=1):
    records = []
    for seed in range(first_seed, first_seed + studies):
        model = simulated(differs_in, seed, repeats).model()
        fit = model.fit(random_seed=seed, predictive=False, progressbar=False, cores=1)
        effect = fit.effects(parameters="alpha").iloc[0]
        records.append((effect["mean"], effect.low * effect.high > 0, effect.bf10 > 3))
        print(seed, effect[["mean", "low", "high", "bf10"]].to_dict(), fit.converged, flush=True)
    estimate, excludes, claims = np.sum(records, axis=0)
    print(f"Mean estimate {estimate / studies:.3f}. Of {studies} studies, {excludes:.0f} intervals")
    print(f"exclude 0, and {claims:.0f} have a BF10 over 3.")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
