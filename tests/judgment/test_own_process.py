"""A user's own process gets all that the built-in ones get."""

import math

import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import differential_evolution

import bayes_judgment as bj
from tests.judgment.helpers import CUES
from tests.judgment.own_processes import Multiplicative, multiplicative_model, multipliers

FACTORS = [f"factor_{cue}" for cue in CUES]


@pytest.fixture(scope="module")
def fit():
    return multiplicative_model().fit(random_seed=1)


@pytest.fixture(scope="module")
def classical():
    return multiplicative_model().fit_mle()


def test_the_hierarchy_recovers_people_and_finds_the_one_effect(fit):
    *_, base, factors = multipliers()
    people = fit.participants()
    assert fit.converged
    assert people["base"].to_numpy() == pytest.approx(base, rel=0.1)
    assert people[FACTORS].to_numpy() == pytest.approx(factors, rel=0.08)
    assert fit.conditions(parameters="base")["mean"].tolist() == pytest.approx([10, 16], rel=0.08)
    evidence = fit.terms().set_index("parameter")["bf10"]
    assert evidence["base"] > 100
    assert evidence["factor"] < 0.1
    assert "Effect of group on base" in str(fit)
    assert set(fit.tables()["sensitivity"]["parameter"]) == {"base", "factor"}


def test_predictions_and_checks_come_from_the_same_function(fit):
    predicted = fit.predict()
    assert np.sqrt(((predicted["prediction"] - predicted["judgment"]) ** 2).mean()) < 1.1
    drawn = fit.idata["posterior_predictive"]["judgment"].mean(["chain", "draw"])
    assert np.corrcoef(drawn, fit.idata["observed_data"]["judgment"])[0, 1] > 0.99
    expected = -640 * (math.log(1.5 * math.sqrt(2 * math.pi)) + 0.5)
    assert az.loo(fit.idata).elpd == pytest.approx(expected, rel=0.08)


def test_least_squares_equals_another_optimiser_and_beats_the_papers_models(classical):
    trials = multipliers()[0].query("participant == '3'")
    cues, judgments = trials[CUES].to_numpy(), trials["judgment"].to_numpy()

    def rss(x):
        return ((x[0] * np.prod(x[1:] ** cues, axis=1) - judgments) ** 2).sum()

    best = differential_evolution(rss, [(1, 40), *[(0.3, 4)] * 4], rng=0, tol=1e-8)
    found = classical.participants().iloc[2]
    assert found["rss"] == pytest.approx(best.fun, rel=1e-6)
    assert found[["base", *FACTORS]].tolist() == pytest.approx(best.x, rel=1e-3)
    models = classical.models()
    assert models.query("best")["model"].eq("multiplicative").mean() >= 0.9
    assert models.query("model == 'multiplicative'")["k"].eq(5).all()
    assert classical.effects().set_index("parameter")["p_value"]["base"] < 1e-4
    assert classical.score_judgments()["model"].nunique() == 4


def test_bounds_and_formulas_go_by_a_parameters_name():
    bounded = multiplicative_model(formulas={"factor": "1"}).fit_mle(bounds={"base": (0, 12)})
    assert bounded.participants()["base"].max() == pytest.approx(12)
    assert bounded.effects()["parameter"].tolist() == ["base"]
    assert "factor_difference" not in bounded.model.priors_in_use()


def test_what_the_data_cannot_tell_apart_is_marked():
    class Redundant(bj.Process):
        name = "redundant"
        parameters = [bj.Parameter(name) for name in ("first", "second", "slope")]

        def expected(self, probe, person):
            return person.first + person.second + person.slope * probe.cues.sum(axis=-1)

    people = multiplicative_model(process=Redundant()).fit_mle().participants()
    assert people["slope_identified"].all()
    assert not people[["first_identified", "second_identified"]].any(axis=None)


@pytest.mark.parametrize("kind", ["fit", "classical"])
def test_saving_and_the_report(kind, request, tmp_path):
    fit = request.getfixturevalue(kind)
    path = fit.save(tmp_path / "fit.nc")
    with pytest.raises(bj.DataError, match=r"processes=\[...\]"):
        bj.load(path)
    changed = {"expected": lambda self, probe, person: person.base + probe.cues.sum(axis=-1)}
    with pytest.raises(bj.DataError, match="expects other judgments"):
        bj.load(path, processes=[type("Changed", (Multiplicative,), changed)()])
    loaded = bj.load(path, processes=[Multiplicative()])
    for name, table in fit.tables().items():
        pd.testing.assert_frame_equal(loaded.tables()[name], table)
    page = loaded.report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Base by condition" in page
    assert 'title="base">base</th>' in page
    assert "the multiplicative model" in loaded.methods()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "rule"}, "a name of its own"),
        ({"parameters": ["base"]}, "a list of bj.Parameter"),
        ({"parameters": [bj.Parameter("sigma")]}, "'sigma' is taken"),
        ({"parameters": [bj.Parameter("base"), bj.Parameter("base_sd")]}, "'base_sd' is taken"),
        ({"parameters": [*Multiplicative.parameters, bj.Parameter(FACTORS[0])]}, "is taken"),
        ({"expected": lambda self, probe, person: (probe.cues**person.base).sum(-1)}, r"None\]"),
        ({"expected": lambda self, probe, person: person.bass}, "bass"),
        ({"expected": lambda self, probe, person: person.factor * probe.cues}, "one judgment"),
        ({"expected": lambda self, probe, person: np.log(-person.base)}, "finite"),
    ],
)
def test_mistakes_in_a_process_are_named_when_the_model_is_built(changes, message):
    with pytest.raises(bj.DataError, match=message):
        multiplicative_model(process=type("Mistaken", (Multiplicative,), changes)())


def test_features_that_count_axes_from_the_front_are_refused():
    class Anchored(Multiplicative):
        def features(self, stimuli):
            return {"cues": stimuli.probes, "anchor": stimuli.criterion[..., 0]}

        def expected(self, probe, person):
            return probe.anchor + super().expected(probe, person)

    class Mistaken(Anchored):
        def features(self, stimuli):
            return {"cues": stimuli.probes, "anchor": stimuli.criterion[0].max()}

    assert "anchor" in multiplicative_model(process=Anchored()).specification.features
    with pytest.raises(bj.DataError, match="count axes from the end"):
        multiplicative_model(process=Mistaken()).fit()


def test_a_function_that_pytensor_lacks_is_named_before_compiling():
    class Clipped(Multiplicative):
        def expected(self, probe, person):
            return np.maximum(super().expected(probe, person), 0)

    with pytest.raises(bj.DataError, match="PyTensor"):
        multiplicative_model(process=Clipped()).fit()
