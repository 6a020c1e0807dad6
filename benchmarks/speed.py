"""reportgen beside its peers. Usage: python -m benchmarks.speed FOLDER [--evidently PYTHON] [--seed N]

Needs scikit-learn and pycm here, Rscript with pROC and data.table, and Evidently in an environment of its own.
A peer that is missing is left out of the table.
"""

import argparse
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from .timing import REPORTGEN, Cost, measure, print_row, side_by_side

PEERS = Path(__file__).parent.absolute() / "peers"


def ours(source, formats):
    return [REPORTGEN, "report", source, "--format", formats, "-o", "out"]


def script(source, *pdf):
    return [sys.executable, PEERS / "script.py", source, "peer", *pdf]


def races(evidently):
    """The work, our command, the peer's name and command, the target ratio, and the repeats."""
    small, large, huge, both = "binary_1k.csv", "binary_1m.csv", "binary_10m.csv", "html,pdf"
    yield "1,000 rows, HTML", ours(small, "html"), "script.py", script(small), 2, 5
    yield "1,000 rows, HTML and PDF", ours(small, both), "script.py", script(small, "pdf"), 2.5, 7
    if evidently:
        peer = [evidently, PEERS / "with_evidently.py", small, "peer"]
        yield "1,000 rows, HTML and PDF", ours(small, both), "Evidently", peer, 2, 3
    yield "1 million rows, HTML and PDF", ours(large, both), "script.py", script(large, "pdf"), 4, 5
    yield "10 million rows, HTML and PDF", ours(huge, both), "script.py", script(huge, "pdf"), 15, 3
    labels = "labels_10m.csv"
    if shutil.which("Rscript"):
        for rows, path, target in (("1,000", small, 2), ("1 million", large, 2), ("10 million", huge, 12)):
            yield f"{rows} rows, JSON", ours(path, "json"), "pROC", ["Rscript", PEERS / "with_proc.R", path], target, 3
    if find_spec("pycm"):
        for work, path, target in (("1,000 rows", small, 2), ("10 million labels", labels, 5)):
            peer = [sys.executable, PEERS / "with_pycm.py", path, "peer"]
            yield f"{work}, JSON", ours(path, "json"), "pycm", peer, target, 7


def show(work, own, peer, theirs, target):
    print_row(work, own, peer, theirs, f"{theirs.seconds / own.seconds:.1f}×", f"{target}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--evidently", help="a Python that has Evidently")
    parser.add_argument("--seed", default="0")
    parser.add_argument(
        "--peer-files", type=int, default=100, help="time the peer on this many of the batch's files, and scale"
    )
    options = parser.parse_args()
    folder = options.folder
    subprocess.run([sys.executable, PEERS / "make_inputs.py", folder, options.seed], check=True)
    # Once unmeasured, so that bytecode and font caches exist for both sides.
    side_by_side([ours("binary_1k.csv", "html,pdf"), script("binary_1k.csv", "pdf")], folder, 1)
    print("| Work | reportgen | Peer | Peer's time | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    for work, command, peer, theirs, target, repeats in races(options.evidently):
        own, other = side_by_side([command, theirs], folder, repeats)
        show(work, own, peer, other, target)
    files = sorted((folder / "batch").iterdir())[: options.peer_files]
    seconds, memory = zip(*(measure(script(path.absolute(), "pdf"), folder) for path in files))
    own = measure(ours("batch", "html,pdf"), folder)
    show("100 files, HTML and PDF", own, "script.py", Cost(sum(seconds) * 100 / len(files), max(memory)), 10)


if __name__ == "__main__":
    main()
