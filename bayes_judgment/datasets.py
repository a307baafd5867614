"""Real, openly licensed studies, downloaded from their authors' repositories on first use."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pooch

from bayes_judgment.data import DataError, check_names
from bayes_judgment.loading import model_class
from bayes_judgment.results.report.files import check_writable

_GITHUB = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True, repr=False)
class Dataset:
    """A published study: its files, how to cite it, and the settings that fit it."""

    description: str
    citation: str
    licence: str
    url: str  # the folder at a pinned commit
    folder: str
    checksums: dict[str, str]  # SHA-256 by file name
    pattern: str
    kind: str
    settings: dict[str, Any]

    def fetch(self) -> Path:
        """The file, or pattern of files, to give a model as its data.

        The files are read from the folder in `BAYES_JUDGMENT_DATA` if that is set, and
        otherwise downloaded once into the user's cache. Either way their checksums must match.
        """
        own = os.environ.get("BAYES_JUDGMENT_DATA")
        folder = Path(own or pooch.os_cache("bayes_judgment")).expanduser().absolute() / self.folder
        for name, checksum in self.checksums.items():
            file = folder / name
            if file.is_file() and pooch.file_hash(str(file)) == checksum:
                continue
            if not own:
                self._download(name, folder)
            elif file.is_file():
                raise self._by_hand(f"{file} has the wrong checksum.", folder)
            else:
                raise self._by_hand(f"BAYES_JUDGMENT_DATA is set, but lacks {name}.", folder)
        return folder / self.pattern

    def model(self, kind: str | None = None, **settings: Any) -> Any:
        """A model of the study, ready to fit. `settings` override or add to the study's own.

        A categorization study gives an iDBM, or with `kind="dbm"` a DBM by block and condition.
        """
        own = dict(self.settings)
        if kind == "dbm" and "switching" in own:
            own |= {"by": own.pop("switching"), "block": "Block"}
        return model_class(kind or self.kind)(self.fetch(), **own | settings)

    def _download(self, name: str, folder: Path) -> None:
        check_writable(folder)  # Pooch's own check can hang on Windows
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        try:
            pooch.retrieve(self.url + name, self.checksums[name], name, folder, None, downloader)
        except OSError as error:
            problem = f"{name} could not be downloaded ({type(error).__name__}). Are you offline?"
            raise self._by_hand(problem, folder) from error
        except ValueError as error:
            raise self._by_hand(
                f"The download of {name} has the wrong checksum.", folder
            ) from error

    def _by_hand(self, problem: str, folder: Path) -> DataError:
        addresses = "".join(f"\n  {self.url}{name}" for name in self.checksums)
        return DataError(f"{problem} Download{addresses}\ninto the folder\n  {folder}")

    def __repr__(self) -> str:
        return f"{self.description}\nCite: {self.citation}\nLicence: {self.licence}"


def _edmunds(study: str, checksum: str, description: str, **settings: Any) -> Dataset:
    name = f"{study}longData.csv"
    return Dataset(
        description=description,
        citation="Edmunds, C. E. R., Wills, A. J., & Milton, F. (2019). Initial training with "
        "difficult items does not facilitate category learning. Quarterly Journal of Experimental "
        "Psychology, 72, 151-167.",
        licence="CC BY-SA 4.0, as the authors' scripts beside the data state",
        url=f"{_GITHUB}/ajwills72/ajwills72.github.io/202af908c13a1ff66f9fdd9940dbd31bf2ae4bb7/"
        f"willslab-dau/{study.lower()}/",
        folder="edmunds2019",
        checksums={name: checksum},
        pattern=name,
        kind="idbm",
        settings={"participant": "Participant", "response": "Response", "switching": "Condition"}
        | settings,
    )


DATASETS = {
    "seitz2025": Dataset(
        description="Judgments from two cues: 18 people with an additive criterion (Experiment 1) "
        "and 48 with a multiplicative one (Experiment 2).",
        citation="Seitz, F. I., Albrecht, R., von Helversen, B., Rieskamp, J., & Rosner, A. "
        "(2025). Identifying similarity- and rule-based processes in quantitative judgments: A "
        "multi-method approach combining cognitive modeling and eye tracking. Psychonomic "
        "Bulletin & Review, 32(4), 1761-1775.",
        licence="MIT",
        url=f"{_GITHUB}/FlorianSeitz/identifying-similarity-and-rule-based-processes-in-"
        "quantitative-judgments/51af086113913d74a9179851d9f608ddba708fb1/data/processed/",
        folder="seitz2025",
        checksums={
            "experiment1-behavioral.csv": (
                "5b3e730cd59c90f2208bc84c252912d5779cc881bd7698030f75fdc7f91b7a3f"
            ),
            "experiment2-behavioral.csv": (
                "014e0a6e12d442cd6e889688c20d9c0d3b281ebe37a34497658b15f60e7a9d98"
            ),
        },
        pattern="experiment{experiment}-behavioral.csv",
        kind="rulexj",
        settings={
            "participant": "subj",
            "cues": ["x1", "x2"],
            "judgment": "resp",
            "criterion": "value",
            "exemplars": {"phase": "train", "var": "crit"},
            "keep": {"phase": "test", "var": "crit"},
            "missing": [-1],
            "alpha": "experiment",
        },
    ),
    "edmunds2019": _edmunds(
        "PLY75",
        "a6b7dc3ecb8a2622aa74a1d456e8e6bfb1d550b39673c64eb635bd686add2bc4",
        "Information-integration categorization: 55 people, 600 trials, trained from easy to "
        "hard or from hard to easy (study PLY75).",
        trial=["Block", "Trial"],
        dimensions=["Xvalue", "Yvalue"],
        labels=["c", "m"],
        category="CorrectButton",
    ),
    "edmunds2019_ply22": _edmunds(
        "PLY22",
        "b69c02a9887742d0cd2ddde4727e1db1383730af8b6f15714114b246a7f06fb9",
        "Information-integration categorization: 40 people, 300 trials (study PLY22).",
        trial="Trial",
        dimensions=["Frequency", "Orientation"],
        labels=[68, 75],
    ),
}


def get(name: str) -> Dataset:
    """One of `DATASETS`. Nothing is downloaded until its `fetch` or `model` is called."""
    check_names([name], DATASETS, "data set")
    return DATASETS[name]
