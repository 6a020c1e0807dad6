"""How often each 95% interval holds the true value, in settings drawn at random.

Writes each setting's figures as it goes, then prints the tables of docs/validation.md.
"""

import argparse
import csv
import os
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from .coverage_tables import print_tables
from .scenarios import SCENARIOS

# The seed of the published figures. Tune on any other, and publish from one that has not been seen.
SEED = 862_417
SAMPLES = 2000
RESULTS = Path(__file__).parent / "results/coverage.csv"
COLUMNS = (
    *("scenario", "setting", "positives", "metric", "samples"),
    *("coverage", "width", "textbook_coverage", "textbook_width"),
)
# A bound may miss by this much, which is only rounding.
ROUNDING = 1e-12
BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}


class Trial(NamedTuple):
    """`progress` is how far through its scenario's settings this one comes."""

    progress: float
    scenario: str
    setting: dict
    random: np.random.Generator


def trials(names, seed):
    """Interleaved, so that a run cut short is still balanced. No scenario's draws depend on which others run."""
    found = []
    for name in names:
        random = np.random.default_rng([seed, crc32(name.encode())])
        settings = BY_NAME[name].draw(random)
        for place, (setting, own) in enumerate(zip(settings, random.spawn(len(settings)))):
            found.append(Trial(place / len(settings), name, setting, own))
    return sorted(found, key=lambda trial: trial.progress)


def measure(trial, samples):
    """A row for each metric. A sample in which the metric has no interval is not counted."""
    checks = defaultdict(list)
    for check in BY_NAME[trial.scenario].simulate(trial.random, samples, **trial.setting):
        if check.interval is not None:
            checks[check.metric].append(check)
    described = ", ".join(f"{name} {value}" for name, value in trial.setting.items())
    rows = []
    for metric, own in checks.items():
        ours = _coverage_and_width([(check.truth, *check.interval) for check in own])
        textbook = _coverage_and_width([(check.truth, *check.textbook) for check in own if check.textbook is not None])
        rows.append((trial.scenario, described, trial.setting["positives"], metric, len(own), *ours, *textbook))
    return rows


def _coverage_and_width(intervals):
    """The width is the median. An interval that cannot be computed covers nothing, and counts as endless."""
    if not intervals:
        return "", ""
    truth, low, high = np.array(intervals, float).T
    held = (low - ROUNDING <= truth) & (truth <= high + ROUNDING)
    widths = np.nan_to_num(high - low, nan=np.inf, posinf=np.inf)
    return f"{held.mean():.4f}", f"{np.median(widths):.4g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(BY_NAME), help=f"any of: {', '.join(BY_NAME)}")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--samples", type=int, default=SAMPLES)
    parser.add_argument("--processes", type=int)
    parser.add_argument("--output", type=Path, default=RESULTS)
    options = parser.parse_args()
    with options.output.open("w", newline="", buffering=1) as file, ProcessPoolExecutor(options.processes) as pool:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for rows in pool.map(partial(measure, samples=options.samples), trials(options.scenarios, options.seed)):
            writer.writerows(rows)
    print_tables(options.output)


if __name__ == "__main__":
    main()
