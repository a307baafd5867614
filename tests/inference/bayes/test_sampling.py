import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pymc as pm
import pytest
from numba.core import ccallback
from scipy import linalg, stats

import bayes_judgment as bj
from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.bayes_factors import design_evidence
from bayes_judgment.inference.bayes.density import Density
from bayes_judgment.inference.bayes.hierarchy import people_around
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.inference.bayes.priors import Prior
from bayes_judgment.inference.bayes.sampling import sample
from bayes_judgment.inference.bayes.warp import Warp
from bayes_judgment.runtime import compiling
from tests.inference.bayes import normal_means
from tests.inference.bayes.normal_means import DESIGN, NOISE_RANGE

ROOT = Path(__file__).parents[3]
PRIOR_MEAN, PRIOR_VARIANCE = np.array([0, 0.1, 0.1]), np.diag([1, 0.49, 0.49])
NOISES = np.linspace(*NOISE_RANGE, 150)


def run(gap=0.8, report=normal_means.report, prior=None, low_rank=False, **options):
    model = normal_means.model(normal_means.outcome(gap), prior)
    options = SamplerOptions.of(**{"random_seed": 1} | options)
    return sample(model, report, replace(options, low_rank=low_rank))


def evidence_by_noise(values, null=None):
    mean, variance = PRIOR_MEAN, PRIOR_VARIANCE
    if null is not None:
        gain = variance @ null.T @ linalg.inv(null @ variance @ null.T)
        mean, variance = mean - gain @ null @ mean, variance - gain @ null @ variance
    spread = DESIGN.matrix @ variance @ DESIGN.matrix.T
    covariances = [spread + noise**2 * np.eye(len(values)) for noise in NOISES]
    centre = DESIGN.matrix @ mean
    return np.array([stats.multivariate_normal.pdf(values, centre, c) for c in covariances])


def exact_noise(gap=0.8):
    return np.average(NOISES, weights=evidence_by_noise(normal_means.outcome(gap)))


@pytest.mark.parametrize("low_rank", [False, True])
def test_draws_match_the_exact_posterior(low_rank):
    result = run(low_rank=low_rank)
    assert result.diagnostics["converged"]
    assert result.values["noise"].mean() == pytest.approx(exact_noise(), abs=0.008)


@pytest.mark.parametrize("gap", [0.0, 1.0, 1.5])
@pytest.mark.parametrize("low_rank", [False, True])
def test_bayes_factors_match_exact_marginal_likelihoods(gap, low_rank):
    values = normal_means.outcome(gap)
    table = design_evidence(run(gap, low_rank=low_rank), {"mean": (DESIGN, ["effect"])})
    nulls = [
        np.eye(3)[1:],
        *(contrast.weights[None] @ DESIGN.grid for contrast in DESIGN.contrasts),
    ]
    exact = np.array([evidence_by_noise(values, null).sum() for null in nulls])
    exact = evidence_by_noise(values).sum() / exact
    bound = table.bf10_is_bound.to_numpy()
    assert table.bf10[~bound].to_numpy() == pytest.approx(exact[~bound], rel=0.12)
    assert (table.bf10[bound] <= exact[bound]).all()
    assert (exact[bound] > 100).all()


def test_a_huge_effect_gives_a_bound():
    term = design_evidence(run(5.0), {"mean": (DESIGN, ["effect"])}).iloc[0]
    assert (term.bf10, term.bf10_is_bound) == (1000, True)


def test_a_one_sided_prior_withholds_the_bayes_factor():
    result = run(prior=Prior("HalfNormal", (1,)), draws=200)
    assert (result.values["effect"] > 0).all()
    assert design_evidence(result, {"mean": (DESIGN, ["effect"])}).bf10.isna().all()


def test_the_seed_alone_decides_the_draws():
    first = run(cores=1).draws.positions
    assert np.array_equal(first, run(cores=3).draws.positions)
    assert not np.array_equal(first, run(random_seed=2).draws.positions)


def test_threads_give_the_density_that_the_chains_saw():
    result = run(cores=8, draws=100)
    positions, lp = np.concatenate(result.draws.positions), result.draws.statistics["lp"].ravel()
    assert result.log_density(positions) == pytest.approx(lp)
    assert result.log_density(positions[:3]) == pytest.approx(lp[:3])


