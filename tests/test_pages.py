"""Real PDFs and a real browser."""

import base64
import csv
import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
from playwright.sync_api import sync_playwright

import reportgen
from reportgen.config.settings import Settings
from reportgen.output.templating import unbroken
from reportgen.wording.language import Language

from .helpers import EXAMPLES, FILES, binary, multiclass, pages_of, run, write

AWKWARD = ["<b>", "$5-$10", "_other", "猫", "=cmd|x", "long label " * 7 + "end"]
DOSSIER = {"study": EXAMPLES / "dossier/study.toml", "threshold": 0.15, "by": ["site", "age"], "prevalence": 0.04}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def on_classes(labels, **options):
    truth, predicted, scores = multiclass(labels, max(300, 6 * len(labels)))
    return reportgen.report_arrays(
        truth,
        predicted,
        *([scores] if len(labels) <= 30 else []),
        classes=labels if len(labels) <= 30 else None,
        **options,
    )


def troubled(**options):
    """As much as page one is ever asked to hold."""
    data = binary(600, prevalence=0.06).assign(site=np.arange(600) % 3, patient_id=np.arange(600) // 2)
    data = data.assign(
        truth=data.truth.map({1: AWKWARD[-1], 0: "other " + AWKWARD[-1]}), score=(data.score**0.2).where(data.index > 3)
    )
    gates = ["sensitivity > 0.9", "ppv > 0.9", "auc.low > 0.99", "mcc > 0.9 in every site"]
    return reportgen.report(
        data,
        positive=AWKWARD[-1],
        threshold=0.93,
        by="site",
        prevalence=0.5,
        gate=gates,
        title="A long title " * 8,
        **options,
    )


@pytest.fixture(autouse=True)
def nothing_is_logged(caplog):
    yield
    assert [
        record.getMessage()
        for record in caplog.get_records("call")
        if "font has" not in record.getMessage() and "notdef" not in record.getMessage()
    ] == []


@pytest.mark.parametrize("lang", ["en", "es"])
def test_html_pdf_and_json_show_the_same_numbers(lang):
    result, t = reportgen.report(FILES / "screening.csv", lang=lang), Language.of(Settings(lang=lang))
    pages, reader = pages_of(result.pdf()), pypdf.PdfReader(io.BytesIO(result.pdf()))
    for key, estimate in result.metrics.items():
        if key in ("answered", "labelled"):
            continue
        for shown in (t.value(key, estimate), t.interval(key, estimate)):
            assert shown in result.html()
            assert "".join(shown.split()) in "".join("".join(pages).split()), key
    assert json.loads(reader.attachments["report.json"][0]) == result.data
    assert 4 <= len(pages) <= 6 and f"{t('page.page')} 2 {t('page.of')} {len(pages)}" in pages[1]
    assert t("section.curves") in [entry.title for entry in reader.outline[1] if not isinstance(entry, list)]


@pytest.mark.parametrize(("lang", "paper"), [("en", "a4"), ("es", "letter")])
def test_page_one_stays_one_page(lang, paper):
    result = troubled(lang=lang, paper=paper)
    first = pages_of(result.pdf())[0]
    assert Language.of(Settings(lang=lang))("summary.not-assessed")[-40:] in first
    assert all(finding["title"] in first for finding in result.findings)
    assert (
        result.data["verdict"]["status"] == "failed" and " ".join(result.data["verdict"]["headline"].split()) in first
    )


@needs("pdftotext")
@pytest.mark.parametrize(
    "labels", [AWKWARD, [f"class {n}" for n in range(30)], [f"n{n:07}" for n in range(1000)]], ids=len
)
def test_nothing_runs_off_the_page(labels):
    Path("r.pdf").write_bytes(on_classes(labels).pdf())
    boxes = subprocess.run(["pdftotext", "-bbox", "r.pdf", "-"], capture_output=True, text=True, check=True).stdout
    assert max(map(float, re.findall(r'xMax="([\d.]+)"', boxes))) < 595 - 40
    pages = pages_of(Path("r.pdf").read_bytes())
    assert len(pages) <= 9
    assert len(labels) > 30 or all(label in " ".join(pages) for label in labels if label.isascii() and len(label) < 20)


def test_labels_stay_text_everywhere(tmp_path):
    result = on_classes(AWKWARD, title="<script>x</script>", gate="ppv[<b>] > 1e-9")
    assert "<script>" not in result.html() and "&lt;b&gt;" in result.html()
    drawn = [ElementTree.fromstring(base64.b64decode(svg)) for svg in re.findall(r"base64,([^\"]+)", result.html())]
    assert set(AWKWARD[:4]) <= {text for svg in drawn for text in svg.itertext()}
    result.save(tmp_path, "csv,md,junit")
    cells = {
        cell for row in csv.reader((tmp_path / "data.matrix.csv").read_text("utf-8-sig").splitlines()) for cell in row
    }
    assert "'=cmd|x" in cells and "=cmd|x" not in cells
    assert not re.search(r"(?<!\\)<", (tmp_path / "data.md").read_text("utf-8"))
    assert ElementTree.parse(tmp_path / "data.junit.xml").find(".//testcase").get("name") == "ppv[<b>] > 1e-9"


def test_outputs_stay_small_for_a_long_file(tmp_path):
    assert max(path.stat().st_size for path in reportgen.report(binary(300_000)).save(tmp_path)) < 500_000


def test_the_same_input_and_time_give_the_same_bytes():
    for folder in ("one", "two"):
        assert (
            run(
                "report", FILES / "screening.csv", "-o", folder, env=os.environ | {"SOURCE_DATE_EPOCH": "1700000000"}
            ).returncode
            == 0
        )
    for name in ("screening.pdf", "screening.html", "screening.json"):
        assert Path("one", name).read_bytes() == Path("two", name).read_bytes()
    assert "2023-11-14 22:13 UTC" in Path("one/screening.html").read_text("utf-8")


@needs("verapdf")
def test_the_dossier_and_others_are_valid_pdf_a():
    dossier = reportgen.report(EXAMPLES / "dossier/sepsis.csv", **DOSSIER)
    results = [dossier, on_classes(AWKWARD), reportgen.compare(FILES / "two-models.csv", score=["old", "new"])]
    paths = [result.save("out", "pdf", str(number))[0] for number, result in enumerate(results)]
    checked = subprocess.run(
        ["verapdf", "--format", "text", "-v", "--flavour", "3a", *paths], capture_output=True, text=True
    )
    assert checked.stdout.count("PASS") == 3, checked.stdout
    text = " ".join(pages_of(dossier.pdf()))
    rows = dossier.data["rows"]
    for wanted in (
        "Contents",
        f"Observations in the input: {rows['read']:,}",
        f"Observations analysed: {rows['used']:,}",
        "Signatures",
        "TRIPOD+AI",
        "Korn EL",
    ):
        assert wanted in text
    figures = [
        each.get_object()
        for each in _structure(pypdf.PdfReader(paths[0]).root_object["/StructTreeRoot"])
        if each.get("/S") == "/Figure"
    ]
    assert sum("/Alt" in figure for figure in figures) >= 10


def _structure(node):
    yield node
    kids = node.get("/K", [])
    for kid in (each.get_object() for each in (kids if isinstance(kids, list) else [kids])):
        yield from _structure(kid) if isinstance(kid, dict) else ()


def test_a_template_cannot_pull_a_file_into_the_pdf():
    secret = write("<svg xmlns='http://www.w3.org/2000/svg'/>", "secret.svg").absolute()
    write(f'<img alt="x" src="{secret.as_uri()}">', "mine/sections/meaning.html")
    with pytest.raises(reportgen.InputError, match="fetches nothing"):
        reportgen.report(binary(), templates="mine").pdf()


def test_without_pango_the_other_formats_are_still_written():
    write("print('advice')\nraise OSError('cannot load library')", "broken/weasyprint/__init__.py")
    result = run("report", EXAMPLES / "paradox.csv", env=os.environ | {"PYTHONPATH": "broken"})
    assert (result.returncode, "libpango" in result.stderr, "advice" in result.stdout) == (1, True, False)
    assert sorted(path.suffix for path in Path("reports").iterdir()) == [".html", ".json"]


@needs("chromium")
def test_on_a_phone_without_network_or_scripts():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page, requests = browser.new_page(viewport={"width": 360, "height": 700}, offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        for result in (
            troubled(lang="es"),
            on_classes(AWKWARD),
            on_classes(list("abcdefghijkl")),
            reportgen.report(EXAMPLES / "dossier/sepsis.csv", **DOSSIER),
        ):
            page.set_content(result.html())
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0 && image.alt)")
            assert page.evaluate("document.scripts.length") == 0
            assert page.evaluate("[...document.querySelectorAll('.full img')].every(image => image.width > 500)")
            assert page.evaluate(
                "[...document.querySelectorAll('.entry')].every(key => key.getClientRects().length == 1)"
            )
        browser.close()
    assert [url for url in requests if not url.startswith("data:")] == []


def test_a_table_of_some_classes_says_so():
    assert "calibration of the 8 classes with the lowest AUC" in on_classes(list("abcdefghijkl")).html()
    assert "calibration for each class" in on_classes(list("abc")).html()


def test_dates_and_options_do_not_break_at_their_hyphens():
    whole = '<span class="whole">{}</span>'.format
    expected = f"{whole('--min-group')} &lt;b&gt; p-value {whole('2026-11-30')} {whole('2026-W06')}"
    assert unbroken("--min-group <b> p-value 2026-11-30 2026-W06") == expected
    assert unbroken("--positive שלום") == "--positive שלום"


def test_a_dossier_signs_its_differences_and_ends_on_no_stub():
    folder = EXAMPLES / "dossier"
    result = reportgen.compare(folder / "troponin.csv", study=folder / "troponin.toml")
    pages = [page.extract_text() for page in pypdf.PdfReader(result.save("out", "pdf")[0]).pages]
    assert "−2.7 to +5.1" in pages[1]
    assert len(pages[-1].splitlines()) >= 20


@pytest.mark.parametrize("study", [None, DOSSIER["study"]])
def test_only_a_dossier_as_baseline_is_said_not_to_set_the_mix_of_cases(study):
    data = binary(1200).assign(day=np.repeat(["2026-01-05", "2026-02-05", "2026-03-05"], 400))
    (baseline,) = reportgen.report(binary(), study=study, threshold=0.5).save("out", "json")
    html = reportgen.report(data, date="day", baseline=baseline).html()
    assert ("the mix of cases is tested against earlier" in html) == bool(study)
