import io
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pypdfium2 as pdfium
import pytest
from fpdf import FPDF
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapers import UnreadableReport
from scrapers.cncert.reader import read_report
from scrapers.limits import MAX_PAGES, MAX_REPORT_BYTES
from tests.scrapers.typesetting import font_file, typeset
from tests.scrapers.wording import counts_found, draft, mistakes
from transforms.vocabulary import CNCERT_WEIGHTS


def refusal(data, **options):
    with pytest.raises(UnreadableReport) as caught:
        read_report(data, **options)
    return caught.value.code


def drawn(*pages):
    """A titled PDF from lists of (x, y, size, text)."""
    pdf = FPDF(unit="pt")
    pdf.add_font("boxes", fname=font_file(500, 860))
    for number, page in enumerate(pages):
        pdf.add_page()
        for x, y, size, text in [(70, 60, 16, "网络安全信息与动态周报 2016年第2期")] * (number == 0) + page:
            pdf.set_font("boxes", size=size)
            pdf.text(x, y, text)
    return bytes(pdf.output())


def test_the_reference_reports(shared):
    for name, expected in json.loads((shared / "reports" / "expected.json").read_bytes()).items():
        data = (shared / "reports" / name).read_bytes()
        if expected.get("refuse"):
            assert refusal(data) in {"not_weekly", "no_text_layer", "damaged_pdf"}
            continue
        reading = read_report(data)
        heading = reading.year, reading.issue, str(reading.period_start), reading.rating
        assert heading == tuple(expected[key] for key in ("year", "issue", "week_start", "rating")), name
        for kind in ("count", "change"):
            for indicator, value in expected.get(f"{kind}s", {}).items():
                printed = {
                    fact.value for fact in reading.facts if (fact.indicator, fact.kind) == (indicator, kind)
                }
                assert (printed.pop() if len(printed) == 1 else None) == value, (name, indicator)


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_no_layout_is_misread(seed):
    truth = draft(seed)
    with suppress(UnreadableReport):
        assert mistakes(read_report(typeset(truth, seed)), truth) == []


def test_nearly_every_count_is_found_from_any_thread():
    files = [typeset(draft(seed), seed) for seed in range(30)]
    with ThreadPoolExecutor(3) as pool:
        readings = list(pool.map(read_report, files))
    assert [reading.issue for reading in readings] == [draft(seed).issue for seed in range(30)]
    assert sum(len(counts_found(reading)) for reading in readings) >= 0.99 * len(CNCERT_WEIGHTS) * len(files)


def test_a_sentence_runs_on_past_a_footnote_a_page_number_and_a_header():
    first = [
        (70, 700, 12, "本周监测发现，境内被篡改网站数量为"),
        (70, 750, 8, "1 数据来自抽样监测。"),
        (290, 800, 9, "1"),
    ]
    second = [(70, 40, 12, "国家互联网应急中心"), (70, 70, 12, "413个。"), (290, 800, 9, "2")]
    [fact] = read_report(drawn(first, second)).facts
    assert (fact.value, fact.page, fact.text) == (413, 2, "境内被篡改网站数量为413个")


@pytest.mark.parametrize(
    ("ending", "opening"),
    [
        ("2) 本周监测发现，境内被篡改网站数量为", "413个。"),
        ("本周，境内被篡改网站数量（见图", "2）为413个。"),
    ],
)
def test_a_number_and_a_bracket_in_the_bodys_type_are_no_footnote(ending, opening):
    [fact] = read_report(drawn([(70, 700, 12, ending)], [(70, 70, 12, opening)])).facts
    assert fact.value == 413


@pytest.mark.parametrize(
    ("rise", "size", "expected"), [(4, 7, [413]), (4, 12, [413]), (0, 12, [4132]), (0, 7, []), (-3, 7, [])]
)
def test_a_digit_after_a_number_counts_only_if_it_looks_like_the_others(rise, size, expected):
    page = [
        (70, 100, 12, "境内被篡改网站数量为413"),
        (208, 100 - rise, size, "2"),
        (208 + size / 2, 100, 12, "个。"),
    ]
    facts = read_report(drawn([*page, (70, 130, 12, "收录安全漏洞9个。")])).facts
    assert [fact.value for fact in facts] == [*expected, 9]


def test_a_bar_chart_of_the_site_counts_is_no_panel():
    labels = [
        (70 + 150 * n, 300, 9, text)
        for n, text in enumerate(["被篡改网站数量", "被植入后门网站数量", "仿冒页面数量"])
    ]
    bars = [(90 + 150 * n, 285 - 14 * n, 9, str(500 + n)) for n in range(3)]
    facts = read_report(drawn([(70, 100, 12, "境内被篡改网站数量为413个。"), *labels, *bars])).facts
    assert [fact.value for fact in facts] == [413]


def test_prose_on_both_sides_of_a_chart_loses_no_piece():
    rows = [
        ("境内被篡改网站", "数量为1"),
        ("4个；收录安全漏洞", "9个。"),
        ("仅供参考。", "CNNVD"),
        ("收录安全漏洞5个。", ""),
    ]
    page = [
        (x, 100 + 18 * n, 12, text)
        for n, row in enumerate(rows)
        for x, text in zip((70, 400), row, strict=True)
    ]
    assert [fact.value for fact in read_report(drawn(page)).facts] == [14, 9]


def test_a_lost_decimal_point_does_not_make_a_count_ten_times_larger():
    page = [(70, 100, 12, "本周，境内感染病毒的主机数量约为170"), (70, 118, 12, "6万个；收录安全漏洞9个。")]
    assert [fact.value for fact in read_report(drawn(page)).facts] == [9]


def test_pdfs_that_cannot_be_read_say_why():
    locked = FPDF()
    locked.set_encryption(owner_password="owner", user_password="user")
    locked.add_page()
    blank = pdfium.PdfDocument.new()
    blank.new_page(100, 100)
    blank.save(file := io.BytesIO())
    assert refusal(bytes(locked.output())) == "encrypted"
    assert refusal(file.getvalue()) == "no_text_layer"
    assert refusal(typeset(draft(1), 1)[:2000]) == "damaged_pdf"
    assert refusal(drawn(*[[]] * (MAX_PAGES + 1))) == "too_large"
    assert refusal(bytes(MAX_REPORT_BYTES + 1)) == "too_large"
