"""Feeds and folders of exports through the weekly flow, on made-up events."""

import gzip
import json
import os
import shutil
import threading
from collections import Counter
from datetime import date, timedelta
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import numpy as np
import pytest

from scrapers.client import ClientSettings
from scrapers.feeds import nvd
from transforms.vocabulary import WEEK, monday_of

FIRST_DAY, MONDAY = date(2024, 1, 1), date(2025, 3, 3)
_CHANCE = np.random.default_rng(0)
EVENTS = [
    {
        "Number": f"T{offset}-{n}",
        "Created": str(FIRST_DAY + timedelta(offset)),
        "Category": kind,
        "Who": "Ms Raw",
    }
    for offset in range(480)
    for n, kind in enumerate(_CHANCE.choice(["Phish", "Malware"], 1 + _CHANCE.poisson(2)))
]
FEED = '[sources.feed]\nurl = "{url}"\nrows = "events"\nrecords = "items"\ntime = "Created"\nid = "Number"\n'
FOLDER = '[sources.tickets]\npath = "exports/*"\nrows = "events"\ntime = "Created"\nby = "Category"\n'
TWO_INDICES = (
    "[indices.all]\nweights = { feed = 1, tickets = 2 }\n[indices.phish]\nweights.tickets_phish = 1\n"
)


def between(first, end):
    return [event for event in EVENTS if str(first) <= event["Created"] < str(end)]


def counted(events, **wanted):
    chosen = (event for event in events if wanted.items() <= event.items())
    return dict(Counter(monday_of(date.fromisoformat(event["Created"])) for event in chosen))


