"""A stretch that does not favour its bound over a coin is guessing, whatever the group does.

Where nearly everyone soon stops guessing, the model can prefer a hopelessly noisy bound to a long
run of guesses. The two predict alike, and only one is an honest name. Likewise, no switch is
counted between brief guessing and a bound that begins no better.
"""

from collections.abc import Sequence

import numpy as np

from bayes_judgment.categorization.bayes.drift import LOOSEST
from bayes_judgment.categorization.bayes.evidence import Evidence
from bayes_judgment.categorization.bayes.families import GuessFamily
from bayes_judgment.categorization.bayes.likelihood import NodeTable, log_likelihood_to
from bayes_judgment.categorization.bayes.nodes import choose
from bayes_judgment.categorization.bayes.observer import Observer
from bayes_judgment.switching.bayes.paths import noise_curves
from bayes_judgment.switching.bayes.rates import Segments

_GUESS_NODES = 64
# Fewer trials cannot tell the slow start of a learner from guessing.
_LONG_WAIT = 100
# A bound fitted to coin flips can gain this much log-likelihood.
_LITTLE_LEAD = 3.0


def earned(
    evidence: Evidence, rows: Sequence[np.ndarray], segments: Segments, node: np.ndarray
) -> tuple[Segments, np.ndarray]:
    """The histories and their places in `rows`, with such stretches renamed and guesses joined.

    The `rows` of a guessing strategy must begin with those of `evidence`.
    """
    observer = evidence.observer
    is_coin = np.array([isinstance(family, GuessFamily) for family in observer.families])
    if not is_coin.any():
        return segments, node
    segments, node = _cut_at_late_onsets(observer, rows, segments, node)
    history, strategy, start, stop = segments
    needed = np.where(stop - start >= _LONG_WAIT, _LITTLE_LEAD, 0.0)
    is_renamed = _lead_over_coin(observer, rows, segments, node, ~is_coin[strategy]) <= needed
    guesses = is_coin[strategy] | is_renamed
    heads = np.flatnonzero(~(guesses & np.roll(guesses, 1)) | (start == 0))
    is_new, coin = np.logical_or.reduceat(is_renamed, heads), int(is_coin.argmax())
    strategy, node = np.where(is_new, coin, strategy[heads]), node[heads]
    joined = Segments(history[heads], strategy, start[heads], np.maximum.reduceat(stop, heads))

    drawn = evidence.nodes[coin].draw(_GUESS_NODES, evidence.rng)
    only = [own[drawn] if k == coin else own[:0] for k, own in enumerate(rows)]
    so_far = _so_far(observer, only)
    fits = so_far[joined.stop[is_new]] - so_far[joined.start[is_new]]
    node[is_new] = drawn[choose(np.exp(fits - fits.max(axis=1, keepdims=True)), evidence.rng)]
    return _with_slow_starts(observer, rows, joined, node)


def _with_slow_starts(
    observer: Observer,
    rows: Sequence[np.ndarray],
    segments: Segments,
    node: np.ndarray,
) -> tuple[Segments, np.ndarray]:
    """A brief stretch near chance, before a bound that begins no better, is part of that bound."""
    noise = noise_curves(observer.families, rows, segments, node).at(segments.start)
    is_loose = (noise >= LOOSEST / 2) & (segments.start > 0)
    is_start = np.roll(is_loose, -1) & (segments.stop - segments.start < _LONG_WAIT)
    is_start = _lead_over_coin(observer, rows, segments, node, is_start) < _LITTLE_LEAD
    is_start &= ~np.roll(is_start, -1)
    start = np.where(np.roll(is_start, 1), np.roll(segments.start, 1), segments.start)
    return Segments(*(each[~is_start] for each in segments._replace(start=start))), node[~is_start]


def _cut_at_late_onsets(
    observer: Observer, rows: Sequence[np.ndarray], segments: Segments, node: np.ndarray
) -> tuple[Segments, np.ndarray]:
    """A long wait before a bound begins to sharpen must earn its name by itself."""
    onset = noise_curves(observer.families, rows, segments, node).onset
    waits = (segments.start + _LONG_WAIT <= onset) & (onset < segments.stop - 1)
    before = segments._replace(stop=np.where(waits, onset, segments.stop).astype(int))
    is_cut = _lead_over_coin(observer, rows, before, node, waits) <= 0
    source = np.repeat(np.arange(len(node)), 1 + is_cut)
    cut, seconds = Segments(*(each[source] for each in segments)), np.cumsum(1 + is_cut)[is_cut] - 1
    cut.stop[seconds - 1] = cut.start[seconds] = before.stop[is_cut]
    return cut, node[source]


def _lead_over_coin(
    observer: Observer,
    rows: Sequence[np.ndarray],
    segments: Segments,
    node: np.ndarray,
    is_asked: np.ndarray,
) -> np.ndarray:
    """Each segment's log-likelihood at its own node less a fair coin's, or NaN if not asked for."""
    lead, (_, strategy, start, stop) = np.full(len(node), np.nan), (x[is_asked] for x in segments)
    offsets = np.cumsum([0, *map(len, rows)])
    used, column = np.unique(offsets[strategy] + node[is_asked], return_inverse=True)
    parts = np.split(used, np.searchsorted(used, offsets[1:-1]))
    so_far = _so_far(
        observer, [own[i - low] for own, i, low in zip(rows, parts, offsets, strict=False)]
    )
    so_far += np.log(observer.response_count) * np.cumsum(np.append(0, observer.answered))[:, None]
    lead[is_asked] = so_far[stop, column] - so_far[start, column]
    return lead


def _so_far(observer: Observer, rows: Sequence[np.ndarray]) -> np.ndarray:
    """(trial + 1, node) the log-likelihood of the trials before each."""
    table = NodeTable(observer.emission(rows), observer.row, np.empty(0), np.empty(0))
    return log_likelihood_to(table, np.arange(len(observer.row) + 1))
