"""The evidence that a stretch of one person's trials gives each strategy."""

from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from bayes_judgment.categorization.bayes.admission import Admission, distinct_among
from bayes_judgment.categorization.bayes.likelihood import NodeTable, log_likelihood_to
from bayes_judgment.categorization.bayes.nodes import Cloud, Nodes
from bayes_judgment.categorization.bayes.observer import Observer
from bayes_judgment.categorization.bayes.peaks import curvatures_at, find_peaks
from bayes_judgment.categorization.bayes.priors import SMALLEST_SIDE
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.data import DataError

#: The largest standard error of a person's log evidence that is left unrefined.
TOLERANCE = 0.05
#: The same with drift, which doubles the coordinates.
DRIFT_TOLERANCE = 0.1
#: A fit in which refinement ends above this has not converged.
LARGEST_ERROR = 0.2
_GROWTH, _GROWTH_AFTER = 1.3, 4  # of each round, after so many
_LAST_TRIES = 8  # further rounds, no larger, for an error above the largest
_SPARSEST, _DENSEST = 0.25, 32
_SMALLEST_CLOUD = 64
# A cloud is fitted to at least this many effective nodes per coordinate, by flattening if need be.
_NODES_PER_COORDINATE = 3
_FLATTENINGS = 0.7 ** np.arange(24)
_BEST_NODES = 96
# With three or more responses there are more coordinates, and more layouts to tell apart.
_MORE_PER_COORDINATE, _MORE_BEST = 6, 1024
_STARVED = 40  # effective nodes
_ROUNDS_WITH_PEAKS = 2
# A peak tells only roughly how much evidence lies around it, so those behind get nodes too.
_DOUBT = 3


class _Schedule(NamedTuple):
    nodes: int  # that a round adds, at first
    fewest_rounds: int
    most_rounds: int


# Small rounds would pass over the many lesser peaks of a bound that drifts.
_STEADY, _DRIFTING = _Schedule(1536, 3, 12), _Schedule(3072, 2, 10)
_SEVERAL_RESPONSES = _Schedule(3072, 4, 12)


class Stretches(NamedTuple):
    start: np.ndarray
    stop: np.ndarray  # one past the last trial
    importance: np.ndarray  # about the probability that the stretch is a segment


