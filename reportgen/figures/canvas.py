"""A drawing surface measured in points.

Lines, shapes and text go straight to matplotlib's SVG renderer. Its Figure and Axes take long to import and five times
as long to build and draw, and their SVG is slower again to lay out in a PDF.
"""

import base64
import io
import re
import textwrap
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch, Polygon
from matplotlib.path import Path as Outline
from matplotlib.text import Text
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, IdentityTransform

from ..stats import Array
from ..wording.direction import END_ISOLATE, ISOLATE, has_right_to_left, without_isolates
from ..wording.language import printable

INK, MUTED, GRID = "#1b2430", "#5d6875", "#dfe3e8"
# Okabe and Ito's colours, which stay apart under colour blindness. Dashes keep them apart in greyscale.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#1b2430", "#cc79a7", "#e69f00", "#56b4e9", "#7a7a7a")
DASHES: dict[str, Any] = {"solid": "-", "dashed": (0, (4, 2)), "dotted": (0, (1, 1.4))}
FEW_POINTS = 20
# By this, a page's image is later known as one of ours.
DRAWING_MARK = 'id="reportgen-drawing"'
CAPITAL_EMS, LETTER_EMS = 0.74, 0.6
SHORT_KEY_EMS = 24
# It comes with matplotlib, and has Hebrew and Arabic.
FALLBACK_FONT = "DejaVu Sans"
_FONTS = ["Liberation Sans", "Arial", "Helvetica", FALLBACK_FONT]
_SHARE_BEFORE_ANCHOR = {"left": 0, "center": 0.5, "right": 1}
_NEEDLESS_IN_TEXT = re.compile(r'font-family: [^;"]+;? ?| transform="rotate\(-?0 [^"]*"')
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",
    "font.family": "sans-serif",
    "font.sans-serif": _FONTS,
    "text.parse_math": False,
    "text.usetex": False,
    "path.sketch": None,
    "path.effects": [],
}


@dataclass(frozen=True)
class Key:
    """An entry of a legend. Legends are set as page text, where any label wraps and any script has a font."""

    label: str
    colour: str
    style: str = "solid"

    @property
    def unbroken(self) -> str:
        """The label, held on one line if it fits under half a page's figure."""
        return self.label.replace(" ", "\u00a0") if breadth(self.label) <= SHORT_KEY_EMS else self.label


@dataclass(frozen=True)
class Drawing:
    """`name` leads to the figure's title and caption in the wording; `values` fill them."""

    name: str
    address: str
    width: float
    legend: list[Key] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)


def series_key(label: str, index: int) -> Key:
    return Key(label, COLOURS[index % len(COLOURS)], list(DASHES)[index % len(DASHES)])


