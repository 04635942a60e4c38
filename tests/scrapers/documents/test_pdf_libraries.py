import io
import re

import pypdfium2 as pdfium
import pytest
from reportlab.pdfgen.canvas import Canvas

from scrapers.documents.fonts import STAND_IN_NAME
from scrapers.documents.pdfium import pdfium_pages
from scrapers.documents.plumber import plumber_pages
from scrapers.sample.pdf import FONT
from tests.scrapers.typesetting import typeset
from tests.scrapers.wording import draft

EVERY_PAGE = re.compile("")
SENTENCE = "境内被篡改网站数量为4113.5万个，上升11%。"


def letter_by_letter():
    """In a font that is not embedded, where PDFium would drop each character that its stand-in lacks."""
    canvas, x = Canvas(file := io.BytesIO()), 70
    canvas.setFont(FONT, 12)
    for character in SENTENCE:
        canvas.drawString(x, 700, character)
        x += canvas.stringWidth(character)
    canvas.save()
    return file.getvalue()


def test_a_font_that_is_not_embedded_is_read_with_none_of_the_machines():
    data = letter_by_letter()
    assert [line.text for line in pdfium_pages(data, EVERY_PAGE)[1]] == [SENTENCE.replace("，", ",")]
    stand_in = next(pdfium.PdfDocument(data)[0].get_objects()).get_font()
    assert stand_in.get_family_name() == STAND_IN_NAME


@pytest.mark.parametrize("seed", range(4))
def test_both_libraries_put_the_same_words_in_the_same_places(seed):
    data = typeset(draft(seed), seed)
    first, second = (
        sorted((line.text, round(line.left), round(line.y), round(line.size, 1)) for line in pages[1])
        for pages in (pdfium_pages(data, EVERY_PAGE), plumber_pages(data, {1}))
    )
    assert first == second
