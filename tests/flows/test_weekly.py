import json
import resource
import socket
from datetime import date, timedelta

import pytest

from flows.cli.demo import sample_site
from flows.runtime.home import Home
from transforms.vocabulary import CNCERT_WEIGHTS


@pytest.fixture
def site(set_today):
    """Thirty issues of 2021, on the day that the last of them came out."""
    with sample_site(date(2021, 1, 1), years=range(2021, 2022)) as site:

        def move_to(day):
            site.until = day
            set_today(day)

        site.move_to = move_to
        for issue in range(30, 40):
            site.publish_late(2021, issue, date(2021, 7, 29) + timedelta(weeks=issue - 30))
        move_to(site.published_on(2021, 30))
        yield site


@pytest.fixture
def run(sitcast, site):
    def weekly(*options, code=0):
        result = sitcast("run", "--site", site.url, *options)
        assert result.code == code, result.err
        return result

    return weekly


def outcomes(query, home):
    return [outcome for (outcome,) in query(home, "SELECT outcome FROM runs ORDER BY rowid")]


def test_every_count_is_the_printed_one_and_leads_back_to_its_bytes(run, site, home, query):
    from scrapers.archive import Archive

    assert "SIMULATED" in run().out
    counts = query(
        home,
        "SELECT issue, indicator, value, address, sha256, page, matched_text FROM indicator_history",
    )
    assert len(counts) == 30 * len(CNCERT_WEIGHTS)
    for issue, indicator, value, address, sha256, page, text in counts:
        assert value == site.figures(2021, issue)[indicator]
        assert address.startswith(site.url) and page and text
        assert Archive(home.archive).read(sha256) == site.pdf(2021, issue)


def test_repeating_a_run_changes_nothing_but_runs(run, site, home, query, tables, set_today):
    run()
    before = tables(home)
    set_today(site.until + timedelta(days=5))  # by now the first week forecast is over
    assert "Nothing new" in run().out
    after = tables(home)
    assert [name for name in before if before[name] != after[name]] == ["runs"]
    assert outcomes(query, home) == ["new_data", "nothing_new"]


def test_a_new_week_is_read_alone_and_scores_the_live_forecast(run, site, home, query):
    run()
    site.move_to(site.published_on(2021, 31))
    assert "Read 1 report;" in run().out
    assert query(
        home, "SELECT horizon, weeks FROM track_record WHERE protocol = 'live' AND target = 'sa'"
    ) == [(1, 1)]
    assert query(home, "SELECT DISTINCT reference_date, kind FROM latest_forecast") == [
        (date(2021, 8, 1), "live")
    ]


def test_a_forecast_of_a_week_that_is_over_is_not_live(run, site, home, query, set_today):
    set_today(date(2021, 8, 10))
    run()
    kinds = query(home, "SELECT horizon, kind FROM latest_forecast WHERE target = 'sa' AND horizon <= 4")
    assert kinds == [(1, "backtest"), (2, "backtest"), (3, "live"), (4, "live")]


def test_a_revision_is_appended_and_the_old_state_can_be_asked_for(run, site, home, query):
    run()
    [(then,)] = query(home, "SELECT max(finished_at) FROM runs")
    first_forecasts, old = (
        query(home, "FROM forecasts ORDER BY ALL"),
        site.figures(2021, 30)["phishing_pages"],
    )
    site.revise(2021, 30, "phishing_pages", old + 500)
    run()
    one_count = "SELECT value FROM {} WHERE indicator = 'phishing_pages' AND week_start = '2021-07-19'"
    assert query(home, one_count.format("counts")) == [(old + 500,)]
    assert query(home, one_count.format("counts_as_of(?)"), then) == [(old,)]
    assert query(home, "FROM forecasts ORDER BY ALL") == first_forecasts
    [(newest,)] = query(
        home, "SELECT median FROM latest_forecast WHERE target = 'phishing_pages' AND horizon = 1"
    )
    assert newest == pytest.approx(old + 500)


def test_a_correction_holds_until_its_line_is_removed(run, sitcast, site, home, query):
    run()
    home.corrections.write_text("week,indicator,count,reason\n2021-07-21,defaced_sites,77,erratum\n")
    assert sitcast("forecast").code == 0
    one_count = (
        "SELECT value, status, reason FROM indicator_history WHERE indicator = 'defaced_sites' AND issue = 30"
    )
    assert query(home, one_count) == [(77, "corrected", "erratum")]
    home.corrections.write_text("week,indicator,count,reason\n2021-07-21,defaced_sights,77,erratum\n")
    assert "line 2: defaced_sights is not a series" in sitcast("forecast").err
    home.corrections.unlink()
    sitcast("forecast")
    assert query(home, one_count) == [(site.figures(2021, 30)["defaced_sites"], "reported", None)]


def test_a_new_reader_reads_the_archive_again_without_the_site(run, sitcast, site, home, query):
    run()
    counts = query(home, "SELECT * EXCLUDE (version, recorded_at, run_id) FROM counts")
    with home.store.writing() as database:
        database.execute("UPDATE reports SET parser_version = 'older'")
        database.execute("UPDATE facts SET value = value + 1")
    site.requests.clear()
    assert "Read 30 reports" in sitcast("forecast").out
    assert query(home, "SELECT * EXCLUDE (version, recorded_at, run_id) FROM counts") == counts
    assert not site.requests


