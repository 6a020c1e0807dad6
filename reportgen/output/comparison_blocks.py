"""The sections of a comparison that set its models side by side."""

from ..analysis.contrasts import Contrast
from ..analysis.evaluation import Evaluation
from ..predictions import Cause
from ..results import Comparison
from ..wording import narrative
from ..wording.language import Language
from .blocks import (
    Block,
    Cell,
    Intro,
    Row,
    Tabulation,
    difference_cell,
    estimate_cell,
    fraction_of,
    labels_of,
    ratio_cell,
)

MODELS_IN_A_TABLE, MOST_PAIRED_TABLES = 4, 4


def flow(comparison: Comparison, t: Language) -> list[Block]:
    counted = [model.analysis.counted for model in comparison.models.values()]
    causes = [cause for cause in Cause if any(cause in each.rows.excluded for each in counted)]
    lines: dict[str, list[float]] = {t("flow.read").rstrip(":"): [each.rows.read for each in counted]}
    lines |= {
        f"{t('flow.left-out')}, {t(f'cause.{cause}')}": [each.rows.excluded.get(cause, 0) for each in counted]
        for cause in causes
    }
    lines[t("flow.used").rstrip(":")] = [each.rows.used for each in counted]
    if comparison.task.positive is not None:
        classes = comparison.task.classes
        lines |= {
            t("flow.cell", truth=t("flow.truly", label=truth), label=said): [each.cell(truth, said) for each in counted]
            for truth in classes
            for said in classes
        }
    rows = [Row(name, [Cell(t.count(cases)) for cases in own]) for name, own in lines.items()]
    return [
        Intro(t("flow.intro")),
        Tabulation(t("caption.flow"), ["", *comparison.models], rows, style="wide steps"),
    ]


def own_metrics(comparison: Comparison) -> list[str]:
    """Those of the table of each model's own results."""
    keys = list(dict.fromkeys(key for model in comparison.models.values() for key in narrative.headline_metrics(model)))
    known = {
        key for model in comparison.models.values() for key in narrative.applicable(model.analysis.evaluation.metrics)
    }
    return keys + [key for key in ("observed_expected", "calibration_slope", "net_benefit") if key in known]


def accuracy(comparison: Comparison, t: Language) -> list[Block]:
    names, keys, blocks = list(comparison.models), own_metrics(comparison), list[Block]()
    for start in range(0, len(names), MODELS_IN_A_TABLE):
        shown = {name: comparison.models[name].analysis for name in names[start : start + MODELS_IN_A_TABLE]}
        rows = [
            Row(
                t(f"metric.{key}.name"),
                [_with_counts(key, each.evaluation, each.counted, t) for each in shown.values()],
            )
            for key in keys
        ]
        blocks.append(Tabulation(t("caption.metrics"), [t("table.metric"), *shown], rows))
    return [Intro(t("comparison.each-intro")), *blocks]


def _with_counts(key: str, evaluation: Evaluation, counted: Evaluation, t: Language) -> Cell:
    cell, counts = estimate_cell(key, evaluation.metrics.get(key), t), fraction_of(counted.metrics.get(key), t)
    return Cell(f"{cell.text} ({counts})" if counts else cell.text, cell.small)


def differences(comparison: Comparison, contrast: Contrast, t: Language) -> list[Block]:
    interval = t("table.interval", confidence=t.level(comparison.settings.confidence))
    has_holm, names = len(comparison.contrasts) > 1, {"first": contrast.first, "second": contrast.second}
    rows = []
    for key, each in contrast.differences.items():
        figures = difference_cell(key, each.value, each.low, each.high, t)
        texts = [figures.text, figures.small, t.p_value(each.p), *[t.p_value(each.p_holm)] * has_holm]
        rows.append(Row(t(f"metric.{key}.name"), list(map(Cell, texts)), is_leading=key == comparison.lead))
    for key, ratio in contrast.ratios.items():
        figures = ratio_cell(ratio, t)
        cells = [Cell(figures.text), Cell(figures.small), Cell(""), *[Cell("")] * has_holm]
        rows.append(Row(t("comparison.relative", metric=key, **names), cells))
    headings = [t("table.metric"), t("comparison.difference"), interval, "p", *["p (Holm)"] * has_holm]
    blocks: list[Block] = [Tabulation(t("comparison.pair", **names), headings, rows, style="wide described")]
    if contrast.tables and contrast in comparison.contrasts[:MOST_PAIRED_TABLES]:
        blocks.append(_paired(comparison, contrast, t))
    return blocks


def _paired(comparison: Comparison, contrast: Contrast, t: Language) -> Tabulation:
    positive, negative = comparison.task.classes
    rows = []
    for label, own in contrast.tables.items():
        rows.append(Row(t("flow.truly", label=label)))
        for said, cells in ((positive, (own.both, own.only_first)), (negative, (own.only_second, own.neither))):
            rows.append(
                Row(t("comparison.says", model=contrast.first, label=said), [Cell(t.count(each)) for each in cells])
            )
    headings = ["", *(t("comparison.says", model=contrast.second, label=said) for said in (positive, negative))]
    caption = t("comparison.paired", first=contrast.first, second=contrast.second)
    return Tabulation(caption, headings, rows, style="wide described")


def subgroups(comparison: Comparison, columns: dict[str, dict[str, str]], t: Language) -> list[Block]:
    """`columns` has the name that the page gives each group."""
    blocks: list[Block] = [Intro(t("comparison.subgroups-intro"))]
    keys = list(dict.fromkeys([*comparison.task.rates, comparison.lead]))
    for column, groups in columns.items():
        rows = []
        for group, shown in groups.items():
            rows.append(Row(shown))
            for name, model in comparison.models.items():
                if own := model.analysis.subgroups[column].get(group):
                    cells = [estimate_cell(key, own.metrics.get(key), t) for key in keys]
                    rows.append(Row(name, [Cell(t.count(own.rows.used)), *cells]))
            for contrast in comparison.contrasts:
                if found := contrast.subgroups.get(column, {}).get(group):
                    cells = [difference_cell(key, found[key].value, found[key].low, found[key].high, t) for key in keys]
                    name = t("comparison.pair", first=contrast.first, second=contrast.second)
                    rows.append(Row(name, [Cell(""), *cells], is_leading=True))
        headings = [t("table.group"), t("table.cases"), *labels_of(keys, t)]
        blocks.append(Tabulation(t("subgroups.caption", column=column), headings, rows))
    return blocks
