import re
from string import Formatter

import pytest

import reportgen
from reportgen.config.settings import Settings
from reportgen.output.blocks import ratio_cell
from reportgen.output.checklists import ANSWERS
from reportgen.stats.estimate import Estimate
from reportgen.stats.metrics import METRICS, REASONS
from reportgen.wording.language import Language

from .helpers import EXAMPLES, FILES, binary, write

ENGLISH, SPANISH = (Language.of(Settings(lang=code)) for code in ("en", "es"))


def test_both_languages_have_the_same_keys_and_values():
    own = ("terms", "article.", "system.")
    assert [key for key in ENGLISH.words.keys() ^ SPANISH.words.keys() if not key.startswith(own)] == []
    for key in ENGLISH.words.keys() & SPANISH.words.keys():
        english, spanish = (
            {name for _, name, _, _ in Formatter().parse(t.words[key]) if name} for t in (ENGLISH, SPANISH)
        )
        assert english == spanish, key


def test_every_metric_reason_and_checklist_item_has_its_wording():
    wanted = [f"metric.{key}.{part}" for key in METRICS for part in ("name", "label", "short", "meaning")]
    wanted += [f"reason.{reason}" for reason in REASONS] + [
        f"{name}.{item}" for name in ANSWERS for item in ANSWERS[name]
    ]
    assert [key for key in wanted if key not in ENGLISH.words] == []
    assert (len(ENGLISH.keys_under("stard")), len(ENGLISH.keys_under("tripod"))) == (34, 52)


@pytest.mark.parametrize(
    ("share", "shown"),
    [(0.847, "84.7%"), (0.9996, "99.96%"), (0.9999994, "99.9999%"), (0.00004, "0.004%"), (1, "100%"), (0, "0%")],
)
def test_only_all_is_a_hundred_percent(share, shown):
    assert ENGLISH.percent(share) == shown


@pytest.mark.parametrize(
    ("key", "value", "shown"),
    [
        *(("calibration_slope", 1.003, "1.00"), ("calibration_intercept", -0.002, "0.00")),
        *(("lr_positive", 35.312, "35.31"), ("mcc", 0.0002, "0.000")),
        *(("auc", 0.9996, "0.9996"), ("lr_negative", 0.002, "0.002"), ("specificity", 0.9996, "99.96%")),
    ],
)
def test_a_metric_gains_decimals_only_beside_its_own_limit(key, value, shown):
    assert ENGLISH.metric_value(key, value) == shown


@pytest.mark.parametrize(("high", "shown"), [(0.996, "0.95 to 0.996"), (1.004, "0.95 to 1.00")])
def test_a_ratio_that_excludes_one_does_not_seem_to_reach_it(high, shown):
    assert ratio_cell(Estimate(0.98, 0.95, high), ENGLISH).small == shown


def test_a_column_of_thresholds_is_even_and_exact():
    assert SPANISH.exact_column([0.5, None, 0.0631, 12]) == ["0,5000", "–", "0,0631", "12,0000"]
    assert ENGLISH.exact_column([0.5, 0.1 + 0.2]) == ["0.5", "0.30000000000000004"]


def test_spanish_metrics_take_their_own_article():
    assert set(SPANISH.keys_under("article")) <= {*METRICS, "usual"}
    said = [SPANISH("finding.too-good-to-be-true.seen", metric=key, value=None) for key in ("auc", "accuracy")]
    assert [each.partition(" es ")[0] for each in said] == ["El AUC", "La exactitud"]


def test_spanish_numbers():
    assert (SPANISH.percent(0.847), SPANISH.count(12345), SPANISH.number(-0.5)) == (
        "84,7\u00a0%",
        "12\u00a0345",
        "−0,50",
    )


def test_the_spanish_example():
    html = reportgen.report(EXAMPLES / "seguros.csv", positive="no renueva", lang="es").html()
    assert all(text in html for text in ("Exactitud", "84,7\u00a0%", "Valor predictivo positivo", "83,9\u00a0%"))


@pytest.mark.parametrize("lang", ["en", "es"])
@pytest.mark.parametrize(
    "source",
    [FILES / "agreement.csv", FILES / "vampire.csv", FILES / "triage.csv", binary().assign(site=[1, 2] * 200)],
    ids=["fda", "rare", "classes", "scores"],
)
def test_agreement_claims_nothing_about_the_truth(source, lang, tmp_path):
    more = {} if hasattr(source, "suffix") else {"by": "site", "study": write("version = 1", "study.toml")}
    forbidden = re.compile(
        r"one reference result|sensitivity|specificit|predictive|likelihood.ratio|\b(ppv|npv|vpp)\b|"
        r"sensibilidad|especificidad|predictivo|verosimilitud|false (posi|nega)",
        re.IGNORECASE,
    )
    for path in reportgen.report(source, agreement=True, lang=lang, **more).save(tmp_path / "out", "html,json,csv,md"):
        text = re.sub(r"base64,[^\"]+|Likelihood ratios with confidence", "", path.read_text("utf-8"))
        assert forbidden.findall(text) == [], path.name


def test_templates_wording_and_styles_can_be_replaced():
    write('{% include "built-in/report.css" %}\nh1 { color: teal }', "mine/report.css")
    write("<p>Ours: {{ evaluation.rows.used }}</p>", "mine/sections/meaning.html")
    write('[page]\ntitle = "Rapport"', "mine/fr.toml")
    html = reportgen.report(binary(), templates="mine", lang="fr").html()
    assert all(text in html for text in ("color: teal", ".verdict", "Ours: 400", "<h1>Rapport</h1>"))


def test_a_faulty_template_is_the_users_error():
    write("{% if %}", "mine/sections/meaning.html")
    with pytest.raises(reportgen.InputError, match=r"meaning\.html, line 1"):
        reportgen.report(binary(), templates="mine").html()


def test_an_error_is_published_without_its_data_whatever_that_looks_like():
    with pytest.raises(reportgen.InputError) as refusal:
        reportgen.report(write("truth,score\n1,0.2\n0,0.1\n1,O'Neil \\ 7\n", "it's.csv"))
    assert "Neil" in str(refusal.value)
    assert ENGLISH.public_error(refusal.value).startswith("it's.csv: line 4, column ‘…’: ‘…’ is not a number.")
    assert SPANISH.error(refusal.value).startswith("it's.csv: línea 4, columna 'score'")
