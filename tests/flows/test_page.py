"""The page in a real browser, at a desk, on a phone and in print; and the brief."""

import csv
import random
import re
import shutil
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pypdfium2
import pytest
from fpdf import FPDF
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from flows.runtime.home import Home
from scrapers.sample.site import SampleSite
from transforms.vocabulary import WEEK, week_start_of
from warehouse.language import Words

EXAMPLES = Path(__file__).parents[2] / "examples"
MARKUP = '</a><img src=x> *[b](http://127.0.0.1:9)* @all `c` | & "d"'
LAST_WEEK = date(2025, 6, 2)
MONDAY_AFTER = LAST_WEEK + WEEK
PHONE, DESK = 360, 1280


def write_weeks(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["week", "phishing", "malware", "spam"], *rows])
    return path


@pytest.fixture(scope="module")
def cncert(tmp_path_factory, sitcast_in):
    """Late 2015, whose no. 33 contradicts itself. No. 37 has no text, and the newest issue is a 404."""
    home = Home(tmp_path_factory.mktemp("cncert"))
    with (
        pytest.MonkeyPatch.context() as patch,
        SampleSite([(2015, n, week_start_of(2015, n)) for n in range(32, 53)], date(2016, 1, 20)) as site,
    ):
        patch.setenv("SITCAST_MODELS", "naive")
        served, scan = site.content, FPDF()
        scan.add_page()
        blank = "application/pdf", bytes(scan.output())
        site.content = lambda path: (
            None if "201552 CH" in path else blank if "201537 CH" in path else served(path)
        )
        home.corrections.write_text(
            "year,issue,indicator,count,reason\n2015,40,phishing_pages,unknown,A misprint\n"
        )
        home.said = sitcast_in(home.folder, "backfill", "--site", site.url, "--from", 2015, "--to", 2015).out
    return home


@pytest.fixture(scope="module")
def forecast_home(tmp_path_factory, sitcast_in):
    """A team's three series, two of them in an index. Phishing is five times its usual in the last week."""
    folder, chance = tmp_path_factory.mktemp("team"), random.Random(1)
    rows = [[LAST_WEEK - n * WEEK, *(chance.randint(90, 110) for _ in range(3))] for n in range(79, -1, -1)]
    rows[-1][1:] = 500, 100, 100
    home = Home(folder / "home")
    home.create()
    (home.folder / "sitcast.toml").write_text(
        f"[series.phishing]\nlabel = '''Lures {MARKUP}'''\n[series.spam]\nlabel = '垃圾邮件'\n"
        "[indices.overall]\nweights = { phishing = 1, malware = 1 }\n",
        encoding="utf-8",
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SITCAST_MODELS", "naive")
        for command in (["import", write_weeks(folder / "weeks.csv", rows)], ["forecast"]):
            assert (result := sitcast_in(home.folder, *command)).code == 0, result.err
    return home


@pytest.fixture
def home(forecast_home, tmp_path, set_today):
    return Home(shutil.copytree(forecast_home.folder, tmp_path / "home"))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def open_page(browser, sitcast_in, set_today):
    """Builds a home's page on a day, if one is given, and opens it. It must ask for nothing but itself."""
    page, requests, problems = browser.new_page(offline=True), [], []
    page.set_default_timeout(10_000)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: problems.append(message.text))

    def open_(home, today=None, *options, width=DESK):
        if today:
            set_today(today)
            assert (result := sitcast_in(home.folder, "report", *options)).code == 0, result.err
        requests.clear()
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(home.report.as_uri())
        assert requests == [home.report.as_uri()] and not problems
        assert page.locator("img, script").count() == 0
        return page

    yield open_
    page.close()


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    return page


def texts_of(pdf):
    return [sheet.get_textpage().get_text_bounded() for sheet in pypdfium2.PdfDocument(pdf)]


def file_of(link):
    return Path(unquote(urlsplit(link.evaluate("a => a.href")).path))


