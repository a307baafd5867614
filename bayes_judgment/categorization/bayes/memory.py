"""Each thread reuses its own trials x nodes arrays, and long sessions get fewer threads."""

import threading

import numpy as np

_TRIALS_IN_MEMORY = 24_000
_own = threading.local()


def scratch(name: str, rows: int, columns: int) -> np.ndarray:
    """A single-precision array that this thread's next call with the same name overwrites.

    Fresh memory costs more in page faults than filling it does.
    """
    size = rows * columns
    if len(getattr(_own, name, ())) <= size:
        setattr(_own, name, np.empty(2 * size, np.float32))
    return getattr(_own, name)[:size].reshape(rows, columns)


def affordable_threads(cores: int, trials: int, density: float) -> int:
    return int(np.clip(_TRIALS_IN_MEMORY // (trials * density), 1, cores))
