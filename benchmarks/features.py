"""Each feature at its usual size and at ten times that. Usage: python -m benchmarks.features FOLDER [NAME...]

Both the command and the Python interface write the default outputs, with the PDF. Python is timed in a warm process.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

import reportgen
from reportgen.audit import audit_file, auditor, history
from reportgen.config.options import typed_name

from . import inputs
from .timing import REPORTGEN, measure, print_row

STUDY = Path(__file__).parent.parent.absolute() / "examples/dossier/study.toml"


@dataclass(frozen=True)
class Job:
    make: Callable = inputs.scored
    rows: int = 100_000
    options: dict = field(default_factory=dict)
    command: str = "report"
    ending: str = "csv"
    formats: str = "html,pdf,json"

    @property
    def arguments(self):
        for key, value in self.options.items():
            for item in value if isinstance(value, list) else [value]:
                yield from [typed_name(key)] if item is True else [typed_name(key), item]


JOBS = {
    "Plain": Job(),
    "Word alone": Job(formats="docx"),
    "Figure files alone": Job(formats="figures"),
    "20 subgroups, with fairness": Job(inputs.with_sites(20), options={"by": "site"}),
    "Subjects of 5 rows": Job(inputs.with_subjects),
    "Weights": Job(inputs.with_amounts(1), options={"weight": "x0"}),
    "A tuned threshold": Job(options={"threshold": "youden"}),
    "A budget and costs": Job(
        inputs.with_amounts(1), options={"threshold": "top=2%", "miss_cost": "x0", "alarm_cost": 1}
    ),
    "24 months": Job(inputs.with_days(730), options={"date": "day", "period": "month"}),
    "Weak segments in 20 columns": Job(
        inputs.with_amounts(20), options={"explore": ",".join(f"x{n}" for n in range(20))}
    ),
    "A dossier, with zones": Job(
        inputs.with_amounts(2), 5000, {"study": STUDY, "describe": ["x0", "x1"], "zones": "0.05,0.5"}
    ),
    "12 centres": Job(inputs.with_sites(12), 10_000, {"centre": "site"}),
    "Five grades, agreement": Job(inputs.class_labels(5), 10_000, {"ordinal": "0,1,2,3,4", "agreement": True}),
    "Two models": Job(inputs.two_models, options={"score": ["score", "new"]}, command="compare"),
    "Five stacked models": Job(inputs.stacked_models, 50_000, {"models": "model"}, "compare"),
    "10 readers in two arms": Job(
        inputs.readings, 6000, {"models": "arm", "score": "rating", "threshold": 3}, "compare"
    ),
    "10 classes with probabilities": Job(inputs.class_probabilities(10)),
    "100 classes with probabilities": Job(inputs.class_probabilities(100), 10_000),
    "1,000 classes": Job(inputs.class_labels(1000), 50_000),
    "14 outcomes": Job(inputs.outcomes(14), 10_000),
    "500 outcomes": Job(inputs.outcomes(500), 1000),
    "2,000 columns": Job(inputs.with_amounts(2000), 1000),
    "SQLite": Job(ending="sqlite", options={"query": "SELECT * FROM predictions"}),
    "`xlsx`": Job(rows=10_000, ending="xlsx"),
    **{f"`{ending}`": Job(ending=ending) for ending in inputs.WRITERS if ending not in ("csv", "sqlite", "xlsx")},
}


def time_job(job, path):
    command = [REPORTGEN, job.command, path, *job.arguments, "--format", job.formats, "-o", "out"]
    cost = min(measure(command, path.parent) for _ in range(2))
    started = time.perf_counter()
    getattr(reportgen, job.command)(path, **job.options).save(path.parent / "out", job.formats)
    return cost, f"{time.perf_counter() - started:.2f} s"


def time_audit(folder, runs, random):
    inputs.scored(2000, random).to_csv(folder / "night.csv")
    (folder / "audit.toml").write_text('input = "night.csv"')
    (folder / "history.sqlite").unlink(missing_ok=True)
    auditor.run(audit_file.load(folder / "audit.toml")[0])
    with history.opened(folder / "history.sqlite") as stored, stored.transaction():
        first, point = stored.runs()[0], stored.points("audit")[0].point
        for number in range(runs - 1):
            stored.record(replace(first, input_sha256=str(number), point=point))
    return min(measure([REPORTGEN, "audit", "audit.toml"], folder) for _ in range(2))


def time_experiment(folder, rows, random):
    inputs.features(rows, random).to_csv(folder / "features.csv", index=False)
    return measure([REPORTGEN, "experiment", "features.csv", "--target", "y"], folder)


# These have no Python interface.
COMMANDS = {"An audit, by its earlier runs": (time_audit, 365), "The default experiment": (time_experiment, 500)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    folder, random, names = options.folder, np.random.default_rng(options.seed), options.names or [*JOBS, *COMMANDS]
    folder.mkdir(parents=True, exist_ok=True)
    reportgen.report(inputs.scored(100, random)).save(folder / "out", "pdf,docx")
    print("| Job | Rows | Command | Python | Ten times: command | Python |\n|---|" + "--:|" * 5)
    for name in (name for name in JOBS if name in names):
        job, cells = JOBS[name], []
        for rows in (job.rows, 10 * job.rows):
            path = folder / f"input.{job.ending}"
            path.unlink(missing_ok=True)
            inputs.WRITERS[job.ending](job.make(rows, random), path)
            cells += time_job(job, path)
        print_row(name, f"{job.rows:,}", *cells)
    for name in (name for name in COMMANDS if name in names):
        timed, size = COMMANDS[name]
        print_row(name, f"{size:,}", timed(folder, size, random), "", timed(folder, 10 * size, random), "")


if __name__ == "__main__":
    main()
