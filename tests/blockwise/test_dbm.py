import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from scipy.stats import binomtest, fisher_exact

import bayes_judgment as bj
from tests.categorization.helpers import COLUMNS, Ring, bound_strategies, one_person, simulated

EVERY = list(bound_strategies())


@pytest.fixture(scope="module")
def study():
    groups = {
        "rule": [bj.Stage("1dx")],
        "line": [bj.Stage("guess"), bj.Stage("glc", 101, {"sigma": 5})],
    }
    data = simulated(groups, participants=6, trials=200, lapse=0.02)
    return bj.DBM(data, **COLUMNS, block=100, by="condition", category="category").fit_mle()


@pytest.mark.parametrize("name", [name for name in EVERY if name != "biased_guess"])
def test_the_generating_strategy_wins(name):
    data = simulated(name, trials=300)
    assert bj.DBM(data, **COLUMNS, strategies=EVERY).fit_mle().participants().model[0] == name


def test_criteria_and_weights_follow_from_the_likelihood(study):
    models = study.models()
    assert len(models) == 12 * 2 * 6
    assert models.groupby("model").k.first().to_dict() == {
        **{"guess": 0, "biased_guess": 1, "1dx": 2, "1dy": 2, "glc": 3, "conjunction": 3}
    }
    np.testing.assert_allclose(models.bic, 2 * models.nll + models.k * np.log(100))
    np.testing.assert_allclose(models.aic, 2 * models.nll + 2 * models.k)
    for _, own in models.groupby(["participant", "block"]):
        assert own.bic[own.best].item() == own.bic.min()
        for weight, criterion in (own.weight, own.bic), (own.aic_weight, own.aic):
            np.testing.assert_allclose(
                weight, np.exp(-criterion / 2) / np.exp(-criterion / 2).sum()
            )


def test_shares_have_wilson_intervals_and_fisher_tests(study):
    best = study.participants().query("block == 2")
    counts = pd.crosstab(best.condition, best.model == "glc")
    shares = study.conditions(level=0.9).query("block == 2 and parameter == 'glc'")
    for row in shares.to_dict("records"):
        assert row["count"] == counts.loc[row["condition"], True]
        interval = binomtest(row["count"], 6).proportion_ci(0.9, "wilson")
        assert (row["low"], row["high"]) == pytest.approx(interval)
    effect = study.effects().query("block == 2 and parameter == 'glc'").iloc[0]
    assert effect.contrast == "rule - line"
    assert effect.high < 0
    assert effect.p_value == pytest.approx(fisher_exact(counts).pvalue)


def test_bounds_in_the_users_units_reproduce_the_likelihood():
    data = simulated("conjunction", trials=150, lapse=0.2)
    data = data.assign(x=x_units(data.x), y=3000 - 40 * data.y)
    rows = bj.DBM(data, **COLUMNS, strategies=EVERY).fit_mle().models().set_index("model")
    x, y = data.x, data.y
    rule, line, both, band, curve = (
        rows.loc[name] for name in ("1dy", "glc", "conjunction", "disjunction_x", "gqc")
    )
    corner = ndtr(both.side_x * (x - both.criterion_x) / both.sigma_x)
    corner *= ndtr(both.side_y * (y - both.criterion_y) / both.sigma_y)
    inside = ndtr((band.upper_x - x) / band.sigma_x) - ndtr((band.lower_x - x) / band.sigma_x)
    terms = {"q": 1, "q_x": x, "q_y": y, "q_x*x": x * x, "q_x*y": x * y, "q_y*y": y * y}
    p_a = {
        "1dy": ndtr(rule.side_y * (y - rule.criterion_y) / rule.sigma_y),
        "glc": ndtr((line.weight_x * x + line.weight_y * y - line.offset) / line.sigma),
        "conjunction": corner if both.label > 0 else 1 - corner,
        "disjunction_x": inside if band.label > 0 else 1 - inside,
        "gqc": ndtr(sum(curve[name] * term for name, term in terms.items())),
    }
    for name, p in p_a.items():
        nll = -np.log(np.where(data.response == "A", p, 1 - p)).sum()
        assert nll == pytest.approx(rows.nll[name]), name
    height = line.intercept + 0.1 * line.slope
    assert 0.1 * line.weight_x + height * line.weight_y == pytest.approx(line.offset)
    assert both.bound == f"A if x < {both.criterion_x:.4g} and y < {both.criterion_y:.4g}"


def x_units(x):
    return 0.05 + x / 1000


def test_units_labels_and_row_order_do_not_change_the_fit():
    data = simulated("conjunction", participants=2, lapse=0.2)
    changed = data.assign(x=-x_units(data.x), y=data.y * 1e6).sample(frac=1, random_state=0)
    first = bj.DBM(data, **COLUMNS, strategies=EVERY).fit_mle()
    second = bj.DBM(changed, **COLUMNS, strategies=EVERY, trial="trial", labels=["B", "A"])
    np.testing.assert_allclose(second.fit_mle(cores=1).nll, first.nll, atol=1e-6)


