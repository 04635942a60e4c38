"""The site's list and detail pages, recognised by what they say and not by one selector."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup, Tag

from scrapers import UnreadableReport
from scrapers.client import resolve
from scrapers.cncert.facts import SIMULATED_MARK
from scrapers.cncert.reader import read_report
from scrapers.cncert.reader.labels import ISSUE, OTHER_REPORTS
from scrapers.cncert.reader.title import issue_in
from scrapers.documents import is_pdf, text_of
from scrapers.exchange import FetchError, Response

LIST_PATH = "/publish/main/44/index.html"
_DATE = re.compile(r"(20\d\d)[-./年](\d\d?)[-./月](\d\d?)")
_SCRIPTED_ADDRESS = re.compile(r"""["']([^"']*(?:/|\.s?html?|\.pdf)[^"']*)["']""", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    """One weekly report in the list."""

    year: int
    issue: int
    listed_on: date | None
    address: str

    @property
    def key(self) -> str:
        return path_of(self.address)


@dataclass(frozen=True)
class ListPage:
    rows: list[Row]
    next_address: str | None
    simulated: bool


def list_address(site: str) -> str:
    return site if site.endswith((".html", ".htm")) else site + LIST_PATH


def path_of(address: str) -> str:
    """An address without its host, which stays the same when the site moves to another port or scheme."""
    return re.sub(r"^\w+://[^/]*", "", address)


def parse_list(page: Response) -> ListPage:
    """Raises FetchError unless the page lists reports of some kind."""
    soup = BeautifulSoup(text_of(page.body), "html.parser")
    links = [(link, _squeezed(link.get_text()), _target(link, page.address)) for link in _links(soup)]
    rows = [row for link, text, address in links if address and (row := _row(link, text, address))]
    if not rows and not any(
        re.search(OTHER_REPORTS, text) and re.search(r"\d", text) for _, text, _ in links
    ):
        raise FetchError(
            "no_list",
            f"{page.address} lists no reports: the site's layout has changed, or it is an error page",
        )
    simulated = SIMULATED_MARK in _squeezed(soup.get_text())
    return ListPage(list({row.key: row for row in rows}.values()), _next_page(links, page.address), simulated)


def report_address(page: Response) -> str | None:
    """The PDF that a detail page links to, or None if the page itself is the report."""
    if is_pdf(page.body):
        check_pdf(page)
        return None
    soup = BeautifulSoup(text_of(page.body), "html.parser")
    candidates = [
        (_likeness(link, address), address)
        for link in _links(soup)
        if (address := _target(link, page.address)) and ".pdf" in (address + link.text).lower()
    ]
    likeness, address = max(candidates, key=lambda candidate: candidate[0], default=(0, None))
    if likeness > 0:
        return address
    with suppress(UnreadableReport):
        read_report(page.body)
        return None
    if likeness == 0 and address:
        return address
    raise FetchError("no_report", f"{page.address} has neither a link to a PDF nor the report's text")


def check_pdf(response: Response) -> None:
    if not is_pdf(response.body):
        raise FetchError("not_pdf", f"{response.address} is not a PDF, perhaps an error page")
    if b"%%EOF" not in response.body.rstrip(b"\0 \r\n")[-4096:]:
        raise FetchError("cut_short", f"The PDF at {response.address} breaks off before its end")


def _links(soup: BeautifulSoup) -> list[Tag]:
    return soup.find_all(lambda tag: tag.name in {"a", "iframe", "embed"} or tag.has_attr("onclick"))


def _squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def _target(link: Tag, base: str) -> str | None:
    href = str(link.get("href") or link.get("src") or "").strip()
    if href and not href.lower().startswith(("javascript:", "#")):
        return resolve(base, href)
    scripted = _SCRIPTED_ADDRESS.search(f"{link.get('onclick', '')} {href}")
    return resolve(base, scripted[1]) if scripted else None


def _row(link: Tag, text: str, address: str) -> Row | None:
    for title in (_squeezed(str(link.get("title", ""))), text):  # a long title is cut short in the text
        weekly = "周报" in title and not re.search(f"{OTHER_REPORTS}|英文", title)
        if weekly and len(re.findall(ISSUE, title)) <= 1 and (issue := issue_in(title)):
            around = (link.find_parent(["li", "tr"]) or link.parent or link).get_text(" ")
            return Row(*issue, _date_in(around.replace(link.get_text(" "), " ")) or _date_in(around), address)
    return None


def _date_in(text: str) -> date | None:
    with suppress(ValueError):
        if found := _DATE.search(text):
            return date(*map(int, found.groups()))
    return None


def _next_page(links: list[tuple[Tag, str, str | None]], here: str) -> str | None:
    """The link called "next page", or else the one that bears the next page's number."""
    number = re.search(r"_(\d{1,6})\.s?html?$", urlsplit(here).path)
    following = str(int(number[1]) + 1 if number else 2)
    for wanted in ("下一页|下页|后一页", rf"^\[?{following}\]?$"):
        for link, text, address in links:
            # On the last page, "next page" often leads to the page itself.
            if address and address != here and re.search(wanted, text or str(link.get("title", ""))):
                return address
    return None


def _likeness(link: Tag, address: str) -> int:
    """How much a PDF link looks like the Chinese weekly report, and not a leaflet or the English edition."""
    words = f"{link.get_text()} {unquote(address).rpartition('/')[2]}"
    in_article = link.find_parent(class_=re.compile("content|artic", re.IGNORECASE)) is not None
    weekly = bool(re.search("周报|weekly", words, re.IGNORECASE))
    other = bool(re.search(rf"{OTHER_REPORTS}|英文|english|(?<![a-z])en(?![a-z])", words, re.IGNORECASE))
    return 2 * weekly + in_article - 3 * other
