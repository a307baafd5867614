"""How the fitters are compiled."""

from typing import Any

from bayes_judgment.runtime.compiling import njit

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}

compiled: Any = njit(cache=True, **_OPTIONS)
#: For small functions in the innermost loops.
inlined: Any = njit(forceinline=True, **_OPTIONS)
