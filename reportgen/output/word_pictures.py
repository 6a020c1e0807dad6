"""Images in Word, as PNG: every version of Word and LibreOffice draws that alike."""

import io
import logging

from docx.image.exceptions import InvalidImageStreamError, UnexpectedEndOfFileError, UnrecognizedImageError
from docx.shape import InlineShape
from docx.shared import Emu, Mm, Pt
from docx.text.paragraph import Paragraph
from lxml.html import HtmlElement

from ..figures.canvas import Key
from ..figures.raster import POINTS_PER_INCH, PRINT_DPI, rasterise
from ..figures.standalone import complete
from ..wording.direction import without_isolates
from ..wording.language import Language, printable
from .page_tree import SVG_ADDRESS, embedded

LOGO_BOX, TALLEST = (Mm(60).pt, Mm(24).pt), Mm(200).pt
_UNREADABLE = (ValueError, UnrecognizedImageError, InvalidImageStreamError, UnexpectedEndOfFileError)


def add_drawing(paragraph: Paragraph, image: HtmlElement, legend: list[Key], width: float) -> None:
    """The legend is part of the picture, so that it goes wherever an editor moves that."""
    picture = complete(embedded(image), legend)
    width = min(width, TALLEST * picture.width / picture.height)
    png = rasterise(picture.svg, width, "white")
    labels = "; ".join(key.label for key in legend)
    shape = paragraph.add_run().add_picture(io.BytesIO(png), Pt(width))
    # Without these LibreOffice adds a margin, which pushes the picture out of its cell.
    shape._inline.attrib.update({"distL": "0", "distR": "0"})
    _describe(shape, f"{image.get('alt', '')} {labels}")


def add_image(paragraph: Paragraph, image: HtmlElement, width: float, t: Language) -> None:
    """At its own size, if that fits. As in a browser, one that cannot be read gives way to its alt text."""
    description, is_svg = printable(image.get("alt", "")), image.get("src", "").startswith(SVG_ADDRESS)
    try:
        content = rasterise(embedded(image)) if is_svg else embedded(image)
        shape = paragraph.add_run().add_picture(io.BytesIO(content))
    except _UNREADABLE:
        logging.getLogger("reportgen").warning(t("terminal.unreadable-image", description=description))
        paragraph.add_run(description)
        return
    widest, tallest = LOGO_BOX if "logo" in image.classes else (width, TALLEST)
    # resvg declares no resolution, so python-docx has taken each pixel for a point.
    natural = POINTS_PER_INCH / PRINT_DPI if is_svg else 1
    scale = min(natural, widest / shape.width.pt, tallest / shape.height.pt)
    shape.width, shape.height = Emu(round(shape.width * scale)), Emu(round(shape.height * scale))
    _describe(shape, description)


def _describe(shape: InlineShape, description: str) -> None:
    shape._inline.docPr.set("descr", without_isolates(printable(description)).strip())
