"""Which stage of getting the newest report no longer fits the site, and a bundle to show it with."""

import json
import platform
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Literal, TypeVar

from scrapers import PARSER_VERSION, ScrapeError
from scrapers.client import ClientSettings
from scrapers.cncert.pages import check_pdf, list_address, parse_list, report_address
from scrapers.cncert.reader import read_report
from scrapers.cncert.site import SiteClient
from scrapers.documents import is_pdf
from scrapers.exchange import Response
from scrapers.limits import MAX_REPORT_BYTES
from transforms.vocabulary import CNCERT_WEIGHTS

STAGES = ("list", "detail page", "newest PDF", "reading")
MAX_BUNDLED_BYTES = 3 << 20

T = TypeVar("T")


@dataclass(frozen=True)
class Stage:
    name: str
    outcome: Literal["ok", "failed", "skipped"]
    message: str
    body: bytes = field(default=b"", repr=False)  # what the site sent


def examine(site: str, settings: ClientSettings | None = None) -> list[Stage]:
    """Follow the newest issue from the list to its figures. Nothing is stored."""
    with SiteClient(site, settings or ClientSettings()) as client:
        visit = _Visit(client)
        try:
            visit.follow_newest()
        except ScrapeError as error:
            visit.note("failed", str(error))
    skipped = [Stage(name, "skipped", "An earlier stage failed") for name in STAGES[len(visit.stages) :]]
    return visit.stages + skipped


def save_bundle(stages: list[Stage], path: Path) -> Path:
    """A zip of the outcomes, versions and the site's public pages: no header, setting or local path."""
    summary = {
        "versions": {
            name: version(name)
            for name in ("sitcast", "pypdfium2", "pdfplumber", "beautifulsoup4", "requests")
        }
        | {"parser": PARSER_VERSION, "python": platform.python_version(), "system": platform.system()},
        "stages": [
            {"name": stage.name, "outcome": stage.outcome, "message": stage.message, "bytes": len(stage.body)}
            for stage in stages
        ],
    }
    try:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle:
            bundle.writestr("summary.json", json.dumps(summary, ensure_ascii=False, indent=2))
            for stage in stages:
                if 0 < len(stage.body) <= MAX_BUNDLED_BYTES:
                    suffix = ".pdf" if is_pdf(stage.body) else ".html"
                    bundle.writestr(stage.name.lower().replace(" ", "-") + suffix, stage.body)
    except OSError as error:
        raise ScrapeError(f"Cannot write the bundle to {path}: {error.strerror}") from error
    return path


class _Visit:
    def __init__(self, client: SiteClient) -> None:
        self.client = client
        self.stages: list[Stage] = []
        self.body = b""

    def note(self, outcome: Literal["ok", "failed"], message: str) -> None:
        self.stages.append(Stage(STAGES[len(self.stages)], outcome, message, self.body))
        self.body = b""

    def fetch(self, address: str, parse: Callable[[Response], T]) -> tuple[Response, T]:
        def keep_and_parse(response: Response) -> T:
            self.body = response.body  # a page that no longer fits is the one worth bundling
            return parse(response)

        return self.client.get(address, keep_and_parse, max_bytes=MAX_REPORT_BYTES)

    def follow_newest(self) -> None:
        response, page = self.fetch(list_address(self.client.site), parse_list)
        if not page.rows:
            raise ScrapeError(f"{response.address} lists other reports, but no weekly one")
        row = max(page.rows, key=lambda row: (row.year, row.issue))
        origin = " (simulated)" if page.simulated else ""
        self.note(
            "ok", f"{len(page.rows)} issues on the first page, up to {row.year} no. {row.issue}{origin}"
        )
        response, address = self.fetch(row.address, report_address)
        self.note("ok", f"Links to {address}" if address else "Holds the report itself")
        if address:
            response, _ = self.fetch(address, check_pdf)
        self.note("ok", f"{len(response.body):,} bytes" if address else "Not needed")
        self.note("ok", _describe_reading(response.body, (row.year, row.issue)))


def _describe_reading(data: bytes, listed: tuple[int, int]) -> str:
    reading = read_report(data)
    if (reading.year, reading.issue) != listed:
        raise ScrapeError(f"The report calls itself {reading.year} no. {reading.issue}, unlike the list")
    printed = {(fact.indicator, fact.kind) for fact in reading.facts}
    counts = [name for name in CNCERT_WEIGHTS if (name, "count") in printed]
    changes = [name for name in CNCERT_WEIGHTS if (name, "change") in printed and name not in counts]
    unread = {label.indicator: label for label in reading.unread}
    absent = [name for name in CNCERT_WEIGHTS if name not in [*counts, *changes, *unread]]
    groups = {"Counts": counts, "Percentages only": changes, "Not printed": absent}
    summary = ". ".join(f"{title}: {', '.join(names)}" for title, names in groups.items() if names)
    for name, label in unread.items():
        summary += f"\nSeen but not read: {name}, on page {label.page}: {label.text}"
    if not counts and not changes:
        raise ScrapeError(f"None of the five indicators could be read. {summary}".replace(". \n", ".\n"))
    return summary
