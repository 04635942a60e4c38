"""The client for CNCERT's site: it stays on one host and obeys robots.txt."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar
from urllib.parse import urljoin, urlsplit, urlunsplit

from protego import Protego

from scrapers import ScrapeError
from scrapers.client import BUSY_STATUSES, Client, ClientSettings, Validators
from scrapers.documents import text_of
from scrapers.exchange import PRODUCT, FetchError, Request, Response, is_loopback
from scrapers.limits import MAX_PAGE_BYTES

T = TypeVar("T")


class SiteClient(Client):
    busy_statuses = BUSY_STATUSES | {403}  # the site is known to answer 403 when it is merely busy

    def __init__(self, site: str, settings: ClientSettings) -> None:
        self.site = _checked_site(site)
        self._root = urlsplit(self.site)
        self._is_paced = not is_loopback(self._root.hostname or "")
        self._robots: Protego | None = None
        super().__init__(self._root.netloc, settings, settings.interval * self._is_paced)

    def get(
        self,
        address: str,
        parse: Callable[[Response], T],
        *,
        cached: Response | None = None,
        max_bytes: int = MAX_PAGE_BYTES,
    ) -> tuple[Response, T]:
        """A response and what `parse` makes of it; `parse` raises FetchError if the content is lacking.

        Given a `cached` copy, the request is conditional, and the copy stands in if nothing has changed.
        """
        if self._robots is None:
            self._read_robots()
        conditions = Validators.of(cached).conditions if cached else {}
        request = self.redirected(Request(address, address, conditions, max_bytes), address)

        def attempt() -> tuple[Response, T]:
            response = self.follow(request)
            if response.status == 304 and cached:
                response = replace(cached, address=response.address)
            elif response.status != 200:
                raise self.status_error(response, response.address)
            return response, parse(response)

        return self.retrying(attempt)

    def redirected(self, request: Request, address: str) -> Request:
        address = self._on_site(address)
        if self._robots and not self._robots.can_fetch(address, PRODUCT):
            raise FetchError("robots", f"The site's robots.txt does not allow fetching {address}")
        return replace(request, address=address, shown_as=address)

    def _on_site(self, address: str) -> str:
        """The address rebuilt on the site's own host, never less secure than the site's root."""
        with suppress(ValueError):
            parts = urlsplit(address)
            same_host = parts.hostname == self._root.hostname and _odd_port(address) == _odd_port(self.site)
            if same_host and parts.scheme in {"http", "https"}:
                scheme = self._root.scheme if self._root.port else max(parts.scheme, self._root.scheme)
                return urlunsplit((scheme, self._root.netloc, parts.path, parts.query, ""))
        raise FetchError("off_site", f"{address[:200]} is not on {self._root.netloc}, so it was not followed")

    def _read_robots(self) -> None:
        """As RFC 9309 has it: a missing file allows everything, and a failing server nothing."""
        address = urljoin(self.site, "/robots.txt")

        def attempt() -> str:
            response = self.follow(Request(address, address))
            if response.status >= 500 or response.status == 429:
                raise self.status_error(response, response.address)
            return text_of(response.body)

        try:
            self._robots = Protego.parse(self.retrying(attempt))
        except FetchError as error:
            if error.site_trouble:
                raise
            self._robots = Protego.parse("")
        asked = min(self._robots.crawl_delay(PRODUCT) or 0, self.settings.max_wait)
        self.interval = max(self.interval, asked * self._is_paced)


def _odd_port(address: str) -> int | None:
    port = urlsplit(address).port
    return None if port in {80, 443} else port


def _checked_site(site: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(site.strip())
        if "@" in parts.netloc:
            raise ScrapeError("The site's address may not hold a user name or password: it is published")
        if parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0:
            return urlunsplit((parts.scheme, parts.netloc, parts.path.rstrip("/"), "", ""))
    raise ScrapeError(f"{site!r} is not a site's address; give its root, such as http://127.0.0.1:8000")