@pytest.mark.parametrize("width", [DESK, PHONE])
@pytest.mark.parametrize(("lang", "verdict"), [("en", "unusual"), ("zh", "异常")])
def test_the_first_screen_says_what_was_unusual_and_then_what_is_coming(
    home, open_page, width, lang, verdict
):
    page = open_page(home, MONDAY_AFTER, "--lang", lang, width=width)
    assert verdict in page.inner_text(".verdict")
    surprise = page.locator("#summary li", has_text=f"Lures {MARKUP}")
    assert "500" in surprise.inner_text()
    assert surprise.bounding_box()["y"] < page.locator("#outlook h2").bounding_box()["y"] < 800
    assert unfold(page).evaluate("document.documentElement.scrollWidth") <= width


def test_every_series_has_its_forecast_and_history_under_its_own_label(home, open_page, query):
    page = unfold(open_page(home, MONDAY_AFTER))
    outside_the_index = page.locator("#history article", has_text="垃圾邮件")
    for drawn in ("path.band", "path.said", "path.thin"):
        assert outside_the_index.locator(drawn).first.bounding_box()["width"] > 10
    totals = query(home, "SELECT median, low_80, high_80 FROM latest_totals WHERE target = 'spam'")
    row = page.locator("#outlook tr", has_text="垃圾邮件").inner_text()
    assert len(totals) == 2 and all(
        f"{m:,.0f}" in row and f"{lo:,.0f}–{hi:,.0f}" in row for m, lo, hi in totals
    )
    assert not re.search(r"CNCERT|\bissue\b|\bno\. \d|basket|of its weight", page.inner_text("body"))
    assert file_of(page.locator("#sources a").first).read_text().startswith("week,phishing")
    for table in page.locator("table.scores").all():
        assert "Naive's" in table.inner_text()


@pytest.mark.parametrize(("days", "horizon"), [(1, 1), (7, 1), (8, 2), (28, 4)])
def test_it_expects_something_only_of_the_first_week_still_to_come(home, open_page, query, days, horizon):
    page = open_page(home, LAST_WEEK + timedelta(6 + days))
    [(sunday, median)] = query(
        home,
        "SELECT target_end_date, median FROM latest_forecast WHERE target = 'sa' AND horizon = ?",
        horizon,
    )
    assert f"{Words().day(sunday)} we expect {median:.3f}" in page.inner_text("#summary")
    assert set(re.findall(r"to (\d+ \w+ \d+) we expect", page.inner_text("body"))) == {Words().day(sunday)}


def test_when_every_week_forecast_is_over_it_expects_nothing(home, open_page):
    page = open_page(home, MONDAY_AFTER + 14 * WEEK)
    assert "we expect" not in page.inner_text("body")
    assert "Every week that was forecast is over" in page.inner_text("#outlook")
    assert "overdue" in page.inner_text("#freshness")


@pytest.mark.parametrize("week", [MONDAY_AFTER, LAST_WEEK], ids=["newer", "revised"])
def test_no_outlook_is_older_than_the_data(home, sitcast, open_page, tmp_path, week):
    assert sitcast("import", write_weeks(tmp_path / "more.csv", [[week, 101, 102, 103]])).code == 0
    page = open_page(home, MONDAY_AFTER + WEEK)
    assert "sitcast forecast" in page.inner_text("#outlook") and "we expect" not in page.inner_text("body")
    assert page.locator("#outlook path.band, #index path.band, #history path.band").count() == 0


def test_an_empty_cell_is_given_as_the_reason(home, sitcast, open_page, tmp_path):
    rows = [[MONDAY_AFTER, 101, 102, 103], [MONDAY_AFTER + WEEK, 101, "", 103]]
    assert sitcast("import", write_weeks(tmp_path / "more.csv", rows)).code == 0
    page = open_page(home)
    assert "Unknown in this week: Malware" in page.inner_text("#index")
    assert "comparable weeks" not in page.inner_text("#index")
    assert "Malware: Its cell in the file is empty" in page.inner_text("#gaps")
    assert "some unknown" in page.locator(".calendar i").last.get_attribute("title")


