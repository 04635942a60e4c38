"""The sample site, and the doctor and the reader against it."""

import csv
import json
import statistics
import subprocess
import sys
import zipfile
from datetime import date, timedelta
from pathlib import Path

import pytest

from scrapers import ScrapeError
from scrapers.cncert.collect import collect
from scrapers.cncert.doctor import examine, save_bundle
from scrapers.cncert.pages import LIST_PATH
from scrapers.cncert.reader import read_report
from scrapers.sample import SampleSite
from scrapers.sample.figures import counts_of
from scrapers.sample.report import MISPRINTS
from tests.scrapers.scripted import NOW, QUICK, publish
from transforms.vocabulary import CNCERT_WEIGHTS, issues_in, week_start_of

ISSUES = [
    (year, n, week_start_of(year, n)) for year in range(2013, 2028) for n in range(1, issues_in(year) + 1)
]


@pytest.fixture
def site():
    with SampleSite(ISSUES, until=date(2020, 3, 1)) as site:
        yield site


def printed(reading, kind):
    return {(fact.indicator, fact.value) for fact in reading.facts if fact.kind == kind}


@pytest.mark.parametrize(
    ("year", "counted", "changed"),
    [(2013, 5, 5), (2020, 5, 5), (2022, 5, 5), (2023, 4, 4), (2024, 3, 3), (2025, 0, 3), (2027, 0, 3)],
)
def test_each_era_reads_back_as_its_true_figures(site, year, counted, changed):
    for issue in range(2, 53, 10):
        reading = read_report(site.pdf(year, issue))
        now, before = site.figures(year, issue), site.figures(year, issue - 1)
        assert (reading.year, reading.issue, reading.period_start) == (
            year,
            issue,
            week_start_of(year, issue),
        )
        assert reading.simulated and reading.rating
        assert printed(reading, "count") <= set(now.items())
        assert (
            sum(fact.indicator in CNCERT_WEIGHTS and fact.kind == "count" for fact in reading.facts)
            == 2 * counted
        )
        assert sum(name in CNCERT_WEIGHTS for name, _ in printed(reading, "change")) == changed
        for name, change in printed(reading, "change"):
            assert change == pytest.approx(100 * (now[name] / max(before[name], 1) - 1), abs=0.051)


def test_the_misprints_contradict_their_prose(site):
    for issue, indicator in MISPRINTS.items():
        assert sum(name == indicator for name, _ in printed(read_report(site.pdf(*issue)), "count")) == 2


def test_figures_are_at_the_published_scale():
    with (Path(__file__).parents[1] / "data" / "cncert_published_figures.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for name in CNCERT_WEIGHTS:
        ratios = [
            counts_of(date.fromisoformat(row["week_start"]))[name] / int(row[name])
            for row in rows
            if row[name]
        ]
        assert 0.7 < statistics.median(ratios) < 1.4


def test_another_process_makes_the_same_bytes(site):
    code = (
        "import sys; from datetime import date; from scrapers.sample import SampleSite;"
        "sys.stdout.buffer.write(SampleSite([(2016, 12, date(2016, 3, 14))], date.max).pdf(2016, 12))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == site.pdf(
        2016, 12
    )


def test_issues_appear_days_after_their_week(site):
    days = [site.published_on(year, issue) for year, issue, _ in ISSUES]
    delays = [(day - start).days - 6 for day, (_, _, start) in zip(days, ISSUES, strict=True)]
    assert (min(delays), statistics.median(delays), max(delays)) == (3, 5, 13)
    assert len(set(days)) < len(days)


def test_time_passes_with_an_outage_a_late_issue_and_a_revision(site, archive):
    def run():
        collected = collect(
            site.url, archive, NOW, first_year=2020, settings=QUICK, check_origin=origins.append
        )
        return [row.issue for row in collected.downloaded]

    origins = []
    site.publish_late(2020, 7, on=date(2020, 3, 2))
    site.until = site.published_on(2020, 8)
    assert sorted(run()) == [1, 2, 3, 4, 5, 6, 8]
    site.outage = True
    with pytest.raises(ScrapeError, match="503"):
        run()
    site.outage, site.until = False, date(2020, 3, 1) + timedelta(days=1)
    site.revise(2020, 6, "phishing_pages", 4321)
    assert run() == [6, 7]
    assert ("phishing_pages", 4321) in printed(
        read_report(archive.read(archive.reports()[-2].sha256)), "count"
    )
    assert origins == [True, True]


def test_a_port_in_use_is_named(site):
    with (
        pytest.raises(ScrapeError, match="in use"),
        SampleSite([], date.max, int(site.url.rpartition(":")[2])),
    ):
        pass


def test_the_doctor_passes_the_sample_site(site):
    stages = examine(site.url, QUICK)
    assert [stage.outcome for stage in stages] == ["ok"] * 4
    assert stages[-1].message == f"Counts: {', '.join(CNCERT_WEIGHTS)}"


@pytest.mark.parametrize(("other", "outcome"), [("收录安全漏洞9个。", "ok"), ("", "failed")])
def test_the_doctor_shows_the_sentence_of_a_label_that_was_not_read(server, other, outcome):
    page = f"<h2>网络安全信息与动态周报-2020年第1期</h2><p>境内被篡改网站数量定格在413个。{other}</p>"
    server.routes["/d/1.html"] = page + "<p>本周共处理网络安全事件7起。</p>"
    publish(server, [1])
    reading = examine(server.url, QUICK)[-1]
    assert reading.outcome == outcome
    assert reading.message.endswith("not read: defaced_sites, on page 1: 境内被篡改网站数量定格在413个。")


@pytest.mark.parametrize(
    ("broken", "stage"), [(LIST_PATH, 0), ("/d/2.html", 1), ("/f/2.pdf", 2), ("/unused", 3)]
)
def test_the_doctor_names_the_stage_and_bundles_its_page(server, tmp_path, broken, stage):
    publish(server, [1, 2])
    server.routes[broken] = "<p>redesigned</p>"
    stages = examine(server.url, QUICK)
    assert [found.outcome for found in stages] == ["ok"] * stage + ["failed"] + ["skipped"] * (3 - stage)
    with zipfile.ZipFile(save_bundle(stages, tmp_path / "bundle.zip")) as bundle:
        contents = {name: bundle.read(name) for name in bundle.namelist()}
    assert json.loads(contents["summary.json"])["stages"][stage]["outcome"] == "failed"
    assert (b"<p>redesigned</p>" in contents.values()) == (stage < 3)
    assert not any(
        str(place).encode() in data for place in (tmp_path, Path.cwd()) for data in contents.values()
    )
