"""The methods paragraph says what was done."""

import warnings
from dataclasses import replace
from pathlib import Path

import pytest

import bayes_judgment as bj

SAVED = Path(__file__).parents[1] / "saved_fits"


@pytest.fixture(params=["rulexj", "idbm", "dbm"])
def fit(request):
    with warnings.catch_warnings(action="ignore", category=bj.ConvergenceWarning):
        yield bj.load(SAVED / f"format1-{request.param}-bayes.nc")


def test_the_sampler_that_ran_is_credited(fit):
    assert "No-U-Turn sampler of nutpie" in fit.methods()
    assert any("nutpie" in work for work in fit.references())
    by_pymc = replace(fit, checks=fit.checks | {"sampler": "pymc"})
    assert "No-U-Turn sampler of PyMC" in by_pymc.methods()
    assert "nutpie" not in by_pymc.methods() + "".join(by_pymc.references())


def test_sampling_on_and_restarts_are_told_only_where_they_could_happen(fit):
    assert "went on" not in fit.methods()
    assert "anew" not in fit.methods()
    assert "froze" not in fit.methods()
    assert "(1 in all)" in replace(fit, checks=fit.checks | {"replaced_chains": 1}).methods()
    options = {name: value for name, value in fit.options.items() if name != "draws"}
    restarted = replace(fit, options=options, checks=fit.checks | {"target_accept": 0.99})
    assert "from 1,000 draws, they went on until R-hat was at most 1.01" in restarted.methods()
    assert "diverged at a target acceptance of 0.85 and of 0.95" in restarted.methods()
    assert "anew" not in replace(restarted, options=options | {"target_accept": 0.99}).methods()


def test_bayes_factors_are_described_only_if_there_are_any(fit):
    tested = replace(fit, evidence=fit.evidence.assign(bf10=2.0))
    assert "Savage-Dickey" in tested.methods()
    untested = replace(fit, evidence=fit.evidence.iloc[:0])
    assert "Bayes factor" not in untested.methods()
    assert "Wagenmakers" not in "".join(untested.references())


def test_the_distance_and_the_number_of_exemplars_are_given():
    paper = "held 8 exemplars. Similarity was s to the power of the city-block distance"
    assert paper in bj.load(SAVED / "format1-rulexj-bayes.nc").methods()
    assert paper in bj.load(SAVED / "format1-rulexj-mle.nc").methods()
    tasks = {name: bj.continuous_task(3, size, 12, 1) for name, size in {"a": 5, "b": 7}.items()}
    methods = bj.simulate_judgments(tasks, people=2, random_seed=1).model().fit_mle().methods()
    assert "5 to 7 exemplars a person, in 2 different sets" in methods
    assert "its SD over the stimuli times sqrt(3)" in methods


def test_the_design_recoded_keys_and_rows_left_out_are_told():
    plans = dict.fromkeys(["easy", "hard"], [bj.Stage("glc")])
    data, _ = bj.simulate_categorization(plans, participants=2, trials=80, random_seed=1)
    swapped = data["participant"] == "p2"
    data.loc[swapped, "response"] = data["response"].map({"A": "B", "B": "A"})
    data.loc[[3, 5, 9], "response"] = None
    model = bj.DBM(
        data.rename(columns={"x": "length"}),
        participant="participant",
        trial="trial",
        dimensions=["length", "y"],
        response="response",
        category="category",
        labels_by="participant",
        drop={"trial": {"above": 60}},
        derive={"half": {"first": {"trial": {"at_most": 40}}, "second": {}}},
        block="half",
        by="condition",
    )
    methods = model.fit_mle(progressbar=False).methods()
    for told in (
        "237 responses of 4 participants, 20 to 40 in each block",
        "(a rule on length alone)",
        "The blocks were the levels of half (2 a participant).",
        "Responses were recoded for 1 of 4: p2.",
        "The levels of condition were easy (n = 2) and hard (n = 2).",
        "half is first where trial is at most 40",
        "trial is above 60 (80); no response (3).",
        f"The software was bayes_judgment {bj.__version__}.",
    ):
        assert told in methods


def test_a_loaded_fit_names_the_release_and_the_model_that_made_it(fit):
    assert fit.methods().endswith("The software was bayes_judgment 0.1.0.")
    assert "nearest such rule" not in fit.methods()
