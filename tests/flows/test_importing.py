import shutil
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from transforms.tables.keys import Reading
from warehouse import FORMAT_VERSION

PUBLISHED = Path(__file__).parents[1] / "data" / "cncert_published_figures.csv"
FORECAST = (
    "SELECT model_id, target, reference_date, horizon, median, high_95 FROM latest_forecast ORDER BY ALL"
)
SITUATION = "SELECT week_start, sa, level, official_rating FROM situation ORDER BY ALL"


@pytest.fixture
def series(tmp_path):
    """Three years of two simulated series, and an index of them."""
    weeks = [date(2019, 1, 7) + timedelta(weeks=week) for week in range(156)]
    values = np.random.default_rng(0).poisson([[40], [900]], (2, 156))
    long = pd.DataFrame(
        {"series": np.repeat(["alpha", "beta"], 156), "week_start": weeks * 2, "value": values.ravel()}
    )
    long.to_csv(tmp_path / "series.csv", index=False)
    (tmp_path / "index.toml").write_text('name = "Ours"\n[weights]\nalpha = 0.6\nbeta = 0.4\n')
    return tmp_path / "series.csv", "--index", tmp_path / "index.toml"


def test_sparse_published_figures_keep_their_gaps_and_are_too_little(sitcast, home, query, monkeypatch):
    monkeypatch.delenv("SITCAST_MODELS")
    imported = sitcast("import", PUBLISHED)
    assert imported.code == 0 and "too little to train on" in imported.out
    published = pd.read_csv(PUBLISHED).iloc[:, 1:6]
    assert query(home, "SELECT count(value), sum(value) FROM counts") == [
        (published.count().sum(), published.sum().sum())
    ]
    assert query(home, "SELECT DISTINCT reason FROM counts WHERE value IS NULL") == [("empty_cell",)]
    assert query(home, "SELECT count(sa), count(official_rating) FROM situation") == [(0, 19)]
    forecast = sitcast("forecast")
    assert forecast.code == 0 and "No forecast from default" in forecast.out
    assert query(home, "FROM forecasts WHERE model_id <> 'naive'") == []


def test_import_then_forecast_trains_once(sitcast, series, home, query, tables, monkeypatch):
    monkeypatch.setenv("SITCAST_MODELS", "default,elman")
    assert sitcast("import", *series).code == 0
    first = sitcast("forecast").out
    assert "Trained default" in first and "(past)" in first and "naive" in first and "SIMULATED" not in first
    scored = query(
        home,
        "SELECT DISTINCT model_id, protocol FROM metrics "
        "WHERE metric = 'r2_correlation' AND protocol IN ('live', 'backtest') ORDER BY 1",
    )
    assert scored == [("default", "backtest"), ("elman", "backtest"), ("naive", "backtest")]
    assert query(home, "SELECT count(*) FROM windows WHERE year = 2020 GROUP BY role ORDER BY 1") == [
        (16,),
        (36,),
    ]
    before = tables(home)
    assert "Nothing new" in sitcast("import", *series).out and "Trained" not in sitcast("forecast").out
    assert [name for name, rows in tables(home).items() if rows != before[name]] == ["runs"]


def test_a_later_file_revises_counts_but_an_empty_cell_erases_nothing(sitcast, home, query, tmp_path):
    header = "week_start,phishing_pages,defaced_sites\n"
    for name, rows in (
        ("old", "2021-01-04,10,20\n2021-01-11,11,21\n"),
        ("new", "2021-01-04,12,\n2021-01-11,11,21\n"),
    ):
        (tmp_path / f"{name}.csv").write_text(header + rows)
        assert sitcast("import", tmp_path / f"{name}.csv").code == 0
    assert query(home, "SELECT value, version, address, page FROM counts") == [
        (20, 1, "old.csv", 2),
        (12, 2, "new.csv", 2),
        (21, 1, "old.csv", 3),
        (11, 1, "old.csv", 3),
    ]
    [(sha256,)] = query(home, "SELECT sha256 FROM counts WHERE version = 2")
    assert home.table_file(sha256, "new.csv").read_bytes() == (tmp_path / "new.csv").read_bytes()


def test_an_index_can_change_and_a_misspelt_one_stores_nothing(sitcast, series, home, query):
    file, _, index = series
    good = index.read_text()
    index.write_text(good.replace("beta", "betta"))
    assert "names betta" in sitcast("import", *series).err and not home.store.newest
    index.write_text(good)
    assert "no index" in sitcast("import", file).out
    assert "alpha" in sitcast("forecast").out
    assert sitcast("import", *series).code == 0
    index.write_text(good.replace("0.6", "0.9"))
    assert "other weights" in sitcast("import", *series).out
    assert query(home, "SELECT round(weight, 2) FROM index_weights") == [(0.69,), (0.31,)]
    sitcast("undo")
    assert query(home, "SELECT weight FROM index_weights") == [(0.6,), (0.4,)]


