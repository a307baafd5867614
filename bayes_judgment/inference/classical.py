"""Classical tests on one estimate per person, or per person and within-person cell.

`terms` is the type III (mixed) ANOVA. `effects` and `conditions` let each group have its own
variance: two groups get Welch's t test, and a within-person contrast gets the paired t test.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import fdtrc, stdtr, stdtrit

from bayes_judgment.data.settings import check_level
from bayes_judgment.inference.columns import beside, leading, named
from bayes_judgment.inference.formula import Design

TERM_COLUMNS = ["F", "df_num", "df_den", "p_value", "partial_eta_sq", "p_value_gg"]
# Variation below this share of the outcome's size is rounding error, and supports no test.
_ROUNDING = 1e-10


def p_in_words(value: float) -> str:
    """As a paper would print it."""
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


class ClassicalTests:
    """Tests of `outcome`, which has one value for each row of `units`, the table behind `design`.

    `person` identifies each row's person, where people have several rows. Rows of a person that
    the formula does not tell apart are averaged. People who lack a value (NaN) in any
    within-person cell are left out: `left_out` names them, and `notes` says so.
    """

    def __init__(
        self,
        design: Design,
        units: pd.DataFrame,
        outcome: ArrayLike,
        person: ArrayLike | None = None,
        parameter: str = "alpha",
    ) -> None:
        self.design, self.parameter = design, parameter
        who, names = pd.factorize(np.arange(len(units)) if person is None else np.asarray(person))
        self.within = [c for c in design.columns if units[c].groupby(who).nunique().max() > 1]
        cell = np.zeros(len(units), dtype=int)
        if self.within:
            cell = units.groupby(self.within, observed=True).ngroup().to_numpy()
        values = pd.Series(np.asarray(outcome, dtype=float)).groupby([who, cell]).mean().unstack()
        complete = np.isfinite(values.to_numpy()).all(axis=1)
        self.left_out = [str(name) for name in names[~complete]]

        row_of = np.zeros(values.shape, dtype=int)
        row_of[who, cell] = np.arange(len(units))
        rows = row_of[complete]
        self._used = units.iloc[rows.ravel()]
        self._y = values.to_numpy()[complete]  # (person, cell)
        self._x = design.matrix[rows]  # (person, cell, coefficient)
        self._cells = design.unit_cell[rows]
        self._noise = _ROUNDING * np.abs(self._y).max(initial=0.0)
        flat = self._x.reshape(-1, design.matrix.shape[1])
        self._solver = np.linalg.pinv(flat)
        self._estimable = self._solver @ flat
        self._residuals = self._y - self._x @ (self._solver @ self._y.ravel())

    @property
    def notes(self) -> list[str]:
        """What a reader of the tables must know."""
        if not self.left_out:
            return []
        names = ", ".join(self.left_out[:10]) + (", ..." if len(self.left_out) > 10 else "")
        where = f" in every cell of {' and '.join(self.within)}" if self.within else ""
        return [
            f"The classical tests of {self.parameter} leave out {len(self.left_out)} of "
            f"{len(self.left_out) + len(self._y)} participants, who lack a usable value{where}: "
            f"{names}."
        ]

    def conditions(self, level: float = 0.95) -> pd.DataFrame:
        """Each cell's mean with a confidence interval, and its `n` people and their `sd`."""
        return named(self.cell_table(level))

    def cell_table(self, level: float) -> pd.DataFrame:
        """`conditions` before its columns are `named`, as a part of a larger table."""
        rows = []
        for index, weights in enumerate(self.design.cell_matrix):
            inside = self._cells == index
            people = inside.any(axis=1)
            means = pd.Series((self._y * inside).sum(axis=1)[people] / inside.sum(axis=1)[people])
            estimate = self._estimate(weights, level)
            interval = {name: estimate[name] for name in ("mean", "low", "high")}
            rows.append(interval | {"sd": means.std(), "n": len(means)})
        table = beside(leading(self.design.cells), pd.DataFrame(rows))
        table.insert(0, "parameter", self.parameter)
        return table

    def effects(self, level: float = 0.95) -> pd.DataFrame:
        """Each contrast with a confidence interval, its t test, and Cohen's `d`.

        `d` divides by the pooled SD within cells, also for a within-person contrast, and
        covariates take nothing out of it. The p values are not corrected for the number of
        contrasts.
        """
        pooled = self._pooled_sd()
        rows = []
        for contrast in self.design.contrasts:
            estimate = self._estimate(contrast.weights @ self.design.grid, level)
            d = estimate["mean"] / pooled if pooled > self._noise else np.nan
            which = {"contrast": contrast.label, "term": contrast.term}
            rows.append({"parameter": self.parameter, **which, **estimate, "d": d})
        columns = ["parameter", "contrast", "term", "mean", "low", "high", "t", "df", "p_value"]
        return pd.DataFrame(rows, columns=[*columns, "d"])

    def terms(self) -> pd.DataFrame:
        """An F test per term. `p_value_gg` has the Greenhouse-Geisser correction."""
        rows = [[self.parameter, term, *self._f_test(term)] for term in self.design.terms]
        return pd.DataFrame(rows, columns=["parameter", "term", *TERM_COLUMNS])

    def _pooled_sd(self) -> float:
        values = pd.Series(self._y.ravel())
        cells = values.groupby(self._cells.ravel())
        spare = len(values) - cells.ngroups
        return np.sqrt(((values - cells.transform("mean")) ** 2).sum() / spare) if spare else np.nan

    def _estimate(self, weights: np.ndarray, level: float) -> dict[str, float]:
        check_level(level)
        result = dict.fromkeys(["mean", "low", "high", "t", "df", "p_value"], np.nan)
        if not np.allclose(weights @ self._estimable, weights, atol=1e-8):
            return result
        shares = (weights @ self._solver).reshape(self._y.shape)
        mean = result["mean"] = float((shares * self._y).sum())
        variance, df = self._welch_variance(shares)
        error = np.sqrt(variance)
        if error <= self._noise:
            return result | {"low": mean, "high": mean}
        margin, t = stdtrit(df, (1 + level) / 2) * error, mean / error
        test = {"t": t, "df": df, "p_value": 2 * stdtr(df, -abs(t))}
        return result | {"low": mean - margin, "high": mean + margin} | test

    def _welch_variance(self, shares: np.ndarray) -> tuple[float, float]:
        """The leverage-corrected variance of Σ shares·y over people, with Satterthwaite's df."""
        size = (shares**2).sum(axis=1)
        used = size > 1e-16 * size.max()
        along = np.einsum("pc,pck->pk", shares[used], self._x[used])
        leverage = ((along @ (self._solver @ self._solver.T)) * along).sum(axis=1) / size[used]
        if leverage.max() > 1 - 1e-8:  # a group of one has no variance to estimate
            return np.nan, np.nan
        parts = (shares * self._residuals).sum(axis=1)[used] ** 2 / (1 - leverage)
        group = np.unique(self._cells[used, 0], return_inverse=True)[1]
        variances, dfs = np.bincount(group, parts), np.bincount(group, 1 - leverage)
        total = variances.sum()
        return total, total**2 / (variances**2 / dfs).sum() if total > 0 else np.nan

    def _f_test(self, term: str) -> list[float]:
        from statsmodels.regression.linear_model import OLS

        untestable = [np.nan] * len(TERM_COLUMNS)
        if not np.allclose(self._estimable, np.eye(len(self._estimable)), atol=1e-8):
            return untestable
        # A term is tested on the within-person contrasts that it spans: its error stratum.
        columns = self.design.terms[term]
        # Covariates are centred on the people who are left, or the intercept would leak into it.
        matrix = Design(self.design.text, self._used, list(self.design.covariates)).matrix
        matrix = matrix.reshape(self._x.shape)
        spanned = matrix[:, :, columns].transpose(1, 0, 2).reshape(self._y.shape[1], -1)
        basis, size, _ = np.linalg.svd(spanned, full_matrices=False)
        basis = basis[:, size > 1e-8 * size[0]]
        y = (self._y @ basis).ravel()
        x = np.einsum("pck,cq->pqk", matrix, basis).reshape(len(y), -1)
        present = np.abs(x).max(axis=0) > 1e-8
        if len(y) <= present.sum():
            return untestable
        fitted = OLS(y, x[:, present]).fit()
        if np.sqrt(fitted.scale) <= self._noise:
            return untestable
        test = fitted.f_test(np.eye(len(present))[columns][:, present])
        f, df_num, df_den = float(test.fvalue), float(test.df_num), float(test.df_denom)
        residuals = fitted.resid.reshape(len(self._y), -1)
        scatter = residuals.T @ residuals
        epsilon = np.trace(scatter) ** 2 / (len(scatter) * (scatter**2).sum())
        corrected = fdtrc(epsilon * df_num, epsilon * df_den, f)
        return [f, df_num, df_den, float(test.pvalue), f / (f + df_den / df_num), corrected]
