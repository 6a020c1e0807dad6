"""The small languages: gates, threshold rules, numbers, days, queries and addresses. Nothing is connected to."""

import math
from datetime import date
from unittest.mock import patch

from reportgen.checks.gate_rule import Gate
from reportgen.config import numerals
from reportgen.config.choices import DecimalMark
from reportgen.config.days import parse_day
from reportgen.config.options import build
from reportgen.config.settings import Settings
from reportgen.config.threshold_rule import ThresholdRule
from reportgen.experiment.plan import Plan
from reportgen.remote import addresses, sql_server
from reportgen.remote.gathering import query_days
from reportgen.remote.object_store import ObjectAddress
from reportgen.stats.metrics import METRICS

from .pools import ODD, OPTIONS, mutated

PIECES = [
    *("sensitivity", "auc", "ppv", "specificity", "youden", "cost", ".low", ".", "[", "]", "1", ">=", "<", "="),
    *("≥", " ", "0.5", "0,8", "%", " in every ", " for ", " by ", "subgroup", "e", "-", "nan", "1e999", ",", "ſ"),
    *ODD,
]
NUMBERS = ["0.5", "0,8", "80%", "1 234,5", "1.234.567", "-0.05", "1e3", "1,200", "<0.27", "≥1e308", "9" * 5000]
DAYS = ["2026-01-31", "-30d", "-9999y", "-2w", "-1m", "today", "0001-01-01", "9999-12-31", "2026-W05", "20260131"]
QUERIES = [
    "SELECT * FROM scores WHERE day = :date;",
    "WITH a AS (SELECT x::date, y[1:n], ':no', $q$ ; $q$, E'\\'') /* ; */ TABLE a -- :no",
    "select 1 where day between :since and :until or day in (:yesterday, :date_minus_9999)",
]
SQL_PIECES = ["'", '"', "`", "$$", "$a$", "/*", "*/", "--", ":", "::", ";", "E'", "\\", "(", ":date", *ODD]
SECRET = "hunter2"
URLS = [
    f"postgresql://user:{SECRET}@db.invalid:5432/scores?sslmode=require",
    f"mssql+pyodbc://db.invalid/scores?pwd={SECRET}",
    *("mysql://user:${FUZZ_PASSWORD}@db.invalid/scores", "${FUZZ_PASSWORD}", "${FUZZ_UNSET}", "sqlite:///scores.db"),
    *("s3://bucket/daily/*.csv", "az://container@account/a/../b", "gs://bucket", "https://files.invalid/a.csv"),
]
URL_PIECES = ["@", ":", "/", "?", "#", "%", "%40", "&", "=", "[", "]", "://", "${", "}", ":99999999", *ODD]


def gate(random):
    metric = random.choice(["", "", "difference.", "gap.", "ratio."]) + random.choice([*METRICS, "cases", "recall"])
    label, bound = random.choice(["", "", "[1]", "['a b']"]), random.choice(["", ".low", ".high"])
    scope = random.choice(["", "", " in every class", " in every site", " by site", " for new", " for a by site"])
    limit = random.choice(["0.5", "1", random.choice(NUMBERS)])
    text = f"{metric}{label}{bound} {random.choice(['>=', '<', '≤'])} {limit}{scope}"
    assert math.isfinite(Gate.parse(mutated(random, text, PIECES), random.choice([[], ["site", "a for b"]])).limit)


def number_or_day(random):
    text, mark = mutated(random, random.choice(NUMBERS), PIECES), random.choice([None, *DecimalMark])
    limit = numerals.parse_limit(text, mark)
    found = [numerals.parse_number(text, mark), numerals.parse_count(text), limit and limit[1]]
    assert all(math.isfinite(number) for number in found if number is not None), text
    today = random.choice([date(2026, 3, 31), date.min, date.max])
    random.choice(
        [
            lambda: ThresholdRule.parse(mutated(random, random.choice(OPTIONS["threshold"]), PIECES)),
            lambda: Plan("y", param=(f"cost={text}",)).grids,
            lambda: parse_day(mutated(random, random.choice(DAYS), PIECES), "--since", today),
        ]
    )()


def query_or_address(random):
    if random.random() < 0.5:
        days = {key: random.choice(DAYS) for key in random.sample(["since", "until", "as_of"], random.randint(0, 2))}
        query_days(build(Settings, days | {"query": mutated(random, random.choice(QUERIES), SQL_PIECES)}))
        return
    url = mutated(random, random.choice(URLS), URL_PIECES)
    with patch.dict("os.environ", {"FUZZ_PASSWORD": SECRET}, clear=True):
        shown = addresses.shown(url)
        assert url not in URLS or SECRET not in shown, url
        if addresses.is_object_url(url):
            ObjectAddress.of(url)
        elif addresses.is_database_url(url):
            sql_server.name_of(url)
        addresses.reason_of(OSError(url), url)
