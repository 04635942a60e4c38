import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from transforms import InputError
from transforms.tables import chunks, files, grid
from transforms.tables.keys import Reading
from transforms.tables.reader import counted_rows, read_cells
from transforms.tables.tally import Tally

ROWS = [
    ["Number", "Created", "State", "Category"],
    ["A1", "2024-01-08 09:00", "Closed", "Phishing"],
    ["A2", "2024-01-09 23:59", "open", "phishing"],
    ["A2", "2024-01-09 23:59", "open", "phishing"],
    ["A3", "2024-01-10 10:00", "Cancelled", "Malware"],
    ["A4", "2024-01-28 10:00", "Closed", "Malware"],
    ["A5", "2024-01-28 11:00", "Closed", ""],
]
KEYS = {"rows": "events", "time": "created", "id": "NUMBER", "by": "Category"}
KEYS["where"] = {"state": ["Closed", "Open"]}
COUNTS = {
    ("2024-01-08", "t"): 2, ("2024-01-08", "t_phishing"): 2, ("2024-01-08", "t_malware"): 0,
    ("2024-01-15", "t"): 0, ("2024-01-15", "t_phishing"): 0, ("2024-01-15", "t_malware"): 0,
    ("2024-01-22", "t"): 2, ("2024-01-22", "t_phishing"): 0, ("2024-01-22", "t_malware"): 1,
}  # fmt: skip
CSV = "".join(",".join(row) + "\n" for row in ROWS)
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def zipped(*names):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, CSV)
    return data.getvalue()


def workbook():
    book, data = openpyxl.Workbook(), io.BytesIO()
    dated = [[number, datetime.fromisoformat(at), *rest] for number, at, *rest in ROWS[1:]]
    for row in [["Tickets"], [], ROWS[0], *dated, ["Total", None, 6]]:
        book.active.append(row)
    book.save(data)
    return data.getvalue()


def by_day(tally):
    counts = tally.counts[tally.counts.indicator == "t"]
    return dict(zip(counts.day.dt.date, counts.value, strict=True))


FORMS = {
    "clean": CSV,
    "Windows": "\ufeff" + CSV.replace("\n", "\r\n").replace(",", ";"),
    "old Mac": CSV.replace("\n", "\r"),
    "UTF-16": CSV.replace(",", "\t").encode("utf-16"),
    "title and footer": f"Tickets, all\n\n{CSV}\n,,,\nTotal,,6,\nExported on 2024-02-01 by admin",
    "banner": f"####\n# A list #\n# Updated: 2024-02-01, UTC #\n#\n# {CSV}# END (6) entries",
    "joined": CSV + "\ufeff" + CSV,
    "spaces and quotes": CSV.replace(",Closed,", ', "Closed" ,').replace("A2,", " A2 ,", 1),
    "ragged": CSV.replace("Closed,\n", "Closed\n").replace("Malware\n", "Malware,,\n"),
    "gzip": gzip.compress(CSV[:50].encode()) + gzip.compress(CSV[50:].encode()),
    "bz2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zst": pa.compress(CSV.encode(), "zstd", asbytes=True),
    "zip": zipped("export/a.csv", "__MACOSX/._a.csv"),
    "xlsx": workbook(),
    "packed xlsx": gzip.compress(workbook()),
    "JSON": json.dumps(RECORDS),
    "JSON in an envelope": json.dumps({"count": 6, "data": {"items": RECORDS}}, indent=1),
    "JSON rows": json.dumps(ROWS),
    "JSON lines": "\n".join(map(json.dumps, RECORDS)) + "\n\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_counts(weeks_in, form):
    assert weeks_in(FORMS[form], **KEYS) == COUNTS


@pytest.mark.parametrize("form", ["gzip", "bz2", "xz", "zst", "zip", "xlsx", "JSON", "JSON lines", "clean"])
def test_a_cut_file_is_refused(tally_of, form):
    with pytest.raises(InputError, match=r"cut short|not a readable"):
        tally_of(FORMS[form][:-12], **KEYS)


REFUSED = {
    "no column 'Craeted', which `time` names. Did you mean 'Created'": (CSV, {"time": "Craeted"}),
    "which `where` names. Did you mean 'State'": (CSV, {"where": {"states": "x"}}),
    "`time`: Created or Closed date": (CSV.replace("State", "Closed date"), {"time": None}),
    "line 5: 'soon' under 'Created' is not a date": (CSV.replace("2024-01-10 10:00", "soon"), {}),
    "line 5: '2024-01-10 25:00'": (CSV.replace("01-10 10:00", "01-10 25:00"), {}),
    "line 2 has 5 cells": (CSV.replace("Phishing", "Phishing, spear"), {}),
    "line 2: a quote is opened": (CSV.replace("Phishing", '"Phishing'), {}),
    "could be 2024-01-02 or 2024-02-01.*date_order": (CSV[:30] + "A,01/02/2024,Open,x\n", {}),
    "no date under 'Created'": (CSV[:30] + "A,,Open,x\n", {}),
    "no rows": (CSV[:30], {}),
    "holds 2 files": (zipped("a.csv", "b.csv"), {}),
    "Did you mean 'data.items'": (FORMS["JSON in an envelope"], {"records": "data.item"}),
    "no column 'created'": ('{"error": "Too many requests"}', {}),
    "nested deeper": ("[" * 100_000, {}),
    "nested deeper than the limit of 20": ("[" + '{"a":' * 30 + "1" + "}" * 30 + "]", {}),
    "compressed more than 2 times": (gzip.compress(gzip.compress(FORMS["gzip"])), {}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_counted_is_named(tally_of, message):
    content, keys = REFUSED[message]
    with pytest.raises(InputError, match=message):
        tally_of(content, **KEYS | keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"timezone": "Asia/Shangai"}, "Did you mean 'Asia/Shanghai'"),
        ({"encoding": "klingon"}, "no known encoding"),
        ({"id": "Number"}, "is for events"),
        ({"values": ["a"]}, "needs `by`"),
        ({"where": {"State": []}}, "no value for State"),
    ],
)
def test_keys_that_cannot_work_are_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        Reading(**keys)