def test_an_index_that_stops_early_names_what_it_lacks(home, sitcast, open_page, tmp_path):
    (tmp_path / "more.csv").write_text(f"week,phishing\n{MONDAY_AFTER},101\n")
    assert sitcast("import", tmp_path / "more.csv").code == 0
    assert "lacks a figure for: Malware." in open_page(home).inner_text("#summary")


def test_a_source_has_its_freshness_and_credit_and_keeps_its_rows_to_itself(
    home, sitcast, open_page, set_today
):
    rows = "".join(f"{LAST_WEEK - timedelta(n)},victim{n}@example.org\n" for n in range(60))
    (home.folder / "tickets.csv").write_text(f"Created,Caller\n{rows}")
    with (home.folder / "sitcast.toml").open("a") as file:
        file.write(
            '[sources.tickets]\npath = "tickets.csv"\nrows = "events"\ntime = "Created"\n'
            'credit = "Our service desk"\nlicence = "Internal use"\n'
        )
    set_today(MONDAY_AFTER)
    assert (result := sitcast("run")).code == 0, result.err
    page = open_page(home)
    assert "Our service desk (Internal use)" in page.inner_text("#outlook")
    assert "to 1 Jun 2025" in page.locator("#quality article", has_text="Our service desk").inner_text()
    assert "from 7 rows" in page.content()
    assert "victim" not in page.content() and str(home.folder) not in page.content()


def test_a_failed_forecast_is_not_shown_as_current(home, sitcast, open_page):
    home.corrections.write_text("year,issue,indicator,count,reason\n2025,3,nothing,1,x\n")
    assert sitcast("forecast").code == 1
    page = open_page(home, MONDAY_AFTER)
    assert re.search(r"sitcast forecast failed, on .* \d\d:\d\d UTC", page.inner_text("#freshness"))
    assert page.locator("#freshness .current").count() == 0


def test_a_reading_has_its_zone_its_warning_and_the_record_of_next_level(home, sitcast, open_page, tmp_path):
    readings, scores = EXAMPLES / "simulated-readings.csv", EXAMPLES / "simulated-scores.csv"
    with readings.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(line for line in file if not line.startswith("#")))
    rows.append(rows[-1] | {"time": "2026-08-08T14:30:00+08:00", "alarms": "1000000"})
    with (tmp_path / readings.name).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    result = sitcast("assess", tmp_path / readings.name, "--scores", scores, "--out", tmp_path / "levels.csv")
    assert result.code == 0, result.err
    network = open_page(home).inner_text("#network")
    assert "14:30:00+08:00" in network and re.search(r"Beyond the range .*: alarms", network)
    assert re.search(r"predicted .* right for \d+% .* last time” for \d+%, .* level for \d+%", network)


@pytest.mark.parametrize("width", [DESK, PHONE])
def test_a_count_opens_its_archived_page_and_shows_its_sentence(cncert, open_page, query, width):
    page = open_page(cncert, date(2016, 1, 4), width=width)
    [(value, address, number, sentence)] = query(
        cncert,
        "SELECT value, address, page, matched_text FROM counts "
        "WHERE indicator = 'phishing_pages' AND week_start = '2015-11-02'",
    )
    page.locator("#sources summary", has_text="2015").click()
    week = page.locator("#sources tr", has_text=re.compile(r"^\s*2 Nov to"))
    assert sentence in week.inner_text() and address in week.inner_text()
    link = week.get_by_role("link", name=f"{value:,.0f}", exact=True)
    assert link.get_attribute("href").endswith(f".pdf#page={number}")
    assert f"{value:.0f}" in texts_of(file_of(link))[number - 1]
    links = page.evaluate("[...new Set([...document.links].map(a => a.protocol + a.pathname))]")
    assert all(Path(unquote(link.removeprefix("file:"))).is_file() for link in links)
    assert unfold(page).evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_refused_count_shows_both_figures(cncert, open_page, query, lang):
    page = unfold(open_page(cncert, date(2016, 1, 4), "--lang", lang))
    printed = query(
        cncert,
        "SELECT DISTINCT value FROM facts JOIN reports USING (sha256) "
        "WHERE issue = 33 AND indicator = 'defaced_sites' AND kind = 'count'",
    )
    said = page.locator("#gaps tr", has_text=re.compile(r"no\. 33|第33期")).inner_text()
    assert len(printed) == 2 and all(f"{value:,.0f}" in said for (value,) in printed)
    assert "counts_disagree" not in said


