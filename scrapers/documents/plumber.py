"""Some pages' lines by pdfplumber, which is slow, but shares no code with PDFium and needs no font."""

import io
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

import pdfplumber
from pdfminer.layout import LTChar, LTComponent, LTFigure
from pdfminer.pdfpage import PDFPage
from pdfplumber.page import Page

from scrapers.documents.glyphs import Glyphs, shown_size
from scrapers.documents.lines import UNKNOWN, Line


def plumber_pages(data: bytes, numbers: Collection[int]) -> dict[int, list[Line]]:
    """Those of the pages that it can read."""
    layouts = {}
    try:
        document = pdfplumber.open(io.BytesIO(data))
        # Its own `pages` would load every page, and its `chars` take as long again as the layout.
        for number, page in enumerate(islice(PDFPage.create_pages(document.doc), max(numbers)), 1):
            if number in numbers:
                layouts[number] = Page(document, page, number).layout, page.mediabox[:2]
    except Exception:  # on a file that PDFium mends, pdfminer can raise anything
        pass
    return {number: _PlumberGlyphs(*layout).lines(number) for number, layout in layouts.items()}


class _PlumberGlyphs(Glyphs):
    def __init__(self, layout: Iterable[LTComponent], corner: Iterable[float]) -> None:
        self.characters = list(_characters(layout))
        self.corner = complex(*corner)  # pdfminer counts from it, and PDFium does not
        texts = [character.get_text() for character in self.characters]
        self.text = "".join([text if len(text) == 1 else UNKNOWN for text in texts])

    def origin(self, index: int) -> complex:
        return complex(*self.characters[index].matrix[4:]) + self.corner

    def size(self, index: int) -> float:
        character = self.characters[index]
        a, b, c, d = character.matrix[:4]
        return shown_size(character.height / d, a, b, c, d) if d else 0.0

    def right(self, index: int) -> float:
        return self.characters[index].x1 + self.corner.real


def _characters(layout: Iterable[LTComponent]) -> Iterator[LTChar]:
    for item in layout:
        if type(item) is LTChar:
            yield item
        elif isinstance(item, LTFigure):
            yield from _characters(item)
