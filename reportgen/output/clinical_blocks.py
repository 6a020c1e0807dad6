"""The sections of a clinical study: criteria, participants, centres, readers and result bands."""

from ..analysis.clinical import Zone
from ..analysis.evaluation import Evaluation
from ..analysis.model import Analysis
from ..analysis.participants import Amounts
from ..checks.gates import GateResult
from ..config.choices import Direction
from ..figures import study_plots
from ..predictions import NOT_HELD_OUT
from ..stats.pooling import Pooled
from ..wording import criteria
from ..wording.language import Language
from .blocks import Block, Cell, Figures, Intro, Row, Tabulation, estimate_cell, labels_of

CENTRE_COLUMNS = ("auc", "observed_expected", "calibration_slope")
MOST_CENTRES, MOST_VALUES = 100, 25
# The significant digits of a median or a quartile.
DIGITS = 4


def criteria_table(gates: list[GateResult], t: Language, confidence: float) -> Tabulation:
    headings = [t(f"criteria.{name}") for name in ("endpoint", "goal", "estimate")]
    headings += [t("table.interval", confidence=t.level(confidence)), t("criteria.result")]
    return Tabulation(
        t("criteria.caption"), headings, [_criterion(gate, t, confidence) for gate in gates], style="criteria"
    )


def _criterion(result: GateResult, t: Language, confidence: float) -> Row:
    verdict = Cell(t("gate.passed" if result.passed else "gate.failed"), tag="met" if result.passed else "critical")
    gate, estimate = result.gate, result.estimate
    if gate is None:
        return Row(criteria.in_words(result, t, confidence), [Cell(), Cell(), Cell(), verdict])
    figures = Cell()
    if estimate and estimate.value is not None:
        figures = Cell(criteria.figure(gate, estimate.value, t))
    if (
        estimate
        and estimate.value is not None
        and estimate.low is not None
        and estimate.high not in (None, estimate.low)
    ):
        ends = (criteria.figure(gate, end, t, with_unit=False) for end in (estimate.low, estimate.high or 0))
        figures = Cell(figures.text, t("format.range", **dict(zip(("low", "high"), ends))))
    cells = [Cell(criteria.aim(gate, t)), Cell(figures.text), Cell(figures.small or "–"), verdict]
    return Row(criteria.endpoint(result, t), cells, " ".join(criteria.remarks(result, t, with_finding=True)))


def participants(analysis: Analysis, t: Language, least: int) -> list[Block]:
    found = analysis.participants
    assert found
    labels = [*(label for label in found.totals if label is not None), None]
    rows = [Row(t("participants.number"), [Cell(t.count(found.totals[label])) for label in labels])]
    for column in found.columns:
        if amounts := found.amounts.get(column):
            rows.append(
                Row(t("participants.median", column=column), [_quartiles(amounts[label], t) for label in labels])
            )
            if amounts[None].missing:
                missing = [_share(amounts[label].missing, found.totals[label], t) for label in labels]
                rows.append(Row(t("participants.missing", column=column), missing))
            continue
        counts = found.counts[column]
        commonest = sorted(counts[None], key=counts[None].__getitem__, reverse=True)[:MOST_VALUES]
        rows.append(Row(column if len(commonest) == len(counts[None]) else t("participants.commonest", column=column)))
        for value in (value for value in counts[None] if value in commonest):
            name = t("group.with-others", group=t.group(value)) if value in found.hosts[column] else t.group(value)
            rows.append(Row(name, [_share(counts[label][value], found.totals[label], t) for label in labels]))
    headings = [t("participants.all") if label is None else t("flow.truly", label=label) for label in labels]
    note = t("participants.masked", least=least) + ("" if labels[1:] else " " + t("participants.together"))
    table = Tabulation(t("participants.caption"), [t("participants.heading"), *headings], rows, note, "wide described")
    return [Intro(t("participants.intro-subjects" if analysis.subjects else "participants.intro")), table]


def _quartiles(amounts: Amounts, t: Language) -> Cell:
    if amounts.quartiles is None:
        return Cell()
    low, median, high = (t.plain(float(f"{value:.{DIGITS}g}")) for value in amounts.quartiles)
    return Cell(f"{median} ({t('format.range', low=low, high=high)})")


def _share(cases: int, total: int, t: Language) -> Cell:
    return Cell(f"{t.count(cases)} ({t.percent(cases / total if total else 0)})")


