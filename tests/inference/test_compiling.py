import os
import shutil
import subprocess
import sys
from pathlib import Path

import bayes_judgment

CALLER = """
from bayes_judgment.inference.compiling import njit
from bayes_judgment.constant import VALUE

@njit(cache=True)
def value():
    return VALUE
"""


def test_cached_code_is_reused_until_any_file_changes(tmp_path):
    source, package = Path(bayes_judgment.__file__).parent, tmp_path / "bayes_judgment"
    (package / "inference").mkdir(parents=True)
    (package / "__init__.py").touch()
    shutil.copy(source / "inference" / "compiling.py", package / "inference")
    (package / "caller.py").write_text(CALLER)

    def run(constant):
        (package / "constant.py").write_text(f"VALUE = {constant}")
        program = (
            "from bayes_judgment.caller import value as v; print(v(), len(v.stats.cache_hits))"
        )
        command = [sys.executable, "-B", "-c", program]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
