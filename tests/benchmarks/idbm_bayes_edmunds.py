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


def default_study():
    from bayes_judgment.inference.bayes.options import SamplerOptions
    from bayes_judgment.switching.bayes.model import SwitchingModel
    from bayes_judgment.switching.bayes.study import FEWEST_BINS, Study

    switching = SwitchingModel(bj.datasets.get("edmunds2019").model(), allow_switches=True)
    options = SamplerOptions(random_seed=2, progressbar=False, cores=1, draws=600)
    return Study(switching, options, 1.0, FEWEST_BINS)


def nodes(study):
    from bayes_judgment.bounds.bayes.evidence import Evidence
    from bayes_judgment.switching.bayes.integration import integrate

    centre, gaps = study.switching.parameters(study.rough).mean(), []
    for index, person in enumerate(study.people):
        rates = study.switching.person_rates(centre, index).at(0)
        dense = Evidence(person.evidence.observer, np.random.default_rng(index), density=8)
        ours, theirs = (integrate(e, rates)[1].log_likelihood for e in (person.evidence, dense))
        gaps.append(ours - theirs)
    print(f"Log evidence less dense: SD {np.std(gaps):.3f}, most {np.abs(gaps).max():.3f}")


def binning(study):
    """Reweights the sampler's draws by the exact likelihood, in which every trial is a bin."""
    from bayes_judgment.inference.bayes.sampling import sample
    from bayes_judgment.switching.bayes.fitting import group_outcomes, retrace_all
    from bayes_judgment.switching.bayes.kernel import log_likelihoods
    from bayes_judgment.switching.bayes.rates import Rates
    from bayes_judgment.switching.bayes.recursion import forward_pass

    switching = study.switching
    run = sample(
        study.target,
        lambda _target, theta, _rng: switching.report(theta),
        study.options,
        rough=study.rough,
    )
    parameters = switching.parameters(np.concatenate(run.theta))
    people, claimed = retrace_all(study, parameters, np.array([0]))
    posterior = run.posterior.merge(group_outcomes(study, parameters, people))
    used = np.arange(REWEIGHTED_DRAWS) * len(parameters.spread) // REWEIGHTED_DRAWS
    some = parameters.take(used)
    terms = zip(*some.log_odds(switching.design.matrix), strict=True)
    gap = -np.array([log_likelihoods(*each, study.target.data[0])[0].sum() for each in terms])
    for index, person in enumerate(study.people):
        table, rates = person.evidence.table(), switching.person_rates(some, index)
        gap += [forward_pass(table, each).log_likelihood for each in map(Rates, *rates)]
    weights = softmax(gap)
    print(f"{study.bins} bins, claimed error {claimed:.2f}, ESS {1 / (weights @ weights):.0f}")
    for name, variable in posterior.items():
        if "participant" not in variable.dims:
            draws = variable.to_numpy().reshape(len(parameters.spread), -1)
            shift = (weights - weights.mean()) @ draws[used] / draws.std(axis=0)
            print(f"{name}: moves by at most {np.nanmax(np.abs(shift)):.2f} posterior SD")


def accuracy():
    study = default_study()
    nodes(study)
    binning(study)


if __name__ == "__main__":
    {"speed": speed, "accuracy": accuracy}[sys.argv[1]]()
