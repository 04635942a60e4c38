"""Bringing the archive up to date with the site."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from scrapers import ScrapeError
from scrapers.archive import Archive, Entry, Provenance
from scrapers.client import ClientSettings, Validators
from scrapers.cncert.listing import Listing, list_pages, refresh
from scrapers.cncert.pages import Row, check_pdf, path_of, report_address
from scrapers.cncert.site import SiteClient
from scrapers.exchange import FetchError, Response
from scrapers.limits import MAX_REPORT_BYTES

RECHECKED_ISSUES = 5  # the newest ones are asked for again, in case they were replaced in place
RECHECKED_REFUSALS = 20  # and so are refused ones, in turn, in case they were mended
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


def collect(
    site: str,
    archive: Archive,
    now: datetime,
    *,
    first_year: int,
    last_year: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    check_origin: Callable[[bool], None] = lambda simulated: None,
    thorough: bool = False,
    refused: Collection[str] = (),
    settings: ClientSettings | None = None,
) -> Collected:
    """Download what the site lists for those years and the archive lacks.

    `check_origin` is told whether this is the sample site before anything is archived, and may raise.
    `thorough` walks the whole list even if it is known, and asks whether each report was replaced, as a
    backfill should. `refused` holds the checksums of archived reports that could not be used.
    """
    with SiteClient(site, settings or ClientSettings()) as client:
        listing = refresh(client, archive, now, first_year, thorough, check_origin)
        rows = listing.oldest_first()
        wanted = [row for row in rows if first_year <= row.year <= (last_year or row.year)]
        held = {row: sha256 for row in wanted if (sha256 := _archived(row, archive))}
        # What failed before goes last, so that a run of bad issues cannot keep the others waiting for ever.
        missing = sorted(
            (row for row in wanted if row not in held), key=lambda row: listing.failures.get(row.key, 0)
        )
        newest = [row for row in rows[-RECHECKED_ISSUES:] if row in held]
        older = [row for row in reversed(held) if row not in newest]
        if not thorough:
            older = _next_in_turn([row for row in older if held[row] in refused], listing)
        queue = newest + missing + older
        downloads = _Downloads(client, archive, now, listing, Collected(wanted))
        try:
            for done, row in enumerate(queue):
                progress(done, len(queue))
                downloads.attempt(row, needed=row not in held)
            progress(len(queue), len(queue))
        finally:
            listing.save(archive, client.site)
    failures = downloads.collected.failures
    if wanted and len(failures) == len(wanted):
        raise ScrapeError(f"None of the listed issues could be downloaded. {failures[0].message}")
    return downloads.collected


def _archived(row: Row, archive: Archive) -> str | None:
    """The checksum of the row's report, if the archive has it whole and as it is listed now."""
    entry = archive.latest("report", row.key)
    if entry and (entry.year, entry.issue, entry.listed_on) == (row.year, row.issue, row.listed_on):
        return entry.sha256 if archive.holds(entry.sha256) else None
    return None


def _next_in_turn(rows: list[Row], listing: Listing) -> list[Row]:
    chosen = sorted(rows, key=lambda row: listing.second_looks.get(row.key, 0))[:RECHECKED_REFUSALS]
    listing.second_looks = {row.key: listing.second_looks.get(row.key, 0) + (row in chosen) for row in rows}
    return chosen


@dataclass
class _Downloads:
    """Goes on past bad issues, but not past a site that is down or laid out anew."""

    client: SiteClient
    archive: Archive
    now: datetime
    listing: Listing
    collected: Collected
    failed_in_a_row: int = 0
    unserved_in_a_row: int = 0  # those of them that were the server's fault

    def attempt(self, row: Row, needed: bool) -> None:
        try:
            if self.unserved_in_a_row >= STOP_AFTER:
                raise FetchError("postponed", "Left for the next run, after many failures in a row")
            if _download(self.client, self.archive, self.now, row):
                self.collected.downloaded.append(row)
        except FetchError as error:
            if needed:  # a failed second look leaves a good copy
                self.collected.failures.append(
                    Failure(row.year, row.issue, row.address, error.code, str(error))
                )
            if error.code != "postponed":
                self._count_failure(row, error)
        else:
            self.listing.failures.pop(row.key, None)
            self.failed_in_a_row = self.unserved_in_a_row = 0

    def _count_failure(self, row: Row, error: FetchError) -> None:
        failed_before = self.listing.failures.get(row.key, 0)
        self.listing.failures[row.key] = failed_before + 1
        self.failed_in_a_row += 1
        self.unserved_in_a_row += error.site_trouble
        try:
            if error.site_trouble and self.unserved_in_a_row == PROBE_AFTER:
                next(list_pages(self.client))
            if self.unserved_in_a_row == STOP_AFTER and not failed_before:
                raise error
            if self.failed_in_a_row == STOP_AFTER:
                _fetch(self.client, self.archive, self.listing.oldest_first()[-1])
        except FetchError as cause:
            raise ScrapeError(
                f"The site is not serving its reports. {cause}. "
                "What was downloaded is kept, and the next run carries on from there"
            ) from cause


def _download(client: SiteClient, archive: Archive, now: datetime, row: Row) -> bool:
    """Archive one row's detail page and report, and say whether the report is new."""
    before = archive.latest("report", row.key)
    detail, report = _fetch(client, archive, row)
    archive.store(_provenance("detail", row, detail), detail.body, now)
    after = archive.store(_provenance("report", row, report), report.body, now)
    return before is None or before.sha256 != after.sha256


def _fetch(client: SiteClient, archive: Archive, row: Row) -> tuple[Response, Response]:
    """A row's detail page and its report, which may be that same page."""
    cached = _cached(archive, archive.latest("detail", row.key), row.address)
    detail, address = client.get(row.address, report_address, cached=cached, max_bytes=MAX_REPORT_BYTES)
    if address is None:
        return detail, detail
    cached = _cached(archive, archive.latest("report", row.key), address)
    return detail, client.get(address, check_pdf, cached=cached, max_bytes=MAX_REPORT_BYTES)[0]


def _cached(archive: Archive, entry: Entry | None, address: str) -> Response | None:
    if entry is None or path_of(entry.address) != path_of(address) or not archive.holds(entry.sha256):
        return None
    headers = {"ETag": entry.etag or "", "Last-Modified": entry.last_modified or ""}
    return Response(entry.address, 200, headers, archive.read(entry.sha256))


def _provenance(kind: Literal["detail", "report"], row: Row, response: Response) -> Provenance:
    validators = vars(Validators.of(response))
    return Provenance(kind, response.address, row.key, row.year, row.issue, row.listed_on, **validators)
