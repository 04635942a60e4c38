"""Dates and times in their usual spellings. The order of day and month is settled by the whole column."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from dateutil import parser

from transforms import InputError
from transforms.tables.errors import BadDate
from transforms.tables.grid import SPREADSHEET_EPOCH
from transforms.tables.headers import plain
from transforms.tables.table import Table
from transforms.vocabulary import NoSuchIssue, week_start_of

YEARS = range(1900, 2200)
MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_ISO = re.compile(r"(?:(?:19|20|21)\d\d-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?\n)++")
_NUMERIC = re.compile(r"(\d{1,4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,4})[日号.]?(?:[ t,]*(\d\d?:.*))?")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:\.0+|[ t]?((?<=[ t])\d.*|\d{6}z?))?")
_ISSUE = re.compile(r"(\d{4}) ?(?:年 ?第?|[-,]? ?(?:no\.?|issue)) ?(\d{1,2}) ?期?")
_PERIOD = re.compile(
    r"(.{8,}?) ?(?:至|到|~|—|–| - | to |(?<=-\d\d)/(?=\d{4}-)|(?<=日)-|(?<=[./]\d\d)-(?=\d{4}))(?!.*:).*\d.*"
)
_WEEKDAY = re.compile(r" ?\(?(星期|周)[一二三四五六日天]\)?")
_RESPELLINGS = [
    (re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]? (?=\d+[-/.])|^(?:week of|w/c) "), ""),
    (re.compile(r"(?<=\d{4}):(?=\d\d?:\d\d)| @ |(?<=\d)_(?=\d\d?:)"), " "),  # web servers' logs, Kibana
    (re.compile(r" ?上午 ?([\d:]+)"), r" \1 am"),
    (re.compile(r" ?下午 ?([\d:]+)"), r" \1 pm"),
    (re.compile(r"(?<=\d{4}) ?(?:\([a-z ]+\)|\[[a-z_/]+\])$|(?<=:\d\d)\[[a-z_/]+\]$"), ""),  # a zone's name
]
ORDERS = {"year first": (0, 1, 2), "day first": (2, 1, 0), "month first": (2, 0, 1)}

Readings = dict[str, datetime]  # by order of day, month and year; one entry, under "", if there is no doubt


def read_times(
    table: Table, column: int, *, utc: bool = False, order: str | None = None, zone: str | None = None
) -> pd.Series:
    """The column as datetime64. Times with an offset stay as their clock showed them, or move to `zone`."""
    codes, texts = pd.factorize(table.cells[column])
    target = UTC if utc else ZoneInfo(zone) if zone else None
    usual = texts.tolist() if zone else [text.removesuffix("Z").removesuffix("+00:00") for text in texts]
    if _ISO.fullmatch("\n".join(usual) + "\n"):
        with suppress(ValueError):
            return pd.Series(np.array(usual, dtype="datetime64[us]")[codes], index=table.cells.index)
    rows = table.cells.index[np.unique(codes, return_index=True)[1]]
    readings = [(row, readings_at(table, row, column, text)) for row, text in zip(rows, texts, strict=True)]
    orders = possible_orders(table, column, readings, [order] if order else list(ORDERS))
    if doubt := first_doubt(table, column, readings, orders):
        orders = _by_shared_weekday(readings, orders, doubt)
    times = [found.get("") or found[orders[0]] for _, found in readings]
    naive = [(at.astimezone(target) if target and at.tzinfo else at).replace(tzinfo=None) for at in times]
    return pd.Series(pd.DatetimeIndex(naive).as_unit("us")[codes], index=table.cells.index)


def is_period(text: str) -> bool:
    return bool(_PERIOD.fullmatch(_tidy(text)))


def is_serial_date(text: str) -> bool:
    """Whether it may be a spreadsheet's count of days, from 1954 to 2119."""
    return bool(re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text))


def readings_at(table: Table, row: int, column: int, text: str) -> Readings:
    text = _tidy(text)
    try:
        found = _readings(period[1] if (period := _PERIOD.fullmatch(text)) else text, table.epoch)
        if period:
            _check_is_a_week(found, text[period.end(1) :])
    except (InputError, NoSuchIssue) as error:
        raise table.fault(row, column, f"is no week: {error}.", BadDate) from None
    except (ValueError, OverflowError):
        found = {}
    if not (found := {order: at for order, at in found.items() if at.year in YEARS}):
        raise table.fault(row, column, "is not a date. Write it as 2024-01-31.", BadDate)
    return found


def possible_orders(
    table: Table, column: int, readings: list[tuple[int, Readings]], orders: list[str]
) -> list[str]:
    """Those of the orders of day, month and year in which every date can be read."""
    for row, found in readings:
        if "" not in found and not (orders := [order for order in orders if order in found]):
            problem = "has day and month in another order than the rows above it, or than `date_order`."
            raise table.fault(row, column, problem, BadDate)
    return orders


def first_doubt(
    table: Table, column: int, readings: list[tuple[int, Readings]], orders: list[str]
) -> InputError | None:
    """The error for the first date that those orders read differently."""
    for row, found in readings:
        if "" not in found and len(days := sorted({f"{found[order]:%Y-%m-%d}" for order in orders})) > 1:
            fix = "Write the year first, or set `date_order`."
            return table.fault(
                row, column, f"could be {' or '.join(days)}, and no other row settles it. {fix}", BadDate
            )
    return None


def _by_shared_weekday(
    readings: list[tuple[int, Readings]], orders: list[str], doubt: InputError
) -> list[str]:
    """Weekly dates share a weekday only when read in the right order."""
    doubtful = [found for _, found in readings if "" not in found]
    weekly = [order for order in orders if len({found[order].weekday() for found in doubtful}) == 1]
    if len(weekly) != 1 or len(doubtful) < 3:
        raise doubt
    return weekly


def _tidy(text: str) -> str:
    text = _WEEKDAY.sub("", plain(text[:100])).lstrip("'")
    for spelling, usual in _RESPELLINGS:
        text = spelling.sub(usual, text)
    return text


def _check_is_a_week(starts: Readings, rest: str) -> None:
    if end := _NUMERIC.search(rest):
        lasts = _in_each_order(end).values()
    else:
        lasts = (
            _readings(re.sub(r"^ ?(to|\W) ?", "", rest)).values()
            if re.search(r"\d{4}", rest)
            else {}.values()
        )
    spans = [(last - first).days for first in starts.values() for last in lasts]
    if spans and not any(4 <= days <= 7 for days in spans):  # from Monday to Friday, or to the next Monday
        raise InputError(f"it spans {'less' if any(0 <= days < 4 for days in spans) else 'more'} than a week")


def _readings(text: str, epoch: datetime = SPREADSHEET_EPOCH) -> Readings:
    if match := _NUMERIC.fullmatch(text) or _COMPACT.fullmatch(text):
        return _in_each_order(match)
    if re.fullmatch(r"1\d{9}(\d{3}|\.\d+)?", text):  # Unix time, in seconds or milliseconds
        return {"": datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)}
    if is_serial_date(text):
        return {"": epoch + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))}
    if match := _ISSUE.fullmatch(text):
        return {"": datetime.combine(week_start_of(int(match[1]), int(match[2])), time())}
    if re.fullmatch(r"\d{4}-?w\d\d(-?\d)?", text):
        return {"": datetime.combine(date.fromisoformat(text.upper()), time())}
    if re.search(MONTHS, text):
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
    for order, places in ORDERS.items():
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
