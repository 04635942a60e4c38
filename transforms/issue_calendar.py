"""CNCERT's issue calendar: issue 1 is the Monday-to-Sunday week that holds 1 January (not the ISO week)."""

from datetime import date, timedelta

from transforms import InputError

WEEK = timedelta(weeks=1)
FIRST_YEAR = 2013
LAST_PAPER_YEAR = 2022  # the MAML-BiGRU paper used 2013 to 2022


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def sunday_of(day: date) -> date:
    return monday_of(day) + timedelta(days=6)


def issue_of(day: date) -> tuple[int, int]:
    """The year and issue of the week that holds `day`. A week belongs to its Sunday's year."""
    year = sunday_of(day).year
    return year, (monday_of(day) - monday_of(date(year, 1, 1))) // WEEK + 1


def issues_in(year: int) -> int:
    return issue_of(monday_of(date(year + 1, 1, 1)) - WEEK)[1]


def nth_week(year: int, number: int) -> date:
    """The Monday of a year's nth week. A number past the year's last runs on into the next."""
    return monday_of(date(year, 1, 1)) + (number - 1) * WEEK


def week_start_of(year: int, issue: int) -> date:
    if not 1 <= issue <= issues_in(year):
        raise InputError(f"{year} has issues 1 to {issues_in(year)}, and no issue {issue}")
    return nth_week(year, issue)
