"""The names that every package shares: indicators, targets, levels, ratings and the issue calendar.

It imports nothing of the project's, so any package may import it.
"""

from datetime import date, timedelta
from typing import Any

CNCERT_INDEX_NAME = "CNCERT security situation"
CNCERT_WEIGHTS = {
    "infected_hosts": 0.30,
    "defaced_sites": 0.25,
    "backdoored_sites": 0.15,
    "phishing_pages": 0.15,
    "new_vulnerabilities": 0.15,
}

INDEX_TARGET = "sa"  # the main index; another is `sa:NAME`

LEVELS = ("safe", "mild", "general", "moderate", "high")
LOWER_BOUNDS = (0.0, 0.2, 0.4, 0.75, 0.9)

RATINGS = {"优": "excellent", "良": "good", "中": "fair", "差": "poor", "危": "critical"}

# The quantiles of every forecast, under the names of their columns.
BANDS = {
    "low_95": 0.025, "low_80": 0.1, "low_50": 0.25, "median": 0.5,
    "high_50": 0.75, "high_80": 0.9, "high_95": 0.975,
}  # fmt: skip

# CNCERT's issue 1 is the Monday-to-Sunday week that holds 1 January, which is not the ISO week.
WEEK = timedelta(weeks=1)
CHINA_OFFSET = timedelta(hours=8)  # from UTC, all year
FIRST_YEAR = 2013
LAST_PAPER_YEAR = 2022  # the MAML-BiGRU paper used 2013 to 2022


class NoSuchIssue(ValueError):
    """The year has no issue of that number."""


def is_index(target: str) -> bool:
    return target.partition(":")[0] == INDEX_TARGET


def level_number(values: Any) -> Any:
    """The position in `LEVELS` of a value, or of each in an array. Lower bounds are included."""
    # The margin keeps a sum that should be exactly 0.75 from falling a level by float error.
    return sum(values >= bound - 1e-12 for bound in LOWER_BOUNDS[1:])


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
        raise NoSuchIssue(f"{year} has issues 1 to {issues_in(year)}, and no issue {issue}")
    return nth_week(year, issue)
