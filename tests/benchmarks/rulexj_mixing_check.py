"""How often the bootstrap check rejects switching, for people who switch and people who blend.

Run: python -m tests.benchmarks.rulexj_mixing_check
"""

import numpy as np

import bayes_judgment as bj

PEOPLE = 100

if __name__ == "__main__":
    for seed, (sigma, repeats) in enumerate([(2, 1), (2, 4), (2, 8), (5, 8)], start=510):
        for process in ("mixture", "blend"):
            simulation = bj.simulate_judgments(
                people=PEOPLE,
                alpha=np.linspace(0.25, 0.75, PEOPLE),
                process=process,
                sigma=sigma,
                repeats=repeats,
                random_seed=seed,
            )
            check = simulation.model().fit_mle().mixing_check(random_seed=seed)
            rejected = (check["p_value"] < 0.05).mean()
            print(f"noise SD {sigma}, {repeats} repeats, {process}: {rejected:.0%} rejected")
