import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import least_squares, lsq_linear, minimize_scalar

import bayes_judgment as bj
from bayes_judgment.judgment.classical.linear import linear_problem, solve_linear
from tests.benchmarks.rulexj_seitz_folds import compare
from tests.judgment.helpers import CUES, build, paper_people, plain_prediction

PAPER = {"weight_bounds": (0, 100)}
WEIGHTS = [f"w_{cue}" for cue in CUES]
STIMULI = bj.paper_task().arrays()
SIMULATION = bj.simulate_judgments(people=8, alpha={"a": 0.3, "b": 0.8}, sigma=3, random_seed=0)


@pytest.fixture(scope="module")
def fit():
    return SIMULATION.model().fit_mle()


@pytest.mark.parametrize("seed", range(24))
def test_the_linear_step_is_exact_even_with_dependent_columns(seed):
    rng = np.random.default_rng(seed)
    x, y, repeats = rng.normal(size=(9, 4)), rng.normal(size=9), rng.integers(1, 4, 9) * 1.0
    x[:, 3] = x[:, 2] if seed % 3 == 0 else x[:, 3]
    low, high = np.sort(rng.normal(size=(2, 4)), axis=0)
    problem = linear_problem(x, y, repeats, np.append(low, 0.0), np.append(high, 1.0))
    for memory in (rng.normal(size=9), x @ rng.normal(size=4), y + rng.normal(size=9) / 9):

        def rss(alpha, memory=memory, root=repeats**0.5):
            target = root * (y - (1 - alpha) * memory)
            return 2 * lsq_linear(alpha * x * root[:, None], target, (low, high), "bvls").cost

        inside = minimize_scalar(rss, bounds=(0, 1), options={"xatol": 1e-9}).fun
        assert solve_linear(problem, memory, np.zeros(9)) == pytest.approx(inside, rel=1e-6)


@pytest.mark.parametrize("attention", ["equal", "tied", "free"])
def test_no_start_of_another_optimiser_does_better(attention):
    simulation = paper_people(3, 1, sigma=np.array([2.0, 7, 20]))
    found = simulation.model(attention=attention).fit_mle(**PAPER).participants()
    rng = np.random.default_rng(0)
    low, high = np.array([1e-5, 1e-9] + [0] * 5 + [1e-9] * 4), [0.99999, 0.5] + [100] * 5 + [1] * 4

    def predict(p):
        share = {"equal": 1, "free": p[7:] / p[7:].mean(), "tied": 0}[attention]
        similarity = np.exp(-p[3:7]) if attention == "tied" else p[1] ** share
        return plain_prediction(*STIMULI, p[0], p[2], p[3:7], np.maximum(similarity, 1e-70))

    for (_, person), y in zip(
        found.iterrows(), simulation.trials["judgment"].to_numpy().reshape(3, 16), strict=True
    ):
        for _ in range(3):
            start = rng.uniform(low, high)
            rival = least_squares(
                lambda p, y=y: predict(p) - y, start, bounds=(low, high), max_nfev=40
            )
            assert person["rss"] <= 2 * rival.cost + 1e-7


@pytest.mark.parametrize("attention", ["equal", "tied", "free"])
def test_the_reported_parameters_give_the_reported_rss(attention):
    trials = bj.simulate_judgments(people=4, repeats=2, random_seed=3).trials.drop([1, 7, 50])
    fit = build(trials, SIMULATION.exemplars, attention=attention).fit_mle()
    assert fit.score_judgments()["rss"].to_numpy() == pytest.approx(fit.models()["rss"].to_numpy())
    assert fit.models()["k"][:3].tolist() == {
        "equal": [5, 1, 7], "tied": [5, 4, 6], "free": [5, 4, 10]
    }[attention]  # fmt: skip


def test_noise_free_people_are_recovered():
    simulation = paper_people(1000, 2)
    found = simulation.model().fit_mle(**PAPER).participants()
    names = ["alpha", "s", "w0", *WEIGHTS]
    assert found["alpha_identified"].all()
    assert (found[names] - simulation.truth[names]).abs().max(axis=None) < 0.01


@pytest.mark.parametrize("attention", ["tied", [2.0, 1.0, 0.7, 0.3]])
def test_attention_is_recovered(attention):
    small = {"weights": [10, 1.5, 1, 0.7, 0.4], "weight_spread": 0.01}
    simulation = bj.simulate_judgments(
        people=4, attention=attention, sigma=0, step=None, random_seed=0, **small
    )
    model = simulation.model(attention="tied" if attention == "tied" else "free")
    names = simulation.truth.filter(regex="^(alpha|w|attention)").columns
    errors = model.fit_mle().participants()[names] - simulation.truth[names]
    assert errors.abs().max(axis=None) < 1e-3


