from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayes_judgment as bj
from bayes_judgment.judgment.classical.results import LeastSquaresFit
from bayes_judgment.judgment.fit import RulExJFit
from tests.judgment.helpers import CUES, build, plain_prediction

TEST = {"phase": "test"}
SIMULATION = bj.simulate_judgments(
    {"train": bj.paper_task("training"), "test": bj.paper_task()},
    people=5,
    between={"condition": ["$a$", "b"]},
    within={"phase": ["train", "test"]},
    alpha={"$a$": 0.3, "b": 0.8},
    sigma=3,
    repeats=4,
    random_seed=0,
)
TRIALS = SIMULATION.trials
DESIGN = bj.paper_design()


def fit_training(trials=TRIALS, **options):
    settings = {"keep": {"phase": "train", "repeat": {"last": 3}}, "alpha": "condition"}
    return build(trials, {"phase": "train"}, **settings | options).fit_mle(weight_bounds=(0, 100))


@pytest.fixture(scope="module")
def fit():
    return fit_training()


@pytest.fixture(scope="module")
def choices():
    """Everyone picks the option with the higher first cue, and otherwise the second option."""
    shown = DESIGN[DESIGN["decision"]].reset_index(drop=True)
    sides = np.array(list(combinations(range(10), 2))).T
    first, second = (
        shown.iloc[rows].reset_index(drop=True).add_suffix(f"_{name}")
        for rows, name in zip(sides[::-1], ["first", "second"], strict=True)
    )
    pairs = TRIALS[["participant"]].drop_duplicates().merge(first.join(second), how="cross")
    return pairs.assign(
        choice=np.where(pairs["cue1_first"] > pairs["cue1_second"], "first", "second")
    )


def by_hand(fit, person):
    """One person's predictions of the 16 patterns."""
    row = fit.participants().iloc[person]
    w = row[[f"w_{cue}" for cue in CUES]].to_numpy(float)
    arrays = bj.paper_task().arrays()
    return plain_prediction(*arrays, row["alpha"], row["w0"], w, max(row["s"], 1e-60))


def test_new_probes_go_to_everyone_or_to_the_people_they_name(fit):
    everyone = fit.predict(DESIGN)
    assert everyone["prediction"][32:48].tolist() == pytest.approx(by_hand(fit, 2))
    assert everyone["trained"][:16].tolist() == DESIGN["training"].tolist()
    assert set(fit.predict(DESIGN.assign(participant=3))["participant"]) == {"3"}
    assert set(fit.predict(DESIGN.assign(condition="B"))["condition"]) == {"b"}
    with pytest.raises(bj.DataError, match="match nothing"):
        fit.predict(DESIGN.assign(participant="nobody"))


def test_predictions_reuse_the_fitted_distance_unit():
    task = bj.continuous_task(3, 6, 20, random_seed=0)
    fit = bj.simulate_judgments(task, people=1, alpha=[0.2], random_seed=0).model().fit_mle()
    fitted = fit.predict()
    assert fit.predict(fitted[:2])["prediction"].tolist() == pytest.approx(fitted["prediction"][:2])


def test_test_judgments_are_scored_for_three_models(fit):
    scores = fit.score_judgments(keep=TEST)
    judgments = TRIALS.query("participant == '1' and phase == 'test'")["judgment"]
    assert scores["model"][:3].tolist() == ["rule", "exemplar", "rulexj"]
    assert scores["mad"][2] == pytest.approx((judgments - np.tile(by_hand(fit, 0), 4)).abs().mean())
    table = fit.by_condition(scores, "mad")
    assert table["condition"][:3].tolist() == ["$a$", "b", "overall"]
    assert table["mad"][1] == pytest.approx(scores["mad"][15::3].mean())
    assert table["n"][:3].tolist() == [5, 5, 10]
    terms = fit.anova(scores, "mad").terms()
    assert terms["term"].tolist() == ["condition", "model", "condition:model"]
    assert terms["df_den"].tolist() == [8, 16, 16]


