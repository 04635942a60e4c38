"""The client for feeds: it follows redirects to other hosts, and leaves every secret behind."""

import mmap
from dataclasses import replace
from urllib.parse import urlsplit

from scrapers.client import Client, ClientSettings
from scrapers.exchange import FetchError, Request, is_loopback
from scrapers.feeds.address import Feed

_USUAL_PORTS = {"http": 80, "https": 443}


class FeedClient(Client):
    def __init__(self, feed: Feed, settings: ClientSettings, interval: float = 0.0) -> None:
        self.request = feed.request()
        self._secrets = feed.secrets()
        super().__init__(urlsplit(self.request.address).netloc, settings, interval)

    def redirected(self, request: Request, address: str) -> Request:
        here, there = _origin(request.address), _origin(address)
        if not here or not there:
            problem = "something that is no web address"
        elif here == there or (here, there) == (("http", here[1], 80), ("https", here[1], 443)):
            return replace(request, address=address)
        elif (here[0], there[0]) == ("https", "http"):
            problem = "an address without TLS"
        elif is_loopback(there[1]) and not is_loopback(here[1]):
            problem = "this machine"
        elif any(secret in address for secret in self._secrets):
            problem = "another host, with your secret in the address"
        else:
            kept = {
                name: value for name, value in request.headers.items() if name not in self.request.headers
            }
            return replace(request, address=address, headers=kept)
        raise FetchError("unsafe_redirect", f"{request.shown_as} redirects to {problem}. It was not followed")

    def blank_secrets(self, body: bytearray | mmap.mmap) -> None:
        """Some answers quote the request. A secret is never stored, even at the cost of the exact bytes."""
        for secret in map(str.encode, self._secrets):
            start = 0
            while (at := body.find(secret, start)) >= 0:
                start = at + len(secret)
                body[at:start] = b"*" * len(secret)


def _origin(address: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(address)
        return parts.scheme, parts.hostname or "", parts.port or _USUAL_PORTS[parts.scheme]
    except (ValueError, KeyError):
        return None
