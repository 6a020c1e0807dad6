"""A table as the bytes of each format. Every writer returns the path that it wrote, in the current folder."""

import bz2
import contextlib
import csv
import gzip
import io
import json
import lzma
import re
import warnings
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pyreadstat
import rdata

from .pools import ODD, damaged, mutated

_ODS = (
    '<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
    'xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0" '
    'xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><office:body><office:spreadsheet>'
    '<table:table table:name="Sheet">{}</table:table></office:spreadsheet></office:body></office:document-content>'
)
_ODS_CELL = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'


def saved(name, content):
    Path(name).write_bytes(content)
    return Path(name)


def rows_of(columns):
    return [list(columns), *map(list, zip(*columns.values()))]


def as_csv(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, escapechar="\\" if dialect else None, **dialect).writerows(rows)
    return text.getvalue()


def plain_csv(columns, name="input.csv"):
    return saved(name, as_csv(rows_of(columns)).encode())


def laid_out(random, rows):
    """As people leave a table: with titles, gaps, a repeated or a missing header, and a row of totals."""
    rows = list(rows)
    for _ in range(random.choice([0, 0, 1, 2])):
        extra = [["Results of 2026"], [], [""] * len(rows[0]), rows[0], ["Total", 12], ["# a remark"], ["sep=;"]]
        rows.insert(random.choice([0, len(rows), random.randint(0, len(rows))]), random.choice(extra))
    return rows[1:] if random.random() < 0.1 else rows


def text_of_rows(random, rows):
    separator, quoting = random.choice(",,,;\t| "), random.choice([csv.QUOTE_MINIMAL] * 3 + [csv.QUOTE_ALL, None])
    if quoting is None:
        text = "\n".join(separator.join(map(str, row)) for row in rows)
    else:
        text = as_csv(rows, separator, quoting=quoting, lineterminator=random.choice(["\n", "\r\n", "\r"]))
    content = text.encode(random.choice(["utf-8"] * 5 + ["utf-8-sig", "utf-16", "cp1252"]), "replace")
    pack = random.choice([bytes] * 12 + [lambda data: gzip.compress(data, mtime=0), bz2.compress, lzma.compress])
    return saved("input.csv", pack(content))


def delimited(random, columns):
    return text_of_rows(random, laid_out(random, rows_of(columns)))


def one_line(random, columns):
    cells = random.choice(list(columns.values()))
    text = random.choice([json.dumps(cells), str(cells), ",".join(map(str, cells)), json.dumps([[c] for c in cells])])
    return saved("input.txt", text.encode())


def as_json(random, columns):
    rate = random.choice([0, 0, 0.2])
    records = [
        {name: random.choice([None, [cell], {"a": cell}]) if random.random() < rate else cell for name, cell in row}
        for row in (zip(columns, cells) for cells in zip(*columns.values()))
    ]
    shapes = [
        *(records, columns, {"results": records, "note": 1}, dict(enumerate(records)), records[:1] and records[0]),
        {"columns": list(columns), "data": rows_of(columns)[1:]},
        {name: dict(enumerate(cells)) for name, cells in columns.items()},
    ]
    text = json.dumps(random.choice(shapes)) if random.random() < 0.7 else "\n".join(map(json.dumps, records))
    return saved(random.choice(["input.json", "input.txt"]), text.encode())


def weka(random, columns):
    separator, (truth, *_) = random.choice(",,,;\t "), columns.values()
    labels = list(dict.fromkeys(map(str, truth)))
    spread = random.random() < 0.5
    lines = [["inst#", "actual", "predicted", "error", *(["distribution", ""] if spread else ["prediction"])]]
    for number, label in enumerate(map(str, truth), 1):
        pair = (label, random.choice(labels))
        cells = [random.choice(["{}:{}", "{}:'{}'"]).format(labels.index(each) + 1, each) for each in pair]
        shares = random.choice([["*0.9", "0.1"], ["0", "*1"], ["?", "?"]]) if spread else [random.choice(["0.7", "?"])]
        lines.append([str(number), *cells, "+" * (pair[0] != pair[1]), *shares])
    text = random.choice(["", "=== Predictions on test data ===\n\n"]) + "\n".join(map(separator.join, lines))
    return saved(
        "input.csv",
        mutated(
            random, text, [*ODD, separator, "inst#,actual,predicted\n", "\nCorrectly Classified Instances "]
        ).encode(),
    )


