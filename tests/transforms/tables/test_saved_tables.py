"""Weekly and daily tables as tools and people save them."""

import io
import json
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

from transforms import InputError

CASES = Path(__file__).parents[2] / "data" / "tables"
EXPECTED = json.loads((CASES / "expected.json").read_text())
TWO_WEEKS = {("2024-01-08", "x"): 10, ("2024-01-15", "x"): 12}
REFUSALS = {
    "beijing-mondays-in-utc.csv": "Set `timezone`",
    "cumulative.csv": "running total",
    "events-counted-1.csv": "set `rows` to days",
    "monthly-15th.csv": "monthly",
    "future-year.csv": "line 3 .* in the future",
    "uncalculated.xlsx": "row 2.* formula",
}


@pytest.mark.parametrize("case", EXPECTED)
def test_each_case_is_read_right_or_refused_for_its_cause(weeks_in, case):
    content, expected = (CASES / case).read_bytes(), EXPECTED[case]
    if case in REFUSALS:
        assert expected["may_refuse"]
        with pytest.raises(InputError, match=REFUSALS[case]):
            weeks_in(content)
    else:
        assert weeks_in(content) == {(week, series): count for week, series, count in expected["counts"]}


@pytest.mark.parametrize(
    ("case", "keys"),
    [
        ("beijing-mondays-in-utc.csv", {"timezone": "Asia/Shanghai"}),
        ("events-counted-1.csv", {"rows": "days"}),
    ],
)
def test_the_key_that_a_refusal_names_mends_it(weeks_in, case, keys):
    counts = {(week, series): count for week, series, count in EXPECTED[case]["counts"]}
    assert weeks_in((CASES / case).read_bytes(), **keys) == counts


@pytest.mark.parametrize(
    ("heading", "first", "second", "keys"),
    [
        ("Week Starting", "2024-01-06", "2024-01-13", {}),
        ("week_start", "2024-01-11", "2024-01-18", {}),
        ("week ending", "2024-01-12", "2024-01-19", {}),
        ("week_end", "2024-01-16", "2024-01-23", {}),
        ("date", "2024-01-14", "2024-01-21", {}),  # as pandas labels a week
        ("date", "2024-01-07", "2024-01-14", {"week_dates": "start"}),
        ("period", "2024-01-06/2024-01-12", "2024-01-13/2024-01-19", {}),
        ("周", "2024年1月7日至2024年1月13日", "2024年1月14日至2024年1月20日", {}),
        ("week", "7 Jan 2024 - 13 Jan 2024", "14 Jan 2024 - 20 Jan 2024", {}),
        ("TimeGenerated [UTC]", "2024-01-07T00:00:00Z", "2024-01-14T00:00:00Z", {}),
        ("created per 7 days", "2024-01-07", "2024-01-14", {}),
        ("week_start", "2024-01-07T23:00:00Z", "2024-01-14T23:00:00Z", {}),
        ("date (week starting)", "2024-01-07", "2024-01-14", {}),
        ("Week (ending)", "2024-01-15", "2024-01-22", {}),
        ("Woche", "08.01.2024", "15.01.2024", {"time": "woche"}),
    ],
)
def test_a_row_belongs_to_the_week_that_holds_most_of_its_days(weeks_in, heading, first, second, keys):
    assert weeks_in(f"{heading},x\n{first},10\n{second},12\n", **keys) == TWO_WEEKS


def test_how_the_dates_were_taken_is_said_unless_they_are_mondays(tally_of):
    assert tally_of("date,x\n2024-01-08,1\n").notes == ()
    (note,) = tally_of("date,x\n2024-01-07,1\n").notes
    assert "Sunday 2024-01-07 counts for the week of Monday 2024-01-01" in note and "week_dates" in note


@pytest.mark.parametrize(
    ("heading", "series", "count"),
    [
        ("infected_hosts [×10,000]", "infected_hosts", 50_000),
        ("Infected hosts ('000)", "infected_hosts", 5_000),
        ("infected_hosts (10^4)", "infected_hosts", 50_000),
        ("infected_hosts_thousands", "infected_hosts", 5_000),
        ("infected hosts x1000", "infected_hosts", 5_000),
        ("感染主机（十万台）", "infected_hosts", 500_000),
        ("infected_hosts (感染主机)", "infected_hosts", 5),
        ("infected_hosts (daily average)", "infected_hosts_(daily_average)", 5),
        ("感染主机(广东)", "感染主机(广东)", 5),
        ("alerts/1000", "alerts/1000", 5),
        ("score (100)", "score_(100)", 5),
        ("top 1000", "top_1000", 5),
        ("closed (%)", "closed_pct", 5),
        ("Count of records", "t", 5),
    ],
)
def test_no_unit_or_qualifier_is_dropped(weeks_in, heading, series, count):
    assert weeks_in(f'date,"{heading}"\n2024-01-08,5\n') == {("2024-01-08", series): count}