def test_rescale_matters_to_the_conjunction_alone():
    data = simulated("conjunction", lapse=0.2)
    model = bj.DBM(data.assign(y=data.y * 5), **COLUMNS)
    raw, rescaled = (model.fit_mle(rescale=r).models().set_index("model") for r in (False, True))
    assert list(raw.index[~np.isclose(raw.nll, rescaled.nll)]) == ["conjunction"]
    assert raw.sigma_x["conjunction"] == pytest.approx(raw.sigma_y["conjunction"])


def test_z_limit_caps_the_cost_of_a_stray_response():
    data = simulated("1dx")
    data.loc[data.x.idxmin(), "response"] = "B"
    model = bj.DBM(data, **COLUMNS, strategies=["1dx"])
    clipped = model.fit_mle(z_limit=3).nll.item()
    assert clipped == pytest.approx(-np.log(ndtr(-3)) - 99 * np.log(ndtr(3)))
    assert model.fit_mle().nll.item() > clipped + 5


@pytest.mark.parametrize("z_limit", [None, 3])
def test_someone_who_presses_one_key_is_a_biased_guesser(z_limit):
    data = simulated("guess").assign(response="left")
    models = bj.DBM(data, **COLUMNS, strategies=EVERY).fit_mle(z_limit=z_limit).models()
    assert models.loc[models.best, ["model", "p_a", "nll"]].values.tolist() == [
        ["biased_guess", 1, 0]
    ]
    assert set(models.bound[2:]) == {"always A"}


@pytest.mark.parametrize(
    ("dimensions", "rule", "name", "k"),
    [
        (1, lambda s: s[0] > 0.4, "1dx", 2),
        (3, lambda s: s[2] < 0.4, "1dz", 2),
        (3, lambda s: (s[0] > 0.3) & (s[2] < 0.6), "conjunction", 3),
        (4, lambda s: s[3] > 0.5, "1d4", 2),
        (4, lambda s: s[0] + s[1] > s[2] + s[3], "glc", 5),
    ],
)
def test_other_numbers_of_dimensions(dimensions, rule, name, k):
    stimuli = np.random.default_rng(0).random((120, dimensions))
    data = one_person(stimuli, rule(stimuli.T))
    fit = bj.DBM(data, **COLUMNS | {"dimensions": list(data)[:dimensions]}).fit_mle(z_limit=7)
    assert fit.participants().loc[0, ["model", "k"]].tolist() == [name, k]
    assert fit.nll.min() < 1e-6
    axes = fit.plot_decision_space("p").axes[0]
    assert axes.get_ylabel() == {"1dx": "P(A)", "1d4": "d3", "glc": "d1"}.get(name, "d2")


def test_a_users_strategy_is_fitted_in_their_units_saved_and_loaded(tmp_path):
    data = simulated([bj.Stage(Ring(), parameters={"weight": 18, "sharpness": 1})], trials=300)
    fit = bj.DBM(data, **COLUMNS, strategies=["glc", Ring]).fit_mle()
    best = fit.participants().iloc[0]
    assert (best.model, best.k, best.weight) == ("ring", 2, pytest.approx(1))
    assert best.ring_weight == pytest.approx(18, abs=1)
    loaded = bj.load(fit.save(tmp_path / "fit.nc"), strategies=[Ring])
    pd.testing.assert_frame_equal(loaded.models(), fit.models())


def test_people_may_lack_a_block():
    data = simulated("1dx", participants=3, trials=120)
    data = data[(data.participant != "p1") | (data.trial <= 60)]
    fit = bj.DBM(data, **COLUMNS, block=60, strategies=["guess", "1dx"]).fit_mle()
    assert fit.conditions().query("parameter == '1dx'").n.tolist() == [3, 2]
    assert fit.answer() == ["In block 2, the best-fitting strategy was 1dx for 2 of 2 people."]


def test_plots_and_report(study, tmp_path):
    panels = study.plot_decision_space("p01", strategy="glc").axes
    assert [axes.get_title() for axes in panels] == ["p01, block 1\nglc", "p01, block 2\nglc"]
    assert [axes.images[0].get_array().shape for axes in study.plot_strategies().axes] == [
        (6, 2, 4)
    ] * 2
    assert sum(bar.get_height() for bar in study.plot_shares().axes[0].patches) == pytest.approx(2)
    one = bj.DBM(simulated("glc"), **COLUMNS).fit_mle(z_limit=3)
    assert "clipped at ±3" in one.report(tmp_path / "report.html").read_text(encoding="utf-8")
