"""Study files with simulated data, and plan files, to start from."""

from importlib.resources import files
from pathlib import Path

import pandas as pd

import bayes_judgment as bj
from bayes_judgment.data import DataError, check_names
from bayes_judgment.results.report.files import check_writable, write_csv
from bayes_judgment.results.report.folders import replacing_together

_SEED = 1


def write_example(name: str, folder: Path, overwrite: bool = False) -> list[Path]:
    """Write an example's files. The first is its study file or plan file."""
    check_names([name], _EXAMPLES, "example")
    simulate = _EXAMPLES[name]
    names = ["study.toml", "simulated-trials.csv"] if simulate else ["plan.toml"]
    paths = [folder / each for each in names]
    for path in paths:
        if path.exists() and not overwrite:
            raise DataError(f"{path} exists. Pass --overwrite to replace it.")
    check_writable(folder)
    template = files("bayes_judgment.studies") / "templates" / f"{name}.toml"
    with replacing_together(folder) as drafts:
        if simulate:
            write_csv(simulate(), drafts / names[1])
        (drafts / names[0]).write_bytes(template.read_bytes())
    return paths


def _judgments() -> pd.DataFrame:
    alpha = {"rule": 0.75, "exemplar": 0.4}
    study = bj.simulate_judgments(people=20, alpha=alpha, sigma=5, repeats=2, random_seed=_SEED)
    people = study.trials[["participant", "condition"]].drop_duplicates()
    training = people.merge(study.exemplars, how="cross").assign(phase="train")
    rows = pd.concat([training, study.trials.drop(columns="repeat").assign(phase="test")])
    return rows.sort_values("participant", key=pd.to_numeric, kind="stable").convert_dtypes()


def _categorizations() -> pd.DataFrame:
    start = [bj.Stage("biased_guess"), bj.Stage("1dx", (30, 60))]
    stages = {
        "early": [*start, bj.Stage("glc", (100, 160))],
        "late": [*start, bj.Stage("glc", (180, 240))],
    }
    data, _ = bj.simulate_categorization(
        stages, participants=10, trials=300, lapse=0.1, random_seed=_SEED
    )
    return data.round(2)


_EXAMPLES = {
    "rulexj": _judgments,
    "idbm": _categorizations,
    "dbm": _categorizations,
    "rulexj-plan": None,
    "idbm-plan": None,
    "dbm-plan": None,
}
