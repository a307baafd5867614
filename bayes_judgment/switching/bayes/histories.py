"""Back to trials: what the posterior says about one person's session."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayes_judgment.categorization.bayes.bound_draws import bound_draws, even_draws
from bayes_judgment.switching.bayes import paths
from bayes_judgment.switching.bayes.decoding import decode, on_each_trial, trial_probabilities
from bayes_judgment.switching.bayes.earning import earned
from bayes_judgment.switching.bayes.person import Person
from bayes_judgment.switching.bayes.rates import Rates, Segments
from bayes_judgment.switching.outcomes import Outcomes
from bayes_judgment.switching.stages import closing_trials, most_used

POOL_SIZE = 2000
_LISTED_SEQUENCES = 5
_PATHS = 200


class Retraced(NamedTuple):
    expected: np.ndarray  # exact statistics under each checked draw
    outcomes: np.ndarray  # (history, outcome)
    by_phase: list[np.ndarray]  # the same in each of the person's phases
    endings: list[np.ndarray]  # (draw,) the strategy that each of those ended with
    chosen: np.ndarray  # a history for each posterior draw
    effective_histories: float
    outcome_quantiles: np.ndarray  # (kept draw, outcome), each column sorted
    phase_quantiles: list[np.ndarray]
    switch_counts: np.ndarray  # the probability of 0, 1, 2 and more switches
    by_trial: np.ndarray  # (trial, strategy + 1)
    sequences: list[tuple[tuple[int, ...], float]]  # the reported one first
    starts: list[np.ndarray]  # draws of each of its segments' first trial, from 0
    bounds: list[np.ndarray]  # and of their bounds on their middle trials
    bound_ends: list[np.ndarray]  # the median bounds on their first and last trials
    noise: np.ndarray  # (trial, 3) the median and the interval
    responses: np.ndarray | None  # (predicted draw, answered trial)


def retrace(
    person: Person,
    measured: Outcomes,
    index: int,
    checked: Rates,
    posterior: Rates,
    predicted: np.ndarray | None,
) -> Retraced:
    """Draw histories under the `checked` draws, and weight them for the whole `posterior`.

    `index` is the person's place in the study.
    """
    evidence = person.evidence
    pool = person.pool(checked, POOL_SIZE // len(checked.first))
    chosen, probability = pool.reweight(posterior, evidence.rng)
    segments, node = earned(evidence, evidence.rows, pool.segments, pool.node)
    weight = probability[segments.history]
    curves = paths.noise_curves(evidence.observer.families, evidence.rows, segments, node)
    ends = closing_trials(measured.study, index)
    outcomes, *by_phase = (
        measured.of(index, segments, x, paths.falls(curves)) for x in [None, *ends]
    )
    by_trial = trial_probabilities(segments, probability, len(evidence.nodes))
    sequences, members = decode(segments, probability, by_trial)
    members = [rows[np.argsort(segments.start[rows], kind="stable")] for rows in members]
    starts = [even_draws(segments.start[rows], weight[rows]) for rows in members]
    edges = [*(own[len(own) // 2] for own in starts), person.trials]
    bounds = []
    for rows, (start, stop) in zip(members, pairwise(edges), strict=True):
        nodes = evidence.nodes[segments.strategy[rows[0]]]
        drawn = bound_draws(nodes, node[rows], weight[rows])
        bounds.append(
            [nodes.family.at(drawn, t) for t in ((start + stop - 1) / 2, start, stop - 1)]
        )
    return Retraced(
        pool.expected,
        outcomes,
        by_phase,
        [most_used(segments, trials)[chosen].astype(np.int8) for trials in ends.values()],
        chosen.astype(np.int16),
        float(1 / (probability @ probability)),
        _quantiles(outcomes, probability),
        [_quantiles(each, probability) for each in by_phase],
        np.bincount(outcomes[:, 0].astype(int), probability),
        by_trial.astype(np.float32),
        list(sequences.items())[:_LISTED_SEQUENCES],
        starts,
        [middle for middle, *_ in bounds],
        [np.sort(ends, axis=1)[:, len(middle) // 2] for middle, *ends in bounds],
        paths.noise_path(segments, curves, chosen[:: max(len(chosen) // _PATHS, 1)]),
        None if predicted is None else _replay(person, segments, node, chosen[predicted]),
    )


def _quantiles(outcomes: np.ndarray, probability: np.ndarray) -> np.ndarray:
    orders = enumerate(np.argsort(outcomes.T, axis=1))
    return np.column_stack([even_draws(outcomes[at, k], probability[at]) for k, at in orders])


def _replay(
    person: Person, segments: Segments, node: np.ndarray, histories: np.ndarray
) -> np.ndarray:
    evidence, observer = person.evidence, person.evidence.observer
    segment = on_each_trial(segments, histories)[:, observer.answered]
    return observer.respond(evidence.rows, segments.strategy[segment], node[segment], evidence.rng)
