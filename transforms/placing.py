"""Which week each report is about."""

from datetime import date, timedelta
from typing import Any

import pandas as pd

from transforms.issue_calendar import WEEK, monday_of
from transforms.rules import CHECK_COLUMNS

SIX_DAYS = timedelta(days=6)
FURTHEST_AHEAD = timedelta(days=366)


def place_reports(reports: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The reports that can be used, each with its `week_start`, and the checks that any failed."""
    checks: list[dict[str, Any]] = []

    def note(report: Any, week: date | None, name: str, severity: str, observed: str) -> None:
        values = (week, None, name, severity, observed, report.address, report.sha256)
        checks.append(dict(zip(CHECK_COLUMNS, values, strict=True)))

    for report in reports[reports.refusal.notna()].itertuples():
        listed = (
            None if pd.isna(report.listed_year) else _calendar_week(report.listed_year, report.listed_issue)
        )
        note(report, listed, report.refusal, "refused", report.refusal_detail)

    read = reports[reports.refusal.isna()]
    weeks = [week_of(r.year, r.issue, _day(r.period_start), _day(r.period_end)) for r in read.itertuples()]
    by_title = [_calendar_week(report.year, report.issue) for report in read.itertuples()]
    settled = {week for week, titled in zip(weeks, by_title, strict=True) if week == titled}
    usable = []
    for report, week, titled in zip(read.itertuples(), weeks, by_title, strict=True):
        title = f"{report.year} no. {report.issue}"
        clash = f"{title} is the week of {titled} by the calendar, but prints the week of {week}"
        is_taken = week != titled and week in settled
        is_ahead = week > report.fetched_at.date() + FURTHEST_AHEAD
        if is_taken:
            note(report, titled, "week_taken", "refused", f"{clash}, which has its own issue")
        elif is_ahead:
            note(report, None, "week_in_future", "refused", f"{title} is for the week of {week}")
        elif week != titled:
            note(report, week, "period_off_calendar", "warning", clash)
        if pd.notna(report.listed_year) and title != (
            on_list := f"{report.listed_year} no. {report.listed_issue}"
        ):
            note(report, week, "listed_as_other_issue", "warning", f"listed as {on_list}, but prints {title}")
        usable.append(not is_taken and not is_ahead)
    placed = read.assign(week_start=pd.to_datetime(weeks)).loc[usable]
    failed = pd.DataFrame(checks, columns=CHECK_COLUMNS)
    return placed, failed.assign(week_start=pd.to_datetime(failed.week_start))


def week_of(year: int, issue: int, start: date | None, end: date | None) -> date:
    """The printed period wins over the calendar, unless it is no week long and its end fits the title."""
    titled = _calendar_week(year, issue)
    if not start:
        return titled
    if end and end - start == SIX_DAYS:
        return monday_of(start + timedelta(days=3))
    return titled if end == titled + SIX_DAYS else monday_of(start)


def _calendar_week(year: int, issue: int) -> date:
    """A number past the year's last runs on into the next: a 53rd issue was not always numbered our way."""
    return monday_of(date(int(year), 1, 1)) + (int(issue) - 1) * WEEK


def _day(value: Any) -> date | None:
    return None if pd.isna(value) else pd.Timestamp(value).date()
