import os
import signal
import sys
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")
# Test workers already fill the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A shell's background jobs ignore Ctrl-C, which some tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real studies, which are not part of the project."""
    folder = os.environ.get("BAYES_JUDGMENT_DATA")
    if not folder:
        pytest.skip("needs real data: set BAYES_JUDGMENT_DATA to the folder that holds them")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


@pytest.fixture
def lock(monkeypatch):
    """Locks a file as Excel does on Windows: it cannot be moved, replaced or deleted."""
    locked = set()

    def guarded(call):
        def unless_locked(*paths, **options):
            if locked.intersection(map(os.path.abspath, paths)):
                raise PermissionError(13, "The file is being used by another process")
            return call(*paths, **options)

        return unless_locked

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    return lambda path: locked.add(os.path.abspath(path))


@pytest.fixture
def toy_models(monkeypatch):
    """Makes the name "dbm" stand for a model that fits at once."""
    import bayes_judgment
    from tests.toy import Means

    monkeypatch.setitem(vars(bayes_judgment), "DBM", Means)
