"""The sample site: what it has published by a given day, served over HTTP on loopback."""

import hashlib
import random
import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import unquote, urlsplit

from scrapers import ScrapeError
from scrapers.sample.pdf import typeset
from scrapers.sample.report import NOTICE, TITLE, Report

ROWS_PER_PAGE = 20
COLUMN = "/publish/main/44"
# How many days after its Sunday an issue appears, and how often. At 11 to 13 it can meet the next one.
DELAYS = {3: 6, 4: 28, 5: 32, 6: 20, 7: 4, 8: 2, 9: 1, 10: 1, 11: 3, 12: 2, 13: 1}

Issue = tuple[int, int]


class SampleSite:
    """Serves inside a `with` block. `until` and `outage` may be changed while it does."""

    def __init__(self, issues: Iterable[tuple[int, int, date]], until: date, port: int = 0) -> None:
        self.until = until
        self.outage = False  # while set, every request is answered with 503
        self.requests: list[str] = []  # the paths asked for
        self._weeks = {(year, issue): week_start for year, issue, week_start in issues}
        self._published = {issue: _publication_day(week_start) for issue, week_start in self._weeks.items()}
        self._revised: dict[Issue, dict[str, int]] = {}
        self._port = port

    def __enter__(self) -> Self:
        try:
            self._server = _Server(self, self._port)
        except (OSError, OverflowError) as error:
            reason = getattr(error, "strerror", error)
            raise ScrapeError(f"Cannot serve the sample site on port {self._port}: {reason}") from error
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def wait(self) -> None:
        """Keep serving until interrupted."""
        self._thread.join()

    def figures(self, year: int, issue: int) -> dict[str, int]:
        """The true counts, including those that the issue's era does not print."""
        return self.report(year, issue).counts

    def report(self, year: int, issue: int) -> Report:
        return Report(year, issue, self._weeks[year, issue], self._revised.get((year, issue), {}))

    def pdf(self, year: int, issue: int) -> bytes:
        return typeset(self.report(year, issue))

    def published_on(self, year: int, issue: int) -> date:
        return self._published[year, issue]

    def publish_late(self, year: int, issue: int, on: date) -> None:
        self._published[year, issue] = on

    def revise(self, year: int, issue: int, indicator: str, count: int) -> None:
        """Replace the issue's PDF, at the same address, with one that has another count."""
        self._revised.setdefault((year, issue), {})[indicator] = count

    def content(self, path: str) -> tuple[str, bytes] | None:
        """The type and body at a path."""
        if path == "/robots.txt":
            return "text/plain", f"# {NOTICE}\nUser-agent: *\nAllow: /\n".encode()
        if path == "/":
            return _page("首页", f'<a href="{COLUMN}/index.html">安全周报</a>')
        if found := re.fullmatch(rf"{COLUMN}/index(?:_([1-9]\d{{0,5}}))?\.html", path):
            return self._list_page(int(found[1] or 1))
        if found := re.search(r"(20\d\d)(\d\d)(?:_\.html| CH\.pdf)$", path):
            issue = int(found[1]), int(found[2])
            if self._published.get(issue, date.max) <= self.until:
                if path == self._detail_path(issue):
                    return self._detail_page(issue)
                if path == _pdf_path(issue):
                    return "application/pdf", self.pdf(*issue)
        return None

    def _list_page(self, number: int) -> tuple[str, bytes] | None:
        listed = sorted(
            ((day, issue) for issue, day in self._published.items() if day <= self.until), reverse=True
        )
        shown = listed[(number - 1) * ROWS_PER_PAGE : number * ROWS_PER_PAGE]
        if not shown and number > 1:
            return None
        rows = "\n".join(f"<li><span>[{day}]</span>{self._link(issue)}</li>" for day, issue in shown)
        more = f'<a href="index_{number + 1}.html">下一页</a>' if number * ROWS_PER_PAGE < len(listed) else ""
        return _page("安全周报", f'<ul class="waring_con">\n{rows}\n</ul>\n{more}')

    def _link(self, issue: Issue) -> str:
        path = self._detail_path(issue)
        scripted = f"""href="javascript:void(0)" onclick='window.open("{path}")'"""
        target = scripted if issue[0] >= 2018 else f'href="{path}"'
        return f"<a {target}>{_title(issue)}</a>"

    def _detail_page(self, issue: Issue) -> tuple[str, bytes]:
        return _page(
            _title(issue),
            f'<h2 class="artil_tit">{_title(issue)}</h2>\n'
            f'<div class="artil_art">时间：{self._published[issue]}</div>\n'
            f'<div class="artil_content"><a href="{_pdf_path(issue)}"><font>{_title(issue)}</font></a></div>',
        )

    def _detail_path(self, issue: Issue) -> str:
        day = _publication_day(self._weeks[issue])
        digits = f"{day:%Y%m%d}{issue[0]}{issue[1]:02}"
        return f"{COLUMN}/{day.year}/{digits}/{digits}_.html"


def _publication_day(week_start: date) -> date:
    [delay] = random.Random(f"delay {week_start}").choices(list(DELAYS), list(DELAYS.values()))
    return week_start + timedelta(days=6 + delay)


def _title(issue: Issue) -> str:
    return f"{TITLE}-{issue[0]}年第{issue[1]}期"


def _pdf_path(issue: Issue) -> str:
    return f"/publish/main/upload/File/Simulated Weekly Report {issue[0]}{issue[1]:02} CH.pdf"


def _page(title: str, body: str) -> tuple[str, bytes]:
    head = f'<!DOCTYPE html>\n<html lang="zh"><head><meta charset="utf-8"><title>{title}</title></head>'
    return "text/html", f"{head}\n<body><p><strong>{NOTICE}</strong></p>\n{body}\n</body></html>\n".encode()


class _Server(ThreadingHTTPServer):
    def __init__(self, site: SampleSite, port: int) -> None:
        self.site = site
        super().__init__(("127.0.0.1", port), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # or each body waits 40 ms behind its headers

    def handle(self) -> None:
        with suppress(ConnectionError):  # a client that was killed
            super().handle()

    def do_GET(self) -> None:
        site, path = self.server.site, unquote(urlsplit(self.path).path)
        site.requests.append(path)
        content = None if site.outage else site.content(path)
        status = 503 if site.outage else 200 if content else 404
        kind, body = content or _page(str(status), "")
        etag = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
        unchanged = content and self.headers["If-None-Match"] == etag
        self.send_response(304 if unchanged else status)
        for name, value in {"Content-Type": kind, "Content-Length": str(len(body)), "ETag": etag}.items():
            self.send_header(name, value)
        self.end_headers()
        if not unchanged:
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the terminal for the command's own output."""
