"""Freezing a model's arguments, so that loading a fit builds the very same model again."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import wraps
from numbers import Integral, Real
from typing import Any, cast

import numpy as np
import pandas as pd

from bayes_judgment.data import Table, natural_key
from bayes_judgment.data.formats.frames import converts_to_pandas, to_pandas
from bayes_judgment.data.settings import check_settings


def freezes_arguments[F: Callable[..., None]](
    *, own_objects: Iterable[str] = ()
) -> Callable[[F], F]:
    """Run a model's constructor on `frozen` arguments, and keep them in `self.arguments`.

    `own_objects` names the arguments that may hold a user's code, such as a strategy.
    """

    def decorate(constructor: F) -> F:
        signature = inspect.signature(constructor)

        @wraps(constructor)
        def build(model: Any, /, *args: Any, **kwargs: Any) -> None:
            check_settings(constructor, kwargs)
            call = signature.bind(model, *args, **kwargs)
            call.apply_defaults()
            given = dict(zip(signature.parameters, call.args, strict=False)) | call.kwargs
            del given["self"]
            model.arguments = {
                name: frozen(value, keeps_objects=name in own_objects)
                for name, value in given.items()
            }
            constructor(model, **model.arguments)

        return cast(F, build)

    return decorate


def frozen(value: Any, keeps_objects: bool = False) -> Any:
    """A copy that later edits cannot reach, and that a saved fit gives back unchanged.

    Collections become lists and dicts. A date or any other object becomes the text by which it
    is compared with a table's cells, unless `keeps_objects` is set.
    """
    match value:
        case None | range() | Table():
            return value
        case pd.DataFrame():
            return value.copy(deep=False)  # pandas copies it when either one is edited
        case _ if converts_to_pandas(value):
            return to_pandas(value)
        case Mapping():
            return {_key(key): frozen(each, keeps_objects) for key, each in value.items()}
        case set() | frozenset():  # their own order changes from one run of Python to the next
            members = [frozen(each, keeps_objects) for each in value]
            return sorted(members, key=lambda each: natural_key(str(each)))
        case _ if getattr(value, "ndim", None) == 0:
            return _single(np.asarray(value)[()])
        case Iterable() if not isinstance(value, str | bytes | Enum):
            return [frozen(each, keeps_objects) for each in value]
    return value if keeps_objects and not isinstance(value, str) else _single(value)


def _key(key: Any) -> Any:
    return tuple(map(_key, key)) if isinstance(key, tuple | frozenset) else frozen(key)


def _single(value: Any) -> bool | int | float | str:
    match value:
        case _ if pd.isna(value) is True:
            return math.nan
        case bool() | np.bool_():
            return bool(value)
        case str():
            return "".join(value)  # its text, even for a member of an Enum
        case Integral() if not isinstance(value, np.timedelta64):
            return int(value)
        case np.floating():
            return float(str(value))  # float32's 0.1 is 0.1, not 0.10000000149
        case Real() if not isinstance(value, np.timedelta64):
            return float(value)
    return str(value)