def test_a_later_process_compiles_nothing_and_draws_the_same(tmp_path):
    program = (
        "import sys; from tests.inference.bayes.test_sampling import run, Prior; "
        "print(run(draws=20, prior=Prior('Normal', (0, {}))).draws.positions.sum(), "
        "'arviz' in sys.modules)"
    )

    def in_new_process(sd):
        command = [sys.executable, "-c", program.format(sd)]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        output = subprocess.check_output(command, env=environment, cwd=ROOT, text=True).split()
        return output, {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*/*")}

    first, again, other_prior = map(in_new_process, (1, 1, 0.1))
    assert first == again
    assert first[0][0] != other_prior[0][0]
    assert first[0][1] == "False"


def test_chains_go_on_from_where_they_stopped_until_the_diagnostics_hold():
    short, long = run(draws=20), run(draws=20, max_draws=5000)
    assert not short.diagnostics["converged"]
    assert long.diagnostics["converged"]
    assert 20 < long.diagnostics["draws"] < 5000
    assert np.array_equal(long.draws.positions[:, :20], short.draws.positions)
    assert np.array_equal(long.posterior["effect"], long.values["effect"])


def test_a_chain_that_froze_in_warm_up_is_replaced(monkeypatch):
    made = []

    def fourth_freezes(*arguments, **settings):
        made.append(settings)
        frozen = {"max_step_size": 1e-5, "maxdepth": 2} if len(made) == 4 else {}
        return compiling.NutsChain(*arguments, **settings | frozen)

    monkeypatch.setattr("bayes_judgment.inference.bayes.chains.NutsChain", fourth_freezes)
    checks = run().diagnostics
    assert checks["replaced_chains"] == 1
    assert checks["converged"]


def test_sampling_stops_at_its_limit():
    def disagreeing(values, rng):
        return normal_means.report({"noise": values["noise"] + np.arange(4)[:, None]}, rng)

    checks = run(report=disagreeing, max_draws=1500).diagnostics
    assert (checks["draws"], checks["converged"]) == (1500, False)


def test_nutpie_itself_still_works_after_a_fit():
    program = (
        "from tests.inference.bayes.test_sampling import run; run(draws=20); "
        "print(run(draws=20, chains=1, nuts_sampler='nutpie').draws.positions.shape[1])"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True)
    assert output.split()[-1] == "20"


def test_other_options_reach_pm_sample():
    seen = []
    result = run(draws=300, chains=2, cores=1, callback=lambda trace, draw: seen.append(draw.chain))
    assert len(seen) == 2 * (400 + 300)
    assert result.values["noise"].mean() == pytest.approx(exact_noise(), abs=0.03)
    positions = result.draws.positions[0, :5]
    assert result.density(positions) == pytest.approx(result.draws.statistics["lp"][0, :5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drawz": 10}, "Did you mean 'draws'"),
        ({"chains": 0}, "whole number"),
        ({"target_accept": 1.5}, "between 0 and 1"),
        ({"draws": 100, "max_draws": 50}, "below `draws`"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(DataError, match=message):
        SamplerOptions.of(**options)


def test_any_model_can_be_sampled_and_one_compilation_serves_every_size(monkeypatch):
    def schools(effects):
        with pm.Model(coords={"school": range(len(effects))}) as model:
            mean, sd = pm.Normal("mean", 0, 5), pm.HalfNormal("sd", 5)
            own = people_around("own", mean, sd, ("school",))
            pm.Deterministic("gap", own - mean, dims="school")
            pm.Normal("effect", own, 2, observed=pm.Data("effects", effects), dims="school")
        return model

    effects = np.random.default_rng(0).normal(3, 3, 8)
    model = schools(effects)
    first = bj.sample(model, random_seed=1)
    mean, sd = np.meshgrid(np.linspace(-10, 15, 300), np.linspace(0.01, 20, 300))
    weight = stats.norm.pdf(effects[:, None, None], mean, np.hypot(sd, 2)).prod(axis=0)
    weight *= stats.norm.pdf(mean, 0, 5) * stats.norm.pdf(sd, 0, 5)
    assert float(first["posterior"]["sd"].mean()) == pytest.approx(
        np.average(sd, weights=weight), abs=0.12
    )
    assert first["posterior"]["gap"].dims == ("chain", "draw", "school")
    assert first["sample_stats"].attrs["converged"]
    assert bj.sample(model, random_seed=1)["posterior"].equals(first["posterior"])
    monkeypatch.delattr(ccallback, "CFunc")
    assert bj.sample(schools(effects[:5]), random_seed=1)["posterior"].sizes["school"] == 5


def test_the_compiled_density_and_its_gradient_are_pymcs_own():
    """For the nodes that get code of ours: views, sums over axes, and loops that broadcast."""
    rng = np.random.default_rng(0)
    with pm.Model() as model:
        x, weights = pm.Normal("x", shape=(2, 3, 4)), pm.Data("weights", rng.normal(size=(4, 3)))
        inner = (np.exp(x.transpose(2, 0, 1)) * weights[:, None]).sum(axis=1)
        pm.Potential("fit", np.sin(inner.T @ x[1, ::2].T[:, :1]).sum())
    density, point = Density(model), rng.normal(size=(2, 3, 4))
    compiled = density.for_one_thread(Warp.none())
    own = model.compile_fn([model.logp(), model.dlogp()], mode="FAST_COMPILE")({"x": point})
    assert compiled(point.ravel()) == pytest.approx(own[0])
    assert compiled.gradient == pytest.approx(own[1])
