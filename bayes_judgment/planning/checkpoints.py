"""Finished replications on disk, so that a killed study can resume."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.data import DataError, listing
from bayes_judgment.data.settings import plain
from bayes_judgment.planning.replication import Plan, Replication
from bayes_judgment.results.report.files import check_writable, replacing
from bayes_judgment.results.report.folders import replacing_together

_LONGEST_LIST = 20  # of a pilot's stimuli, a digest is enough


class Checkpoints:
    """One small file per replication, beside a record of the plan that they belong to.

    With `overwrite`, an earlier study stays until a new fit has succeeded, so that a mistake in
    the new plan costs nothing.
    """

    def __init__(self, folder: Path, plan: Plan, overwrite: bool) -> None:
        self._folder = folder / "replications"
        self._record = self._folder / "plan.json"
        self._plan = _as_data(plan) | {"cells": plan.design.conditions.design.cell_labels}
        self._holds_earlier = self._record.is_file() and overwrite
        self._unwritten: dict[Replication, dict[str, Any]] = {}
        if not self._record.is_file() and any(self._folder.glob("[!.]*")):
            raise DataError(f"{self._folder} holds other files. Choose another folder.")
        resumes = not overwrite and any(self._folder.glob("effect*.json"))
        if resumes and (changed := self._changes(plan)):
            raise DataError(
                f"{folder} holds a study that differs in {listing(changed)}. Choose another "
                "folder, or discard that study with overwrite=True (--overwrite)."
            )
        check_writable(self._folder)
        if not self._holds_earlier:
            _write(self._record, self._plan)

    def _changes(self, plan: Plan) -> list[str]:
        earlier = _read(self._record)
        # The order of factors and levels decides the data, and mappings compare without order.
        is_reordered = earlier.get("cells", self._plan["cells"]) != self._plan["cells"]
        return list(_differences(plan, earlier)) or ["the order of the factors"] * is_reordered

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
    if isinstance(value, np.ndarray) and value.size > _LONGEST_LIST:
        return hashlib.sha256(json.dumps(value.tolist()).encode()).hexdigest()
    if is_dataclass(value):
        return {each.name: _as_data(getattr(value, each.name)) for each in fields(value)}
    return [_as_data(each) for each in value] if isinstance(value, list | tuple) else plain(value)


def _differences(ours: Any, theirs: Any, path: str = "") -> Iterator[str]:
    """The settings that differ, by names such as "design.simulation.sigma"."""
    if is_dataclass(ours) and isinstance(theirs, dict):
        for each in fields(ours):
            # A setting that an earlier version lacked had its default value there.
            other = theirs[each.name] if each.name in theirs else _default(each)
            yield from _differences(getattr(ours, each.name), other, f"{path}.{each.name}")
    elif isinstance(ours, Mapping) and isinstance(theirs, dict):
        named = plain(ours)
        for key in named | theirs:
            yield from _differences(named.get(key, ...), theirs.get(key, ...), f"{path}.{key}")
    elif isinstance(ours, list | tuple) and isinstance(theirs, list) and len(ours) == len(theirs):
        pairs = zip(ours, theirs, strict=True)
        yield from dict.fromkeys(name for pair in pairs for name in _differences(*pair, path))
    elif _as_data(ours) != theirs:
        yield path.removeprefix(".")


def _default(field: Field) -> Any:
    return _as_data(field.default if field.default_factory is MISSING else field.default_factory())


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError:
        raise DataError(f"{path} is damaged. Delete it, and run again.") from None


def _write(path: Path, data: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(data), encoding="utf-8")
