from datetime import date, datetime, timedelta
from pathlib import Path

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from transforms import InputError
from transforms.tables import files
from transforms.tables.headers import Vocabulary
from transforms.tables.keys import Reading
from transforms.tables.reader import read_tally
from transforms.tables.table import read_table

CLEAN = "week_start,infected_hosts,defaced_sites\n2020-01-06,184000,1865\n2020-01-13,578000,987\n"
FIGURES = {
    ("2020-01-06", "infected_hosts"): 184000,
    ("2020-01-06", "defaced_sites"): 1865,
    ("2020-01-13", "infected_hosts"): 578000,
    ("2020-01-13", "defaced_sites"): 987,
}


def read_counts(path, encoding=None):
    return read_tally(path, Reading(encoding=encoding), name="counts")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("counts") / "counts.csv"


@pytest.fixture(scope="module")
def read(file):
    def read(text):
        file.write_bytes(text.encode())
        return read_counts(file)

    return read


def figures(imported, column="value"):
    known = imported.counts.dropna(subset=column)
    return {(f"{row.day:%F}", row.indicator): getattr(row, column) for row in known.itertuples()}


def dated(first, second):
    return CLEAN.replace("2020-01-06", first).replace("2020-01-13", second)


def workbook(path, *sheets, formats=None):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for cell, shown_as in (formats or {}).items():
        sheet[cell].number_format = shown_as
    book.save(path)
    return path


SAME = {
    "clean": CLEAN,
    "mark and Windows lines": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "words": CLEAN.replace("week_start,infected_hosts", " Week Start , INFECTED HOSTS "),
    "title and footer": f"Weekly counts, 2020\nDate,2021-05-01\n\n{CLEAN},,\n"
    "Total,762000,2852\nSource: CNCERT, weekly\n",
    "two files joined": CLEAN + CLEAN,
    "thousands": CLEAN.replace("184000", '"184,000"').replace("1865", '"1,865"'),
    "thousands points": "date;infected_hosts;defaced_sites\n6.1.2020;184.000,0;1.865\n13.1.2020;578.000;987",
    "wan": CLEAN.replace("184000", "约１８.４万个").replace("578000", "57.8 万"),
    "issues": "年份,期数,境内感染网络病毒的主机数量（万台）,被篡改网站\n"
    "2020年,第2期,18.4,1865\n2020,3,57.8,987",
    "units row": "日期,感染主机（万）,篡改网站\n-,-,个\n2020/1/8,18.4,1865\n2020/1/19,57.8,987",
    "long": "Series,Week_Start,Value\n感染主机(万),2020-01-06,18.4\n感染主机(万),2020-01-13,57.8万\n"
    "Defaced Sites,2020-01-07,1865\ndefaced_sites,2020-01-13,987\ndefaced_sites,2020-01-06,",
    "day first": dated("06/01/2020", "13/01/2020"),
    "month first": dated("1/6/2020 9:30 PM", "1/13/2020 9:30 AM CST"),
    "Chinese dates": dated("2020年1月12日 星期日", "2020年第3期"),
    "month names": dated("6 Jan 2020", '"January 13, 2020"'),
    "serial and compact": dated("43836", "20200113"),
    "periods": dated("2020.01.06至2020.01.12", "2020年1月13日-1月19日"),
    "offsets": dated("2020-01-06T00:00:00+08:00", "2020-W03"),
}


@pytest.mark.parametrize("form", SAME)
def test_every_way_of_saving_gives_the_same_counts(read, form):
    assert figures(read(SAME[form])) == FIGURES


