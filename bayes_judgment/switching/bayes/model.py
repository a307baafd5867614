"""The hierarchical model of switching: its parameters, and the rates that they give each person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from scipy.special import softmax

from bayes_judgment.bounds.bayes.priors import sum_to_zero_basis
from bayes_judgment.inference.bayes.target import STANDARD_NORMAL, Block, Target
from bayes_judgment.inference.compiling import njit
from bayes_judgment.inference.formula import Design
from bayes_judgment.switching.bayes.binning import BinnedPerson
from bayes_judgment.switching.bayes.kernel import BinnedStudy, log_likelihoods
from bayes_judgment.switching.bayes.rates import Rates
from bayes_judgment.switching.model import IDBM


class KernelData(NamedTuple):
    study: BinnedStudy
    design: np.ndarray  # (person, effect), without the intercept
    basis: np.ndarray  # (strategy - 1, strategy)


@njit(cache=True, nogil=True, error_model="numpy")
def kernel(theta: np.ndarray, gradient: np.ndarray, data: KernelData) -> float:
    """The log-likelihood, for `theta` laid out as `SwitchingModel.blocks`."""
    design, basis, allowed = data.design, data.basis, data.study.allowed
    (people, effects), (contrasts, count) = design.shape, basis.shape
    first_effect = contrasts
    transition = first_effect + contrasts * effects
    pair, pull = np.zeros((count, count)), np.zeros((people, count))
    first = np.zeros((people, count))
    spread = transition
    for j in range(count):
        for k in range(count):
            if allowed[j, k]:
                pair[j, k] = theta[spread]
                spread += 1
    can_switch = spread > transition
    person, rate = spread + 1, spread + 1 + people
    for p in range(people):
        for c in range(contrasts):
            level = theta[c]
            for e in range(effects):
                level += theta[first_effect + c * effects + e] * design[p, e]
            for k in range(count):
                first[p, k] += level * basis[c, k]
        for k in range(count if can_switch else 0):
            pull[p, k] = theta[spread] * theta[person + p]
            for e in range(effects):
                pull[p, k] += (theta[rate + e] + theta[rate + (1 + k) * effects + e]) * design[p, e]

    values, d_pair, d_pull, d_first = log_likelihoods(pair, pull, first, data.study)
    for j in range(count):
        for k in range(count):
            if allowed[j, k]:
                gradient[transition] += d_pair[j, k]
                transition += 1
    total = 0.0
    for p in range(people):
        total += values[p]
        for c in range(contrasts):
            slope = 0.0
            for k in range(count):
                slope += d_first[p, k] * basis[c, k]
            gradient[c] += slope
            for e in range(effects):
                gradient[first_effect + c * effects + e] += slope * design[p, e]
        for k in range(count if can_switch else 0):
            gradient[spread] += d_pull[p, k] * theta[person + p]
            gradient[person + p] += d_pull[p, k] * theta[spread]
            for e in range(effects):
                gradient[rate + e] += d_pull[p, k] * design[p, e]
                gradient[rate + (1 + k) * effects + e] += d_pull[p, k] * design[p, e]
    return total


class Parameters(NamedTuple):
    """Draws on the first axis. A part that the model lacks is zero."""

    pair: np.ndarray  # (draw, from, to) log-odds
    spread: np.ndarray  # (draw,)
    standard_person: np.ndarray  # (draw, person)
    rate: np.ndarray  # (draw, effect)
    destination: np.ndarray  # (draw, effect, strategy)
    first: np.ndarray  # (draw, coefficient, strategy), the intercept first
    allowed: np.ndarray  # (from, to)

    def pull(self, rows: np.ndarray) -> np.ndarray:
        """What the formula adds to the log-odds of each destination, for design rows."""
        return rows[..., 1:] @ (self.rate[..., None] + self.destination)

    def rates(self, row: np.ndarray, standard_person: np.ndarray) -> Rates:
        """For one design row, and a standardised person effect in each draw."""
        pull = self.pull(row) + (self.spread * standard_person)[:, None]
        return Rates.from_log_odds(self.pair, pull, row @ self.first, self.allowed)

    def log_odds(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The terms of `Rates.from_log_odds` for everyone in the study, whose design has `rows`."""
        own = self.spread[:, None] * self.standard_person
        return self.pair, self.pull(rows) + own[..., None], rows @ self.first

    def take(self, draws: np.ndarray | slice) -> "Parameters":
        return Parameters(*(each[draws] for each in self[:-1]), allowed=self.allowed)  # type: ignore[misc]

    def mean(self) -> "Parameters":
        """One draw, with the mean log-odds of every person."""
        effects = self.standard_person * self.spread[:, None]
        scaled = self._replace(spread=np.ones(len(effects)), standard_person=effects)
        means = (each.mean(axis=0, keepdims=True) for each in scaled[:-1])
        return Parameters(*means, allowed=self.allowed)  # type: ignore[misc]


