"""Which week each report is about."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from enum import IntEnum
from typing import Any, NamedTuple

import pandas as pd

from transforms.counts.rules import CHECK_COLUMNS
from transforms.vocabulary import monday_of, nth_week

SIX_DAYS = timedelta(days=6)
FURTHEST_AHEAD = timedelta(days=366)


class Ground(IntEnum):
    """What puts a report in its week, weakest first."""

    TITLE = 0
    PERIOD = 1
    BOTH = 2


class Place(NamedTuple):
    title: str
    week: date
    calendar_week: date
    ground: Ground


Finding = tuple[date | None, str, str, str]  # week, check, severity, what was observed


def place_reports(reports: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The reports that can be used, each with its `week_start`, and the checks that any failed."""
    read = reports[reports.refusal.isna()]
    places = [_place(report) for report in read.itertuples()]
    by_week = defaultdict(set)
    for place in places:
        by_week[place.week].add(place)
    found = [(report, [_unreadable(report)]) for report in reports[reports.refusal.notna()].itertuples()]
    usable = []
    for report, place in zip(read.itertuples(), places, strict=True):
        findings = list(_findings(report, place, by_week[place.week]))
        found.append((report, findings))
        usable.append(all(severity == "warning" for _, _, severity, _ in findings))
    checks = pd.DataFrame(
        [
            (week, None, *rest, report.address, report.sha256)
            for report, each in found
            for week, *rest in each
        ],
        columns=CHECK_COLUMNS,
    )
    placed = read.assign(week_start=pd.to_datetime([place.week for place in places])).loc[usable]
    return placed, checks.assign(week_start=pd.to_datetime(checks.week_start))


def week_of(year: int, issue: int, start: date | None, end: date | None) -> date:
    """The printed period wins over the calendar, unless it is no week long and its end fits the title."""
    titled = _calendar_week(year, issue)
    if not start:
        return titled
    if end and end - start == SIX_DAYS:
        return monday_of(start + timedelta(days=3))
    return titled if end == titled + SIX_DAYS else monday_of(start)


def _place(report: Any) -> Place:
    start, titled = _day(report.period_start), _calendar_week(report.year, report.issue)
    week = week_of(report.year, report.issue, start, _day(report.period_end))
    ground = Ground.TITLE if not start else Ground.BOTH if week == titled else Ground.PERIOD
    return Place(f"{report.year} no. {report.issue}", week, titled, ground)


def _unreadable(report: Any) -> Finding:
    week = None if pd.isna(report.listed_year) else _calendar_week(report.listed_year, report.listed_issue)
    return week, report.refusal, "refused", report.refusal_detail


def _findings(report: Any, place: Place, same_week: set[Place]) -> Iterator[Finding]:
    title, week, titled, ground = place
    rivals = [other.title for other in same_week if other.title != title and other.ground >= ground]
    if rivals and ground < Ground.BOTH:
        yield titled, "week_taken", "refused", f"{title} falls in the week of {week}, as {min(rivals)} does"
    elif week > report.fetched_at.date() + FURTHEST_AHEAD:
        yield None, "week_in_future", "refused", f"{title} is for the week of {week}"
    elif week != titled:
        yield week, "period_off_calendar", "warning", f"{title} prints the week of {week}, not of {titled}"
    listed = f"{report.listed_year} no. {report.listed_issue}"
    if pd.notna(report.listed_year) and listed != title:
        yield week, "listed_as_other_issue", "warning", f"listed as {listed}, but prints {title}"


def _calendar_week(year: int, issue: int) -> date:
    """A report is not refused for a 53rd issue that the calendar lacks: early numbering is unconfirmed."""
    return nth_week(int(year), int(issue))


def _day(value: Any) -> date | None:
    return None if pd.isna(value) else pd.Timestamp(value).date()
