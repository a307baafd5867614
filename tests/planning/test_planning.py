"""Planning studies: their arithmetic, their designs, and running them anywhere and in parts."""

from dataclasses import replace
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest

import bayes_judgment as bj
from bayes_judgment import planning
from bayes_judgment.planning.replication import Plan, Replication
from bayes_judgment.studies.plan_file import on_cluster, run_plan

DESIGN = planning.RulExJDesign(
    alpha=0.25, simulation={"sigma": 0.1, "step": 0, "alpha_spread": 0.2}
)
SMALL = {"effects": [0, 0.5], "people": 6, "replications": 3, "method": "mle", "workers": 1}


@pytest.fixture(scope="module")
def results():
    return planning.run(DESIGN, **SMALL)


def assert_same(one, other):
    for name, table in one.tables().items():
        pd.testing.assert_frame_equal(table, other.tables()[name], check_exact=True)


def test_an_obvious_effect_is_found_and_recovered(results):
    assert results.power().set_index("effect").loc[0.5, "conclusive"] == 1
    recovery = results.recovery().query("parameter == 'alpha'")
    assert set(recovery["level"]) == {"effect", "condition", "participant"}
    assert recovery["rmse"].max() < 0.1
    assert results.replications()["mean"].nunique() == 6


def record(number, effect, mean, bf10):
    low, high = mean - 0.1, mean + 0.1
    score = {"level": "effect", "parameter": "alpha", "error": mean - effect, "estimated": 1}
    score |= {"intervals": 1}
    score |= {"squared_error": (mean - effect) ** 2, "covered": float(low <= effect <= high)}
    outcome = {"truth": effect, "mean": mean, "low": low, "high": high, "bf10": bf10}
    return {"effect": effect, "people": 5, "replication": number, "scores": [score], **outcome}


def test_summaries_equal_a_hand_calculation():
    records = [record(1, 0.2, 0.25, 10), record(2, 0.2, 0.15, 2), record(3, 0.2, -0.2, 5)]
    records += [{"effect": 0.2, "people": 5, "replication": 4, "failure": "It broke."}]
    records += [record(1, 0.0, 0.0, 0.2), record(2, 0.0, 0.3, 4)]
    results = planning.PlanResults(Plan(DESIGN, "bayes", {}, 0), records, bayes_factor=3)

    columns = ["replications", "failed", "detected", "conclusive", "misleading"]
    assert results.power()[columns].to_numpy().tolist() == [
        [2, 0, 0.5, 0.5, 0.5],
        [4, 1, 0.5, 0.25, 1 / 3],
    ]
    assert results.power()["detected_se"][1] == pytest.approx(np.sqrt(0.25 / 8))
    recovered = results.recovery().iloc[0]
    assert recovered[["fits", "bias", "rmse", "coverage"]].tolist() == pytest.approx(
        [3, -0.4 / 3, np.sqrt(0.165 / 3), 2 / 3]
    )
    assert recovered["bias_se"] == pytest.approx(np.std([0.05, -0.05, -0.4], ddof=1) / 3**0.5)
    assert recovered["coverage_se"] == pytest.approx(np.sqrt(4 / 7 * 3 / 7 / 7))
    assert "1 of 6 fits failed" in repr(results)
    stricter = planning.PlanResults(results.plan, records, bayes_factor=6)
    assert stricter.power()["conclusive"].tolist() == [0, 0.25]


def test_failed_fits_do_not_lower_the_rate_of_false_alarms():
    failed = {"effect": 0.0, "people": 5, "replication": 2, "failure": "It broke."}
    records = [record(1, 0.0, 0.3, 4), failed, failed | {"people": 9}]
    power = planning.PlanResults(Plan(DESIGN, "bayes", {}, 0), records, bayes_factor=3).power()
    shares = power[["detected", "conclusive", "misleading"]].to_numpy()
    np.testing.assert_array_equal(shares, [[1, 0, 1], [np.nan, 0, np.nan]])


@pytest.mark.parametrize("unit", [0.1, 0.01])
def test_results_are_the_same_in_smaller_units(unit):
    task = bj.paper_task()

    def estimates(exemplars):
        design = planning.RulExJDesign(probes=task.probes, exemplars=exemplars, cues=task.cues)
        return planning.run(design, **SMALL).replications()["mean"].to_numpy()

    small = task.exemplars.assign(criterion=task.exemplars["criterion"] * unit)
    assert estimates(small) == pytest.approx(estimates(task.exemplars), abs=1e-4)


def test_worker_processes_give_the_same_results(results):
    assert_same(planning.run(DESIGN, **SMALL | {"workers": 2}), results)


