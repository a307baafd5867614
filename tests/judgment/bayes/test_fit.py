"""Whole Bayesian fits. Most share one design, so that it is compiled once."""

from dataclasses import replace

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import special, stats

import bayes_judgment as bj

ALPHA = {"exemplar": 0.3, "rule": 0.7}
QUICK = {"random_seed": 1, "chains": 2, "tune": 150, "draws": 200, "predictive": False}
short_chains = pytest.mark.filterwarnings("ignore::bayes_judgment.ConvergenceWarning")


@pytest.fixture(scope="module")
def simulation():
    settings = {"people": 8, "sigma": 2.0, "repeats": 2, "alpha_spread": 0.5, "random_seed": 4}
    return bj.simulate_judgments(alpha=ALPHA, **settings)


@pytest.fixture(scope="module")
def fit(simulation):
    return simulation.model().fit(random_seed=1)


def test_a_default_fit_converges_and_recovers_the_truth(simulation, fit):
    assert fit.diagnostics()["converged"]
    cells = fit.conditions(parameters="alpha")
    assert list(cells.columns) == ["parameter", "condition", "mean", "low", "high"]
    assert ((cells.low < list(ALPHA.values())) & (cells.high > list(ALPHA.values()))).all()
    effect = fit.effects().iloc[0]
    assert (effect.parameter, effect.contrast) == ("alpha", "rule - exemplar")
    assert effect["mean"] == pytest.approx(cells["mean"].diff().iloc[1])
    assert effect.p_positive > 0.95
    people = fit.participants()
    for name in ["alpha", "s", "sigma", "w0", "w_cue1"]:
        truth = simulation.truth[name]
        assert truth.between(people[f"{name}_low"], people[f"{name}_high"]).mean() > 0.8


def test_diagnostics_are_those_of_arviz(fit):
    inner = ("_latent", "_intercept", "_difference", "slopes")
    reported = [name for name in fit.idata.posterior if not name.endswith(inner)]
    summary = az.summary(fit.idata, reported, kind="diagnostics", round_to="none")
    assert fit.diagnostics()["max_rhat"] == pytest.approx(summary.r_hat.max())
    tail = az.ess(fit.idata, var_names=reported, method="tail", prob=(0.05, 0.95))
    tail = tail.dataset.min().to_dataarray()
    smallest = min(summary.ess_bulk.min(), float(tail.min()))
    assert fit.diagnostics()["min_ess"] == pytest.approx(smallest, rel=0.01)


def test_arviz_takes_the_fit_as_it_is(fit):
    assert fit.idata.posterior["w"].dims == ("chain", "draw", "participant", "cue")
    assert az.loo(fit.idata).n_data_points == 16 * 32
    few = {"var_names": ["alpha_mean", "alpha_sd"]}
    plots = [az.plot_forest(fit.idata, var_names=["alpha"]), az.plot_ppc_dist(fit.idata)]
    plots += [
        az.plot_trace_dist(fit.idata.sel(draw=slice(50)), **few),
        az.plot_prior_posterior(fit.idata, **few),
    ]
    assert all(plot.viz["figure"].item().axes for plot in plots)
    plt.close("all")


def test_the_bayes_factor_equals_the_exact_conditional_average(fit):
    """Given people's probit α, the effect is normal."""
    code, spread = fit.model.study.designs["alpha"].matrix[:, 1], fit.pooled("alpha_sd")
    stretch = np.sqrt(1 + spread**2)
    precision = (code**2).sum() * (stretch / spread) ** 2 + 1
    mean = special.ndtri(fit.pooled("alpha")) @ code * stretch / spread**2 / precision
    expected = stats.norm.pdf(0) / stats.norm.pdf(0, mean, precision**-0.5).mean()
    assert fit.terms().bf10[0] == fit.effects().bf10[0] == pytest.approx(expected, rel=0.3)


