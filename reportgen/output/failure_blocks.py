"""The sections on where a model fails: by outcome or class, by group, by segment, and at what cost."""

from ..analysis.evaluation import Evaluation
from ..analysis.model import Analysis
from ..analysis.stakes import FAIRNESS
from ..figures.sparkline import interval_mark
from ..notes import Note
from ..wording import narrative
from ..wording.language import UNBOUNDED_DIGITS, Language
from .blocks import (
    Block,
    Cell,
    Intro,
    Paragraph,
    Row,
    Tabulation,
    difference_cell,
    estimate_cell,
    labels_of,
    ratio_cell,
)

ON_PAGE_ONE, WEAKEST_CLASSES, COMMONEST_CONFUSIONS = 14, 8, 4
MOST_OUTCOMES, MOST_FAIRNESS_ROWS = 100, 30
OUTCOME_COLUMNS = ("specificity", "ppv", "auc")
DETAIL_COLUMNS = ("sensitivity", "specificity", "ppv", "f1", "auc")


def weakest(analysis: Analysis, t: Language) -> Tabulation:
    """For page one: a row and a mark for each outcome, or for the weakest of many classes."""
    evaluation, recall = analysis.evaluation, analysis.task.recall
    names = evaluation.weakest_first[: ON_PAGE_ONE if analysis.outcomes else WEAKEST_CLASSES]
    keys = [key for key in OUTCOME_COLUMNS if key in evaluation.per_class[names[0]]] if analysis.outcomes else []
    rows = []
    for name in names:
        own = evaluation.per_class[name]
        found, mark = estimate_cell(recall, own[recall], t), Cell("")
        if (value := own[recall].value) is not None:
            mark = Cell(found.small, picture=interval_mark(value, own[recall].low or 0, own[recall].high or value))
        others = [Cell(t.value(key, own[key]) if key in own else "–") for key in keys]
        rows.append(Row(name, [Cell(t.count(evaluation.cases[name])), Cell(found.text), mark, *others]))
    kind = "outcomes" if analysis.outcomes else "classes"
    caption = t(
        f"{kind}.caption-{'all' if len(names) == len(evaluation.cases) else 'weakest'}",
        shown=len(names),
        total=len(evaluation.cases),
    )
    headings = [
        t(f"{kind}.heading"),
        t(f"{kind}.cases"),
        *labels_of([recall], t),
        t("outcomes.scale"),
        *labels_of(keys, t),
    ]
    return Tabulation(caption, headings, rows, style="wide marked")


def averages(evaluation: Evaluation, keys: list[str], t: Language) -> Tabulation:
    row = Row(t("outcomes.averages"), [estimate_cell(key, evaluation.metrics[key], t) for key in keys])
    return Tabulation(t("summary.caption"), ["", *labels_of(keys, t)], [row], style="wide dense")


def commonest_confusions(analysis: Analysis, t: Language) -> str:
    confusions = analysis.counted.confusions[:COMMONEST_CONFUSIONS]
    told = [
        Note("classes.taken-for", {"truth": truth, "said": said, "cases": cases}) for truth, said, cases in confusions
    ]
    return t("classes.commonest", confusions=told) if told else ""


def outcomes(analysis: Analysis, t: Language) -> list[Block]:
    evaluation = analysis.evaluation
    names = evaluation.weakest_first[:MOST_OUTCOMES]
    keys = [key for key in DETAIL_COLUMNS if any(key in own for own in evaluation.per_class.values())]
    rows = []
    for name in names:
        position = analysis.outcomes[name].cut.position
        cells = [estimate_cell(key, evaluation.per_class[name].get(key), t) for key in keys]
        rows.append(
            Row(
                name,
                [Cell(t.count(evaluation.cases[name])), Cell("–" if position is None else t.exact(position)), *cells],
            )
        )
    headings = [t("outcomes.heading"), t("outcomes.cases"), t("axis.threshold"), *labels_of(keys, t)]
    note = (
        t("outcomes.more", shown=len(names), total=len(evaluation.cases)) if len(names) < len(evaluation.cases) else ""
    )
    return [
        Intro(t("outcomes.intro")),
        Tabulation(t("caption.outcomes"), headings, rows, note, "wide dense"),
    ]