def test_backtests_of_the_home_and_of_its_file_agree(sitcast, series, home, query, tmp_path):
    dates = "--from", "2021-06-06", "--to", "2021-10-03", "--model", "naive"
    assert sitcast("backtest", *series, *dates, "--out", tmp_path / "file.csv").code == 0
    assert not home.store.newest
    sitcast("import", *series)
    for _ in range(2):
        assert "by horizon" in sitcast("backtest", *dates, "--out", tmp_path / "home.csv").out
    assert (tmp_path / "file.csv").read_text() == (tmp_path / "home.csv").read_text()
    written = pd.read_csv(tmp_path / "home.csv")
    assert (written.reference_date.min(), written.reference_date.nunique()) == ("2021-06-06", 18)
    assert query(home, "SELECT kind, count(*) FROM forecast_versions GROUP BY 1") == [
        ("backtest", len(written))
    ]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_home_of_each_format_opens_whole_and_carries_on(sitcast, home, query, version):
    from warehouse.schema import TABLES

    shutil.unpack_archive(PUBLISHED.with_name(f"home-format-{version}.tar.xz"), home.folder, filter="data")
    kept = {
        name: f"SELECT COLUMNS({[column[0] for column in query(home, f'DESCRIBE {name}')]}) FROM {name}"
        for name in ("count_versions", "forecast_versions", "runs", "alerts", "assessments")
    }
    before, situation = {name: query(home, sql) for name, sql in kept.items()}, query(home, SITUATION)
    assert all(before[name] for name in kept.keys() - {"alerts"})
    assert sitcast("forecast").code == 0
    for name, sql in kept.items():
        assert set(map(repr, before[name])) <= set(map(repr, query(home, sql))), name
    assert query(home, SITUATION) == [pytest.approx(week) for week in situation]
    # A change to the schema that comes without a migration fails here.
    for table in TABLES.values():
        assert [column[0] for column in query(home, f"DESCRIBE {table.name}")] == list(table.comments)
    commented = "SELECT table_name, column_name FROM duckdb_columns() WHERE NOT internal ORDER BY ALL"
    with type(home)(home.folder / "new").store.writing() as new:
        assert query(home, commented) == [tuple(row.values()) for row in new.rows(commented)]


def test_a_format_1_home_that_holds_a_row_dated_2062_can_be_mended(sitcast, home, query):
    """Its second import, typo.csv, also made alpha's last week 4,400 where history.csv has 43."""
    shutil.unpack_archive(PUBLISHED.with_name("home-format-1-imports.tar.xz"), home.folder, filter="data")
    status = sitcast("status")
    assert status.code == 3 and "to the week of 2025-02-17" in status.out
    assert "typo.csv" in sitcast("imports").out
    last = "SELECT week_start, value, address FROM counts WHERE indicator = 'alpha' ORDER BY 1 DESC LIMIT 1"
    assert "Held back from typo.csv: the week of 2062-02-27" in sitcast("forecast").out
    assert query(home, last) == [(date(2025, 2, 17), 4400, "typo.csv")]
    assert "4,400 -> 43" in sitcast("undo").out
    assert query(home, last) == [(date(2025, 2, 17), 43, "history.csv")]
    assert query(home, "SELECT count(*), max(index_name) FROM counts, home") == [(120, "Ours")]
    assert query(home, "SELECT DISTINCT reference_date FROM latest_forecast") == [(date(2025, 2, 23),)]


def test_a_trial_an_import_and_its_undo_show_old_beside_new(sitcast, series, home, query, tables, tmp_path):
    assert "would add 312 counts" in sitcast("import", *series, "--dry-run").out and not home.folder.exists()
    sitcast("import", *series)
    sitcast("forecast")
    headlines = "SELECT week_start, indicator, value, sha256 FROM counts", "FROM situation", FORECAST
    before, stored, files = (
        [query(home, each) for each in headlines],
        tables(home),
        set(home.folder.rglob("*")),
    )
    [(old,)] = query(home, "SELECT value FROM counts WHERE indicator = 'alpha' AND week_start = '2021-12-27'")
    (wrong := tmp_path / "wrong.csv").write_text(
        "week_start,alpha,gamma\n2021-12-27,40000,1\n2022-01-03,41,2\n"
    )
    change = f"alpha, week of 2021-12-27: {old:.0f} -> 40,000"
    trial = sitcast("import", wrong, "--dry-run").out
    assert change in trial and "usual size" in trial
    assert tables(home) == stored and set(home.folder.rglob("*")) == files
    imported = sitcast("import", wrong).out
    assert change in imported and "By year" not in imported
    assert "Nothing new" not in sitcast("forecast").out
    assert f"40,000 -> {old:.0f}" in sitcast("undo", 2).out
    assert [query(home, each) for each in headlines] == before
    assert "undone" in sitcast("imports").out
    assert "was taken back" in sitcast("undo", 2).err and "number 7" in sitcast("undo", 7).err
    assert sitcast("undo").code == 0 and sitcast("status").code == 4
    assert "no import to take back" in sitcast("undo").err


