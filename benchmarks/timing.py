"""Whole-process times and peak memory."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

REPORTGEN = str(Path(sys.executable).with_name("reportgen"))


def measure(command, folder):
    """Seconds, and the peak resident megabytes of the largest process."""
    started = time.perf_counter()
    environment = os.environ | {"DO_NOT_TRACK": "1"}
    with subprocess.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.DEVNULL, env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def side_by_side(commands, folder, repeats):
    """The commands take turns, so that a busy moment hurts them alike. Returns each one's medians."""
    rounds = [[measure(command, folder) for command in commands] for _ in range(repeats)]
    return [tuple(map(median, zip(*results))) for results in zip(*rounds)]
