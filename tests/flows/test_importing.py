import shutil
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

PUBLISHED = Path(__file__).parents[1] / "data" / "cncert_published_figures.csv"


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
    assert "Trained default" in first and "(stale)" in first and "naive" in first and "SIMULATED" not in first
    scored = query(
        home, "SELECT DISTINCT model_id, protocol FROM metrics WHERE metric = 'r2_correlation' ORDER BY 1"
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


def test_a_home_keeps_its_one_index_and_a_misspelt_one_stores_nothing(sitcast, series, home, query):
    file, _, index = series
    good = index.read_text()
    index.write_text(good.replace("beta", "betta"))
    assert "names betta" in sitcast("import", *series).err and not home.store.newest
    index.write_text(good)
    assert "no index" in sitcast("import", file).out
    assert "alpha" in sitcast("forecast").out
    assert sitcast("import", *series).code == 0
    index.write_text(good.replace("0.6", "0.9"))
    assert "other weights" in sitcast("import", *series).err
    assert query(home, "SELECT weight FROM index_weights") == [(0.6,), (0.4,)]
    assert sitcast("status").code == 0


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


def test_a_home_of_format_1_opens_whole_and_carries_on(sitcast, home, query, tables):
    from warehouse.schema import TABLES

    shutil.unpack_archive(PUBLISHED.with_name("home-format-1.tar.xz"), home.folder, filter="data")
    before = tables(home)
    assert all(
        before[name] for name in ("count_versions", "forecast_versions", "reports", "runs", "assessments")
    )
    assert sitcast("forecast").code == 0
    after = tables(home)
    for name in ("count_versions", "forecast_versions", "runs", "alerts", "assessments"):
        assert set(before[name]) <= set(after[name])
    assert after["situation"] == [pytest.approx(week) for week in before["situation"]]
    # A change to the schema that comes without a migration fails here.
    for table in TABLES.values():
        assert [column[0] for column in query(home, f"DESCRIBE {table.name}")] == list(table.comments)
    commented = "SELECT table_name, column_name FROM duckdb_columns() WHERE NOT internal ORDER BY ALL"
    with type(home)(home.folder / "new").store.writing() as new:
        assert query(home, commented) == [tuple(row.values()) for row in new.rows(commented)]
