"""What page one shows, and the words that it uses."""

import re

import pytest
import weasyprint

import reportgen

from .helpers import EXAMPLES, FILES, binary, invoke, pages_of, table, unmentioned


def test_scores_bring_the_roc_curve_once_and_labels_the_picture_of_cases():
    pages = pages_of(reportgen.report(binary()).pdf())
    assert "ROC curve" in pages[0] and sum(page.count(". ROC curve") for page in pages) == 1
    assert (
        "Figure 2. The result in 1,000 cases"
        in pages_of(reportgen.report(table(90, 10, 20, 180), count="count").pdf())[0]
    )


@pytest.mark.parametrize("cells", [(0, 1, 0, 1000), (5, 45, 300, 9000), (8, 2, 3, 20)])
def test_no_finding_is_printed_twice(cells):
    result = reportgen.report(table(*cells), count="count")
    text = " ".join(re.sub("<[^>]+>", " ", result.html().partition("<body>")[2]).split())
    sentences = [each for finding in result.findings for each in finding["message"].split(". ")]
    assert sentences and [text.count(each) for each in sentences] == [1] * len(sentences)


def test_every_table_of_results_is_numbered_in_order():
    html = reportgen.report(binary(), prevalence=0.05).html()
    numbers = re.findall(r"<caption>Table.(\d+)", html)
    assert numbers == [str(place + 1) for place in range(html.count("<thead>"))]


DOSSIER = EXAMPLES / "dossier"
KINDS = {
    "scores": lambda: reportgen.report(
        binary().assign(
            site=[1, 2] * 200,
            sex=list("ffmm") * 100,
            fold=[1, 2, 3, 4] * 100,
            day=["2026-01-05"] * 200 + ["2026-02-05"] * 200,
        ),
        by=["site", "sex"],
        fold="fold",
        date="day",
        period="month",
        prevalence=0.05,
        miss_cost="5",
        alarm_cost="1",
    ),
    "classes": lambda: reportgen.report(FILES / "twelve-intents.csv"),
    "outcomes": lambda: reportgen.report(FILES / "findings-wide.csv"),
    "centres": lambda: reportgen.report(DOSSIER / "reingreso.csv", study=DOSSIER / "reingreso.toml", lang="en"),
    "readers": lambda: reportgen.compare(DOSSIER / "readers.csv", study=DOSSIER / "readers.toml"),
    "markers": lambda: reportgen.compare(DOSSIER / "troponin.csv", study=DOSSIER / "troponin.toml"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_table_and_figure_is_referred_to_in_its_own_section(kind):
    assert unmentioned(KINDS[kind]().html()) == set()


def test_a_label_cannot_pass_for_a_reference():
    labels = ["<!--see 1-->", "b"]
    html = reportgen.report({"truth": labels * 20, "prediction": labels * 20}, positive="b").html()
    assert "&lt;!--see 1--&gt;" in html and html.count("Details: Table") == 1


@pytest.mark.parametrize(("lang", "paper"), [("en", "a4"), ("es", "letter")])
def test_a_busy_page_one_has_a_picture_and_is_laid_out_once(lang, paper, monkeypatch):
    layouts, lay_out = [], weasyprint.HTML.render
    monkeypatch.setattr(
        weasyprint.HTML, "render", lambda *given, **options: layouts.append(1) or lay_out(*given, **options)
    )
    gates = ["sensitivity > 0.1", "specificity > 0.1"]
    result = reportgen.report(binary(prevalence=0.1), gate=gates, prevalence=0.02, lang=lang, paper=paper)
    assert len(result.findings) > 2 and re.search(r"2\. (Curva )?ROC", pages_of(result.pdf())[0]) and len(layouts) == 1


def test_an_outcome_names_its_labels():
    messages = [each["message"] for each in reportgen.report(FILES / "findings-wide.csv").findings]
    assert "“hernia = 1” cases" in messages[0] and not any("“1”" in each or "“0”" in each for each in messages)


@pytest.mark.parametrize(("column", "called"), [("fraud", "“fraud = 1” cases"), ("y_true", "“1” cases")])
def test_a_bare_label_takes_the_name_of_its_column(column, called):
    result = reportgen.report({column: [1, 1, 0, 0] * 30, "predicted": [1, 0, 0, 0] * 30}, truth=column)
    assert called in repr(result)
    assert list(result.data["matrix"]) == ["1", "0"]


def test_errors_speak_the_language_of_the_report():
    assert "no se puede leer: no existe el archivo" in invoke("report", "absent.csv", "--lang", "es").output
