"""Real studies twice over: as a study file on the raw files, and as a table tidied in pandas."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bayes_judgment.loading import model_class
from bayes_judgment.studies.study_file import read_study

PHASES = ["learning", "intervention", "test"]
DERIVED_PHASES = """
[derive.phase]
learning = { trial = { below = 300 } }
intervention = { trial = { at_least = 300, below = 600 } }
test = { trial = { at_least = 600 } }
"""


@dataclass(frozen=True)
class RawStudy:
    kind: str
    shared: dict  # the settings that both versions have
    raw: str  # the rest of the study file, in which DATA is the folder of real data
    tidy: Callable[[Path], pd.DataFrame]

    def write(self, data: Path, folder: Path) -> Path:
        lines = [f"{key} = {as_toml(value)}" for key, value in self.shared.items()]
        text = "\n".join([f'model = "{self.kind}"', *lines, self.raw])
        (folder / "study.toml").write_text(text.replace("DATA", data.as_posix()), encoding="utf-8")
        return folder / "study.toml"

    def models(self, data: Path, folder: Path):
        tidied = model_class(self.kind)(self.tidy(data), **self.shared)
        return read_study(self.write(data, folder)).model(), tidied


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value)


def stacked(folder, pattern, from_name=lambda name: {}, **options):
    paths = sorted(folder.glob(pattern))
    tables = [pd.read_csv(path, **options).rename(columns=str.strip) for path in paths]
    return pd.concat(
        [table.assign(**from_name(path.stem)) for table, path in zip(tables, paths, strict=True)],
        ignore_index=True,
    )


def with_phases(table):
    return table.assign(phase=pd.cut(table["trial"], [-1, 299, 599, 899], labels=PHASES))


def estimation(domain, cues):
    names = [f"V{number + 1}" for number in range(cues)]

    def tidy(data):
        wide = pd.read_csv(data / f"estimation/{domain}-judgments.csv")
        items = pd.read_csv(data / f"estimation/{domain}-items.csv", sep=";", decimal=",")
        long = wide.melt(list(wide)[:5], var_name="participant", value_name="judgment")
        return long.merge(items[["ID", *names]], left_on="ID_item", right_on="ID")

    shared = {"participant": "participant", "cues": names, "judgment": "judgment"}
    shared |= {"criterion": "crit", "exemplars": {"training": 1}, "keep": {"training": 0}}
    raw = f"""data = "DATA/estimation/{domain}-judgments.csv"
wide = {{ columns = "p*", names_to = "participant", values_to = "judgment" }}
join = [{{ data = "DATA/estimation/{domain}-items.csv", on = {{ ID_item = "ID" }} }}]"""
    return RawStudy("rulexj", shared, raw, tidy)


def ply75(data):
    trials = pd.read_csv(data / "edmunds2019/PLY75longData.csv")
    late = trials.groupby("Participant").tail(100).groupby("Participant")["Correct"].mean()
    return trials[trials["Participant"].map(late) >= 0.6]


def days(folder, pattern):
    def tidy(data):
        def from_name(name):
            return {"person": name.split("_")[1], "session": name.split("_")[3]}

        table = stacked(data / folder, pattern, from_name)
        return table.assign(keys=np.where(table["session"] >= "23", "swapped", "usual"))

    return tidy


def preamble(data):
    lines = (data / "lab-files/preamble-10.dat").read_text().splitlines()[12:]
    return pd.DataFrame([line.split()[:9] for line in lines], columns=MARKANT).astype(int)


MARKANT = ["subject", "c2", "c3", "c4", "block", "kind", "x", "y", "response"]
UDII = ["category", "x", "y", "cue", "response", "time"]
CROSSLEY = {"dimensions": ["x", "y"], "response": "resp", "category": "cat", "labels": ["A", "B"]}
BY_DAY = CROSSLEY | {"participant": "person", "trial": ["session", "trial"], "block": "session"}
UNLEARN = CROSSLEY | {"participant": "subject", "trial": "trial", "block": "phase"}
UNLEARN |= {"by": "condition"}

STUDIES = {
    "food": estimation("food", 14),
    "countries": estimation("countries", 10),
    "seitz": RawStudy(
        "rulexj",
        {"participant": "subj", "cues": ["x1", "x2"], "judgment": "resp", "criterion": "value"}
        | {"exemplars": {"phase": "train", "var": "crit"}, "keep": {"phase": "test", "var": "crit"}}
        | {"missing": [-1], "alpha": "experiment"},
        'data = "DATA/seitz2025/experiment{experiment}-behavioral.csv"',
        lambda data: stacked(
            data / "seitz2025", "*behavioral.csv", lambda x: {"experiment": x[10]}
        ),
    ),
    "ply75": RawStudy(
        "idbm",
        {"participant": "Participant", "trial": ["Block", "Trial"], "response": "Response"}
        | {"dimensions": ["Xvalue", "Yvalue"], "labels": ["c", "m"], "category": "CorrectButton"}
        | {"switching": "Condition"},
        """data = "DATA/edmunds2019/PLY75longData.csv"
