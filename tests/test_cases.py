"""Small files with expected values from epiR, pROC, rms, psych, survey and scikit-learn."""

import json
import re
import shlex
from functools import reduce
from importlib import resources

import jsonschema
import pytest

from .helpers import FILES, invoke

CASES = json.loads((FILES.parent / "cases.json").read_text("utf-8"))
SCHEMA = jsonschema.Draft202012Validator(
    json.loads(resources.files("reportgen.templates").joinpath("report.schema.json").read_text())
)


def look_up(report, path):
    try:
        return reduce(lambda node, key: node[int(key) if isinstance(node, list) else key], path.split("/"), report)
    except KeyError:
        return "<absent>"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, tmp_path, monkeypatch):
    monkeypatch.chdir(FILES.parent)
    result = invoke(*shlex.split(case["run"]), "--format", "json,html,md,csv,junit", "-o", tmp_path)
    if result.exit_code == 2:
        assert re.search(case.get("message") or case["or_refuse"], result.stderr, re.IGNORECASE)
        assert not list(tmp_path.iterdir())
        return
    assert result.exit_code == case.get("exit", 0)
    (path,) = tmp_path.glob("*.json")
    report = json.loads(path.read_text("utf-8"))
    SCHEMA.validate(report)
    for place, wanted in case.get("expect", {}).items():
        if isinstance(wanted, dict):
            assert wanted["min"] <= look_up(report, place) <= wanted["max"], place
        else:
            assert look_up(report, place) == (
                pytest.approx(wanted, rel=1e-5) if isinstance(wanted, float) else wanted
            ), place
    raised = {finding["id"]: finding["severity"] for finding in report.get("findings", [])}
    assert raised.keys() >= set(case.get("findings", []))
    assert not raised.keys() & set(case.get("no_findings", []))
    assert not case.get("quiet") or set(raised.values()) <= {"note"}
