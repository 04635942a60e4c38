from dataclasses import replace
from datetime import date

import pytest

from scrapers import ScrapeError
from scrapers.cncert.collect import STOP_AFTER, collect
from scrapers.cncert.pages import LIST_PATH
from tests.scrapers.scripted import NOW, QUICK, detail, list_path, pdf, publish, row


@pytest.fixture
def run(server, archive):
    def run(**options):
        server.requests.clear()
        return collect(server.url, archive, NOW, **{"first_year": 2013, "settings": QUICK} | options)

    return run


def issues(items):
    return [item.issue for item in items]


def test_everything_is_archived_once_and_a_weekly_run_is_cheap(server, archive, run):
    publish(server, range(1, 31))
    steps = []
    assert issues(run(progress=lambda *step: steps.append(step)).downloaded) == list(range(1, 31))
    assert steps[-1] == (30, 30)
    first = archive.reports()[0]
    assert (first.address, first.year, first.listed_on) == (server.url + "/f/1.pdf", 2020, date(2020, 1, 10))
    assert archive.read(first.sha256) == pdf(1)
    assert archive.latest("list", LIST_PATH) and archive.latest("detail", "/d/1.html")

    publish(server, range(1, 32))
    collected = run()
    assert (len(collected.listed), issues(collected.downloaded)) == (31, [31])
    assert len(server.requests) == 2 + 2 * 5  # robots.txt, one list page and the newest five issues
    ledger = (archive.folder / "ledger.jsonl").read_bytes()
    assert run().downloaded == []
    assert (archive.folder / "ledger.jsonl").read_bytes() == ledger


def test_only_the_years_asked_for(server, archive, run):
    publish(server, range(1, 12))
    assert run(first_year=2021).listed == []
    assert list_path(2) not in server.requests
    assert run(last_year=2019).listed == []
    assert len(run(first_year=2020, last_year=2020).downloaded) == 11


def test_other_reports_in_the_list_are_passed_over(server, run):
    titles = [
        "CNCERT互联网安全威胁报告-2020年7月",
        "CNVD漏洞周报2020年第9期",
        "网络安全信息与动态周报-2020年第9期（英文版）",
    ]
    publish(server, [1, 2], [f'<li><a href="/other.html">{title}</a></li>' for title in titles * 2])
    assert issues(run().listed) == [1, 2]


@pytest.mark.parametrize(
    ("path", "route", "code"),
    [
        ("/d/2.html", 404, "not_found"),
        ("/d/2.html", "<p>维护中</p>", "no_report"),
        ("/f/2.pdf", 403, "busy"),
        ("/f/2.pdf", "<html>页面不存在</html>", "not_pdf"),
        ("/f/2.pdf", pdf(2)[:15], "cut_short"),
    ],
)
def test_one_bad_issue_is_reported_and_tried_again_later(server, archive, run, path, route, code):
    publish(server, range(1, 13))
    good, server.routes[path] = server.routes[path], route
    collected = run()
    assert [(failure.issue, failure.code) for failure in collected.failures] == [(2, code)]
    assert len(archive.reports()) == 11
    server.routes[path] = good
    assert issues(run().downloaded) == [2]
    assert list_path(2) not in server.requests


def test_links_to_another_host_are_not_followed(server, start_server, run):
    other = start_server()
    publish(server, [1, 2], [row(3, other.url + "/d/3.html")])
    server.routes["/d/2.html"] = detail(other.url + "/2.pdf")
    for _ in range(2):
        assert [(failure.issue, failure.code) for failure in run().failures] == [
            (2, "off_site"),
            (3, "off_site"),
        ]
    assert other.requests == []


def test_a_site_that_goes_down_stops_the_run_and_the_next_resumes(server, archive, run):
    publish(server, range(1, 31))
    healthy = dict(server.routes)

    def go_down(done, total):
        if done == 10:
            server.routes = dict.fromkeys(healthy, 503)

    with pytest.raises(ScrapeError, match=r"not serving.*503"):
        run(progress=go_down)
    assert "/d/13.html" not in server.requests
    server.routes = healthy
    assert sorted(issues(run().downloaded)) == list(range(11, 31))
    assert "/f/10.pdf" not in server.requests


def test_a_long_run_of_broken_issues_does_not_hide_the_rest_for_ever(server, archive, run):
    publish(server, range(1, 25))
    server.routes |= {f"/f/{issue}.pdf": 500 for issue in range(1, 11)}
    with pytest.raises(ScrapeError):
        run()
    assert issues(run().downloaded) == list(range(11, 25))
    assert len(run().failures) == 10


def test_lost_old_files_do_not_stop_a_backfill(server, run):
    publish(server, range(1, 21))
    server.routes |= {f"/f/{issue}.pdf": 404 for issue in range(1, 16)}
    assert issues(run().downloaded) == list(range(16, 21))


