"""A cache may cost time, and never a result."""

import os
import subprocess
import sys

import pytest

CALLER = '''
from bayes_judgment.runtime.compiling import njit
from callee import callee

@njit(cache=True)
def value():
    """{docstring}"""
    return callee()
'''
CALLEE = """
from bayes_judgment.runtime.compiling import njit

VALUE = {constant}

@njit(cache=True)
def callee():
    return VALUE
"""
FULL_DISK = (
    "import resource, signal; signal.signal(signal.SIGXFSZ, signal.SIG_IGN); "
    "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); "
)


@pytest.fixture
def run(tmp_path):
    def in_new_process(constant, docstring="One.", first="", cache="cache"):
        """The function's result, and whether it came from the cache."""
        (tmp_path / "caller.py").write_text(CALLER.format(docstring=docstring))
        (tmp_path / "callee.py").write_text(CALLEE.format(constant=constant))
        program = first + "from caller import value; print(value(), len(value.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
        command = [sys.executable, "-B", "-c", program]
        output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        return tuple(map(int, output.split()))

    return in_new_process


def test_code_is_reused_until_something_that_it_was_compiled_from_changes(run):
    assert [run(1), run(1, "Other\n    words."), run(2), run(1)] == [(1, 0), (1, 1), (2, 0), (1, 1)]


def test_a_callee_that_was_loaded_while_its_caller_compiled_can_be_called(run):
    assert run(1, first="from callee import callee; callee(); exit(print(1, 0)); ") == (1, 0)
    both = "from caller import *; value(); assert callee() == len(callee.stats.cache_hits); "
    assert run(1, first=both) == (1, 0)


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on the size of files")
def test_a_failed_write_after_an_upgrade_does_not_bring_the_old_code_back(run, tmp_path):
    assert [run(1), run(2, first=FULL_DISK), run(2), run(2)] == [(1, 0), (2, 0), (2, 0), (2, 1)]
    assert not list(tmp_path.rglob("cache/*/*.*"))


@pytest.mark.parametrize("damage", [lambda x: x[: len(x) // 2], lambda x: x[:-99] + bytes(99)])
def test_a_damaged_file_is_compiled_again_and_replaced(run, tmp_path, damage):
    run(1)
    for path in tmp_path.glob("cache/*/*"):
        path.write_bytes(damage(path.read_bytes()))
    assert [run(1), run(1)] == [(1, 0), (1, 1)]


def test_a_cache_that_cannot_be_written_only_costs_time(run):
    assert run(1, cache="caller.py/cache") == (1, 0)


def test_pymc_starts_without_a_home_that_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    environment = {name: value for name, value in os.environ.items() if "PYTENSOR" not in name}
    environment["HOME"] = str(tmp_path / "file" / "home")
    program = "import bayes_judgment as bj; print(len(bj.simulate_judgments(people=2).trials))"
    assert (
        subprocess.check_output([sys.executable, "-c", program], env=environment).strip() == b"32"
    )


SHARED_CALLEE = '''
import numba
import numpy as np
from bayes_judgment.runtime.compiling import cfunc, njit

@njit(no_cpython_wrapper=True)
def large(unused, values):
    """Too long to be inlined."""
    total = 0.0
    for x in values:
        total += SUM
    return total

@njit(cache=True)
def kernel(values):
    return large(values[1:], values) + large(values[2:], values + 1)

def callback(size):
    return kernel(np.arange(size) * 1.0)

compiled = cfunc(callback, numba.double(numba.int64), "callback")
print(compiled.ctypes(9), kernel(np.arange(9.0)))
'''.replace("SUM", " + ".join(f"np.sin(x + {shift})" for shift in range(60)))


def test_a_callbacks_copy_of_a_callee_is_not_taken_for_the_callee(tmp_path):
    """The copy has the same name, but the optimiser has changed how it takes its arguments."""
    (tmp_path / "program.py").write_text(SHARED_CALLEE)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, str(tmp_path / "program.py")]
    runs = [subprocess.check_output(command, env=environment).split() for _ in range(2)]
    assert len({*runs[0], *runs[1]}) == 1
