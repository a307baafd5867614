"""`IDBM.fit`: the evidence, the group's switching rates, and then each person's history."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from threadpoolctl import threadpool_limits

from bayes_judgment.bounds.bayes import predictive
from bayes_judgment.bounds.bayes.bound_draws import padded
from bayes_judgment.bounds.bayes.evidence import checked_density, precision
from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.bayes_factors import design_evidence
from bayes_judgment.inference.bayes.diagnostics import diagnose
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.inference.bayes.posterior import PRIOR_DRAWS, contrast_draws, predictive_draws
from bayes_judgment.inference.bayes.sampling import Run, sample
from bayes_judgment.inference.settings import check_flags
from bayes_judgment.inference.threads import in_threads
from bayes_judgment.switching.bayes import outcomes
from bayes_judgment.switching.bayes.binning import BINNING_TOLERANCE
from bayes_judgment.switching.bayes.histories import Retraced, prior_responses, retrace
from bayes_judgment.switching.bayes.marginal import session_log_likelihoods
from bayes_judgment.switching.bayes.model import Parameters, SwitchingModel, labelled
from bayes_judgment.switching.bayes.rates import simulate_histories
from bayes_judgment.switching.bayes.results import BayesIDBMFit
from bayes_judgment.switching.bayes.study import FEWEST_BINS, Study, spread_out
from bayes_judgment.switching.model import IDBM

_FIRST_DRAWS = 600
_ATTEMPTS = 2
_DRAWS_PER_TASK = 100


@threadpool_limits.wrap(1)
def fit_idbm(
    model: IDBM,
    *,
    allow_switches: bool = True,
    nodes: float = 1.0,
    bins: int = FEWEST_BINS,
    **sampler_options: Any,
) -> BayesIDBMFit:
    """`nodes` multiplies the integration nodes, and `bins` is the fewest bins for switch points."""
    options = SamplerOptions.of(**sampler_options)
    if options.draws is None:  # this posterior mixes well, and the chains go on if they must
        most = options.draw_limits[1]
        options = replace(options, draws=min(_FIRST_DRAWS, most), max_draws=most)
    if not (isinstance(bins, Integral) and 1 <= bins <= 1000):
        raise DataError(f"`bins` must be a whole number from 1 to 1000, not {bins!r}.")
    study = Study(_switching(model, allow_switches), options, checked_density(nodes), int(bins))
    switching, observed = study.switching, predictive.observed_data(model)
    for attempt in range(1, _ATTEMPTS + 1):
        run = sample(
            study.target,
            lambda _target, theta, _rng: switching.report(theta),
            options,
            rough=study.rough,
        )
        parameters = switching.parameters(np.concatenate(run.theta))
        kept = predictive_draws(run.posterior, observed.sizes["observation"])
        people, error = retrace_all(study, parameters, kept)
        if error <= BINNING_TOLERANCE or attempt == _ATTEMPTS or study.bins >= study.most_bins:
            break
        study.refine(np.concatenate(run.theta), study.more_bins)

    derived = group_outcomes(study, parameters, people)
    groups = {"posterior": run.posterior.merge(derived), "observed_data": observed}
    if options.predictive:
        responses = [person.responses for person in people if person.responses is not None]
        groups["posterior_predictive"] = predictive.response_group(responses, kept)
        groups["log_likelihood"] = _log_likelihood(study, parameters)
        groups |= _prior_groups(study, options.chains * len(kept))
    fit = BayesIDBMFit(
        model,
        options.record() | {"allow_switches": allow_switches, "nodes": nodes, "bins": bins},
        run.tree(**groups),
        design_evidence(run, switching.tests()),
        _checks(study, run, derived, people, error),
        **_person_results(switching.names, people),
    )
    fit.warn_unless_converged()
    return fit


@threadpool_limits.wrap(1)
def idbm_pymc_model(model: IDBM) -> Any:
    options = SamplerOptions(random_seed=0, progressbar=False)
    return Study(_switching(model, True), options, 1.0, FEWEST_BINS).target.pymc_model()


def _switching(model: IDBM, allow_switches: bool) -> SwitchingModel:
    check_flags(allow_switches=allow_switches)
    switching = SwitchingModel(model, allow_switches)
    if not switching.blocks:
        raise DataError("With one strategy and no switch to make, there is nothing to fit.")
    return switching


def retrace_all(
    study: Study, parameters: Parameters, kept: np.ndarray
) -> tuple[list[Retraced], float]:
    """Everyone's histories, and the binning error that drawing them reveals."""
    switching, options = study.switching, study.options
    checked = spread_out(parameters, study.checked_draws)
    by_chain = np.arange(len(parameters.spread)).reshape(options.chains, -1)
    predicted = by_chain[:, kept].ravel() if options.predictive else None
    strategies = switching.model.strategies_for("bayes")

    def task(index: int) -> Retraced:
        rates = [switching.person_rates(draws, index) for draws in (checked, parameters)]
        return retrace(
            study.people[index], strategies, study.longest, rates[0], rates[1], predicted
        )

    people = study.for_each(task, "Histories")
    return people, study.binning_error(parameters, checked, [each.expected for each in people])