def test_limits_refuse_before_anything_is_parsed(tally_of, monkeypatch):
    monkeypatch.setattr(grid, "MAX_CELLS", 100)
    with pytest.raises(InputError, match="limit of 100 cells"):
        tally_of("date,x\n" + "no date,1\n" * 60)
    monkeypatch.setattr(files, "MAX_BYTES", 10**6)
    with pytest.raises(InputError, match="200 times its size"):
        tally_of(gzip.compress(b"0" * 3 * 10**6), **KEYS)


def test_nested_keys_values_and_pinned_categories(weeks_in):
    records = [
        {"event": {"at": at, "kind": kind, "hits": hits}, "seen": seen}
        for at, kind, hits, seen in [
            (1704672000, "a", 5, True),
            (1705190400, "b", 2, True),
            (1705190400, "a", 9, False),
        ]
    ]
    keys = {"time": "event.at", "by": "event.kind", "value": "event.hits", "where": {"seen": True}}
    assert weeks_in(json.dumps(records), rows="events", values=["A", "c"], **keys) == {
        ("2024-01-08", "t"): 7, ("2024-01-08", "t_a"): 5, ("2024-01-08", "t_c"): 0,
    }  # fmt: skip


def test_where_looks_into_a_list_and_by_refuses_one(tally_of):
    text = json.dumps([{"time": "2024-01-08", "tags": tags} for tags in (["a", "b"], ["b."], ["a, b"])])
    assert by_day(tally_of(text, rows="events", where={"tags": "b"})) == {date(2024, 1, 8): 2}
    with pytest.raises(InputError, match=r"record 1.* is a list"):
        tally_of(text, rows="events", by="tags")


def test_a_misspelt_value_of_where_is_pointed_out(tally_of):
    (note,) = tally_of(CSV, rows="events", where={"State": ["Open", "Clsoed", "On hold"]}).notes
    assert "'Clsoed'" in note and "Did you mean 'closed'" in note


@settings(max_examples=100)
@given(
    st.sampled_from([CSV, FORMS["JSON"], FORMS["JSON lines"]]),
    st.integers(0, len(CSV)),
    st.text('019,;.-/:"[]{}#\n\r\t TZ\x00é', max_size=8),
)
def test_damage_never_crashes_the_reader_or_adds_events(tally_of, text, place, damage):
    try:
        tally = tally_of(text[:place] + damage + text[place:], timezone="Asia/Tokyo", **KEYS)
    except InputError as error:
        assert "export" in str(error)
    else:
        assert sum(by_day(tally).values()) <= 5


def test_rows_without_a_date_are_left_out_and_said(tally_of):
    text = "id,time\n1,2024-01-08\n2,\n3,NULL\n4,1970-01-01 00:00:00\n\n,2024-01-08\n,2024-01-08\n"
    tally = tally_of(text, rows="events", id="id")
    assert by_day(tally) == {date(2024, 1, 8): 3}
    assert tally.notes == ("3 rows without a date left out.",)