def test_sensitivity_equals_a_refit_with_that_prior(simulation, fit):
    narrow = simulation.model(priors={"alpha_difference": "Normal(0, 0.3)"})
    refit = narrow.fit(random_seed=1, predictive=False)
    assert refit.effects()["mean"][0] < fit.effects()["mean"][0] - 0.05
    assert fit.sensitivity([0.3]).bf10[0] == pytest.approx(refit.terms().bf10[0], rel=0.3)
    assert np.isnan(fit.sensitivity([0.001]).bf10[0])


def test_units_codes_and_order_do_not_change_alpha(simulation, fit):
    def changed(rows):
        rows = rows.assign(criterion=100 * rows.criterion - 7, cue2=1 + 4 * rows.cue2)
        return rows.assign(cue1=rows.cue1.map({0: "tall", 1: "short"})).sample(
            frac=1, random_state=0
        )

    trials = changed(simulation.trials).assign(judgment=100 * simulation.trials.judgment - 7)
    trials["condition"] = trials.condition.replace("rule", "a rule")
    other = replace(simulation, trials=trials, exemplars=changed(simulation.exemplars))
    refit = other.model().fit(random_seed=2, predictive=False)
    assert refit.effects().contrast[0] == "exemplar - a rule"
    assert -refit.effects()["mean"][0] == pytest.approx(fit.effects()["mean"][0], abs=0.02)
    people, same = fit.participants(), refit.participants()
    assert same.alpha.to_numpy() == pytest.approx(people.alpha, abs=0.025)
    assert same.w_cue2.to_numpy() == pytest.approx(25 * people.w_cue2, rel=0.03)


@short_chains
def test_the_same_seed_gives_the_same_draws(simulation):
    first, second = (simulation.model().fit(cores=cores, **QUICK) for cores in (1, 2))
    assert first.idata.posterior.equals(second.idata.posterior)


def test_a_fit_that_has_not_converged_says_so_everywhere(simulation):
    fit = simulation.model().fit(**QUICK | {"draws": 20})
    with pytest.warns(bj.ConvergenceWarning):
        tables = [fit.participants(), fit.conditions(), fit.effects(), fit.terms(), fit.predict()]
        assert "has not converged" in str(fit)
    assert not any(table.converged.any() for table in tables)


def test_perfect_responders_are_named_and_count_in_the_mean_and_its_test():
    is_perfect = np.arange(24) < 9
    truth = {"alpha": 0.6, "s": 0.2, "sigma": 2.0}
    truth = {name: value * ~is_perfect for name, value in truth.items()}
    groups = {"between": {"group": ["a", "b"]}, "people": 12, "repeats": 2, "random_seed": 1}
    fit = bj.simulate_judgments(**truth, **groups).model().fit(random_seed=1, predictive=False)
    people = fit.participants()
    assert list(people.perfect == "exemplar") == list(is_perfect)
    assert people.alpha[is_perfect].max() < 0.02
    assert fit.conditions()["mean"][:2].tolist() == pytest.approx([0.15, 0.6], abs=0.12)
    assert fit.terms().bf10[0] > 10
    assert any("'1', '2'" in note for note in fit.notes())


@short_chains
def test_within_person_factors_and_covariates():
    cells = {"between": {"group": ["a", "b"]}, "within": {"phase": ["early", "late"]}}
    simulation = bj.simulate_judgments(
        people=5, alpha={"early": 0.25, "late": 0.75}, sigma=1.5, random_seed=1, **cells
    )
    trials = simulation.trials.query("not (participant == '1' and phase == 'late')")
    trials = trials.assign(age=20 + trials.participant.astype(int) % 4)
    formulas = {"alpha": "group * phase + age", "covariates": ["age"], "sigma": "1"}
    fit = replace(simulation, trials=trials).model(**formulas).fit(**QUICK | {"predictive": True})
    assert len(fit.participants()) == 19
    assert fit.idata.posterior["alpha"].dims == ("chain", "draw", "participant", "within")
    assert np.isfinite(az.loo(fit.idata).elpd)
    effects = fit.effects(parameters="alpha").set_index("contrast")
    assert effects.low["late - early"] > 0.2
    assert effects.low["b - a"] < 0 < effects.high["b - a"]
    assert fit.terms().query("parameter == 'alpha'").term.tolist() == [
        "group",
        "phase",
        "age",
        "group:phase",
    ]
    assert len(fit.conditions(parameters="sigma")) == 1


