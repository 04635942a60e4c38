import gzip
import logging
import traceback
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapers.archive import Archive
from scrapers.exchange import FetchError, Request
from scrapers.feeds.address import Feed
from scrapers.feeds.client import FeedClient
from scrapers.feeds.download import download
from tests.scrapers.scripted import NOW, QUICK, cut, redirect

SECRET = "hunter2-horse-battery"
MINUTE = timedelta(minutes=1)


@pytest.fixture
def fetch(server, archive):
    def fetch(path="/a.csv", minutes=0, **keys):
        feed = Feed("feed", server.url + path, **keys)
        return download(feed, Archive(archive.folder), NOW + minutes * MINUTE, QUICK)

    return fetch


def tagged(body):
    def route(handler):
        tag = f'"{len(body)}"'
        handler.answer(*((304,) if handler.headers["If-None-Match"] == tag else (200, body)), ETag=tag)

    return route


def everything_in(archive):
    files = [path for path in archive.folder.rglob("*") if path.is_file()]
    blobs = [archive.read(entry.sha256) for entry in archive.entries()]
    return repr([files, blobs, [path.read_bytes() for path in files]])


def test_an_unchanged_feed_is_confirmed_without_being_sent(server, archive, fetch):
    server.routes["/a.csv"] = tagged(b"one")
    first, second = fetch(), fetch(minutes=1)
    assert [headers["If-None-Match"] for headers in server.headers] == [None, '"3"']
    assert (second.sha256, second.fetched_at, second.checked_at) == (first.sha256, NOW, NOW + MINUTE)
    assert (second.address, second.file_name) == (server.url + "/a.csv", "a.csv")
    server.routes["/a.csv"] = tagged(b"one, two")
    assert archive.read(fetch(minutes=2).sha256) == b"one, two"
    assert len(archive.entries()) == 2


def test_a_lost_copy_or_another_address_is_asked_for_without_conditions(server, archive, fetch):
    server.routes |= {"/a.csv": tagged(b"one"), "/b.csv": tagged(b"two")}
    sha256 = fetch().sha256
    archive.path_of(sha256).with_suffix(".zst").write_bytes(b"rot")
    assert not archive.holds(sha256)
    assert archive.read(fetch().sha256) == b"one"
    assert archive.read(fetch("/b.csv").sha256) == b"two"
    assert archive.read(fetch().sha256) == b"one"


def test_the_least_interval_holds_across_runs_and_failures(server, fetch):
    server.routes["/a.csv"] = ["one", 503, "two"]
    first = fetch(least_interval=5 * MINUTE)
    assert fetch(minutes=4, least_interval=5 * MINUTE) == first
    for minutes, message in [(5, "503"), (9, "allows the next at 10:10:00")]:
        with pytest.raises(FetchError, match=message):
            fetch(minutes=minutes, least_interval=5 * MINUTE)
    assert fetch(minutes=10, least_interval=5 * MINUTE).sha256 != first.sha256
    assert len(server.requests) == 3


def cut_gzip(handler):
    handler.wfile.write(
        b"HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(bytes(9999))[:-12]
    )


