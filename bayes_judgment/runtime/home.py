"""PyTensor will not start without a folder to write to, which a cluster's home may not give it."""

import atexit
import os
from pathlib import Path


def give_pytensor_a_folder() -> None:
    """A temporary one, if its usual folder cannot be written. Call this before importing PyMC."""
    flags, home = os.environ.get("PYTENSOR_FLAGS", ""), Path(os.path.expanduser("~"))
    usual = home / ".pytensor"
    if "compiledir" in flags or os.access(usual if os.path.exists(usual) else home, os.W_OK):
        return
    import shutil
    import tempfile

    folder = tempfile.mkdtemp(prefix="pytensor-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={Path(folder).as_posix()},{flags}"
