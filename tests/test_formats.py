"""Any table, written in any supported form, reads back the same."""

import gzip
import json
import pickle
from pathlib import Path
from random import Random

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

import reportgen
from reportgen import InputError
from reportgen.reading.formats import delimited

from .helpers import binary, invoke, report_on, write


def as_text(frame, random):
    separator = random.choice(",;\t|")
    decimal = random.choice(".,") if separator != "," else "."
    header = [random.choice([str.upper, str.title, str])(name) for name in frame]
    text = frame.to_csv(
        sep=separator,
        decimal=decimal,
        index=random.random() < 0.3,
        header=header,
        quoting=random.choice([0, 1, 2]),
        lineterminator="\n",
    )
    lines = text.splitlines()
    for _ in range(random.choice([0, 0, 3])):
        lines.insert(random.randrange(1, len(lines) + 1), random.choice(["", separator * (len(header) - 1), "  "]))
    lines[:0] = random.choice([[], [], ["Validación de 2026", ""], [f"Model results{separator * 2}"]])
    content = (
        random.choice(["\n", "\r\n", "\r"])
        .join(lines)
        .encode(random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    )
    return gzip.compress(content) if random.random() < 0.2 else content


def as_parts(frame, path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    for number, part in enumerate((frame[:0], frame[:7], frame[7:])):
        part.to_parquet(path / f"part-{number:05}.parquet")


WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "ods": lambda frame, path: frame.to_excel(path, index=False, engine="odf"),
    "parquet": lambda frame, path: frame.astype({"score": "float32"}).to_parquet(path),
    "feather": lambda frame, path: frame.astype({"truth": "category"}).to_feather(path),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "columns.json": lambda frame, path: frame.to_json(path),
    "split.json": lambda frame, path: frame.to_json(path, orient="split"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "sav": lambda frame, path: pyreadstat.write_sav(frame, path),
    "dta": lambda frame, path: pyreadstat.write_dta(frame, path),
    "xpt": lambda frame, path: pyreadstat.write_xport(frame, path),
    "parts": as_parts,
}


def any_table(seed):
    random = Random(seed)
    frame = binary(random.randint(12, 60), seed, digits=random.choice([1, 3, 4]))
    negative, positive = random.choice(
        [(0, 1), ("No", "Sí"), ("daño leve", "daño, grave"), ("007", "010"), ("None", "Some")]
    )
    frame["pred"] = [positive if score > 0.4 else negative for score in frame.score]
    frame["truth"] = [positive if truth else negative for truth in frame.truth]
    frame.loc[5, random.choice(["truth", "score"])] = None
    return frame, positive


def essence(source, positive):
    data = reportgen.report(source, positive=positive).data
    return (
        data["rows"],
        data["matrix"],
        pytest.approx([data["metrics"][key]["value"] for key in ("auc", "brier")], abs=1e-12),
    )


@pytest.mark.parametrize("block", range(3))
def test_any_text_form(block):
    for seed in range(50 * block, 50 * block + 50):
        frame, positive = any_table(seed)
        Path("t.csv").write_bytes(as_text(frame, Random(seed)))
        (*found, numbers), (*wanted, expected) = essence("t.csv", positive), essence(frame, positive)
        assert (found, numbers.expected) == (wanted, expected), seed


@pytest.mark.filterwarnings("ignore:::pyreadstat", "ignore::DeprecationWarning")
@pytest.mark.parametrize("ending", WRITERS)
def test_any_typed_form(ending):
    for seed in range(6):
        frame, positive = any_table(seed)
        WRITERS[ending](frame, path := Path(f"t{seed}.{ending}"))
        (*found, numbers), (*wanted, expected) = essence(path, positive), essence(frame, positive)
        assert (found, numbers.expected) == (wanted, expected), seed


def test_blocks_may_end_inside_a_quoted_cell(monkeypatch):
    frame = binary(300).assign(remark='two\nlines, "quoted"')
    frame.to_csv("t.csv", index=False)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 4000)
    assert reportgen.report("t.csv").data["matrix"] == reportgen.report(frame).data["matrix"]


def test_standard_input():
    assert invoke("report", "-", "--format", "json", input="y_true,y_pred\n1,1\n0,1\n").exit_code == 0
    assert json.loads(Path("reports/stdin.json").read_text())["metrics"]["accuracy"]["value"] == 0.5


@pytest.mark.parametrize(
    "scores",
    [
        [
            [{"label": "no", "prob": 0.1}, {"label": "yes", "prob": 0.9}],
            [{"label": "yes", "prob": 0.2}, {"label": "no", "prob": 0.8}],
        ],
        [{"yes": 0.9, "no": 0.1}, {"yes": 0.2, "no": 0.8}],
        ["[0.1, 0.9]", "[0.8 0.2]"],
        ["{'yes': 0.9, 'no': 0.1}", "{'no': 0.8, 'yes': 0.2}"],
    ],
)
def test_scores_held_as_lists(scores):
    pyarrow.parquet.write_table(
        pa.table({"sick": ["yes", "no"], "predicted_sick": ["yes", "no"], "predicted_sick_probs": scores}), "t.parquet"
    )
    assert reportgen.report("t.parquet").metrics["brier"].value == pytest.approx((0.1**2 + 0.2**2) / 2)


def test_a_list_of_scores_for_named_classes_needs_their_order():
    data = {"truth": ["b", "a", "c"], "scores": [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]}
    with pytest.raises(InputError, match="--score-of"):
        reportgen.report(data)
    assert reportgen.report(data, score_of="b,a,c").metrics["accuracy"].value == 1


def test_partition_folders_give_a_column():
    for site in ("east", "west"):
        write(binary(40).to_csv(index=False), f"out/site={site}/part-0.csv")
    assert list(reportgen.report("out", by="site").data["subgroups"]["site"]) == ["east", "west"]


def test_value_labels_name_the_classes():
    frame = pd.DataFrame({"truth": [1, 0, 1], "pred": [1, 0, 0]})
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels={"truth": {0: "well", 1: "ill"}})
    assert reportgen.report("t.sav").data["matrix"]["ill"] == {"ill": 1, "well": 1}
    assert reportgen.report("t.sav").data["positive"] == "ill"


