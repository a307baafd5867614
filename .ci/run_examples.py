"""Run the examples in Markdown pages, and notebooks at their small size, two at a time.

A page runs from top to bottom in an empty folder: its `python` blocks, and the `bayes-judgment`
lines of its `sh` blocks. A `toml` block whose first line is `# NAME.toml` is saved under that name.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from markdown_it import MarkdownIt

TIMEOUT_SECONDS = 900
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def page_script(page: Path) -> str:
    """A page's examples as one Python script."""
    steps = []
    for block in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        language = block.info.strip() if block.type == "fence" else None
        if language == "python":
            steps.append(block.content)
        elif language == "toml" and (named := re.match(r"# (\S+\.toml)\n", block.content)):
            steps.append(f"_Path({named[1]!r}).write_text({block.content!r}, encoding='utf-8')")
        elif language == "sh":
            lines = re.findall(r"^bayes-judgment .*", block.content, re.MULTILINE)
            steps += [f"_run({shlex.split(line, comments=True)}, check=True)" for line in lines]
    imports = ["from pathlib import Path as _Path", "from subprocess import run as _run"]
    return "\n".join(imports + steps) if steps else ""


def run(path: Path) -> bool:
    """Run one page or notebook, and say whether it passed."""
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        if path.suffix == ".ipynb":
            command = ["jupyter", "execute", str(path.resolve())]
            settings = {"BAYES_JUDGMENT_SMALL": "1"}
        elif script := page_script(path):
            (Path(folder) / "page.py").write_text(script, encoding="utf-8")
            command, settings = [sys.executable, "page.py"], {"MPLBACKEND": "Agg"}
        else:
            return True
        result = subprocess.run(
            command,
            cwd=folder,
            env=ENVIRONMENT | settings,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
    outcome = f"FAILED\n{result.stderr[-4000:]}" if result.returncode else "passed"
    print(f"{path} ({time.monotonic() - started:.0f} s): {outcome}", flush=True)
    return result.returncode == 0


if __name__ == "__main__":
    with ThreadPoolExecutor(max_workers=2) as pool:
        passed = list(pool.map(run, map(Path, sys.argv[1:])))
    sys.exit(0 if all(passed) else 1)
