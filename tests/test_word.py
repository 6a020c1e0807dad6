import io
import shutil
import subprocess
import sys
import zipfile
from base64 import b64encode
from datetime import UTC, datetime
from pathlib import Path

import docx
import pytest
from PIL import Image

import reportgen
from reportgen.output import word
from reportgen.wording.language import Language

from .helpers import EXAMPLES, binary, pages_of, run, table, write

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="96" height="48">{}</svg>'


def converted(body):
    html = f"<html><body>{body}</body></html>"
    return docx.Document(io.BytesIO(word.render(html, Language.built_in(), "a4", datetime(2020, 1, 1, tzinfo=UTC))))


def image(svg):
    return f'<img alt="Mark" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'


def saved(result):
    return docx.Document(result.save(format="docx")[0])


def text_of(document):
    return "".join(document.element.xpath("//w:t/text()"))


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_shows_the_numbers_of_the_json(tmp_path):
    result = reportgen.report(binary())
    (path,) = result.save(format="docx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "pdf", path], check=True, capture_output=True)
    pages, t = pages_of(Path(f"{path.stem}.pdf").read_bytes()), Language.built_in()
    for key in ("sensitivity", "specificity", "ppv", "auc"):
        assert t.value(key, result.metrics[key]) in pages[0]
        assert t.interval(key, result.metrics[key]) in pages[0]
    for key in ("npv", "mcc", "f1", "brier", "lr_positive"):
        assert t.interval(key, result.metrics[key]) in " ".join(pages[1:])
    assert f"Page 1 of {len(pages)}" in pages[0]
    assert pages[1].startswith("Contents")


def test_a_dossier_has_headings_contents_and_sharp_described_figures():
    folder = EXAMPLES / "dossier"
    document = saved(reportgen.report(folder / "sepsis.csv", study=folder / "study.toml", lang="es", paper="letter"))
    headings = [each.text for each in document.paragraphs if each.style.name == "Heading 1"]
    assert len(headings) > 5
    assert [each.text for each in document.paragraphs if each.style.name == "toc 1"] == headings
    assert set(document.element.xpath("//@w:anchor")) <= set(document.element.xpath("//w:bookmarkStart/@w:name"))
    assert document.sections[0].page_width.inches == 8.5
    assert document.styles.element.xpath("w:docDefaults//w:lang/@w:val") == ["es"]
    assert len(document.inline_shapes) > 5
    for shape in document.inline_shapes:
        part = document.part.related_parts[shape._inline.xpath(".//@r:embed")[0]]
        assert shape._inline.docPr.get("descr")
        assert Image.open(io.BytesIO(part.blob)).width / shape.width.inches > 295


def test_a_comparison_names_its_models():
    frame = binary().assign(rival=lambda frame: frame.score**2)
    assert "rival" in text_of(saved(reportgen.compare(frame, score=["score", "rival"])))


def test_overridden_templates_carry_over():
    write("<blockquote>Read by <em>two</em>\n  people.</blockquote>", "own/sections/methods.html")
    document = saved(reportgen.report(table(40, 10, 5, 45), templates="own"))
    assert "Read by two people." in [each.text for each in document.paragraphs]


def test_labels_stay_text():
    labels = ["<w:p>&amp;", "b\x07ell"]
    text = text_of(saved(reportgen.report({"truth": labels * 20, "prediction": labels * 20}, positive=labels[0])))
    assert "<w:p>&amp;" in text
    assert "b\ufffdell" in text


def test_a_table_has_its_caption_spans_and_repeated_header():
    document = converted(
        "<table><caption>Table 3. Rates</caption><thead><tr><th>A</th><th>B</th></tr></thead>"
        '<tr><th colspan="2">Group</th></tr><tr><td rowspan="2">x</td><td>1<small>0 to 2</small></td></tr>'
        "<tr><td>2</td></tr></table>"
    )
    assert (document.paragraphs[0].text, document.paragraphs[0].style.name) == ("Table 3. Rates", "Caption")
    assert document.element.xpath("//w:instrText/text()") == [r"SEQ Table \* ARABIC"]
    rows = document.tables[0].rows
    cells = [[cell.text for cell in row.cells] for row in rows]
    assert cells == [["A", "B"], ["Group", "Group"], ["x", "1\n0 to 2"], ["x", "2"]]
    assert [bool(row._tr.xpath(".//w:tblHeader")) for row in rows] == [True, False, False, False]


def test_an_introduction_stays_with_what_it_introduces():
    paragraphs = converted('<p class="refers">Below.</p><p>Other.</p>').paragraphs
    assert [each.paragraph_format.keep_with_next for each in paragraphs] == [True, None]


def test_an_image_keeps_its_size_or_gives_way_to_its_alt_text():
    assert converted(image(SVG.format(""))).inline_shapes[0].width.inches == pytest.approx(1, abs=0.01)
    assert text_of(converted(image("<svg"))) == "Mark"


@pytest.mark.parametrize("body", ['<img src="photo.png">', image(SVG.format('<image href="photo.png"/>'))])
def test_no_file_is_fetched(body):
    with pytest.raises(reportgen.InputError, match="fetches nothing"):
        converted(body)


def test_the_bytes_are_reproducible_and_need_no_pango(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    monkeypatch.setitem(sys.modules, "weasyprint", None)
    (path,) = reportgen.report(EXAMPLES / "paradox.csv").save(format="docx")
    assert run("report", EXAMPLES / "paradox.csv", "--format", "docx", "-o", "again").returncode == 0
    assert path.read_bytes() == Path("again", path.name).read_bytes()
    with zipfile.ZipFile(path) as archive:
        assert {member.date_time[0] for member in archive.infolist()} == {1980}
