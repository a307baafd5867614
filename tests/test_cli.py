"""The command line's handling of study files, mistakes and the folder of results."""

import os
import signal
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest

import bayes_judgment as bj
from bayes_judgment import cli
from bayes_judgment.planning.checkpoints import Checkpoints
from bayes_judgment.planning.replication import Plan
from bayes_judgment.studies.study_file import read_study
from tests.toy import DATA, Means, MeansFit

STUDY = 'model = "dbm"\ndata = "trials.csv"\n'
RESULTS = [".results", "fit.nc", "left_out.csv", "participants.csv", "report.html"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command):
        monkeypatch.setattr(sys, "argv", ["bayes-judgment", *command.split()])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return ending.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def fit(run, toy_models, monkeypatch):
    monkeypatch.setattr(MeansFit, "plots", lambda self: [])
    os.mkdir("study")
    DATA.to_csv("study/trials.csv")

    def fit(options="", study=STUDY, out="out", encoding="utf-8"):
        Path("study/study.toml").write_text(study, encoding=encoding)
        return run(f"fit study/study.toml --out {out} {options}")

    return fit


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_fit_prints_the_main_table_and_writes_everything(fit, encoding):
    code, output = fit(encoding=encoding)
    assert code == 0
    assert "=1+1 4.500" in output
    assert sorted(os.listdir("out")) == RESULTS


def test_options_reach_the_fit(fit):
    study = STUDY + "[fit]\nrandom_seed = 1\n[fit_mle]\nwindow = 7\n"
    for out, options in {"a": "", "b": "--seed 0", "c": "--method mle --seed 3"}.items():
        fit(options, study, out)
    assert bj.load("a/fit.nc").options["random_seed"] == 1
    assert bj.load("b/fit.nc").options["random_seed"] == 0
    assert bj.load("c/fit.nc").options["window"] == 7


def test_an_unconverged_fit_is_marked_and_exits_non_zero(fit):
    code, output = fit(study=STUDY + "[fit]\nconverged = false")
    assert code == cli.NOT_CONVERGED
    assert "not converged" in output
    assert not pd.read_csv("out/participants.csv").converged.any()


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        (STUDY + 'partcipant = "subj"', "", "Did you mean 'participant'"),
        (STUDY + 'participant = "sujb"', "", "Did you mean 'subj'"),
        (STUDY + "[fit_mle]\nwindw = 1", "", "Did you mean 'window'"),
        (STUDY + "[fit-mle]", "", "Did you mean 'fit_mle'"),
        (STUDY + '[fit]\nparticipant = "subj"', "", "move `participant` above [fit]"),
        (STUDY.replace("dbm", "rulex"), "", "Did you mean 'rulexj'"),
        (STUDY.replace("model", "modle"), "", "'modle'. Did you mean 'model'"),
        (STUDY.replace("trials", "trails"), "", "Did you mean 'trials.csv'"),
        (STUDY.replace("trials.csv", "dataset:sietz2025"), "", "Did you mean 'seitz2025'"),
        ('model = "dbm"', "", "needs a line `data = ...`"),
        (STUDY + "participant = subj", "", "not valid TOML"),
        (STUDY, "--method bays", "Did you mean 'bayes'"),
        (STUDY, "--sed 1", "--seed"),
    ],
)
def test_mistakes_get_a_short_message(fit, study, options, message):
    code, output = fit(options, study)
    assert code != 0
    assert message in output
    assert len(output) < 300


def test_results_are_replaced_only_on_request(fit, monkeypatch):
    fit("--seed 1")
    Path("out/notes.csv").write_text("mine")
    code, output = fit("--seed 2")
    assert (code, bj.load("out/fit.nc").options["random_seed"]) == (cli.MISTAKE, 1)
    assert "--overwrite" in output

    monkeypatch.setattr(MeansFit, "tables", lambda self: {"models": DATA})
    fit("--seed 2 --overwrite")
    assert bj.load("out/fit.nc").options["random_seed"] == 2
    assert {path.stem for path in Path("out").glob("*.csv")} == {"left_out", "models", "notes"}


def test_the_data_are_never_overwritten(fit, monkeypatch):
    monkeypatch.setattr(MeansFit, "tables", lambda self: {"trials": DATA[["y"]]})
    before = Path("study/trials.csv").read_bytes()
    assert [fit(options, out="study")[0] for options in ("", "--overwrite")] == [0, 0]
    assert Path("study/trials.csv").read_bytes() == before
    assert list(pd.read_csv("study/fitted_trials.csv")) == ["y"]


def test_nor_is_a_data_file_that_answers_to_another_spelling(fit, monkeypatch):
    monkeypatch.setattr(MeansFit, "tables", lambda self: {"trials": DATA[["y"]]})
    os.link("study/trials.csv", "study/Trials.csv")  # one file with two names, as on a Mac
    assert fit("--overwrite", STUDY.replace("trials", "Trials"), out="study")[0] == 0
    assert os.path.samefile("study/trials.csv", "study/Trials.csv")


