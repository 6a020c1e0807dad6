"""Every format, whole and damaged, as far as the reader goes."""

from pathlib import Path

import numpy as np

from . import writers
from .pools import LABEL_SETS, ODD, damaged, some_options
from .reports import read
from .tables import any_table, spoilt

FORMATS = [
    *(writers.delimited, writers.as_json, writers.parquet, writers.arrow, writers.folder_of_parts, writers.weka),
    *(writers.npy, writers.npz, writers.xlsx, writers.ods, writers.statistical, writers.r_data, writers.one_line),
    writers.in_memory,
]
ENCODINGS = ["latin-1", "utf-16", "utf-32", "shift_jis", "ascii", "utf-7", "idna", "hex", "cp037", "no such"]
FOUR_NAMES = [
    ["TP", "FN", "FP", "TN"],
    ["true positives", "false negatives", "false positives", "true negatives"],
    ["VP", "FN", "FP", "VN"],
]
COUNTS = [[0, 1, 30, 54], [0, 1, 30, 54], [0], ["1,200", "1.200", 7], [10**12, 10**18, 1], [0.25, 0.75], [-1, 3]]


def any_format(random):
    columns, options = any_table(random)
    source = random.choice(FORMATS)(random, spoilt(random, columns))
    if isinstance(source, Path) and source.is_file():
        source.write_bytes(damaged(random, source.read_bytes()))
    if random.random() < 0.1:
        options |= random.choice([{"sheet": random.choice(["1", "2", "b"])}, {"encoding": random.choice(ENCODINGS)}])
    if random.random() < 0.1:
        options["truth_file"] = writers.plain_csv({"y_true": next(iter(columns.values()))}, "truth.csv")
    read(source, options)


def _matrix(random):
    labels, pool = random.choice(LABEL_SETS), random.choice(COUNTS)
    top, side = random.choice([("{}", "{}"), ("pred_{}", "true_{}"), ("{} (actual)", "Predicted {}"), ("{}", "")])
    cells = [random.choices(pool, k=len(labels)) for _ in labels]
    rows = [[random.choice(["", "true\\pred", "Actual", "y_true"]), *map(top.format, labels)]]
    rows += [[side.format(label), *row] for label, row in zip(labels, cells)]
    if random.random() < 0.3 and all(isinstance(cell, int) for cell in pool):
        name = random.choice(["Total", "All", ""])
        rows = [[*rows[0], name], *([*row, sum(row[1:])] for row in rows[1:])]
        rows.append([name, *map(sum, zip(*(row[1:] for row in rows[1:])))])
    above = random.choice([[], [], [["", "Predicted"]], [["A confusion matrix"]]])
    return random.choice([above + rows] * 4 + [cells, [row[1:] for row in rows], [rows[0], ["Actual"], *rows[1:]]])


def _four_cells(random):
    names, pool = [*random.choice(FOUR_NAMES), *random.choice([[], ["auc"]])], random.choice(COUNTS)
    rows = [names, *(random.choices(pool, k=len(names)) for _ in range(random.choice([1, 1, 2])))]
    return random.choice([rows, list(map(list, zip(*rows)))])


def counts(random):
    """A confusion matrix, or its four cells."""
    rate = random.choice([0, 0, 0.1])
    rows = random.choice([_matrix, _matrix, _four_cells])(random)
    rows = [[random.choice(ODD) if random.random() < rate else cell for cell in row] for row in rows]
    size = random.randint(1, 3)
    square = np.reshape(random.choices([0, 1, 30, 1e19, np.inf, np.nan, 5, 9], k=size * size), (size, size))
    source = random.choice(
        [
            *[lambda: writers.text_of_rows(random, writers.laid_out(random, rows))] * 6,
            lambda: writers.xlsx_of_rows(random, rows),
            lambda: writers.as_json(random, {str(name): cells for name, *cells in zip(*rows)}),
            lambda: writers.saved("input.npy", writers.npy_of(square)),
        ]
    )()
    layout = random.choice([{}, {"matrix": "truth-rows"}, {"matrix": "predicted-rows"}])
    read(source, layout | (some_options(random) if random.random() < 0.3 else {}))
