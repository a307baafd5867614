"""Least squares: the rule's share, what its test may claim, held-out probes, and the metrics."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

import bayes_judgment as bj
from bayes_judgment.studies.study_file import read_study
from tests.judgment.helpers import CUES, plain_prediction

DESIGN = bj.paper_design()
PROBES, LEARNED = DESIGN[CUES].to_numpy(), DESIGN[DESIGN["training"]]


def test_the_rules_share_compares_the_sds_of_the_two_parts():
    row = (
        bj.simulate_judgments(people=2, sigma=1, random_seed=1)
        .model()
        .fit_mle()
        .participants()
        .iloc[0]
    )
    settings = LEARNED[CUES].to_numpy(), LEARNED["criterion"].to_numpy()
    w = row[[f"w_{cue}" for cue in CUES]].to_numpy(float)
    rule, memory = (plain_prediction(PROBES, *settings, x, row.w0, w, row.s).std() for x in (1, 0))
    assert row.rule_share == pytest.approx(
        row.alpha * rule / (row.alpha * rule + (1 - row.alpha) * memory)
    )


@pytest.mark.parametrize(
    ("differing", "words"),
    [
        ({"sigma": {"a": 4, "b": 12}}, "estimated noise (p < 0.001)"),
        ({"s": {"a": 0.05, "b": 0.35}, "sigma": 1, "repeats": 4}, "estimated s (p < 0.001)"),
        (
            {"alpha": {"a": 0.3, "b": 0.7}, "sigma": 0.5, "alpha_spread": 0.3},
            "confirm it with fit()",
        ),
    ],
)
def test_the_t_test_is_not_presented_as_an_effect_on_alpha(differing, words):
    answer = " ".join(bj.simulate_judgments(random_seed=3, **differing).model().fit_mle().answer())
    assert words in answer and "effect of condition on alpha" not in answer


def test_cross_validation_equals_a_regression_without_each_probe():
    simulation = bj.simulate_judgments(people=2, repeats=2, random_seed=1)
    scores = simulation.model().fit_mle().cross_validate().set_index(["participant", "model"])
    trials, total = simulation.trials.query("participant == '1'"), 0
    x, y = np.column_stack([np.ones(32), trials[CUES]]), trials.judgment.to_numpy()
    for probe in PROBES:
        held = (x[:, 1:] == probe).all(axis=1)
        weights, rss, *_ = np.linalg.lstsq(x[~held], y[~held])
        total += stats.norm.logpdf(y[held], x[held] @ weights, np.sqrt(rss / 30 + 1 / 12)).sum()
    assert scores.log_score["1", "rule"] == pytest.approx(total)
    with pytest.raises(bj.DataError, match="`folds`"):
        simulation.model().fit_mle().cross_validate(folds=17)


@pytest.mark.parametrize("attention", ["equal", [1.5, 0.5], "tied"])
def test_least_squares_recovers_people_who_use_euclidean_distance(attention):
    metric = {"distance": "euclidean", "cue_scale": "raw"}
    task, kind = (
        bj.continuous_task(2, 6, 20, random_seed=1),
        attention if isinstance(attention, str) else "free",
    )
    simulation = bj.simulate_judgments(
        task, people=2, sigma=0, step=None, attention=attention, random_seed=1, **metric
    )
    fit = simulation.model(attention=kind, **metric).fit_mle(weight_bounds=(-50, 50))
    assert fit.participants().alpha.tolist() == pytest.approx(
        simulation.truth.alpha.tolist(), abs=1e-3
    )
    assert "Euclidean" in fit.methods()


def test_raw_cues_keep_their_proportions():
    simulation = bj.simulate_judgments(
        bj.continuous_task(2, 6, 20, random_seed=1), people=2, random_seed=1
    )
    cues = simulation.cues
    trials, learned = (
        x.assign(**{cues[0]: 5 * x[cues[0]]}) for x in (simulation.trials, simulation.exemplars)
    )
    fit = (
        replace(simulation, trials=trials, exemplars=learned)
        .model(distance="euclidean", cue_scale="raw")
        .fit_mle()
    )
    found, unit = (
        fit.predict(model="exemplar").query("participant == '1'"),
        fit.model.study.cue_unit[0],
    )
    similarity = max(fit.participants("exemplar").s[0], 1e-30) ** (
        cdist(found[cues], learned[cues]) / unit
    )
    assert found.prediction.to_numpy() == pytest.approx(
        similarity @ learned.criterion / similarity.sum(axis=1)
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"distance": "euclid"}, "Did you mean 'euclidean'"),
        ({"rule_limit": 0}, "`rule_limit`"),
        ({"noise": "truncated"}, "ends of the scale"),
        ({"noise": "lognormal"}, "not above 0"),
        ({"process": "rule", "retrieval": True}, "exemplar module"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, words):
    simulation = bj.simulate_judgments(people=2, random_seed=1)
    simulation.trials.loc[0, "judgment"] = 0
    with pytest.raises(bj.DataError, match=words):
        simulation.model(**options)


def test_a_study_file_takes_the_new_settings(tmp_path):
    simulation = bj.simulate_judgments(people=3, random_seed=1)
    simulation.trials.to_csv(tmp_path / "trials.csv", index=False)
    simulation.exemplars.to_csv(tmp_path / "exemplars.csv", index=False)
    lines = [
        'model = "rulexj"',
        'data = "trials.csv"',
        'exemplars = "exemplars.csv"',
        f"cues = {CUES}",
    ]
    lines += [f'{name} = "{name}"' for name in ("participant", "judgment", "criterion")]
    lines += ['process = ["rule", "guess"]', 'distance = "euclidean"', "rule_limit = inf"]
    (tmp_path / "study.toml").write_text("\n".join(lines), encoding="utf-8")
    fit = bj.load(read_study(tmp_path / "study.toml").fit("mle").save(tmp_path / "fit.nc"))
    assert fit.models().model.tolist() == ["rule", "guess"] * 3
    assert fit.model.variant.rule_limit == np.inf
