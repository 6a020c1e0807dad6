import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pypdf
from click.testing import CliRunner
from scipy.special import expit, softmax

import reportgen
from reportgen.cli import cli

ROOT = Path(__file__).parent.parent
EXAMPLES, FILES = ROOT / "examples", ROOT / "tests/cases/files"
COMMAND = [sys.executable, "-m", "reportgen"]


def invoke(*arguments, **options):
    """The command in this process. A PDF or a batch forks, so those go through `run`."""
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False, **options)


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def write(text, name="input.csv", encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return Path(name)


def report_on(text, **options):
    return reportgen.report(write(text), **options).data


def findings_of(result):
    return {finding["id"]: finding for finding in result.findings}


def table(tp, fn, fp, tn):
    return {"truth": [1, 1, 0, 0], "prediction": [1, 0, 1, 0], "count": [tp, fn, fp, tn]}


def binary(rows=400, seed=0, prevalence=0.3, gap=2.0, digits=12):
    """Calibrated probabilities."""
    random = np.random.default_rng(seed)
    truth = (random.random(rows) < prevalence).astype(int)
    truth[:4] = 1, 0, 1, 0
    signal = random.normal(size=rows) + gap * truth
    risk = expit(np.log(prevalence / (1 - prevalence)) + gap * (signal - gap / 2))
    return pd.DataFrame({"truth": truth, "score": risk.round(digits)})


def multiclass(labels, rows=300, seed=0, gap=2.0):
    random = np.random.default_rng(seed)
    truth = np.concatenate([np.arange(len(labels)), random.integers(0, len(labels), rows - len(labels))])
    scores = softmax(gap * (random.normal(size=(rows, len(labels))) + gap * np.eye(len(labels))[truth]), axis=1)
    return np.array(labels)[truth], np.array(labels)[scores.argmax(axis=1)], scores


def pages_of(pdf):
    import io

    return [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(io.BytesIO(pdf)).pages]


def unmentioned(html):
    """In English: the tables and figures that their section does not refer to, and the references to none."""
    odd = set()
    for section in html.split("<section")[1:]:
        shown = {(kind, int(number)) for kind, number in re.findall(r">(Table|Figure) (\d+)\.", section)}
        runs = re.findall(r"(Table|Figure)s?\u00a0(\d+)(?:\s(?:to|and)\s(\d+))?", section)
        odd |= shown ^ {
            (kind, each) for kind, first, last in runs for each in range(int(first), int(last or first) + 1)
        }
    return odd
