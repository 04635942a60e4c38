"""The command line: `parse`, `doctor`, and one clear message for each mistake."""

import json
import subprocess
import sys
import zipfile
from datetime import date

import pytest

from flows.cli.demo import sample_site


def test_the_reference_reports_read_as_expected(sitcast, shared):
    for name, expected in json.loads((shared / "reports" / "expected.json").read_text()).items():
        result = sitcast("parse", shared / "reports" / name, "--json")
        if expected.get("refuse"):
            assert result.code == 1 and result.err.startswith("Error: ") and "Unexpected" not in result.err
            continue
        parsed = json.loads(result.out)
        for field in ("year", "issue", "week_start", "rating"):
            assert parsed[field] == expected[field], name
        for field in ("counts", "changes"):
            assert expected.get(field, {}).items() <= parsed[field].items(), name


def test_parse_shows_evidence_and_stores_nothing(sitcast, home, tmp_path):
    site = sample_site(date(2020, 1, 1))
    (tmp_path / "issue.pdf").write_bytes(site.pdf(2019, 20))
    shown = sitcast("parse", tmp_path / "issue.pdf").out
    assert f"defaced_sites: {site.figures(2019, 20)['defaced_sites']:,}" in shown
    assert "page 1, panel" in shown and "SIMULATED" in shown and not home.folder.exists()


def test_doctor_passes_a_good_site_and_names_the_stage_that_fails(sitcast, home):
    with sample_site(date(2013, 6, 1)) as site:
        assert sitcast("doctor", "--site", site.url).code == 0
        content = site.content
        site.content = lambda path: (
            ("text/html", b"<p>Moved</p>") if path.endswith("_.html") else content(path)
        )
        result = sitcast("doctor", "--site", site.url)
    assert result.code == 1 and "failed  detail page" in result.out
    assert "detail-page.html" in zipfile.ZipFile(home.folder / "doctor.zip").namelist()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("backfill --from 2022 --to 2013", "--from 2022 is after --to 2013"),
        ("backfill --form 2013", "No such option"),
        ("backtest --from 2021-01-03 --to 2021-02-07 --model lstn", "no model 'lstn'"),
        ("backtest --from 3/1/21 --to 2021-02-07", "does not match"),
        ("backtest --from 2021-01-03 --to 2021-02-07 --out nowhere/x.csv", "does not exist"),
        ("import absent.csv", "does not exist"),
        ("forecast", "holds no counts yet"),
        ("sql FROM", "Nothing is stored"),
        ("export", "Nothing is stored"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(sitcast, home, arguments, cause):
    result = sitcast(*arguments.split())
    assert result.code != 0 and cause in result.err and result.err.count("Error") == 1
    assert not home.folder.exists()


def test_a_home_that_cannot_be_written_is_named(sitcast_in, tmp_path):
    (tmp_path / "file").touch()
    result = sitcast_in(tmp_path / "file" / "home", "run")
    assert result.code == 1 and result.err.startswith("Error: Cannot write to the home")


def test_a_bad_setting_is_named_but_a_webhook_is_not_repeated(sitcast, monkeypatch):
    monkeypatch.setenv("SITCAST_WEBHOOK", "hooks.example/s3cr3t")
    error = sitcast("run").err
    assert "SITCAST_WEBHOOK" in error and "s3cr3t" not in error


@pytest.mark.parametrize("arguments", [["--help"], ["status"], ["sql", "FROM status"]])
def test_looking_loads_no_heavy_library(arguments, home):
    with home.store.writing():
        pass
    script = (
        "import sys; from flows.cli.app import run; run(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "--home", home.folder, *arguments], capture_output=True, text=True
    )
    assert done.stdout and not {"pandas", "numpy", "prefect", "torch", "rich"} & set(done.stderr.split())