def fallback_font_files() -> list[str]:
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    return [str(folder / name) for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf")]


@contextmanager
def house_style() -> Iterator[None]:
    # Text stays text in the SVG, so a glyph that matplotlib's own font lacks is drawn by the viewer's.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


class _Words(Text):
    """Placed by their anchor alone, which spares measuring them."""

    def draw(self, renderer: Any) -> None:
        pen, (x, y) = renderer.new_gc(), self.get_position()
        pen.set_foreground(self.get_color())
        font = self.get_fontproperties()
        renderer.draw_text(pen, x, renderer.height - y, self.get_text(), font, self.get_rotation(), mtext=self)

    def outlined(self) -> PathPatch:
        """WeasyPrint sets SVG text letter by letter, from the left and unjoined. Outlines are in order, and joined."""
        font = self.get_fontproperties().copy()
        font.set_family(FALLBACK_FONT)
        outline = TextPath((0, 0), self.get_text(), prop=font)
        before_anchor = outline.vertices[:, 0].max(initial=0) * _SHARE_BEFORE_ANCHOR[self.get_horizontalalignment()]
        move = Affine2D().translate(-before_anchor, 0).rotate_deg(self.get_rotation()).translate(*self.get_position())
        return PathPatch(outline.transformed(move), facecolor=self.get_color(), linewidth=0, zorder=self.zorder)


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._artists: list[Any] = []
        self.legend: list[Key] = []

    def stroke(self, x: Any, y: Any, colour: str, width: float = 0.6, style: str = "solid") -> None:
        """A NaN lifts the pen, so one call can draw many separate strokes."""
        across, up = _corners(np.column_stack([x, y])).round(1).T
        self.add(
            Line2D(
                across,
                up,
                color=colour,
                linewidth=width,
                linestyle=DASHES[style],
                solid_capstyle="butt",
            )
        )

    def segments(self, ends: Sequence[tuple[float, float, float, float]], colour: str, width: float = 0.6) -> None:
        if len(ends):
            x0, y0, x1, y1 = np.transpose(ends)
            gap = np.full(len(ends), np.nan)
            self.stroke(np.column_stack([x0, x1, gap]).ravel(), np.column_stack([y0, y1, gap]).ravel(), colour, width)

    def fill(self, x: Any, y: Any, colour: Any, opacity: float = 1.0) -> None:
        self.add(Polygon(_corners(np.column_stack([x, y])).round(1), facecolor=colour, alpha=opacity, linewidth=0))

    def dots(self, x: Any, y: Any, colour: str, size: float = 4.5, marker: str = "o", *, hollow: bool = False) -> None:
        face = "none" if hollow else colour
        self.add(
            Line2D(
                np.round(np.atleast_1d(x), 1),
                np.round(np.atleast_1d(y), 1),
                linestyle="",
                marker=marker,
                markersize=size,
                color=colour,
                markerfacecolor=face,
                markeredgewidth=0.7,
            )
        )

    def text(
        self,
        x: float,
        y: float,
        lines: str | list[str],
        size: float = 8,
        *,
        align: str = "center",
        colour: str = INK,
        bold: bool = False,
        upright: bool = True,
    ) -> None:
        """Centred on `y`, or on `x` when turned. Each line is anchored alone, so it stays aligned in any font."""
        lines = [lines] if isinstance(lines, str) else lines
        for index, line in enumerate(lines):
            drop = ((index - (len(lines) - 1) / 2) * 1.15 + 0.35) * size
            place = (x, y - drop) if upright else (x + drop, y)
            font, angle = FontProperties(size=size, weight="bold" if bold else "normal"), 0 if upright else 90
            words = _Words(
                *place,
                printable(line),
                color=colour,
                fontproperties=font,
                ha=align,
                rotation=angle,
                rotation_mode="anchor",
            )
            self.add(words.outlined() if has_right_to_left(line) else words)

    def finish(self, name: str, **values: Any) -> Drawing:
        address = "data:image/svg+xml;base64," + base64.b64encode(self.svg().encode()).decode()
        return Drawing(name, address, self.width, self.legend, values)

    def svg(self) -> str:
        file = io.StringIO()
        renderer = RendererSVG(
            self.width, self.height, file, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
        for artist in sorted(self._artists, key=lambda artist: artist.zorder):
            artist.draw(renderer)
        renderer.finalize()
        svg = file.getvalue()
        # Matplotlib wraps every artist in a group, and each group costs time in the PDF.
        svg = re.sub(r'<g id="[^"]*">\s*(<(?:text[^<]*</text|path[^<>]*/)>)\s*</g>', r"\1", svg[svg.index("<svg") :])
        svg = re.sub(r"<defs>\s*<style.*?</style>\s*</defs>", "", svg, count=1, flags=re.DOTALL)
        # So does each text's own list of fonts, and its turn by no angle.
        svg = re.sub(r"<text [^>]*>", lambda tag: _NEEDLESS_IN_TEXT.sub("", tag[0]), svg)
        return svg.replace(
            "<svg ", f'<svg {DRAWING_MARK} stroke-linejoin="round" font-family="{", ".join(_FONTS)}, sans-serif" ', 1
        )

    def add(self, artist: Any) -> None:
        artist.set_transform(IdentityTransform())
        self._artists.append(artist)


def _corners(points: Array) -> Array:
    """Without the points that lie within a ninth of a point of a straight edge. Each costs time in the PDF."""
    if len(points) < FEW_POINTS or not np.isfinite(points).all():
        return points
    return np.asarray(Outline(points).cleaned(simplify=True).vertices)[:-1]  # the last only says "stop"


def breadth(text: str) -> float:
    """Roughly the text's width in ems, in the widest font that may be used."""
    return sum(map(_ems, text))


def _ems(char: str) -> float:
    if char in (ISOLATE, END_ISOLATE):
        return 0
    if unicodedata.east_asian_width(char) in "WF" or char in "MWmw@%":
        return 1.0
    return CAPITAL_EMS if char.isupper() else LETTER_EMS


def wrapped(label: str, ems: float, most_lines: int) -> list[str]:
    """A label that still does not fit keeps both its ends, since long labels often differ only at the last."""
    if breadth(without_isolates(label)) > ems:
        label = without_isolates(label)  # a break would part an isolate from its end
    columns = max(int(ems * len(label) / max(breadth(label), 0.1)), 2)
    lines = textwrap.wrap(label, columns) or [""]
    if len(lines) <= most_lines:
        return lines
    if most_lines == 1:
        return [label[: columns // 2] + "…" + label[len(label) - (columns - 1) // 2 :]]
    return [*lines[: most_lines - 1], "…" + label[1 - columns :]]