REFUSED = {
    "'x_ytd' is a running total": "date,x_ytd\n2024-01-08,5\n",
    "line 2.* running total": "date,series,value\n2024-01-08,x (cumulative),5\n",
    "no column value": "date,series,value (average)\n2024-01-08,x,5\n",
    "unit outside": "Hosts (x1000)\ndate,x\n2024-01-08,5\n",
    "monthly": "date,x\n2024-01-15,1\n2024-02-15,1\n",
    "are monthly": "date,x\n2024-01-01,1\n2024-02-05,1\n2024-03-04,1\n2024-04-01,1\n",
    "two weeks apart": "date,x\n2024-01-01,1\n2024-01-15,1\n2024-01-29,1\n2024-02-12,1\n",
    "less than a week": "week,x\n2024-01-06 to 2024-01-07,1\n",
    "more than a week": "week,x\n1 Jan 2024 - 31 Jan 2024,1\n",
    "`rows` to events and name": "date,x\n2024-01-08 09:00,1\n2024-01-08 10:00,1\n",
    "apart with `by`": "date,region,x\n2024-01-08,EU,1\n2024-01-08,US,1\n",
    "Set `timezone`": "time,x\n1704643200,1\n",
    "no figure": "date,infected_hosts\n2024-01-08,\n",
    "web page": "<!DOCTYPE html><title>503</title>date,x\n2024-01-08,0",
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_no_weekly_count_is_refused(weeks_in, message):
    with pytest.raises(InputError, match=message):
        weeks_in(REFUSED[message])


@pytest.mark.parametrize("orient", ["records", "columns", "split", "table", "lines"])
def test_json_as_pandas_writes_it(weeks_in, orient):
    frame = pd.DataFrame({"week_start": pd.to_datetime(["2024-01-08", "2024-01-15"]), "x": [10, 12]})
    form = {"orient": "records", "lines": True} if orient == "lines" else {"orient": orient}
    keys = {"records": "data"} if orient == "table" else {}
    assert weeks_in(frame.to_json(date_format="iso", **form), **keys) == TWO_WEEKS


def test_a_breakdown_gives_its_total_and_its_categories(weeks_in):
    rows = "2024-01-08,EU,Spam,3\n2024-01-08,US,spam,4\n2024-01-08,US,Worm,1\n2024-01-15,US,Spam,2\n"
    table = f"week,Region,Kind,Hits\n{rows}2024-01-15,Test,Worm,9\n"
    assert weeks_in(table, by="kind", where={"region": ["eu", "US"]}) == {
        ("2024-01-08", "t"): 8, ("2024-01-08", "t_spam"): 7, ("2024-01-08", "t_worm"): 1,
        ("2024-01-15", "t"): 2, ("2024-01-15", "t_spam"): 2, ("2024-01-15", "t_worm"): 0,
    }  # fmt: skip


def test_a_sheet_can_be_named_and_a_stand_in_zero_is_no_count(weeks_in):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "yyyy-mm-dd", "date_1904": True}) as book:
        for name, count in (("Typed", 10), ("Formula", "=5+5")):
            sheet = book.add_worksheet(name)
            for number, row in enumerate([["date", "x"], [date(2024, 1, 8), count], ["Total", "=B2"]]):
                sheet.write_row(number, 0, row)
    assert weeks_in(data.getvalue(), sheet="typed") == {("2024-01-08", "x"): 10}
    with pytest.raises(InputError, match="formula that was never worked out"):
        weeks_in(data.getvalue(), sheet="Formula")
    with pytest.raises(InputError, match="Did you mean 'Typed'"):
        weeks_in(data.getvalue(), sheet="Type")


@pytest.mark.parametrize("stray", [None, "XFD9000"], ids=["compact", "vast"])
def test_a_sheet_keeps_its_row_numbers_and_its_errors(tally_of, stray):
    def sheet_with(count):
        data = io.BytesIO()
        with xlsxwriter.Workbook(data, {"default_date_format": "yyyy-mm-dd"}) as book:
            sheet = book.add_worksheet()
            sheet.write_row("C4", ["date", "x"])
            sheet.write_row("C5", [date(2024, 1, 8), 1.234])
            sheet.write("C7", date(2024, 1, 15))
            sheet.write_formula("D7", "=1/D1", None, count)
            if stray:
                sheet.write(stray, "x")
        return data.getvalue()

    assert tally_of(sheet_with(12)).counts[["row", "value"]].to_numpy().tolist() == [[5, 1.234], [7, 12]]
    with pytest.raises(InputError, match="row 7: '#DIV/0!'"):
        tally_of(sheet_with("#DIV/0!"))
