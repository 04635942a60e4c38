"""Which week a row is about: any date in it, or CNCERT's year and issue."""

import re

import pandas as pd

from transforms import InputError
from transforms.tables.dates import YEARS, read_times
from transforms.tables.headers import plain
from transforms.tables.table import Table
from transforms.vocabulary import NoSuchIssue, week_start_of

# In order of preference, where a file has several.
DATE_COLUMNS = {
    "week_start": "weekstart(ing|date)|week(beginning|commencing|of)|start(date)?|monday"
    "|周一|周?(开始|起始)(日期|时间)?",
    "week_end": "weekend(ing|date)|enddate|sunday|周日|周?(结束|截止)(日期|时间)?",
    "date": "day|ds|time|timestamp|datetime|日期|时间|统计日期",
    "week": "period|周|周次|周期|统计周期|统计周|报告期",
}
WEEK_COLUMNS = DATE_COLUMNS | {"year": "年|年份|年度", "issue": "issue(no|number)|期|期数|期号|期次"}
WEEK_ADVICE = (
    "Give each row's week in a week_start (or date, 日期) column, or in year and issue (年份, 期数)."
)


def read_days(table: Table) -> pd.Series:
    """A day in each row's week, as datetime64. A date wins over year and issue, as in the reports."""
    year, issue = table.find("year"), table.find("issue")
    for role in DATE_COLUMNS:
        if (column := table.find(role)) is None:
            continue
        if not table.cells[column].str.fullmatch(r"(第 ?)?\d{0,2}( ?周)?").all():
            return _dated(table, column)
        if issue is None and role == "week":
            raise InputError(
                f"{table.name}: the numbers under {table.headings[column].text!r} could be ISO weeks or "
                "CNCERT's issues, which differ in some years. Head the column `issue`, or give dates."
            )
    if issue is None:
        raise InputError(f"{table.name} does not say which week a row is about. {WEEK_ADVICE}")
    return _dated(table, issue) if year is None else _issued(table, year, issue)


def mondays_of(days: pd.Series) -> pd.Series:
    return days - pd.to_timedelta(days.dt.day_of_week, unit="D")


def _dated(table: Table, column: int) -> pd.Series:
    days = read_times(table, column).dt.normalize()
    if days.nunique() >= 4 and (days.dt.is_month_start.all() or days.dt.is_month_end.all()):
        raise table.fault(days.index[0], column, "and the other dates are monthly. Weekly counts are needed.")
    return days


def _issued(table: Table, year_column: int, issue_column: int) -> pd.Series:
    years = table.cells[year_column]
    if not table.separator:
        years = years.mask(years == "").ffill().fillna("")  # a year merged down its issues' rows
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
