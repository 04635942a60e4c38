"""CVEs published each week, from NVD's API: one question a week, answered by `totalResults`."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from urllib.parse import parse_qs, urlsplit

from scrapers.archive import Archive, Provenance
from scrapers.client import BUSY_STATUSES, ClientSettings
from scrapers.exchange import FetchError, Timeouts
from scrapers.feeds.address import Feed
from scrapers.feeds.client import FeedClient
from scrapers.feeds.delivery import Delivery
from scrapers.feeds.download import note_name
from transforms.vocabulary import WEEK, monday_of, sunday_of

# NVD allows 5 requests in any 30 s, and ten times as many with a key. Its refusal lasts for that window.
SETTINGS = ClientSettings(interval=6.1, timeouts=Timeouts(connect=10, read=60), retries=2, backoff=16)
KEY_ALLOWANCE = 10
SETTLES_AFTER = timedelta(weeks=4)  # until then, CVEs are often added to a week or rejected
ASK_AGAIN_AFTER = timedelta(hours=20)


@dataclass(frozen=True)
class WeeklyCounts:
    delivery: Delivery | None  # a CSV of week_start, the count under the feed's name, and answer_sha256
    weeks_left: int  # never yet answered
    error: FetchError | None  # why it stopped early


@dataclass(frozen=True)
class _Answer:
    count: int
    sha256: str
    asked_at: datetime


class _NvdClient(FeedClient):
    busy_statuses = BUSY_STATUSES | {403}


def weekly_counts(
    feed: Feed,
    archive: Archive,
    now: datetime,
    since: date,
    most_requests: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    settings: ClientSettings = SETTINGS,
) -> WeeklyCounts:
    """Asks for the whole weeks that are unknown or unsettled, newest first. A later call carries on.

    `most_requests` bounds the time taken, so a key multiplies it.
    """
    allowance = KEY_ALLOWANCE if "apikey" in map(str.lower, feed.request().headers) else 1
    with _NvdClient(feed, settings, settings.interval / allowance) as client:
        note = note_name(feed, client)
        answers = _recalled(archive, note)
        last_week = monday_of(now.date()) - WEEK
        first_week = min(monday_of(since), min(answers, default=date.max))
        weeks = [last_week - back * WEEK for back in range((last_week - first_week) // WEEK + 1)]
        due = [week for week in weeks if _is_due(week, answers.get(week), now)]
        due = due[: most_requests and most_requests * allowance]
        error = None
        try:
            for done, week in enumerate(due):
                progress(done, len(due))
                answers[week] = _ask(feed, client, archive, now, week, answers.get(week))
                archive.remember(note, [[day, *vars(answer).values()] for day, answer in answers.items()])
        except FetchError as failure:
            error = failure
    known = {week: answers[week] for week in reversed(weeks) if week in answers}
    return WeeklyCounts(_table(feed, archive, now, known) if known else None, len(weeks) - len(known), error)


def _recalled(archive: Archive, note: str) -> dict[date, _Answer]:
    with suppress(TypeError, ValueError):
        return {
            date.fromisoformat(week): _Answer(count, sha256, datetime.fromisoformat(asked_at))
            for week, count, sha256, asked_at in archive.recall(note)
            if archive.blobs.has(sha256)
        }
    return {}


def _is_due(week: date, answer: _Answer | None, now: datetime) -> bool:
    if answer is None:
        return True
    was_settled = answer.asked_at >= datetime.combine(week + WEEK, time()) + SETTLES_AFTER
    return not was_settled and abs(now - answer.asked_at) >= ASK_AGAIN_AFTER


def _ask(
    feed: Feed, client: FeedClient, archive: Archive, now: datetime, week: date, before: _Answer | None
) -> _Answer:
    period = f"pubStartDate={week}T00:00:00.000&pubEndDate={sunday_of(week)}T23:59:59.999"  # in UTC
    parts = urlsplit(client.request.address)
    given = parse_qs(parts.query, keep_blank_values=True)
    usual = [each for each in ("noRejected", "resultsPerPage=1") if each.partition("=")[0] not in given]
    query = "&".join(filter(None, [parts.query, *usual, period]))
    request = replace(client.request, address=parts._replace(query=query).geturl())

    def attempt() -> tuple[int, bytearray]:
        response = client.follow(request)
        if "apikey" in response.headers.get("message", "").lower() and response.status != 200:
            raise FetchError("refused", f"{feed.address} does not accept the key in the apiKey header")
        if response.status != 200:
            raise client.status_error(response, feed.address)
        count = _count_in(response.body)
        # Many CVEs are never all rejected at once.
        if count is None or (count == 0 and before and before.count > 10):
            raise FetchError("no_count", f"{feed.address} gave no count for the week of {week}")
        return count, bytearray(response.body)

    count, body = client.retrying(attempt)
    if before and before.count == count:  # the answer differs only in its timestamp
        return replace(before, asked_at=now)
    client.blank_secrets(body)
    provenance = Provenance("answer", f"{feed.address.partition('?')[0]}?{period}", f"{feed.name}/{week}")
    return _Answer(count, archive.store_version(provenance, io.BytesIO(body), now).sha256, now)


def _count_in(body: bytes) -> int | None:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        count = json.loads(body)["totalResults"]
        if type(count) is int and count >= 0:
            return count
    return None


def _table(feed: Feed, archive: Archive, now: datetime, answers: dict[date, _Answer]) -> Delivery:
    rows = [f"{week},{answer.count},{answer.sha256}\n" for week, answer in answers.items()]
    table = io.BytesIO("".join([f"week_start,{feed.name},answer_sha256\n", *rows]).encode())
    entry = archive.store_version(Provenance("table", feed.address, f"{feed.name}/"), table, now)
    checked_at = max(answer.asked_at for answer in answers.values())
    return Delivery(entry.sha256, feed.address, f"{feed.name}.csv", entry.fetched_at, checked_at)
