"""Which day or week a row is about. A weekly row belongs to the week that holds most of its days."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from transforms import InputError
from transforms.tables.dates import YEARS, is_period, read_times
from transforms.tables.errors import BadDate, MissingColumn
from transforms.tables.headers import plain
from transforms.tables.keys import DEFAULT_READING, Reading
from transforms.tables.table import Table
from transforms.vocabulary import NoSuchIssue, week_start_of

# In order of preference, where a file has several.
DATE_COLUMNS = {
    "week_start": "(week|period)start(ing|date)?|week(beginning|commencing|of)|start(date|ofweek)?|monday"
    "|周一|周?(开始|起始)(日期|时间)?",
    "week_end": "(week|period)end(ing|ed|date)?|end(date|ofweek)|sunday|周日|周?(结束|截止)(日期|时间)?",
    "date": r"day|ds|time|timestamp|datetime|timegenerated|\w+per(week|day|7days)|日期|时间|统计日期",
    "week": "period|周|周次|周期|统计周期|统计周|报告期",
}
WEEK_COLUMNS = DATE_COLUMNS | {"year": "年|年份|年度", "issue": "issue(no|number)|期|期数|期号|期次"}
WEEK_ADVICE = (
    "Give each row's week in a week_start (or date, 日期) column, or in year and issue (年份, 期数), or name "
    "the column with `time`. If each row is one event, set `rows` to events."
)
# Splunk, Sentinel and Kibana label a bin with its start. Under other headings a date is any day of its week.
_SIDES = {
    "end": re.compile(r"(?<![a-z])end|weekend|ending|截[止至]|结束"),
    "start": re.compile(r"start|begin|commenc|开始|起始|^_time$|^timegenerated| per (week|7 days)$"),
}
_UTC = re.compile(r"(z|[+-]00:?00|utc)\]?$|^1\d{9}")  # the last is Unix time
_SHARED_WEEKDAY = 0.8
_HALF_A_WEEK = pd.Timedelta(days=3)


class Dating(NamedTuple):
    column: int
    times: pd.Series  # as written
    periods: pd.Series  # each row's Monday or, for daily rows, its day
    note: str  # how the dates were taken, unless they are Mondays


def read_weeks(table: Table, reading: Reading = DEFAULT_READING) -> Dating:
    year, issue = table.find("year"), table.find("issue")
    if (column := _date_column(table, reading, has_issue=issue is not None)) is None:
        if issue is None:
            raise MissingColumn(f"{table.name} does not say which week a row is about. {WEEK_ADVICE}")
        if year is not None:
            days = _issued(table, year, issue)
            return Dating(issue, days, days, "")
        column = issue
    times = read_times(table, column, order=reading.date_order, zone=reading.timezone)
    days = times.dt.normalize()
    if reading.rows == "days":
        _refuse_foreign_midnights(table, column, times, reading)
        return Dating(column, times, days, "")
    if not (side := _side(table, column, days, reading)) and (days.dt.day_of_week == 6).all():
        _refuse_foreign_midnights(table, column, times, reading)
    weeks = mondays_of(days + {"start": 1, "end": -1, None: 0}[side] * _HALF_A_WEEK)
    return Dating(column, times, weeks, _how_taken(table, column, days, weeks, side))


def mondays_of(days: pd.Series) -> pd.Series:
    return days - (days.dt.day_of_week.to_numpy() * np.timedelta64(1, "D"))


def refuse_longer_periods(table: Table, dating: Dating) -> None:
    """Counts by month, quarter or fortnight must not pass for weekly counts with gaps."""
    days = pd.DatetimeIndex(dating.times.unique()).normalize().unique().sort_values()
    gaps = np.diff(days).astype("timedelta64[D]").astype(int)
    if not len(gaps) or gaps.min() < 14:
        return
    on_one_date = days.day.nunique() == 1 or days.is_month_end.all()
    if on_one_date and (len(days) > 2 or gaps[0] % 7):
        spacing = "monthly, or further apart"
    elif len(days) >= 4 and gaps.max() <= (35 if gaps.min() >= 25 else 17):
        spacing = "monthly" if gaps.min() >= 25 else "two weeks apart"
    else:
        return
    problem = f"and the other dates are {spacing}. Weekly counts are needed."
    raise table.fault(dating.times.index[0], dating.column, problem)


def _date_column(table: Table, reading: Reading, has_issue: bool) -> int | None:
    """A date wins over year and issue, as in the reports."""
    if reading.time:
        return table.named(reading.time, "time")
    for role in sorted(DATE_COLUMNS, key=lambda role: reading.rows == "days" and role != "date"):
        if (column := table.find(role)) is None:
            continue
        if not all(re.fullmatch(r"(第 ?)?\d{0,2}( ?周)?", text) for text in table.cells[column]):
            return column
        if not has_issue and role == "week":
            raise InputError(
                f"{table.name}: the numbers under {table.headings[column].text!r} could be ISO weeks or "
                "CNCERT's issues, which differ in some years. Head the column `issue`, or give dates."
            )
    return None


def _side(table: Table, column: int, days: pd.Series, reading: Reading) -> str | None:
    """Whether the dates start their weeks or end them. Those on assorted weekdays can do neither."""
    heading = table.headings[column]
    if reading.week_dates:
        return reading.week_dates
    if is_period(table.cells[column].iloc[0]):
        return "start"
    if days.drop_duplicates().dt.day_of_week.value_counts(normalize=True).iloc[0] < _SHARED_WEEKDAY:
        return None
    if heading.role in ("week_start", "week_end"):
        return heading.role.removeprefix("week_")
    return next((side for side, words in _SIDES.items() if words.search(plain(heading.text))), None)


def _how_taken(table: Table, column: int, days: pd.Series, weeks: pd.Series, side: str | None) -> str:
    if (same := (days == weeks).to_numpy()).all():
        return ""
    day, week = days.iloc[same.argmin()], weeks.iloc[same.argmin()]
    taken = {
        "start": "their weeks' first days",
        "end": "their weeks' last days",
        None: "days within their weeks",
    }
    fix = "" if side else " If they start or end their weeks, set `week_dates` to start or end."
    return (
        f"The dates under {table.headings[column].text!r} were taken as {taken[side]}: "
        f"{day:%A %Y-%m-%d} counts for the week of Monday {week:%Y-%m-%d}.{fix}"
    )


def _refuse_foreign_midnights(table: Table, column: int, times: pd.Series, reading: Reading) -> None:
    """16:00 UTC on Sunday is the start of Monday in Beijing, which is another day and another week."""
    in_utc = _UTC.search(plain(table.cells[column].iloc[0]))
    if in_utc and not reading.timezone and ((times.dt.hour >= 10) & (times.dt.floor("15min") == times)).all():
        problem = (
            "may be midnight of the next day in another zone. Set `timezone`, as in Asia/Shanghai or UTC."
        )
        raise table.fault(times.index[0], column, problem, BadDate)


def _issued(table: Table, year_column: int, issue_column: int) -> pd.Series:
    years = table.merged_down(year_column)
    pairs = pd.DataFrame({"year": years, "issue": table.cells[issue_column]})
    distinct, starts = pairs.drop_duplicates(), []
    for row, year_text, issue_text in distinct.itertuples():
        year = re.fullmatch(r"(\d{4})(?:\.0+| ?年)?", re.sub(r"^(\d)[,. ]", r"\1", plain(year_text)))
        issue = re.fullmatch(r"(?:第|no\.?|#)? ?(\d{1,3})(?:\.0+| ?期)?", plain(issue_text))
        if not year or int(year[1]) not in YEARS:
            raise table.fault(row, year_column, "is not a year. Write it as 2024.")
        if not issue:
            raise table.fault(row, issue_column, "is not an issue number. Write it as 12.")
        try:
            starts.append(week_start_of(int(year[1]), int(issue[1])))
        except NoSuchIssue as error:
            raise table.fault(row, issue_column, f"is no issue: {error}.") from None
    days = pairs.merge(distinct.assign(day=pd.DatetimeIndex(starts).as_unit("us")), how="left")["day"]
    return days.set_axis(pairs.index)
