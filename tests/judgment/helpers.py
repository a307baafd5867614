"""Simulated people and a plainly written model, shared by tests and benchmarks."""

import numpy as np
import pandas as pd

import bayes_judgment as bj


def paper_people(people, seed, **options):
    """People drawn as in the paper's recovery study: uniform α and s, weights summing to ≤ 100."""
    rng = np.random.default_rng(seed)
    drawn = {
        "alpha": rng.uniform(0, 1, people),
        "s": rng.uniform(0, 0.5, people),
        "weights": 100 * rng.dirichlet(np.ones(6), people)[:, :5],
        "sigma": 0.0,
        "step": None,
    }
    return bj.simulate_judgments(people=people, random_seed=rng, **drawn | options)


def plain_prediction(probes, exemplars, criterion, alpha, w0, w, similarity_per_unit):
    """Equations 1 to 3 with one similarity per cue, which must be above 0."""
    apart = np.abs(probes[:, None] - exemplars[None])
    similarity = np.prod(np.asarray(similarity_per_unit) ** apart, axis=2)
    return alpha * (w0 + probes @ w) + (1 - alpha) * similarity @ criterion / similarity.sum(axis=1)


CUES = ["cue1", "cue2", "cue3", "cue4"]
COLUMNS = {"participant": "participant", "judgment": "judgment", "criterion": "criterion"}


def build(trials, exemplars, **options):
    return bj.RulExJ(trials, exemplars=exemplars, **COLUMNS | {"cues": CUES} | options)


def with_training(simulation):
    """One table with each person's exemplar rows and then their test trials."""
    people = simulation.truth[["participant", *simulation.factors]].drop_duplicates("participant")
    shown = people.merge(simulation.exemplars, how="cross").assign(phase="train")
    return pd.concat([shown, simulation.trials.assign(phase="test")], ignore_index=True)