def test_bayesian_results_do_not_depend_on_the_workers_either():
    design = planning.RulExJDesign(alpha=0.25, simulation={"sigma": 2})
    small = SMALL | {"effects": 0.5, "replications": 2, "method": "bayes"}
    here, apart = (planning.run(design, **small | {"workers": count}) for count in (1, 2))
    assert here.replications()["bf10"].notna().all()
    assert_same(here, apart)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_dask_cluster_gives_the_same_results(results, workers):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": workers, "threads_per_worker": 1, "processes": True}
    with (
        distributed.LocalCluster(
            host="127.0.0.1", dashboard_address="127.0.0.1:0", **options
        ) as cluster,
        on_cluster(cluster.scheduler_address),
    ):
        assert joblib.effective_n_jobs(-1) == workers
        assert_same(planning.run(DESIGN, **SMALL | {"workers": -1}), results)
        assert cluster.scheduler.n_tasks >= 6


def test_resuming_tries_again_the_fits_that_raised_an_error(results, tmp_path, monkeypatch):
    def out_of_memory(*_):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(Plan, "_fit", out_of_memory)
        assert len(planning.run(DESIGN, **SMALL, folder=tmp_path).failures()) == 6
    assert_same(planning.run(DESIGN, **SMALL, folder=tmp_path), results)


def test_resuming_does_not_repeat_fits_that_would_fail_again(tmp_path, monkeypatch):
    monkeypatch.setattr(Plan, "_fit", lambda *_: SimpleNamespace(method="mle", converged=False))
    planning.run(DESIGN, **SMALL, folder=tmp_path)
    monkeypatch.delattr(Plan, "replicate")
    failures = planning.run(DESIGN, **SMALL, folder=tmp_path).failures()
    assert failures["failure"].str.contains("did not converge").sum() == 6


@pytest.mark.parametrize("name", ["replications.csv", "replications/effect0.2-people6-2.json"])
def test_overwriting_a_study_with_a_locked_file_loses_nothing(tmp_path, lock, name):
    path, out = tmp_path / "plan.toml", tmp_path / "out"
    path.write_text('model = "rulexj"\neffects = 0.2\npeople = 6\nreplications = 2\n')
    run_plan(path, out, "mle", 0, 1, False)
    folder = (out / name).parent
    before = {file: file.read_bytes() for file in folder.iterdir() if file.is_file()}
    lock(out / name)
    with pytest.raises(OSError, match="new-results-1"):
        run_plan(path, out, "mle", 1, 1, True)
    assert {file: file.read_bytes() for file in before} == before
    main = "recovery.csv" if folder == out else "plan.json"
    assert (folder / "new-results-1" / main).read_bytes() != before[folder / main]


def test_a_killed_study_resumes_without_repeating_work(results, tmp_path, monkeypatch):
    started, replicate = [], Plan.replicate

    def killed_on_the_fifth(plan, which):
        started.append(which)
        if len(started) == 5:
            raise KeyboardInterrupt
        return replicate(plan, which)

    monkeypatch.setattr(Plan, "replicate", killed_on_the_fifth)
    with pytest.raises(KeyboardInterrupt):
        planning.run(DESIGN, **SMALL, folder=tmp_path)
    assert_same(planning.run(DESIGN, **SMALL, folder=tmp_path), results)
    assert started[5:] == [Replication(0.0, 6, 3), Replication(0.5, 6, 3)]


def test_a_folder_is_not_mixed_with_another_study(results, tmp_path):
    planning.run(DESIGN, **SMALL, folder=tmp_path)
    with pytest.raises(bj.DataError, match=r"differs in 'design.alpha'\."):
        planning.run(replace(DESIGN, alpha=0.3), **SMALL, folder=tmp_path)
    other = planning.run(DESIGN, **SMALL, random_seed=1, folder=tmp_path, overwrite=True)
    assert set(other.replications()["mean"]).isdisjoint(results.replications()["mean"])
    assert_same(planning.run(DESIGN, **SMALL, random_seed=1, folder=tmp_path), other)


def test_equal_numbers_resume_however_they_are_written(results, tmp_path, monkeypatch):
    planning.run(DESIGN, **SMALL, folder=tmp_path)
    monkeypatch.delattr(Plan, "replicate")
    design = replace(DESIGN, simulation={**DESIGN.simulation, "step": 0.0})
    again = planning.run(design, **SMALL | {"effects": [-0.0, 0.7 - 0.2]}, folder=tmp_path)
    assert_same(again, results)


def test_a_damaged_replication_is_named(tmp_path):
    planning.run(DESIGN, **SMALL, folder=tmp_path)
    (tmp_path / "replications" / "effect0.5-people6-2.json").write_text("")
    with pytest.raises(bj.DataError, match=r"people6-2\.json is damaged"):
        planning.run(DESIGN, **SMALL, folder=tmp_path)


