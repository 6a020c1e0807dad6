"""Opt-in: `pip install pyspark`, then `pytest -m spark`. Needs Java."""

import re

import numpy as np
import pytest

import reportgen

from .helpers import ROOT, binary

pytestmark = [pytest.mark.spark, pytest.mark.filterwarnings("ignore")]


def test_the_documented_query_gives_the_same_report():
    from pyspark.sql import SparkSession

    raw = binary(50_000, digits=4).assign(site=np.arange(50_000) % 3)
    raw.to_parquet("raw.parquet")
    query = re.search(r"```sql\n(.*?)```", (ROOT / "docs/scale.md").read_text("utf-8"), re.DOTALL)[1]
    local = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
    with SparkSession.builder.master("local[2]").config(map=local).getOrCreate() as spark:
        spark.read.parquet("raw.parquet").createOrReplaceTempView("predictions")
        spark.sql(query).repartition(3).write.parquet("counts")
    counted, expected = reportgen.report("counts", by="site"), reportgen.report(raw, by="site")
    assert counted.data["matrix"] == expected.data["matrix"] and counted.data["verdict"] == expected.data["verdict"]
    assert counted.data["subgroups"]["site"]["1"]["matrix"] == expected.data["subgroups"]["site"]["1"]["matrix"]
    for key, estimate in expected.metrics.items():
        found = counted.metrics[key]
        assert (found.value, found.low, found.high) == pytest.approx(
            (estimate.value, estimate.low, estimate.high), abs=1e-7
        ), key