def cut_chunks(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n")


def endless(handler):
    handler.answer(200, b"start", Content_Length=1 << 40)


def malformed(handler):
    handler.wfile.write(b"HTTP/1.0 500 Oops\r\nno colon here\r\n\r\n")


@pytest.mark.parametrize(
    ("route", "code"),
    [
        *((route, "cut_short") for route in (cut, cut_gzip, cut_chunks)),
        (endless, "too_large"),
        (malformed, "busy"),
        (403, "refused"),
        (304, "not_found"),
        (lambda handler: None, "unreachable"),
        (redirect(f"/{SECRET}/a.csv"), "redirect_loop"),
        (redirect("file:///a.csv"), "unsafe_redirect"),
    ],
)
def test_a_failure_archives_nothing_and_tells_no_secret(server, archive, fetch, caplog, route, code):
    server.routes[f"/{SECRET}/a.csv"] = route
    with caplog.at_level(logging.DEBUG), pytest.raises(FetchError) as caught:
        fetch(f"/{SECRET}/a.csv?t={SECRET}")
    assert (caught.value.code, archive.entries()) == (code, [])
    assert SECRET not in "".join(traceback.format_exception(caught.value)) + caplog.text + everything_in(
        archive
    )


def test_secrets_come_from_the_environment_and_are_not_kept(server, archive, fetch, monkeypatch):
    keys = {"path": "/a.csv?t=${FEED_TOKEN}", "headers": {"X-Key": "${FEED_TOKEN}", "X-Other": "${UNSET:-}"}}
    with pytest.raises(FetchError, match="needs the environment variable FEED_TOKEN"):
        fetch(**keys)
    monkeypatch.setenv("FEED_TOKEN", SECRET + "&\n")
    server.routes["/a.csv"] = lambda handler: handler.answer(200, f"No such {handler.path}".encode())
    delivery = fetch(**keys)
    assert server.requests == [f"/a.csv?t={SECRET}%26"]
    assert (server.headers[0]["X-Key"], server.headers[0]["X-Other"]) == (SECRET + "&", None)
    assert SECRET not in repr(delivery) + everything_in(archive)
    monkeypatch.setenv("FEED_TOKEN", f"{SECRET}\n{SECRET}")
    with pytest.raises(FetchError, match="malformed") as caught:
        fetch(**keys)
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_a_redirect_carries_secrets_only_on_the_same_host(server, start_server, archive):
    other = start_server()
    server.routes |= {"/a": redirect("/b"), "/b": redirect(other.url + "/c?signed=1")}
    other.routes["/c"] = "moved"
    feed = Feed("feed", server.url.replace("//", "//me:p%40ss@") + "/a", {"X-Key": SECRET})
    assert archive.read(download(feed, archive, NOW, QUICK).sha256) == b"moved"
    sent = [(headers["X-Key"], headers["Authorization"]) for headers in server.headers + other.headers]
    assert sent == [(SECRET, "Basic bWU6cEBzcw==")] * 2 + [(None, None)]
    server.routes["/b"] = redirect(f"{other.url}/c?key={SECRET}")
    with pytest.raises(FetchError, match="another host, with your secret"):
        download(feed, archive, NOW, QUICK)
    assert len(other.requests) == 1


def test_a_redirect_never_drops_tls():
    client = FeedClient(Feed("feed", "https://127.0.0.1/a"), QUICK)
    with pytest.raises(FetchError, match="without TLS"):
        client.redirected(Request("https://127.0.0.1/a", "it"), "http://127.0.0.1/a")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://example.org/kev_2025.json", "https://example.org/kev_2025.json"),
        (
            "https://me:pw@example.org:8/v2/word/recent.csv.gz?t=x#y",
            "https://example.org:8/…/recent.csv.gz?…",
        ),
        ("https://me:p/w@example.org/a.csv", "https://example.org/a.csv"),
        ("https://me:p?w@example.org/a.csv", "https://…?…"),
        ("https://example.org/word", "https://example.org/…"),
        ("https://example.org/9f8e7d6c.csv", "https://example.org/….csv"),
        ("https://${HOST}/${TOKEN}/a.csv", "https://${HOST}/…/a.csv"),
        ("${FEED_URL}", "${FEED_URL}"),
        ("me:pw@example.org/a.csv", "…/a.csv"),
    ],
)
def test_an_address_is_shown_without_the_parts_that_can_hold_a_token(url, shown):
    assert Feed("feed", url).address == shown
    assert repr(Feed("feed", url)).count(url) == 0


@given(
    st.text("abcXYZ019_-%+=!", min_size=1).map("zq{}".format),
    st.sampled_from(["{}@h/a.csv", "me:{}@h", "h/{}", "h/{}/a.csv", "h/a.csv?{}", "h?t={}", "h/a.csv#{}"]),
)
def test_no_token_is_shown_however_it_looks(token, place):
    assert token not in Feed("feed", "https://" + place.format(token)).address