@pytest.mark.parametrize("share", [0.25, 0.5, 0.75])
def test_mixing_whole_trials_gives_their_share_and_a_poor_fit(share):
    def blocks(process, repeats):
        options = {"task": bj.paper_task("training"), "process": process, "repeats": repeats}
        return paper_people(50, 3, **options).trials

    mixed = pd.concat([blocks("rule", int(4 * share)), blocks("exemplar", int(4 - 4 * share))])
    found = build(mixed, SIMULATION.exemplars).fit_mle(**PAPER).participants()
    assert found["alpha"].to_numpy() == pytest.approx(share, abs=1e-3)
    assert found["rss"].median() > 1000


def test_random_responders_are_biased_toward_the_rule():
    trials = paper_people(300, 4, task=bj.paper_task("training"), repeats=3).trials
    trials["judgment"] = np.random.default_rng(0).integers(0, 101, len(trials))
    alpha = build(trials, SIMULATION.exemplars).fit_mle(**PAPER).participants()["alpha"]
    assert alpha.mean() > 0.65 and alpha.median() > 0.8


def recoded(table, words=("low", "high")):
    cues = {"cue1": 1 - 2 * table["cue1"], "cue2": 1000.5 + table["cue2"] / 10}
    return table.assign(**cues, cue3=np.array(words)[table["cue3"]])


def rescaled(table):
    return table.assign(
        **{c: 100 * table[c] - 7777 for c in ("judgment", "criterion") if c in table}
    )


@pytest.mark.parametrize("change", [recoded, rescaled, lambda table: table[::-1]])
def test_units_codes_and_order_do_not_change_alpha(fit, change):
    tables = map(change, (SIMULATION.trials, SIMULATION.exemplars))
    other = build(*tables, alpha="condition").fit_mle()
    assert other.participants()["alpha"].to_numpy() == pytest.approx(
        fit.participants()["alpha"].to_numpy(), abs=1e-6
    )
    pd.testing.assert_frame_equal(other.effects(), fit.effects(), rtol=1e-4)


def test_the_units_of_continuous_cues_do_not_change_alpha():
    simulation = bj.simulate_judgments(bj.continuous_task(4, 8, 30, 0), people=5, random_seed=0)
    tables = [t.assign(cue1=5 - 37 * t["cue1"]) for t in (simulation.trials, simulation.exemplars)]
    first, second = (m.fit_mle().participants() for m in (simulation.model(), build(*tables)))
    pd.testing.assert_frame_equal(first[["alpha", "s"]], second[["alpha", "s"]], atol=1e-5)


def test_criteria_and_tests_follow_from_the_estimates(fit):
    rows = fit.models()[:3]
    aic = 16 * np.log(rows["rss"] / 16) + 2 * np.array([5, 1, 7])
    assert rows["aic"].tolist() == pytest.approx(aic.tolist())
    assert (rows["bic"] - aic).tolist() == pytest.approx(rows["k"] * (np.log(16) - 2))
    assert rows["weight"].tolist() == pytest.approx(np.exp(-aic / 2) / np.exp(-aic / 2).sum())
    assert rows["best"].tolist() == (aic == aic.min()).tolist()
    people = fit.participants()
    for name in ("alpha", "sigma"):
        welch = stats.ttest_ind(people[name][8:], people[name][:8], equal_var=False)
        assert fit.effects(parameters=name)["p_value"][0] == pytest.approx(welch.pvalue)
    pooled = SIMULATION.model(sigma="1").fit_mle()
    assert len(pooled.conditions(parameters=["alpha", "sigma"])) == 3


def test_perfect_people_and_idle_parameters():
    options = {"alpha": [0, 1, 0.5], "s": [0, 0.2, 0.2], "sigma": [0, 0, 5], "step": None}
    fit = bj.simulate_judgments(people=3, random_seed=0, **options).model().fit_mle()
    models, people = fit.models(), fit.participants()
    assert models.loc[models["best"], "model"][:2].tolist() == ["exemplar", "rule"]
    assert models["weight"].isna().tolist() == [True] * 6 + [False] * 3
    assert fit.classification()["classified_as"][:2].tolist() == ["exemplar", "rule"]
    assert fit.model_summary()["weight"].tolist() == pytest.approx(models["weight"][6:].tolist())
    assert people["s_identified"][:2].tolist() == [True, False]
    assert people["weights_identified"][:2].tolist() == [False, True]
    assert fit.participants("rule")["s"].isna().all()
    assert "perfectly" in " ".join(fit.notes())


