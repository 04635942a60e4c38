"""One HTTP request, bounded in time and size. No error or log line repeats its address or headers."""

import gzip
import ipaddress
import logging
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import requests
import urllib3

from scrapers import CodedError
from scrapers.limits import MAX_PAGE_BYTES

PRODUCT = "sitcast"
USER_AGENT = f"{PRODUCT}/{version('sitcast')} (archives public threat counts; python-requests)"
CHUNK_BYTES = 1 << 16
_THREAD_NAME = "sitcast-request"

# urllib3 logs whole addresses, some as warnings.
for _name in ("urllib3.connection", "urllib3.connectionpool"):
    logging.getLogger(_name).addFilter(lambda _: threading.current_thread().name != _THREAD_NAME)


class FetchError(CodedError):
    """One address gave nothing usable. docs/site.md lists the codes."""

    retry_after: float = 0.0

    @property
    def site_trouble(self) -> bool:
        """Whether it says more about the site's health than about this address."""
        return self.code in {"unreachable", "timeout", "busy", "cut_short", "tls"}


@dataclass(frozen=True)
class Timeouts:
    """In seconds."""

    connect: float = 5.0
    read: float = 15.0
    whole: float = 180.0  # however steadily the answer drips


@dataclass(frozen=True)
class Request:
    address: str = field(repr=False)
    shown_as: str  # what errors call the address, which may hold a secret
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    max_bytes: int = MAX_PAGE_BYTES  # of the answer, unpacked
    into: Path | None = None  # a file for the answer's body, in place of memory
    body: bytes | None = field(default=None, repr=False)  # makes it a POST


@dataclass(frozen=True)
class Response:
    address: str = field(repr=False)
    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)


class Connection(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        self.headers.update({"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"})

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Keeps requests from following a redirect, and from reading its body without any cap."""

    def exchange(self, request: Request, timeouts: Timeouts) -> Response:
        """In a thread, since no socket time-out bounds a name look-up or dripping headers."""
        outcome: Future[Response] = Future()

        def work() -> None:
            try:
                outcome.set_result(self._exchange(request, timeouts))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=work, name=_THREAD_NAME, daemon=True).start()
        try:
            return outcome.result(timeouts.whole)
        except (OSError, EOFError, ValueError, zlib.error, urllib3.exceptions.HTTPError) as error:
            failure = _explained(error, request.shown_as)
        raise failure  # outside the handler, so that it is not chained to an error that quotes the address

    def _exchange(self, request: Request, timeouts: Timeouts) -> Response:
        deadline = time.monotonic() + timeouts.whole
        parts = urlsplit(request.address)
        host = parts.hostname or ""
        with self.request(
            "GET" if request.body is None else "POST",
            request.address,
            data=request.body,
            headers=request.headers,
            auth=None if "@" in parts.netloc else lambda prepared: prepared,  # never from ~/.netrc
            proxies={"no_proxy": host} if is_loopback(host) else None,  # a proxy cannot reach our loopback
            timeout=(timeouts.connect, timeouts.read),
            stream=True,
        ) as answer:
            is_wanted = answer.status_code == 200 or (request.body is not None and answer.status_code < 300)
            chunks = _chunks(answer, request, deadline) if is_wanted else iter(())
            if request.into and is_wanted:
                first = next(chunks, b"")  # an abandoned request ends here, before it opens the file
                request.into.unlink(missing_ok=True)
                with request.into.open("wb") as file:
                    file.write(first)
                    file.writelines(chunks)
            return Response(request.address, answer.status_code, answer.headers, b"".join(chunks))


def post(address: str, body: bytes, headers: Mapping[str, str], shown_as: str, seconds: float) -> Response:
    with Connection() as connection:
        request = Request(address, shown_as, headers, body=body)
        return connection.exchange(request, Timeouts(seconds, seconds, seconds))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _chunks(answer: requests.Response, request: Request, deadline: float) -> Iterator[bytes]:
    # Unlike urllib3's decoder, GzipFile notices a stream that breaks off.
    is_gzip = answer.headers.get("Content-Encoding", "").lower() == "gzip"
    answer.raw.decode_content = not is_gzip
    stream = gzip.GzipFile(fileobj=answer.raw) if is_gzip else answer.raw
    size = 0
    while size + (answer.raw.length_remaining or 0) <= request.max_bytes:
        chunk = stream.read1(CHUNK_BYTES)
        if time.monotonic() > deadline:
            raise TimeoutError
        if not chunk:
            return
        size += len(chunk)
        yield chunk
    raise FetchError("too_large", f"{request.shown_as} is larger than {request.max_bytes >> 20:,} MB")


def _explained(error: Exception, shown_as: str) -> FetchError:
    cause: BaseException = error
    while deeper := cause.__cause__ or cause.__context__:
        cause = deeper
    reason = getattr(cause, "strerror", None) or type(cause).__name__
    host = shown_as.partition("://")[2].partition("/")[0] or shown_as
    if isinstance(error, requests.exceptions.SSLError):
        reason = getattr(cause, "reason", None) or type(cause).__name__  # its full words may name the host
        return FetchError("tls", f"No verified TLS connection to {host} could be made: {reason}")
    if isinstance(error, requests.ConnectTimeout):
        return FetchError("unreachable", f"Cannot reach {host}: it does not answer")
    if isinstance(error, TimeoutError | requests.Timeout | urllib3.exceptions.TimeoutError):
        return FetchError("timeout", f"{shown_as} took too long to answer")
    if isinstance(error, requests.ConnectionError):
        return FetchError("unreachable", f"Cannot reach {host}: {reason}")
    if isinstance(error, ValueError):
        return FetchError("bad_address", f"{shown_as} has a malformed address or header")
    if isinstance(error, OSError) and error.strerror:
        return FetchError("unwritable", f"The download of {shown_as} cannot be kept: {error.strerror}")
    return FetchError("cut_short", f"The download of {shown_as} broke off before its end")
