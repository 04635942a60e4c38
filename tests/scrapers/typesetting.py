"""Typesetting drafts with fpdf2, a second PDF producer, in random and often awkward layouts."""

import atexit
import random
import re
import tempfile
from functools import cache
from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fpdf import FPDF

from tests.scrapers import wording

LEFT, RIGHT, TOP, BOTTOM = 70, 525, 90, 730
CHART_LABELS = [
    "20000",
    "15000",
    "1200  800  400",
    "GOV 7.6%",
    "上周 3517",
    "本周",
    "0",
    "图1 被篡改网站数量",
]
_fonts = tempfile.TemporaryDirectory()
atexit.register(_fonts.cleanup)


@cache
def font_file(narrow_width, ascent):
    """A font of plain boxes. Only its character map and metrics matter, so no system font is needed."""
    sources = Path(wording.__file__).read_text("utf-8") + Path(__file__).read_text("utf-8") + "见"
    names = {ord(character): f"u{ord(character):04X}" for character in sorted(set(sources) - {"\n"})}
    pen = TTGlyphPen(None)
    pen.moveTo((50, 0))
    for corner in [(50, 700), (450, 700), (450, 0)]:
        pen.lineTo(corner)
    pen.closePath()
    box, font = pen.glyph(), FontBuilder(1000)
    widths = {".notdef": 500} | {name: narrow_width if code < 128 else 1000 for code, name in names.items()}
    font.setupGlyphOrder(list(widths))
    font.setupCharacterMap(names)
    font.setupGlyf(dict.fromkeys(widths, box))
    font.setupHorizontalMetrics({name: (width, 50) for name, width in widths.items()})
    font.setupHorizontalHeader(ascent=ascent, descent=-200)
    font.setupNameTable({"familyName": "Boxes", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(path := Path(_fonts.name) / f"{narrow_width}-{ascent}.ttf")
    return path


def typeset(draft, seed, pages=1):
    """A PDF of at least that many pages."""
    sheet = Sheet(random.Random(f"layout {seed}"))
    for text, size in zip(draft.heading, (20, 14, 12), strict=True):
        sheet.put(LEFT + 100, sheet.y, text, size, bold=sheet.bold)
        sheet.y += 28
    if draft.panel:
        sheet.put(LEFT, sheet.y, "本周网络安全基本态势  优 良 中 差 危")
        sheet.y += 34
        sheet.draw.choice([panel_in_rows, panel_in_rows, panel_in_cards])(sheet, draft.panel)
    sheet.y += sheet.draw.uniform(10, 450)  # so that pages break anywhere
    for paragraph in draft.paragraphs:
        sheet.paragraph(paragraph)
    while sheet.pdf.page < pages:
        sheet.paragraph(wording.FILLER * 4)
    sheet.finish_page()
    return bytes(sheet.pdf.output())


class Sheet:
    def __init__(self, draw):
        self.draw, self.pdf, self.y = draw, FPDF(unit="pt"), TOP
        self.pdf.add_font("boxes", fname=font_file(*draw.choice([(500, 860), (560, 1150)])))
        self.latin = draw.choice(["boxes", "times", "helvetica", "courier"])
        self.size = draw.choice([9, 10.5, 12, 14])
        self.leading = self.size * draw.uniform(1.2, 2.1)
        self.digit_scale = draw.choice([1, 1, 1.15, 1.4])
        self.padding = draw.choice([0, 0.25]) * self.size  # word processors set digits apart from Chinese
        self.bold = draw.choice([0, 0, 0, 0.3, 0.9])  # how far off the second printing is
        self.breaks_numbers = draw.random() < 0.25
        self.charts = draw.choice([None, None, "between lines", "at the page's end"])
        self.footer = draw.choice(["", "{}", "- {} -", "第 {} 页"])
        self.header = draw.choice(["", "国家互联网应急中心 2026"])
        self.later, self.has_footnote = [], False
        self.pdf.add_page()

    def width(self, text, size):
        self.pdf.set_font(self.latin if text.isascii() else "boxes", size=size)
        return self.pdf.get_string_width(text)

    def put(self, x, y, text, size=None, bold=0):
        width = self.width(text, size or self.size)
        for offset in {0, bold}:
            self.pdf.text(x + offset, y, text)
        return x + width

    def paragraph(self, text):
        pieces = re.findall(r"\d|\D" if self.breaks_numbers else r"\d+(?:[.,．]\d+)*[%％]?|[A-Z]+|.", text)
        beside_chart = self.draw.randint(2, 5) if self.charts and self.draw.random() < 0.6 else 0
        chart_on_left, indent = self.draw.random() < 0.3, self.draw.choice([0, 2 * self.size])
        while pieces:
            if self.y > BOTTOM:
                self.finish_page()
                self.pdf.add_page()
                self.y = TOP
            left, right = LEFT + indent, RIGHT
            if beside_chart > 0:
                left, right = (left + 190, right) if chart_on_left else (left, right - 190)
                self.later.append((LEFT if chart_on_left else RIGHT - 160, self.y + self.draw.uniform(-3, 3)))
            self.line(pieces, left, right)
            if self.charts == "between lines":
                self.draw_charts()
            self.y, beside_chart, indent = self.y + self.leading, beside_chart - 1, 0
        self.y += 6

    def line(self, pieces, x, right):
        """Set as many pieces as fit, and take them off the list."""
        runs, end = [], x
        while pieces:
            piece = pieces[0]
            kind = (
                "mark"
                if piece == wording.MARK
                else "digits"
                if re.match(r"[\d.．]", piece)
                else piece.isascii()
            )
            if runs and runs[-1][0] == "digits" and re.match(r",\d", "".join(pieces[:2])):
                kind = "digits"
            size = self.size * {"mark": 0.6, "digits": self.digit_scale}.get(kind, 1)
            piece = str(self.draw.randint(1, 12)) if kind == "mark" else piece
            fresh = not runs or runs[-1][0] != kind
            start = end + self.padding * (fresh and bool(runs) and kind != "mark")
            end = start + self.width(piece, size)
            if end > right and kind != "mark":
                break
            runs.append([kind, start, size, piece] if fresh else [*runs[-1][:3], runs.pop()[3] + piece])
            pieces.pop(0)
        for kind, start, size, text in runs:
            self.has_footnote |= kind == "mark"
            self.put(
                start,
                self.y - 0.35 * self.size * (kind == "mark"),
                text,
                size,
                self.bold * (kind == "digits"),
            )

    def draw_charts(self):
        while self.later:
            self.put(*self.later.pop(0), self.draw.choice(CHART_LABELS), self.draw.choice([8, self.size]))

    def finish_page(self):
        self.draw_charts()
        if self.has_footnote:
            self.put(LEFT, BOTTOM + 36, "1 数据来自抽样监测，仅供参考。", 8)
        self.has_footnote = False
        for y, text in [(45, self.header), (805, self.footer.format(self.pdf.page))]:
            if text:
                self.put(260, y, text, 9)


def panel_in_rows(sheet, boxes):
    """A table whose cells are drawn by row, by column or in no order, with labels that may wrap."""
    draw, cells = sheet.draw, []
    wrap, bullet = draw.choice([7, 11, 20]), draw.choice(["", "• "])
    labels_x, counts_x = draw.choice([(LEFT, LEFT + 240)] * 3 + [(LEFT + 110, LEFT)])
    for box in boxes:
        labels = [label[start : start + wrap] for label, _ in box for start in range(0, len(label), wrap)]
        cells.append((labels_x, sheet.y, labels, 11))
        cells.append((counts_x, sheet.y + draw.uniform(0, 2), [bullet + count for _, count in box], 12))
        cells.append((LEFT + 380, sheet.y, [f"{draw.uniform(0, 99):.1f}%"], 11))
        sheet.y += 15 * len(labels) + 14
    for x, y, lines, size in draw.choice([cells, sorted(cells), draw.sample(cells, len(cells))]):
        for number, text in enumerate(lines):
            sheet.put(x, y + 15 * number, text, size, sheet.bold)


def panel_in_cards(sheet, boxes):
    """A grid of cards, each with its count under or over its label."""
    across, count_first = sheet.draw.choice([1, 2, 3]), sheet.draw.random() < 0.5
    for number, box in enumerate(boxes):
        label, count = box[0]
        lines = [(label, 10), (count + sheet.draw.choice(["", "个"]), 15)]
        for row, (text, size) in enumerate(reversed(lines) if count_first else lines):
            middle = LEFT + 75 + 155 * (number % across)
            y = sheet.y + 52 * (number // across) + 20 * row
            sheet.put(middle - sheet.width(text, size) / 2, y, text, size, sheet.bold)
    sheet.y += 52 * (4 // across + 1)
