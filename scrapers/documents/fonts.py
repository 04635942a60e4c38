"""Keeps PDFium from the machine's fonts, so that the same bytes read the same everywhere.

PDFium measures text in a font that a PDF does not embed by some stand-in, and drops what that lacks. Western
fonts get the stand-ins built into it. It has none for Chinese, so it is given one that lacks nothing.
"""

import ctypes
import io
from functools import cache
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

_EAST_ASIAN = {
    raw.FXFONT_GB2312_CHARSET,
    raw.FXFONT_CHINESEBIG5_CHARSET,
    raw.FXFONT_SHIFTJIS_CHARSET,
    raw.FXFONT_HANGEUL_CHARSET,
}
_WHOLE_FILE = 0  # in place of a table's tag
_HANDLE = 1
STAND_IN_NAME = "One Mark"


class OwnFonts(pdfium.PdfSysfontBase):
    """The callbacks of PDFium's fpdf_sysfontinfo.h."""

    def MapFont(self, _: Any, weight: int, italic: int, charset: int, *rest: Any) -> int | None:
        return _HANDLE if charset in _EAST_ASIAN else None

    def GetFontData(self, _: Any, handle: int, table: int, buffer: Any, size: int) -> int:
        if table != _WHOLE_FILE:
            return 0
        font = _stand_in()
        if buffer and size >= len(font):
            ctypes.memmove(buffer, font, len(font))
        return len(font)

    def _nothing(self, *_: Any) -> int:
        return 0

    EnumFonts = GetFont = GetFaceName = GetFontCharset = DeleteFont = _nothing


@cache
def _stand_in() -> bytes:
    """A font that draws every character as one small mark. Widths come from the PDF."""
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.ttGlyphPen import TTGlyphPen
    from fontTools.ttLib.tables._c_m_a_p import CmapSubtable

    pen = TTGlyphPen(None)
    pen.moveTo((50, 0))
    pen.lineTo((50, 700))
    pen.lineTo((200, 0))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "mark"], pen.glyph())
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 50)))
    builder.setupHorizontalHeader(ascent=880, descent=-120)
    builder.setupNameTable({"familyName": STAND_IN_NAME, "styleName": "Regular"})
    builder.setupCharacterMap({})
    many_to_one = CmapSubtable.newSubtable(13)
    many_to_one.platformID, many_to_one.platEncID, many_to_one.language = 3, 10, 0  # all of Unicode
    many_to_one.cmap = dict.fromkeys(range(ord("!"), 0x10000), "mark")
    builder.font["cmap"].tables = [many_to_one]
    builder.save(file := io.BytesIO())
    return file.getvalue()
