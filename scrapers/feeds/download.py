"""A feed's newest version, from its address to the archive."""

import hashlib
import mmap
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from scrapers.archive import Archive, Entry, Provenance
from scrapers.client import ClientSettings, Validators
from scrapers.exchange import FetchError, Response, Timeouts
from scrapers.feeds.address import Feed
from scrapers.feeds.client import FeedClient
from scrapers.feeds.delivery import Delivery
from scrapers.limits import MAX_TABLE_BYTES

# An export may be slow to start, and large.
SETTINGS = ClientSettings(timeouts=Timeouts(connect=10, read=60, whole=900))
SEARCH_WINDOW = 16 << 20


@dataclass(frozen=True)
class _LastFetch:
    """What is remembered of an address between runs."""

    asked_at: datetime = datetime.min
    checked_at: datetime = datetime.min  # earlier than `asked_at` if that fetch failed
    sha256: str = ""
    validators: Validators = field(default_factory=Validators)

    @classmethod
    def recalled(cls, archive: Archive, name: str) -> "_LastFetch":
        with suppress(TypeError, ValueError):
            asked_at, checked_at, sha256, *validators = archive.recall(name)
            times = datetime.fromisoformat(asked_at), datetime.fromisoformat(checked_at)
            return cls(*times, sha256, Validators(*validators))
        return cls()

    def remember(self, archive: Archive, name: str) -> None:
        archive.remember(name, [self.asked_at, self.checked_at, self.sha256, *vars(self.validators).values()])


def download(feed: Feed, archive: Archive, now: datetime, settings: ClientSettings = SETTINGS) -> Delivery:
    """The version in force. It is the archived one if the feed has not changed, or may not be asked yet."""
    with FeedClient(feed, replace(settings, retries=0) if feed.least_interval else settings) as client:
        note = note_name(feed, client)
        last = _LastFetch.recalled(archive, note)
        entry = archive.latest("table", f"{feed.name}/")
        if entry and not (entry.sha256 == last.sha256 and archive.blobs.has(entry.sha256)):
            entry = None
        if not last.asked_at <= now < last.asked_at + feed.least_interval:
            replace(last, asked_at=now).remember(archive, note)
            entry, validators = _fetch(feed, client, archive, now, entry, last.validators)
            last = _LastFetch(now, now, entry.sha256, validators)
            last.remember(archive, note)
        if not entry or last.checked_at < last.asked_at:
            again = last.asked_at + feed.least_interval
            message = f"The last fetch of {feed.address} failed; it allows the next at {again:%H:%M:%S} UTC"
            raise FetchError("too_soon", message)
    return Delivery(entry.sha256, feed.address, feed.file_name, entry.fetched_at, last.checked_at)


def note_name(feed: Feed, client: FeedClient) -> str:
    """What was learnt of one address says nothing of the next. Too few digits to give a secret away."""
    digest = hashlib.sha256(client.request.address.encode()).hexdigest()
    return f"feeds/{quote(feed.name, safe='')}-{digest[:6]}"


def _fetch(
    feed: Feed,
    client: FeedClient,
    archive: Archive,
    now: datetime,
    held: Entry | None,
    validators: Validators,
) -> tuple[Entry, Validators]:
    with archive.scratch() as folder:
        path = folder / "download"
        headers = {**client.request.headers, **(validators.conditions if held else {})}
        request = replace(client.request, headers=headers, max_bytes=MAX_TABLE_BYTES, into=path)

        def attempt() -> Response:
            response = client.follow(request)
            if response.status != 200 and not (response.status == 304 and held):
                raise client.status_error(response, feed.address)
            return response

        response = client.retrying(attempt)
        if response.status == 304 and held:
            return held, validators
        _blank_secrets(client, path)
        with path.open("rb") as file:
            entry = archive.store_version(Provenance("table", feed.address, f"{feed.name}/"), file, now)
        return entry, Validators.of(response)


def _blank_secrets(client: FeedClient, path: Path) -> None:
    """Window by window, which overlap by a page, so that memory does not grow with the file."""
    size = path.stat().st_size
    with path.open("r+b") as file:
        for offset in range(0, size, SEARCH_WINDOW):
            length = min(SEARCH_WINDOW + mmap.PAGESIZE, size - offset)
            with mmap.mmap(file.fileno(), length, offset=offset) as window:
                client.blank_secrets(window)
