"""Independent tasks on several cores. Threads need no ``__main__`` guard in a user's script."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from numbers import Integral

from bayes_judgment.data import DataError
from bayes_judgment.runtime.progress import progress_bar


def in_threads[Item, Result](
    task: Callable[[Item], Result],
    items: Sequence[Item],
    description: str,
    cores: int | None = None,
    progressbar: bool = True,
) -> list[Result]:
    """Each item's result, in order, with a progress bar. By default every core is used."""
    if cores is not None and not (isinstance(cores, Integral) and cores >= 1):
        raise DataError(f"`cores` takes a whole number of 1 or more; got {cores!r}.")
    pool = ThreadPoolExecutor(cores or os.cpu_count())
    results = []
    try:
        with progress_bar(description, len(items), progressbar) as advance:
            for result in pool.map(task, items):
                results.append(result)
                advance()
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for every item
    return results


@contextmanager
def meanwhile[Result](task: Callable[[], Result], cores: int) -> Iterator[Callable[[], Result]]:
    """Start a short task in a thread, if there are several cores. Yields a call for its result."""
    pool = ThreadPoolExecutor(1)
    try:
        yield pool.submit(task).result if cores > 1 else task
    finally:
        pool.shutdown(wait=False)  # so that Ctrl-C does not wait for it
