"""Bringing the archive up to date with the site."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from scrapers import ScrapeError
from scrapers.archive import Archive, Entry, Source
from scrapers.client import Client, ClientSettings, FetchError, Response
from scrapers.limits import MAX_REPORT_BYTES
from scrapers.listing import Listing, list_pages, refresh
from scrapers.pages import Row, check_pdf, path_of, report_address

RECHECKED_ISSUES = 5  # the newest ones are asked for again, in case they were replaced in place
# After this many issues in a row that the site failed to serve, see whether it is up at all; then stop.
PROBE_AFTER = 2
STOP_AFTER = 8


@dataclass(frozen=True)
class Failure:
    year: int
    issue: int
    address: str
    code: str
    message: str


@dataclass
class Collected:
    listed: list[Row]  # in the years asked for, oldest first
    downloaded: list[Row] = field(default_factory=list)  # new or replaced
    failures: list[Failure] = field(default_factory=list)

    @property
    def newest_failure(self) -> Failure | None:
        """Set if the newest listed issue could not be had, which is never "nothing new"."""
        newest = max(((row.year, row.issue) for row in self.listed), default=None)
        return next((failure for failure in self.failures if (failure.year, failure.issue) == newest), None)


def collect(
    site: str,
    archive: Archive,
    *,
    first_year: int,
    last_year: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    check_origin: Callable[[bool], None] = lambda simulated: None,
    thorough: bool = False,
    settings: ClientSettings | None = None,
) -> Collected:
    """Download what the site lists for those years and the archive lacks.

    `check_origin` is told whether this is the sample site before anything is archived, and may raise.
    `thorough` walks the whole list even if it is known, as a backfill should.
    """
    with Client(site, settings or ClientSettings()) as client:
        listing = refresh(client, archive, first_year, thorough, check_origin)
        rows = listing.oldest_first()
        collected = Collected([row for row in rows if first_year <= row.year <= (last_year or row.year)])
        missing = [row for row in collected.listed if not _archived(row, archive)]
        # What failed before goes last, so that a run of bad issues cannot keep the others waiting for ever.
        missing.sort(key=lambda row: listing.failures.get(row.key, 0))
        recheck = [row for row in rows[-RECHECKED_ISSUES:] if row in collected.listed and row not in missing]
        try:
            _download_all(client, archive, listing, recheck, missing, collected, progress)
        finally:
            listing.save(archive, client.site)
    if collected.listed and len(collected.failures) == len(missing) == len(collected.listed):
        raise ScrapeError(f"None of the listed issues could be downloaded. {collected.failures[-1].message}")
    return collected


def _archived(row: Row, archive: Archive) -> bool:
    entry = archive.latest("report", row.key)
    listed_alike = entry and (entry.year, entry.issue, entry.listed_on) == (
        row.year,
        row.issue,
        row.listed_on,
    )
    return bool(entry and listed_alike and archive.holds(entry.sha256))


def _download_all(
    client: Client,
    archive: Archive,
    listing: Listing,
    recheck: list[Row],
    missing: list[Row],
    collected: Collected,
    progress: Callable[[int, int], None],
) -> None:
    queue = recheck + missing
    streak = 0
    for done, row in enumerate(queue):
        progress(done, len(queue))
        try:
            if streak >= STOP_AFTER:
                raise FetchError("postponed", "Left for the next run, after many failures in a row")
            if _download(client, archive, row):
                collected.downloaded.append(row)
            listing.failures.pop(row.key, None)
            streak = 0
        except FetchError as error:
            if done >= len(recheck):  # a failed second look leaves a good copy
                collected.failures.append(Failure(row.year, row.issue, row.address, error.code, str(error)))
            if error.code != "postponed":
                listing.failures[row.key] = listing.failures.get(row.key, 0) + 1
            if error.site_trouble:
                streak += 1
                _stop_if_down(client, streak, error, first_failure=listing.failures[row.key] == 1)
    progress(len(queue), len(queue))


def _stop_if_down(client: Client, streak: int, error: FetchError, first_failure: bool) -> None:
    try:
        if streak == PROBE_AFTER:
            next(list_pages(client))
        if streak == STOP_AFTER and first_failure:
            raise error
    except FetchError as cause:
        raise ScrapeError(
            f"The site stopped serving reports part-way. {cause}. "
            "What was downloaded is kept, and the next run carries on from there"
        ) from cause


def _download(client: Client, archive: Archive, row: Row) -> bool:
    """Archive one row's detail page and report, and say whether the report is new."""
    before = archive.latest("report", row.key)
    cached = _cached(archive, archive.latest("detail", row.key), row.address)
    response, address = client.get(row.address, report_address, cached=cached, max_bytes=MAX_REPORT_BYTES)
    archive.store(_source("detail", row, response), response.body)
    if address:
        cached = _cached(archive, before, address)
        response, _ = client.get(address, check_pdf, cached=cached, max_bytes=MAX_REPORT_BYTES)
    after = archive.store(_source("report", row, response), response.body)
    return before is None or before.sha256 != after.sha256


def _cached(archive: Archive, entry: Entry | None, address: str) -> Response | None:
    if entry is None or path_of(entry.address) != path_of(address) or not archive.holds(entry.sha256):
        return None
    headers = {"ETag": entry.etag or "", "Last-Modified": entry.last_modified or ""}
    return Response(entry.address, 200, headers, archive.read(entry.sha256))


def _source(kind: Literal["detail", "report"], row: Row, response: Response) -> Source:
    validators = response.headers.get("ETag") or None, response.headers.get("Last-Modified") or None
    return Source(kind, response.address, row.key, row.year, row.issue, row.listed_on, *validators)
