"""One replication: simulate a study, fit it, and set the estimates beside the truth."""

import warnings
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import bayes_judgment
from bayes_judgment.data import DataError
from bayes_judgment.data.settings import named_parameters, plain
from bayes_judgment.planning.designs import PlannedDesign, Sample

LEVEL = 0.95
_ESTIMATE = ["mean", "low", "high"]


@dataclass(frozen=True)
class Replication:
    """Which data set of a study this is."""

    effect: float
    people: int
    replication: int

    @property
    def name(self) -> str:
        """A name for its file."""
        return f"effect{self.effect!r}-people{self.people}-{self.replication}"

    def generator(self, random_seed: int) -> np.random.Generator:
        """Its own random stream, whoever runs it and whatever else the study holds."""
        return np.random.default_rng([random_seed, *self.name.encode()])


@dataclass(frozen=True)
class Plan:
    """All that decides a replication's result."""

    design: PlannedDesign
    method: str
    options: dict[str, Any]
    random_seed: int

    @property
    def uses_bayes_factor(self) -> bool:
        """Whether a Bayes factor decides what is conclusive. Otherwise the interval does."""
        return self.method == "bayes" and self.design.has_bayes_factor

    @property
    def contrasts(self) -> list[str]:
        return [contrast.label for contrast in self.design.conditions.design.contrasts]

    @property
    def tests_terms(self) -> bool:
        """Whether the fit tests terms, and they say more than a single contrast does."""
        if self.method == "mle":
            return len(self.contrasts) > 1
        is_new = len(self.contrasts) > 1 or not self.uses_bayes_factor
        return is_new and self.design.tested_by_terms is not None

    def true_contrasts(self, effect: float) -> dict[str, float]:
        """In the units of the fit's `effects`."""
        return self.design.conditions.contrasts_of(self.design.means(effect))

    def tested_means(self, effect: float) -> np.ndarray:
        """The cells' means, on the scale on which this fit's tests look for differences."""
        return (self.design.linked_means if self.method == "bayes" else self.design.means)(effect)

    def replicate(self, which: Replication) -> dict[str, Any]:
        """A replication's record, as plain data. If the fit fails, `failure` says why."""
        rng = which.generator(self.random_seed)
        sample = None
        # Threaded linear algebra rounds differently, and so would tie results to the workers.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            try:
                sample = self.design.sample(which.effect, which.people, rng)
                outcome = self._assess(self._fit(sample.model, rng), sample, which.effect)
            except Exception as error:  # whatever stops one fit must not stop the study
                if sample is not None and isinstance(error, DataError):
                    raise  # the data passed their checks, so the options are at fault
                outcome = {"failure": f"{type(error).__name__}: {error}"}
        return plain(asdict(which) | outcome | {"version": bayes_judgment.__version__})

    def _fit(self, model: Any, rng: np.random.Generator) -> Any:
        options = {"progressbar": False, "cores": 1} | self.options
        if self.method == "bayes":
            return model.fit(
                **{"predictive": False} | options, random_seed=int(rng.integers(2**31))
            )
        taken = named_parameters(model.fit_mle).keys() | self.options
        return model.fit_mle(**{name: value for name, value in options.items() if name in taken})

    def _assess(self, fit: Any, sample: Sample, effect: float) -> dict[str, Any]:
        design, factors = self.design, list(self.design.conditions.factors)
        target, options = design.target, design.table_options(fit.method)
        if not fit.converged:
            return _lasting_failure("The fit did not converge. Allow more draws with `max_draws`.")
        effects = _rows_of(fit.effects(level=LEVEL, **options), target).set_index("contrast")
        effects = effects.filter([*_ESTIMATE, "bf10", "p_value"]).reindex(self.contrasts)
        effects = effects.astype(float).assign(truth=self.true_contrasts(effect))
        if not np.isfinite(effects[_ESTIMATE]).all(axis=1).any():
            return _lasting_failure(f"The effect on {target} could not be estimated.")

        cells = design.conditions.design.cells.assign(truth=design.means(effect))
        conditions = _rows_of(fit.conditions(level=LEVEL, **options), target)
        conditions = conditions.astype(dict.fromkeys(factors, str)).merge(cells, on=factors)
        scores = [
            *(_score("effect", target, effects.loc[[x]]) | {"contrast": x} for x in self.contrasts),
            _score("condition", target, conditions),
            *_person_scores(design.estimates(fit), sample.people, ["participant", *factors]),
        ]
        record = {"contrasts": effects.to_dict("index"), "scores": scores, "failure": None}
        return record | ({"terms": self._terms(fit)} if self.tests_terms else {})

    def _terms(self, fit: Any) -> dict[str, Any]:
        design, table = self.design, fit.terms(**self.design.table_options(self.method))
        if self.method == "bayes":
            return _rows_of(table, design.tested_by_terms).set_index("term")["bf10"].to_dict()
        return _rows_of(table, design.target).set_index("term")["p_value_gg"].to_dict()


def _rows_of(table: pd.DataFrame, parameter: str | None) -> pd.DataFrame:
    return table[table["parameter"] == parameter]


def _lasting_failure(reason: str) -> dict[str, Any]:
    """One that the same data and seed would give again, unlike a lack of memory or disk."""
    return {"failure": reason, "would_recur": True}


def _person_scores(
    estimates: pd.DataFrame, truth: pd.DataFrame, keys: list[str]
) -> list[dict[str, Any]]:
    labels = estimates[keys].astype(str).reset_index(drop=True)
    truth = labels.merge(truth, how="left", on=keys, validate="one_to_one")
    scores = []
    for name in truth.columns.drop(keys):
        if name in estimates:
            columns = {name: "mean", f"{name}_low": "low", f"{name}_high": "high"}
            table = estimates.reindex(columns=list(columns)).rename(columns=columns).astype(float)
            scores.append(_score("participant", name, table.assign(truth=truth[name].to_numpy())))
    return scores


def _score(level: str, parameter: str, table: pd.DataFrame) -> dict[str, Any]:
    """The means over one data set's estimates. Data sets, not people, are independent."""
    errors = table["mean"] - table["truth"]
    covered = table["truth"].between(table["low"], table["high"]).where(table["low"].notna())
    return {
        "level": level,
        "parameter": parameter,
        "error": errors.mean(),
        "squared_error": (errors**2).mean(),
        "covered": covered.astype(float).mean(),
        "intervals": covered.count(),
        "estimated": errors.notna().mean(),
    }
