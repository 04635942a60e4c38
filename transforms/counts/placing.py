"""Which week each report is about, by its title, its printed period and its row in the list."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from enum import IntEnum
from typing import Any

import pandas as pd

from transforms.counts.rules import CHECK_COLUMNS
from transforms.vocabulary import CHINA_OFFSET, WEEK, monday_of, nth_week

SIX_DAYS = timedelta(days=6)

Issue = tuple[int, int]
Finding = tuple[date | None, str, str, str]  # week, check, severity, what was observed


class Ground(IntEnum):
    """What in a report puts it in its week, weakest first."""

    NOTHING = 0
    TITLE = 1
    PERIOD = 2
    BOTH = 3


@dataclass(frozen=True)
class Place:
    report: Any  # a row of `reports`
    listed: Issue | None
    title: Issue | None = None  # None, like `week`, for a file that could not be read
    week: date | None = None
    ground: Ground = Ground.NOTHING

    @property
    def listed_week(self) -> date | None:
        return self.listed and nth_week(*self.listed)

    @property
    def fits_list(self) -> bool:
        return self.week is not None and (self.listed in (None, self.title) or self.listed_week == self.week)

    @property
    def strength(self) -> tuple[bool, Ground]:
        return self.fits_list, self.ground

    @property
    def issue(self) -> Issue | None:
        """The issue that it stands for. Two issues cannot share a week."""
        return self.listed or self.title


def place_reports(reports: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The reports that can be used, each with its `week_start`, and the checks that any failed.

    A copy that the site has since replaced is in neither.
    """
    reports = reports.sort_values("fetched_at", kind="stable", ignore_index=True)
    places = _in_force([_place(report) for report in reports.itertuples()])
    by_week = defaultdict(list)
    for place in places:
        by_week[place.week].append(place)
    found = [(place, list(_findings(place, by_week[place.week]))) for place in places]
    usable = [place for place, findings in found if all(each[2] == "warning" for each in findings)]
    checks = pd.DataFrame(
        [
            (week, None, *rest, place.report.address, place.report.sha256)
            for place, findings in found
            for week, *rest in findings
        ],
        columns=CHECK_COLUMNS,
    )
    placed = reports.loc[[place.report.Index for place in usable]]
    return (
        placed.assign(week_start=pd.to_datetime([place.week for place in usable])),
        checks.assign(week_start=pd.to_datetime(checks.week_start)),
    )


def week_of(year: int, issue: int, start: date | None, end: date | None) -> date:
    """The printed period wins over the calendar, unless it is no week long and its end fits the title.

    A report is not refused for a 53rd issue that the calendar lacks: early numbering is unconfirmed.
    """
    titled = nth_week(year, issue)
    if not start:
        return titled
    if end and end - start == SIX_DAYS:
        return monday_of(start + timedelta(days=3))
    return titled if end == titled + SIX_DAYS else monday_of(start)


def _place(report: Any) -> Place:
    listed = None if pd.isna(report.listed_year) else (int(report.listed_year), int(report.listed_issue))
    if pd.notna(report.refusal):
        return Place(report, listed)
    title, start = (int(report.year), int(report.issue)), _day(report.period_start)
    week = week_of(*title, start, _day(report.period_end))
    if listed and listed != title and _has_ended(listed_week := nth_week(*listed), report):
        # A period is mostly printed without a year, so a slip in the title's year takes it along.
        if start and (start.month, start.day) == (listed_week.month, listed_week.day):
            return Place(report, listed, title, listed_week, Ground.PERIOD)
        if not _has_ended(week, report) and (not start or listed[1] == title[1]):
            return Place(report, listed, title, listed_week)
    ground = Ground.TITLE if not start else Ground.BOTH if week == nth_week(*title) else Ground.PERIOD
    return Place(report, listed, title, week, ground)


def _in_force(places: list[Place]) -> list[Place]:
    later: dict[Issue, list[Place]] = defaultdict(list)
    relisted = set()  # files whose own row in the list has been mended
    kept = []
    for place in reversed(places):
        if not place.listed:
            kept.append(place)
            continue
        file = place.report.address, place.report.sha256
        is_relisted = file in relisted and not place.fits_list
        if not (is_relisted or any(_replaces(newer, place) for newer in later[place.listed])):
            kept.append(place)
        later[place.listed].append(place)
        if place.fits_list:
            relisted.add(file)
    return kept[::-1]


def _replaces(newer: Place, older: Place) -> bool:
    """Of two copies of one listed issue. A sound one outlasts a successor that is unreadable or misheaded,
    and stands behind one that is listed anew."""
    if newer.week != older.week or not older.week:
        return newer.strength >= older.strength or not older.week
    new, old = newer.report, older.report
    return new.address == old.address or _day(new.listed_on) == _day(old.listed_on)


def _findings(place: Place, same_week: list[Place]) -> Iterator[Finding]:
    report, week = place.report, place.week
    if not (week and place.title):
        yield place.listed_week, report.refusal, "refused", report.refusal_detail
        return
    name, titled = _name(place.title), nth_week(*place.title)
    expected = place.listed_week or titled
    rivals = [
        each.issue for each in same_week if each.issue != place.issue and each.strength >= place.strength
    ]
    heading = (
        f"{_name(place.listed)} of the list is headed {name}"
        if place.issue != place.title
        else f"It is {name}"
    )
    if not _has_ended(week, report):
        observed = f"{heading}, for the week of {week}, which had not ended when it came"
        yield place.listed_week, "week_in_future", "refused", observed
    elif rivals and place.strength < (True, Ground.BOTH):
        observed = f"{heading}, for the week of {week}, which is that of {min(map(_name, rivals))}"
        yield expected, "week_taken", "refused", observed
    else:
        if week not in (titled, expected):
            yield week, "period_off_calendar", "warning", f"{name} prints the week of {week}, not of {titled}"
        if place.issue != place.title:
            yield week, "listed_as_other_issue", "warning", heading


def _has_ended(week: date, report: Any) -> bool:
    return bool(week + WEEK <= (report.fetched_at + CHINA_OFFSET).date())


def _name(issue: Issue | None) -> str:
    return "{} no. {}".format(*issue) if issue else ""


def _day(value: Any) -> date | None:
    return None if pd.isna(value) else pd.Timestamp(value).date()
