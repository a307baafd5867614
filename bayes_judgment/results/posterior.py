"""Result tables from posterior draws, and what every Bayesian fit shares."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, check_names
from bayes_judgment.data.settings import check_level
from bayes_judgment.inference.bayes.diagnostics import warn_unless_converged
from bayes_judgment.inference.bayes.orders import Order
from bayes_judgment.inference.columns import leading
from bayes_judgment.inference.formula import Design
from bayes_judgment.results import methods
from bayes_judgment.results.fit import Fit

if TYPE_CHECKING:
    import xarray as xr

MAX_PREDICTIVE_VALUES = 10_000_000
MIN_PREDICTIVE_DRAWS, MAX_PREDICTIVE_DRAWS = 25, 250  # per chain
PRIOR_DRAWS = 500


def summarise(draws: np.ndarray, level: float = 0.95, median: bool = False) -> pd.DataFrame:
    """`mean`, `low` and `high` (an equal-tailed interval) of each column of (draw, quantity).

    With `median`, for tails so long that the draws' mean is erratic, `mean` holds their median.
    """
    check_level(level)
    low, middle, high = np.quantile(draws, [(1 - level) / 2, 0.5, (1 + level) / 2], axis=0)
    return pd.DataFrame(
        {"mean": middle if median else draws.mean(axis=0), "low": low, "high": high}
    )


def contrast_draws(design: Design, grid_draws: np.ndarray) -> np.ndarray:
    """The design's contrasts, from draws whose last axis runs over `design.grid`."""
    weights = np.array([contrast.weights for contrast in design.contrasts])
    return grid_draws @ weights.reshape(-1, len(design.grid)).T


def conditions_table(
    parameter: str, design: Design, cell_draws: np.ndarray, level: float, median: bool = False
) -> pd.DataFrame:
    """One row a cell, from draws shaped (draw, cell)."""
    table = pd.concat([leading(design.cells), summarise(cell_draws, level, median)], axis=1)
    table.insert(0, "parameter", parameter)
    return table


def effects_table(
    parameter: str,
    design: Design,
    draws: np.ndarray,
    level: float,
    evidence: pd.DataFrame,
    median: bool = False,
) -> pd.DataFrame:
    """One row a contrast, from `contrast_draws`. `bf10` is NaN where `evidence` has none."""
    labels = pd.Series([contrast.label for contrast in design.contrasts], dtype=str)
    table = summarise(draws, level, median).assign(p_positive=np.heaviside(draws, 0).mean(axis=0))
    table.insert(0, "contrast", labels)
    table.insert(0, "parameter", parameter)
    tests = evidence[(evidence["parameter"] == parameter) & (evidence["kind"] == "contrast")]
    tests = tests.set_index("label").reindex(labels)
    return table.assign(
        bf10=tests["bf10"].to_numpy(), bf10_is_bound=tests["bf10_is_bound"].eq(True).to_numpy()
    )


def terms_table(evidence: pd.DataFrame) -> pd.DataFrame:
    """One row a parameter and term."""
    terms = evidence[evidence["kind"] == "term"].drop(columns="kind")
    return terms.rename(columns={"label": "term"}).reset_index(drop=True)


def evidence_in_words(bf10: float, is_bound: bool) -> str:
    """Such as "BF10 = 4.2, moderate evidence for an effect", in the customary grades."""
    if np.isnan(bf10):
        return "no Bayes factor"
    ratio = max(bf10, 1 / bf10)
    if ratio < 3:
        return f"BF10 = {bf10:.2g}, which decides nothing"
    grades = {100: "extreme", 30: "very strong", 10: "strong", 3: "moderate"}
    grade = next(grade for least, grade in grades.items() if ratio >= least)
    number = f"{bf10:.0f}" if bf10 >= 10 else f"{bf10:.2g}"
    side = "for" if bf10 > 1 else "against"
    return f"BF10 {'>' if is_bound else '='} {number}, {grade} evidence {side} an effect"