def test_two_likely_sheets_are_asked_about():
    with pd.ExcelWriter("t.xlsx") as book:
        binary(20).to_excel(book, sheet_name="May")
        binary(30).to_excel(book, sheet_name="June")
    with pytest.raises(InputError, match="--sheet"):
        reportgen.report("t.xlsx")
    assert reportgen.report("t.xlsx", sheet="june").data["rows"]["used"] == 30


@pytest.mark.parametrize("name", ["t.pkl", "t.csv"])
def test_a_pickle_is_never_loaded(name):
    Path(name).write_bytes(pickle.dumps(binary()))
    with pytest.raises(InputError, match="never loaded"):
        reportgen.report(name)


@pytest.mark.filterwarnings("ignore:::pyreadstat", "ignore::DeprecationWarning")
@pytest.mark.parametrize("ending", ["xlsx", "parquet", "feather", "json", "jsonl.gz", "sav"])
def test_a_truncated_file_is_refused(ending):
    WRITERS[ending](binary(), path := Path(f"t.{ending}"))
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError):
        reportgen.report(path)


@pytest.mark.parametrize(
    "text",
    [
        ",sick,well\nsick,30,17\nwell,19,54\n",
        "Table 2\n\nTruth \\ Test;Sick;Well;Total\nsick;30;17;47\nwell;19;54;73\nTotal;49;71;120\n",
        "well sick\nsick 17 30\nwell 54 19\n",
        ",,Predicted,\n,,sick,well\nActual,sick,30,17\n,well,19,54\n",
        ",sick,well,\nsick,30,17,47\nwell,19,54,73\n,49,71,120\n",
    ],
)
def test_a_matrix(text):
    assert report_on(text, matrix="truth-rows", positive="sick")["matrix"] == {
        "sick": {"sick": 30, "well": 17},
        "well": {"sick": 19, "well": 54},
    }


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,Total\na,1,2,4\nb,3,4,7\n",
        ",a,b\na,x,2\nb,3,4\n",
        ",a,b,c\na,1,x,2\nb,3,4,5\nc,1,1,1\n",
        "30,17\n19,54\n",
        ",a,b\na,0.9,0.1\nb,0.2,0.8\n",
    ],
)
def test_a_faulty_matrix_is_refused(text):
    with pytest.raises(InputError):
        report_on(text, matrix="truth-rows")


@pytest.mark.parametrize("nested", ["y_true", "y_pred"])
def test_labels_that_are_objects_are_refused_as_objects(nested):
    records = [{"y_true": label, "y_pred": label} | {nested: {"name": label, "id": 1}} for label in "abab"]
    with pytest.raises(InputError, match=f"{nested}.* is an object") as refusal:
        reportgen.report(write(json.dumps(records), "input.json"))
    assert "list" not in str(refusal.value)
