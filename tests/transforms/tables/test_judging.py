from datetime import date, datetime, timedelta

import pytest

from transforms.tables.judging import judge_delivery
from transforms.tables.keys import Reading


def export(days, state="open"):
    rows = (f"{date(2024, 1, 1) + timedelta(day)},{state},secret\n" for day in days)
    return "created,state,note\n" + "".join(rows)


@pytest.fixture
def judge(saved, tally_of):
    def judge(content, earlier=range(100), replaces=True, **more):
        keys = {"rows": "events", "time": "created", "where": {"state": "open"}} | more
        before = earlier and tally_of(export(earlier), **keys)
        now = datetime(2024, 12, 1)
        return judge_delivery(
            saved(content), Reading(**keys), name="t", now=now, earlier=before, replaces=replaces
        )

    return judge


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (export(range(107)), {}),
        (export(range(40, 140)), {}),  # a rolling export
        (export(range(200, 205)), {}),  # the next period's
        (export([*range(50), *range(55, 100)]), {}),
        (export([0, *range(100, 107)]), {"replaces": False, "id": "created"}),
        (export([0, 99]), {"may_lose": 1}),
        (export(range(80, 107)), {"rolling": True}),
        (export(range(80, 107)), {"replaces": False}),
        (export(range(100, 107), "closed"), {"replaces": False}),
    ],
)
def test_an_honest_delivery_is_accepted(judge, content, options):
    verdict = judge(content, **options)
    assert verdict.failures == () and verdict.tally.row_count == content.count("secret")


@pytest.mark.parametrize(
    ("code", "content", "options"),
    [
        ("not_a_table", "<html><h1>502 secret</h1>", {}),
        ("missing_column", "Service unavailable: secret", {}),
        ("missing_column", export(range(100)).replace("state", "status"), {}),
        ("bad_date", export(range(100)) + "secret,open,x\n", {}),
        ("emptied", "", {}),
        ("emptied", export([]), {}),
        ("emptied", export(range(9), "closed"), {"earlier": None}),
        ("future_date", export([*range(100), 400]), {}),
        ("future_date", export(range(100)), {"through": date(2042, 1, 1)}),
        ("lost_past", export([*range(98), *range(126, 200)]), {"earlier": range(200)}),
        ("lost_past", export(range(50)), {}),
        ("lost_past", export(range(60, 107)), {}),
        ("lost_past", export(range(107), "offen"), {}),
        ("lost_past", export([0, *range(100, 107)]), {"replaces": False}),
    ],
)
def test_a_doubtful_delivery_is_refused_without_quoting_it(judge, code, content, options):
    verdict = judge(content, **options)
    (failure,) = verdict.failures
    assert (verdict.tally, failure.code) == (None, code)
    assert "secret" not in failure.summary and failure.detail
