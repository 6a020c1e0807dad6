"""Batches, gates, verification, the Python interface and packaging."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import reportgen
from reportgen import InputError
from reportgen.audit.mail_settings import Email
from reportgen.config.options import Declaration
from reportgen.config.settings import Settings
from reportgen.config.study import Study
from reportgen.experiment.plan import Plan

from .helpers import COMMAND, EXAMPLES, FILES, ROOT, binary, invoke, run, write

GOOD = "truth,pred\n1,1\n0,0\n1,0\n"


def test_one_bad_file_does_not_stop_a_batch():
    for name, text in {
        "a.csv": GOOD,
        "a.tsv": GOOD,
        "index.csv": GOOD,
        "bad.csv": "truth,score\n1,0.2\n0,0.3\n1,Smith\n",
        "notes.docx": "",
    }.items():
        write(text, f"in/{name}")
    result = run("report", "in", write(GOOD, "other/a.csv"), "--format", "html,json")
    assert (result.returncode, "line 4" in result.stderr) == (2, True)
    assert sorted(path.stem for path in Path("reports").glob("*.json")) == ["a-tsv", "in-a", "index-2", "other-a"]
    index = Path("reports/index.html").read_text("utf-8")
    assert 'href="other-a.html"' in index and "line 4" in index and "Smith" not in index


def test_a_batch_shows_progress_on_a_terminal():
    reader, terminal = pty.openpty()
    subprocess.run(
        [*COMMAND, "report", write(GOOD, "a.csv"), write(GOOD, "b.csv"), "--format", "json"],
        stderr=terminal,
        stdout=subprocess.DEVNULL,
        check=True,
    )
    assert b"100%" in os.read(reader, 10_000)
    os.close(reader), os.close(terminal)


def test_no_output_overwrites_an_input():
    source = write(text := '[{"truth": 1, "pred": 1}, {"truth": 0, "pred": 1}]', "p.json")
    assert invoke("report", source, "-o", ".", "--format", "json,csv").exit_code == 0
    assert source.read_text() == text and Path("p-report.json").exists()


def test_no_output_of_a_batch_overwrites_the_input_of_another_job():
    other = write(text := '[{"truth": 1, "pred": 1}, {"truth": 0, "pred": 1}]', "data/b.json")
    Path("reports").mkdir()
    os.link(other, "reports/a.json")
    Path("reports/c.json").symlink_to(other.absolute())
    assert run("report", write(GOOD, "a.csv"), other, write(GOOD, "c.csv"), "--format", "json").returncode == 0
    assert other.read_text() == text
    assert {path.name for path in Path("reports").glob("*-report.json")} == {"a-report.json", "c-report.json"}


def test_a_failed_write_leaves_nothing_half_done():
    write("", "reports")
    result = invoke("report", write(GOOD), "--format", "json")
    assert (result.exit_code, "could not be written" in result.stderr) == (1, True)


def test_help_loads_no_numerical_library():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "reportgen", "report", "--help"], capture_output=True, text=True
    )
    assert "--threshold" in imports.stdout and not re.search("numpy|pyarrow|matplotlib", imports.stderr)


def test_a_json_report_loads_only_what_it_needs():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "reportgen", "report", FILES / "screening.csv", "--format", "json"],
        capture_output=True,
        text=True,
    )
    assert imports.returncode == 0 and not re.search(
        r"\| +(pandas|scipy|matplotlib|weasyprint|sklearn)\b", imports.stderr
    )


@pytest.mark.parametrize(
    ("gate", "passed"),
    [
        ("Recall >= 50%", True),
        ("specificity.high<=1", True),
        ("fnr[0] < 0,001", False),
        ("accuracy > 0.5 in every site", True),
        ("sensitivity >= 0.4 in every subgroup", False),
        ("auc > 0.5", False),
    ],
)
def test_gates(gate, passed):
    data = {
        "truth": [1, 1, 0, 0, 1, 0],
        "pred": [1, 0, 0, 1, 0, 0],
        "site": list("aaaabb"),
        "count": [80, 5, 90, 3, 6, 50],
    }
    assert reportgen.report(data, by="site", gate=gate).passed is passed


@pytest.mark.parametrize(
    "gate",
    ["sensitivity", "sensitivity >= 80", "sensitivity.lo > 0", "ppv[2] > 0", "ppv > 0 in every site", "ppv > nan"],
)
def test_a_faulty_gate_is_refused(gate):
    with pytest.raises(InputError):
        reportgen.report(binary(), gate=gate)


def test_a_failed_gate_still_writes_and_shows_in_ci_outputs():
    result = invoke("report", write(GOOD), "--gate", "sensitivity > 0.9", "--gate", "ppv > 0.9", "--format", "md,junit")
    suite = ElementTree.parse("reports/input.junit.xml").find("testsuite")
    assert (result.exit_code, suite.get("tests"), suite.get("failures")) == (3, "2", "1")
    assert (
        "1 of 2 criteria not met: sensitivity is 50.0%" in Path("reports/input.md").read_text("utf-8").splitlines()[0]
    )


def test_verify():
    source = Path(shutil.copy(EXAMPLES / "dossier/sepsis.csv", "."))
    stored, pdf = reportgen.report(
        source, threshold="f1", by="site", lang="es", study=EXAMPLES / "dossier/study.toml"
    ).save(format="json,pdf")
    assert [invoke("verify", path, source).exit_code for path in (stored, pdf)] == [0, 0]
    data = json.loads(stored.read_text("utf-8"))
    data["subgroups"]["site"]["Hill"]["metrics"]["auc"]["low"] += 1e-6
    altered = invoke("verify", write(json.dumps(data), "altered.json"), source)
    assert (altered.exit_code, "subgroups/site/Hill/metrics/auc/low" in altered.stderr) == (3, True)
    source.write_bytes(source.read_bytes() + b"\n")
    assert "SHA-256" in reportgen.verify(pdf, source)[0]
    assert invoke("verify", source, source).exit_code == 2


def test_verify_a_comparison_and_a_join():
    files = [write(binary(gap=gap).to_csv(index=False), f"{gap}.csv") for gap in (1, 2)]
    assert reportgen.verify(reportgen.compare(files).save(format="json")[0], *files[::-1]) == []
    joined = reportgen.report(FILES / "scores-apart.csv", truth_file=FILES / "outcomes.csv", id="id")
    assert reportgen.verify(joined.save(format="json")[0], FILES / "scores-apart.csv") == []


def test_a_path_a_frame_and_arrays_give_one_report():
    data = binary()
    results = [
        reportgen.report(write(data.to_csv())),
        reportgen.report(data),
        reportgen.report_arrays(list(data.truth), scores=data.score),
    ]
    results.append(reportgen.report_arrays(data.truth, scores=np.column_stack([1 - data.score, data.score])))
    assert all(result.metrics == results[0].metrics for result in results)
    assert results[0]._repr_html_().startswith("<iframe srcdoc=") and "The model finds" in repr(results[0])


def test_the_interface_explains_misuse():
    for call, message in [
        (lambda: reportgen.report(binary(), treshold=0.3), "Did you mean 'threshold'"),
        (lambda: reportgen.report_arrays([1, 0], [1]), "differ in length"),
        (lambda: reportgen.report(42), "DataFrame"),
        (lambda: reportgen.report("absent.csv"), "absent.csv"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_every_option_is_documented():
    manual = "".join(path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md"))
    names = [f"--{spec.name.replace('_', '-')}" for declared in (Settings, Plan) for spec in fields(declared)]
    names += [Declaration.of(spec).alias or spec.name for declared in (Email, Study) for spec in fields(declared)]
    assert [name for name in names if f"`{name}" not in manual] == []


def test_a_built_wheel_runs_outside_the_checkout():
    for name in ("reportgen", "templates"):
        shutil.copytree(ROOT / name, f"source/{name}")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "source")
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", "dist", "source"],
        check=True,
        capture_output=True,
    )
    shutil.unpack_archive(next(Path("dist").iterdir()), "installed", "zip")
    script = "import sys, reportgen as r; print(r.__file__); print(r.report(sys.argv[1], lang='es').html())"
    result = subprocess.run(
        [sys.executable, "-c", script, (EXAMPLES / "paradox.csv")], cwd="installed", capture_output=True, text=True
    )
    assert "installed" in result.stdout.partition("\n")[0] and "Matriz de confusión" in result.stdout, result.stderr
    shipped = {path.name for path in Path("installed/reportgen/templates").rglob("*.*")}
    assert shipped >= {path.name for path in (ROOT / "templates").rglob("*.*") if path.suffix != ".pyc"}


def test_option_bytes_that_are_not_text_are_replaced():
    data = reportgen.report(binary(), title="a\udcffb").data
    assert data["provenance"]["settings"]["title"] == "a?b"
