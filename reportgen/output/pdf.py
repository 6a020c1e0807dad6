"""HTML → PDF/A-3, with the JSON report attached. WeasyPrint is slow to load, so it can do that in a second process."""

import contextlib
import gc
import io
import logging
import re
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextvars import ContextVar
from datetime import datetime
from functools import cache
from typing import Any

from ..errors import InputError, ReportgenError
from ..runtime.cores import processes

# WeasyPrint's own level, 9, takes five times as long over a long JSON report, to make it a sixth smaller.
ATTACHMENT_COMPRESSION = 3
_printer: ContextVar[ProcessPoolExecutor | None] = ContextVar("printer", default=None)


@contextlib.contextmanager
def loading_in_background() -> Iterator[None]:
    with processes(1) as printer:
        printer.submit(_warm_up)
        token = _printer.set(printer)
        try:
            yield
        finally:
            _printer.reset(token)


def render(html: str, attached: dict[str, bytes], created: datetime) -> bytes:
    printer, given = _printer.get(), (html, attached, created)
    pdf, warnings = printer.submit(_print, *given).result() if printer else _print(*given)
    for warning in warnings:
        logging.getLogger("reportgen").warning("PDF: %s", warning)
    return pdf


@cache
def _weasyprint() -> tuple[Any, Any]:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # where it prints its own advice
            import weasyprint.text.fonts
    except (OSError, ImportError):
        raise ReportgenError("needs-pango") from None
    return weasyprint, weasyprint.text.fonts.FontConfiguration()


def _warm_up() -> None:
    _print(
        '<html lang="en"><title>.</title><p style="font-family: Liberation Sans, Arial, sans-serif">a <b>b</b>',
        {"empty.json": b"{}"},
        datetime(2000, 1, 1),
    )
    gc.freeze()


def _print(html: str, attached: dict[str, bytes], created: datetime) -> tuple[bytes, list[str]]:
    weasyprint, fonts = _weasyprint()
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    attachments = [
        weasyprint.Attachment(
            file_obj=io.BytesIO(data), name=name, created=created, modified=created, relationship="Data"
        )
        for name, data in attached.items()
    ]
    options = {"pdf_variant": "pdf/a-3a", "pdf_tags": True, "attachments": attachments}
    # Rules for screens use queries and properties that print has no need of, and would log.
    html = re.sub(r'<style media="screen">.*?</style>', "", html, flags=re.DOTALL)
    try:
        with _logged() as warnings:
            for squeeze in ("", "tight", "tighter", "tightest"):
                document = weasyprint.HTML(
                    string=html.replace("<body>", f'<body class="{squeeze}">', 1), url_fetcher=fetcher
                ).render(fonts, **options)
                if not any(
                    "summary" in page.anchors and "summary-end" not in page.anchors for page in document.pages[:3]
                ):
                    break
            return document.write_pdf(finisher=_pack_attachments, **options), _advice(warnings)
    except weasyprint.urls.FatalURLFetchingError as error:
        raise InputError("fetches-nothing", reason=str(error)) from None


def _pack_attachments(_: Any, pdf: Any) -> None:
    for each in pdf.objects:
        if getattr(each, "extra", {}).get("Type") == "/EmbeddedFile":
            each.stream, each.compress = [zlib.compress(b"".join(each.stream), ATTACHMENT_COMPRESSION)], False
            each.extra["Filter"] = "/FlateDecode"


@contextlib.contextmanager
def _logged() -> Iterator[list[str]]:
    messages: list[str] = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: messages.append(record.getMessage())  # type: ignore[method-assign]
    logging.getLogger("weasyprint").addHandler(handler)
    try:
        yield messages
    finally:
        logging.getLogger("weasyprint").removeHandler(handler)


def _advice(warnings: list[str]) -> list[str]:
    no_font = "no installed font has some of the labels' characters. Install one that does, such as fonts-noto."
    return list(dict.fromkeys(no_font if ".notdef" in warning else warning for warning in warnings))
