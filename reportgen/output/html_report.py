"""The HTML page."""

import re
from functools import partial

from ..figures.canvas import house_style
from ..results import Comparison, Report
from ..wording import criteria
from ..wording.language import Language
from ..wording.verdict import verdict_of
from .comparison_page import ComparisonPage
from .numbering import Numbering
from .report_page import ReportPage
from .templating import fill


def render(result: Report | Comparison, t: Language) -> str:
    page = ReportPage(result, t) if isinstance(result, Report) else ComparisonPage(result, t)
    name = "report.html" if isinstance(result, Report) else "comparison.html"
    numbering = Numbering(t)
    with house_style():
        html = fill(
            name,
            result.settings.templates,
            t,
            page=page,
            numbering=numbering,
            report=result,
            settings=result.settings,
            verdict=verdict_of(result, t),
            gate_detail=partial(criteria.in_words, confidence=result.settings.confidence),
        )
    # A trailing space that just overflows a line makes WeasyPrint break that line after its first word.
    return re.sub(r"\s+</p>", "</p>", numbering.resolved(html))
