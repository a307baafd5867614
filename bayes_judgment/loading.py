"""Models by name, and saved fits back into fits."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bayes_judgment
from bayes_judgment.data import DataError, as_list, check_names
from bayes_judgment.data.settings import name_of, with_own_objects
from bayes_judgment.results.model import Model

CALLS = {"bayes": "fit", "mle": "fit_mle"}
_MODELS = {"rulexj": "RulExJ", "idbm": "IDBM", "dbm": "DBM"}


def model_class(kind: str) -> type[Model]:
    """The class that a study file or a saved fit names."""
    check_names([kind], _MODELS, "model")
    return getattr(bayes_judgment, _MODELS[kind])


def call_name(method: str) -> str:
    """The name of the model's call for a method."""
    check_names([method], CALLS, "method")
    return CALLS[method]


def load(
    path: str | os.PathLike[str], strategies: Iterable[Any] = (), processes: Iterable[Any] = ()
) -> Any:
    """Load a fit that `fit.save` wrote. No code in the file is run.

    Args:
        path: The netCDF file.
        strategies: Any strategies of your own that the fit used.
        processes: Likewise, a judgment process of your own.
    """
    from bayes_judgment.migration import migrated
    from bayes_judgment.results.storage import read_fit

    file = Path(path).expanduser()
    if not file.is_file():
        raise DataError(f"There is no saved fit at {file}.")
    saved = migrated(read_fit(file))
    given = [*as_list(strategies), *as_list(processes)]
    own = {name_of(each): each for each in given if not isinstance(each, str)}
    model = model_class(saved.kind)(**with_own_objects(saved.model_arguments, own))
    saved.check_people(model.trial_counts())
    saved.check_own_code(model.own_behaviour())
    fit_class: Any = model.fit_class(saved.method)
    fit = fit_class(model=model, **saved.fit_arguments)
    fit.versions = saved.versions
    return fit
