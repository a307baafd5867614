"""Finished replications on disk, so that a killed study can resume."""

import json
import shutil
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import bayes_judgment
from bayes_judgment.data import DataError, listing
from bayes_judgment.inference.settings import plain
from bayes_judgment.planning.replication import Plan, Replication
from bayes_judgment.report.files import check_writable, replacing


class Checkpoints:
    """One small file per replication, beside a record of the plan that they belong to."""

    def __init__(self, folder: Path, plan: Plan, overwrite: bool) -> None:
        self._folder = folder / "replications"
        record = self._folder / "plan.json"
        current = as_data(plan) | {"version": bayes_judgment.__version__}
        if record.is_file() and overwrite:
            shutil.rmtree(self._folder)
        elif record.is_file() and any(self._folder.glob("effect*.json")):
            earlier = json.loads(record.read_text(encoding="utf-8"))
            changed = [key for key in current if _text(current[key]) != _text(earlier.get(key))]
            if changed:
                raise DataError(
                    f"{folder} holds a study that differs in {listing(changed)}. Choose another "
                    "folder, or start afresh with overwrite=True (--overwrite)."
                )
        elif not record.is_file() and any(self._folder.glob("[!.]*")):
            raise DataError(f"{self._folder} holds other files. Choose another folder.")
        check_writable(self._folder)
        _write(record, current)

    def get(self, which: Replication) -> dict[str, Any] | None:
        """A finished replication's record."""
        path = self._folder / f"{which.name}.json"
        return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else None

    def put(self, which: Replication, record: dict[str, Any]) -> None:
        """Keep a replication's record."""
        _write(self._folder / f"{which.name}.json", record)


def as_data(value: Any) -> Any:
    """A plan or a design as plain data."""
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("list"))
    if is_dataclass(value):
        return {each.name: as_data(getattr(value, each.name)) for each in fields(value)}
    return [as_data(each) for each in value] if isinstance(value, list | tuple) else plain(value)


def _text(data: Any) -> str:
    return json.dumps(data, sort_keys=True)


def _write(path: Path, data: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(data), encoding="utf-8")
