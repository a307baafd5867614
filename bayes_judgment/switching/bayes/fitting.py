"""`IDBM.fit`: the evidence, the group's switching rates, and then each person's history."""

from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from bayes_judgment.categorization.bayes import predictive
from bayes_judgment.categorization.bayes.bound_draws import padded
from bayes_judgment.categorization.bayes.evidence import checked_density, precision
from bayes_judgment.categorization.bayes.responder import Responder
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.data import DataError
from bayes_judgment.data.settings import check_flags
from bayes_judgment.inference.bayes.bayes_factors import Tested, design_evidence
from bayes_judgment.inference.bayes.density import Density
from bayes_judgment.inference.bayes.diagnostics import diagnose
from bayes_judgment.inference.bayes.graphs import Values, labelled_draws, log_prior, pooled
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.inference.bayes.sampling import Run, pilot, sample
from bayes_judgment.inference.bayes.warp import Warp
from bayes_judgment.inference.formula import Design
from bayes_judgment.results.posterior import contrast_draws, predictive_draws
from bayes_judgment.runtime.threads import in_threads
from bayes_judgment.switching.bayes import outcomes
from bayes_judgment.switching.bayes.binning import BINNING_TOLERANCE
from bayes_judgment.switching.bayes.draws import draw_count, spread_out, take
from bayes_judgment.switching.bayes.group import FEWEST_BINS, GroupEvidence
from bayes_judgment.switching.bayes.histories import Retraced, new_responses, retrace
from bayes_judgment.switching.bayes.kernel import BinnedStudy, sum_over_switches
from bayes_judgment.switching.bayes.marginal import integrate_person_effects
from bayes_judgment.switching.bayes.model import REPORTED, allowed_switches, generative_model
from bayes_judgment.switching.bayes.rates import simulate_histories

_FIRST_DRAWS = 600
_ATTEMPTS = 2
_DRAWS_PER_TASK = 100
# With no draws to measure their error by, the bins are twice as many as a fit starts with at most.
_UNMEASURED_BINS = 64


@threadpool_limits.wrap(1)
def fit_idbm(
    study: CategorizationStudy,
    *,
    allow_switches: bool = True,
    nodes: float = 1.0,
    bins: int = FEWEST_BINS,
    **sampler_options: Any,
) -> dict[str, Any]:
    """The fields of a `BayesIDBMFit`. See `IDBM.fit` for the options."""
    options = SamplerOptions.of(**sampler_options)
    if options.draws is None:  # this posterior mixes well, and the chains go on if they must
        most = options.draw_limits[1]
        options = replace(options, draws=min(_FIRST_DRAWS, most), max_draws=most)
    if not (isinstance(bins, Integral) and 1 <= bins <= 1000):
        raise DataError(f"`bins` must be a whole number from 1 to 1000, not {bins!r}.")
    group = GroupEvidence(study, _allowed(study, allow_switches), options, checked_density(nodes))
    group.settle(partial(pilot, options=options), int(bins))
    observed = predictive.observed_data(study)
    for attempt in range(1, _ATTEMPTS + 1):
        run = sample_group(group)
        values = pooled(run.values)
        kept = predictive_draws(run.posterior, observed.sizes["observation"])
        people, error = retrace_all(group, values, kept)
        if error <= BINNING_TOLERANCE or attempt == _ATTEMPTS or group.bins >= group.most_bins:
            break
        group.refine(values, group.more_bins)

    derived, model = group_outcomes(group, values, people), group.rates.model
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
    own_options = {"allow_switches": allow_switches, "nodes": nodes, "bins": bins}
    return {
        "options": options.record() | own_options,
        "idata": run.tree(**groups),
        "evidence": design_evidence(run, _tests(study, model)),
        "checks": _checks(group, run, derived, people, error),
        "binned": group.binned._asdict(),
        **_person_results(study.strategy_names, people),
    }


