import gzip
import socket
import ssl
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from scrapers import ScrapeError
from scrapers.cncert import site as site_module
from scrapers.cncert.site import SiteClient
from scrapers.exchange import FetchError, Timeouts
from tests.scrapers.scripted import QUICK, cut, redirect


def get(server, path="/a", max_bytes=1 << 20, **settings):
    with SiteClient(server.url, replace(QUICK, **settings)) as client:
        return client.get(server.url + path, lambda response: response.body, max_bytes=max_bytes)[1]


def failure(server, **options):
    with pytest.raises(FetchError) as caught:
        get(server, **options)
    return caught.value.code


@pytest.mark.parametrize("trouble", [403, 429, 500, 503, cut])
def test_passing_trouble_is_retried_with_growing_waits(server, waits, trouble):
    server.routes["/a"] = [trouble, trouble, trouble, "at last"]
    assert get(server, backoff=1, max_wait=60) == b"at last"
    assert waits == [1, 2, 4]
    assert all(headers["User-Agent"].startswith("sitcast/") for headers in server.headers)


@pytest.mark.parametrize(
    ("route", "code", "tries"), [(503, "busy", 4), (cut, "cut_short", 4), (404, "not_found", 1)]
)
def test_lasting_trouble_is_given_up_on(server, route, code, tries):
    server.routes["/a"] = route
    assert failure(server) == code
    assert server.requests.count("/a") == tries


@pytest.mark.parametrize(("header", "wait"), [("7", 7), ("86400", 60), ("soon", 1)])
def test_retry_after_is_obeyed_up_to_a_cap(server, waits, header, wait):
    server.routes["/a"] = [lambda handler: handler.answer(429, Retry_After=header), "ok"]
    assert get(server, backoff=1, max_wait=60) == b"ok"
    assert waits == [wait]


@pytest.mark.parametrize(
    ("opening", "drip"),
    [(b"", b""), (b"HTTP/1.0 200 OK\r\nX: ", b"x"), (b"HTTP/1.0 200 OK\r\n\r\n", b"x")],
    ids=["stall", "dripping headers", "dripping body"],
)
def test_a_slow_answer_times_out(server, opening, drip):
    def dawdle(handler):
        handler.wfile.write(opening)
        for _ in range(100):
            handler.wfile.write(drip)
            time.sleep(0.02)

    server.routes |= {"/a": dawdle, "/b": "ok"}
    with SiteClient(server.url, QUICK) as client:
        client.get(server.url + "/b", id)
        client.settings = replace(QUICK, timeouts=Timeouts(read=0.15, whole=0.25))
        with pytest.raises(FetchError, match="took too long"):
            client.get(server.url + "/a", id)


def test_the_cap_on_bytes_counts_them_unpacked(server):
    server.routes["/a"] = lambda handler: handler.answer(
        200, gzip.compress(bytes(3 << 20)), Content_Encoding="gzip"
    )
    assert failure(server) == "too_large"
    assert len(get(server, max_bytes=4 << 20)) == 3 << 20


def test_redirects_are_followed_on_the_site_only(server, start_server):
    other = start_server()
    server.routes |= {"/a": redirect("/b"), "/b": "moved here"}
    assert get(server) == b"moved here"
    for address in [other.url + "/x", other.url.replace("//", f"//{server.url[7:]}@"), "http://[bad"]:
        server.routes["/a"] = redirect(address)
        assert failure(server) == "off_site"
    assert other.requests == []
    server.routes["/a"] = redirect("/a")
    assert failure(server) == "redirect_loop"


def test_robots_txt_is_obeyed_through_redirects(server):
    server.routes |= {"/robots.txt": "User-agent: sitcast\nDisallow: /b", "/a": redirect("/b"), "/b": "no"}
    assert failure(server) == "robots"
    assert "/b" not in server.requests


def test_robots_txt_is_matched_by_the_product_token_alone(server):
    server.routes |= {"/robots.txt": "User-agent: python-requests\nDisallow: /", "/a": "ok"}
    assert get(server) == b"ok"


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_a_location_is_followed_byte_for_byte(server, encoding):
    path = "/周报 1.pdf".encode(encoding)
    server.routes |= {"/a": redirect(path.decode("latin-1")), quote(path): "found"}
    assert get(server) == b"found"


def test_a_failing_robots_txt_allows_nothing(server):
    server.routes |= {"/robots.txt": 500, "/a": "ok"}
    assert failure(server) == "busy"
    assert "/a" not in server.requests


def test_only_loopback_is_exempt_from_the_rate_limit(server, waits, monkeypatch):
    server.routes |= {"/robots.txt": "User-agent: *\nCrawl-delay: 30", "/a": "ok"}
    get(server, max_wait=60)
    assert waits == []
    monkeypatch.setattr(site_module, "is_loopback", lambda host: False)
    get(server, max_wait=60)
    assert waits == [pytest.approx(2, abs=1.9), pytest.approx(30, abs=2)]


def test_an_unreachable_site_is_named():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        site = f"http://127.0.0.1:{unlistening.getsockname()[1]}"
        with (
            SiteClient(site, QUICK) as client,
            pytest.raises(FetchError, match=r"Cannot reach 127.0.0.1.*refused"),
        ):
            client.get(site, id)


def test_an_untrusted_certificate_is_refused(start_server, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "own.pem").write_bytes(secret + builder.sign(key, hashes.SHA256()).public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "own.pem")
    server = start_server(tls=context)
    assert failure(server) == "tls"
    assert server.requests == []


@pytest.mark.parametrize(
    "site", ["", "127.0.0.1:80", "ftp://127.0.0.1", "http://127.0.0.1:x", "http://a:b@127.0.0.1"]
)
def test_a_bad_address_is_refused(site):
    with pytest.raises(ScrapeError, match="address"):
        SiteClient(site, QUICK)
