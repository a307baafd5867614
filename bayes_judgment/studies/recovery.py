"""`bayes-judgment recovery`: a study file's strategies, simulated and refitted."""

from pathlib import Path
from typing import Any

from bayes_judgment.data import DataError, listing
from bayes_judgment.loading import call_name
from bayes_judgment.results.report.files import check_writable, write_csv
from bayes_judgment.results.report.folders import replacing_together
from bayes_judgment.studies.study_file import read_study

_TABLE, _PAGE = "recovery-confusions.csv", "recovery.html"


def write_recovery(
    path: Path, folder: Path, method: str, people: int | None, seed: int | None, overwrite: bool
) -> tuple[Any, list[str]]:
    """The result, and the names of its files. The study file's options for the method are used."""
    call_name(method)
    study = read_study(path)
    if study.kind == "rulexj":
        raise DataError("`recovery` is for DBM and iDBM. For RulEx-J, use `bayes-judgment plan`.")
    if not overwrite and (earlier := [x for x in (_TABLE, _PAGE) if (folder / x).exists()]):
        raise DataError(
            f"{folder} already holds {listing(earlier)}. Pass --overwrite, or choose another --out."
        )
    check_writable(folder)
    options = study.options[method] | ({} if seed is None else {"random_seed": seed})
    result = study.model().recovery(people, method=method, **options)
    with replacing_together(folder) as drafts:
        write_csv(result.confusions().reset_index(allow_duplicates=True), drafts / _TABLE)
        result.report(drafts / _PAGE)
    return result, [_TABLE, _PAGE]