def group_outcomes(study: Study, parameters: Parameters, people: list[Retraced]) -> xr.Dataset:
    """The outcomes in each cell's population, their contrasts, and each person's switches."""
    model, rng = study.switching.model, study.options.generator("population")
    design, strategies, draws = model.design, model.strategies_for("bayes"), len(parameters.spread)
    tables, chosen = [person.outcomes for person in people], [person.chosen for person in people]
    rows, trials = design.matrix, np.array([person.trials for person in study.people])
    switches = np.column_stack([table[own, 0] for table, own in zip(tables, chosen, strict=True)])
    if len(people) > 1:
        # One person simulated from the model joins each cell, to stand for what a sample can miss.
        for cell, row in enumerate(design.cell_matrix):
            lengths = trials[design.unit_cell == cell] if cell in design.unit_cell else trials
            rates = parameters.rates(row, rng.normal(size=draws))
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
        "outcome_effect": (("parameter", "contrast"), contrast_draws(design, means).round(8)),
        "switches": (("participant",), switches.astype(np.int32)),
    }
    labels = {
        "parameter": outcomes.outcome_names(strategies),
        "cell": design.cell_labels,
        "contrast": [contrast.label for contrast in design.contrasts],
        "participant": model.trials.ids,
    }
    return labelled(variables, labels, study.options.chains)


def _log_likelihood(study: Study, parameters: Parameters) -> xr.Dataset:
    options, model = study.options, study.switching.model

    def task(start: int) -> np.ndarray:
        some = parameters.take(slice(start, start + _DRAWS_PER_TASK))
        return session_log_likelihoods(study.target.data[0], some, model.design.matrix)

    starts = range(0, len(parameters.spread), _DRAWS_PER_TASK)
    parts = in_threads(task, starts, "Log-likelihood", options.cores, options.progressbar)
    values = np.concatenate(parts).reshape(options.chains, -1, len(study.people))
    return predictive.log_likelihood_group(model, values)


def _prior_groups(study: Study, predicted: int) -> dict[str, xr.Dataset]:
    switching = study.switching
    theta = study.target.prior_draws(PRIOR_DRAWS, study.options.generator("prior"))
    shown = switching.parameters(theta[:predicted])
    responses = study.for_each(
        lambda index: prior_responses(study.people[index], switching.person_rates(shown, index)),
        "Prior predictions",
    )
    return {
        "prior": switching.report(theta[None]),
        "prior_predictive": predictive.response_group(responses, np.arange(len(shown.spread))),
    }


def _checks(
    study: Study, run: Run, derived: xr.Dataset, people: list[Retraced], binning_error: float
) -> dict[str, Any]:
    checks, further = dict(run.diagnostics), diagnose(derived, run.draws.statistics["diverging"])
    if further["max_rhat_of"]:  # some outcome varies
        for name, worse in (("max_rhat", max), ("min_ess", min)):
            pairs = [(each[name], each[f"{name}_of"]) for each in (checks, further)]
            checks[name], checks[f"{name}_of"] = worse(pairs)
        checks["converged"] &= further["converged"]
    checks["converged"] &= binning_error <= BINNING_TOLERANCE
    return precision(checks, [person.error for person in study.people]) | {
        "binning_error": binning_error,
        "bins": study.bins,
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
