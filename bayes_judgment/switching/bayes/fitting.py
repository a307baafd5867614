"""`IDBM.fit`: the evidence, the group's switching rates, and then each person's history."""

from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from bayes_judgment.categorization.bayes import predictive
from bayes_judgment.categorization.bayes.bound_draws import padded
from bayes_judgment.categorization.bayes.evidence import checked_density, precision
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.bayes_factors import Tested, design_evidence
from bayes_judgment.inference.bayes.density import Density
from bayes_judgment.inference.bayes.diagnostics import diagnose
from bayes_judgment.inference.bayes.graphs import Values, labelled_draws, log_prior, pooled
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.inference.bayes.sampling import Run, pilot, sample
from bayes_judgment.inference.bayes.warp import Warp
from bayes_judgment.inference.formula import Design
from bayes_judgment.results.on_demand import on_demand
from bayes_judgment.results.posterior import predictive_draws
from bayes_judgment.runtime.garbage import imports_unsearched
from bayes_judgment.switching.bayes.convergence import BINNING_TOLERANCE, chains_have_converged
from bayes_judgment.switching.bayes.draws import draw_count, take
from bayes_judgment.switching.bayes.group import FEWEST_BINS, GroupEvidence
from bayes_judgment.switching.bayes.group_outcomes import group_outcomes
from bayes_judgment.switching.bayes.histories import Retraced, retrace
from bayes_judgment.switching.bayes.kernel import BinnedStudy
from bayes_judgment.switching.bayes.marginal import SessionLikelihood
from bayes_judgment.switching.bayes.model import REPORTED, generative_model
from bayes_judgment.switching.bayes.newcomer import Newcomer
from bayes_judgment.switching.bayes.structure import Structure

_FIRST_DRAWS = 600
_WARM_UP = 100
_ATTEMPTS = 3
# There are many Bayes factors, and each draw of them is costly.
_BAYES_FACTOR_ERROR = 0.05
# With no draws to measure their error by, the bins are twice as many as a fit starts with at most.
_UNMEASURED_BINS = 64


@imports_unsearched()
@threadpool_limits.wrap(1)
def fit_idbm(
    study: CategorizationStudy,
    *,
    allow_switches: bool = True,
    drift: bool = True,
    nodes: float = 1.0,
    bins: int = FEWEST_BINS,
    **sampler_options: Any,
) -> dict[str, Any]:
    """The fields of a `BayesIDBMFit`. See `IDBM.fit` for the options."""
    options = SamplerOptions.of(**{"tune": _WARM_UP} | sampler_options)
    options = replace(options, low_rank=True)  # many effects add up to each rate
    if options.draws is None:  # this posterior mixes well, and the chains go on if they must
        most = options.draw_limits[1]
        options = replace(options, draws=min(_FIRST_DRAWS, most), max_draws=most)
    if not (isinstance(bins, Integral) and 1 <= bins <= 1000):
        raise DataError(f"`bins` must be a whole number from 1 to 1000, not {bins!r}.")
    group = GroupEvidence(Structure(study, allow_switches, drift), options, checked_density(nodes))
    group.settle(partial(pilot, options=options), int(bins))
    observed = predictive.observed_data(study)
    for attempt in range(1, _ATTEMPTS + 1):
        run, people, derived, checks = sample_group(group)
        values = pooled(run.values)
        # Chains that disagree can measure no binning error.
        is_coarse = run.diagnostics["converged"] and checks["binning_error"] > BINNING_TOLERANCE
        if not is_coarse or attempt == _ATTEMPTS or group.bins >= group.most_bins:
            break
        group.refine(values, group.more_bins)

    model, kept = group.rates.model, _predicted_draws(study, run)
    groups = {
        "posterior": run.posterior.merge(derived),
        "observed_data": observed,
        "log_prior": labelled_draws(model, log_prior(model, run.values)),
    }
    if options.predictive:
        responses = [person.responses for person in people if person.responses is not None]
        groups["posterior_predictive"] = predictive.response_group(responses, kept)
        groups["log_likelihood"] = _log_likelihood(group, values)
        groups |= _prior_groups(group, options.chains * len(kept))
    own_options = {"allow_switches": allow_switches, "drift": drift, "nodes": nodes, "bins": bins}
    return {
        "options": options.record() | own_options,
        "idata": run.tree(**groups),
        "evidence": _bayes_factors(study, model, run),
        "checks": checks,
        "binned": group.binned._asdict(),
        **_person_results(group.structure, people),
    }


