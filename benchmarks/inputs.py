"""Simulated tables and files to time the product on. Each maker takes a number of rows and a generator."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyreadstat
from scipy.special import expit, softmax

PIECE = 2_000_000


def scored(rows, random, centre=-3):
    risk = expit(random.normal(centre, 1.8, rows))
    return pd.DataFrame({"truth": (random.random(rows) < risk).astype("i1"), "score": risk.round(7)})


def names(prefix, count, rows, random):
    return np.char.add(prefix, random.integers(0, count, rows).astype(str))


def with_sites(count):
    return lambda rows, random: scored(rows, random).assign(site=names("site ", count, rows, random))


def with_days(count):
    def make(rows, random):
        return scored(rows, random).assign(day=np.datetime64("2024-01-01") + random.integers(0, count, rows))

    return make


def with_subjects(rows, random):
    return scored(rows, random).assign(patient_id=np.arange(rows) // 5)


def with_amounts(count):
    def make(rows, random):
        amounts = pd.DataFrame(random.integers(1, 99, (rows, count), "i1")).add_prefix("x")
        return pd.concat([scored(rows, random), amounts], axis=1)

    return make


def two_models(rows, random):
    frame = scored(rows, random)
    return frame.assign(new=(frame.score * random.random(rows)).round(7))


def stacked_models(rows, random):
    cases = scored(rows // 5, random).assign(case_id=np.arange(rows // 5))
    noisy = (cases.assign(model=name, score=cases.score * random.uniform(0.5, 1, len(cases))) for name in "abcde")
    return pd.concat(noisy).round(7)


def readings(rows, random):
    """Ten readers in two arms."""
    truth, frames = (random.random(rows // 20) < 0.3) * 1, []
    hardness = random.normal(size=len(truth))
    for arm, gap in (("alone", 1.5), ("aided", 1.8)):
        for reader in range(10):
            rating = (2 + gap * truth + hardness + random.normal(size=len(truth))).round().clip(1, 5).astype(int)
            columns = {"case": np.arange(len(truth)), "reader": f"R{reader}", "arm": arm, "truth": truth}
            frames.append(pd.DataFrame(columns | {"rating": rating}))
    return pd.concat(frames)


def class_probabilities(classes):
    def make(rows, random):
        truth = random.integers(0, classes, rows)
        risks = softmax(random.normal(size=(rows, classes)) + 2 * (truth[:, None] == np.arange(classes)), axis=1)
        return pd.DataFrame(risks.round(6)).add_prefix("prob_").assign(truth=truth)

    return make


def class_labels(classes, sites=1):
    def make(rows, random):
        truth = random.integers(0, classes, rows)
        said = (truth + (random.random(rows) < 0.25) * random.integers(1, 30, rows)) % classes
        return pd.DataFrame({"truth": truth, "prediction": said, "site": names("site ", sites, rows, random)})

    return make


def outcomes(count):
    def make(rows, random):
        each = {number: scored(rows, random) for number in range(count)}
        truths = {f"true_finding{number}": own.truth for number, own in each.items()}
        return pd.DataFrame(truths | {f"prob_finding{number}": own.score for number, own in each.items()})

    return make


def features(rows, random):
    values = random.normal(size=(rows, 20))
    target = random.random(rows) < expit(values[:, :8].sum(axis=1) / 2 - 3)
    return pd.DataFrame(values).add_prefix("x").assign(y=target * 1)


def to_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as database:
        frame.to_sql("predictions", database, index=False)


def to_rds(frame, path):
    import rdata

    rdata.write_rds(path, frame.astype(float))


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False, compression={"method": "gzip", "compresslevel": 1}),
    "es.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=",", encoding="utf-16"),
    "parquet": pd.DataFrame.to_parquet,
    "feather": pd.DataFrame.to_feather,
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "npz": lambda frame, path: np.savez(path, **frame),
    "rds": to_rds,
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "sqlite": to_sqlite,
}


def write_long(path, rows, random, centre=-4, *, has_scores=True):
    """In pieces. About 6% are positive at the usual `centre` of the log odds, and half at 0."""
    with path.open("wb") as file:
        for start in range(0, rows, PIECE):
            size = min(PIECE, rows - start)
            risk = expit(random.normal(centre, 1.8, size))
            said = {"score": risk} if has_scores else {"prediction": (risk > 0.5).astype("i1")}
            table = pa.table({"truth": (random.random(size) < risk).astype("i1")} | said)
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=not start))