def unfitted_model(study: CategorizationStudy) -> pm.Model:
    """The PyMC model of a study that has no fit, with bins around the posterior's mode."""
    allowed = _allowed(study, True)

    @threadpool_limits.wrap(1)
    def binned() -> BinnedStudy:
        group = GroupEvidence(study, allowed, SamplerOptions(random_seed=0, progressbar=False))
        group.settle(_mode, min(_UNMEASURED_BINS, group.most_bins))
        return group.binned

    return generative_model(study, allowed, binned)


def _mode(model: pm.Model) -> Values:
    """As a single draw."""
    density = Density(model)
    log_density = density.for_one_thread(Warp.none())

    def loss(position: np.ndarray) -> tuple[float, np.ndarray]:
        return -log_density(position), -log_density.gradient

    found = minimize(loss, density.space.centre, method="L-BFGS-B", jac=True)
    return density.space.values(found.x[None])


def _allowed(study: CategorizationStudy, allow_switches: bool) -> np.ndarray:
    check_flags(allow_switches=allow_switches)
    allowed = allowed_switches(study, allow_switches)
    if len(allowed) == 1 and not allowed.any():
        raise DataError("With one strategy and no switch to make, there is nothing to fit.")
    return allowed


def sample_group(group: GroupEvidence) -> Run:
    model = group.sampled_model()
    return sample(
        model,
        lambda values, _rng: predictive.reported(model, values, REPORTED),
        group.options,
        rough=group.rough,
    )


def _tests(study: CategorizationStudy, model: pm.Model) -> dict[str, tuple[Design, list[Tested]]]:
    """The variables that each Bayes factor sets to zero."""
    tests: dict[str, list[Tested]] = {}
    if "rate_effect" in model:
        tests = {"switching": ["rate_effect", "destination_effect"], "switch_rate": ["rate_effect"]}
        if len(study.strategies) > 1:  # a lone strategy's own effect is the rate's over again
            for place, name in enumerate(study.strategy_names):
                tests[f"switch_to_{name}"] = [("destination_effect", place)]
    if "first_effect" in model:
        tests["first_strategy"] = ["first_effect_contrast"]
    return {name: (study.design, own) for name, own in tests.items()}


def retrace_all(
    group: GroupEvidence, values: Values, kept: np.ndarray
) -> tuple[list[Retraced], float]:
    """Everyone's histories, and the binning error that drawing them reveals."""
    study, options = group.study, group.options
    checked = group.rates.of_everyone(spread_out(values, group.checked_draws))
    by_chain = np.arange(draw_count(values)).reshape(options.chains, -1)
    predicted = by_chain[:, kept].ravel() if options.predictive else None

    def task(index: int) -> Retraced:
        rates = checked.at(np.s_[:, index]), group.rates.of_person(values, index)
        return retrace(group.people[index], study.strategies, study.longest, *rates, predicted)

    people = group.for_each(task, "Histories")
    return people, group.binning_error(values, checked, [each.expected for each in people])


