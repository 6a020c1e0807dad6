"""Awkward work against its plain counterpart. Usage: python -m benchmarks.corners FOLDER [--seed N] [--long]

`--long` adds the files of 100 million rows, which need 5 GB of disk.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np

from . import inputs
from .timing import REPORTGEN, measure, print_row, side_by_side

JSON = ("--format", "json")
LONG = 100_000_000
BATCH = 300


def report(*arguments):
    return [REPORTGEN, "report", *arguments, "-o", "out"]


def usual_pairs(folder, random):
    """The work, the plain command, the awkward one, and the largest ratio allowed. Each writes its files first."""

    def saved(make, rows):
        make(rows, random).to_csv(folder / "input.csv", index=False)
        return "input.csv"

    path = saved(inputs.with_sites(1000), 100_000)
    yield "1,000 groups in 100,000 rows", report(path), report(path, "--by", "site"), "2.5×"
    path = saved(inputs.with_days(1000), 100_000)
    yield "1,000 days in 100,000 rows", report(path), report(path, "--date", "day", "--period", "day"), "2.5×"
    for sites, rows, limit in ((200, 50_000, "5×, 500 MB"), (200, 500_000, "5×, 500 MB"), (1000, 500_000, "")):
        path = saved(inputs.class_labels(1000, sites), rows)
        work = f"1,000 classes in {sites:,} groups, {rows:,} rows, JSON"
        yield work, report(path, *JSON), report(path, *JSON, "--by", "site"), limit
    inputs.write_long(folder / "clean.csv", 5_000_000, random)
    with shutil.copy(folder / "clean.csv", folder / "totals.csv").open("a") as file:
        file.write("Total,281250.5\n")
    yield "5 million rows that end in a totals row", report("clean.csv"), report("totals.csv"), "1.5×"
    for name, files in (("few", BATCH), ("many", 10 * BATCH)):
        (folder / name).mkdir(exist_ok=True)
        for number in range(files):
            inputs.scored(50, random).to_csv(folder / name / f"{number}.csv", index=False)
        measure(report(name, *JSON), folder)
    work = f"{10 * BATCH:,} files again into their folder, against {BATCH}, JSON"
    yield work, report("few", *JSON), report("many", *JSON), "10×"


def long_pairs(folder, random):
    for name, rows in (("plain.csv", LONG // 10), ("long.csv", LONG)):
        inputs.write_long(folder / name, rows, random, has_scores=False)
    yield "100 million labels, against 10 million", report("plain.csv"), report("long.csv"), ""
    for name, centre in (("plain.csv", -4), ("long.csv", 0)):
        inputs.write_long(folder / name, LONG, random, centre)
    yield "100 million scored rows, half positive, against 6%", report("plain.csv"), report("long.csv"), "1.5×"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--long", action="store_true")
    options = parser.parse_args()
    folder, random = options.folder, np.random.default_rng(options.seed)
    folder.mkdir(parents=True, exist_ok=True)
    print("| Work | Plain | This | Ratio | At most |\n|---|" + "--:|" * 4)
    for pairs in (usual_pairs, long_pairs) if options.long else (usual_pairs,):
        for work, plain, awkward, limit in pairs(folder, random):
            before, after = side_by_side([plain, awkward], folder, repeats=3)
            print_row(work, before, after, f"{after.seconds / before.seconds:.1f}×", limit)


if __name__ == "__main__":
    main()