@dataclass(frozen=True, eq=False)
class SwitchingModel:
    model: IDBM
    allow_switches: bool

    @property
    def design(self) -> Design:
        return self.model.design

    @cached_property
    def names(self) -> list[str]:
        return [strategy.name for strategy in self.model.strategies_for("bayes")]

    @cached_property
    def allowed(self) -> np.ndarray:
        """(from, to). Any strategy can follow itself with a new bound, but guessing cannot."""
        guessing = np.array([s.system == "guessing" for s in self.model.strategies_for("bayes")])
        return ~np.outer(guessing, guessing) & self.allow_switches

    @cached_property
    def coords(self) -> dict[str, Sequence[str | int]]:
        pairs = np.argwhere(self.allowed)
        return {
            "participant": self.model.trials.ids,
            "transition": [f"{self.names[j]} > {self.names[k]}" for j, k in pairs],
            "strategy_contrast": range(len(self.names) - 1),
            "coefficient": self.design.coefficients[1:],
        }

    @cached_property
    def blocks(self) -> list[Block]:
        priors, effect = self.model.priors_in_use(), ("coefficient",)
        blocks = [
            Block("first_strategy", priors["first_strategy"], ("strategy_contrast",)),
            Block("first_effect", priors["first_effect"], ("strategy_contrast", *effect)),
        ]
        if self.allowed.any():
            blocks += [
                Block("switch_log_odds", priors["switch_log_odds"], ("transition",)),
                Block("person_spread", priors["person_spread"]),
                Block("standard_person", STANDARD_NORMAL, ("participant",)),
                Block("rate_effect", priors["rate_effect"], effect),
                *(Block(name, priors["destination_effect"], effect) for name in self._destinations),
            ]
        return [block for block in blocks if all(len(self.coords[dim]) for dim in block.dims)]

    @property
    def _destinations(self) -> list[str]:
        return [f"destination_effect_{place}" for place in range(len(self.names))]

    def tests(self) -> dict[str, tuple[Design, list[str]]]:
        """The blocks that each Bayes factor sets to zero."""
        tests = {"switching": ["rate_effect", *self._destinations], "switch_rate": ["rate_effect"]}
        if len(self.names) > 1:  # a lone strategy's own effect is the rate's over again
            for name, block in zip(self.names, self._destinations, strict=True):
                tests[f"switch_to_{name}"] = [block]
        tests["first_strategy"] = ["first_effect"]
        present = [block.name for block in self.blocks]
        return {name: (self.design, own) for name, own in tests.items() if own[0] in present}

    @cached_property
    def layout(self) -> Target:
        """The parameters and their priors, with no data yet."""
        return Target(self.blocks, self.coords, kernel, ())

    def target(self, people: Sequence[BinnedPerson]) -> Target:
        data = KernelData(
            BinnedStudy.of(people, self.allowed),
            np.ascontiguousarray(self.design.matrix[:, 1:]),
            sum_to_zero_basis(len(self.names)),
        )
        return Target(self.blocks, self.coords, kernel, data)

    def parameters(self, theta: np.ndarray) -> Parameters:
        """From rows of `theta`."""
        parts, draws, count = self.layout.split(theta), len(theta), len(self.names)
        people, effects = len(self.design.matrix), len(self.coords["coefficient"])

        def part(name: str, *shape: int) -> np.ndarray:
            return parts[name] if name in parts else np.zeros((draws, *shape))

        pair = np.zeros((draws, count, count))
        pair[:, self.allowed] = part("switch_log_odds", 0)
        first = part("first_strategy", 0)[..., None], part("first_effect", count - 1, effects)
        return Parameters(
            pair,
            part("person_spread"),
            part("standard_person", people),
            part("rate_effect", effects),
            np.stack([part(name, effects) for name in self._destinations], axis=-1),
            np.concatenate(first, axis=-1).swapaxes(1, 2) @ sum_to_zero_basis(count),
            self.allowed,
        )

    def person_rates(self, parameters: Parameters, person: int) -> Rates:
        return parameters.rates(self.design.matrix[person], parameters.standard_person[:, person])

    def report(self, theta: np.ndarray) -> xr.Dataset:
        """The parameters under labelled dimensions, from `theta` (chain, draw, parameter)."""
        own = self.parameters(np.concatenate(theta))
        variables: dict[str, tuple[tuple[str, ...], np.ndarray]] = {
            "first_probability": (
                ("cell", "strategy"),
                softmax(self.design.cell_matrix @ own.first, -1),
            ),
            "first_effect": (("coefficient", "strategy"), own.first[:, 1:]),
        }
        if self.allowed.any():
            variables |= {
                "switch_log_odds": (("transition",), own.pair[:, self.allowed]),
                "person_spread": ((), own.spread),
                "person_effect": (("participant",), own.standard_person * own.spread[:, None]),
                "rate_effect": (("coefficient",), own.rate),
                "destination_effect": (("coefficient", "strategy"), own.destination),
            }
        labels = {**self.coords, "cell": self.design.cell_labels, "strategy": self.names}
        return labelled(variables, labels, chains=len(theta))


def labelled(
    variables: Mapping[str, tuple[tuple[str, ...], np.ndarray]],
    labels: Mapping[str, Sequence[Any]],
    chains: int,
) -> xr.Dataset:
    """Variables whose first axis joins the chains, as an ArviZ group, without the empty ones."""
    dataset = xr.Dataset(
        {
            name: (("chain", "draw", *dims), values.reshape(chains, -1, *values.shape[1:]))
            for name, (dims, values) in variables.items()
            if values.size
        }
    )
    return dataset.assign_coords(
        {dim: list(labels.get(str(dim), range(size))) for dim, size in dataset.sizes.items()}
    )
