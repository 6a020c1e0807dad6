"""Whole-process times and peak memory."""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

REPORTGEN = str(Path(sys.executable).with_name("reportgen"))
# A child's peak memory starts from its parent's, so each command is started by this small program.
STOPWATCH = """
import os, subprocess, sys, time
started = time.perf_counter()
with subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL) as process:
    _, status, usage = os.wait4(process.pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    """`megabytes` is the peak of the largest process."""

    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(command, folder):
    timed = [sys.executable, "-S", "-c", STOPWATCH, *map(str, command)]
    environment = os.environ | {"DO_NOT_TRACK": "1"}
    return Cost(*map(float, subprocess.check_output(timed, cwd=folder, env=environment).split()))


def side_by_side(commands, folder, repeats):
    """The commands take turns, so that a busy moment hurts them alike. Returns each one's medians."""
    rounds = [[measure(command, folder) for command in commands] for _ in range(repeats)]
    return [Cost(*map(median, zip(*results))) for results in zip(*rounds)]


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
