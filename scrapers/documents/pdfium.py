"""A PDF's lines by PDFium, which is quick, but is not thread-safe and cannot be interrupted."""

import ctypes
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from scrapers import UnreadableReport
from scrapers.documents.fonts import OwnFonts
from scrapers.documents.glyphs import Glyphs, shown_size
from scrapers.documents.lines import Line
from scrapers.limits import MAX_CHARACTERS, MAX_PAGES, too_large

_RUN_ON_CHARACTERS = 300  # read from a page with no cue, as a sentence may run on to it
_HYPHENS = re.compile("[\x02\ufffe]")  # PDFium's codes for a hyphen at the end of a line
_RADICALS = re.compile("[\u2e80-\u2fdf\uf900-\ufaff]")  # which some fonts give for the characters like them

OwnFonts().setup()


def pdfium_pages(data: bytes, cue: re.Pattern[str]) -> dict[int, list[Line]]:
    """By number: the first page, those with a `cue`, and the start of the page after each of those."""
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            if len(document) > MAX_PAGES:
                raise too_large(f"{MAX_PAGES} pages")
            pages = dict(_pages(document, cue))
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise UnreadableReport("encrypted", "The PDF is locked with a password") from error
        raise UnreadableReport("damaged_pdf", "The PDF is damaged or cut short; download it again") from error
    if not any(re.search("[一-龥A-Z]", line.text) for page in pages.values() for line in page):
        raise UnreadableReport("no_text_layer", "The PDF holds no text to read: it is a scan or a picture")
    return pages


def _pages(document: pdfium.PdfDocument, cue: re.Pattern[str]) -> Iterator[tuple[int, list[Line]]]:
    characters, follows_cue = 0, True
    for index in range(len(document)):
        with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
            characters += text_page.count_chars()
            if characters > MAX_CHARACTERS:
                raise too_large(f"{MAX_CHARACTERS:,} characters")
            glyphs = _PdfiumGlyphs(text_page, page.get_rotation())
            text = "".join(glyphs.text.split())
            has_cue = bool(
                cue.search(unicodedata.normalize("NFKC", text) if _RADICALS.search(text) else text)
            )
            if has_cue or follows_cue:
                yield index + 1, glyphs.lines(index + 1, None if has_cue else _RUN_ON_CHARACTERS)
            follows_cue = has_cue or not text


class _PdfiumGlyphs(Glyphs):
    def __init__(self, text_page: pdfium.PdfTextPage, rotation: int) -> None:
        text, count = text_page.get_text_range(errors="replace"), text_page.count_chars()
        if len(text) != count:  # there must be one character for each of PDFium's indices
            text = "".join(chr(min(raw.FPDFText_GetUnicode(text_page, at), 0xFFFD)) for at in range(count))
        self.text = _HYPHENS.sub("-", text)
        self.handle = text_page.raw
        self.turn = (-1j) ** (rotation // 90)
        self.x, self.y = ctypes.c_double(), ctypes.c_double()
        self.matrix, self.box = raw.FS_MATRIX(), raw.FS_RECTF()

    def origin(self, index: int) -> complex:
        raw.FPDFText_GetCharOrigin(self.handle, index, self.x, self.y)
        return complex(self.x.value, self.y.value) * self.turn

    def size(self, index: int) -> float:
        matrix = self.matrix
        raw.FPDFText_GetMatrix(self.handle, index, matrix)
        font_size = raw.FPDFText_GetFontSize(self.handle, index)
        return shown_size(font_size, matrix.a, matrix.b, matrix.c, matrix.d, self.turn)

    def right(self, index: int) -> float:
        box = self.box
        raw.FPDFText_GetLooseCharBox(self.handle, index, box)
        if self.turn == 1:
            return box.right
        corners = complex(box.left, box.top), complex(box.right, box.bottom)
        return max((corner * self.turn).real for corner in corners)
