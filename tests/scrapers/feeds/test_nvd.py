import json
from datetime import date, timedelta
from urllib.parse import parse_qs, urlsplit

import pytest

from scrapers.feeds.address import Feed
from scrapers.feeds.nvd import weekly_counts
from tests.scrapers.scripted import NOW

DAY = timedelta(days=1)
WEEKS = [date(2020, 12, 28) - back * 7 * DAY for back in range(8)]  # newest first; NOW is in the next


@pytest.fixture
def totals(server):
    """Each week's answer: a count, or a route."""
    totals = {week: 100 + week.day for week in WEEKS}

    def route(handler):
        query = parse_qs(urlsplit(handler.path).query, keep_blank_values=True)
        week = date.fromisoformat(query["pubStartDate"][0][:10])
        if callable(total := totals[week]):
            return total(handler)
        return handler.answer(200, json.dumps({"totalResults": total, "at": len(server.requests)}).encode())

    server.routes["/cves"] = route
    return totals


@pytest.fixture
def ask(server, archive, waits):
    def ask(days=0, **options):
        server.requests.clear()
        feed = Feed("nvd", server.url + "/cves", {"apiKey": "${NVD_TEST_KEY:-}"})
        return weekly_counts(feed, archive, NOW + days * DAY, WEEKS[-1], **options)

    return ask


def counts(archive, result):
    """The table's rows, each checked against the answer that it names."""
    header, *rows = [line.split(",") for line in archive.read(result.delivery.sha256).decode().split()]
    assert header == ["week_start", "nvd", "answer_sha256"]
    assert all(json.loads(archive.read(sha256))["totalResults"] == int(count) for _, count, sha256 in rows)
    return {date.fromisoformat(week): int(count) for week, count, _ in rows}


@pytest.mark.parametrize(("key", "allowed"), [("", 5), ("a-key-for-tests", 50)])
def test_whole_weeks_are_counted_within_the_rate(
    server, archive, totals, ask, waits, monkeypatch, key, allowed
):
    monkeypatch.setenv("NVD_TEST_KEY", key)
    assert counts(archive, ask()) == totals
    period = "pubStartDate=2020-12-28T00:00:00.000&pubEndDate=2021-01-03T23:59:59.999"
    assert server.requests[0] == f"/cves?noRejected&resultsPerPage=1&{period}"
    assert {headers["apiKey"] for headers in server.headers} == {key or None}
    assert len(waits) >= 7 and 30 / allowed < max(waits) < 31 / allowed


def test_it_resumes_after_its_share_of_requests_and_after_a_refusal(server, archive, totals, ask):
    first = ask(most_requests=3)
    assert (set(counts(archive, first)), first.weeks_left, first.error) == (set(WEEKS[:3]), 5, None)
    total, totals[WEEKS[5]] = totals[WEEKS[5]], lambda handler: handler.answer(403)
    second = ask()
    assert (set(counts(archive, second)), second.error.code) == (set(WEEKS[:5]), "busy")
    totals[WEEKS[5]] = total
    assert (counts(archive, ask()), len(server.requests)) == (totals, 3)


def test_unsettled_weeks_are_asked_again_once_a_day(server, archive, totals, ask):
    first = ask()
    assert (ask().delivery, server.requests) == (first.delivery, [])
    assert (ask(days=1).delivery.sha256, len(server.requests)) == (first.delivery.sha256, 4)
    totals[WEEKS[1]] += 5
    assert counts(archive, ask(days=2)) == totals


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda handler: handler.answer(200, b"<html>Down for maintenance"), "gave no count"),
        (0, "gave no count"),
        (None, "gave no count"),
        (lambda handler: handler.answer(404, message="Invalid apiKey."), "does not accept the key"),
    ],
)
def test_an_answer_without_a_count_changes_nothing(totals, ask, answer, words):
    first = ask()
    totals[WEEKS[0]] = answer
    second = ask(days=1)
    assert second.delivery == first.delivery
    assert words in str(second.error)