join = [{ data = "DATA/edmunds2019/PLY75verbalReports.csv", on = "Participant" }]
exclude = { accuracy = { below = 0.6, last = 100 } }""",
        ply75,
    ),
    "ply22": RawStudy(
        "dbm",
        {"participant": "Participant", "trial": "Trial", "block": "Block", "by": "Condition"}
        | {"dimensions": ["Frequency", "Orientation"], "response": "Response", "labels": [68, 75]},
        'data = "DATA/edmunds2019/PLY22longData.csv"',
        lambda data: pd.read_csv(data / "edmunds2019/PLY22longData.csv"),
    ),
    "cat-unlearn": RawStudy(
        "dbm",
        UNLEARN,
        'data = "DATA/cat-unlearn/trials/*.csv"' + DERIVED_PHASES,
        lambda data: with_phases(stacked(data / "cat-unlearn/trials", "*.csv")),
    ),
    "four-categories": RawStudy(
        "dbm",
        UNLEARN | {"labels": ["A", "B", "C", "D"], "by": "condition * phase"},
        'data = "DATA/four-categories/*.csv"' + DERIVED_PHASES,
        lambda data: with_phases(stacked(data / "four-categories", "*.csv")),
    ),
    "four-keys": RawStudy(
        "dbm",
        {"participant": "subject", "trial": "trial", "dimensions": ["x", "y"]}
        | {"response": "resp", "category": "cat", "block": 300},
        'data = "DATA/lab-files/four-categories.csv"',
        lambda data: pd.read_csv(data / "lab-files/four-categories.csv"),
    ),
    "quadrants": RawStudy(
        "dbm",
        {"participant": "participant_id", "trial": "trial_id", "response": "response"}
        | {"dimensions": ["x1_true", "x2_true"], "category": "cat_true", "block": 200},
        'data = "DATA/quadrants.csv"',
        lambda data: pd.read_csv(data / "quadrants.csv"),
    ),
    "many-days": RawStudy(
        "dbm",
        BY_DAY | {"labels_by": "keys"},
        """data = "DATA/many-days/sub_{person}_day_{session}_data.csv"
derive = { keys = { swapped = { session = [23, 24] }, usual = {} } }""",
        days("many-days", "*.csv"),
    ),
    "two-days": RawStudy(
        "dbm",
        BY_DAY,
        'data = "DATA/lab-files/sub_{person}_day_{session}_data.csv"',
        days("lab-files", "sub_*.csv"),
    ),
    "udii": RawStudy(
        "dbm",
        {"participant": "id", "dimensions": ["x", "y"], "response": "response", "block": "cue"},
        f'data = "DATA/lab-files/udii2sub{{id}}.txt"\ncolumns = {json.dumps(UDII)}',
        lambda data: stacked(
            data / "lab-files", "udii*", lambda x: {"id": x[-1]}, sep=r"\s+", names=UDII
        ),
    ),
    "preamble": RawStudy(
        "dbm",
        {"participant": "subject", "dimensions": ["x", "y"], "response": "response"}
        | {"keep": {"kind": 2}, "block": "block"},
        f'data = "DATA/lab-files/preamble-10.dat"\ncolumns = {json.dumps(MARKANT)}',
        preamble,
    ),
    "rings": RawStudy(
        "dbm",
        {"participant": "subj", "trial": "trial", "dimensions": ["f1", "f2"], "response": "resp"},
        'data = "DATA/rings.csv"',
        lambda data: pd.read_csv(data / "rings.csv"),
    ),
    "criterion-learning": RawStudy(
        "idbm",
        {"participant": "id", "trial": "trial", "dimensions": "value", "response": "response"}
        | {"labels": [1, 2], "category": "category", "switching": "feedback"},
        'data = "DATA/criterion-learning.csv"',
        lambda data: pd.read_csv(data / "criterion-learning.csv"),
    ),
}


def assert_same_trials(first, second):
    """Two models hold the same people, stimuli, responses, blocks and design."""
    assert first.trial_counts() == second.trial_counts()
    if first.kind == "rulexj":
        pd.testing.assert_frame_equal(first.study.units, second.study.units)
        pd.testing.assert_frame_equal(first.exemplars(), second.exemplars())
        for name in ("probes", "pattern_probe", "trial_pattern", "trial_judgment"):
            np.testing.assert_array_equal(getattr(first.study, name), getattr(second.study, name))
        return
    pd.testing.assert_frame_equal(first.people, second.people)
    for one, other in zip(first.sessions, second.sessions, strict=True):
        for name in ("stimuli", "responses", "categories"):
            np.testing.assert_array_equal(getattr(one, name), getattr(other, name))
        blocks = [[(x.label, list(x.trials)) for x in each.blocks] for each in (one, other)]
        assert blocks[0] == blocks[1]