def test_outcomes_status_codes_and_one_alert_each(run, sitcast, site, home, query, webhook, set_today):
    assert sitcast("status").code == 4
    run()
    assert sitcast("status").code == 0
    webhook.received.clear()
    set_today(date(2021, 8, 15))
    for _ in range(2):
        assert "overdue" in run().out
    assert sitcast("status").code == 3
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for _ in range(2):
            failed = sitcast("run", "--site", f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert failed.code == 1 and failed.err.startswith("Error: ") and "is kept" in failed.err
    status = sitcast("status", "--json")
    assert status.code == 1 and json.loads(status.out)["weeks"] == 30
    assert outcomes(query, home) == ["new_data", "overdue", "overdue", "failed", "failed"]
    assert [alert["kind"] for message in webhook.received for alert in message["alerts"]] == [
        "overdue",
        "failure",
    ]


def test_the_retry_schedule_leaves_the_site_alone_until_an_issue_is_due(run, site):
    run()
    site.requests.clear()
    site.move_to(date(2021, 8, 3))
    assert "No issue is due" in run("--only-when-due").out and not site.requests
    site.move_to(date(2021, 8, 4))
    run("--only-when-due")
    assert site.requests


def test_a_full_disk_loses_nothing_and_the_next_run_completes(run, site, home, query, tables):
    run()
    before = tables(home)
    site.move_to(site.published_on(2021, 31))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        assert "Error: File too large" in run(code=1).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert tables(home) == before
    run()
    assert query(home, "SELECT weeks FROM status") == [(31,)]


def test_a_folder_of_saved_reports_gives_the_same_counts(run, sitcast_in, site, home, query, tmp_path):
    run()
    saved, other = tmp_path / "saved", Home(tmp_path / "other")
    (saved / "2021").mkdir(parents=True)
    for issue in range(1, 31):
        (saved / "2021" / f"周报 {issue}.PDF").write_bytes(site.pdf(2021, issue))
    (saved / "broken.pdf").write_bytes(site.pdf(2021, 31)[:900])
    result = sitcast_in(other.folder, "backfill", "--folder", saved)
    assert result.code == 0 and "broken.pdf" in result.out and "By year" in result.out
    figures = "SELECT week_start, indicator, value, change_pct, sha256 FROM counts"
    assert query(other, figures) == query(home, figures)
    assert str(tmp_path) not in other.report.read_text()


def test_simulated_and_real_figures_never_share_a_home(run, sitcast, sitcast_in, site, home, tmp_path):
    (saved := tmp_path / "saved").mkdir()
    text = "网络安全信息与动态周报 2016年第2期 1月4日-1月10日\n境内被篡改网站数量为1143个。"
    (saved / "real.txt").write_text(text, encoding="utf-8")
    assert sitcast("backfill", "--folder", saved).code == 0
    assert "cannot take simulated" in run(code=1).err
    assert "holds real figures" in sitcast("demo").err
    assert len([file for file in (home.archive / "blobs").rglob("*") if file.is_file()]) == 1

    sample = tmp_path / "sample"
    assert sitcast_in(sample, "backfill", "--site", site.url, "--from", 2021).code == 0
    assert "cannot take CNCERT's" in sitcast_in(sample, "backfill", "--folder", saved).err


def test_a_spreadsheet_of_past_counts_shares_a_home_with_reports_which_outrank_it(
    run, sitcast, home, query, tmp_path
):
    (sheet := tmp_path / "past.csv").write_text("week_start,defaced_sites\n2015-12-28,1000\n2016-01-04,9\n")
    (saved := tmp_path / "saved").mkdir()
    text = "网络安全信息与动态周报 2016年第2期 1月4日-1月10日\n境内被篡改网站数量为1143个。"
    (saved / "real.txt").write_text(text, encoding="utf-8")
    assert sitcast("import", sheet).code == 0
    assert "cannot take simulated" in run(code=1).err
    assert sitcast("backfill", "--folder", saved).code == 0
    known = "SELECT value, source_name FROM counts WHERE value NOT NULL ORDER BY week_start"
    assert query(home, known) == [(1000, "past.csv"), (1143, "cncert")]
    assert query(home, "SELECT source_name FROM source_status") == [("cncert",)]


def test_a_sample_home_takes_no_import_and_no_feed(run, sitcast, home, tmp_path):
    run()
    (sheet := tmp_path / "real.csv").write_text("week_start,alpha\n2016-01-04,9\n")
    assert "cannot take real figures" in sitcast("import", sheet).err
    home.settings_file.write_text(f'[sources.real]\npath = "{sheet}"')
    assert "cannot take real figures" in sitcast("run").err


def test_a_refused_newest_report_is_a_failure_with_an_alert(run, sitcast, site, webhook, monkeypatch):
    sound = site.pdf
    monkeypatch.setattr(site, "pdf", lambda year, issue: sound(year, issue)[: 900 if issue == 30 else None])
    run(code=1)
    status = sitcast("status")
    assert status.code == 1 and "cncert: failed" in status.out and status.out.count("2021 no. 30") == 1
    [[alert]] = [message["alerts"] for message in webhook.received]
    assert alert["kind"] == "failure" and "2021 no. 30" in alert["text"]
    monkeypatch.setattr(site, "pdf", sound)
    run()
    assert sitcast("status").code == 0
