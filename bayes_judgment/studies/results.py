"""A folder of results: checked before the fit, and filled only once everything is ready."""

import os
from collections.abc import Iterable
from pathlib import Path

from bayes_judgment.data import DataError, listing
from bayes_judgment.results.fit import Fit
from bayes_judgment.results.report.files import check_writable, write_csv
from bayes_judgment.results.report.folders import replacing_together

_MAIN_FILES = ("fit.nc", "report.html")
_USUAL_TABLES = ("participants", "conditions", "effects", "terms", "models", "segments", "trials")
_LIST_OF_RESULTS = ".results"


class ResultsFolder:
    """The folder of `--out`. It replaces earlier results only on request, and `inputs` never."""

    def __init__(self, folder: Path, overwrite: bool, inputs: Iterable[Path]) -> None:
        self.folder = folder
        self._overwrite = overwrite
        self._inputs = [path.stat() for path in inputs]
        if not overwrite and (earlier := self._earlier_results()):
            raise DataError(
                f"{folder} already holds results ({listing(earlier, most=3)}). "
                "Pass --overwrite to replace them, or choose another --out."
            )
        check_writable(folder)

    def write(self, fit: Fit) -> list[str]:
        """Write the tables, the saved fit and the report. Returns their names."""
        outdated = self._replaceable(self._listed()) if self._overwrite else []
        saved, report = map(self._free_name, _MAIN_FILES)
        with replacing_together(self.folder, outdated) as drafts:
            fit.save(drafts / saved)  # first, since all else can be made from it
            tables = fit.tables() | {"left_out": fit.flagged(fit.model.left_out())}
            if fit.model.trials.excluded:
                tables["excluded"] = fit.flagged(fit.model.excluded())
            names = [self._free_name(f"{name}.csv") for name in tables]
            for name, table in zip(names, tables.values(), strict=True):
                write_csv(table, drafts / name)
            fit.report(drafts / report)
            names += [saved, report]
            (drafts / _LIST_OF_RESULTS).write_text("\n".join(names), encoding="utf-8")
        return names

    def _listed(self) -> list[str]:
        record = self.folder / _LIST_OF_RESULTS
        return record.read_text(encoding="utf-8").splitlines() if record.is_file() else []

    def _replaceable(self, names: Iterable[str]) -> list[str]:
        paths = [self.folder / Path(name).name for name in dict.fromkeys(names)]
        return [path.name for path in paths if path.is_file() and not self._is_input(path)]

    def _is_input(self, path: Path) -> bool:
        """Names cannot tell: on a Mac, `trials.csv` and `Trials.csv` are one file."""
        file = path.stat()
        return any(os.path.samestat(file, each) for each in self._inputs)

    def _earlier_results(self) -> list[str]:
        usual = [f"{name}.csv" for name in _USUAL_TABLES]
        return self._replaceable([*_MAIN_FILES, *self._listed(), *usual])

    def _free_name(self, name: str) -> str:
        """The name, unless a file that must stay already has it."""
        while (self.folder / name).exists() and not (self._overwrite and self._replaceable([name])):
            name = f"fitted_{name}"
        return name
