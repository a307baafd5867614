"""Gradual change, earned names and known changes: the parts by hand, and simulated people."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import bayes_judgment as bj
from bayes_judgment.categorization.bayes.drift import COURSES, NoiseCurve
from bayes_judgment.switching.bayes import paths
from bayes_judgment.switching.bayes.convergence import causes
from bayes_judgment.switching.bayes.earning import earned
from bayes_judgment.switching.bayes.population import centred_on_people
from bayes_judgment.switching.bayes.rates import Segments
from bayes_judgment.switching.bayes.reach import local_spread, reach
from bayes_judgment.switching.bayes.structure import Structure

COLUMNS = {"participant": "participant", "dimensions": ["x", "y"], "response": "response"}
EVERY_BOUND = ["1dx", "glc", "conjunction", "disjunction_x", "gqc"]


def evidence_of(data, **settings):
    structure = Structure(bj.IDBM(data, **COLUMNS | settings).study_for("bayes"))
    return structure.evidence(0, np.random.default_rng(0))


def one_person(stages=None, trials=120):
    stages = stages or [bj.Stage("1dx")]
    return bj.simulate_categorization(stages, participants=1, trials=trials, random_seed=1).data


def test_a_drifting_bound_predicts_what_its_strategy_does_with_that_trials_parameters():
    data = one_person()
    evidence = evidence_of(data, strategies=EVERY_BOUND)
    table, said_a = evidence.table(), (data["response"] == "A").to_numpy()
    for nodes, low in zip(evidence.nodes, table.offsets, strict=False):
        family = nodes.family
        for trial in (0, 37, 119):
            rows = family.at(nodes.rows, trial)
            p_a = family.strategy.probability(rows[:, :-1], family.stimuli[[trial]])[:, 0]
            p_a = rows[:, -1] / 2 + (1 - rows[:, -1]) * p_a
            found = table.emission[table.row[trial], low : low + len(rows)]
            np.testing.assert_allclose(found, p_a if said_a[trial] else 1 - p_a, atol=5e-4)


def test_each_course_has_a_whole_prior_and_only_its_own_kind_of_change():
    (nodes,) = evidence_of(one_person(), strategies=["1dx"]).nodes
    np.testing.assert_allclose(np.bincount(nodes.course, nodes.weight), 1, atol=0.15)
    change = nodes.family.at(nodes.rows, 119) - nodes.family.at(nodes.rows, 0)
    criterion, sigma = change[:, 0], change[:, 1]
    assert not change[nodes.course == COURSES.index("steady")].any()
    moving = nodes.course == COURSES.index("moving")
    assert criterion[moving].all()
    assert not sigma[moving].any()
    assert (sigma[nodes.course > 1] <= 0).all()


def test_noise_curves_by_hand():
    curves = NoiseCurve(*np.array([[1.0, 10, 20], [0.5, 50, 25], [np.nan] * 3]).T)
    np.testing.assert_allclose(curves.at(30), [3.5, 6, np.nan])
    segments = Segments(*np.array([[0, 1, 0, 40], [1, 1, 0, 30], [1, 0, 30, 40]]).T)
    # The first falls from 6 toward 1, and the second ends before its onset.
    falls = paths.falls(curves)(np.arange(3), segments.start, segments.stop)
    np.testing.assert_allclose(falls, [100 / 20 * 5 / 6, 0, 0])
    path = paths.noise_path(segments, curves, np.array([0, 0, 1]))
    np.testing.assert_allclose(path[[0, 30]], [[6] * 3, [3.5] * 3])


def test_a_bound_that_predicts_no_better_than_a_coin_is_called_guessing():
    stages = [bj.Stage("guess"), bj.Stage("1dx", 61)]
    evidence = evidence_of(one_person(stages), strategies=["biased_guess", "1dx"])
    table = evidence.table()
    right = np.log(table.emission[table.row[60:], table.offsets[1] :]).sum(axis=0).argmax()
    segments = Segments(*np.array([[0, 0, 0, 10], [0, 1, 10, 60], [0, 1, 60, 120]]).T)
    named, node = earned(evidence, evidence.rows, segments, np.array([0, right, right]))
    assert np.array(named).T.tolist() == [[0, 0, 0, 60], [0, 1, 60, 120]]
    assert node[1] == right


def test_a_long_wait_for_a_bound_to_sharpen_is_guessing_and_a_short_one_is_not():
    wrong_way = bj.Stage("1dx", 1, {"side": 1, "sigma": 60})
    data = one_person([wrong_way, bj.Stage("1dx", 151)], trials=300)
    evidence = evidence_of(data, strategies=["biased_guess", "1dx"])
    bound = [50, 3, -1]
    rows = [
        evidence.rows[0],
        np.array([[*bound, *bound, 0.15, onset, 15, 0.1] for onset in (140, 60)]),
    ]
    segments = Segments(*np.array([[0, 1, 0, 300], [1, 0, 0, 30], [1, 1, 30, 300]]).T)
    named, _ = earned(evidence, rows, segments, np.array([0, 0, 1]))
    assert np.array(named).T.tolist() == [[0, 0, 0, 140], [0, 1, 140, 300], [1, 1, 0, 300]]


def test_where_stimuli_come_in_runs_a_new_bound_lies_among_those_being_shown():
    rng = np.random.default_rng(2)
    x = np.repeat([20, 80, 50], 40) + rng.uniform(-5, 5, 120)
    assert local_spread(rng.permutation(x)[:, None]) == 1
    data = pd.DataFrame({"participant": 1, "x": x, "response": rng.choice(["A", "B"], 120)})
    evidence = evidence_of(data, dimensions="x", strategies=["1dx"])
    (nodes,), table = evidence.nodes, evidence.table()
    weights = reach(evidence.observer, table, nodes.course) * table.weight
    np.testing.assert_allclose(weights.sum(axis=1), table.weight.sum(), rtol=1e-4)
    criterion = x.min() + nodes.rows[:, 0] * np.ptp(x) / 100
    for window, middle in ((0, 20), (10, 80)):
        near = (np.abs(criterion - middle) < 5) & (nodes.course == 0)
        assert weights[window, near].sum() > 0.5 > 0.15 > table.weight[near].sum()


def test_the_simulated_person_in_a_cell_does_not_pull_on_its_mean():
    rows, means = np.array([[1, -0.5]] * 2 + [[1, 0.5]] * 2), np.array([[100], [102], [200], [202]])
    simulated = [np.array([[0.0], [600.0]])] * 2
    centred = centred_on_people(simulated, means, rows, rows[[0, 2]])
    np.testing.assert_allclose(np.ravel(centred), [-199, 401, -99, 501])


def test_known_changes_have_a_period_of_their_own():
    data = one_person().assign(phase=np.repeat(["a", "b", "a"], 40))
    by_column, by_trial = (
        Structure(bj.IDBM(data, changes=each, **COLUMNS).study_for("bayes")).periods.of_trials[0]
        for each in ("phase", [41, 81])
    )
    assert np.flatnonzero(by_column == 6).tolist() == [*range(40, 45), *range(80, 85)]
    assert by_trial.tolist() == by_column.tolist()
    for changes, message in (("participant", "nobody's"), (500, "2 to 120"), ("x", "limit is 100")):
        with pytest.raises(bj.DataError, match=message):
            bj.IDBM(data, changes=changes, **COLUMNS)


def test_each_failed_check_is_named_with_its_own_remedy():
    checks = {"max_rhat": 1.0, "min_ess": 900, "divergences": 0, "chains": 4, "draws": 600}
    checks |= {"integration_error": 0.1, "binning_error": 0.4, "binning_error_of": "p7", "bins": 20}
    (cause,) = causes(checks, {"nodes": 1.0})
    assert "participant p7. Fit again with bins=40" in cause


def learner(time_constant):
    half_time = np.log(2) * time_constant
    return [bj.Stage("glc", 1, {"sigma": 65}, towards={"sigma": 5}, half_time=half_time)]


@pytest.fixture(scope="module")
def learners():
    plans = {"fast": learner(40), "slow": learner(160)}
    data, _ = bj.simulate_categorization(plans, participants=6, trials=600, random_seed=2)
    strategies = ["biased_guess", "1dx", "glc"]
    model = bj.IDBM(data, switching="condition", strategies=strategies, **COLUMNS)
    return model.fit(random_seed=1, progressbar=False, cores=1, predictive=False)


def test_gradual_learners_do_not_switch_and_their_speeds_differ(learners):
    assert learners.converged
    assert learners.participants()["switches"].mean() < 0.2
    effect = learners.effects().set_index("parameter").loc["sharpening"]
    assert effect["mean"] < 0
    assert effect["bf10"] > 3
    assert "could sharpen or move without a switch" in learners.methods()


def test_the_path_follows_a_learners_noise_and_bound(learners):
    slow = learners.trials().query("condition == 'slow'").groupby("trial")
    accuracy = ndtr(10 / (10.5 * slow["noise"].median()[[250, 600]]))  # the stimuli's SD is 10.5
    true = ndtr(10 / (5 + 60 * np.exp(-np.array([250, 600]) / 160)))
    np.testing.assert_allclose(accuracy, true, atol=0.06)
    np.testing.assert_allclose(learners.trials().groupby("trial")["slope"].median(), 1, atol=0.15)
    assert "Noise (SDs)" in [each.get_ylabel() for each in learners.plot_participant("p07").axes]


def test_an_unconverged_fit_warns_once(learners):
    learners.checks, before = (
        learners.checks | {"converged": False, "max_rhat": 1.2},
        learners.checks,
    )
    with warnings.catch_warnings(record=True, action="always") as caught:
        tables = learners.conditions(), learners.effects()
    learners.checks = before
    assert [str(each.message).count("R-hat is 1.200") for each in caught] == [1]
    assert not any(table["converged"].any() for table in tables)
