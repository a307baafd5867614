"""Machine code kept on disk. A cache may cost time, and never a result.

Numba's own cache watches only a function's file, writes its index before the code, and stops at a
damaged file. Here each compiled function is one file with a checksum, named by all that it was
compiled from.
"""

import os
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize


def njit(cache: bool = False, **options: Any) -> Callable[[Any], Any]:
    """Numba's `njit`, with the cache of this module."""

    def decorate(function: Any) -> Any:
        compiled: Any = numba.njit(**options)(function)
        if cache:
            compiled._cache = _DiskCache(lambda: fingerprint(compiled))
        return compiled

    return decorate


def for_arguments_like(function: Any, *examples: Any) -> Any:
    """A compiled function that no longer checks its arguments, which must have these types.

    Finding the type of a large named tuple takes longer than a kernel does.
    """
    return function.compile(tuple(map(numba.typeof, examples)))


def fingerprint(function: Any) -> str:
    """A hash of a function's code, and of the functions and constants that it names."""
    return sha256(repr(list(_ingredients(function, set()))).encode()).hexdigest()


def _ingredients(value: Any, seen: set[Any]) -> Iterator[Any]:
    """Docstrings, comments and line numbers are not among them."""
    function = getattr(value, "py_func", value)
    if isinstance(function, FunctionType):
        yield function.__module__, function.__qualname__
        if function not in seen:
            seen.add(function)
            yield from _ingredients(getattr(value, "targetoptions", None), seen)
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
    else:  # a module, a class, or a library's function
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


def cache_folder() -> Path:
    """Where compiled code is kept."""
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    return Path(root) / "bayes_judgment"


class _DiskCache(caching.NullCache):
    """Whatever cannot be read is compiled again, and whatever cannot be written is not kept."""

    def __init__(self, identity: Callable[[], str]) -> None:
        self._identity = identity

    def _path(self, signature: Any, codegen: Any) -> Path:
        fields = [getattr(kind, "fields", None) for kind in getattr(signature, "args", signature)]
        machine = codegen.magic_tuple(), sys.version, numba.__version__, np.__version__
        key = repr((self._identity(), signature, fields, machine))
        return cache_folder() / sha256(key.encode()).hexdigest()[:40]

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with suppress(Exception):  # unpickling fails in many ways
            content = self._path(signature, context.codegen()).read_bytes()
            if sha256(content[32:]).digest() == content[:32]:
                return compiler.CompileResult._rebuild(context, *pickle.loads(content[32:]))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        content = serialize.dumps(result._reduce())
        path = self._path(signature, result.codegen)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(sha256(content).digest() + content)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)


def package_stamp() -> bytes:
    package = Path(__file__).parents[1]
    sources = [path.read_bytes() for path in sorted(package.rglob("*.py"))]
    return sha256(b"".join(source for source in sources if b"njit" in source)).digest()
