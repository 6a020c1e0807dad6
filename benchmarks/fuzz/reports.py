"""Tables of every layout through the reader, the whole pipeline and the command."""

import re
import shlex
from dataclasses import fields

import numpy as np
from click.testing import CliRunner

import reportgen
from reportgen.cli import cli
from reportgen.config.options import build, typed_name
from reportgen.config.settings import Settings
from reportgen.reading.loading import Model, each_of, load
from reportgen.reading.reader import Purpose
from reportgen.sources import Source

from . import writers
from .pools import ODD, damaged
from .tables import any_table, parted, side_by_side, spoilt, stacked

# These name a place to read from, which the fuzzing chooses itself.
_PLACES = ("study", "baseline", "templates", "truth_file", "query")
EXIT_CODES = (0, 2, 3)


def check_numbers(node):
    if isinstance(node, list):
        for child in node:
            check_numbers(child)
    elif isinstance(node, dict):
        if "method" in node and node.get("value") is not None:
            assert node["low"] <= node["value"] <= node.get("high", float("inf")), node
        # A finding's evidence names its metric, and leaves out the figures of a masked group.
        if "metric" not in node:
            assert None not in (node.get("p", 0), node.get("low", 0), node.get("high", 0)), node
            assert "reason" in node or node.get("value", 0) is not None, node
        check_numbers(list(node.values()))


def check(random, result):
    check_numbers(result.data)
    if random.random() < 0.1:
        text = re.sub(r"base64,[^\"]+", "", result.html())
        assert not re.search(r"\b(nan|inf|None(?! of))\b", text.replace("NaN", "nan")), "a page shows a non-number"


def read(given, options, purpose=Purpose()):  # noqa: B008
    settings, source = build(Settings, options), Source.of(given)
    models = each_of(source, settings) if settings.each else [Model("model", source, settings)]
    for rows, _ in load(models, settings, purpose):
        for own in rows.outcomes.values() or [rows]:
            usable = own.usable
            assert all(each is None or np.isfinite(each).all() for each in (usable.scores, usable.mass)), "not finite"


def _files(random, columns, options, write):
    """One file, or sometimes a second for the truth."""
    if random.random() < 0.25:
        own, truths, joining = parted(random, columns)
        if own and truths:
            return write(own), options | joining | {"truth_file": writers.plain_csv(truths, "truth.csv")}
    return write(columns), options


def reading(random):
    columns, options = any_table(random)
    path, options = _files(random, spoilt(random, columns), options, lambda own: writers.delimited(random, own))
    path.write_bytes(damaged(random, path.read_bytes()))
    read(path, options, random.choice([Purpose()] * 4 + [Purpose(True), Purpose(False, True, ("1", "0"))]))


def whole_report(random):
    path, options = _files(random, *any_table(random), writers.plain_csv)
    found = reportgen.report(path, **options)
    for result in found.values() if isinstance(found, dict) else [found]:
        check(random, result)


def comparison(random):
    layout = random.choice([None, None, None, stacked, side_by_side])
    columns, options = any_table(random, layout)
    inputs = [writers.plain_csv(columns)]
    options.pop("each", None)
    if layout is stacked:
        options["models"] = random.choice([name for name in columns if name in ("model", "reader", "eye", "depth")])
    elif layout is side_by_side:
        options |= {"prediction": list(columns)[1:3], "score": [name for name in columns if name.endswith("_prob")]}
    else:
        kept = ("y_true", "true_", "my_", "case", "id", "reader")
        shuffled = {
            name: cells if name.startswith(kept) else random.sample(cells, len(cells))
            for name, cells in columns.items()
        }
        other = random.choice([shuffled, shuffled, columns, {name: cells[1:] for name, cells in shuffled.items()}])
        inputs.append(writers.plain_csv(random.choice([other] * 4 + [any_table(random)[0]]), "other.csv"))
    check(random, reportgen.compare(inputs, **options))


def command_line(random):
    """Any option with any value. The commands that a refusal offers are run too."""
    columns, options = any_table(random)
    path, options = _files(random, spoilt(random, columns), options, writers.plain_csv)
    names = [spec.name for spec in fields(Settings) if spec.name not in _PLACES]
    options |= {name: random.choice([*ODD, *columns]) for name in random.sample(names, random.choice([0, 0, 1, 2]))}
    arguments = ["report", str(path)]
    for name, given in options.items():
        for value in given if isinstance(given, list) else [given]:
            arguments.append(typed_name(name) if value is True else f"{typed_name(name)}={value}")
    for offered in re.findall(r"^  reportgen ((?:report|compare) [^']*)$", _run(arguments), re.MULTILINE)[:1]:
        _run(shlex.split(offered.splitlines()[0]))


def _run(arguments):
    arguments = [*arguments, "--format", "json,md,csv,junit"]
    result = CliRunner(env={"REPORTGEN_DEBUG": "1"}).invoke(cli, arguments, catch_exceptions=False)
    assert result.exit_code in EXIT_CODES, result.output
    return result.stderr
