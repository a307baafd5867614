"""Study files: a model, its data and its settings, in TOML."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from bayes_judgment.data import DataError, Reading, as_list, check_names, suggestion
from bayes_judgment.data.formats import decode
from bayes_judgment.data.patterns import find_files
from bayes_judgment.data.settings import check_keys, named_parameters, takes_any
from bayes_judgment.judgment.data.exemplar_sources import table_and_rows
from bayes_judgment.loading import CALLS, call_name, model_class

_FILE_SETTINGS = ("data", "exemplars")


@dataclass(frozen=True)
class StudyFile:
    """A study file's contents, with its paths resolved."""

    kind: str
    settings: dict[str, Any]
    options: dict[str, dict[str, Any]]  # by method

    def model(self) -> Any:
        """Read and check the data."""
        return model_class(self.kind)(**self.settings)

    def fit(self, method: str = "bayes", random_seed: int | None = None) -> Any:
        """Fit by "bayes" or "mle". A seed overrides the file's, where the method draws at all."""
        call = getattr(self.model(), call_name(method))
        options = dict(self.options[method])
        if random_seed is not None and (takes_any(call) or "random_seed" in named_parameters(call)):
            options["random_seed"] = random_seed
        return call(**options)

    def files(self) -> list[Path]:
        """The data files."""
        named = [each for owner, key in _sources(self.settings) for each in as_list(owner[key])]
        return [file.path for each in named if isinstance(each, Path) for file in find_files(each)]


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file, in whichever encoding an editor saved it."""
    if not path.is_file():
        nearby = [each.name for each in path.parent.glob("*.toml")]
        raise DataError(
            f"There is no file {path}. {suggestion(path.name, nearby) if nearby else ''}"
        )
    try:
        return tomllib.loads("\n".join(decode(path.read_bytes(), path.name).splitlines()))
    except tomllib.TOMLDecodeError as error:
        raise DataError(
            f"{path} is not valid TOML: {error}. Text goes in straight quotes, and paths use /."
        ) from None


def model_name(settings: Mapping[str, Any], path: Path) -> str:
    """The `model` line, which decides what the other keys may be."""
    if "model" not in settings:
        check_names(get_close_matches("model", settings, n=1), ["model"], f"key in {path}:")
        raise DataError(f'{path} needs a line such as model = "rulexj".')
    return settings["model"]


def read_study(path: str | os.PathLike[str]) -> StudyFile:
    """Read a study file and check its keys. Its paths are relative to it."""
    path = Path(path)
    settings = read_toml(path)
    model = model_class(model_name(settings, path))
    keys = ["model", *CALLS.values(), *named_parameters(model), *Reading.__annotations__]
    check_names(settings, keys, f"key in {path}:")
    kind = settings.pop("model")
    options = {method: settings.pop(call, {}) for method, call in CALLS.items()}
    for method, call in CALLS.items():
        if not isinstance(options[method], dict):
            raise DataError(f"In {path}, `{call}` must be a table that starts with [{call}].")
        for key in options[method].keys() & keys - named_parameters(getattr(model, call)).keys():
            raise DataError(f"In {path}, move `{key}` above [{call}]: it is the model's setting.")
        check_keys(options[method], getattr(model, call), f"[{call}] of {path}")
    check_keys(settings, model, str(path))
    for owner, key in _sources(settings):
        owner[key] = resolve_paths(owner[key], path.parent)
    return StudyFile(kind, settings, options)


def _sources(settings: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
    """Each setting that may name files, with the table of settings that holds it."""
    owners = [settings, *(x for x in as_list(settings.get("join")) if isinstance(x, dict))]
    owners += [settings["exemplars"]] if table_and_rows(settings.get("exemplars"))[1] else []
    return [(owner, key) for owner in owners for key in _FILE_SETTINGS if key in owner]


def resolve_paths(source: Any, folder: Path) -> Any:
    """A setting's paths relative to `folder`, and `dataset:NAME` as that study's files."""
    if isinstance(source, list):
        return [resolve_paths(each, folder) for each in source]
    if not isinstance(source, str):
        return source
    if source.startswith("dataset:"):
        from bayes_judgment import datasets

        return datasets.get(source.removeprefix("dataset:")).fetch()
    return folder / Path(source).expanduser()