def test_rows_of_people_outside_the_fit_are_reported():
    with pytest.warns(UserWarning, match="64 rows are left out"):
        scores = fit_training(drop={"participant": 2}).score_judgments(keep=TEST)
    assert len(scores) == 27


def test_choices_are_predicted_and_scored(fit, choices):
    own, values = choices[:45], by_hand(fit, 0)
    gap = values[own["pattern_first"] - 1] - values[own["pattern_second"] - 1]
    assert fit.predict_choices(own)["difference"].tolist() == pytest.approx(gap)
    hits = (gap > 0) == (own["choice"] == "first")
    assert fit.score_choices(choices)["consistency"][2] == pytest.approx(hits.mean())
    twins = fit.score_choices(choices, second=[f"{cue}_first" for cue in CUES])
    assert set(twins["consistency"]) == {0.5}
    with pytest.raises(bj.DataError, match="not one of 'a', 'b'"):
        fit.score_choices(choices, labels=["a", "b"])


def test_choice_accuracy_by_new_patterns(fit, choices):
    right = np.where(choices["criterion_first"] > choices["criterion_second"], "first", "second")
    new = 2 - choices[["training_first", "training_second"]].sum(axis=1)
    accuracy = fit.choice_accuracy(choices)
    assert accuracy["n"][:3].tolist() == [6, 24, 15]
    expected = (choices["choice"] == right).groupby(new).mean()
    assert accuracy["accuracy"][:3].tolist() == pytest.approx(expected.tolist())
    assert accuracy.equals(fit.choice_accuracy(choices.assign(key=right), correct="key"))
    line = fit.plot_choices(accuracy).axes[0].lines[0]
    assert list(line.get_ydata()) == pytest.approx((100 * expected).tolist())


def test_consistency_and_range(fit):
    own = TRIALS[TRIALS["participant"] == "1"]
    last, test = own.query("phase == 'train' and repeat == 4"), own.query("phase == 'test'")
    both = last.merge(test.groupby(CUES, as_index=False)["judgment"].mean(), on=CUES)
    found = fit.consistency({"phase": "train", "repeat": {"last": 1}}, TEST).iloc[0]
    assert (found["n"], found["r"]) == (
        8,
        pytest.approx(both["judgment_x"].corr(both["judgment_y"])),
    )
    repeats = own.query("phase == 'train' and repeat > 1").groupby(CUES)["judgment"]
    f = stats.f_oneway(*(values for _, values in repeats)).statistic
    assert fit.consistency()["r"][0] == pytest.approx((f - 1) / (f + 2))
    spread = fit.judgment_range(keep=TEST).iloc[0]
    assert spread["range"] == np.ptp(test["judgment"])
    assert spread["beyond"] == pytest.approx(1 - test["judgment"].between(23, 70).mean())


def test_the_screen_reports_but_keeps_those_who_learned_nothing():
    trials = TRIALS.copy()
    late = (trials["phase"] == "train") & (trials["repeat"] > 1)
    trials.loc[late & (trials["participant"] == "2"), "judgment"] *= -1
    trials.loc[late & (trials["participant"] == "3"), "judgment"] = 50
    fit = fit_training(trials, keep=TEST)
    screen = fit.learning_screen()
    assert screen.loc[screen["learned_nothing"], "participant"].tolist() == ["2", "3"]
    assert set(screen["n"]) == {24} and len(fit.participants()) == 10
    assert any("'2', '3'" in note for note in fit.notes())
    assert not fit.learning_screen(keep=TEST)["learned_nothing"].any()


def test_stability_within_a_fit_and_between_fits():
    both = fit_training(keep=None, alpha="condition * phase")
    alpha = both.participants().pivot(index="participant", columns="phase", values="alpha")
    expected = stats.pearsonr(alpha["test"], alpha["train"])
    apart = fit_training(keep=TEST).stability(fit_training(keep={"phase": "train"}))
    for table in (both.stability(), apart):
        assert list(table.loc[0, ["r", "p_value", "low", "high"]]) == pytest.approx(
            [*expected, *expected.confidence_interval()]
        )


