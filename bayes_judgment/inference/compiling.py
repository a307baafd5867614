"""Numba's `njit`, with a cache that goes stale when any of the package's files changes.

Numba itself watches only a function's own file. After an update, a function that calls or reads
from another file would keep running the old code, and give old numbers.
"""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

_PACKAGE = Path(__file__).parents[1]

njit: Any = numba.njit


@cache
def package_stamp() -> bytes:
    return sha256(b"".join(path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))).digest()


def for_arguments_like(function: Any, *examples: Any) -> Any:
    """A compiled function that no longer checks its arguments, which must have these types.

    Finding the type of a large named tuple takes longer than a kernel does.
    """
    return function.compile(tuple(map(numba.typeof, examples)))


class _WholePackage:
    @classmethod
    def from_function(cls, function: Any, file: str) -> Any:
        parent: Any = super()
        return parent.from_function(function, file) if _PACKAGE in Path(file).parents else None

    def get_source_stamp(self) -> bytes:
        return package_stamp()


# The same three places as Numba's own, in its order.
_locators: Any = caching.CacheImpl._locator_classes
_locators[:0] = [
    type(place.__name__, (_WholePackage, place), {})
    for place in (
        caching.UserProvidedCacheLocator,
        caching.InTreeCacheLocator,
        caching.UserWideCacheLocator,
    )
]
