"""Dates and times in their usual spellings. The order of day and month is settled by the whole column."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache

import numpy as np
import pandas as pd
from dateutil import parser

from transforms import InputError
from transforms.tables.headers import plain
from transforms.tables.table import Table
from transforms.vocabulary import NoSuchIssue, week_start_of

YEARS = range(1900, 2200)
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_ISO = re.compile(r"(?:(?:19|20|21)\d\d-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?\n)++")
_NUMERIC = re.compile(r"(\d{1,4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,4})[日号.]?(?:[ t,]*(\d\d?:.*))?")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:\.0+|[ t](\d.*))?")
_ISSUE = re.compile(r"(\d{4}) ?(?:年 ?第?|[-,]? ?(?:no\.?|issue)) ?(\d{1,2}) ?期?")
_PERIOD = re.compile(r"(.{8,}?) ?(?:至|到|~|—|–| - | to |(?<=日)-|(?<=[./]\d\d)-(?=\d{4}))(?!.*:).*\d.*")
_WEEKDAY = re.compile(r" ?\(?(星期|周)[一二三四五六日天]\)?")
_ORDERS = {"year first": (0, 1, 2), "day first": (2, 1, 0), "month first": (2, 0, 1)}

Readings = dict[str, datetime]  # by order of day, month and year; one entry, under "", if there is no doubt


def read_times(table: Table, column: int, *, utc: bool = False) -> pd.Series:
    """The column as datetime64. Times with an offset stay as their clock showed them, or become `utc`."""
    codes, texts = pd.factorize(table.cells[column])
    usual = [text.removesuffix("Z").removesuffix("+00:00") for text in texts.tolist()]
    if _ISO.fullmatch("\n".join(usual) + "\n"):
        with suppress(ValueError):
            return pd.Series(np.array(usual, dtype="datetime64[us]")[codes], index=table.cells.index)
    rows = table.cells.index[np.unique(codes, return_index=True)[1]]
    readings = [_readings_at(table, row, column, text) for row, text in zip(rows, texts, strict=True)]
    order = _settle_order(table, column, dict(zip(rows, readings, strict=True)))
    times = [found.get("") or found[order] for found in readings]
    naive = [(at.astimezone(UTC) if utc and at.tzinfo else at).replace(tzinfo=None) for at in times]
    return pd.Series(pd.DatetimeIndex(naive).as_unit("us")[codes], index=table.cells.index)


def is_serial_date(text: str) -> bool:
    """Whether it may be a spreadsheet's count of days, from 1954 to 2119."""
    return bool(re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text))


def _readings_at(table: Table, row: int, column: int, text: str) -> Readings:
    text = _WEEKDAY.sub("", plain(text[:100])).lstrip("'")
    try:
        found = _readings(period[1] if (period := _PERIOD.fullmatch(text)) else text)
        if period and not _is_a_week(found, text[period.end(1) :]):
            raise InputError("it spans more than a week")
    except (InputError, NoSuchIssue) as error:
        raise table.fault(row, column, f"is no week: {error}.") from None
    except (ValueError, OverflowError):
        found = {}
    if not (found := {order: at for order, at in found.items() if at.year in YEARS}):
        raise table.fault(row, column, "is not a date. Write it as 2024-01-31.")
    return found


def _is_a_week(starts: Readings, rest: str) -> bool:
    if not (end := _NUMERIC.search(rest)):
        return True
    ends = _in_each_order(end).values()
    return any(timedelta(0) <= last - first <= timedelta(7) for first in starts.values() for last in ends)


def _readings(text: str) -> Readings:
    if match := _NUMERIC.fullmatch(text) or _COMPACT.fullmatch(text):
        return _in_each_order(match)
    if re.fullmatch(r"1\d{9}(\d{3}|\.\d+)?", text):  # Unix time, in seconds or milliseconds
        return {"": datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)}
    if is_serial_date(text):
        return {"": SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))}
    if match := _ISSUE.fullmatch(text):
        return {"": datetime.combine(week_start_of(int(match[1]), int(match[2])), time())}
    if re.fullmatch(r"\d{4}-?w\d\d(-?\d)?", text):
        return {"": datetime.combine(date.fromisoformat(text.upper()), time())}
    if re.search(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", text):
        # The parser fills in what is missing from its default, so two defaults expose a partial date.
        one, other = _parse(text, datetime(2000, 1, 1)), _parse(text, datetime(2004, 3, 3))
        return {"": one} if one == other else {}
    return {}


def _in_each_order(match: re.Match[str]) -> Readings:
    clock = _clock(match[4] or "00:00")
    return {order: datetime.combine(day, clock) for order, day in _days(match[1], match[2], match[3]).items()}


@lru_cache(maxsize=4096)
def _days(*fields: str) -> dict[str, date]:
    found = {}
    for order, places in _ORDERS.items():
        year, month, day = (fields[place] for place in places)
        if len(year) in (2, 4) and len(day) <= 2 and len(month) <= 2:
            century = "" if len(year) == 4 else "20" if year < "70" else "19"
            with suppress(ValueError):
                found[order] = date(int(century + year), int(month), int(day))
    return {"": found["year first"]} if len(fields[0]) == 4 and found else found


@lru_cache(maxsize=4096)
def _clock(text: str) -> time:
    try:
        return time.fromisoformat(text.upper())
    except ValueError:
        return _parse(f"2000-01-01 {text}").timetz()


def _parse(text: str, default: datetime | None = None) -> datetime:
    # A zone's abbreviation is ambiguous (CST is China's and Chicago's), so only an offset counts.
    offset = re.sub(r"(utc|gmt) ?(?=[-+])", "", text)  # dateutil would read UTC+8 as eight hours behind
    return parser.parse(offset.upper(), default=default, tzinfos=lambda _, seconds: seconds)


def _settle_order(table: Table, column: int, readings: dict[int, Readings]) -> str:
    doubtful = {row: found for row, found in readings.items() if "" not in found}
    orders = list(_ORDERS)
    for row, found in doubtful.items():
        if not (orders := [order for order in orders if order in found]):
            raise table.fault(row, column, "has day and month in another order than the rows above it.")
    differing = [row for row, found in doubtful.items() if len({found[order] for order in orders}) > 1]
    if not differing:
        return orders[0]
    # Weekly dates share a weekday only when read in the right order.
    weekly = [order for order in orders if len({found[order].weekday() for found in doubtful.values()}) == 1]
    if len(weekly) == 1 and len(doubtful) >= 3:
        return weekly[0]
    days = " or ".join(sorted({f"{doubtful[differing[0]][order]:%Y-%m-%d}" for order in orders}))
    raise table.fault(
        differing[0], column, f"could be {days}, and no other row settles it. Write the year first."
    )
