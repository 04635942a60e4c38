"""Real PDFs on which the two libraries differ: PDFium obeys /ActualText, and pdfplumber does not."""

import io
from datetime import date

import pytest
from reportlab.pdfgen.canvas import Canvas

from scrapers.cncert.reader.report import interpret
from scrapers.documents import plumber
from scrapers.sample import SampleSite
from scrapers.sample.pdf import FONT


def report(hidden_as):
    canvas = Canvas(file := io.BytesIO())
    canvas.setFont(FONT, 12)
    canvas.drawString(70, 780, "网络安全信息与动态周报 2016年第12期")
    canvas.drawString(70, 740, "本周收录安全漏洞9个。境内被篡改网站数量为")
    x = 70 + canvas.stringWidth("本周收录安全漏洞9个。境内被篡改网站数量为")
    canvas.addLiteral(f"/Span <</ActualText ({hidden_as})>> BDC")
    canvas.drawString(x, 740, "8")
    canvas.addLiteral("EMC")
    canvas.drawString(x + canvas.stringWidth("8"), 740, "个。")
    canvas.save()
    return file.getvalue()


@pytest.mark.parametrize(
    ("hidden_as", "expected"),
    [("8", [(8, None)]), ("3", [(3, None), (8, "pdfplumber")]), ("?", [(8, "pdfplumber")])],
    ids=["agreeing", "disagreeing", "a label without a figure"],
)
def test_a_lone_witness_is_read_twice(hidden_as, expected):
    reading = interpret(report(hidden_as))
    assert [(fact.value, fact.library) for fact in reading.facts[1:]] == expected
    assert reading.unread == ()


def test_two_witnesses_need_no_second_reading(monkeypatch):
    monkeypatch.setattr(plumber, "plumber_pages", None)
    assert interpret(SampleSite([(2016, 12, date(2016, 3, 14))], date.max).pdf(2016, 12)).facts


def test_a_file_that_only_pdfium_can_open_keeps_its_first_reading():
    data = report("3").replace(b"/Root", b"/Info 999 0 R /Encrypt 998 0 R /Root")
    assert plumber.plumber_pages(data, {1}) == {}
    assert [fact.value for fact in interpret(data).facts] == [9, 3]
