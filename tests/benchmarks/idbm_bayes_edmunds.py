"""Bayesian iDBM on Edmunds's 55 x 600 trials: its cost, and its two numerical approximations.

python -m tests.benchmarks.idbm_bayes_edmunds speed      process start to table, default settings
python -m tests.benchmarks.idbm_bayes_edmunds accuracy   beside 8 times the nodes, and no bins
python -m tests.benchmarks.idbm_bayes_edmunds predict    the elpd by person, beside PsyTrack's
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
    from bayes_judgment.switching.bayes.structure import Structure

    study = bj.datasets.get("edmunds2019").model().study_for("bayes")
    options = SamplerOptions(2, draws=600, tune=100, cores=1, progressbar=False, low_rank=True)
    group = GroupEvidence(Structure(study), options)
    group.settle(lambda *given: pilot(*given, options), FEWEST_BINS)
    return group


def nodes(group):
    from bayes_judgment.switching.bayes.integration import integrate
    from bayes_judgment.switching.bayes.recursion import forward_pass

    centre = {name: each.mean(axis=0, keepdims=True) for name, each in group.rough.items()}
    gaps = []
    for index, person in enumerate(group.people):
        rates = group.rates.of_person(centre, index).at(0)
        dense = group.structure.evidence(index, np.random.default_rng(index), density=8)
        theirs = forward_pass(integrate(dense, person.period, rates)[0].under(rates)).log_likelihood
        gaps.append(person.log_likelihood(rates) - theirs)
    errors = f"mean {np.mean(gaps):.3f}, SD {np.std(gaps):.3f}, most {np.abs(gaps).max():.3f}"
    print("Log evidence less dense:", errors, flush=True)


def binning(group):
    """Reweights the sampler's draws by the exact likelihood, in which every trial is a bin."""
    from bayes_judgment.inference.bayes.graphs import pooled
    from bayes_judgment.switching.bayes.draws import draw_count, take
    from bayes_judgment.switching.bayes.fitting import sample_group
    from bayes_judgment.switching.bayes.rates import Rates
    from bayes_judgment.switching.bayes.recursion import forward_pass

    run, _, outcomes, checks = sample_group(group)
    values, claimed = pooled(run.values), checks["binning_error"]
    used = np.arange(REWEIGHTED_DRAWS) * draw_count(values) // REWEIGHTED_DRAWS
    rates = group.rates.of_everyone(take(values, used))
    gap = -group.binned.values(rates).sum(axis=1)
    for index, person in enumerate(group.people):
        trellis, own = person.trellis(), rates.at(np.s_[:, index])
        gap += [forward_pass(trellis.under(each)).log_likelihood for each in map(Rates, *own)]
    weights = softmax(gap)
    print(f"{group.bins} bins, claimed error {claimed:.2f}, ESS {1 / (weights @ weights):.0f}")
    for name, variable in run.posterior.merge(outcomes).items():
        if "participant" not in variable.dims:
            draws = variable.to_numpy().reshape(draw_count(values), -1)
            shift = (weights - weights.mean()) @ draws[used] / draws.std(axis=0)
            print(f"{name}: moves by at most {np.nanmax(np.abs(shift)):.2f} posterior SD")


def accuracy():
    group = default_group()
    nodes(group)
    binning(group)


PSYTRACK_SETTINGS = {"sigInit": 1.0, "sigma": [0.04, 0.09, 0.09], "sigDay": None}
PSYTRACK_WEIGHTS = {"bias": 1, "s": 2}


def psytrack_data(session):
    stimuli = session.stimuli[session.answered]
    standard = (stimuli - stimuli.mean(axis=0)) / stimuli.std(axis=0)
    return {"y": session.responses[session.answered] + 1, "inputs": {"s": standard}}


def psytrack_log_probability(session):
    """The log evidence of a linear bound whose weights drift."""
    from psytrack.getMAP import getMAP

    return getMAP(psytrack_data(session), PSYTRACK_SETTINGS, PSYTRACK_WEIGHTS)[2]


def predict():
    """PsyTrack must be installed. Its setting is shared by everyone, and was the best of ten."""
    import arviz as az

    model = bj.datasets.get("edmunds2019").model()
    print(f"PsyTrack: {sum(map(psytrack_log_probability, model.sessions)):.0f}", flush=True)
    print(f"iDBM: {az.loo(model.fit(random_seed=1, progressbar=False).idata).elpd:.0f}")


if __name__ == "__main__":
    {"speed": speed, "accuracy": accuracy, "predict": predict}[sys.argv[1]]()
