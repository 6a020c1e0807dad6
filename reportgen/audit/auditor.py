"""One audit, start to finish. Silence must never look like success, so a failure is mailed too."""

from collections.abc import Iterator
from dataclasses import replace
from email.message import EmailMessage
from itertools import count
from pathlib import Path

from ..analysis.points import Alarm
from ..analysis.trend import RECENT
from ..batch import Outcome, deliver, guarded, on_record
from ..checks.status import Status
from ..config.days import now
from ..config.settings import Settings
from ..errors import InputError, ReportgenError
from ..notes import Note
from ..output.document import Document
from ..output.files import remove_abandoned, write_whole
from ..pipeline import baseline_of, make_report
from ..reading.loading import each_of
from ..remote.gathering import gathered
from ..wording.language import Language
from . import delivery, message, overview
from .alarms import news_of, news_of_failure
from .audit_file import Audit
from .history import History, Run, label_of, opened
from .locating import locate
from .series import Series


def expanded_audits(audits: list[Audit]) -> Iterator[Audit]:
    """With `each`, every value is an audit with a history of its own."""
    for audit in audits:
        if not audit.settings.each:
            yield audit
            continue
        try:
            located = locate(audit.input, audit.settings)
            with gathered([located.input], located.settings, whole_folders=True) as ((source,), settings):
                parts = each_of(source, settings)
        except ReportgenError:
            yield audit  # its run meets the same error, and mails it
        else:
            for part in parts:
                own = replace(audit.settings, each=(), where=part.settings.where)
                yield replace(audit, name=f"{audit.name} {part.name}", settings=own)


def run(audit: Audit, *, dry_run: bool = False) -> Outcome:
    outcome = Outcome(audit.name)
    if audit.settings.as_of and not dry_run:
        audit = replace(audit, email=None)
    try:
        with opened(audit.history, copy=dry_run) as history:
            with history.transaction():
                stem = _stem(audit, dry_run)
                outcome, record, mail = _Attempt(audit, history, stem).attempt()
                history.record(record)
                if mail:
                    history.owe(audit.name, mail.as_bytes())
            if dry_run:
                return _with_draft(outcome, mail, audit.destination.output / f"{stem}.eml")
            problems = (
                delivery.send_owed(history, audit.name, audit.email, language=_language(audit.settings))
                if audit.email
                else []
            )
            problems += _write_index(audit, history)
    except ReportgenError as error:
        # With no history there is no outbox, so this one goes straight out.
        problems = [error.note]
        on_record(Outcome.failure(audit.name, error), _stem(audit, dry_run), audit.destination, [])
        if audit.email and not dry_run:
            notice = message.about_failure(audit, _language(audit.settings), error)
            problems += delivery.send(
                notice.as_bytes(), audit.email, set(), language=_language(audit.settings)
            ).problems
    if not problems:
        return outcome
    failure = ReportgenError("several", problems=problems).within(audit.name)
    return replace(outcome, exit_code=failure.exit_code, errors=(*outcome.errors, failure))


class _Attempt:
    def __init__(self, audit: Audit, history: History, stem: str) -> None:
        self.audit, self.history, self.stem = audit, history, stem
        self.record = Run(audit.name, now().isoformat(), Status.ERROR, "", [], audit.settings.today)
        self.earlier = history.problems(audit.name, self.record.day, RECENT)
        self.mail: EmailMessage | None = None

    def attempt(self) -> tuple[Outcome, Run, EmailMessage | None]:
        audit, blank = self.audit, self.record
        outcome = replace(guarded(audit.name, self._report), name=audit.name)
        on_record(outcome, self.stem, audit.destination, [])
        if outcome.status is not Status.ERROR:
            files = [path.name for path in outcome.paths]
            return (
                outcome,
                replace(self.record, status=outcome.status, headline=outcome.headline, files=files),
                self.mail,
            )
        (error,), t = outcome.errors, _language(audit.settings)
        news = news_of_failure(self.earlier, str(blank.day), t)
        mail = message.about_failure(audit, t, error, news) if audit.email else None
        return outcome, replace(blank, headline=outcome.public_headline(audit.settings.lang), problems=news.open), mail

    def _report(self) -> Outcome:
        audit = self.audit
        located = locate(audit.input, replace(audit.settings, title=audit.settings.title or audit.name))
        label = str(self.record.day) if audit.settings.as_of else label_of(self.record.created)
        with gathered([located.input], located.settings, whole_folders=True) as ((source,), settings):
            series = Series(baseline_of(settings), kept=self.history.points(audit.name), located=located, label=label)
            report = make_report(source, settings, series)
            document = Document(report)
            outcome = deliver(document, self.stem, audit.destination, source.files)
        news = news_of(report, self.earlier, str(self.record.day), document.language)
        raised = frozenset(Alarm).intersection(finding.id for finding in report.findings)
        self.record = replace(
            self.record,
            input_sha256=series.input_sha256,
            answers_sha256=series.answers_sha256,
            point=series.to_keep and replace(series.to_keep, raised=raised),
            replaces=series.replaces,
            problems=news.open,
        )
        if audit.email and (outcome.exit_code or news.calls_for_mail or audit.email.when == "always"):
            self.mail = message.about_report(audit, document, self.stem, news)
        return outcome


def _stem(audit: Audit, dry_run: bool) -> str:
    """A name that no earlier run has used, even within the same second."""
    if dry_run:
        return f"{audit.slug}-dry-run"
    stem, folder = f"{audit.slug}-{now():%Y%m%d-%H%M%S}", audit.destination.output
    taken = {path.name.partition(".")[0] for path in folder.glob(f"{stem}*")}
    return next(
        each for each in (f"{stem}-{number}" if number > 1 else stem for number in count(1)) if each not in taken
    )


def _language(settings: Settings) -> Language:
    try:
        return Language.of(settings)
    except InputError:
        return Language.of(Settings())


def _with_draft(outcome: Outcome, mail: EmailMessage | None, path: Path) -> Outcome:
    if mail is None:
        return outcome
    write_whole({path: mail.as_bytes()})
    return replace(outcome, paths=[*outcome.paths, path])


def _write_index(audit: Audit, history: History) -> list[Note]:
    try:
        with history.transaction():
            remove_abandoned(audit.destination.output)
            overview.write(audit.destination.output, history, audit.settings)
    except ReportgenError as error:
        return [] if isinstance(error, InputError) else [error.note]
    return []
