"""Audit files, study files and stored reports. No audit is run, so no mail is sent."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path

import reportgen
from reportgen.audit.audit_file import Job, load
from reportgen.audit.locating import locate
from reportgen.audit.mail_settings import Email
from reportgen.config.options import keys_of
from reportgen.config.settings import Destination, Settings
from reportgen.config.study import Study, settings_from

from . import writers
from .pools import ODD, OPTIONS, damaged, mutated
from .reports import check_numbers
from .syntax import DAYS

VALUES = [
    *("1", "-1", "0.5", "nan", "inf", "9" * 400, "true", "[]", "[1, [2]]", "{a = 1}", "[{}]", "2026-01-01", "12:00:00"),
    *('"a@example.org"', r'"C:\new\a.csv"', r"'C:\a.csv'", '"""\n"""', '"~no-such-user/a"', '["", ""]'),
    *(json.dumps(text) for text in [*ODD, *DAYS]),
]
INPUTS = ["-{date}.csv", "-{yesterday:%Y}*.csv", "-{date-9999:%}", "-*.csv", "-*", "-[", "/**/{today:%G-%V}"]
TABLE = {"y_true": [1, 0, 1, 0] * 5, "y_score": [0.9, 0.2, 0.4, 0.6] * 5, "day": ["2026-01-05", "2026-01-06"] * 10}


def _lines(random, keys, usual):
    chosen = usual | {key: random.choice(VALUES) for key in random.sample(keys, random.choice([0, 0, 1, 2]))}
    return [f"{key} = {value}" for key, value in chosen.items() if random.random() < 0.97]


def _saved(random, name, lines):
    content = "\n".join(lines).encode()
    return writers.saved(name, damaged(random, content) if random.random() < 0.3 else content)


def audit_file(random):
    keys = [*keys_of(Settings), *keys_of(Destination), *keys_of(Job), "email", "models", "model", "treshold"]
    pattern = "x" + mutated(random, random.choice(INPUTS), ["{", "}", "%", "*", "[", "{date:%Y}", *ODD])
    lines = _lines(random, keys, {"input": json.dumps(pattern), "as_of": json.dumps(random.choice(DAYS))})
    if random.random() < 0.5:
        to = mutated(random, 'a@example.org, "B, b" <b@example.org>', ["(", ")", "<", ";", *ODD])
        usual = {"to": json.dumps(to), "from": '"b@example.org"', "host": '"mail.invalid"'}
        lines += ["[email]", *_lines(random, [*keys_of(Email), "password"], usual)]
    for number in range(random.choice([0, 0, 2])):
        lines += [random.choice(["[[models]]"] * 5 + ["[models.a]"]), *_lines(random, keys, {"name": f'"m{number}"'})]
    Path(random.choice(["x-2026-01-31.csv", "x-2026-13.csv", "x-202601.csv"])).touch()
    for audit in load(_saved(random, "audit.toml", lines)):
        if isinstance(audit.input, Path) and not audit.input.is_absolute():
            with suppress(OSError):  # such as a name that is too long, which the command reports
                locate(audit.input, audit.settings)


def study_file(random):
    key = random.choice(list(OPTIONS))
    usual = {"title": '"Simulated"', key: json.dumps(random.choice(OPTIONS[key]))}
    lines = random.choice([[], ["[study]"]]) + _lines(random, [*keys_of(Study), *keys_of(Settings)], usual)
    if random.random() < 0.3:
        lines += ["[checklist]", *_lines(random, ["1", "23a", "99", '""'], {})]
    path = _saved(random, "study.toml", lines)
    settings = settings_from({"study": path, "gate": random.choice([None, "auc > 0.5"])})
    Study.load(path).logo_address()
    if random.random() < 0.3 and not (settings.query or settings.truth_file or settings.baseline):
        result = reportgen.report(TABLE, study=path)
        check_numbers(result.data)
        if random.random() < 0.2:
            result.html()


@cache
def _stored():
    return json.dumps(reportgen.report(writers.plain_csv(TABLE), date="day", gate="auc > 0.5").data)


def stored_report(random):
    """With one entry changed or lost, as a baseline."""
    stored, path = json.loads(_stored()), writers.plain_csv(TABLE)
    node = stored
    key = random.choice(["schema_version", "metrics", "metrics", "cut", "rows", "sketch", "classes", "provenance"])
    while isinstance(node[key], dict | list) and node[key] and random.random() < 0.85:
        node = node[key]
        key = random.choice(list(node) if isinstance(node, dict) else range(len(node)))
    node[key] = random.choice([None, "", "x", 0, -1, 2, 1e308, float("nan"), True, [], [1], {}])
    if random.random() < 0.2:
        del node[key]
    baseline = writers.saved("stored.json", damaged(random, json.dumps(stored).encode()))
    check_numbers(reportgen.report(path, baseline=baseline).data)
