"""`fit()` for a list of processes: each person's evidence, then the processes' frequencies."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from scipy.linalg import helmert
from threadpoolctl import threadpool_limits

from bayes_judgment.inference.bayes import graphs, sampling
from bayes_judgment.inference.bayes.bayes_factors import design_evidence
from bayes_judgment.inference.bayes.graphs import Holder, as_constant, as_input, double_precision
from bayes_judgment.inference.bayes.hierarchy import linear_predictor
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.choice.candidates import Candidates
from bayes_judgment.judgment.choice.rule_prior import learned_rule_prior, people_with
from bayes_judgment.judgment.evidence.person import PersonEvidence
from bayes_judgment.judgment.evidence.sampled import SampledEvidence
from bayes_judgment.results.posterior import PRIOR_DRAWS, contrast_draws
from bayes_judgment.runtime.threads import in_threads


def unit_evidence(
    spec: Specification,
    people: list[PersonEvidence],
    candidates: Candidates,
    options: SamplerOptions,
) -> tuple[np.ndarray, np.ndarray]:
    """The log evidence and its Monte Carlo error, each shaped (unit, process)."""

    def integrate(unit: int) -> list[tuple[float, float]]:
        person, rng = people[unit], options.generator(f"evidence {unit}")

        def under(name: str) -> tuple[float, float]:
            if not candidates.is_sampled(name, spec.variant):
                return getattr(person, name)(), 0.0
            return SampledEvidence(spec, person, candidates.own.get(name, name)).log_evidence(rng)

        return [under(name) for name in candidates.names]

    units = range(len(people))
    found = np.array(in_threads(integrate, units, "Evidence", options.cores, options.progressbar))
    return found[..., 0], found[..., 1]


@double_precision()
def frequency_model(
    spec: Specification, names: list[str], log_evidence: np.ndarray, hold: Holder = as_constant
) -> pm.Model:
    """A multinomial logistic regression of who uses which process, with that choice summed out."""
    design, unit = spec.study.designs["alpha"], spec.unit_dim
    coords = {
        unit: spec.coords[unit],
        "process": names,
        "process_contrast": range(len(names) - 1),
        "coefficient": design.coefficients[1:],
        "cell": design.cell_labels,
        "contrast": [contrast.label for contrast in design.contrasts],
    }
    with pm.Model(coords=coords, model=None) as model:
        intercept = spec.priors["frequency"].variable("log_frequency", ("process_contrast",))
        effect = None
        if design.terms:
            effect = spec.priors["effect"].variable("effect", ("process_contrast", "coefficient"))
        basis = hold(helmert(len(names)))  # orthonormal, so the priors treat all processes alike

        def frequencies(rows: np.ndarray) -> Any:
            log_odds = linear_predictor(hold(rows[:, 1:]), intercept, effect) @ basis
            return pt.special.softmax(log_odds, axis=-1)

        best = log_evidence.max(axis=1, keepdims=True)
        joint = frequencies(design.matrix) * hold(np.exp(log_evidence - best))
        total = joint.sum(axis=1, keepdims=True)
        pm.Potential("judgments", (pt.log(total[:, 0]) + hold(best[:, 0])).sum())
        pm.Deterministic("probability", joint / total, dims=(unit, "process"))
        on_grid = frequencies(design.grid).T
        pm.Deterministic("frequency", on_grid[:, : len(design.cells)], dims=("process", "cell"))
        if design.contrasts:
            differences = contrast_draws(design, on_grid)
            pm.Deterministic("frequency_effect", differences, dims=("process", "contrast"))
    return model


@threadpool_limits.wrap(1)
def fit_frequencies(spec: Specification, candidates: Candidates, **given: Any) -> dict[str, Any]:
    """What a `BayesProcessFit` holds beside its model."""
    options = SamplerOptions.of(**given)
    offsets, stretch = learned_rule_prior(spec, candidates)
    people = people_with(spec, offsets, stretch)
    log_evidence, error = unit_evidence(spec, people, candidates, options)
    model = frequency_model(spec, candidates.names, log_evidence, as_input)
    behind = ["probability", *(each.name for each in model.free_RVs)]
    run = sampling.sample(
        model, sampling.every_variable(model, log_evidence.size), options, None, behind
    )
    groups: dict[str, xr.Dataset] = {}
    if options.predictive:
        prior = graphs.prior_draws(model, PRIOR_DRAWS, options.generator("predictive"))
        groups["prior"] = graphs.labelled_draws(model, prior).drop_vars("probability")
    design = spec.study.designs["alpha"]
    evidence = design_evidence(run, {"frequency": (design, ["effect"])})
    return {
        "options": options.record(),
        "idata": run.tree(**groups),
        "evidence": evidence,
        "checks": run.diagnostics,
        "log_evidence": log_evidence,
        "log_evidence_error": error,
        "weights_stretch": stretch,
    }
