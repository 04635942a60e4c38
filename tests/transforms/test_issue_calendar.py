import csv
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from transforms.vocabulary import NoSuchIssue, issue_of, issues_in, monday_of, week_start_of


def test_fits_every_published_title():
    with (Path(__file__).parents[1] / "data" / "cncert_issue_weeks.csv").open() as file:
        titles = list(csv.DictReader(file))
    assert len(titles) == 207
    for title in titles:
        issue, monday = (int(title["year"]), int(title["issue"])), date.fromisoformat(title["week_start"])
        assert week_start_of(*issue) == monday
        assert issue_of(monday) == issue


@given(st.dates(date(2000, 1, 1), date(2100, 1, 1)))
def test_every_day_is_in_one_issue(day):
    year, issue = issue_of(day)
    assert week_start_of(year, issue) == monday_of(day)
    assert issues_in(year) in (52, 53)


def test_an_issue_that_the_year_lacks_is_named():
    with pytest.raises(NoSuchIssue, match="2022 has issues 1 to 52"):
        week_start_of(2022, 53)