class Evidence:
    """Nodes for every strategy, which can be refined for any stretches of the observer's trials.

    `density` multiplies the number of nodes.
    """

    def __init__(
        self, observer: Observer, rng: np.random.Generator, density: float, admit: Admission
    ) -> None:
        self.observer, self.rng, self.density, self.rounds = observer, rng, density, 0
        self.nodes = [Nodes(family, density, rng, admit) for family in observer.families]
        binary = _DRIFTING if observer.drifts else _STEADY
        self._schedule = binary if observer.response_count == 2 else _SEVERAL_RESPONSES

    @classmethod
    def of_block(
        cls,
        study: CategorizationStudy,
        person: int,
        trials: np.ndarray,
        rng: np.random.Generator,
        density: float = 1.0,
    ) -> "Evidence":
        """Under DBM's prior, for some of one person's trials."""
        observer = Observer.of(study, person, trials)
        admit = distinct_among(study.strategies, observer.scale, SMALLEST_SIDE)
        return cls(observer, rng, density, admit)

    @property
    def rows(self) -> list[np.ndarray]:
        return [nodes.rows for nodes in self.nodes]

    @property
    def course(self) -> np.ndarray:
        return np.concatenate([nodes.course for nodes in self.nodes])

    def table(self) -> NodeTable:
        """Large and quick to compute, so not kept: the thread's next table overwrites it."""
        weight = np.concatenate([nodes.weight for nodes in self.nodes])
        offsets = np.cumsum([0, *map(len, self.rows)])
        return NodeTable(self.observer.emission(self.rows), self.observer.row, weight, offsets)

    def integrate_whole(self) -> tuple[NodeTable, np.ndarray, float]:
        """Refine for one strategy throughout: the table, its nodes' log masses, and the error."""
        whole = Stretches(np.array([0]), np.array([len(self.observer.row)]), np.ones(1))
        while True:
            table = self.table()
            log_mass = stretch_log_mass(table, whole.start, whole.stop)[0]
            node_use = softmax(log_mass)
            error = self.standard_error(node_use)
            if self.is_settled(error):
                return table, log_mass, error
            self.refine(table, whole, node_use)

    def is_settled(self, error: float) -> bool:
        tolerance = DRIFT_TOLERANCE if self.observer.drifts else TOLERANCE
        _, fewest, most = self._schedule
        is_done = error <= tolerance / self.density**0.5 and self.rounds >= fewest
        return is_done or self.rounds >= most + _LAST_TRIES * (error > LARGEST_ERROR)

    def standard_error(self, node_use: np.ndarray) -> float:
        """Of a log evidence, from the expected number of segments at each node of the table.

        It compares the halves of each source of nodes, and so misses any peak that has none.
        """
        uses = np.split(node_use, np.cumsum([len(nodes.rows) for nodes in self.nodes]))
        return float(np.sqrt(sum(map(Nodes.variance, self.nodes, uses))))

    def refine(self, table: NodeTable, stretches: Stretches, node_use: np.ndarray) -> None:
        """Add a round of clouds where they will cut the error most."""
        log_mass = stretch_log_mass(table, stretches.start, stretches.stop)
        groups = [
            (index, variant, members)
            for index, nodes in enumerate(self.nodes)
            for variant, count in zip(*np.unique(nodes.variant, return_counts=True), strict=True)
            if count > 2 * nodes.family.size
            for members in [np.flatnonzero(nodes.variant == variant)]
        ]
        self.rounds += 1
        is_binary = self.observer.response_count == 2
        budget = self._schedule.nodes * self.density
        clouds = {} if is_binary else self._at_peaks(log_mass, table.offsets, stretches, budget)
        budget *= _GROWTH ** max(min(self.rounds, self._schedule.most_rounds) - _GROWTH_AFTER, 0)
        if not is_binary and self.rounds > _ROUNDS_WITH_PEAKS:
            budget /= 2
            for index, cloud in self._at_heavy_nodes(log_mass, table, stretches, node_use, budget):
                clouds.setdefault(index, []).append(cloud)
        if groups and (is_binary or self.rounds > 1):
            masses = [log_mass[:, table.offsets[index] + members] for index, _, members in groups]
            need = _need(masses, stretches.importance, self.rounds)
            for (group, stretch), count in _allot(need, budget, _SMALLEST_CLOUD * self.density):
                index, variant, members = groups[group]
                z, family = self.nodes[index].z, self.nodes[index].family
                size = family.used(variant).sum()
                best, shares = _workable_shares(masses[group][stretch], size, is_binary)
                cloud = Cloud.around(variant, count, z[members[best]].astype(float), shares, family)
                clouds.setdefault(index, []).append(cloud)
        for index, use in enumerate(np.split(node_use, table.offsets[1:-1])):
            self.nodes[index].renew(clouds.get(index, []), use, self.rng)

    def _at_peaks(
        self, log_mass: np.ndarray, offsets: np.ndarray, stretches: Stretches, budget: float
    ) -> dict[int, list[Cloud]]:
        """Clouds from climbing the posterior, for the stretches that few nodes describe."""
        known = logsumexp(log_mass, axis=1)
        effective = np.exp(2 * known - logsumexp(2 * log_mass, axis=1))
        wanted = np.flatnonzero((effective < _STARVED) | (self.rounds <= _ROUNDS_WITH_PEAKS))
        clouds: dict[int, list[Cloud]] = {}
        if not len(wanted):
            return clouds
        start, stop, importance = (each[wanted] for each in stretches)
        masses = np.split(log_mass[wanted], offsets[1:-1], axis=1)
        peaks = find_peaks(self.observer, self.nodes, masses, start, stop)
        heights, stretch = np.array([(x.log_evidence, x.stretch) for x in peaks]).T
        stretch, highest = stretch.astype(int), known[wanted]
        np.maximum.at(highest, stretch, heights)
        need = importance[stretch] * np.exp((heights - highest[stretch]) / _DOUBT)
        for (place, _), count in _allot(need[:, None], budget, _SMALLEST_CLOUD * self.density):
            peak, family = peaks[place], self.nodes[peaks[place].strategy].family
            cloud = Cloud.widened(peak.variant, count, peak.z, peak.covariance, family)
            clouds.setdefault(peak.strategy, []).append(cloud)
        return clouds

    def _at_heavy_nodes(
        self,
        log_mass: np.ndarray,
        table: NodeTable,
        stretches: Stretches,
        node_use: np.ndarray,
        budget: float,
    ) -> Iterator[tuple[int, Cloud]]:
        """A node that carries much by itself lies where the clouds are thin, and gets one."""
        allotted = _allot(np.square(node_use)[:, None], budget, _SMALLEST_CLOUD * self.density)
        heavy, counts = np.array([(place, count) for (place, _), count in allotted]).T
        share = log_mass[:, heavy] - logsumexp(log_mass, axis=1, keepdims=True)
        served = np.argmax(stretches.importance[:, None] * np.exp(share), axis=0)
        for index, nodes in enumerate(self.nodes):
            own = (table.offsets[index] <= heavy) & (heavy < table.offsets[index + 1])
            if own.any():
                places, ends = (
                    heavy[own] - table.offsets[index],
                    (x[served[own]] for x in stretches[:2]),
                )
                found = curvatures_at(self.observer, index, nodes, places, *ends)
                for each, count in zip(found, counts[own].tolist(), strict=True):
                    yield (
                        index,
                        Cloud.widened(each.variant, count, each.z, each.covariance, nodes.family),
                    )