def _typed(cells):
    """One type for the column, if its cells allow."""
    try:
        return pa.array([None if cell == "" else cell for cell in cells])
    except (pa.ArrowException, OverflowError):
        return pa.array(list(map(str, cells)))


def arrow_table(random, columns):
    arrays = {name: _typed(cells) for name, cells in columns.items()}
    name = random.choice(list(arrays))
    kinds = [pa.float16(), pa.float32(), pa.bool_(), pa.uint8(), pa.binary(), pa.large_string(), pa.string_view()]
    kinds += [pa.timestamp("s"), pa.duration("s"), pa.decimal128(25, 3), pa.large_list(pa.float32())]
    with contextlib.suppress(pa.ArrowException):
        arrays[name] = random.choice(
            [
                lambda array: array.cast(random.choice(kinds)),
                lambda array: array if pa.types.is_null(array.type) else array.dictionary_encode(),
                lambda array: pa.nulls(len(array)),
                lambda array: pa.array([[("1", 0.5), ("0", 0.5)]] * len(array), pa.map_(pa.string(), pa.float64())),
                *[lambda array: array] * 2,
            ]
        )(arrays[name])
    return pa.table(arrays)


def parquet(random, columns, name="input.parquet"):
    pyarrow.parquet.write_table(arrow_table(random, columns), name, random.choice([None, 2]), compression="none")
    return Path(name)


def arrow(random, columns):
    table = arrow_table(random, columns)
    with random.choice([pa.ipc.new_file, pa.ipc.new_stream])("input.arrow", table.schema) as writer:
        writer.write_table(table, random.choice([None, 2]))
    return Path("input.arrow")


def folder_of_parts(random, columns):
    names = ["", "site=east", "site=__HIVE_DEFAULT_PARTITION__", "y_true=1", "=", "site=a%20b/day=1"]
    for number in range(random.randint(1, 3)):
        folder = Path("input", random.choice(names))
        folder.mkdir(parents=True, exist_ok=True)
        own = {name: cells[number::2] for name, cells in columns.items() if random.random() < 0.95} or columns
        if random.random() < 0.5:
            part = parquet(random, own, folder / f"part-{number}.parquet")
        else:
            part = plain_csv(own, folder / f"part-{number}.csv")
        part.write_bytes(damaged(random, part.read_bytes()) if random.random() < 0.3 else part.read_bytes())
    return Path("input")


def _array(random, cells):
    try:
        array = np.array(cells)
        kinds = [">f8", "f2", "?", "S", "u1", "c8", "O", "M8[D]", "m8[s]", "g", "V8"]
        with np.errstate(all="ignore"):
            array = array.astype(random.choice(kinds)) if random.random() < 0.2 else array
    except (ValueError, TypeError, OverflowError):
        array = np.array(list(map(str, cells)))
    return random.choice([array] * 8 + [array[None], array[:, None], array[:0], np.stack([array, array], axis=-1)])


def npy_of(array):
    content = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # that old releases cannot read some field names
        np.save(content, array)
    return content.getvalue()


def npy(random, columns):
    arrays = [_array(random, cells) for cells in columns.values()]
    fields = [(name or "x", own.dtype, own.shape[1:]) for name, own in zip(columns, arrays)]
    if len(set(map(len, arrays))) > 1 or len({name for name, *_ in fields}) < len(fields) or random.random() < 0.4:
        return saved("y_pred.npy", npy_of(random.choice(arrays)))
    return saved("input.npy", npy_of(np.rec.fromarrays(arrays, fields)))