def predictive_draws(posterior: xr.Dataset, values_per_draw: int) -> np.ndarray:
    """The evenly spaced draws of each chain for which trial-level groups are kept."""
    chains, draws = posterior.sizes["chain"], posterior.sizes["draw"]
    affordable = max(MIN_PREDICTIVE_DRAWS, MAX_PREDICTIVE_VALUES // (chains * values_per_draw))
    count = min(draws, affordable, MAX_PREDICTIVE_DRAWS)
    return np.arange(count) * draws // count


@dataclass(eq=False, repr=False)
class BayesFit(Fit):
    """A posterior in `idata`, with its Bayes factors and the sampler's diagnostics."""

    method: ClassVar[str] = "bayes"
    model: Any
    options: dict[str, Any]
    idata: xr.DataTree
    evidence: pd.DataFrame
    checks: dict[str, Any]

    def diagnostics(self) -> dict[str, Any]:
        """`max_rhat`, `min_ess`, `divergences` and `converged`, over every reported parameter."""
        return dict(self.checks)

    def terms(self) -> pd.DataFrame:
        """A Bayes factor for each formula term, against the model without that term.

        `bf10_error` is its relative Monte Carlo error. With `bf10_is_bound`, the Bayes factor is
        larger than `bf10` by more than the draws can tell.
        """
        return self.flagged(terms_table(self.evidence))

    def hypothesis(
        self, order: str, parameter: str | None = None, *, factor: str | None = None
    ) -> pd.DataFrame:
        """Bayes factors for an order of a factor's levels, such as "low < mid < high" or "b > a".

        `bf_any` is against any order, and `bf_others` against all other orders together. With
        `bf_is_bound` too few draws lie on one side, and the evidence is stronger than shown.
        `bf10` is against no effect of the factor, where `terms` has a Bayes factor for that.

        Args:
            order: Levels joined by `<` or by `>`. In "a, b < c", a and b may lie either way.
            parameter: As `conditions` names it; by default the first one there.
            factor: Needed only if several factors have these levels.
        """
        design, parameter, by_block = self._cell_draws(parameter)
        stated, rows = Order.read(order, design, factor), []
        self._check_exchangeable(len(design.factors[stated.factor]))
        terms = self.evidence.query("kind == 'term'")
        terms = terms[terms["label"] == stated.factor].set_index("parameter")
        for block, draws in by_block.items():
            row: dict[str, Any] = {"block": block} if block else {}
            row |= {"parameter": parameter, "hypothesis": order} | stated.evidence(design, draws)
            tested = [name for name in (block, parameter, "frequency") if name in terms.index]
            bf10, is_bound = (
                terms.loc[tested[0], ["bf10", "bf10_is_bound"]] if tested else (np.nan, False)
            )
            # An upper bound times a lower bound would say nothing.
            is_below = row["bf_is_bound"] and row["bf_any"] < 1
            row |= {"bf10": np.nan if is_below else bf10 * row["bf_any"]}
            row |= {"bf10_is_bound": bool(is_bound and not is_below)}
            if np.isnan(draws[:, design.cells[stated.factor].isin(sum(stated.groups, []))]).any():
                row |= dict.fromkeys(["probability", "bf_any", "bf_others", "bf10"], np.nan)
            rows.append(row)
        return self.flagged(pd.DataFrame(rows))

    def _cell_draws(self, parameter: str | None) -> tuple[Design, str, dict[str, np.ndarray]]:
        """A parameter's design, its name, and its draws (draw, cell) by block, or else under ""."""
        posterior = self.idata["posterior"]
        means = posterior["frequency" if "frequency" in posterior else "outcome"]
        names = means[str(means.dims[-2])].to_numpy().tolist()
        parameter = parameter or names[0]
        check_names([parameter], names, "parameter")
        draws = np.concatenate(means.to_numpy())[..., names.index(parameter), :]
        blocks = means["block"].to_numpy().tolist() if "block" in means.dims else [""]
        by_block = draws.reshape(len(draws), len(blocks), -1).swapaxes(0, 1)
        return self._main_design, parameter, dict(zip(blocks, by_block, strict=True))

    @property
    def _main_design(self) -> Design:
        return self.model.design

    def _check_exchangeable(self, levels: int) -> None:
        for name, prior in self.model.priors_in_use().items():
            if name.endswith(("difference", "effect")):
                is_symmetric = abs(prior.quantile([0.1, 0.9]).sum()) < 1e-9
                if not is_symmetric or (levels > 2 and prior.family != "Normal"):
                    raise DataError(
                        f"The prior {name!r}, {prior}, favours some orders of the levels. Fit with "
                        "a Normal prior that is centred on 0 to test an order."
                    )

    def pooled(self, name: str, group: str = "posterior") -> np.ndarray:
        """A variable with its chains joined, so that draws are the first axis."""
        return np.concatenate(self.idata[group][name].to_numpy())

    def flagged(self, table: pd.DataFrame) -> pd.DataFrame:
        self.warn_unless_converged()
        return super().flagged(table)

    def warn_unless_converged(self) -> None:
        warn_unless_converged(self.checks, stacklevel=4)

    def sampler_in_words(self) -> str:
        """The methods paragraph's sentences on the priors' notation and on sampling."""
        sampling = methods.sampling_in_words(self.options, self.checks, self._has_bayes_factors)
        return f"{methods.notation_in_words(self.model.priors_in_use())} {sampling}"

    def references(self) -> list[str]:
        return methods.sampling_references(self.checks, self._has_bayes_factors)

    @property
    def _has_bayes_factors(self) -> bool:
        return bool(self.evidence["bf10"].notna().any())
