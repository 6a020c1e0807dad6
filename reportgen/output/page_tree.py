"""The rendered page read back, so that other formats show what it shows, whichever templates made it."""

import re
from urllib.request import urlopen

from lxml import html
from lxml.html import HtmlElement

from ..errors import InputError
from ..figures.canvas import DRAWING_MARK, INK, Key
from ..wording.language import printable

# "Figure 3." or "Tabla 12.", in any language.
NUMBERED = re.compile(r"(?P<kind>[^\W\d]+)\s(?P<number>\d+)(?=[.:])")
SVG_ADDRESS = "data:image/svg+xml"
_COLOUR = re.compile(r"color:\s*(#[0-9a-fA-F]{6})")
_SPACES = re.compile(r"[ \t\r\n]+")


def parse(page: str) -> HtmlElement:
    # Without `huge_tree`, a long embedded image is silently cut off.
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    tree = html.document_fromstring(page.encode(), parser)
    for node in tree.iter():
        node.text, node.tail = printable(node.text or ""), printable(node.tail or "")
    return tree


def collapsed(text: str) -> str:
    """White space as a browser shows it. A no-break space stays."""
    return _SPACES.sub(" ", text)


def text_of(node: HtmlElement) -> str:
    return collapsed(node.text_content()).strip()


def text_in(node: HtmlElement, name: str) -> str:
    """The text of the first element of that class, if there is one."""
    return next(map(text_of, node.find_class(name)), "")


def embedded(image: HtmlElement) -> bytes:
    address = image.get("src", "")
    if not address.startswith("data:"):
        raise InputError("fetches-nothing", reason=address)
    with urlopen(address) as content:
        return content.read()


def drawing_in(figure: HtmlElement) -> HtmlElement | None:
    """The image, if it is a drawing of ours. A user's template may hold a photograph, or SVG of any shape."""
    for image in figure.iter("img"):
        if image.get("src", "").startswith(SVG_ADDRESS) and DRAWING_MARK.encode() in embedded(image):
            return image
    return None


def legend_of(figure: HtmlElement) -> list[Key]:
    keys = []
    for swatch in figure.find_class("key"):
        colour = _COLOUR.search(swatch.get("style", ""))
        style = next((name for name in swatch.classes if name != "key"), "solid")
        keys.append(Key(text_of(swatch) or " ".join(swatch.tail.split()), colour[1] if colour else INK, style))
    return keys