@pytest.mark.parametrize("mistake", ["weight_bounds = [100, 0]", "# every fit breaks"])
def test_overwriting_with_a_plan_that_fails_loses_nothing(tmp_path, monkeypatch, mistake):
    def contents():
        return {file: file.read_bytes() for file in out.rglob("*") if file.is_file()}

    path, out = tmp_path / "plan.toml", tmp_path / "out"
    path.write_text('model = "rulexj"\neffects = 0.2\npeople = 6\nreplications = 2\n[fit_mle]\n')
    run_plan(path, out, "mle", None, 1, False)
    before = contents()
    path.write_text(path.read_text() + mistake)
    if mistake.startswith("#"):
        monkeypatch.setattr(Plan, "_fit", lambda *_: 1 / 0)
    with pytest.raises(bj.DataError):
        run_plan(path, out, "mle", 1, 1, True)
    assert contents() == before


def test_failed_fits_are_counted(monkeypatch):
    fit_mle, calls = bj.RulExJ.fit_mle, []

    def every_third_fails(self, **options):
        calls.append(self)
        if len(calls) % 3 == 0:
            raise FloatingPointError("overflow")
        return fit_mle(self, progressbar=False)

    monkeypatch.setattr(bj.RulExJ, "fit_mle", every_third_fails)
    results = planning.run(DESIGN, **SMALL | {"effects": 0.5})
    assert results.failures()["failure"].tolist() == ["FloatingPointError: overflow"]
    assert results.power().loc[0, ["failed", "conclusive"]].tolist() == [1, 2 / 3]


def test_options_reach_the_fits():
    bounded = planning.run(DESIGN, **SMALL, options={"bounds": {"alpha": [0, 0.5]}})
    assert bounded.replications().query("effect == 0.5")["mean"].max() < 0.35


def test_own_stimuli_and_a_within_person_design():
    task = bj.continuous_task(2, 5, 20, random_seed=0)
    design = planning.RulExJDesign(
        within=True, probes=task.probes, exemplars=task.exemplars, cues=task.cues
    )
    model = design.sample(0.2, 4, np.random.default_rng(0)).model
    assert list(model.trials.lengths) == [40] * 4
    recovery = planning.run(design, **SMALL | {"effects": 0.2}).recovery()
    assert "w_cue2" in set(recovery["parameter"])


@pytest.mark.parametrize("method", ["mle", "bayes"])
def test_a_delayed_switch_is_recovered(method):
    stages = [{"strategy": "biased_guess"}, {"strategy": "glc", "first_trial": [50, 70]}]
    design = planning.IDBMDesign(stages=stages, trials=240, lapse=0.0)
    results = planning.run(design, **SMALL | {"effects": 80, "replications": 2, "method": method})
    assert results.power()["failed"].tolist() == [0]
    assert results.power()["conclusive"].equals(results.power()["detected"])
    if method == "bayes":
        assert results.power()["conclusive"].tolist() == [1]
    else:
        assert results.replications()["p_value"].notna().all()
    recovery = results.recovery().query("parameter == @design.target")
    assert len(recovery) == 3
    assert recovery.set_index("level").loc["participant", "rmse"] < 20


@pytest.mark.parametrize(
    ("design", "changes", "message"),
    [
        (DESIGN, {"effects": 0.9}, "leaves 0 to 1"),
        (DESIGN, {"people": [1]}, "2 or more"),
        (DESIGN, {"options": {"sequentail": True}}, "Did you mean 'sequential'"),
        (DESIGN, {"options": {"drwas": 9}, "method": "bayes"}, "Did you mean 'draws'"),
        (planning.IDBMDesign(), {"effects": 400}, "by 600"),
        (replace(DESIGN, simulation={"process": "rule"}), {}, "fixes α"),
        (replace(DESIGN, simulation={"repeats": {"control": 1}}), {}, "`repeats` takes one"),
        (planning.IDBMDesign(missed={"control": 0}), {"effects": 0}, "`missed` takes one"),
        (planning.IDBMDesign(lapse={"control": 0}), {"effects": 0}, "`lapse` needs one"),
    ],
)
def test_impossible_studies_are_refused_at_once(design, changes, message):
    with pytest.raises(bj.DataError, match=message):
        planning.run(design, **SMALL | changes)


def test_a_plan_file_gives_the_same_results_and_a_report(results, tmp_path):
    path = tmp_path / "plan.toml"
    text = 'model = "rulexj"\neffects = [0, 0.5]\npeople = 6\nreplications = 3\n[design]\n'
    path.write_text(
        text + "alpha = 0.25\nsimulation = { sigma = 0.1, step = 0, alpha_spread = 0.2 }"
    )
    assert_same(run_plan(path, tmp_path, "mle", None, 1, False), results)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "power.csv"), results.power())
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("<img", "between people", "s_spread: 0.5", "nutpie"))

    path.write_text(text + 'within = "false"')
    with pytest.raises(bj.DataError, match="`within` must be true or false"):
        run_plan(path, tmp_path, "mle", None, 1, False)

    path.write_text(text + "simulation = { sigam = 1 }")
    with pytest.raises(bj.DataError, match="Did you mean 'sigma'"):
        run_plan(path, tmp_path, "mle", None, 1, False)