def test_a_lost_report_and_a_withdrawn_count_have_their_reasons(cncert, open_page, query):
    page = unfold(open_page(cncert, date(2016, 1, 4)))
    [(refusal,)] = query(cncert, "SELECT refusal_detail FROM reports WHERE refusal IS NOT NULL")
    [(failure,)] = query(cncert, "SELECT detail FROM failed_downloads")
    gaps = page.inner_text("#gaps")
    assert refusal.rstrip(".") in gaps and failure.rstrip(".") in gaps and "404" in cncert.said
    assert "404" in page.inner_text("#freshness") and page.locator("#freshness .current").count() == 0
    assert "Withdrawn by a correction: A misprint" in gaps
    states = {
        week: page.locator(f".calendar [title^='{week}']").get_attribute("class")
        for week in ("2015-09-07", "2015-09-21", "2015-09-28")
    }
    assert states == {"2015-09-07": "refusal", "2015-09-21": "whole", "2015-09-28": "part"}


def test_every_printed_sheet_says_simulated_and_the_sentences_are_printed(cncert, open_page):
    page = open_page(cncert, date(2016, 1, 4))
    sheets = texts_of(page.pdf(format="A4"))
    assert len(sheets) > 2 and all("SIMULATED sample data" in sheet for sheet in sheets)
    page.emulate_media(media="print")
    assert page.locator("#sources q").first.is_visible()


def test_a_run_builds_the_page_in_the_language_that_is_set(home, sitcast, open_page, monkeypatch):
    monkeypatch.setenv("SITCAST_LANG", "zh")
    assert sitcast("forecast").code == 0
    page = unfold(open_page(home))
    assert page.get_attribute("html", "lang") == "zh-CN"
    assert not re.search(r"\b(the|of|week|to|and)\b", page.inner_text("body"))


@pytest.mark.parametrize(("lang", "expected"), [("en", "we expect"), ("zh", "预计")])
def test_the_brief_is_short_and_its_text_stays_text(home, sitcast, set_today, tmp_path, lang, expected):
    set_today(MONDAY_AFTER)
    brief = sitcast("report", "--format", "md", "--lang", lang).out
    assert len(brief) < 2500 and 0 < brief.index("500") < brief.index(expected)
    tokens = [t for block in MarkdownIt().parse(brief) for t in block.children or [block]]
    assert f"Lures {MARKUP}" in [token.content for token in tokens if token.type == "text"]
    assert not {"html_inline", "link_open", "image", "em_open"} & {token.type for token in tokens}
    assert sitcast("report", "--lang", lang, "--out", tmp_path / "brief.md").code == 0
    assert (tmp_path / "brief.md").read_text(encoding="utf-8") == brief


def test_the_brief_of_a_sample_home_says_so(cncert, sitcast_in):
    assert sitcast_in(cncert.folder, "report", "--format", "md").out.startswith("**SIMULATED")


def test_further_series_get_a_small_row_each(sitcast_in, open_page, tmp_path):
    home, chance, names = Home(tmp_path / "wide"), random.Random(2), [f"team{n}" for n in range(60)]
    rows = [["week", *names], *([LAST_WEEK - n * WEEK, *chance.choices(range(99), k=60)] for n in range(30))]
    with (tmp_path / "wide.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    for command in (["import", tmp_path / "wide.csv"], ["forecast"]):
        assert sitcast_in(home.folder, *command).code == 0
    page = unfold(open_page(home, MONDAY_AFTER))
    assert set(re.findall(r"Team\d+", page.inner_text("#history"))) == {name.title() for name in names}
    assert page.locator("#history path.said").count() == len(names)
    assert len(page.inner_html("#history > details")) < 2000 * (len(names) - 16)
