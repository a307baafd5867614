"""Bayesian iDBM on Edmunds's 55 x 600 trials: its cost, and its two numerical approximations.

python -m tests.benchmarks.idbm_bayes_edmunds speed      process start to table, default settings
python -m tests.benchmarks.idbm_bayes_edmunds accuracy   beside 8 times the nodes, and no bins
"""

import resource
import subprocess
import sys
import time

import numpy as np
from scipy.special import softmax

import bayes_judgment as bj

FIT = """
import bayes_judgment as bj
fit = bj.datasets.get("edmunds2019").model().fit(random_seed=1, progressbar=False)
print(fit.effects().set_index("parameter").loc["adopted_glc"].to_dict(), fit.diagnostics())
"""
REWEIGHTED_DRAWS = 600


def measured(code):
    """Wall seconds, CPU seconds and peak gigabytes of a new Python process."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = sum(after[:2]) - sum(before[:2])
    return time.perf_counter() - start, cpu, after.ru_maxrss / 1e6


def speed():
    print("{:.0f} s, {:.0f} CPU s, {:.2f} GB".format(*measured(FIT)))


def default_group():
    from bayes_judgment.inference.bayes.options import SamplerOptions
    from bayes_judgment.inference.bayes.sampling import pilot
    from bayes_judgment.switching.bayes.group import FEWEST_BINS, GroupEvidence
    from bayes_judgment.switching.bayes.model import allowed_switches

    study = bj.datasets.get("edmunds2019").model().study_for("bayes")
    options = SamplerOptions(random_seed=2, progressbar=False, cores=1, draws=600)
    group = GroupEvidence(study, allowed_switches(study, allow_switches=True), options)
    group.settle(lambda model: pilot(model, options), FEWEST_BINS)
    return group


def nodes(group):
    from bayes_judgment.categorization.bayes.evidence import Evidence
    from bayes_judgment.switching.bayes.integration import integrate

    centre = {name: each.mean(axis=0, keepdims=True) for name, each in group.rough.items()}
    gaps = []
    for index, person in enumerate(group.people):
        rates = group.rates.of_person(centre, index).at(0)
        dense = Evidence(person.evidence.observer, np.random.default_rng(index), density=8)
        ours, theirs = (integrate(e, rates)[1].log_likelihood for e in (person.evidence, dense))
        gaps.append(ours - theirs)
    print(f"Log evidence less dense: SD {np.std(gaps):.3f}, most {np.abs(gaps).max():.3f}")


def binning(group):
    """Reweights the sampler's draws by the exact likelihood, in which every trial is a bin."""
    from bayes_judgment.inference.bayes.graphs import pooled
    from bayes_judgment.switching.bayes.draws import draw_count, take
    from bayes_judgment.switching.bayes.fitting import group_outcomes, retrace_all, sample_group
    from bayes_judgment.switching.bayes.kernel import sum_over_switches
    from bayes_judgment.switching.bayes.rates import Rates
    from bayes_judgment.switching.bayes.recursion import forward_pass

    run = sample_group(group)
    values = pooled(run.values)
    people, claimed = retrace_all(group, values, np.array([0]))
    posterior = run.posterior.merge(group_outcomes(group, values, people))
    used = np.arange(REWEIGHTED_DRAWS) * draw_count(values) // REWEIGHTED_DRAWS
    rates = group.rates.of_everyone(take(values, used))
    binned = [sum_over_switches(*each, *group.binned)[0] for each in zip(*rates, strict=True)]
    gap = -np.sum(binned, axis=1)
    for index, person in enumerate(group.people):
        table, own = person.evidence.table(), rates.at(np.s_[:, index])
        gap += [forward_pass(table, each).log_likelihood for each in map(Rates, *own)]
    weights = softmax(gap)
    print(f"{group.bins} bins, claimed error {claimed:.2f}, ESS {1 / (weights @ weights):.0f}")
    for name, variable in posterior.items():
        if "participant" not in variable.dims:
            draws = variable.to_numpy().reshape(draw_count(values), -1)
            shift = (weights - weights.mean()) @ draws[used] / draws.std(axis=0)
            print(f"{name}: moves by at most {np.nanmax(np.abs(shift)):.2f} posterior SD")


def accuracy():
    group = default_group()
    nodes(group)
    binning(group)


if __name__ == "__main__":
    {"speed": speed, "accuracy": accuracy}[sys.argv[1]]()
