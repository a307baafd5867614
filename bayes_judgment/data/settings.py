"""Settings as plain data, which a saved fit or a study file can hold."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from bayes_judgment.data import DataError, Reading, check_names

_OWN_OBJECT = "__own_object__"


def plain(value: Any) -> Any:
    """A value as JSON data. A user's own object, such as a strategy, leaves only its name."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, type):
        return [plain(each) for each in value]
    return {_OWN_OBJECT: name_of(value)}


def name_of(own: Any) -> str:
    """What a user's own object is saved as."""
    return str(getattr(own, "name", type(own).__name__))


def with_own_objects(value: Any, own: Mapping[str, Any], argument: str = "") -> Any:
    """Undo `plain`, taking users' own objects from `own` by name."""
    if isinstance(value, list):
        return [with_own_objects(each, own, argument) for each in value]
    if not isinstance(value, dict):
        return value
    if _OWN_OBJECT not in value:
        return {key: with_own_objects(each, own, argument or key) for key, each in value.items()}
    if value[_OWN_OBJECT] not in own:
        kind, keyword = (
            ("process", "processes") if argument == "process" else ("strategy", "strategies")
        )
        raise DataError(
            f"This fit used a {kind} of your own, {value[_OWN_OBJECT]!r}. A saved fit holds no "
            f"code, so pass it again: load(path, {keyword}=[...])."
        )
    return own[value[_OWN_OBJECT]]


def named_parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The parameters of a function or class, without `self`, `*args` and `**kwargs`."""
    return {
        name: each
        for name, each in _parameters(function).items()
        if name != "self" and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }


def takes_any(function: Callable[..., Any]) -> bool:
    """Whether a function or class has `**kwargs`, and so must check those itself."""
    return any(each.kind is each.VAR_KEYWORD for each in _parameters(function).values())


def check_keys(given: Mapping[str, Any], function: Callable[..., Any], where: str) -> None:
    """Refuse a key that `function` does not take, and the lack of one that it needs."""
    parameters = named_parameters(function)
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in given:
            raise DataError(f"{where} needs a line `{name} = ...`.")
    if not takes_any(function):
        check_names(given, parameters, f"key in {where}:")


def check_settings(constructor: Callable[..., Any], names: Iterable[str]) -> None:
    """Refuse a setting that a model does not take, naming the nearest one that it does."""
    valid = [*named_parameters(constructor), *Reading.__annotations__]
    check_names(names, valid, f"{constructor.__qualname__.split('.')[-2]} setting")


def check_numbers(**values: Any) -> None:
    """Refuse the first of these settings that is not one finite number."""
    for name, value in values.items():
        if isinstance(value, bool) or not (isinstance(value, Real) and np.isfinite(float(value))):
            raise DataError(f"`{name}` takes one number, not {value!r}.")


def check_flags(**values: Any) -> None:
    """Refuse the first of these settings that is not a bool, since "false" would count as true."""
    for name, value in values.items():
        if not isinstance(value, bool):
            raise DataError(f"`{name}` must be true or false, not {value!r}.")


def check_level(level: Any) -> None:
    """Refuse what cannot be an interval's probability."""
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise DataError(f"`level` must lie between 0 and 1, such as 0.95, not {level!r}.")


def _parameters(function: Any) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(
        function.__init__ if inspect.isclass(function) else function
    ).parameters