def test_a_tilde_that_the_shell_left_is_the_home_folder(fit, monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    assert fit(out="~/out")[0] == 0
    assert sorted(os.listdir("home/out")) == RESULTS
    assert not os.path.exists("~")


def test_an_unwritable_folder_is_found_before_the_fit(fit, monkeypatch):
    monkeypatch.setattr(Means, "fit", lambda self: pytest.fail("fitted"))
    code, output = fit(out="study/trials.csv/out")
    assert code == cli.MISTAKE
    assert "Cannot write to the folder" in output


def test_ctrl_c_leaves_the_earlier_results_as_they_were(fit, monkeypatch):
    def interrupt(self, path):
        raise KeyboardInterrupt

    fit("--seed 1")
    monkeypatch.setattr(MeansFit, "report", interrupt)
    code, output = fit("--seed 2 --overwrite")
    assert (code, output.strip()) == (cli.INTERRUPTED, "Interrupted.")
    assert sorted(os.listdir("out")) == RESULTS
    assert bj.load("out/fit.nc").options["random_seed"] == 1


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.mark.parametrize("name", RESULTS)
def test_a_locked_file_loses_neither_the_old_results_nor_the_new(fit, lock, name):
    fit("--seed 1")
    before = contents("out")
    lock(f"out/{name}")
    code, output = fit("--seed 2 --overwrite")
    assert code == cli.MISTAKE
    assert name in output and "new-results-1" in output
    assert contents("out") == before
    assert sorted(os.listdir("out")) == sorted([*RESULTS, "new-results-1"])
    assert sorted(os.listdir("out/new-results-1")) == RESULTS
    assert bj.load("out/new-results-1/fit.nc").options["random_seed"] == 2


def test_a_report_that_fails_does_not_lose_the_fit(fit, monkeypatch):
    monkeypatch.setattr(MeansFit, "plots", lambda self: 1 / 0)
    code, output = fit("--seed 2")
    assert (code, "new-results-1" in output) == (cli.MISTAKE, True)
    assert bj.load("out/new-results-1/fit.nc").options["random_seed"] == 2


def test_ctrl_c_among_the_renames_is_obeyed_once_they_are_done(fit, monkeypatch):
    def interrupted(source, target, replace=os.replace):
        if Path(target) == Path("out/fit.nc"):
            signal.raise_signal(signal.SIGINT)
        replace(source, target)

    fit("--seed 1")
    monkeypatch.setattr(os, "replace", interrupted)
    assert fit("--seed 2 --overwrite")[0] == cli.INTERRUPTED
    assert sorted(os.listdir("out")) == RESULTS
    assert bj.load("out/fit.nc").options["random_seed"] == 2


def test_drafts_are_made_with_the_folders_own_permissions(fit, monkeypatch):
    def save(self, path):
        modes.append(path.parent.stat().st_mode)
        path.touch()

    modes = []
    monkeypatch.setattr(MeansFit, "save", save)
    fit()
    assert modes == [os.stat("out").st_mode]


@pytest.mark.parametrize("name", ["study.toml", "simulated-trials.csv"])
def test_an_example_is_replaced_whole_or_not_at_all(run, lock, name):
    run("example rulexj demo")
    before = contents("demo")
    lock(f"demo/{name}")
    assert run("example dbm demo --overwrite")[0] == cli.MISTAKE
    assert contents("demo") == before


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "bayes_judgment", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "example" in result.stdout
    assert "numpy" not in result.stderr


@pytest.mark.parametrize(("name", "people"), [("rulexj", 40), ("idbm", 20), ("dbm", 20)])
def test_examples_are_valid_studies_and_are_not_overwritten(run, name, people):
    assert run(f"example {name} demo")[0] == 0
    assert len(read_study("demo/study.toml").model().trials.ids) == people
    Path("demo/study.toml").write_text("edited")
    assert run(f"example {name} demo")[0] == cli.MISTAKE
    assert Path("demo/study.toml").read_text() == "edited"


@pytest.mark.parametrize("name", ["rulexj-plan", "idbm-plan", "dbm-plan"])
def test_example_plans_are_valid(run, monkeypatch, name):
    monkeypatch.setattr(
        Plan, "replicate", lambda plan, which: asdict(which) | {"failure": "skipped"}
    )
    monkeypatch.setattr(Checkpoints, "put", lambda *_: None)
    run(f"example {name} demo")
    code, output = run("plan demo/plan.toml --out out --workers 1")
    assert (code, output) == (cli.MISTAKE, "Error: Every fit failed. The first: skipped\n")


def test_recovery_writes_its_table_and_page_once(run):
    run("example dbm demo")
    command = "recovery demo/study.toml --out out --people 3 --seed 1"
    code, printed = run(command)
    assert code == 0
    assert "got their true strategy" in printed
    shares = pd.read_csv("out/recovery-confusions.csv", index_col="simulated")
    assert shares.sum(axis=1).tolist() == pytest.approx([1] * 6)
    assert "Confusions" in Path("out/recovery.html").read_text("utf-8")
    assert "Pass --overwrite" in run(command)[1]


def test_a_misspelt_example_gets_the_nearest_name(run):
    assert "Did you mean 'rulexj'" in run("example rulex-j demo")[1]