def group_outcomes(group: GroupEvidence, values: Values, people: list[Retraced]) -> xr.Dataset:
    """The outcomes in each cell's population, their contrasts, and each person's switches."""
    study, rng = group.study, group.options.generator("population")
    design, strategies, draws = study.design, study.strategies, draw_count(values)
    tables, chosen = [person.outcomes for person in people], [person.chosen for person in people]
    rows, trials = design.matrix, np.array([person.trials for person in group.people])
    switches = np.column_stack([table[own, 0] for table, own in zip(tables, chosen, strict=True)])
    if len(people) > 1:
        # One person simulated from the model joins each cell, to stand for what a sample can miss.
        for cell, row in enumerate(design.cell_matrix):
            lengths = trials[design.unit_cell == cell] if cell in design.unit_cell else trials
            rates = group.rates.of_newcomer(values, row, rng)
            newcomers = simulate_histories(rates, rng.choice(lengths, draws), rng)
            tables.append(outcomes.history_outcomes(newcomers, strategies, study.longest))
            chosen.append(np.arange(draws))
        rows = np.vstack([rows, design.cell_matrix])
    means = outcomes.population_means(tables, chosen, rows, design.grid, rng).swapaxes(1, 2)
    low, high = outcomes.outcome_limits(means.shape[1], study.longest)
    # Rounding error would make a constant outcome look like a variable that has not converged.
    means = means.clip(low[:, None], high[:, None]).round(8)
    variables = {
        "outcome": (("parameter", "cell"), means[..., : len(design.cells)]),
        "switches": (("participant",), switches.astype(np.int32)),
    }
    chains = group.options.chains
    coords = {
        "chain": range(chains),
        "draw": range(draws // chains),
        "parameter": outcomes.outcome_names(strategies),
        "cell": design.cell_labels,
        "participant": study.participants,
    }
    if design.contrasts:
        effects = contrast_draws(design, means).round(8)
        variables["outcome_effect"] = (("parameter", "contrast"), effects)
        coords["contrast"] = [contrast.label for contrast in design.contrasts]
    by_chain = {
        name: (("chain", "draw", *dims), each.reshape(chains, -1, *each.shape[1:]))
        for name, (dims, each) in variables.items()
    }
    return xr.Dataset(by_chain, coords)


def _log_likelihood(group: GroupEvidence, values: Values) -> xr.Dataset:
    options = group.options

    def given(some: Values) -> np.ndarray:
        rates = zip(*group.rates.of_everyone(some), strict=True)
        return np.array([sum_over_switches(*each, *group.binned)[0] for each in rates])

    def task(start: int) -> np.ndarray:
        some = take(values, slice(start, start + _DRAWS_PER_TASK))
        if "person_effect" not in some:
            return given(some)
        return integrate_person_effects(
            lambda effects: given(some | {"person_effect": effects}),
            some["person_effect"],
            some["person_spread"],
        )

    starts = range(0, draw_count(values), _DRAWS_PER_TASK)
    parts = in_threads(task, starts, "Log-likelihood", options.cores, options.progressbar)
    sessions = np.concatenate(parts).reshape(options.chains, -1, len(group.people))
    return predictive.log_likelihood_group(group.study, sessions)


def _prior_groups(group: GroupEvidence, predicted: int) -> dict[str, xr.Dataset]:
    prior = predictive.prior_values(group.rates.model, group.options.generator("prior"))
    shown = take(pooled(prior), slice(predicted))

    def respond(index: int) -> np.ndarray:
        evidence, rates = group.people[index].evidence, group.rates.of_person(shown, index)
        return new_responses(Responder.from_prior(evidence), rates, evidence.rng)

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
    binning_error: float,
) -> dict[str, Any]:
    checks, further = dict(run.diagnostics), diagnose(derived, run.draws.statistics["diverging"])
    if further["max_rhat_of"]:  # some outcome varies
        for name, worse in (("max_rhat", max), ("min_ess", min)):
            pairs = [(each[name], each[f"{name}_of"]) for each in (checks, further)]
            checks[name], checks[f"{name}_of"] = worse(pairs)
        checks["converged"] &= further["converged"]
    checks["converged"] &= binning_error <= BINNING_TOLERANCE
    return precision(checks, [person.error for person in group.people]) | {
        "binning_error": binning_error,
        "bins": group.bins,
        "min_effective_histories": min(person.effective_histories for person in people),
    }


def _person_results(names: list[str], people: list[Retraced]) -> dict[str, Any]:
    sequences = [
        (index, " > ".join(names[k] for k in sequence), probability)
        for index, person in enumerate(people)
        for sequence, probability in person.sequences
    ]
    counts = np.zeros((len(people), max(len(person.switch_counts) for person in people)))
    for row, person in zip(counts, people, strict=True):
        row[: len(person.switch_counts)] = person.switch_counts
    stretches = [(index, k) for index, person in enumerate(people) for k in person.sequences[0][0]]
    return {
        "listed_sequences": pd.DataFrame(sequences, columns=["person", "sequence", "probability"]),
        "count_probabilities": counts,
        "outcome_quantiles": np.array([person.outcome_quantiles for person in people]),
        "by_trial": np.concatenate([person.by_trial for person in people]),
        "stretches": np.array(stretches),
        "start_draws": np.array([own for person in people for own in person.starts], np.int32),
        "bound_draws": padded([own for person in people for own in person.bounds]),
    }
