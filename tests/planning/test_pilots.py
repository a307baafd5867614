"""A design from a simulated pilot must hold the values that the pilot was simulated with."""

from pathlib import Path

import numpy as np
import pytest

import bayes_judgment as bj
from bayes_judgment.planning import DBMDesign, IDBMDesign, RulExJDesign
from bayes_judgment.studies.plan_file import run_plan

SAVED = Path(__file__).parents[1] / "saved_fits"
COLUMNS = {"participant": "participant", "trial": "trial", "response": "response"}
COLUMNS |= {"dimensions": ["length", "angle"], "category": "category"}


def in_other_units(data):
    return data.assign(length=3 * data["x"] + 100, angle=data["y"] / 50)


def test_judges_are_taken_from_the_chosen_condition():
    known = {"s": 0.25, "sigma": 0.02, "alpha_spread": 0.4, "alpha_within_spread": 0.25}
    known |= {"s_spread": 0.3, "sigma_spread": 0.4, "weight_spread": 0.1, "repeats": 3}
    study = bj.simulate_judgments(
        people=200,
        within={"phase": ["early", "late"]},
        alpha={"early": 0.3, "late": 0.6},
        step=0.001,
        random_seed=1,
        **known,
    )
    fit = study.model().fit_mle(progressbar=False, cores=1)
    design = RulExJDesign.from_pilot(fit, "late", within=True)
    assert design.alpha == pytest.approx(study.truth.query("phase == 'late'")["alpha"].mean(), 0.01)
    assert {name: design.simulation[name] for name in known} == pytest.approx(known, rel=0.25)
    assert design.simulation["weights"] == pytest.approx([10, 25, 20, 15, 13], abs=1)
    assert design.simulation["step"] == 0.001
    assert (len(design.probes), len(design.exemplars)) == (16, 8)

    changed = RulExJDesign.from_pilot(fit, alpha=0.5, simulation={"sigma": 4})
    assert changed.simulation["alpha_spread"] == pytest.approx(np.hypot(0.4, 0.25), rel=0.2)
    assert (changed.alpha, changed.simulation["sigma"]) == (0.5, 4)
    assert {"alpha", "sigma"}.isdisjoint(changed.describe()["Pilot"]["Taken"].split(", "))


def test_learners_keep_their_switches_lapses_and_accuracy():
    groups = {
        "quick": [bj.Stage("1dx"), bj.Stage("glc", 121, {"sigma": 3})],
        "never": [bj.Stage("1dy", parameters={"sigma": 3})],
    }
    data, _ = bj.simulate_categorization(
        groups, participants=3, trials=360, lapse=0.1, missed=0.05, random_seed=2
    )
    model = bj.IDBM(in_other_units(data), **COLUMNS, switching="condition")
    fit = model.fit_mle(progressbar=False, cores=1)
    everyone, quick = IDBMDesign.from_pilot(fit), IDBMDesign.from_pilot(fit, "quick")
    assert (everyone.trials, everyone.missed) == (360, pytest.approx(0.05, abs=0.015))
    assert everyone.means(100).tolist() == pytest.approx([241, 291], abs=8)
    assert quick.means(100).tolist() == pytest.approx([121, 221], abs=15)
    lapses = [stage.lapse for stages in everyone.learners for stage in stages]
    assert np.mean(lapses) == pytest.approx(0.1, abs=0.04)
    late = np.arange(180, 360)
    pilot, again = (
        np.mean([each.accuracy(late[each.answered[late]])["accuracy"] for each in sessions])
        for sessions in (
            [x for x in model.sessions if x.participant <= "p3"],
            quick.sample(0, 4, np.random.default_rng(0)).model.sessions,
        )
    )
    assert again == pytest.approx(pilot, abs=0.03)


def test_a_counterbalanced_pilot_s_relevant_dimension_becomes_x():
    groups = {x: [bj.Stage("1dy"), bj.Stage(f"1d{x}", 101, categories=f"rb_{x}")] for x in "xy"}
    data, _ = bj.simulate_categorization(groups, participants=2, trials=200, random_seed=1)
    relevant = {"relevant_by": "condition", "relevant": {"x": "length", "y": "angle"}}
    fit = bj.DBM(in_other_units(data), **COLUMNS, **relevant, block=100).fit_mle(progressbar=False)
    design = DBMDesign.from_pilot(fit, strategy="1dx")
    assert (design.frequencies, design.trials) == ({"1dx": 1}, 100)
    model = design.sample(0, 3, np.random.default_rng(0)).model
    assert set(model.fit_mle(progressbar=False).participants()["model"]) == {"1dx"}
    with pytest.raises(bj.DataError, match="Nobody in the pilot ends with 'glc'"):
        DBMDesign.from_pilot(fit)
    with pytest.raises(bj.DataError, match="must be a fit of iDBM"):
        IDBMDesign.from_pilot(fit)


@pytest.mark.filterwarnings("ignore:This fit has not converged")
def test_a_bayesian_pilot_s_spread_includes_what_is_unknown_about_each_person():
    fit = bj.load(SAVED / "format1-rulexj-bayes.nc")
    with pytest.raises(bj.DataError, match="has not converged"):
        RulExJDesign.from_pilot(fit)
    fit.checks["converged"] = True  # the stored fit has few draws, to keep it small
    design = RulExJDesign.from_pilot(fit)
    cell, draws = fit.model.study.designs["alpha"].unit_cell, fit.pooled("alpha")
    variance = np.mean([draws[:, cell == each].var(axis=1, ddof=1) for each in set(cell)])
    spread = {"alpha_spread": design.simulation["alpha_spread"]}
    people = bj.simulate_judgments(people=2000, alpha=design.alpha, random_seed=1, **spread).truth
    assert people["alpha"].mean() == pytest.approx(draws.mean(), abs=0.02)
    assert people["alpha"].var() == pytest.approx(variance, rel=0.1)


def test_a_plan_file_names_a_saved_pilot(tmp_path):
    path, pilot = tmp_path / "plan.toml", (SAVED / "format1-rulexj-mle.nc").as_posix()
    path.write_text(
        'model = "rulexj"\neffects = 0.05\npeople = 3\nreplications = 2\n'
        f'[design]\npilot = "{pilot}"\nbetween.dose = [0, 1, 2]\npattern = {{ 1 = 1, 2 = 2 }}\n'
    )
    results = run_plan(path, tmp_path, "mle", None, 1, False)
    assert results.power()["truth"].tolist() == [0.05, 0.1, 0.05]
    assert (tmp_path / "terms.csv").is_file()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(
        part in page
        for part in ("a classical RulEx-J fit", "too wide", "alpha_spread, sigma", "2 - 0")
    )
