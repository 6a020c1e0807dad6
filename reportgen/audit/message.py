"""The email: the verdict in the subject, a short text and HTML body, and the PDF."""

from datetime import datetime
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import format_datetime, make_msgid, parseaddr
from typing import Any

from ..checks.findings import RULES
from ..checks.status import Status
from ..config.days import now
from ..errors import ReportgenError
from ..output.brief import brief
from ..output.document import Document
from ..output.templating import fill
from ..results import Report
from ..wording import course
from ..wording.language import Language
from ..wording.verdict import Verdict
from .alarms import News
from .audit_file import Audit

# Seven bits pass through any server.
POLICY = policy.SMTP.clone(cte_type="7bit")


def about_report(audit: Audit, document: Document, stem: str, news: News) -> EmailMessage:
    t, report = document.language, document.result
    assert isinstance(report, Report)
    created = report.provenance.created
    try:
        pdf = document.pdf
    except ReportgenError:
        pdf = None
    closing = t("mail.attached" if pdf else "mail.not-attached", when=t.moment(created))
    over_time = {
        "figure": course.change_in_words(report, t),
        "period": course.period_in_words(report.trend.run if report.trend else None, t),
        "progress": course.of_report(report, t),
        "reference": course.reference_in_words(report, t),
    }
    message = _compose(audit, t, created, brief(report, t) | over_time | {"closing": closing}, news)
    if pdf:
        message.add_attachment(pdf, maintype="application", subtype="pdf", filename=f"{stem}.pdf")
    return message


def about_failure(audit: Audit, t: Language, error: ReportgenError, news: News | None = None) -> EmailMessage:
    cause = Language.nearest_built_in(t.code).public_error(error)
    verdict, created = Verdict(Status.ERROR, t("mail.error"), [t("mail.error-body", cause=cause)]), now()
    closing = t("mail.error-closing", when=t.moment(created))
    nothing: dict[str, Any] = dict.fromkeys(("gates", "figures", "findings", "progress", "figure", "period"), ())
    return _compose(audit, t, created, nothing | {"verdict": verdict, "closing": closing}, news)


def _in_words(news: News | None, t: Language) -> list[tuple[str, str]]:
    if news is None:
        return []
    lines = [(t("mail.new"), each.title) for each in news.new.values()]
    lines += [(t("mail.continuing", day=each.since), each.title) for each in news.continuing.values()]
    lines += [(t("mail.resolved"), each.title) for each in news.resolved.values()]
    return [(state, title.rstrip(".")) for state, title in lines]


def _compose(audit: Audit, t: Language, created: datetime, content: dict[str, Any], news: News | None) -> EmailMessage:
    assert audit.email
    verdict, message = content["verdict"], EmailMessage(POLICY)
    # Where a finding is the reason for the mail, the headline is only the result.
    findings = [each.title for key, each in ((news.new | news.continuing) if news else {}).items() if key in RULES]
    headline = findings[0] if findings and verdict.status is Status.WARNING else verdict.headline
    told = " · ".join(filter(None, [content["figure"], headline]))
    subject = t("mail.subject", status=t(f"status.{verdict.status}"), name=audit.name, headline=told)
    content |= {"news": _in_words(news, t)}
    # The library decodes anything shaped like an encoded word, and one could hold a line break.
    subject = " ".join(subject.split()).replace("=?", "= ?")
    # Folded here, since the message's own folding doubles spaces and leaves empty encoded words beside accents.
    message.set_raw("Subject", Header(subject, header_name="Subject").encode())
    message["From"], message["To"] = audit.email.sender, ", ".join(audit.email.to)
    message["Date"] = format_datetime(created)
    message["Message-ID"] = make_msgid(domain=parseaddr(audit.email.sender)[1].rpartition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    # A fault in the user's templates may be the very failure that this message reports.
    templates = None if verdict.status is Status.ERROR else audit.settings.templates
    text, html = (fill(name, templates, t, **content | {"name": audit.name}) for name in ("mail.txt", "mail.html"))
    message.set_content(text)
    message.add_alternative(html, subtype="html")
    return message