REFUSED = {
    "line 2: '01/02/2024'.* could be 2024-01-02 or 2024-02-01": dated("01/02/2024", "01/02/2024"),
    "line 3.* another order": dated("13/01/2020", "01/20/2020"),
    "line 3: '2020-02-30'.* not a date": dated("2020-01-06", "2020-02-30"),
    "'Jan 2020'.* not a date": dated("Jan 2020", "2020-01-13"),
    "more than a week": dated("2020-01-01 to 2020-01-31", "2020-02-03"),
    "line 2: '1.865'.* could be 1865": CLEAN.replace("1865", "1.865"),
    "'1,865'.* could be 1865": CLEAN.replace(",", ";").replace("1865", "1,865"),
    "'18.4'.* not a whole count": CLEAN.replace("184000", "18.4"),
    "line 3: '-987'.* negative": CLEAN.replace("987", "-987"),
    "'#DIV/0!'.* not a number": CLEAN.replace("987", "#DIV/0!"),
    "'inf'.* not a number": CLEAN.replace("987", "inf"),
    "is a change, not a count": CLEAN.replace("987", "+12%"),
    "line 4: defaced_sites is 5 .* but 987 at .*line 3. Keep one": CLEAN + "2020-01-13,578000,5\n",
    "daily": dated("2020-01-06", "2020-01-07"),
    "monthly": "date,x\n" + "".join(f"2020-0{month}-01,5\n" for month in range(1, 6)),
    "line 2 has 4 cells": CLEAN.replace("1865", "1,865"),
    "cut short": CLEAN + "2020-01-20,57",
    "line 2: a quote is opened": 'date,x,note\n2020-01-06,1,"see\n2020-01-13,2,\n',
    "2020 has issues 1 to 52": "year,issue,x\n2020,53,1\n",
    "ISO weeks": "year,week,x\n2021,1,1\n",
    "unit outside its table": "单位：万\n" + CLEAN,
    "Add % to the heading": "date,defaced_sites,环比\n2020-01-06,5,0.12\n",
    "more than 100%": "date,defaced_sites_change_pct\n2020-01-06,-120\n",
    "no column series": "name,week_start,value\na,2020-01-06,1\n",
    "which week": "when,infected_hosts\n2020-01-06,1\n",
    "no header": "2020-01-06,1\n",
    "no rows": "week_start,infected_hosts\n",
    "no column of counts": "date,who\n2020-01-06,me\n",
    "is no rating": "date,x,rating\n2020-01-06,1,良\n2020-01-13,1,B\n",
    "is empty": "\n",
    "is a PDF": "%PDF-1.4",
    "not a readable .xlsx": "PK\x03\x04 and no more",
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_wrong_or_ambiguous_is_named(read, message):
    with pytest.raises(InputError, match=message):
        read(REFUSED[message])


def test_published_figures_keep_their_gaps_rows_and_ratings():
    imported = read_counts(Path(__file__).parents[2] / "data" / "cncert_published_figures.csv")
    first = imported.counts[imported.counts.day == "2013-03-04"].set_index("indicator")
    assert first.loc["infected_hosts", ["value", "row", "text"]].tolist() == [1384000, 2, "1384000"]
    assert first.value.isna().tolist() == (first.index == "new_vulnerabilities").tolist()
    assert imported.ratings.iloc[0].tolist() == [datetime(2013, 4, 15), "中"]
    assert imported.ignored_columns == ("source", "year_inferred")


def test_a_shared_weekday_settles_day_and_month(read):
    weeks = read("date,x\n06/01/2020,1\n03/02/2020,1\n10/02/2020,1\n").counts.day
    assert weeks.dt.strftime("%F").tolist() == ["2020-01-06", "2020-02-03", "2020-02-10"]


def test_a_sub_count_is_not_taken_for_its_total(read):
    imported = read("日期,篡改网站(政府),Total Tickets\n2020-01-06,12,7\n")
    assert set(imported.counts.indicator) == {"篡改网站(政府)", "total_tickets"}


@pytest.mark.parametrize(
    "header",
    ["date,仿冒页面,环比", "date,phishing_pages,Phishing Pages Change (%)", "date,仿冒页面,\n,数量,环比"],
)
def test_percentages_join_their_counts(read, header):
    imported = read(f"{header}\n2020-01-06,80,↓12.5%\n2020-01-13,,持平\n2020-01-20,,(3%)\n")
    assert list(figures(imported).values()) == [80]
    assert list(figures(imported, "change_pct").values()) == [-12.5, 0, -3]
    assert imported.counts.text.tolist() == ["80", "持平", "(3%)"]


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-8-sig"])
def test_the_usual_encodings_need_no_option(file, encoding):
    file.write_bytes(SAME["issues"].encode(encoding))
    assert figures(read_counts(file)) == FIGURES


def test_another_encoding_can_be_named(file):
    file.write_bytes("date,заявки\n2020-01-06,5\n".encode("cp1251"))
    assert figures(read_counts(file, "cp1251")) == {("2020-01-06", "заявки"): 5}
    with pytest.raises(InputError, match="--encoding"):
        read_counts(file, "utf-8")


def test_a_workbook_means_what_it_shows(tmp_path):
    rows = [
        ["周报"],
        [],
        ["年", "期", "感染主机", "环比", "rate"],
        [2020, 2, 18.4, -0.125, 1.234],
        [None, 3, 578000],
    ]
    path = workbook(tmp_path / "a.xlsx", [["Read me"]], rows, formats={"C4": '0.0"万"', "D4": "0.0%"})
    imported = read_counts(path)
    assert list(figures(imported).values()) == [184000, 1.234, 578000]
    assert figures(imported, "change_pct") == {("2020-01-06", "infected_hosts"): -12.5}
    assert set(imported.counts.row) == {4, 5}


def test_a_second_sheet_of_counts_is_not_passed_over(tmp_path):
    rows = [["date", "x"], [date(2020, 1, 6), 1]]
    with pytest.raises(InputError, match="each of the sheets"):
        read_counts(workbook(tmp_path / "a.xlsx", rows, rows))


@pytest.mark.parametrize("rows", [3, 2000])
def test_a_caller_may_set_a_lower_limit_of_rows(file, rows):
    file.write_text("time,x\n" + "1,2\n" * rows)
    with pytest.raises(InputError, match="more than 2 rows"):
        read_table(file, Vocabulary({"time": ""}), "", max_rows=2)


def test_limits_are_stated(read, monkeypatch):
    with pytest.raises(InputError, match="2,000 columns"):
        read("date" + ",x" * 2500 + "\n2020-01-06" + ",1" * 2500)
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        read(CLEAN)


@given(
    st.lists(st.integers(0, 10**9), min_size=1, max_size=8),
    st.dates(date(1990, 1, 1), date(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y年%m月%d日", "%d %b %Y"]),
    st.sampled_from(["", ",", ".", " ", "'"]),
    st.sampled_from(",;\t"),
)
def test_a_file_is_read_right_or_called_ambiguous(read, counts, first, spelling, thousands, separator):
    days = [first + timedelta(weeks=week) for week in range(len(counts))]
    cells = [
        (day.strftime(spelling), f"{n:,}".replace(",", thousands))
        for day, n in zip(days, counts, strict=True)
    ]
    try:
        found = read("\n".join(f'{day}{separator}"{count}"' for day, count in [("date", "x"), *cells])).counts
    except InputError as error:
        assert "could be" in str(error)
    else:
        assert found.value.tolist() == counts
        assert found.day.dt.date.tolist() == [day - timedelta(day.weekday()) for day in days]


@given(st.integers(0, len(CLEAN)), st.text('0159,;.-/:"\n\r\t %万年eT(\x00²', max_size=12))
@example(50, '"')
def test_damage_never_crashes_the_reader(read, place, damage):
    try:
        counts = read(CLEAN[:place] + damage + CLEAN[place:]).counts
    except InputError as error:
        assert "counts.csv" in str(error)
    else:
        assert not (counts.value < 0).any() and (counts.day.dt.day_of_week == 0).all()
