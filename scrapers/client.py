"""A polite HTTP client that stays on one host and always gives up in bounded time."""

import ipaddress
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Self, TypeVar
from urllib.parse import urljoin, urlsplit, urlunsplit

import requests
import urllib3
from protego import Protego
from urllib3.exceptions import InvalidHeader, MaxRetryError
from urllib3.util import Retry

from scrapers import CodedError, ScrapeError
from scrapers.limits import MAX_PAGE_BYTES

USER_AGENT = f"sitcast/{version('sitcast')} (archives CNCERT's public weekly reports; python-requests)"
# The site is known to answer 403 when it is merely busy.
BUSY_STATUSES = {403, 408, 429, *range(500, 600)}
REDIRECT_STATUSES = {301, 302, 303, 307, 308}
CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

T = TypeVar("T")


@dataclass(frozen=True)
class ClientSettings:
    """Times are in seconds."""

    interval: float = 2.0  # between requests; loopback is exempt
    connect_timeout: float = 5.0
    read_timeout: float = 15.0
    deadline: float = 180.0  # for one whole download, however steadily it drips
    retries: int = 3
    backoff: float = 1.0
    max_wait: float = 60.0  # the most that Retry-After or Crawl-delay can ask for
    max_redirects: int = 5
    max_list_pages: int = 2000


class FetchError(CodedError):
    """One address gave nothing usable. docs/site.md lists the codes."""

    retry_after: float = 0.0

    @property
    def site_trouble(self) -> bool:
        """Whether it says more about the site's health than about this address."""
        return self.code in {"unreachable", "timeout", "busy", "cut_short", "tls"}


@dataclass(frozen=True)
class Response:
    address: str  # after redirects
    status: int
    headers: Mapping[str, str]
    body: bytes


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Keeps requests from reading a redirect's body, which it would do without any cap."""


class Client:
    def __init__(self, site: str, settings: ClientSettings) -> None:
        self.site = _checked_site(site)
        self.settings = settings
        self._root = urlsplit(self.site)
        self._loopback = is_loopback(self._root.hostname or "")
        self._session = _Session()
        self._session.headers["User-Agent"] = USER_AGENT
        self._session.trust_env = not self._loopback  # a proxy cannot reach our loopback
        self._interval = settings.interval
        self._last_request = float("-inf")
        self._robots: Protego | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()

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
        validators = cached.headers if cached else {}
        conditions = {ask: validators[name] for name, ask in CONDITIONS.items() if validators.get(name)}

        def attempt() -> tuple[Response, T]:
            response = self._follow(address, conditions, max_bytes)
            if response.status == 304 and cached:
                response = replace(cached, address=response.address)
            elif response.status != 200:
                raise _status_error(response)
            return response, parse(response)

        return self._retrying(attempt)

    def on_site(self, address: str) -> str:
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

        def attempt() -> str:
            response = self._follow(urljoin(self.site, "/robots.txt"), {}, MAX_PAGE_BYTES)
            if response.status >= 500 or response.status == 429:
                raise _status_error(response)
            return response.body.decode("utf-8-sig", "replace") if response.status == 200 else ""

        try:
            self._robots = Protego.parse(self._retrying(attempt))
        except FetchError as error:
            if error.site_trouble:
                raise
            self._robots = Protego.parse("")
        asked = self._robots.crawl_delay(USER_AGENT) or 0
        self._interval = max(self._interval, min(asked, self.settings.max_wait))

    def _retrying(self, attempt: Callable[[], T]) -> T:
        # Retry is driven from here, not mounted, so that it also covers bodies and keeps to the rate limit.
        retry = Retry(total=self.settings.retries, backoff_factor=self.settings.backoff)
        while True:
            try:
                return attempt()
            except FetchError as error:
                if error.code not in {"busy", "cut_short"}:
                    once_more = error.code in {"unreachable", "timeout", "not_pdf", "no_report", "no_list"}
                    if retry.history or not once_more:
                        raise
                try:
                    retry = retry.increment()
                except MaxRetryError:
                    raise error from None
                wait = max(error.retry_after, retry.get_backoff_time(), self.settings.backoff)
                time.sleep(min(wait, self.settings.max_wait))

    def _follow(self, address: str, headers: Mapping[str, str], max_bytes: int) -> Response:
        for _ in range(self.settings.max_redirects + 1):
            address = self.on_site(address)
            if self._robots and not self._robots.can_fetch(address, USER_AGENT):
                raise FetchError("robots", f"The site's robots.txt does not allow fetching {address}")
            response = self._exchange(address, headers, max_bytes)
            if response.status not in REDIRECT_STATUSES or "Location" not in response.headers:
                return response
            address = resolve(
                address, response.headers["Location"].encode("latin-1").decode(errors="replace")
            )
        raise FetchError("redirect_loop", f"{address} redirects without end")

    def _exchange(self, address: str, headers: Mapping[str, str], max_bytes: int) -> Response:
        """One request, in a thread: no socket time-out bounds a name look-up or dripping headers."""
        if not self._loopback:
            time.sleep(max(0.0, self._last_request + self._interval - time.monotonic()))
        outcome: Future[Response] = Future()

        def download() -> None:
            try:
                outcome.set_result(self._download(address, headers, max_bytes))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=download, daemon=True).start()
        try:
            return outcome.result(self.settings.deadline)
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise _network_error(address, error) from error
        finally:
            self._last_request = time.monotonic()

    def _download(self, address: str, headers: Mapping[str, str], max_bytes: int) -> Response:
        deadline = time.monotonic() + self.settings.deadline
        timeout = (self.settings.connect_timeout, self.settings.read_timeout)
        with self._session.get(address, headers=headers, timeout=timeout, stream=True) as response:
            body = bytearray()
            while chunk := response.raw.read1(1 << 16, decode_content=True):
                body += chunk
                if len(body) > max_bytes:
                    raise FetchError("too_large", f"{address} is larger than {max_bytes >> 20} MB")
                if time.monotonic() > deadline:
                    raise TimeoutError
            return Response(address, response.status_code, response.headers, bytes(body))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def resolve(base: str, link: str) -> str:
    """A link made absolute. A malformed one is left as it is, for `on_site` to refuse."""
    try:
        return urljoin(base, link.strip())
    except ValueError:
        return link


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


def _status_error(response: Response) -> FetchError:
    code = "busy" if response.status in BUSY_STATUSES else "not_found"
    error = FetchError(code, f"{response.address} answered with HTTP status {response.status}")
    with suppress(InvalidHeader, ValueError, OverflowError):
        error.retry_after = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    return error


def _network_error(address: str, error: Exception) -> FetchError:
    cause: BaseException = error
    while deeper := cause.__cause__ or cause.__context__:
        cause = deeper
    reason = getattr(cause, "strerror", None) or type(cause).__name__
    host = urlsplit(address).netloc
    if isinstance(error, requests.exceptions.SSLError):
        return FetchError("tls", f"No verified TLS connection to {host} could be made: {reason}")
    if isinstance(error, requests.ConnectTimeout):
        return FetchError("unreachable", f"Cannot reach {host}: it does not answer")
    if isinstance(error, TimeoutError | requests.Timeout | urllib3.exceptions.TimeoutError):
        return FetchError("timeout", f"{address} took too long to answer")
    if isinstance(error, requests.ConnectionError):
        return FetchError("unreachable", f"Cannot reach {host}: {reason}")
    return FetchError("cut_short", f"The download of {address} broke off: {reason}")