@short_chains
@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_comparison_tells_switching_from_blending():
    simulation = bj.simulate_judgments(
        people=6, process="mixture", sigma=2, repeats=3, random_seed=1
    )
    options = QUICK | {"predictive": True}
    fits = {name: simulation.model(process=name).fit(**options) for name in ("blend", "mixture")}
    assert az.compare({name: fit.idata for name, fit in fits.items()}).index[0] == "mixture"
    assert fits["mixture"].participants().alpha.to_numpy() == pytest.approx(
        simulation.truth.alpha, abs=0.25
    )


def test_the_pymc_model_names_its_priors(simulation):
    model = simulation.model(priors={"alpha_sd": "Exponential(2)"}).pymc_model
    assert isinstance(model, pm.Model)
    density = pm.logp(model["alpha_sd"], 0.5).eval(mode="FAST_COMPILE")
    assert density == pytest.approx(np.log(2) - 1)


def test_mistakes_are_refused_before_compiling(simulation):
    with pytest.raises(bj.DataError, match="Did you mean 'alpha_difference'"):
        simulation.model(priors={"alpha_diference": "Normal(0, 1)"})
    with pytest.raises(bj.DataError, match="Did you mean 'chains'"):
        simulation.model().fit(chain=2)


def test_a_typing_slip_does_not_set_the_scale_of_the_priors(simulation):
    slipped = simulation.trials.copy()
    slipped.loc[0, "judgment"] = 5555
    spreads = [
        s.model().specification.scaling.spread
        for s in (simulation, replace(simulation, trials=slipped))
    ]
    assert spreads[1] == pytest.approx(spreads[0], rel=0.05)


@pytest.mark.parametrize("step", [1, 10])
def test_precise_blends_are_not_taken_for_perfect_responders(step):
    blends = bj.simulate_judgments(alpha=np.full(30, 0.4), sigma=2, step=step, random_seed=1)
    assert not blends.model().specification.perfect.either.any()


@short_chains
def test_a_condition_of_perfect_responders_reports_only_alpha():
    cells = {"alpha": {"a": 0.5, "b": 1.0}, "sigma": {"a": 3.0, "b": 0.0}}
    fit = bj.simulate_judgments(people=12, random_seed=1, **cells).model().fit(**QUICK)
    perfect = fit.conditions().query("condition == 'b'").set_index("parameter")["mean"]
    assert perfect["alpha"] > 0.85  # twelve of twelve does not prove that all would be
    assert perfect.drop("alpha").isna().all()
    assert fit.effects(parameters="sigma")[["mean", "p_positive", "bf10"]].isna().all(axis=None)
    assert "perfect responders alone" in str(fit)


def test_a_directional_prior_needs_two_levels():
    three = bj.simulate_judgments(people=2, between={"group": ["a", "b", "c"]}, random_seed=1)
    with pytest.raises(bj.DataError, match="centred on 0"):
        three.model(priors={"alpha_difference": "Normal(0.5, 0.3)"})


def test_a_loaded_fit_gives_the_same_tables(fit, tmp_path):
    loaded = bj.load(fit.save(tmp_path / "fit.nc"))
    for name, table in fit.tables().items():
        pd.testing.assert_frame_equal(loaded.tables()[name], table)


def test_the_seitz_study_gives_the_authors_means(real_data):
    fit = bj.datasets.get("seitz2025").model().fit(random_seed=1, predictive=False)
    assert fit.diagnostics()["converged"]
    assert fit.conditions(parameters="alpha")["mean"].tolist() == pytest.approx(
        [0.9, 0.6], abs=0.07
    )