def test_the_mixing_check_rejects_blenders_and_not_switchers():
    def rejected(process):
        simulation = bj.simulate_judgments(
            people=12, alpha=np.full(12, 0.5), process=process, sigma=1, repeats=4, random_seed=0
        )
        check = simulation.model().fit_mle().mixing_check(40, random_seed=0)
        return (check["p_value"] < 0.05).sum()

    assert rejected("blend") >= 9
    assert rejected("mixture") <= 1


@dataclass(eq=False, repr=False)
class FourDraws(LeastSquaresFit):
    """A posterior with one draw at α = 0 and three at α = 1."""

    def unit_parameters(self):
        point = super().unit_parameters()[[0, 0, 0, 0]]
        return point.replace(alpha=np.repeat([[0.0], [1], [1], [1]], 10, axis=1))

    _models = RulExJFit._models
    converged = False


def test_draws_are_averaged_and_give_intervals(fit):
    posterior = FourDraws(fit.model, fit.options, fit.estimates)
    found = posterior.predict(DESIGN, level=0.999999)[:16]
    row = fit.participants().iloc[0]
    rule = row["w0"] + DESIGN[CUES] @ row[[f"w_{cue}" for cue in CUES]].to_numpy(float)
    memory = (found["low"] + found["high"]) - rule
    assert found["prediction"].tolist() == pytest.approx(0.75 * rule + 0.25 * memory, abs=1e-2)
    assert posterior.score_judgments(rivals=[fit])["model"].nunique() == 4
    for table in (found, fit.score_judgments(rivals=[posterior]), fit.stability(posterior)):
        assert not table["converged"].any()


def test_plots_show_the_tables_values_and_literal_labels(fit):
    plot = fit.plot_alpha().axes[0]
    points = np.concatenate([dots.get_offsets()[:, 1] for dots in plot.collections])
    assert points.tolist() == fit.participants()["alpha"].tolist()
    assert plot.get_xticklabels()[0].get_text() == r"\$a\$"
    means = TRIALS.query("phase == 'test' and condition == '$a$'").groupby("criterion")["judgment"]
    drawn = fit.plot_extrapolation(keep=TEST).axes[0].lines[0].get_ydata()
    assert list(drawn) == pytest.approx(means.mean().tolist())
    assert len(fit.plot_participants([1, 7]).axes[0].texts) == 2


def test_a_loaded_fit_reports_and_scores_as_a_fresh_one(fit, tmp_path):
    loaded = bj.load(fit.save(tmp_path / "fit.nc"))
    pd.testing.assert_frame_equal(loaded.score_judgments(keep=TEST), fit.score_judgments(keep=TEST))
    assert repr(loaded) == repr(fit)
    assert "Akaike" in loaded.report(tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_design_check_predicts_the_error_of_alpha():
    options = {"sigma": 1, "s": 0.0, "repeats": 4, "alphas": [0.5], "random_seed": 0}
    check = bj.check_design(bj.paper_task(), **options)
    assert check.probes.loc[11, ["rule", "exemplar"]].tolist() == [63, 70]
    assert check.recovery["rmse"][0] == pytest.approx(check.summary["alpha_se"], rel=0.25)
    assert "enough" in repr(check)
    assert "tell little" in repr(bj.check_design(bj.paper_task("training"), sigma=7, people=5))


@pytest.mark.parametrize(("sigma", "warned"), [(1, False), (15, True)])
def test_a_fit_says_when_the_data_tell_little(sigma, warned):
    fit = bj.simulate_judgments(people=8, sigma=sigma, random_seed=0).model().fit_mle()
    assert any("tell little" in note for note in fit.notes()) == warned
