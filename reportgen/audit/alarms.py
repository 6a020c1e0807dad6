"""What is wrong in a run, what of it is new, and whether it calls for mail."""

from dataclasses import dataclass
from typing import NamedTuple

from ..analysis.evaluation import POPULATION
from ..analysis.points import Alarm
from ..checks.findings import RULES
from ..config.choices import Severity, Step
from ..results import Report
from ..wording import criteria, narrative
from ..wording.language import Language

ERROR, GATE = "error", "gate: "


class Problem(NamedTuple):
    title: str
    since: str


Problems = dict[str, Problem]


@dataclass(frozen=True)
class News:
    """`unjudged` were there before, and this run could not look for them."""

    new: Problems
    continuing: Problems
    resolved: Problems
    unjudged: Problems
    calls_for_mail: bool

    @property
    def open(self) -> Problems:
        return self.unjudged | self.continuing | self.new


def news_of_failure(earlier: list[Problems], day: str, t: Language) -> News:
    previous = next(iter(earlier), {})
    return _news({ERROR: t("mail.error")}, previous, day, unjudged=set(previous), calls_for_mail=True)


def news_of(report: Report, earlier: list[Problems], day: str, t: Language) -> News:
    """`earlier` are the problems of the last few runs, newest first."""
    previous, level = next(iter(earlier), {}), report.settings.confidence
    gates = {GATE + gate.rule: criteria.in_words(gate, t, level) for gate in report.gates}
    titles = {GATE + gate.rule: gates[GATE + gate.rule] for gate in report.gates if not gate.passed}
    alarming = set(titles)
    for finding in report.findings:
        if finding.id in set(Alarm) or finding.severity is Severity.CRITICAL:
            titles[finding.id] = narrative.tell(finding, t).title
            if finding.id not in previous or finding.id in set(Alarm):
                alarming.add(finding.id)
    alarming -= {alarm for alarm in _found_while_they_last(report) if any(alarm in each for each in earlier)}
    unjudged = {key for key in previous if key in RULES and not RULES[key].early} if report.analysis.is_early else set()
    # A gate that holds again is told with today's figure.
    previous = {key: Problem(gates.get(key, each.title), each.since) for key, each in previous.items()}
    return _news(titles, previous, day, unjudged=unjudged, calls_for_mail=bool(alarming))


def _found_while_they_last(report: Report) -> list[Alarm]:
    """Against earlier runs a shift is found once. Against a baseline, or within a file, it is found every time."""
    trend = report.trend
    assert trend
    changes = [trend.score_shift, *(change for key, change in trend.changes.items() if key.name in POPULATION)]
    is_fixed = trend.unit is not Step.RUN or any(change and not change.runs for change in changes)
    return [Alarm.SHIFT] * is_fixed + [Alarm.CUT_OFF] * bool(trend.baseline and trend.baseline.cut)


def _news(titles: dict[str, str], previous: Problems, day: str, *, unjudged: set[str], calls_for_mail: bool) -> News:
    gone = {key: each for key, each in previous.items() if key not in titles}
    return News(
        new={key: Problem(title, day) for key, title in titles.items() if key not in previous},
        continuing={key: Problem(title, previous[key].since) for key, title in titles.items() if key in previous},
        resolved={key: each for key, each in gone.items() if key not in unjudged},
        unjudged={key: each for key, each in gone.items() if key in unjudged},
        calls_for_mail=calls_for_mail,
    )