def test_undoing_an_import_brings_back_the_one_that_it_superseded(sitcast, home, query, tmp_path):
    for number, value in enumerate([5, 6, 7], 1):
        (file := tmp_path / f"{number}.csv").write_text(
            f"week_start,alpha\n2021-01-04,1\n2021-01-11,{value}\n"
        )
        sitcast("import", file)
    counts = "SELECT value, address FROM counts ORDER BY week_start"
    assert query(home, counts) == [(1, "1.csv"), (7, "3.csv")]
    sitcast("undo", 1)
    assert query(home, counts) == [(1, "3.csv"), (7, "3.csv")]
    sitcast("undo")
    assert query(home, counts) == [(1, "2.csv"), (6, "2.csv")]


def test_a_week_that_has_not_ended_is_held_back_until_it_is_imported_again(
    sitcast, home, query, tmp_path, set_today
):
    (file := tmp_path / "weeks.csv").write_text("week_start,alpha\n2021-01-04,10\n2021-01-11,3\n")
    set_today(date(2020, 12, 1))
    assert "in the future" in sitcast("import", file).err and not home.folder.exists()
    set_today(date(2021, 1, 13))
    assert "Held back from weeks.csv: the week of 2021-01-11" in sitcast("import", file).out
    set_today(date(2021, 1, 18))
    sitcast("forecast")
    assert query(home, "SELECT value FROM counts") == [(10,)]
    sitcast("import", file)
    assert query(home, "SELECT value FROM counts ORDER BY week_start") == [(10,), (3,)]


def test_a_home_of_imports_runs_without_a_site_and_has_its_own_freshness(
    sitcast, series, home, query, set_today
):
    set_today(date(2022, 1, 4))
    sitcast("import", *series)
    result = sitcast("run")  # SITCAST_SITE is a closed port
    assert result.code == 0 and "no site was contacted" in result.out and sitcast("status").code == 0
    assert query(home, "SELECT DISTINCT kind FROM latest_forecast") == [("live",)]
    home.corrections.write_text("week,indicator,count,reason\n2021-07-21,alfa,77,erratum\n")
    assert sitcast("forecast").code == sitcast("status").code == 1
    home.corrections.unlink()
    assert sitcast("forecast").code == sitcast("status").code == 0
    set_today(date(2022, 2, 1))
    assert "series.csv is overdue" in sitcast("run").out and sitcast("status").code == 3
    assert query(home, "SELECT count(*) FROM alerts WHERE kind = 'overdue'") == [(1,)]


def test_events_are_imported_with_the_keys_of_a_source(sitcast, home, query, tmp_path):
    rows = [
        "1,2021-01-04 01:00,Open",
        "1,2021-01-04 01:00,Open",
        "2,2021-01-10 20:00,Closed",
        "3,2021-01-12,Spam",
    ]
    (file := tmp_path / "Desk 2021.csv").write_text("\n".join(["No,Created,State", *rows, ""]))
    keys = "--rows events --name desk --id No --times-in UTC --timezone Asia/Shanghai --through 2021-01-17"
    result = sitcast("import", file, *keys.split(), "--where", "State=Open", "--where", "State=Closed")
    assert result.code == 0, result.err
    assert query(home, "SELECT indicator, value, matched_text FROM counts") == [("desk", 1, "1 row")] * 2
    assert "Did you mean events?" in sitcast("import", file, "--rows", "event").err
    options = {word.removeprefix("--").replace("-", "_") for word in sitcast("import", "--help").out.split()}
    assert Reading.model_fields.keys() - options == {"rolling", "may_lose"}  # they need an earlier file


def test_the_saved_abuse_ch_file_imports_as_events(sitcast, home, query, shared):
    file = shared / "feeds" / "sslbl-saved-by-excel.csv"
    assert sitcast("import", file, "--rows", "events", "--name", "sslbl").code == 0
    assert query(home, "SELECT count(value) > 480, sum(value) > 5000 FROM counts") == [(True, True)]