@pytest.mark.parametrize("count", [2, 30])
def test_a_changed_detail_page_is_a_failure(server, run, count):
    publish(server, range(1, count + 1))
    server.routes |= {path: "<p>新版</p>" for path in server.routes if path.startswith("/d/")}
    with pytest.raises(ScrapeError, match="neither a link to a PDF"):
        run()
    assert f"/d/{STOP_AFTER + 1}.html" not in server.requests


@pytest.mark.parametrize(
    "page", ["", "<ul></ul>", "<div id=app></div>", '<a href="/m.html">月报2020年7月</a>']
)
def test_an_empty_or_changed_list_is_a_failure(server, run, page):
    publish(server, [1])
    run()
    server.routes[LIST_PATH] = page
    with pytest.raises(ScrapeError, match="layout has changed"):
        run()


def test_paging_ends(server, run):
    publish(server, range(1, 11))
    last_page = server.routes[list_path(2)]
    server.routes[list_path(2)] = last_page + '<a href="index_2.html">下一页</a>'
    assert len(run().listed) == 10
    with pytest.raises(ScrapeError, match="more than 1 pages"):
        run(thorough=True, settings=replace(QUICK, max_list_pages=1))
    server.routes[list_path(2)] = last_page + '<a href="index.html">下一页</a>'
    with pytest.raises(ScrapeError, match="loop"):
        run(thorough=True)


def test_a_late_issue_is_found_on_top_or_in_its_place(server, run):
    on_time = set(range(1, 31)) - {4, 20}
    publish(server, on_time)
    run()
    publish(server, {4, 20})
    publish(server, on_time | {4}, [row(20, day=date(2020, 9, 1))])
    assert issues(run().downloaded) == [4, 20]


def test_duplicate_and_replaced_issues(server, archive, run):
    server.routes |= {
        "/again.html": detail("/f/1.pdf"),
        "/mended.html": detail("/new.pdf"),
        "/new.pdf": pdf(2, 2),
    }
    later = date(2020, 6, 1)
    publish(server, [1, 2, 3], [row(2, "/mended.html", later), row(1, "/again.html", later), row(3)])
    run()
    server.routes["/f/3.pdf"] = pdf(3, 2)
    assert issues(run().downloaded) == [3]
    assert run().downloaded == []
    versions = [archive.read(report.sha256) for report in archive.reports()]
    assert versions == [pdf(1), pdf(2), pdf(3), pdf(2, 2), pdf(3, 2)]


def test_an_unchanged_report_is_not_sent_again(server, run):
    sent = []

    def conditional(handler):
        sent.append(handler.headers["If-Modified-Since"] is None)
        handler.answer(
            *((200, pdf(1)) if sent[-1] else (304,)), Last_Modified="Fri, 10 Jan 2020 00:00:00 GMT"
        )

    server.routes["/f/1.pdf"] = conditional
    publish(server, [1])
    run()
    assert (run().downloaded, sent) == ([], [True, False])


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(b"rot")])
def test_a_damaged_file_is_downloaded_again(server, archive, run, damage):
    publish(server, range(1, 9))
    run()
    reports = archive.reports()
    damage(archive.path_of(reports[0].sha256))
    (archive.folder / "listing.json").write_text("{")
    run()
    assert (archive.reports(), archive.read(reports[0].sha256)) == (reports, pdf(1))


def test_a_detail_page_with_the_text_is_the_report(server, archive, run):
    page = "<h2>网络安全信息与动态周报-2020年第1期</h2><p>境内被篡改网站数量为413个。</p>"
    page += '<a href="/leaflet.pdf">简介</a>'
    server.routes["/d/1.html"] = page
    publish(server, [1])
    run()
    assert archive.read(archive.reports()[0].sha256) == page.encode()


def test_the_origin_is_checked_before_anything_is_written(server, archive, run):
    def refuse(simulated):
        raise LookupError(simulated)

    publish(server, [1])
    with pytest.raises(LookupError, match="False"):
        run(check_origin=refuse)
    assert not archive.folder.exists()


def test_an_older_report_that_was_replaced_is_found_if_refused_or_by_a_backfill(server, archive, run):
    publish(server, range(1, 11))
    run()
    server.routes |= {"/f/1.pdf": pdf(1, 2), "/f/2.pdf": pdf(2, 2)}
    assert run().downloaded == []
    assert issues(run(refused={archive.reports()[1].sha256}).downloaded) == [2]
    assert issues(run(thorough=True).downloaded) == [1]


def test_many_refused_reports_are_asked_for_in_turn(server, archive, run):
    publish(server, range(1, 36))
    run()
    server.routes |= {f"/f/{issue}.pdf": pdf(issue, 2) for issue in (1, 30)}
    refused = {report.sha256 for report in archive.reports()}
    assert [issues(run(refused=refused).downloaded) for _ in range(2)] == [[30], [1]]
