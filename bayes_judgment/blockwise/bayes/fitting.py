"""`DBM.fit`: each block's evidence, then the strategies' frequencies."""

from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr
from threadpoolctl import threadpool_limits

from bayes_judgment.blockwise.bayes.blocks import BlockEvidence, integrate_blocks
from bayes_judgment.blockwise.bayes.chain import (
    draw_sequences,
    pair_probabilities,
    scaled_evidence,
    steps_of_units,
)
from bayes_judgment.blockwise.bayes.model import generative_model, sampled_model
from bayes_judgment.categorization.bayes import predictive
from bayes_judgment.categorization.bayes.bound_draws import KEPT_DRAWS, padded
from bayes_judgment.categorization.bayes.evidence import checked_density, precision
from bayes_judgment.categorization.bayes.responder import joined_blocks
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes import graphs
from bayes_judgment.inference.bayes.bayes_factors import Tested, bayes_factor, evidence_table
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.inference.bayes.sampling import Run, sample
from bayes_judgment.results.posterior import PRIOR_DRAWS, predictive_draws
from bayes_judgment.runtime.garbage import imports_unsearched

_REPORTED = ("frequency", "frequency_effect")
_VALUES_AT_ONCE = 2_000_000
_KEPT_SEQUENCES = 1000


@imports_unsearched()
@threadpool_limits.wrap(1)
def fit_dbm(
    study: CategorizationStudy, *, nodes: float = 1.0, **sampler_options: Any
) -> dict[str, Any]:
    """The fields of a `BayesDBMFit`. `nodes` multiplies the number of integration nodes."""
    options = SamplerOptions.of(**sampler_options)
    _check_strategies(study)
    units = integrate_blocks(study, options, checked_density(nodes))
    log_evidence = np.array([unit.log_evidence for unit in units])
    model = sampled_model(study, log_evidence)
    run = sample(
        model,
        lambda values, _rng: predictive.reported(model, values, _REPORTED),
        options,
        unchecked=[each.name for each in model.free_RVs],
    )
    rng = options.generator("population")
    probability, sequences = _strategies_used(study, model, run.values, log_evidence, rng)

    groups = {
        "observed_data": predictive.observed_data(study),
        "log_prior": graphs.labelled_draws(model, graphs.log_prior(model, run.values)),
    }
    if options.predictive:
        outputs, width = {"session": model["session"]}, log_evidence.size * len(study.strategies)
        sessions = graphs.evaluate(model, outputs, run.values, width=width)["session"]
        by_draw = xr.Variable(("chain", "draw", "participant"), sessions)
        groups["log_likelihood"] = predictive.log_likelihood_group(study, by_draw)
        groups |= _predictive_groups(study, model, units, run)
    best = zip(units, np.argmax(probability, axis=1), strict=True)
    medians = [np.sort(padded(unit.bounds), axis=1)[:, KEPT_DRAWS // 2] for unit in units]
    return {
        "options": options.record() | {"nodes": nodes},
        "idata": run.tree(**groups),
        "evidence": _bayes_factors(study, run),
        "checks": precision(run.diagnostics, [unit.error for unit in units]),
        "log_evidence": log_evidence,
        "probability": probability,
        "sequence_draws": sequences[:: max(len(sequences) // _KEPT_SEQUENCES, 1)],
        "median_bounds": np.array(medians),
        "best_bounds": padded([unit.bounds[place] for unit, place in best]),
    }


def unfitted_model(study: CategorizationStudy) -> pm.Model:
    """The PyMC model of a study that has no fit to take the evidence from."""
    _check_strategies(study)
    options = SamplerOptions(random_seed=0, progressbar=False)
    return generative_model(
        study, lambda: np.array([unit.log_evidence for unit in integrate_blocks(study, options)])
    )


def _check_strategies(study: CategorizationStudy) -> None:
    if len(study.strategies) < 2:
        raise DataError("DBM.fit compares strategies, so `strategies` must name two or more.")


def _strategies_used(
    study: CategorizationStudy,
    model: pm.Model,
    values: graphs.Values,
    log_evidence: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """After seeing the evidence: (unit, strategy) probabilities, and (draw, unit) strategies."""
    batch = graphs.Batch([model[name] for name in values], [model["transition"]])
    draws, units = list(graphs.pooled(values).values()), steps_of_units(study)
    evidence = scaled_evidence(study, log_evidence)[0]
    step = max(_VALUES_AT_ONCE // (evidence.size * len(study.strategies)), 1)
    total, sequences = np.zeros(log_evidence.shape), []
    for start in range(0, len(draws[0]), step):
        [transition] = batch(*(each[start : start + step] for each in draws))
        pairs = pair_probabilities(transition, evidence)
        total += pairs.sum(axis=(0, 3))[units]
        sequences.append(draw_sequences(pairs, rng)[:, *units].astype(np.int8))
    return total / len(draws[0]), np.concatenate(sequences)


def _predictive_groups(
    study: CategorizationStudy, model: pm.Model, units: list[BlockEvidence], run: Run
) -> dict[str, xr.Dataset]:
    rng = run.options.generator("predictive")
    kept = predictive_draws(run.posterior, sum(len(block.trials) for _, block in study.units))
    prior = predictive.prior_values(model, rng)
    shown = np.arange(min(len(kept) * run.options.chains, PRIOR_DRAWS))

    def respond(values: graphs.Values, draws: np.ndarray, is_fitted: bool) -> xr.Dataset:
        log_evidence = np.where(is_fitted, [unit.log_evidence for unit in units], 0.0)
        values = {name: each[:, draws] for name, each in values.items()}
        sequences = _strategies_used(study, model, values, log_evidence, rng)[1]
        blocks = [
            (unit.replica if is_fitted else unit.newcomer).keep_to(own, rng)
            for unit, own in zip(units, sequences.T, strict=True)
        ]
        return predictive.response_group(joined_blocks(study, blocks), draws)

    return {
        "prior": predictive.reported(model, prior, _REPORTED),
        "prior_predictive": respond(prior, shown, False),
        "posterior_predictive": respond(run.values, kept, True),
    }


def _bayes_factors(study: CategorizationStudy, run: Run) -> pd.DataFrame:
    """For each block and term, against the same frequencies of every strategy."""
    if study.phases:
        tests: dict[str, Tested] = {"frequency": "effect"}
    else:
        tests = {block.name: ("effect", place) for place, block in enumerate(study.blocks)}
    design = study.whole_design
    rows = np.eye(len(design.coefficients))[:, 1:]
    records = [
        (name, "term", term, *bayes_factor(run, [tested], rows[coefficients]))
        for name, tested in tests.items()
        for term, coefficients in design.terms.items()
    ]
    return evidence_table(records)
