"""Simulated studies on the design of Bröder, Gräf & Kieslich (2017): 60 people, 16 test trials."""

from dataclasses import replace

import numpy as np

import bayes_judgment as bj

ALPHA = {"exemplar": 0.4, "rule": 0.7}
PEOPLE = 60


def study(noise=7.0, seed=0, **changes):
    settings = {"alpha": ALPHA, "sigma": noise, "people": PEOPLE // 2, "random_seed": seed}
    return bj.simulate_judgments(**settings | changes)


def exact_study(seed, alpha=None, s=None, sigma=None):
    """Like `study`, with functions that change the people's true parameters."""
    truth = study(seed=seed).truth
    changes = {"alpha": alpha, "s": s, "sigma": sigma}
    values = {
        name: change(truth[name].to_numpy()) if change else truth[name].to_numpy()
        for name, change in changes.items()
    }
    return study(seed=seed, between={"condition": list(ALPHA)}, **values)


def perfect_fifth(seed, by_rule):
    """`by_rule` is the share of the perfect responders who follow the rule; the rest recall."""
    chosen = np.random.default_rng(seed).permutation(PEOPLE)[: PEOPLE // 5]
    is_chosen = np.isin(np.arange(PEOPLE), chosen)
    uses_rule = np.isin(np.arange(PEOPLE), chosen[: round(by_rule * len(chosen))])
    return exact_study(
        seed,
        alpha=lambda alpha: np.where(is_chosen, uses_rule, alpha),
        s=lambda s: s * ~is_chosen,
        sigma=lambda sigma: sigma * ~is_chosen,
    )


def random_tenth(seed):
    simulation, rng = study(seed=seed), np.random.default_rng(seed)
    trials = simulation.trials.copy()
    guessers = rng.choice(trials["participant"].unique(), PEOPLE // 10, replace=False)
    rows = trials["participant"].isin(guessers)
    trials.loc[rows, "judgment"] = rng.integers(0, 101, rows.sum())
    return replace(simulation, trials=trials)


HARD_CASES = {
    "a fifth perfect by rule": lambda seed: perfect_fifth(seed, 1.0),
    "a fifth perfect by recall": lambda seed: perfect_fifth(seed, 0.0),
    "a fifth perfect, both ways": lambda seed: perfect_fifth(seed, 0.5),
    "a tenth at random": random_tenth,
    "everyone near 0": lambda seed: exact_study(seed, alpha=lambda alpha: 0.04 * alpha),
    "everyone near 1": lambda seed: exact_study(seed, alpha=lambda alpha: 1 - 0.04 * alpha),
    "half near 0, half near 1": lambda seed: exact_study(
        seed, alpha=lambda alpha: np.where(np.arange(PEOPLE) % 2, 0.02, 0.98)
    ),
}
