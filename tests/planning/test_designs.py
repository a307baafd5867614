"""Planned designs: without noise, a fit must return what the plan calls the truth."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayes_judgment as bj
from bayes_judgment.categorization.bayes.drift import NoiseCurve
from bayes_judgment.planning import DBMDesign, IDBMDesign, PlanResults, RulExJDesign, run
from bayes_judgment.planning.replication import Plan

QUICK = {"replications": 2, "method": "mle", "workers": 1, "progressbar": False}
EXACT = {"sigma": 0.01, "step": 0, "alpha_spread": 0.01, "alpha_within_spread": 0.01}
MIXED = {"between": {"load": ["none", "high"]}, "within": {"phase": ["learn", "final"]}}
EARLIER = Path(__file__).parent / "simulated_by_0.1.0"


def fitted(design, effect, people):
    sample = design.sample(effect, people, np.random.default_rng(0))
    return sample, sample.model.fit_mle(progressbar=False, cores=1)


def test_each_contrast_and_term_of_a_mixed_judgment_design():
    design = RulExJDesign(
        {"learn": 0.2, "final": 0.3},
        between={"load": ["none", "low", "high"]},
        within=MIXED["within"],
        pattern={"low": 0.5, "high": 1},
        simulation=EXACT,
    )
    results = run(design, effects=0.4, people=3, **QUICK)
    power = results.power().set_index("contrast")
    by_hand = {"low - none": 0.2, "high - none": 0.4, "final - learn": 0.1}
    by_hand |= {"(high - none) x (final - learn)": 0, "high - low | phase = final": 0.2}
    assert power["truth"][list(by_hand)].tolist() == pytest.approx(list(by_hand.values()))
    assert power.query("truth != 0")["detected"].eq(1).all()
    assert results.recovery().query("parameter == 'alpha'")["rmse"].max() < 0.02
    terms = results.terms()
    assert terms["present"].tolist() == [True, True, False]
    assert terms["conclusive"].tolist() == [1, 1, 0]
    legend = results.plot().axes[4].get_legend()
    assert "high - none" in legend.get_title().get_text()


def test_bayes_factors_are_scored_on_their_own_scale():
    """Effects that add up in α do not in its probit, which a Bayes factor tests."""
    design = RulExJDesign({"learn": 0.1, "final": 0.5}, **MIXED, pattern={"high": 1})
    plan, label = Plan(design, "bayes", {}, 0), "(high - none) x (final - learn)"
    found = {label: {"mean": 0.0, "low": -0.1, "high": 0.1, "bf10": 0.1}}
    record = {"people": 5, "replication": 1, "contrasts": found, "terms": {"load:phase": 0.1}}
    results = PlanResults(plan, [record | {"effect": effect} for effect in (0.0, 0.2)], 3)
    for table in results.power().query("contrast == @label"), results.terms()[2::3]:
        assert table[["conclusive", "misleading"]].to_numpy().tolist() == [[1, 0], [0, 1]]


def test_a_delay_in_one_phase_of_one_group():
    stages = [bj.Stage("biased_guess"), bj.Stage("glc", 81)]
    design = IDBMDesign(stages, 240, lapse=0, **MIXED, pattern={"high, final": 1})
    assert design.means(60).tolist() == [81, 81, 81, 141]
    results = run(design, effects=60, people=2, **QUICK)
    recovery = results.recovery()
    assert set(recovery["level"]) == {"effect", "condition", "participant"}
    assert recovery["rmse"].max() < 12
    assert results.terms()["present"].all()


def test_learners_who_never_arrive_count_as_the_fit_counts_them():
    late, never = [bj.Stage("1dx"), bj.Stage("glc", 201)], [bj.Stage("1dx")]
    design = IDBMDesign(trials=300, lapse=0, learners=[[bj.Stage("glc")], late, never])
    assert design.means(120).tolist() == pytest.approx([(1 + 201 + 301) / 3, (121 + 602) / 3])
    assert design.means(-500)[1] == pytest.approx((1 + 1 + 301) / 3)
    sample, fit = fitted(design, 120, 6)
    truth = sample.people["kept_from_glc"]
    assert set(truth) == {1, 121, 201, 301}
    assert design.estimates(fit)["kept_from_glc"].tolist() == pytest.approx(truth.tolist(), abs=12)


def test_sharpening_means_what_the_model_means():
    stage = bj.Stage("glc", 1, {"sigma": (20, 80)}, towards={"sigma": (2, 10)}, half_time=(20, 90))
    design, rng = IDBMDesign([stage], outcome="sharpening"), np.random.default_rng(0)
    people = [design._phase(1, 1.5, rng) for _ in range(1500)]
    speeds = [design._truth(stages)["sharpening"] for stages in people]
    assert np.mean(speeds) == pytest.approx(design.means(1.5)[1], abs=0.07)
    assert np.diff(design.means(1.5)) == pytest.approx(1.5)

    # The model's curve starts at 6, so in its units the floor is scaled alike.
    [own] = people[0]
    curve = NoiseCurve(6 * own.towards["sigma"] / own.parameters["sigma"], 0, own.half_time)
    assert speeds[0] == pytest.approx(curve.steepest_fall(0, 600))


@pytest.mark.parametrize(
    ("categories", "shares"),
    [("ii", {"glc": 0.2, "1dx": 0.6, "1dy": 0.2}), ("diamond", {"mdc": 0.2, "partial_x": 0.8})],
)
def test_strategies_are_fitted_as_they_were_simulated(categories, shares):
    design = DBMDesign(
        categories=categories,
        lapse=0,
        settings={"strategies": list(shares)},
        frequencies=shares,
        **MIXED,
        pattern={"high, final": 1},
    )
    assert design.means(0.8).tolist() == [0.2, 0.2, 0.2, 1]
    sample, fit = fitted(design, 0.8, 4)
    found = design.estimates(fit)[["participant", "load", "phase", design.target]]
    pd.testing.assert_frame_equal(found.astype(sample.people.dtypes), sample.people)
    assert sample.people.query("load == 'high' and phase == 'final'")[design.target].all()


def test_the_other_strategies_make_room_and_stable_people_keep_theirs():
    design = DBMDesign(frequencies={"glc": 0.2, "1dx": 0.6, "guess": 0.2}, within=True)
    rng = np.random.default_rng(0)
    people = [enumerate(design._phase_generators(rng)) for _ in range(1500)]
    used = pd.DataFrame([design._phase(cell, 0.4, own)[0].name for cell, own in x] for x in people)
    shares = used[1].value_counts(normalize=True)[["glc", "1dx", "guess"]]
    assert shares.tolist() == pytest.approx([0.6, 0.3, 0.1], abs=0.04)
    assert (used[1][used[0] == "glc"] == "glc").mean() == pytest.approx(0.5 + 0.5 * 0.6, abs=0.06)


def test_a_study_of_shares_scores_the_share_of_people():
    design = DBMDesign(lapse=0, frequencies={"1dx": 1})
    results = run(design, effects=1, people=5, **QUICK)
    assert results.replications()[["truth", "mean"]].eq(1).all(axis=None)
    assert results.power()["detected"].tolist() == [1]
    assert results.recovery()["rmse"].eq(0).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: RulExJDesign(between=["a", "b", "c"]), "which conditions get the effect"),
        (lambda: RulExJDesign(pattern={"treatmnt": 1}), "Did you mean 'treatment'"),
        (lambda: RulExJDesign(**MIXED, pattern={"high": 1, "final": 1}), "all name it"),
        (lambda: RulExJDesign(**MIXED, pattern={"high, none": 1}), "No condition has"),
        (lambda: RulExJDesign(pattern={"control": 1, "treatment": 1}), "the same in every"),
        (lambda: RulExJDesign(between={"a": [1, 2], "b": [1, 2]}), "name of its own"),
        (lambda: RulExJDesign(between={"mean": [1, 2]}), "cannot be called"),
        (lambda: RulExJDesign(settings={"alpha": "1"}), "A plan fits 'condition'"),
        (lambda: DBMDesign(frequencies={"glc": 0.5}), "sum to 1"),
        (lambda: DBMDesign(frequencies={"glc": 0.95, "1dx": 0.05}), "leaves 0 to 1"),
        (lambda: DBMDesign(frequencies={"glc": 0.5, "1dxx": 0.5}), "'1dxx'"),
        (lambda: DBMDesign(settings={"strategies": ["1dx", "guess"]}), "'glc'"),
        (lambda: IDBMDesign(outcome="sharpening"), 'Only method="bayes"'),
        (lambda: IDBMDesign([bj.Stage("glc")], outcome="sharpening"), "noise that falls"),
        (lambda: IDBMDesign(learners=[[bj.Stage("1dx")]]), "None of the learners"),
    ],
)
def test_impossible_designs_are_refused(make, message):
    with pytest.raises(bj.DataError, match=message):
        run(make(), effects=0.1, people=2, **QUICK)


def test_a_folder_of_the_first_release_resumes_and_says_so(tmp_path):
    design = RulExJDesign(0.4, simulation={"sigma": {"control": 3, "treatment": 5}, "repeats": 2})
    study = QUICK | {"effects": 0.3, "people": 3, "replications": 3}
    resumed = run(design, **study, folder=shutil.copytree(EARLIER / "rulexj", tmp_path / "plan"))
    fresh = run(design, **study)
    for name, table in fresh.tables().items():
        pd.testing.assert_frame_equal(resumed.tables()[name], table, atol=1e-4)
    assert "2 of 3 replications were made by another version" in repr(resumed)
    assert "another version" not in repr(fresh)


def test_stages_of_the_first_release_are_the_same_stages(tmp_path):
    folder = shutil.copytree(EARLIER / "idbm", tmp_path / "plan")
    stages = [bj.Stage("1dx"), bj.Stage("glc", (80, 140), {"sigma": (1, 3)})]
    task = {"trials": 300, "lapse": {"control": (0, 0.1), "treatment": 0.1}}
    study = QUICK | {"effects": 100, "people": 3, "folder": folder}
    with pytest.raises(bj.DataError, match=r"differs in 'design\.stages\.towards\.sigma'"):
        run(IDBMDesign([bj.Stage("1dx", towards={"sigma": 1}), stages[1]], **task), **study)
    first = json.loads((folder / "replications" / "effect100.0-people3-1.json").read_text())
    assert run(IDBMDesign(stages, **task), **study).replications()["mean"][0] == first["mean"]


def test_a_folder_is_not_mixed_with_factors_in_another_order(tmp_path):
    factors, study = {"a": ["p", "q"], "b": ["r", "t"]}, QUICK | {"effects": 0, "people": 2}
    run(RulExJDesign(between=factors, pattern={"q": 1}), **study, folder=tmp_path)
    turned = RulExJDesign(between=dict(reversed(factors.items())), pattern={"q": 1})
    with pytest.raises(bj.DataError, match="the order of the factors"):
        run(turned, **study, folder=tmp_path)