def centres(analysis: Analysis, named: dict[str, Evaluation], t: Language) -> list[Block]:
    known = analysis.evaluation.metrics
    keys = [*(key for key in CENTRE_COLUMNS if key in known), *analysis.task.rates]
    largest = sorted(named, key=lambda name: -named[name].rows.used)[:MOST_CENTRES]
    rows = [
        Row(name, [*_sizes(own, t), *(estimate_cell(key, own.metrics.get(key), t) for key in keys)])
        for name, own in named.items()
        if name in largest
    ]
    pooled = [analysis.pooled.get(key) for key in keys]
    if analysis.pooled:
        rows.append(
            Row(
                t("centres.pooled"), [Cell(""), Cell(""), *map(_pooled, keys, pooled, [t] * len(keys))], is_leading=True
            )
        )
        rows.append(Row(t("centres.new"), [Cell(""), Cell(""), *map(_prediction, keys, pooled, [t] * len(keys))]))
    headings = [t("centres.centre"), t("table.cases"), t("flow.left-out"), *labels_of(keys, t)]
    note = t("methods.centres-caution") if analysis.pooled else t("centres.not-pooled")
    drawings = [study_plots.centres(named, key, analysis.pooled.get(key), t) for key in keys]
    table = Tabulation(t("centres.caption"), headings, rows, note, "wide dense")
    return [Intro(t("centres.intro")), table, Figures(list(filter(None, drawings)))]


def _sizes(own: Evaluation, t: Language) -> list[Cell]:
    positives = t("table.positives", cases=own.cases[own.task.positive]) if own.task.positive is not None else ""
    left_out = sum(own.rows.excluded.values()) - own.rows.left_out(NOT_HELD_OUT)
    return [Cell(t.count(own.rows.used), positives), Cell(t.count(left_out))]


def _pooled(key: str, pooled: Pooled | None, t: Language) -> Cell:
    return Cell(t.metric_value(key, pooled.value), t.span(key, pooled.low, pooled.high)) if pooled else Cell()


def _prediction(key: str, pooled: Pooled | None, t: Language) -> Cell:
    return Cell("", t.span(key, pooled.prediction_low, pooled.prediction_high)) if pooled else Cell()


def readers(arms: dict[str, Analysis], t: Language) -> list[Block]:
    """With two arms, each reader's change too."""
    first = next(iter(arms.values()))
    assert first.reader_study
    keys = [key for key in ("auc", *first.task.rates) if key in first.evaluation.metrics]
    is_crossed = not any(arm.has_fixed_readers for arm in arms.values())
    blocks: list[Block] = [Intro(t("readers.intro" if is_crossed else "readers.intro-uncrossed"))]
    by_arm = {name: arm.reader_study.evaluations if arm.reader_study else {} for name, arm in arms.items()}
    names = list(dict.fromkeys(reader for own in by_arm.values() for reader in own))
    tables = [[key] for key in keys] if len(arms) > 1 else [keys]
    for shown in tables:
        lines = {reader: [own.get(reader) for own in by_arm.values()] for reader in names}
        rows = [_reader(reader, own, shown, t) for reader, own in lines.items()]
        if is_crossed:
            rows.append(_reader(t("readers.mean"), [arm.evaluation for arm in arms.values()], shown, t, is_mean=True))
        headings = [*arms, *[t("comparison.difference")] * (len(arms) == 2)] if len(arms) > 1 else labels_of(shown, t)
        caption = t("readers.caption-of", metric=shown[0]) if len(arms) > 1 else t("readers.caption")
        blocks.append(Tabulation(caption, [t("readers.reader"), *headings], rows))
    curves = {
        name: arm.reader_study.curves for name, arm in arms.items() if arm.reader_study and arm.reader_study.curves
    }
    return [*blocks, Figures(study_plots.readers(curves, t))]


def _reader(name: str, arms: list[Evaluation | None], keys: list[str], t: Language, *, is_mean: bool = False) -> Row:
    cells = [estimate_cell(key, arm.metrics.get(key) if arm else None, t) for arm in arms for key in keys]
    if len(arms) == 2:
        before, after = (arm.value(keys[0]) if arm else None for arm in arms)
        cells.append(Cell() if before is None or after is None else Cell(t.difference(keys[0], after - before)))
    return Row(name, cells, is_leading=is_mean)


def zones(analysis: Analysis, t: Language) -> list[Block]:
    stated = analysis.stated_prevalence
    rows = [
        Row(
            _band(zone, analysis, t),
            [
                *(Cell(t.count(cases)) for cases in zone.cases.values()),
                estimate_cell("positive_rate", zone.share, t),
                estimate_cell("lr_positive", zone.likelihood_ratio, t),
                *(estimate_cell("ppv", each, t) for each in (zone.after, zone.adjusted_after) if each),
            ],
        )
        for zone in analysis.zones
    ]
    headings = [t("zones.band"), *(t("flow.truly", label=label) for label in analysis.classes)]
    headings += [t("zones.share"), t("zones.ratio"), t("prevalence.probability", label=analysis.positive)]
    headings += [t("zones.at-stated", stated=stated)] if stated else []
    return [Intro(t("zones.intro")), Tabulation(t("zones.caption"), headings, rows)]


def _band(zone: Zone, analysis: Analysis, t: Language) -> str:
    ruler = analysis.cut.ruler
    shape = {(False, True): "lowest", (True, False): "highest"}.get(
        (zone.low is not None, zone.high is not None), "between"
    )
    side = "higher" if ruler.direction is Direction.HIGHER else "lower"
    return t(f"zones.{side}.{shape}", low=zone.low, high=zone.high, unit=f"\u00a0{ruler.unit}" if ruler.unit else "")