def zipped(random, name, members):
    """Damage goes inside the archive, past its checksums."""
    victim = random.choice(list(members))
    with zipfile.ZipFile(name, "w") as archive:
        for member, content in members.items():
            archive.writestr(zipfile.ZipInfo(member), damaged(random, content) if member == victim else content)
    return Path(name)


def npz(random, columns):
    arrays = {name: _array(random, cells) for name, cells in columns.items()} | {"seed": np.array(1)}
    return zipped(random, "input.npz", {f"{name}.npy": npy_of(array) for name, array in arrays.items()})


def _printable(cell):
    return cell if isinstance(cell, int | float) else "".join(filter(str.isprintable, str(cell)))


def xlsx_of_rows(random, rows):
    book = openpyxl.Workbook()
    for sheet in [book.active, *(book.create_sheet() for _ in range(random.choice([0, 0, 1])))]:
        for row in random.choice([rows, rows, rows, [["Notes"]]]):
            sheet.append(list(map(_printable, row)))
        if random.random() < 0.2:
            sheet.merge_cells(random.choice(["A1:B1", "A2:A4", "B3:D60"]))
        if sheet is not book.active and random.random() < 0.5:
            sheet.sheet_state = "hidden"
    book.save("input.xlsx")
    with zipfile.ZipFile("input.xlsx") as archive:
        # The properties hold the time of writing.
        members = {name: archive.read(name) for name in archive.namelist() if not name.startswith("docProps")}
    return zipped(random, "input.xlsx", members)


def xlsx(random, columns):
    return xlsx_of_rows(random, laid_out(random, rows_of(columns)))


def ods(random, columns):
    def attribute():
        name, number = random.choice(["rows-spanned", "columns-repeated"]), random.choice(["2", "0", "-1", "x", "900"])
        return f'table:number-{name}="{number}"' if random.random() < 0.02 else ""

    rows = (
        "".join(_ODS_CELL.format(attribute(), escape(str(_printable(cell)))) for cell in row)
        for row in laid_out(random, rows_of(columns))
    )
    content = _ODS.format("".join(f"<table:table-row>{row}</table:table-row>" for row in rows))
    members = {"mimetype": b"application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": b"<manifest/>"}
    return zipped(random, "input.ods", members | {"content.xml": content.encode()})


def _frame(columns):
    """With the numbers and the text that every statistical package can hold."""

    def kept(cells):
        is_numeric = all(isinstance(cell, int | float) for cell in cells)
        return np.array(cells, float) if is_numeric else np.array([ascii(cell).strip("'")[:40] for cell in cells], "O")

    names = (name if re.fullmatch(r"[a-z]\w*", name, re.ASCII) else f"v{place}" for place, name in enumerate(columns))
    return pd.DataFrame({name.lower(): kept(cells) for name, cells in zip(names, columns.values())})


def statistical(random, columns):
    ending, frame = random.choice(["sav", "dta", "xpt"]), _frame(columns)
    first = frame.columns[0]
    is_labelled = ending == "sav" and frame[first].dtype == float and random.random() < 0.5
    labels = {"variable_value_labels": {first: {1: "ill", 0: random.choice(["well", "ill"])}}} if is_labelled else {}
    writer = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}[ending]
    writer(frame, f"input.{ending}", **labels)
    return Path(f"input.{ending}")


def r_data(random, columns):
    frame = _frame(columns)
    texts = [name for name in frame if frame[name].dtype != np.float64]
    frame = frame.astype({name: random.choice(["category", "string[python]"]) for name in texts})
    objects = random.choice([{"a": frame}, {"a": frame}, {"a": frame, "b": frame}, {"a": np.arange(3.0)}])
    rdata.write_rda("input.rda", objects, compression=None)
    return Path("input.rda")


def in_memory(random, columns):
    frame = pd.DataFrame({name: pd.Series(cells, dtype=random.choice([None, "O"])) for name, cells in columns.items()})
    return random.choice([columns, frame, arrow_table(random, columns)])
