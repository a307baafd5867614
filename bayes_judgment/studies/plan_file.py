"""Plan files: a design, effects and sample sizes, in TOML."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib

from bayes_judgment import planning
from bayes_judgment.data import DataError, check_names, listing
from bayes_judgment.data.settings import check_keys, named_parameters
from bayes_judgment.loading import CALLS, call_name
from bayes_judgment.planning.designs import DESIGNS, PlannedDesign
from bayes_judgment.results.report.files import write_csv
from bayes_judgment.results.report.folders import replacing_together
from bayes_judgment.studies.study_file import model_name, read_toml, resolve_paths

_RUN_KEYS = ("effects", "people", "replications", "bayes_factor", "random_seed")
_RESULTS = (
    "power.csv",
    "terms.csv",
    "recovery.csv",
    "failures.csv",
    "replications.csv",
    "report.html",
)


def run_plan(
    path: Path, out: Path, method: str, seed: int | None, workers: int, overwrite: bool
) -> planning.PlanResults:
    """Run or resume a plan file's study, and write its tables and report."""
    keys = read_toml(path)
    kind = model_name(keys, path)
    check_names([kind], DESIGNS, "model for planning")
    check_names(keys, ["model", "design", *CALLS.values(), *_RUN_KEYS], f"key in {path}:")
    design = _design(DESIGNS[kind], keys.get("design", {}), path)
    arguments = {key: keys[key] for key in _RUN_KEYS if key in keys}
    arguments |= {"design": design, "options": keys.get(call_name(method))}
    arguments |= {} if seed is None else {"random_seed": seed}
    check_keys(arguments, planning.run, str(path))

    earlier = [name for name in _RESULTS if (out / name).exists()]
    if earlier and not overwrite and not (out / "replications").is_dir():
        raise DataError(
            f"{out} already holds {listing(earlier)}. Pass --overwrite to replace them."
        )
    results = planning.run(
        **arguments, method=method, folder=out, overwrite=overwrite, workers=workers
    )
    with replacing_together(out, earlier) as drafts:
        for name, table in results.tables().items():
            write_csv(table, drafts / f"{name}.csv")
        results.report(drafts / "report.html")
    return results


def _design(kind: type[PlannedDesign], given: Any, path: Path) -> PlannedDesign:
    if not isinstance(given, dict):
        raise DataError(f"In {path}, `design` must be a table that begins with a line [design].")
    where = f"[design] of {path}"
    check_names(given, [*named_parameters(kind), "pilot", "pilot_condition"], f"key in {where}:")
    files = given.keys() & {"probes", "exemplars", "pilot"}
    arguments = given | {key: resolve_paths(given[key], path.parent) for key in files}
    pilot, condition = arguments.pop("pilot", None), arguments.pop("pilot_condition", None)
    if pilot is None and condition is not None:
        raise DataError(f'{where} has `pilot_condition`, and so needs a line pilot = "fit.nc".')
    return kind(**arguments) if pilot is None else kind.from_pilot(pilot, condition, **arguments)


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Send joblib's work to the Dask scheduler at an address, if one is given."""
    if scheduler is None:
        yield
        return
    if find_spec("distributed") is None:
        raise DataError("--scheduler needs Dask: install this package with its `dask` extra.")
    from distributed import Client

    with Client(scheduler), joblib.parallel_config("dask"):
        yield
