"""How long `--help` takes, beside a bare interpreter: `python -m tests.benchmarks.startup`."""

import subprocess
import sys
import timeit
from statistics import median


def seconds(*arguments):
    def start():
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    return median(timeit.repeat(start, number=1, repeat=11))


if __name__ == "__main__":
    bare, with_help = seconds("-c", "pass"), seconds("-m", "bayes_judgment", "--help")
    print(f"--help: {with_help:.2f} s, {with_help / bare:.1f} times a bare interpreter")
