"""From the site to counts by the stages of a weekly run, with reports that go wrong and are mended."""

from contextlib import suppress
from dataclasses import replace
from datetime import date

import pytest

from flows import FlowError
from flows.cli.demo import sample_site
from flows.events.collect import EarlierReadingKept, NewestIssueUnusable, OtherReaderUsed
from flows.stages import read
from flows.stages.collect import check_newest_issue, download
from flows.stages.index import update_index
from flows.stages.lifecycle import recorded_run
from flows.views import describe
from scrapers.cncert.facts import Refusal

BROKEN = b"%PDF-1.4 broken\n%%EOF"


@pytest.fixture
def site(set_today):
    with sample_site(date(2021, 2, 25), years=range(2021, 2022)) as site:
        site.until = site.published_on(2021, 7)
        set_today(site.until)
        yield site


@pytest.fixture
def weekly(home, site):
    def weekly(again=False):
        with suppress(FlowError), recorded_run(home, "run") as run:
            download(run, site.url, 2021, 2021, thorough=False)
            read.read_archive(run, again=again)
            update_index(run)
            check_newest_issue(run)
        return run

    return weekly


def weeks_counted(query, home):
    return query(home, "SELECT count(DISTINCT week_start) FROM counts WHERE value IS NOT NULL")[0][0]


def test_a_refused_newest_report_fails_each_run_until_the_site_mends_it(
    weekly, site, home, query, monkeypatch
):
    sound = site.pdf
    monkeypatch.setattr(site, "pdf", lambda year, issue: BROKEN if issue in (1, 7) else sound(year, issue))
    for _ in range(2):
        run = weekly()
        [event] = run.failures
        assert (run.outcome, type(event)) == ("failed", NewestIssueUnusable)
        assert describe(event).startswith("2021 no. 7 is listed, but its report is refused (damaged_pdf)")
    assert weeks_counted(query, home) == 5
    monkeypatch.setattr(site, "pdf", sound)
    assert weekly().failures == []
    assert weeks_counted(query, home) == 7


@pytest.mark.parametrize(("issue", "failures"), [(6, []), (7, ["not_pdf"])])
def test_only_the_newest_download_fails_the_run(weekly, site, monkeypatch, issue, failures):
    sound = site.pdf
    monkeypatch.setattr(site, "pdf", lambda *asked: b"<html>" if asked[1] == issue else sound(*asked))
    assert [event.code for event in weekly().failures] == failures


def test_a_failed_re_read_keeps_the_reading_and_a_workers_version_is_kept(weekly, home, query, monkeypatch):
    weekly()
    facts, read_reports = query(home, "FROM facts ORDER BY ALL"), read.read_reports

    def on_a_busy_old_worker(files):
        outcomes = [replace(outcome, parser_version="older") for outcome in read_reports(files[1:])]
        return [Refusal("too_slow", "Reading the file took over 30 s"), *outcomes]

    monkeypatch.setattr(read, "read_reports", on_a_busy_old_worker)
    run = weekly(again=True)
    assert query(home, "FROM facts ORDER BY ALL") == facts
    assert query(home, "SELECT count(*) FROM reports WHERE parser_version = 'older'") == [(6,)]
    assert "earlier reading stands" in describe(*run.events_of(EarlierReadingKept))
    assert "version older" in describe(*run.events_of(OtherReaderUsed))


def test_an_archived_file_is_given_back(weekly, site, home, query, sitcast, tmp_path):
    weekly()
    [(sha256,)] = query(home, "SELECT sha256 FROM reports WHERE issue = 3")
    assert sitcast("archived", sha256[:12], "--out", tmp_path / "3.pdf").code == 0
    assert (tmp_path / "3.pdf").read_bytes() == site.pdf(2021, 3)
    assert "has no file whose SHA-256 starts with ../x" in sitcast("archived", "../x").err
