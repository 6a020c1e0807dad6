"""Time and memory on very long files, and an experiment's time. Usage: python -m benchmarks.scale FOLDER

Needs 3 GB of disk.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from .timing import REPORTGEN, measure

PIECE = 2_000_000


def write_predictions(path, rows, centre, scored):
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, PIECE):
            risk = 1 / (1 + np.exp(-random.normal(centre, 1.8, PIECE)))
            said = {"score": risk} if scored else {"prediction": (risk > 0.5).astype("i1")}
            table = pa.table({"truth": (random.random(PIECE) < risk).astype("i1")} | said)
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=not start))


def write_features(path):
    import pandas as pd
    from sklearn.datasets import make_classification

    values, labels = make_classification(5000, 20, n_informative=8, weights=[0.93], random_state=0)
    pd.DataFrame(values).add_prefix("x").assign(y=labels).to_csv(path, index=False)


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "long.csv"
    jobs = {
        "10 million labels": (10**7, -4, False),
        "100 million labels": (10**8, -4, False),
        "100 million scored rows, 6% positive": (10**8, -4, True),
        "100 million scored rows, 50% positive": (10**8, 0, True),
    }
    # The files are made elsewhere, since a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1, get_context("spawn")) as helper:
        for name, job in jobs.items():
            helper.submit(write_predictions, path, *job).result()
            print(
                "| {} | {:.1f} s | {:,.0f} MB |".format(name, *measure([REPORTGEN, "report", path], folder)), flush=True
            )
        helper.submit(write_features, path).result()
    timed = measure([REPORTGEN, "experiment", path, "--target", "y"], folder)
    print("| Default experiment, 5,000 rows by 20 features | {:.1f} s | {:,.0f} MB |".format(*timed))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