def test_alpha_is_flagged_where_exemplars_predict_a_line():
    probes = bj.paper_task().probes
    task = bj.Task(probes, probes.assign(criterion=probes[CUES] @ [25, 20, 15, 13]), CUES)
    fit = bj.simulate_judgments(task, people=4, random_seed=0).model().fit_mle()
    assert not fit.participants()["alpha_identified"].any()
    assert fit.conditions()["mean"].isna().all()
    assert "not identified" in repr(fit)


def test_every_bound_takes_effect():
    bounds = {"alpha": (0.4, 0.6), "s": (0.6, 0.9), "w0": (1, 2), "w": (18, 22), "sigma": (1, 2)}
    fit = SIMULATION.model().fit_mle(bounds=bounds | {"w_cue4": (5, 5)})
    people = fit.participants().rename(columns={"w_cue1": "w"})
    for name, (low, high) in (bounds | {"w_cue4": (5, 5)}).items():
        assert people[name].between(low - 1e-9, high + 1e-9).all()
    assert people["nll"].tolist() == pytest.approx(8 * np.log(8 * np.pi) + people["rss"] / 8)
    assert SIMULATION.model(s_max=0.1).fit_mle().participants()["s"].max() == 0.1


def test_sequential_fitting_keeps_each_module_s_estimates(fit):
    later = SIMULATION.model().fit_mle(sequential=True)
    people = later.participants()
    assert people["s"].equals(fit.participants("exemplar")["s"])
    assert people[WEIGHTS].equals(fit.participants("rule")[WEIGHTS])
    rule, memory = (fit.predict(model=name)[:16] for name in ("rule", "exemplar"))
    gap = rule["prediction"] - memory["prediction"]
    slope = gap @ (rule["judgment"] - memory["prediction"]) / (gap @ gap)
    assert people["alpha"][0] == pytest.approx(slope)
    assert (people["rss"] >= fit.participants()["rss"] - 1e-3).all()


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"noise": "student"}, {}, "noise='student'"),
        ({"process": "mixture"}, {}, "process="),
        ({"recall": True}, {}, "recall="),
        ({"scale": (-50, 150)}, {}, "scale="),
        ({"attention": "tied"}, {"sequential": True}, "share weights"),
        ({"attention": "tied"}, {"bounds": {"s": (0, 1)}}, "no s"),
        ({}, {"bounds": {"alfa": (0, 1)}}, "Did you mean 'alpha'"),
        ({}, {"bounds": {"alpha": (0, 2)}}, "between 0 and 1"),
        ({}, {"weight_bounds": (5, 0)}, "low and then high"),
        ({}, {"bounds": {"w": (0, 1)}, **PAPER}, "leave those out"),
    ],
)
def test_what_cannot_be_honoured_is_refused(settings, options, message):
    with pytest.raises(bj.DataError, match=message):
        SIMULATION.model(**settings).fit_mle(**options)


def test_one_sided_bounds_need_the_order_of_words():
    model = build(recoded(SIMULATION.trials), recoded(SIMULATION.exemplars))
    with pytest.raises(bj.DataError, match="direction of cue 'cue3'"):
        model.fit_mle(**PAPER)


def test_the_stored_fits_of_seitz_et_al_are_reached(real_data):
    both = compare(real_data / "seitz2025", stimuli=[23])
    assert len(both) == 3 * 66 and both["gain"].min() > -0.01
    agree = both[(both["gain"] < 0.01) & (both["model"] == "rulexj") & both["alpha_identified"]]
    assert len(agree) > 55 and (agree["alpha"] - agree["their_alpha"]).abs().max() < 0.01


def test_a_rugged_search_does_not_pass_for_an_unidentified_alpha():
    simulation = bj.simulate_judgments(
        bj.continuous_task(random_seed=0), people=2, nu=3, random_seed=0
    )
    fit = simulation.model(attention="tied").fit_mle()
    assert fit.participants()["alpha_identified"].all()
    assert fit.score_judgments()["rss"].tolist() == pytest.approx(fit.models()["rss"].tolist())
