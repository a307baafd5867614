"""Default fits of the variants that have several modes, on real studies.

python -m tests.benchmarks.rulexj_modes mixture | free | tied | food [SEED]

With `tied`, the weights of people's modes are also set beside plain importance sampling.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
from scipy import special, stats

import bayes_judgment as bj
from bayes_judgment.inference.bayes import graphs
from tests.raw_studies import estimation

POINTS, GROUP_DRAWS, PEOPLE = 400_000, 25, 6


def model(case):
    if case == "food":
        study, data = estimation("food", 14), Path(os.environ["BAYES_JUDGMENT_DATA"])
        return bj.RulExJ(study.tidy(data), **study.shared, attention="free")
    settings = {"process": case} if case == "mixture" else {"attention": case}
    return bj.datasets.get("seitz2025").model(**settings)


def people_priors(fit):
    """For some draws of the group: the mean and SD of people's probit(α), log σ and weights."""
    spec, pymc_model = fit.model.specification, fit.pymc_model
    some = fit.idata["posterior"].isel(draw=slice(None, None, 1000 // GROUP_DRAWS))
    wanted = {
        f"{name} {part}": pymc_model[f"{name}_latent"].owner.inputs[at]
        for name in ("alpha", "sigma")
        for part, at in (("mean", -2), ("sd", -1))
    }
    values = {each.name: some[each.name].to_numpy() for each in pymc_model.free_RVs}
    priors = graphs.pooled(graphs.evaluate(pymc_model, wanted, values))
    own = graphs.pooled({name: each.to_numpy() for name, each in some.items()})
    scaling, cell = spec.scaling, spec.study.designs["alpha"].unit_cell
    w = own["w_mean"].mT[:, cell]
    level = own["w0_mean"][:, cell] + w @ scaling.cue_centre
    spread = own["weights_sd"] / own["alpha"][:, ~spec.perfect.either].mean(axis=1, keepdims=True)
    spread = spread * scaling.spread / np.append(1, scaling.cue_spread)
    return priors | {"rule mean": np.dstack([level, w]), "rule sd": spread}


def chance_of_a_negative_weight(fit, priors, unit, rng):
    """From a wide cloud of points, weighted in NumPy. It takes people as independent."""
    spec, study = fit.model.specification, fit.model.study
    stimuli, own, scaling = study.stimuli(unit), study.pattern_unit == unit, spec.scaling
    counts, means = study.pattern_count[own], study.pattern_mean[own]
    cloud = stats.norm([-0.5, 1, 1], [2.5, 4, 4])
    points = cloud.rvs((POINTS, 3), rng)
    alpha, w = special.ndtr(points[:, :1]), points[:, 1:]
    apart = np.abs(stimuli.probes[:, None] - stimuli.exemplars)
    memory = special.softmax(-np.tensordot(abs(w), apart, (1, 2)), axis=2) @ stimuli.criterion
    left = means - alpha * (w @ (stimuli.probes - scaling.cue_centre).T) - (1 - alpha) * memory
    n, offset = counts.sum(), left @ counts / counts.sum()
    rss = (left - offset[:, None]) ** 2 @ counts + study.pattern_ss[own].sum()
    near = n / 2 * np.log(rss / rss.min()) < 20
    points, alpha, offset, rss = points[near], alpha[near], offset[near, None], rss[near, None]
    sigma = np.sqrt(rss / n) * np.exp(np.linspace(-4, 4, 9) / np.sqrt(2 * n))
    variance, chances = sigma**2 + scaling.floor**2, []
    fixed = -rss / (2 * variance) - (n - 1) / 2 * np.log(variance)
    fixed -= cloud.logpdf(points).sum(axis=1, keepdims=True)
    for row, (mean, sd) in enumerate(
        zip(priors["rule mean"][:, unit], priors["rule sd"], strict=True)
    ):
        normal = {
            x: stats.norm(priors[f"{x} mean"][row, unit], priors[f"{x} sd"][row, unit])
            for x in ("alpha", "sigma")
        }
        log = fixed + normal["sigma"].logpdf(np.log(sigma / scaling.spread))
        log += stats.norm.logpdf(
            offset, alpha * mean[0], np.sqrt((alpha * sd[0]) ** 2 + variance / n)
        )
        log = special.logsumexp(log, axis=1) + normal["alpha"].logpdf(points[:, 0])
        log += stats.norm.logpdf(points[:, 1:], mean[1:], sd[1:]).sum(axis=1)
        chances.append(special.softmax(log) @ (points[:, 1:] < 0).any(axis=1))
    return np.mean(chances)


def main(case, seed=1):
    started = time.perf_counter()
    fit = model(case).fit(random_seed=int(seed), progressbar=False)
    print(f"{case}: {time.perf_counter() - started:.0f} s, {time.process_time():.0f} CPU s")
    print(dict(fit.diagnostics()), fit.conditions(parameters="alpha"), sep="\n")
    print(*fit.cautions(), *fit.answer(), sep="\n", flush=True)
    if case == "tied":
        sampled = (fit.pooled("w") < 0).any(axis=2).mean(axis=0)
        priors, rng = people_priors(fit), np.random.default_rng(0)
        # The cloud is too coarse for someone whose noise is below the recording step.
        is_precise = fit.pooled("sigma").mean(axis=0) < fit.model.study.step / 2
        for unit in np.argsort(abs(sampled - 0.5) + is_precise)[:PEOPLE]:
            plain = chance_of_a_negative_weight(fit, priors, unit, rng)
            print(f"P(a negative weight): {sampled[unit]:.3f} sampled, {plain:.3f} plain")


if __name__ == "__main__":
    main(*sys.argv[1:])
