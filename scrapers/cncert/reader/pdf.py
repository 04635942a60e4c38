"""A PDF's words in drawing order, without footnote marks, overprinted bold or slanted watermarks."""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from scrapers import UnreadableReport
from scrapers.cncert.reader.furniture import split_furniture
from scrapers.cncert.reader.labels import PAGE_CUES
from scrapers.cncert.reader.layout import UNKNOWN, Line, Word, clean, into_lines
from scrapers.limits import MAX_CHARACTERS, MAX_PAGES, too_large

_RUN_ON_CHARACTERS = 300  # read from a page with no cue, as a sentence may run on to it
_RUNS = re.compile(r"\d+|[^\s\d]+")
_MARK = re.compile(r"[\[(注]*[\d,*]{0,5}[\])]?")


def pdf_lines(data: bytes) -> tuple[list[Line], list[Line]]:
    """The lines of the body, and those of the headers and footers."""
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            if len(document) > MAX_PAGES:
                raise too_large(f"{MAX_PAGES} pages")
            pages = list(_pages(document))
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise UnreadableReport("encrypted", "The PDF is locked with a password") from error
        raise UnreadableReport("damaged_pdf", "The PDF is damaged or cut short; download it again") from error
    if not any(re.search("[一-龥A-Z]", line.text) for page in pages for line in page):
        raise UnreadableReport("no_text_layer", "The PDF holds no text to read: it is a scan or a picture")
    return split_furniture(pages)


def _pages(document: pdfium.PdfDocument) -> Iterator[list[Line]]:
    characters, follows_cue = 0, True
    for index in range(len(document)):
        with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
            characters += text_page.count_chars()
            if characters > MAX_CHARACTERS:
                raise too_large(f"{MAX_CHARACTERS:,} characters")
            text = _text_of(text_page)
            has_cue = bool(re.search(PAGE_CUES, unicodedata.normalize("NFKC", "".join(text.split()))))
            if has_cue or follows_cue:
                glyphs = _Glyphs(text_page, page.get_rotation())
                words = glyphs.words(text if has_cue else text[:_RUN_ON_CHARACTERS])
                yield into_lines(_without_marks(words), index + 1, measured=True)
            follows_cue = has_cue or not text.strip()


def _text_of(text_page: pdfium.PdfTextPage) -> str:
    """One character for each of PDFium's character indices."""
    text, count = text_page.get_text_range(errors="replace"), text_page.count_chars()
    if len(text) != count:
        text = "".join(chr(min(raw.FPDFText_GetUnicode(text_page, index), 0xFFFD)) for index in range(count))
    return re.sub("[\x02\ufffe]", "-", text)  # PDFium's codes for a hyphen at the end of a line


class _Glyphs:
    def __init__(self, text_page: pdfium.PdfTextPage, rotation: int) -> None:
        self.handle = text_page.raw
        self.turn = (-1j) ** (rotation // 90)
        self.x, self.y = ctypes.c_double(), ctypes.c_double()
        self.matrix, self.box = raw.FS_MATRIX(), raw.FS_RECTF()
        self.drawn: dict[str, list[complex]] = defaultdict(list)
        self.last, self.size = 0j, 0.0  # of the last character kept

    def words(self, text: str) -> list[Word]:
        return [
            Word(part, start.real, self._right_of(indices[-1]), -start.imag, size)
            for run in _RUNS.finditer(text)
            for indices, start, size in self._pieces(text, *run.span())
            for part in clean("".join([text[index] for index in indices])).split()
        ]

    def _pieces(self, text: str, first: int, stop: int) -> list[tuple[list[int], complex, float]]:
        """Cut a run wherever a character does not follow on from the one before, in place and size."""
        pieces: list[tuple[list[int], complex, float]] = []
        digits = text[first].isdigit()
        for index, here in enumerate(self._origins(text, first, stop), first):
            step, size = here - self.last, self.size
            if step == size and pieces and not digits:  # the usual case, spared the tests below
                pieces[-1][0].append(index)
                self.drawn[text[index]].append(here)
                self.last = here
                continue
            follows = (
                abs(step.imag) < 0.02 * size and 0.3 * size < step.real < (0.7 if digits else 1.5) * size
            )
            if digits or not (follows and pieces):
                size = self._size_of(index)
            places = self.drawn[text[index]]
            # Bold is often faked by drawing a character or a line again, a hair's breadth away.
            if not size or (not follows and any(abs(place - here) < 0.17 * size for place in places[-24:])):
                continue
            if follows and pieces and size == self.size:
                pieces[-1][0].append(index)
            else:
                pieces.append(([index], here, size))
            places.append(here)
            self.last, self.size = here, size
        return pieces

    def _origins(self, text: str, first: int, stop: int) -> list[complex]:
        """Where each character stands. For Chinese set solid, which most text is, the two ends tell."""
        steps = stop - first - 1
        if steps > 5 and min(text[first:stop]) > "\u3000":
            start, size = self._origin(first), self._size_of(first)
            if abs(self._origin(stop - 1) - start - steps * size) < 0.05 * size:
                return [start + step * size for step in range(steps + 1)]
        return [self._origin(index) for index in range(first, stop)]

    def _origin(self, index: int) -> complex:
        raw.FPDFText_GetCharOrigin(self.handle, index, self.x, self.y)
        return complex(self.x.value, self.y.value) * self.turn

    def _size_of(self, index: int) -> float:
        """The size as it shows on the page, or 0 for text that does not run from left to right."""
        raw.FPDFText_GetMatrix(self.handle, index, self.matrix)
        direction = complex(self.matrix.a, self.matrix.b) * self.turn
        if abs(direction.imag) > 0.1 * direction.real:
            return 0.0
        scale = abs(self.matrix.a * self.matrix.d - self.matrix.b * self.matrix.c)
        return abs(raw.FPDFText_GetFontSize(self.handle, index)) * math.sqrt(scale)

    def _right_of(self, index: int) -> float:
        raw.FPDFText_GetLooseCharBox(self.handle, index, self.box)
        corners = complex(self.box.left, self.box.top), complex(self.box.right, self.box.bottom)
        return max((corner * self.turn).real for corner in corners)


def _without_marks(words: list[Word]) -> list[Word]:
    """Drop raised footnote marks, and join the digits of each number."""
    kept: list[Word] = []
    for index, word in enumerate(words):
        last = kept[-1] if kept else None
        if _MARK.fullmatch(word.text):
            if last and _raised(word, last, word.left - last.right):
                last.right = word.right
                continue
            ahead = next((other for other in words[index + 1 : index + 5] if other.y != word.y), None)
            if ahead and word.size < ahead.size and _raised(word, ahead, (ahead.left - word.right) / 2):
                continue
        if last and last.text[-1].isdigit() and word.text[0].isdigit() and _touching(last, word):
            alike = abs(word.y - last.y) < 0.1 * last.size and 0.9 < word.size / last.size < 1.1
            last.text += word.text if alike else UNKNOWN + word.text
            last.right = word.right
        else:
            kept.append(word)
    return kept


def _raised(mark: Word, neighbour: Word, gap: float) -> bool:
    rise = (neighbour.y - mark.y) / neighbour.size
    least = 0.12 if mark.size < 0.85 * neighbour.size else 0.25
    small = mark.size < 1.01 * neighbour.size
    return small and least < rise < 0.75 and -0.5 * neighbour.size < gap < 0.8 * neighbour.size


def _touching(last: Word, word: Word) -> bool:
    return abs(word.y - last.y) < 0.6 * last.size and -0.3 < (word.left - last.right) / last.size < 0.18
