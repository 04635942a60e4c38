"""Walking the site's paged list no further than needed, by remembering what it listed before."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from itertools import pairwise

from scrapers import ScrapeError
from scrapers.archive import Archive, Provenance
from scrapers.client import resolve
from scrapers.cncert.pages import ListPage, Row, list_address, parse_list, path_of
from scrapers.cncert.site import SiteClient
from scrapers.exchange import Response
from transforms.vocabulary import WEEK, nth_week

# An old issue slipped into the depths of the list is found by walking all of it this often.
FULL_WALK_EVERY = timedelta(days=28)
# A gap among this many of the newest issues is looked for on every run.
RECENT_ISSUES = 52


@dataclass
class Listing:
    """What the site is known to list. It only saves requests: a lost one is rebuilt by the next walk."""

    rows: dict[str, Row] = field(default_factory=dict)
    complete_from: int = 9999  # every row from this year on is known
    walked_on: date = date.min
    failures: dict[str, int] = field(default_factory=dict)  # how often each row's download has failed
    second_looks: dict[str, int] = field(default_factory=dict)  # how often a refused one was asked for again

    @classmethod
    def load(cls, archive: Archive, site: str) -> "Listing":
        with suppress(ValueError, TypeError, KeyError):
            saved = archive.recall("listing")
            rows = [
                Row(year, issue, listed_on and date.fromisoformat(listed_on), resolve(site, address))
                for year, issue, listed_on, address in saved["rows"]
            ]
            walked_on = date.fromisoformat(saved["walked_on"])
            return cls(
                {row.key: row for row in rows},
                saved["complete_from"],
                walked_on,
                saved["failures"],
                saved.get("second_looks", {}),
            )
        return cls()

    def save(self, archive: Archive, site: str) -> None:
        rows = [
            (
                row.year,
                row.issue,
                row.listed_on,
                row.key if row.address == resolve(site, row.key) else row.address,
            )
            for row in self.rows.values()
        ]
        archive.remember("listing", vars(self) | {"rows": rows})

    def oldest_first(self) -> list[Row]:
        newest_last = reversed(self.rows.values())
        return sorted(newest_last, key=lambda row: (row.listed_on or date.min, row.year, row.issue))


def refresh(
    client: SiteClient,
    archive: Archive,
    now: datetime,
    first_year: int,
    thorough: bool,
    check_origin: Callable[[bool], None],
) -> Listing:
    """The list from `first_year` on. It is saved only after a whole walk, so a cut one is made again."""
    known = Listing.load(archive, client.site)
    full = thorough or first_year < known.complete_from or now.date() - known.walked_on > FULL_WALK_EVERY
    seen: dict[str, Row] = {}
    complete_from = 0
    for number, (response, page) in enumerate(list_pages(client)):
        if number == 0:
            check_origin(page.simulated)
        archive.store(Provenance("list", response.address, path_of(response.address)), response.body, now)
        seen |= {row.key: row for row in page.rows if row.key not in seen}
        if page.rows and max(row.year for row in page.rows) < first_year:
            complete_from = first_year
            break
        if not full and _nothing_new_beyond(page, known.rows, seen):
            break
    if not seen:
        raise ScrapeError(
            f"{list_address(client.site)} lists no weekly report: the site's layout has changed"
        )
    if full:
        known = replace(known, complete_from=complete_from, walked_on=now.date())
    known.rows = seen | {key: row for key, row in known.rows.items() if key not in seen and not full}
    known.save(archive, client.site)
    return known


def list_pages(client: SiteClient) -> Iterator[tuple[Response, ListPage]]:
    address: str | None = list_address(client.site)
    visited: set[object] = set()
    for _ in range(client.settings.max_list_pages):
        if address is None:
            return
        response, page = client.get(address, parse_list)
        contents = frozenset(page.rows) or response.address
        if contents in visited:
            raise ScrapeError(f"The list's pages go round in a loop at {address}, so older issues are hidden")
        visited.add(contents)
        yield response, page
        address = page.next_address
    if address:
        raise ScrapeError(f"The list goes on for more than {client.settings.max_list_pages} pages")


def _nothing_new_beyond(page: ListPage, known: dict[str, Row], seen: dict[str, Row]) -> bool:
    """Whether the page ends in rows known before, and no recent issue is missing further down."""
    if not page.rows or any(known.get(row.key) != row for row in page.rows[-3:]):
        return False
    issues = sorted({(row.year, row.issue) for row in (known | seen).values()})[-RECENT_ISSUES:]
    reached = (page.rows[-1].year, page.rows[-1].issue)
    return all(earlier >= reached or _consecutive(earlier, later) for earlier, later in pairwise(issues))


def _consecutive(earlier: tuple[int, int], later: tuple[int, int]) -> bool:
    return nth_week(*later) - nth_week(*earlier) <= WEEK
