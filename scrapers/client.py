"""A polite HTTP client: it keeps its pace, tries again after passing trouble, and follows redirects."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self, TypeVar
from urllib.parse import quote, urljoin

import tenacity
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from scrapers.exchange import Connection, FetchError, Request, Response, Timeouts

BUSY_STATUSES = frozenset({408, 429, *range(500, 600)})
REDIRECT_STATUSES = {301, 302, 303, 307, 308}
RETRIED = {"busy", "cut_short"}
RETRIED_ONCE = {"unreachable", "timeout", "not_pdf", "no_report", "no_list", "no_count"}

T = TypeVar("T")

_last_request: dict[str, float] = {}  # by host, so that two sources on one host share its pace


@dataclass(frozen=True)
class ClientSettings:
    """Times are in seconds."""

    interval: float = 2.0  # between requests to a site, unless it is on loopback
    timeouts: Timeouts = field(default_factory=Timeouts)
    retries: int = 3
    backoff: float = 1.0
    max_wait: float = 60.0  # the most that Retry-After or Crawl-delay can ask for
    max_redirects: int = 5
    max_list_pages: int = 2000


@dataclass(frozen=True)
class Validators:
    """What a conditional request names a copy by."""

    etag: str | None = None
    last_modified: str | None = None

    @classmethod
    def of(cls, response: Response) -> Self:
        modified = response.headers.get("Last-Modified")
        # A file that changed in this very second may change again within it.
        is_settled = modified != response.headers.get("Date")
        return cls(response.headers.get("ETag") or None, modified if modified and is_settled else None)

    @property
    def conditions(self) -> Mapping[str, str]:
        asked = {"If-None-Match": self.etag, "If-Modified-Since": self.last_modified}
        return {name: value for name, value in asked.items() if value}


class Client(ABC):
    """A subclass says where redirects may lead."""

    busy_statuses: Collection[int] = BUSY_STATUSES

    def __init__(self, host: str, settings: ClientSettings, interval: float) -> None:
        self.host = host
        self.settings = settings
        self.interval = interval
        self._connection = Connection()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    @abstractmethod
    def redirected(self, request: Request, address: str) -> Request:
        """The request to make next, or a FetchError."""

    def follow(self, request: Request) -> Response:
        for _ in range(self.settings.max_redirects + 1):
            response = self._paced(request)
            if response.status not in REDIRECT_STATUSES or "Location" not in response.headers:
                return response
            # Escaped byte for byte, so that the server gets back what it sent, in whatever encoding.
            location = quote(response.headers["Location"], safe="%/:=&?~#+!$,;'@()*[]", encoding="latin-1")
            request = self.redirected(request, resolve(request.address, location))
        raise FetchError("redirect_loop", f"{request.shown_as} redirects without end")

    def retrying(self, attempt: Callable[[], T]) -> T:
        """Not mounted on the connection, so that it also covers bodies and keeps to the pace."""
        growing = tenacity.wait_exponential(multiplier=self.settings.backoff)

        def is_passing(state: tenacity.RetryCallState) -> bool:
            code = getattr(_error_of(state), "code", None)
            return code in RETRIED or (code in RETRIED_ONCE and state.attempt_number == 1)

        def wait(state: tenacity.RetryCallState) -> float:
            asked = getattr(_error_of(state), "retry_after", 0)
            return min(max(asked, growing(state)), self.settings.max_wait)

        stop = tenacity.stop_after_attempt(1 + self.settings.retries)
        return tenacity.Retrying(time.sleep, stop, wait, is_passing, reraise=True)(attempt)

    def status_error(self, response: Response, shown_as: str) -> FetchError:
        if response.status in self.busy_statuses:
            code = "busy"
        else:
            code = "refused" if response.status in {401, 403} else "not_found"
        error = FetchError(code, f"{shown_as} answered with HTTP status {response.status}")
        with suppress(InvalidHeader, ValueError, OverflowError):
            error.retry_after = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
        return error

    def _paced(self, request: Request) -> Response:
        if (wait := _last_request.get(self.host, float("-inf")) + self.interval - time.monotonic()) > 0:
            time.sleep(wait)
        try:
            return self._connection.exchange(request, self.settings.timeouts)
        finally:
            _last_request[self.host] = time.monotonic()


def resolve(base: str, link: str) -> str:
    """A link made absolute. A malformed one is left as it is, to be refused when it is followed."""
    try:
        return urljoin(base, link.strip())
    except ValueError:
        return link


def _error_of(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None
