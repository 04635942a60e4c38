"""A small site in CNCERT's shape, as routes for the scripted server."""

from datetime import date, datetime, timedelta

from scrapers.client import ClientSettings
from scrapers.cncert.pages import LIST_PATH
from scrapers.exchange import Timeouts

NOW = datetime(2021, 1, 6, 10)
QUICK = ClientSettings(timeouts=Timeouts(read=10, whole=20), backoff=0.001, max_wait=0.05)


def pdf(issue, version=1):
    return f"%PDF-1.4 issue {issue} version {version}\n%%EOF\n".encode()


def row(issue, path=None, day=None):
    day = day or date(2020, 1, 3) + timedelta(weeks=issue)
    link = f"""<a href="javascript:void(0)" onclick='window.open("{path or f"/d/{issue}.html"}")'>"""
    return f"<li><span>[{day}]</span>{link}网络安全信息与动态周报-2020年第{issue}期</a></li>"


def detail(address):
    article = f'<div class="artil_content"><font><a href="{address}">下载</a></font></div>'
    return '<a href="/leaflet.pdf">简介</a>' + article


def list_path(number):
    return LIST_PATH if number == 1 else LIST_PATH.replace(".html", f"_{number}.html")


def publish(server, issues, extra_rows=(), per_page=5):
    """List those issues of 2020, newest first, under any extra rows."""
    rows = [*extra_rows, *map(row, sorted(issues, reverse=True))]
    for number, start in enumerate(range(0, len(rows), per_page), 1):
        more = f'<a href="index_{number + 1}.html">下一页</a>' * (start + per_page < len(rows))
        server.routes[list_path(number)] = f"<ul>{''.join(rows[start : start + per_page])}</ul>{more}"
    for issue in issues:
        server.routes.setdefault(f"/d/{issue}.html", detail(f"/f/{issue}.pdf"))
        server.routes.setdefault(f"/f/{issue}.pdf", pdf(issue))


def redirect(address):
    return lambda handler: handler.answer(302, Location=address)


def cut(handler):
    handler.answer(200, b"half", Content_Length=100)