def test_a_late_row_settles_the_order_of_day_and_month(tally_of, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_CHARACTERS", 30)
    tally = tally_of("time\n" + "1/2/2024 9:00\n" * 9 + "1/13/2024 9:00\n", rows="events")
    assert by_day(tally) == {date(2024, 1, 2): 9, date(2024, 1, 13): 1}


SPELLINGS = {
    "%Y-%m-%dT%H:%M:%S.%fZ": "UTC",
    "%Y-%m-%d %H:%M:%S%z": "America/St_Johns",
    "%d/%b/%Y:%H:%M:%S %z": "Europe/Berlin",
    "%a, %d %b %Y %H:%M:%S GMT": "UTC",
    "%Y-%m-%d %H:%M:%S UTC": "UTC",
    "%Y-%m-%d %H:%M": "UTC",
    "%m/%d/%Y, %I:%M:%S.000 %p": "UTC",
    "%b %d, %Y @ %H:%M:%S.000": "UTC",
    "%a %b %d %H:%M:%S %Y": "UTC",
    "%Y年%m月%d日 %H:%M": "UTC",
    "%Y%m%d%H%M%S": "UTC",
    "{}": "UTC",
    "{}000": "UTC",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@settings(max_examples=5)
@given(
    st.lists(st.datetimes(datetime(2023, 1, 1), datetime(2025, 1, 1), timezones=st.just(UTC)), min_size=9),
    st.sampled_from(["Asia/Shanghai", "America/Los_Angeles", "Asia/Kolkata"]),
)
def test_an_event_falls_on_its_day_in_the_zone_of_the_weeks(tally_of, spelling, times, zone):
    written = [
        at.astimezone(ZoneInfo(SPELLINGS[spelling])).strftime(spelling).format(int(at.timestamp()))
        for at in times
    ]
    text = "time,x\n" + "".join(f'"{at}",1\n' for at in written)
    tally = tally_of(text, rows="events", timezone=zone, times_in="UTC", date_order="month first")
    assert by_day(tally) == Counter(at.astimezone(ZoneInfo(zone)).date() for at in times)


def test_a_bare_date_and_a_local_time_never_move(tally_of):
    keys = {"rows": "events", "timezone": "America/New_York"}
    assert by_day(tally_of("time\n2024-01-08\n", times_in="UTC", **keys)) == {date(2024, 1, 8): 1}
    assert by_day(tally_of("time\n2024-01-08 01:00\n", **keys)) == {date(2024, 1, 8): 1}
    assert by_day(tally_of("Time [UTC]\n2024-01-08 01:00\n", **keys)) == {date(2024, 1, 7): 1}
    assert by_day(tally_of("time\n2024-01-08T01:00+08:00\n", rows="events")) == {date(2024, 1, 8): 1}


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.text('ab ,"\n#', max_size=6), st.integers(0, 3)), min_size=1, max_size=12),
    st.integers(1, 200),
)
def test_counts_and_lines_do_not_depend_on_where_the_chunks_end(tally_of, rows, size):
    text, lines = io.StringIO(), {}
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["title", "time", "note"])
    for note, number in rows:
        day = date(2024, 1, 8) + timedelta(number)
        lines.setdefault(day, []).append(text.getvalue().count("\n") + 1)
        writer.writerow([note, day, note])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "CHUNK_CHARACTERS", size)
        counts = tally_of(text.getvalue(), rows="events").counts
    found = {row.day.date(): (row.value, row.row, row.last_row) for row in counts.itertuples()}
    assert found == {day: (len(at), at[0], at[-1]) for day, at in lines.items()}


def test_a_tally_is_stored_whole_and_holds_no_raw_row(tally_of):
    tally = tally_of(CSV, through=date(2024, 2, 4), **KEYS)
    stored = Tally.from_bytes(tally.to_bytes())
    for name, value in vars(tally).items():
        assert (
            value.equals(getattr(stored, name))
            if isinstance(value, pd.DataFrame)
            else value == getattr(stored, name)
        )
    assert "A1" not in stored.events.to_csv() + stored.counts.to_csv()
    with pytest.raises(ValueError, match="damaged"):
        Tally.from_bytes(tally.to_bytes()[:-40])


def test_a_count_leads_back_to_its_rows(saved):
    week = {"name": "t", "week_start": date(2024, 1, 8)}
    rows = counted_rows(saved(CSV), Reading(**KEYS), series=["t_phishing"], **week)
    assert rows["Number"].to_dict() == {2: "A1", 3: "A2"}
    table = "series,date,value\na,2024-01-08,1\nb,2024-01-08,2\nb,2024-01-15,3\n"
    assert counted_rows(saved(table), Reading(), series=["b"], **week)["value"].to_dict() == {3: "2"}


def test_the_real_feeds_equal_a_count_by_pandas(shared, saved):
    with tarfile.open(shared / "feeds" / "mondays-2025.tar.xz") as archive:
        ics, kev = (
            archive.extractfile(part).read()
            for part in sorted(archive, key=lambda part: part.name)
            if part.isfile() and "04-28" in part.name
        )
    sslbl = (shared / "feeds" / "sslbl-saved-by-excel.csv").read_bytes()
    for content, column, frame in [
        (ics, "Original_Release_Date", pd.read_csv(io.BytesIO(ics))),
        (kev, "dateAdded", pd.DataFrame(json.loads(kev)["vulnerabilities"])),
        (sslbl, "ListingDate", pd.read_csv(io.BytesIO(sslbl))),
    ]:
        reading = Reading(rows="events", time=column.lower())
        cells = read_cells(saved(content), reading, name="t", now=datetime(2025, 4, 28)).cells
        expected = frame.set_index(pd.to_datetime(frame[column])).resample("W").size()
        assert cells.value.tolist()[1:] == expected.tolist()[1:-1]
        assert cells.reason[0] == "partial_week"
