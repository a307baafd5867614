"""One replication: simulate a study, fit it, and set the estimates beside the truth."""

import warnings
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from bayes_judgment.data import DataError
from bayes_judgment.data.settings import named_parameters, plain
from bayes_judgment.planning.designs import CONTROL, TREATMENT, PlannedDesign, Sample

LEVEL = 0.95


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

    def replicate(self, which: Replication) -> dict[str, Any]:
        """A replication's record, as plain data. If the fit fails, `failure` says why."""
        rng = which.generator(self.random_seed)
        sample = None
        # Threaded linear algebra rounds differently, and so would tie results to the workers.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            try:
                sample = self.design.sample(which.effect, which.people, rng)
                outcome = _assess(self._fit(sample.model, rng), sample, self.design)
            except Exception as error:  # whatever stops one fit must not stop the study
                if sample is not None and isinstance(error, DataError):
                    raise  # the data passed their checks, so the options are at fault
                outcome = {"failure": f"{type(error).__name__}: {error}"}
        return plain(asdict(which) | outcome)

    def _fit(self, model: Any, rng: np.random.Generator) -> Any:
        options = {"progressbar": False, "cores": 1} | self.options
        if self.method == "bayes":
            return model.fit(
                **{"predictive": False} | options, random_seed=int(rng.integers(2**31))
            )
        taken = named_parameters(model.fit_mle).keys() | self.options
        return model.fit_mle(**{name: value for name, value in options.items() if name in taken})


def _assess(fit: Any, sample: Sample, design: PlannedDesign) -> dict[str, Any]:
    target, options = design.target, design.table_options(fit.method)
    if not fit.converged:
        return _lasting_failure("The fit did not converge. Allow more draws with `max_draws`.")
    effects, conditions = (
        fit.effects(level=LEVEL, **options),
        fit.conditions(level=LEVEL, **options),
    )
    effect = effects[effects["parameter"] == target].head(1).squeeze()
    if effect.empty or not np.isfinite(effect[["mean", "low", "high"]].astype(float)).all():
        return _lasting_failure(f"The effect on {target} could not be estimated.")
    sign = 1 if effect["contrast"].startswith(TREATMENT) else -1
    low, high = sorted([sign * effect["low"], sign * effect["high"]])
    truth = sample.means[TREATMENT] - sample.means[CONTROL]
    contrast = {"truth": truth, "mean": sign * effect["mean"], "low": low, "high": high}

    conditions = conditions[conditions["parameter"] == target]
    scores = [
        _score("effect", target, pd.DataFrame([contrast])),
        _score(
            "condition", target, conditions.assign(truth=conditions["condition"].map(sample.means))
        ),
        *_person_scores(fit.participants(**options), sample.people),
    ]
    evidence = effect.filter(["bf10", "p_value"]).to_dict()
    return {"failure": None, **contrast, **evidence, "scores": scores}


def _lasting_failure(reason: str) -> dict[str, Any]:
    """One that the same data and seed would give again, unlike a lack of memory or disk."""
    return {"failure": reason, "would_recur": True}


def _person_scores(estimates: pd.DataFrame, truth: pd.DataFrame) -> list[dict[str, Any]]:
    keys = [key for key in ("participant", "condition") if key in estimates]
    labels = estimates[keys].astype(str).reset_index(drop=True)
    truth = labels.merge(truth, how="left", on=keys, validate="one_to_one")
    scores = []
    for name in truth.columns.drop(["participant", "condition"]):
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
