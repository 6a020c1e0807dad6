"""What the report's template is given: the sections that it calls for, their figures and their rows."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from ..analysis.evaluation import POPULATION, Estimates, Evaluation
from ..analysis.model import Need
from ..analysis.parts import FOLD, Gap
from ..analysis.points import Alarm
from ..analysis.sweeps import Pair
from ..checks.findings.variation import is_real
from ..checks.gates import GateResult
from ..config.choices import Scale
from ..figures import heatmap, interval_plots, score_plots, study_plots
from ..figures.canvas import Drawing
from ..figures.icon_array import icon_array
from ..figures.plot import USUAL_HEIGHT
from ..notes import Note
from ..results import Report
from ..stats.metrics import MetricKey
from ..wording import course, criteria, narrative
from ..wording.course import Progress
from ..wording.language import Language
from ..wording.verdict import verdict_of
from . import clinical_blocks, failure_blocks, room
from .blocks import Block, Tabulation, fraction_of
from .metric_groups import by_question
from .page import DOSSIER_END, Page

MOST_CLASS_ROWS, MOST_GROUP_ROWS, MOST_CONFUSIONS, MOST_PAIRS = 50, 100, 8, 15
# Page one has room for this many gates, and says less of each finding as they grow in number.
GATES_ON_PAGE_ONE = 3
# In points, of two plots on page one.
PAIR_HEIGHT = 148
FINDINGS_TOLD_WHOLE, FINDINGS_WITH_EVIDENCE = 2, 4
EARLY_SECTIONS = ("summary", "trend", "findings", "provenance")
REMEDIES = ("threshold", "weights", "ensembles", "oversampling", "undersampling")
THRESHOLD_COLUMNS = ("sensitivity", "specificity", "ppv", "npv")
CALIBRATION_COLUMNS = ("average_precision", "calibration_slope", "calibration_intercept", "observed_expected")


def methods_used(tables: list[Estimates]) -> dict[str, list[str]]:
    used: dict[str, dict[str, None]] = {}
    for key, estimate in (entry for table in tables for entry in table.items()):
        if estimate.method:
            used.setdefault(estimate.method, {})[key] = None
    return {method: list(keys) for method, keys in used.items()}


def only(keys: Iterable[str], table: Estimates) -> Estimates:
    return {key: table[key] for key in keys if key in table}


@dataclass(frozen=True)
class Mention:
    """How a finding is shared between page one and the findings in full, so that neither repeats the other."""

    told: narrative.Told
    with_evidence: bool

    @property
    def untold(self) -> str:
        """The evidence that page one leaves for the findings in full."""
        shown = self.told.brief if self.with_evidence else ""
        return " ".join(sentence for sentence in re.split(r"(?<=\.) ", self.told.seen) if sentence not in shown)

    def on_page_one(self, *, is_whole: bool) -> list[str]:
        """Its paragraphs there, to judge their length."""
        told = self.told
        if is_whole:
            return [f"{each.severity} {each.title} {each.message} {each.id}" for each in (told, *told.related)]
        lead = f"{told.severity} {told.title} {told.brief if self.with_evidence else ''}"
        return [lead, *(f"{each.severity} {each.title}" for each in told.related)]


@dataclass
class ReportPage(Page):
    report: Report
    t: Language

    def __post_init__(self) -> None:
        self.analysis, self.evaluation = self.report.analysis, self.report.analysis.evaluation
        self.binary = self.analysis.positive is not None
        self.findings = narrative.grouped_findings(self.report, self.t)
        self.headline = narrative.headline_metrics(self.report)
        self.pair = narrative.precision_and_recall(self.report)
        self.key_metrics = self.evaluation.key_metrics
        self.leading_rates = self.key_metrics[:2]
        self.label_metrics = [key for key in self.key_metrics if key != "auc"]
        self.remedies, self.threshold_columns = REMEDIES, THRESHOLD_COLUMNS
        self.on_risks = [self.t(note.key, **note.values) for note in narrative.on_risks(self.report)]
        self.subgroups = {name: own for name, own in self.analysis.subgroups.items() if name != self.analysis.centre}

    @property
    def result(self) -> Report:
        return self.report

    @property
    def usual_title(self) -> str:
        return "page.title"

    @property
    def methods_cited(self) -> Iterable[str]:
        return [*self.methods, *self.all_metrics]

    @property
    def builders(self) -> dict[str, Callable[[], list[Block]]]:
        analysis, t, centre = self.analysis, self.t, self.analysis.centre or ""
        return {
            "participants": lambda: clinical_blocks.participants(analysis, t, self.report.settings.min_group),
            "centres": lambda: clinical_blocks.centres(analysis, self.named(analysis.subgroups[centre], centre), t),
            "readers": lambda: clinical_blocks.readers({self.report.name: analysis}, t),
            "zones": lambda: clinical_blocks.zones(analysis, t),
            "outcomes": lambda: failure_blocks.outcomes(analysis, t),
            "segments": lambda: failure_blocks.segments(analysis, t),
            "budgets": lambda: failure_blocks.budgets(analysis, t),
        }

    @cached_property
    def weakest(self) -> Tabulation | None:
        """In place of the matrix, where that would be too large to read on page one."""
        is_large = self.analysis.outcomes or heatmap.is_large(self.analysis)
        return failure_blocks.weakest(self.analysis, self.t) if is_large else None

    @property
    def averages(self) -> Tabulation:
        return failure_blocks.averages(self.evaluation, self.headline, self.t)

    @property
    def commonest_confusions(self) -> str:
        return failure_blocks.commonest_confusions(self.analysis, self.t)

    def fairness(self, column: str) -> list[Block]:
        groups = self.analysis.subgroups[column]
        if column not in self.analysis.fairness or len(groups) < 2:
            return []
        return failure_blocks.fairness(self.analysis, column, self.named(groups, column), self.t)

    def beside(self, key: str) -> str:
        """The last column of page one's table: the counts for a clinical reader, and otherwise a guess's score."""
        if self.report.task.is_clinical or not self.report.task.has_reference:
            return fraction_of(self.analysis.counted.metrics.get(key), self.t)
        return self.t.metric_value(key, self.analysis.baseline[key]) if key in self.analysis.baseline else "–"

    @property
    def frequencies(self) -> Note:
        return narrative.natural_frequencies(self.report)

    @cached_property
    def in_words(self) -> list[str]:
        """Page one's paragraphs on what the result comes to."""
        if self.analysis.outcomes or self.analysis.is_early:
            return []
        return list(filter(None, [self.t.say(self.frequencies, "frequencies"), " ".join(self.on_risks)]))

    @property
    def shows_ids(self) -> bool:
        """Of findings. They serve `--ignore`, and have no place on a page that is signed."""
        return not (self.report.study or self.report.task.is_clinical)

    @property
    def period(self) -> str | None:
        return course.period_in_words(self.report.trend.run if self.report.trend else None, self.t)

    @cached_property
    def progress(self) -> list[Progress]:
        return course.of_report(self.report, self.t)

    @property
    def reference(self) -> str:
        return course.reference_in_words(self.report, self.t)

    @property
    def first_gates(self) -> list[GateResult]:
        return sorted(self.report.gates, key=lambda gate: gate.passed)[:GATES_ON_PAGE_ONE]

    @property
    def has_more_gates(self) -> bool:
        return len(self.report.gates) > GATES_ON_PAGE_ONE and not self.report.study

    @property
    def tells_findings_whole(self) -> bool:
        """On page one, which then leaves nothing for a section of their own."""
        is_brief = all(told.brief == told.seen for told in self.findings)
        has_room = not (self.analysis.outcomes or self.report.study or self.has_more_gates)
        return is_brief and has_room and len(self.report.findings) <= FINDINGS_TOLD_WHOLE

    @property
    def mentions(self) -> list[Mention]:
        return [Mention(told, with_evidence=place < FINDINGS_WITH_EVIDENCE) for place, told in enumerate(self.findings)]

    @property
    def confusions(self) -> list[tuple[str, str, float]]:
        return self.analysis.counted.confusions[:MOST_CONFUSIONS]

    @property
    def pairs(self) -> list[Pair]:
        return self.analysis.pairs[:MOST_PAIRS]

    @property
    def needs(self) -> list[Need]:
        return [need for need in self.analysis.sample_size if need.label in self.class_rows]

    @property
    def calibration_columns(self) -> tuple[str, ...]:
        has_risks = "calibration_slope" in self.evaluation.per_class[self.analysis.majority]
        return CALIBRATION_COLUMNS if has_risks and self.analysis.class_curves else ()

    def clearest_gap(self, column: str) -> Gap | None:
        """Only one that is real, and whose figures may be shown."""
        return min((gap for gap in self._real_gaps(column) if not gap.withheld), key=lambda gap: gap.p, default=None)

    def shows_no_gap(self, column: str) -> bool:
        """Nor is that said beside a sentence that one group is missed or flagged more often."""
        is_unfair = any(own.is_clear for own in self.analysis.fairness.get(column, {}).values())
        is_tested = any(gap.column == column for gap in self.analysis.subgroup_tests)
        return is_tested and not (is_unfair or self._real_gaps(column))

    def _real_gaps(self, column: str) -> list[Gap]:
        return [gap for gap in self.analysis.subgroup_tests if gap.column == column and is_real(gap)]

    def named(self, groups: dict[str, Evaluation], column: str = FOLD) -> dict[str, Evaluation]:
        """Under the names that the page gives them."""
        hosts = self.analysis.masks[column].hosts if column in self.analysis.masks else []
        return {
            self.t("group.with-others", group=self.t.group(name)) if name in hosts else self.t.group(name): group
            for name, group in groups.items()
        }

    @property
    def all_metrics(self) -> Estimates:
        """The shares answered and labelled are worth a row only when something is lacking."""
        return {
            key: estimate
            for key, estimate in narrative.applicable(self.evaluation.metrics).items()
            if not (key in ("answered", "labelled") and estimate.value == 1)
        }

    @property
    def metrics_by_question(self) -> dict[str, Estimates]:
        return by_question(self.all_metrics)

    @cached_property
    def sections(self) -> list[str]:
        report, analysis, dossier = self.report, self.analysis, self.report.study is not None
        wanted = {
            "summary": True,
            "study": dossier,
            "flow": dossier,
            "participants": analysis.participants,
            "trend": report.trend,
            "findings": (self.findings and not self.tells_findings_whole) or self.has_more_gates,
            "zones": analysis.zones,
            "readers": analysis.reader_study and analysis.reader_study.evaluations,
            "centres": analysis.centre,
            "segments": analysis.explored,
            "budgets": analysis.gains or analysis.bill,
            "outcomes": analysis.outcomes,
            "meaning": report.task.has_reference and not (report.task.is_clinical or analysis.outcomes),
            "remedies": narrative.imbalance_hurts(report),
            "metrics": True,
            "classes": not (self.binary or analysis.outcomes),
            "curves": analysis.curves or analysis.class_curves or analysis.by_share_answered,
            "thresholds": len(analysis.operating_points) > 1,
            "prevalence": report.settings.prevalence,
            "indeterminate": analysis.indeterminate,
            "subgroups": self.subgroups,
            "splits": len(analysis.splits) > 1 or analysis.folds or "fold" in analysis.masked,
            "sample_size": analysis.sample_size and not analysis.reader_study,
            "methods": True,
            "provenance": True,
            **dict.fromkeys(DOSSIER_END, dossier),
        }
        order = list(wanted)
        # A risk model's calibration comes early, unless page one has shown it.
        if "calibration_groups" in analysis.curves and len(self.at_a_glance) < len(score_plots.LEADING):
            order.remove("curves")
            order.insert(order.index("findings") + 1, "curves")
        return [name for name in order if wanted[name] and (name in EARLY_SECTIONS or not analysis.is_early)]

    def matrix(self) -> Drawing:
        return heatmap.heatmap(self.analysis, self.t)

    @cached_property
    def at_a_glance(self) -> list[Drawing]:
        """Page one's pictures: as many as the verdict, the gates and the findings leave room for."""
        analysis, t = self.analysis, self.t
        if self.progress or analysis.is_early or analysis.reader_study or analysis.outcomes:
            return []
        most = self._room.most_pictures
        plots = (plot(analysis, t, PAIR_HEIGHT if most > 1 else USUAL_HEIGHT) for plot in score_plots.LEADING)
        drawings = list(islice(filter(None, plots), most))
        if len(drawings) < most and (picture := icon_array(self.report, t)):
            drawings.append(picture)
        return drawings

    @property
    def summary_style(self) -> str:
        """`short` lets the next section follow on, where page one would be half empty."""
        pictures = len(self.at_a_glance)
        styles = {
            "compact": not self._room.allows_larger_type(pictures),
            "short": not (pictures or self.report.study) and self._room.most_pictures == len(score_plots.LEADING),
        }
        return " ".join(style for style, applies in styles.items() if applies)

    @cached_property
    def _room(self) -> room.Room:
        report, t, verdict = self.report, self.t, verdict_of(self.report, self.t)
        taken = room.verdict_lines(verdict.headline, verdict.sentences)
        if self.criteria:
            taken += room.table_lines(self.criteria)
        else:
            taken += room.lines_of(criteria.in_words(gate, t) for gate in self.first_gates) + self.has_more_gates
        if self.analysis.outcomes and self.weakest:
            taken += room.table_lines(self.weakest) + room.table_lines(self.averages)
        elif not self.analysis.is_early:
            taken += room.lead_lines([self.evaluation.metrics[key] for key in self.headline])
        text = list(self.in_words)
        for mention in self.mentions:
            text += mention.on_page_one(is_whole=self.tells_findings_whole)
        text += [t(f"indeterminate.{way}") for way in self.analysis.indeterminate or ()]
        taken += room.TABLE_HEAD_LINES + room.PLAIN_ROW_LINES * len(self.progress) if self.progress else 0
        return room.Room(report.settings.paper, taken, text if self.findings else [*text, t("summary.no-criteria")])

    def curves(self) -> list[Drawing]:
        drawings = score_plots.of_model(
            self.analysis,
            self.t,
            already_shown=len(self.at_a_glance),
            with_decision=bool(
                self.report.settings.threshold or self.report.task.is_clinical or self.analysis.stated_prevalence
            ),
        )
        curve = self.analysis.by_share_answered
        return [*drawings, study_plots.by_share_answered(curve, self.t)] if curve else drawings

    def predictive_values(self) -> Drawing | None:
        return score_plots.predictive_values(self.analysis, self.report.settings.prevalence or 0, self.t)

    def forests(self, groups: dict[str, Evaluation], column: str = "") -> list[Drawing]:
        drawings, by = [], {"column": column or self.t("table.group").lower()}
        for key in self.leading_rates:
            rows: dict[str, Any] = {
                name: (e.value, e.low, e.high)
                for name, group in groups.items()
                if (e := group.metrics.get(key)) and e.value is not None
            }
            if rows:
                drawing = interval_plots.forest(rows, key, self.evaluation.value(key) or 0, self.t)
                drawings.append(replace(drawing, values=drawing.values | by))
        return drawings

    @cached_property
    def trended(self) -> list[MetricKey]:
        assert self.report.trend
        latest = self.report.trend.points[-1].metrics if self.report.trend.points else {}
        alarming = [
            finding.evidence.get("metric")
            for finding in self.report.findings
            if finding.id in (Alarm.DROP, Alarm.SHIFT)
        ]
        return [key for key in latest if key in (*self.key_metrics, *POPULATION, *alarming)]

    def trends(self) -> list[Drawing]:
        assert self.report.trend
        return [drawing for key in self.trended if (drawing := interval_plots.trend(self.report.trend, key, self.t))]

    @cached_property
    def class_columns(self) -> list[str]:
        own = next(iter(self.evaluation.per_class.values()))
        return [key for key in self.report.task.class_columns if key in own]

    @cached_property
    def class_rows(self) -> dict[str, Estimates]:
        """Of very many classes, the weakest."""
        per_class = self.evaluation.per_class
        if len(per_class) <= MOST_CLASS_ROWS:
            return per_class
        weakest = sorted(self.evaluation.present, key=lambda label: per_class[label][self.class_columns[0]].high or 0)
        return {label: per_class[label] for label in weakest[:MOST_CLASS_ROWS]}

    def group_rows(self, groups: dict[str, Evaluation]) -> dict[str, Evaluation]:
        largest = sorted(groups, key=lambda name: -groups[name].rows.used)[:MOST_GROUP_ROWS]
        return {name: group for name, group in groups.items() if name in largest}

    @cached_property
    def cut(self) -> Note:
        cut = self.analysis.cut
        rule = cut.rule and self.t(f"rule.{cut.rule.name}", value=cut.rule.value)
        values: dict[str, object] = {"threshold": cut.position, "rule": rule}
        if cut.position is not None:
            ruler = cut.ruler
            amount = self.t.exact(cut.position) + (f"\u00a0{ruler.unit}" if ruler.unit else "")
            side = self.t(f"cut.side.{ruler.direction}", amount=amount)
            values |= {"side": side, "cut_off": side if cut.scale is Scale.MARKER else amount}
        return Note("implied" if cut.implied else cut.source, values)

    @cached_property
    def methods(self) -> dict[str, list[str]]:
        groups = [
            only(self.key_metrics, group.metrics) for own in self.analysis.subgroups.values() for group in own.values()
        ]
        columns = [*self.class_columns, *self.calibration_columns]
        if self.analysis.outcomes:
            columns += failure_blocks.DETAIL_COLUMNS
        classes = [] if self.binary else [only(columns, own) for own in self.class_rows.values()]
        return methods_used([self.all_metrics, *groups, *classes])
