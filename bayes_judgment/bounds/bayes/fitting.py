"""`DBM.fit`: each block's evidence, then the strategies' frequencies."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import log_softmax, logsumexp
from threadpoolctl import threadpool_limits

from bayes_judgment.bounds.bayes import predictive
from bayes_judgment.bounds.bayes.bound_draws import KEPT_DRAWS, bound_draws, even_draws, padded
from bayes_judgment.bounds.bayes.evidence import Evidence, by_strategy, checked_density, precision
from bayes_judgment.bounds.bayes.memory import affordable_threads
from bayes_judgment.bounds.bayes.model import coefficients, dbm_target, report
from bayes_judgment.bounds.bayes.nodes import choose
from bayes_judgment.bounds.bayes.observer import Observer
from bayes_judgment.bounds.bayes.priors import strategy_quantiles
from bayes_judgment.bounds.bayes.results import BayesDBMFit
from bayes_judgment.bounds.model import DBM
from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.bayes_factors import bayes_factor, evidence_table
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.inference.bayes.posterior import PRIOR_DRAWS, predictive_draws
from bayes_judgment.inference.bayes.sampling import Run, sample
from bayes_judgment.inference.bayes.target import Target
from bayes_judgment.inference.threads import in_threads


class _Unit(NamedTuple):
    """One person's block. Each list has an entry for each strategy."""

    person: int
    block: int
    places: np.ndarray  # among the person's answered trials
    observer: Observer
    log_evidence: np.ndarray
    error: float
    prior_rows: list[np.ndarray]
    posterior_rows: list[np.ndarray]
    bounds: list[np.ndarray]


@threadpool_limits.wrap(1)
def fit_dbm(model: DBM, *, nodes: float = 1.0, **sampler_options: Any) -> BayesDBMFit:
    """`nodes` multiplies the number of integration nodes."""
    options = SamplerOptions.of(**sampler_options)
    units, target = _prepare(model, options, checked_density(nodes))
    run = sample(target, lambda target, theta, _rng: report(model, target, theta), options)
    theta = np.concatenate(run.theta)
    weights = coefficients(target, theta)
    sessions = np.zeros((len(theta), len(model.sessions)))
    probability = []
    for unit in units:
        joint = _log_frequency(model, unit, weights) + unit.log_evidence
        total = logsumexp(joint, axis=1, keepdims=True)
        sessions[:, unit.person] += total[:, 0]
        probability.append(np.exp(joint - total).mean(axis=0))

    groups = {"observed_data": predictive.observed_data(model)}
    if options.predictive:
        by_chain = sessions.reshape(options.chains, -1, sessions.shape[1])
        groups["log_likelihood"] = predictive.log_likelihood_group(model, by_chain)
        groups |= _predictive_groups(model, units, run, options.generator("predictive"))
    medians = [np.sort(padded(unit.bounds), axis=1)[:, KEPT_DRAWS // 2] for unit in units]
    fit = BayesDBMFit(
        model,
        options.record() | {"nodes": nodes},
        run.tree(**groups),
        _bayes_factors(model, run),
        precision(run.diagnostics, [unit.error for unit in units]),
        log_evidence=np.array([unit.log_evidence for unit in units]),
        probability=np.array(probability),
        median_bounds=np.array(medians),
        best_bounds=padded([u.bounds[p.argmax()] for u, p in zip(units, probability, strict=True)]),
    )
    fit.warn_unless_converged()
    return fit


@threadpool_limits.wrap(1)
def dbm_pymc_model(model: DBM) -> Any:
    return _prepare(model, SamplerOptions(0, progressbar=False), 1.0)[1].pymc_model()


def _prepare(model: DBM, options: SamplerOptions, density: float) -> tuple[list[_Unit], Target]:
    strategies, quantiles = model.strategies_for("bayes"), strategy_quantiles(model.priors_in_use())
    if len(strategies) < 2:
        raise DataError("DBM.fit compares strategies, so `strategies` must name two or more.")
    numbers = {block.name: number for number, block in enumerate(model.blocks)}
    blocks = model.units
    generators = options.generator("nodes").spawn(len(blocks))

    def integrate(index: int) -> _Unit:
        (person, block), rng = blocks[index], generators[index]
        session = model.sessions[person]
        observer = Observer(session, strategies, quantiles, block.trials)
        evidence = Evidence(observer, rng, density)
        table, log_mass, error = evidence.integrate_whole()
        shares = [np.exp(part - part.max()) for part in np.split(log_mass, table.offsets[1:-1])]
        weighted = list(zip(evidence.nodes, shares, strict=True))
        return _Unit(
            person,
            numbers[block.name],
            np.cumsum(session.answered)[block.trials] - 1,
            observer,
            by_strategy(log_mass, table.offsets),
            error,
            [own.rows[own.draw(KEPT_DRAWS, rng)] for own in evidence.nodes],
            [even_draws(own.rows, share) for own, share in weighted],
            [bound_draws(own, np.arange(len(share)), share) for own, share in weighted],
        )

    threads = affordable_threads(options.cores, max(len(b.trials) for _, b in blocks), density)
    units = in_threads(integrate, range(len(blocks)), "Evidence", threads, options.progressbar)
    columns = zip(*((unit.log_evidence, unit.person, unit.block) for unit in units), strict=True)
    return units, dbm_target(model, *map(np.array, columns))


def _log_frequency(model: DBM, unit: _Unit, weights: np.ndarray) -> np.ndarray:
    return log_softmax(model.design.matrix[unit.person] @ weights[:, unit.block], axis=1)


def _predictive_groups(
    model: DBM, units: list[_Unit], run: Run, rng: np.random.Generator
) -> dict[str, xr.Dataset]:
    target, sizes = run.density.target, [session.answered.sum() for session in model.sessions]
    kept = predictive_draws(run.posterior, sum(sizes))
    posterior = np.concatenate(run.theta[:, kept])
    prior = target.prior_draws(PRIOR_DRAWS, rng)

    def respond(theta: np.ndarray, draws: np.ndarray, is_fitted: bool) -> xr.Dataset:
        weights = coefficients(target, theta)
        people = [np.empty((len(theta), size), np.int8) for size in sizes]
        for unit in units:
            logits = _log_frequency(model, unit, weights) + is_fitted * unit.log_evidence
            strategy = choose(np.exp(log_softmax(logits, axis=1)), rng)
            node = rng.integers(KEPT_DRAWS, size=len(theta))
            people[unit.person][:, unit.places] = unit.observer.respond(
                unit.posterior_rows if is_fitted else unit.prior_rows,
                np.repeat(strategy[:, None], len(unit.places), axis=1),
                node[:, None],
                rng,
            )
        return predictive.response_group(people, draws)

    shown = prior[: len(posterior)]
    return {
        "prior": report(model, target, prior[None]).assign_coords(
            chain=[0], draw=range(len(prior))
        ),
        "prior_predictive": respond(shown, np.arange(len(shown)), False),
        "posterior_predictive": respond(posterior, kept, True),
    }


def _bayes_factors(model: DBM, run: Run) -> pd.DataFrame:
    """For each block and term, against the same frequencies of every strategy."""
    effects = len(model.design.coefficients) - 1
    rows = np.eye(len(model.blocks) * effects)
    records = [
        (block.name, "term", term, *bayes_factor(run, ["effect"], rows[at * effects + places - 1]))
        for at, block in enumerate(model.blocks)
        for term, places in model.design.terms.items()
    ]
    return evidence_table(records)
