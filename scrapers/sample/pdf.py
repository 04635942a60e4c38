"""Typesetting a sample report. The same report always gives the same bytes."""

import io
import re
import threading

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

from scrapers.sample.report import CHINESE_NOTICE, ENGLISH_NOTICE, NOTICE, Report

FONT = "STSong-Light"  # one that PDF viewers supply, so no font file is needed
LEFT, TOP, BOTTOM, LEADING, SIZE = 72, 760, 90, 20, 11
_ADVICE = (
    "本报告由程序生成，仅供演示和测试。请及时安装补丁，关闭不必要的对外服务，并定期检查网站的文件和日志。"
)

pdfmetrics.registerFont(UnicodeCIDFont(FONT))
_typesetting = threading.Lock()  # reportlab's font objects are shared between documents


def typeset(report: Report) -> bytes:
    with _typesetting:
        sheet = _Sheet()
        for text, size in zip(report.heading, (22, 14, 12), strict=True):
            sheet.line(text, size)
        sheet.line("本周网络安全基本态势", 14)
        for box in report.panel():
            sheet.panel_box(box)
        for heading, paragraph in report.sections().items():
            sheet.line(heading, 14)
            sheet.paragraph(paragraph)
        sheet.turn_page()
        sheet.line("关于本报告", 14)
        sheet.paragraph(_ADVICE)
        return sheet.finish()


class _Sheet:
    def __init__(self) -> None:
        self.file = io.BytesIO()
        self.canvas = Canvas(self.file, invariant=True, pageCompression=False, initialFontName=FONT)
        self.canvas.setTitle(NOTICE)
        self.y = TOP

    def put(self, x: float, y: float, text: str, size: float = SIZE) -> None:
        self.canvas.setFont(FONT, size)
        self.canvas.drawString(x, y, text)

    def line(self, text: str, size: float = SIZE) -> None:
        self.y -= LEADING + 2 * int(size - SIZE)
        if self.y < BOTTOM:
            self.turn_page()
        self.put(LEFT, self.y, text, size)

    def paragraph(self, text: str) -> None:
        for line in re.findall(r"(?:[ -~]+|.){1,33}[，。；）]?", text):
            self.line(line)

    def panel_box(self, lines: list[tuple[str, str, float]]) -> None:
        """As in the real panel, a change's direction is a drawn arrow, and its text has no sign."""
        top = self.y - 12
        self.y -= 8 + LEADING * len(lines)
        self.canvas.rect(LEFT, self.y - 7, 450, top - self.y + 9)
        rows = [(top - 14 - LEADING * row, *line) for row, line in enumerate(lines)]
        for y, label, _, _ in rows:
            self.put(LEFT + 8, y, label)
        for y, _, count, change in rows:
            self.put(LEFT + 240, y, count, 12)
            self.put(LEFT + 380, y, f"{abs(change):.1f}%")
            x, tip, base = LEFT + 368, y + 4 + 4 * ((change > 0) - (change < 0)), y + 4
            self.canvas.lines([(x - 4, base, x, tip), (x, tip, x + 4, base)])

    def turn_page(self) -> None:
        self.put(LEFT, 800, CHINESE_NOTICE, 12)
        self.canvas.setFont("Helvetica-Bold", 12)
        self.canvas.drawString(320, 800, ENGLISH_NOTICE)
        self.put(290, 45, f"- {self.canvas.getPageNumber()} -", 9)
        self.canvas.showPage()
        self.y = TOP

    def finish(self) -> bytes:
        self.turn_page()
        self.canvas.save()
        return self.file.getvalue()