@pytest.fixture
def feed():
    """`.body` is what it serves, and `.asked` has each request's path and headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append((self.path, self.headers))
            body = server.body if urlsplit(self.path).path != "/robots.txt" else b""
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}/events.json"
        server.serve = lambda events: setattr(server, "body", json.dumps({"items": events}).encode())
        server.serve(between(FIRST_DAY, MONDAY))
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def export(home, set_today):
    def write(name, events):
        lines = [",".join(events[0]), *(",".join(event.values()) for event in events)]
        data = "\n".join(lines).encode() + b"\n"
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)

    (folder := home.folder / "exports").mkdir(parents=True)
    set_today(MONDAY)
    return write


@pytest.fixture
def counts(home, query):
    known = "SELECT week_start, value FROM counts WHERE indicator = ? AND value > 0"
    return lambda series: dict(query(home, known, series))


def test_mondays_in_turn_with_a_stale_feed_an_error_page_and_a_rolling_export(
    sitcast, home, query, feed, export, counts, set_today, webhook, monkeypatch
):
    monkeypatch.setenv("FEED_TOKEN", secret := "t0ps3cr3t-f33d")
    headers = 'headers = { Authorization = "Bearer ${FEED_TOKEN}" }\ncredit = "The Feed Makers"\n'
    url = f"{feed.url}?key=${{FEED_TOKEN}}&sig=wr1tt3n-1n-pl41n"
    home.settings_file.write_text(FEED.format(url=url) + headers + FOLDER + TWO_INDICES)
    export("history.csv.gz", between(FIRST_DAY, MONDAY - WEEK))
    said, fed_until = "", MONDAY
    for week, trouble in enumerate(["", "", "stale", "error page", ""]):
        set_today(today := MONDAY + week * WEEK)
        export("latest.csv", between(today - 3 * WEEK, today + timedelta(1)))  # with a part of this week
        if trouble == "error page":
            feed.body = b"<html><h1>Back soon</h1></html>"
        elif not trouble:
            feed.serve(between(FIRST_DAY, fed_until := today))
        result = sitcast("run")
        said += result.out + result.err
        assert result.code == sitcast("status").code == (trouble == "error page"), result.err
        assert counts("feed") == counted(between(FIRST_DAY, fed_until))
        assert counts("tickets") == counted(between(FIRST_DAY, today))
        assert counts("tickets_phish") == counted(between(FIRST_DAY, today), Category="Phish")
        assert query(home, "FROM counts WHERE value = 0 AND indicator IN ('feed', 'tickets')") == []
    assert "feed failed: Delivery 3" in said and "The Feed Makers" in said
    assert "refused" in sitcast("imports", "--source", "feed").out
    assert [alert["kind"] for message in webhook.received for alert in message["alerts"]].count(
        "failure"
    ) == 1
    live = {target for (target,) in query(home, "SELECT target FROM metrics WHERE protocol = 'live'")}
    assert live == {"feed", "tickets", "tickets_phish", "tickets_malware", "sa", "sa:phish"}
    assert query(home, "SELECT max(version) FROM count_versions") == [(1,)]
    assert len(list((home.folder / "tallies").iterdir())) == 1 + 6  # the feed's newest, and each export

    path, sent = feed.asked[-1]
    assert secret in path and sent["Authorization"] == f"Bearer {secret}"
    kept = [file for file in home.folder.rglob("*") if file.is_file() and file != home.settings_file]
    everything = said.encode() + b"".join(file.read_bytes() for file in kept)
    assert secret.encode() not in everything and b"wr1tt3n" not in everything
    assert "Ms Raw" not in said + home.report.read_text() + str(webhook.received)

    for series, week in (("feed", MONDAY + WEEK), ("tickets_phish", MONDAY - 2 * WEEK)):
        traced = sitcast("trace", series, week + timedelta(3)).out
        assert traced.count("Ms Raw") == counts(series)[week]


def test_keys_names_and_weights_change_at_any_time(sitcast, home, query, export, counts, set_today, tables):
    index = "[indices.all]\nweights = { tickets_phish = 1, tickets_malware = 1 }\n"
    home.settings_file.write_text(FOLDER + index)
    for today in (MONDAY, MONDAY + WEEK):
        set_today(today)
        export("all.csv", events := between(FIRST_DAY, today))
        assert sitcast("run").code == 0
    shutil.rmtree(home.folder / "exports")  # the archive is all that is needed
    scores = "SELECT value FROM metrics WHERE protocol = 'live' AND metric = 'mae' AND target = ?"
    before = query(home, scores, "tickets_phish"), query(home, scores, "sa")
    assert all(before)

    renamed = '[series.phishing]\nwas = ["tickets_phish"]\nlabel = "Phishing"\ncountry = "de"\n'
    home.settings_file.write_text(FOLDER + index + renamed)
    assert "tickets_phish is now phishing" in sitcast("forecast").out
    assert counts("phishing") == counted(events, Category="Phish") and not counts("tickets_phish")
    assert (query(home, scores, "phishing"), query(home, scores, "sa")) == before
    assert query(home, "SELECT label, country FROM series WHERE indicator = 'phishing'") == [
        ("Phishing", "DE")
    ]

    stored = tables(home)
    for mistake, cause in (
        (index.replace("malware", "malwar"), "weights.tickets_malwar: No source gives"),
        ('id = "Numbr"\n' + index, "'Number'"),
    ):
        home.settings_file.write_text(FOLDER + mistake + renamed)
        result = sitcast("forecast")
        assert result.code == 1 and cause in result.err
    assert [name for name, rows in tables(home).items() if rows != stored[name]] == ["runs"]

    home.settings_file.write_text(FOLDER + index.replace("= 1 }", "= 9 }") + renamed)
    assert "other weights" in sitcast("forecast").out and not query(home, scores, "sa")

    narrowed = FOLDER.replace("sources.tickets", "sources.desk") + 'where = { Category = "Malware" }\n'
    home.settings_file.write_text(narrowed)
    assert sitcast("forecast").code == 0
    assert counts("desk") == counted(events, Category="Malware") and not counts("tickets")

    home.settings_file.write_text("")
    assert sitcast("forecast").code == 0
    assert query(home, "FROM counts") == query(home, "FROM latest_forecast") == []


def test_a_folder_fails_on_a_bad_file_until_it_is_mended_and_a_file_can_be_taken_back(
    sitcast, home, query, export, counts
):
    home.settings_file.write_text(FOLDER)
    export("1.csv", early := between(FIRST_DAY, MONDAY - 4 * WEEK))
    late = between(MONDAY - 4 * WEEK, MONDAY)
    export("2.csv", [*late, late[0] | {"Created": "2062-01-01"}])
    assert sitcast("doctor").code == 1 and not home.store.newest
    for _ in range(2):
        result = sitcast("run")
        assert result.code == 1 and "2.csv" in result.err and counts("tickets") == counted(early)
    export("2.csv", late * 2)
    assert sitcast("run").code == 0 and counts("tickets") == counted(early + late * 2)
    assert sitcast("undo", "--source", "tickets").code == 0 and counts("tickets") == counted(early)
    export("2.csv", late)
    os.rename(home.folder / "exports/1.csv", home.folder / "exports/old.csv")  # noqa: PTH104
    assert sitcast("run").code == 0 and counts("tickets") == counted(early + late)
    assert query(home, "SELECT count(*) FROM deliveries") == [(4,)]

    # Restored from nothing but the analysts' file, a home keeps its counts.
    for folder in ("archive", "tallies", "exports"):
        shutil.rmtree(home.folder / folder)
    home.settings_file.write_text(FOLDER + 'label = "Tickets"')
    assert sitcast("forecast").code == 0 and counts("tickets") == counted(early + late)


def test_each_source_is_due_and_overdue_by_itself(sitcast, home, query, feed, export, set_today):
    home.settings_file.write_text(FEED.format(url=feed.url) + FOLDER + "grace_days = 60")
    export("all.csv", between(FIRST_DAY, MONDAY))
    assert sitcast("run", "--only-when-due").code == 0
    feed.asked.clear()
    assert sitcast("run", "--only-when-due").code == 0 and not feed.asked
    set_today(MONDAY + 2 * WEEK)
    assert "feed is overdue" in sitcast("run", "--only-when-due").out and feed.asked
    status = sitcast("status", "--json")
    assert status.code == 3
    assert {each["source_name"]: each["state"] for each in json.loads(status.out)["sources"]} == {
        "feed": "overdue",
        "tickets": "current",
    }
    assert "does not name" in sitcast("run", "--site", feed.url).err
    assert (
        "has a series tickets"
        in sitcast("import", home.folder / "exports/all.csv", "--rows", "events", "--name", "tickets").err
    )


def test_nvd_is_asked_week_by_week_and_a_backfill_carries_on(sitcast, home, query, feed, export, monkeypatch):
    monkeypatch.setattr(nvd, "weekly_counts", partial(nvd.weekly_counts, settings=ClientSettings(interval=0)))
    feed.body = b'{"totalResults": 700}'
    home.settings_file.write_text(f'[sources.nvd]\npreset = "nvd"\nurl = "{feed.url}"')
    assert "earlier weeks to come" in sitcast("run").out
    assert sitcast("backfill", "--from", 2023, "--no-forecast").code == 0
    assert query(home, "SELECT DISTINCT indicator, value FROM counts") == [("nvd", 700)]
    assert query(home, "SELECT first_week, last_week FROM source_status") == [
        (date(2022, 12, 26), MONDAY - WEEK)
    ]
    weeks = [path for path, _ in feed.asked if "pubStartDate" in path]
    assert len(weeks) == len(set(weeks))


def test_init_writes_the_file_once_and_a_mistake_in_it_changes_nothing(sitcast, home):
    assert sitcast("init").code == 0 and "[sources.kev]" in home.settings_file.read_text()
    home.settings_file.write_text('[sources.x]\npreset = "kve"')
    assert sitcast("init").code == 1 and "kve" in home.settings_file.read_text()
    for command in ("run", "backfill"):
        assert "sources.x.preset: There is no preset 'kve'. Did you mean kev?" in sitcast(command).err
    assert "failed  settings" in sitcast("doctor").out and not home.store.newest


def test_a_series_stays_with_the_source_that_has_it(sitcast, home, query, export):
    for name, value in (("first", "1"), ("second", "2")):
        export(f"{name}.csv", [{"week_start": "2025-02-24", "alpha": value, name: value}])
    entries = [f'[sources.{name}]\npath = "exports/{name}.csv"\n' for name in ("first", "second")]
    home.settings_file.write_text(entries[0])
    assert sitcast("run").code == 0
    home.settings_file.write_text(entries[1] + entries[0])
    assert "second failed: Its series alpha is left out: first gives one" in sitcast("run").err
    assert dict(query(home, "SELECT indicator, value FROM counts")) == {"alpha": 1, "first": 1, "second": 2}


def test_doctor_tries_each_source_and_can_send_a_trial_message(sitcast, home, feed, export, webhook):
    home.settings_file.write_text(FEED.format(url=feed.url))
    result = sitcast("doctor", "--send-test")
    assert result.code == 0 and "from 2024-01-01 to 2025-03-02" in result.out and len(webhook.received) == 1
    home.settings_file.write_text(FEED.format(url=feed.url).replace("Created", "Creatd"))
    result = sitcast("doctor")
    assert result.code == 1 and "failed  feed" in result.out and "Created" in result.out
