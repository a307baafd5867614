"""Finished replications on disk, so that a killed study can resume."""

import json
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import bayes_judgment
from bayes_judgment.data import DataError, listing
from bayes_judgment.data.settings import plain
from bayes_judgment.planning.replication import Plan, Replication
from bayes_judgment.results.report.files import check_writable, replacing
from bayes_judgment.results.report.folders import replacing_together


class Checkpoints:
    """One small file per replication, beside a record of the plan that they belong to.

    With `overwrite`, an earlier study stays until a new fit has succeeded, so that a mistake in
    the new plan costs nothing.
    """

    def __init__(self, folder: Path, plan: Plan, overwrite: bool) -> None:
        self._folder = folder / "replications"
        self._record = self._folder / "plan.json"
        self._plan = _as_data(plan) | {"version": bayes_judgment.__version__}
        self._holds_earlier = self._record.is_file() and overwrite
        self._unwritten: dict[Replication, dict[str, Any]] = {}
        if not self._record.is_file() and any(self._folder.glob("[!.]*")):
            raise DataError(f"{self._folder} holds other files. Choose another folder.")
        resumes = not overwrite and any(self._folder.glob("effect*.json"))
        if resumes and (changed := list(_differences(self._plan, _read(self._record)))):
            raise DataError(
                f"{folder} holds a study that differs in {listing(changed)}. Choose another "
                "folder, or discard that study with overwrite=True (--overwrite)."
            )
        check_writable(self._folder)
        if not self._holds_earlier:
            _write(self._record, self._plan)

    def get(self, which: Replication) -> dict[str, Any] | None:
        """A finished replication's record. One that an error stopped is to be tried again."""
        path = self._folder / f"{which.name}.json"
        if self._holds_earlier or not path.is_file():
            return None
        record = _read(path)
        return None if record["failure"] and not record.get("would_recur") else record

    def put(self, which: Replication, record: dict[str, Any]) -> None:
        """Keep a replication's record."""
        self._unwritten[which] = record
        if not self._holds_earlier:
            self._write_records(self._folder)
        elif not record["failure"]:
            earlier = [path.name for path in self._folder.glob("effect*.json")]
            with replacing_together(self._folder, earlier) as drafts:
                _write(drafts / self._record.name, self._plan)
                self._write_records(drafts)
            self._holds_earlier = False

    def _write_records(self, folder: Path) -> None:
        while self._unwritten:
            which, record = self._unwritten.popitem()
            _write(folder / f"{which.name}.json", record)


def _as_data(value: Any) -> Any:
    """A plan or a design as plain data."""
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("list"))
    if is_dataclass(value):
        return {each.name: _as_data(getattr(value, each.name)) for each in fields(value)}
    return [_as_data(each) for each in value] if isinstance(value, list | tuple) else plain(value)


def _differences(ours: Any, theirs: Any, path: str = "") -> Iterator[str]:
    """The settings that differ, by names such as "design.simulation.sigma"."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours | theirs:
            yield from _differences(ours.get(key, ...), theirs.get(key, ...), f"{path}.{key}")
    elif ours != theirs:
        yield path.removeprefix(".")


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError:
        raise DataError(f"{path} is damaged. Delete it, and run again.") from None


def _write(path: Path, data: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(data), encoding="utf-8")