def unfitted_model(study: CategorizationStudy) -> pm.Model:
    """The PyMC model of a study that has no fit, with bins around the posterior's mode."""
    structure = Structure(study)

    @threadpool_limits.wrap(1)
    def binned() -> BinnedStudy:
        group = GroupEvidence(structure, SamplerOptions(random_seed=0, progressbar=False))
        group.settle(lambda model, _: _mode(model), min(_UNMEASURED_BINS, group.most_bins))
        return group.binned

    return generative_model(structure, binned)


def _mode(model: pm.Model) -> Values:
    """As a single draw."""
    density = Density(model)
    log_density = density.for_one_thread(Warp.none())

    def loss(position: np.ndarray) -> tuple[float, np.ndarray]:
        return -log_density(position), -log_density.gradient

    found = minimize(loss, density.space.centre, method="L-BFGS-B", jac=True)
    return density.space.values(found.x[None])


class Sampled(NamedTuple):
    run: Run
    people: list[Retraced]
    outcomes: xr.Dataset
    checks: dict[str, Any]


def sample_group(group: GroupEvidence) -> Sampled:
    """The chains go on until the outcomes have converged too, unless they need more bins."""
    model, latest = group.sampled_model(), {}

    def is_enough(run: Run) -> bool:
        values = pooled(run.values)
        people, binning = retrace_all(group, values, _predicted_draws(group.study, run))
        derived = group_outcomes(group, values, people)
        checks = _checks(group, run, derived, people, binning)
        latest["sampled"] = Sampled(run, people, derived, checks)
        return chains_have_converged(checks) or binning[0] > BINNING_TOLERANCE

    def report(values: Values, _rng: np.random.Generator) -> xr.Dataset:
        return predictive.reported(model, values, REPORTED)

    sample(model, report, group.options, rough=group.rough, is_enough=is_enough)
    return latest["sampled"]


def _predicted_draws(study: CategorizationStudy, run: Run) -> np.ndarray:
    return predictive_draws(run.posterior, sum(each.answered.sum() for each in study.sessions))


def _bayes_factors(study: CategorizationStudy, model: pm.Model, run: Run) -> pd.DataFrame:
    """Contrasts get theirs only where `effects` shows one. With phases they would be hundreds."""
    tests = _tests(study, model)
    shown = ("sharpening", "switch_rate", *["switch_to_"] * (study.phases is None))
    terms_only = [name for name in tests if not name.startswith(shown)]
    return design_evidence(run, tests, _BAYES_FACTOR_ERROR, terms_only)


def _tests(study: CategorizationStudy, model: pm.Model) -> dict[str, tuple[Design, list[Tested]]]:
    """The variables that each Bayes factor sets to zero."""
    tests: dict[str, list[Tested]] = {}
    if "rate_effect" in model:
        timing: list[Tested] = [x for x in ("destination_effect", "timing_effect") if x in model]
        tests = {
            "switching": ["rate_effect", *timing],
            "timing": timing,
            "switch_rate": ["rate_effect"],
        }
        if len(study.strategies) > 1:  # a lone strategy's own effect is the rate's over again
            for place, name in enumerate(study.strategy_names):
                tests[f"switch_to_{name}"] = [("destination_effect", place)]
    on_rates, tests = {name: (study.whole_design, own) for name, own in tests.items()}, {}
    if "first_effect" in model:
        tests["first_strategy"] = ["first_effect_contrast"]
    if "speed_effect" in model:
        tests["sharpening"] = ["speed_effect", ("drift_effect", 0)]
        tests["bound_movement"] = [("drift_effect", 1)]
    return on_rates | {name: (study.design, own) for name, own in tests.items()}


