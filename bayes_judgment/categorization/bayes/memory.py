"""Each thread reuses its own trials x nodes arrays, and long sessions get fewer threads."""

import threading
from typing import Any

import numpy as np

# About 2 GB, at the most nodes that a person gets.
_TRIALS_IN_MEMORY = 8_000
_own = threading.local()


def scratch(name: str, rows: int, columns: int, dtype: Any = np.float32) -> np.ndarray:
    """An array that this thread's next call with the same name overwrites.

    Fresh memory costs more in page faults than filling it does.
    """
    size, name = rows * columns, f"{name} {np.dtype(dtype)}"
    if len(getattr(_own, name, ())) <= size:
        setattr(_own, name, np.empty(2 * size, dtype))
    return getattr(_own, name)[:size].reshape(rows, columns)


def affordable_threads(cores: int, trials: int, density: float) -> int:
    return int(np.clip(_TRIALS_IN_MEMORY // (trials * density), 1, cores))
