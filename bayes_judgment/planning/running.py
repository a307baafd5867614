"""Run a study's replications through joblib."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

from bayes_judgment.data import DataError, as_list
from bayes_judgment.data.settings import check_keys, check_numbers
from bayes_judgment.loading import call_name, model_class
from bayes_judgment.planning.checkpoints import Checkpoints
from bayes_judgment.planning.designs import PlannedDesign
from bayes_judgment.planning.replication import Plan, Replication
from bayes_judgment.planning.results import PlanResults
from bayes_judgment.runtime.progress import progress_bar

_MOST_FITS = 1_000_000


def run(
    design: PlannedDesign,
    *,
    effects: float | Sequence[float],
    people: int | Sequence[int],
    replications: int = 100,
    method: str = "bayes",
    options: Mapping[str, Any] | None = None,
    bayes_factor: float = 3.0,
    random_seed: int = 0,
    folder: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    workers: int = -1,
    progressbar: bool = True,
) -> PlanResults:
    """Simulate and fit a design, at every combination of `effects` and `people`.

    Args:
        design: A `RulExJDesign`, an `IDBMDesign` or a `DBMDesign`.
        effects: Sizes of the effect, by which the design's `pattern` is multiplied. With two
            conditions, the second minus the first. Include 0 to see false alarms.
        people: Numbers of people in each between-person condition.
        replications: Data sets for each combination.
        method: "bayes" for `fit`, or "mle" for `fit_mle`.
        options: Arguments of that call.
        bayes_factor: A Bayes factor is conclusive from this on, either way.
        random_seed: The same seed gives the same results, with any number of workers.
        folder: Where to keep each finished replication. Running again resumes from there, and
            tries again the fits that raised an error. It may add effects, sample sizes or
            replications.
        overwrite: Discard the replications in `folder`, once a new one has succeeded.
        workers: Processes; -1 is one per core. In `joblib.parallel_config("dask")`, the
            cluster's workers are used.
        progressbar: Whether to show progress.
    """
    plan = Plan(design, method, dict(options or {}), random_seed)
    call = call_name(method)
    check_keys(plan.options, getattr(model_class(design.kind), call), f"the options of {call}")
    if "random_seed" in plan.options:
        raise DataError("Each fit gets its seed from the study's: give `random_seed` there.")
    design.check_fit(method, plan.options)
    check_numbers(bayes_factor=bayes_factor)
    if not bayes_factor > 1:
        raise DataError(f"`bayes_factor` must be above 1, not {bayes_factor!r}.")
    wanted = _replications(as_list(effects), as_list(people), replications)
    for effect in dict.fromkeys(each.effect for each in wanted):
        # A design that cannot work is the user's mistake, not a failed fit.
        design.sample(effect, min(as_list(people)), np.random.default_rng(random_seed))

    kept = None if folder is None else Checkpoints(Path(folder).expanduser(), plan, overwrite)
    records = {each: record for each in wanted if kept and (record := kept.get(each))}
    waiting = [each for each in wanted if each not in records]
    with progress_bar("Replications", len(wanted), progressbar) as advance:
        advance(len(records))
        for record in _replicate_all(plan, waiting, workers) if waiting else []:
            which = Replication(record["effect"], record["people"], record["replication"])
            records[which] = record
            if kept:
                kept.put(which, record)
            advance()
    return PlanResults(plan, [records[each] for each in wanted], bayes_factor)


def _replicate_all(
    plan: Plan, waiting: list[Replication], workers: int
) -> Iterator[dict[str, Any]]:
    """The records, in the order in which they are finished."""
    cluster = getattr(get_active_backend()[0], "client", None)
    if cluster is None:
        parallel = Parallel(n_jobs=workers, return_as="generator_unordered", batch_size=1)
        yield from parallel(map(delayed(plan.replicate), waiting))
        return
    # joblib would size the whole run by the threads connected now, and with one, run it here.
    from distributed import as_completed

    effective_n_jobs()  # waits for a first worker, and raises an error if none comes
    futures = cluster.map(plan.replicate, waiting, pure=False)
    try:
        yield from (future.result() for future in as_completed(futures, loop=cluster.loop))
    finally:
        cluster.cancel(futures)


def _replications(effects: list[Any], people: list[Any], count: int) -> list[Replication]:
    """In turns, so that a study that is cut short has filled its cells evenly."""
    if not effects or not all(
        isinstance(each, Real) and np.isfinite(float(each)) for each in effects
    ):
        raise DataError(f"`effects` must be one or more numbers, not {effects!r}.")
    for name, counts in {"people": people, "replications": [count]}.items():
        if not counts or not all(isinstance(each, Integral) and int(each) >= 2 for each in counts):
            raise DataError(f"`{name}` takes whole numbers of 2 or more, not {counts!r}.")
    rounded = {round(float(each), 12) + 0.0 for each in effects}  # 0.1 + 0.2 is 0.3, and -0 is 0
    cells = sorted(product(rounded, set(map(int, people))))
    if len(cells) * count > _MOST_FITS:
        raise DataError(f"{len(cells) * count:,} fits is past the limit of {_MOST_FITS:,}.")
    return [Replication(*cell, number) for number in range(1, count + 1) for cell in cells]