def retrace_all(
    group: GroupEvidence, values: Values, kept: np.ndarray
) -> tuple[list[Retraced], tuple[float, int]]:
    """Everyone's histories, and the binning error that drawing them reveals."""
    options = group.options
    checked = group.checked_rates(values)
    by_chain = np.arange(draw_count(values)).reshape(options.chains, -1)
    predicted = by_chain[:, kept].ravel() if options.predictive else None

    def task(index: int) -> Retraced:
        rates = checked.at(np.s_[:, index]), group.rates.of_person(values, index)
        return retrace(group.people[index], group.structure.outcomes, index, *rates, predicted)

    people = group.for_each(task, "Histories")
    return people, group.binning_error(values, checked, [each.expected for each in people])


def _log_likelihood(group: GroupEvidence, values: Values) -> xr.Dataset:
    """It costs eight sums over switch points for each draw, so it waits until it is read."""
    chains, people = group.options.chains, len(group.people)
    sizes = {"chain": chains, "draw": draw_count(values) // chains, "participant": people}
    compute = SessionLikelihood(group.structure, group.binned, values, group.options.cores)
    return predictive.log_likelihood_group(group.study, on_demand(compute, sizes))


def _prior_groups(group: GroupEvidence, predicted: int) -> dict[str, xr.Dataset]:
    prior = predictive.prior_values(group.rates.model, group.options.generator("prior"))
    shown = take(pooled(prior), slice(predicted))

    def respond(index: int) -> np.ndarray:
        person, rates = group.people[index], group.rates.of_person(shown, index)
        return Newcomer.like(person.evidence, person.period).session(rates, person.evidence.rng)

    responses = group.for_each(respond, "Prior predictions")
    return {
        "prior": predictive.reported(group.rates.model, prior, REPORTED),
        "prior_predictive": predictive.response_group(responses, np.arange(draw_count(shown))),
    }


def _checks(
    group: GroupEvidence,
    run: Run,
    derived: xr.Dataset,
    people: list[Retraced],
    binning: tuple[float, int],
) -> dict[str, Any]:
    checks, further = dict(run.diagnostics), diagnose(derived, run.draws.statistics["diverging"])
    if further["max_rhat_of"]:  # some outcome varies
        for name, worse in (("max_rhat", max), ("min_ess", min)):
            pairs = [(each[name], each[f"{name}_of"]) for each in (checks, further)]
            checks[name], checks[f"{name}_of"] = worse(pairs)
        checks["converged"] &= further["converged"]
    checks["converged"] &= binning[0] <= BINNING_TOLERANCE
    errors, ids = [person.error for person in group.people], group.study.participants
    return precision(checks, errors) | {
        "integration_error_of": ids[int(np.argmax(errors))],
        "binning_error": binning[0],
        "binning_error_of": ids[binning[1]],
        "bins": group.bins,
        "min_effective_histories": min(person.effective_histories for person in people),
    }


def _person_results(structure: Structure, people: list[Retraced]) -> dict[str, Any]:
    names = structure.study.strategy_names
    sequences = [
        (index, " > ".join(names[k] for k in sequence), probability)
        for index, person in enumerate(people)
        for sequence, probability in person.sequences
    ]
    counts = np.zeros((len(people), max(len(person.switch_counts) for person in people)))
    for row, person in zip(counts, people, strict=True):
        row[: len(person.switch_counts)] = person.switch_counts
    stretches = [(index, k) for index, person in enumerate(people) for k in person.sequences[0][0]]
    drift = {
        "noise_path": np.concatenate([person.noise for person in people], dtype=np.float32),
        "bound_ends": padded([own for person in people for own in person.bound_ends]),
    }
    extras = drift if structure.drift else {}
    if structure.study.phases:
        extras["phase_quantiles"] = np.array([x for each in people for x in each.phase_quantiles])
        extras["phase_endings"] = np.column_stack([x for each in people for x in each.endings])
    return extras | {
        "listed_sequences": pd.DataFrame(sequences, columns=["person", "sequence", "probability"]),
        "count_probabilities": counts,
        "outcome_quantiles": np.array([person.outcome_quantiles for person in people]),
        "by_trial": np.concatenate([person.by_trial for person in people]),
        "stretches": np.array(stretches),
        "start_draws": np.array([own for person in people for own in person.starts], np.int32),
        "bound_draws": padded([own for person in people for own in person.bounds]),
    }