def checked_density(nodes: Any) -> float:
    if not (isinstance(nodes, Real) and _SPARSEST <= float(nodes) <= _DENSEST):
        raise DataError(f"`nodes` is a factor from {_SPARSEST} to {_DENSEST}, not {nodes!r}.")
    return float(nodes)


def precision(diagnostics: dict[str, Any], errors: Sequence[float]) -> dict[str, Any]:
    """The sampler's diagnostics, with the worst error of a log evidence taken into account."""
    converged = diagnostics["converged"] and max(errors) <= LARGEST_ERROR
    return diagnostics | {"converged": converged, "integration_error": max(errors)}


def stretch_log_mass(table: NodeTable, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """(stretch, node) log of prior mass x likelihood. Summed over nodes, it is the evidence."""
    edges, position = np.unique(np.array([start, stop]), return_inverse=True)
    before = log_likelihood_to(table, edges)
    return before[position[1]] - before[position[0]] + np.log(table.weight, dtype=float)


def by_strategy(log_mass: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each strategy's log evidence, from its nodes' log masses on the last axis."""
    parts = np.split(log_mass, offsets[1:-1], axis=-1)
    return np.stack([logsumexp(part, axis=-1) for part in parts], axis=-1)


def _need(masses: list[np.ndarray], importance: np.ndarray, rounds: int) -> np.ndarray:
    """(group, stretch) how much each variant of each strategy wants more nodes."""
    peaks = np.array([mass.max(axis=1) for mass in masses])
    relative = [
        np.exp((mass - peak[:, None]).astype(np.float32).clip(-30))
        for mass, peak in zip(masses, peaks, strict=True)
    ]
    totals = np.array([part.sum(axis=1) for part in relative])
    effective = totals**2 / np.array([np.square(part).sum(axis=1) for part in relative])
    log_evidence = peaks + np.log(totals)
    behind = log_evidence - logsumexp(log_evidence, axis=0)
    # Evidence that rests on a node or two may be far too low, so it gets the benefit of the doubt.
    doubt = 1 + 12 / (effective * rounds)
    return importance * np.exp(behind / doubt) / np.sqrt(effective)


def _allot(need: np.ndarray, budget: float, smallest: float) -> list[tuple[tuple[int, int], int]]:
    """Share out nodes among the neediest, in clouds that are worth fitting."""
    order = np.argsort(need, axis=None)[::-1]
    claim = np.sqrt(need.ravel()[order])
    served = max(np.count_nonzero(claim / np.cumsum(claim) * budget >= smallest), 1)
    counts = 32 * np.ceil(claim[:served] / claim[:served].sum() * budget / 32 - 0.5).clip(1)
    return [
        (divmod(int(index), need.shape[1]), int(count))
        for index, count in zip(order, counts, strict=False)
    ]


def _workable_shares(
    log_mass: np.ndarray, size: int, is_binary: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The best nodes and their posterior shares, flattened until enough of them count."""
    shares = np.exp(log_mass - log_mass.max())
    shares /= shares.sum()
    wanted = size * (_NODES_PER_COORDINATE if is_binary else _MORE_PER_COORDINATE)
    if shares @ shares * wanted <= 1:
        return np.arange(len(shares)), shares
    best = np.argsort(log_mass)[-(_BEST_NODES if is_binary else _MORE_BEST) :]
    flattened = np.exp(np.outer(_FLATTENINGS, log_mass[best] - log_mass.max()))
    flattened /= flattened.sum(axis=1, keepdims=True)
    too_few = np.square(flattened).sum(axis=1) * wanted > 1
    return best, flattened[min(int(too_few.sum()), len(flattened) - 1)]