def fairness(analysis: Analysis, column: str, named: dict[str, Evaluation], t: Language) -> list[Block]:
    spreads = [analysis.fairness[column][key] for key in FAIRNESS]
    shown = named if len(named) <= MOST_FAIRNESS_ROWS else {}
    rows = [Row(name, [estimate_cell(key, own.metrics[key], t) for key in FAIRNESS]) for name, own in shown.items()]
    gaps = [difference_cell(key, own.gap.value, own.gap.low, own.gap.high, t) for key, own in zip(FAIRNESS, spreads)]
    rows.append(Row(t("fairness.gap"), gaps, is_leading=True))
    rows.append(Row(t("fairness.ratio"), [ratio_cell(own.ratio, t) for own in spreads], is_leading=True))
    headings = [t("table.group"), t("fairness.selection"), *labels_of(FAIRNESS[1:], t)]
    told = " ".join(t.say(note, "fairness") for note in (Note("intro"), *narrative.on_fairness(analysis, column)))
    return [Intro(told), Tabulation(t("fairness.caption", column=column), headings, rows)]


def segments(analysis: Analysis, t: Language) -> list[Block]:
    if not analysis.segments:
        return [Paragraph(t("segments.none", columns=analysis.explored))]
    rows = []
    for each in analysis.segments:
        where = t.listing([t("segments.is", column=column, values=values) for column, values in each.where.items()])
        cells = [Cell(t.count(each.evaluation.rows.used)), Cell(t.metric_name(each.metric, "label"))]
        cells += [estimate_cell(each.metric, each.evaluation.metrics[each.metric], t), Cell(t.percent(each.elsewhere))]
        rows.append(Row(where, [*cells, Cell(t.percent(each.share_of_errors))]))
    headings = [
        t("segments.where"),
        t("table.cases"),
        t("table.metric"),
        *(t(f"segments.{name}") for name in ("inside", "elsewhere", "errors")),
    ]
    table = Tabulation(t("section.segments"), headings, rows, t("segments.caution"))
    return [Intro(t("segments.intro", columns=analysis.explored)), table]


def budgets(analysis: Analysis, t: Language) -> list[Block]:
    blocks: list[Block] = []
    if (bill := analysis.bill) and (cost := analysis.evaluation.metrics.get("cost")):
        rows = [Row(t("costs.as-reported"), [estimate_cell("cost", cost, t)], is_leading=True)]
        totals = {t("costs.none"): bill.flagging_none, t("costs.all"): bill.flagging_all}
        if bill.cheapest:
            totals[t("costs.cheapest", threshold=bill.cheapest[0])] = bill.cheapest[1]
        rows += [Row(name, [Cell(t.metric_value("cost", total))]) for name, total in totals.items()]
        table = Tabulation(
            t("costs.caption"), [t("costs.choice"), t("metric.cost.label")], rows, style="wide described"
        )
        blocks += [Intro(t("costs.intro")), table]
    if analysis.gains:
        rows = []
        thresholds = t.exact_column([analysis.cut.ruler.turned(gain.threshold) for gain in analysis.gains])
        for gain, threshold in zip(analysis.gains, thresholds):
            texts = [threshold, t.count(gain.flagged), t.count(gain.found)]
            texts += [t.percent(gain.share_found), t.percent(gain.ppv), t.fixed(gain.lift, UNBOUNDED_DIGITS)]
            rows.append(Row(t("gains.top", share=gain.budget), list(map(Cell, texts))))
        headings = [
            t("gains.budget"),
            t("axis.threshold"),
            t("gains.flagged"),
            t("gains.found"),
            *labels_of(["sensitivity", "ppv"], t),
            t("gains.lift"),
        ]
        blocks += [Intro(t("gains.intro")), Tabulation(t("gains.caption"), headings, rows)]
    return blocks
