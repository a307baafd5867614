"""Python's search for garbage, paused where it would find none."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_FIRST_FIT = threading.Lock()  # never released


@contextmanager
def collection_paused() -> Iterator[None]:
    """Importing and compiling make millions of lasting objects, each of which it would visit."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def imports_unsearched() -> Iterator[None]:
    """Leave out all that exists so far, which is mostly the libraries that were just imported.

    Only once in a process, or a loop of fits would never free what the earlier ones left.
    """
    is_first = _FIRST_FIT.acquire(blocking=False)
    if is_first:
        gc.freeze()
    try:
        yield
    finally:
        if is_first:
            gc.unfreeze()
