"""What a function was compiled from, as a hash. Docstrings and comments do not enter it."""

import inspect
from collections.abc import Iterator
from hashlib import sha256
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def fingerprint(function: Any) -> str:
    """A hash of a function's code, and of the functions and constants that it names."""
    return sha256(repr(list(_ingredients(function, set()))).encode()).hexdigest()


def _ingredients(value: Any, seen: set[Any]) -> Iterator[Any]:
    is_compiled = hasattr(value, "py_func")
    function = value.py_func if is_compiled else inspect.unwrap(value) if callable(value) else value
    if isinstance(function, FunctionType):
        yield function.__module__, function.__qualname__
        # A library's version stands for its code, which may name things that change as it runs.
        is_ours = is_compiled or function.__module__.startswith("bayes_judgment")
        if is_ours and function not in seen:
            seen.add(function)
            yield from _ingredients(getattr(value, "targetoptions", None), seen)
            yield from _ingredients(getattr(value, "depends_on", None), seen)
            yield from _ingredients(function.__defaults__, seen)
            yield from _ingredients([c.cell_contents for c in function.__closure__ or ()], seen)
            yield from _code_ingredients(function.__code__, function, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, value.tobytes()
    elif isinstance(value, list | tuple):
        yield len(value), getattr(value, "_fields", None)
        for each in value:
            yield from _ingredients(each, seen)
    elif isinstance(value, dict):
        yield from _ingredients(sorted(value.items()), seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, str | bytes | int | float | np.generic | None):
        yield value
    elif isinstance(value, ModuleType):
        yield value.__name__.partition(".")[0]  # its full name can depend on the order of imports
    else:  # a class, or a library's function
        yield getattr(value, "__name__", type(value).__name__), getattr(value, "_fields", None)


def _code_ingredients(code: CodeType, function: FunctionType, seen: set[Any]) -> Iterator[Any]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_ingredients(constant, function, seen)
        else:
            yield from _ingredients(None if constant is function.__doc__ else constant, seen)
    for name in code.co_names:
        yield from _ingredients(function.__globals__.get(name), seen)
