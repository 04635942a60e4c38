"""Forecasts as they are stored: live and backtest apart, and none that rests on a mistake."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

FIRST_WEEK, WEEKS = date(2024, 1, 1), 60
TODAY = FIRST_WEEK + timedelta(weeks=WEEKS)  # the Monday after the last week
OUTLOOK = "SELECT * EXCLUDE (issued_at) FROM latest_forecast"
RECORD = "SELECT * FROM track_record WHERE protocol = 'backtest'"


@pytest.fixture
def counts(tmp_path, set_today):
    """`counts(n)` is a file of the first n weeks of two series."""
    values = np.random.default_rng(0).poisson([50, 400], (WEEKS + 9, 2))
    frame = pd.DataFrame(values, pd.date_range(FIRST_WEEK, periods=len(values), freq="7D"), ["spam", "scans"])
    set_today(TODAY)

    def write(weeks=WEEKS):
        frame[:weeks].rename_axis("week_start").to_csv(path := tmp_path / f"counts-{weeks}.csv")
        return path

    return write


@pytest.fixture
def do(sitcast):
    def succeed(*arguments):
        result = sitcast(*arguments)
        assert result.code == 0, result.err
        return result.out

    return succeed


@pytest.fixture
def index(tmp_path):
    def write(spam):
        (path := tmp_path / "index.toml").write_text(f'name = "Ours"\n[weights]\nspam = {spam}\nscans = 1\n')
        return path

    return write


@pytest.mark.parametrize("backtest_first", [True, False])
def test_a_backtest_and_a_forecast_do_not_touch_each_other(do, counts, home, query, backtest_first):
    do("import", counts())
    commands = [["forecast"], ["backtest", "--from", "2025-01-05", "--to", TODAY, "--model", "naive"]]
    for command in commands[:: -1 if backtest_first else 1]:
        do(*command)
    assert query(home, "SELECT kind, count(*) FROM latest_forecast GROUP BY ALL") == [("live", 2 * 13)]
    assert query(home, "SELECT count(*) FROM forecasts WHERE kind = 'live'") == [(2 * 13 * 8,)]
    for view in ("forecasts", "forecast_totals"):
        key = "model_id, reference_date, target, horizon, output_type, output_type_id"
        assert query(home, f"SELECT count(*) - count(DISTINCT ({key})) FROM {view}") == [(0,)]


def test_totals_are_stored_scored_shown_and_written(do, counts, home, query, tmp_path):
    file = counts()
    do("import", file)
    shown = do("forecast")
    quarter = pd.read_csv(file).scans[-13:].sum()
    asked = "SELECT median, first_week_start FROM latest_totals WHERE target = 'scans' AND horizon = 13"
    assert query(home, asked) == [(pytest.approx(quarter), TODAY)] and f"{quarter:,}" in shown
    assert query(home, "SELECT DISTINCT horizon FROM totals_record WHERE weeks > 5 ORDER BY 1") == [
        (4,),
        (13,),
    ]
    written = tmp_path / "totals.csv"
    do(
        "backtest",
        file,
        "--from",
        "2024-10-06",
        "--to",
        "2024-10-06",
        "--model",
        "naive",
        "--totals",
        written,
    )
    ours = pd.read_csv(written).query("output_type == 'median'").sort_values(["target", "horizon"])
    stored = (
        "SELECT value FROM forecast_totals WHERE reference_date = '2024-10-06' AND output_type = 'median' "
    )
    assert [value for (value,) in query(home, stored + "ORDER BY target, horizon")] == pytest.approx(
        list(ours.value)
    )


def test_weeks_that_come_together_leave_no_hole_in_the_record(do, counts, home, query, set_today):
    do("import", counts()), do("forecast")
    set_today(TODAY + timedelta(weeks=3))
    do("import", counts(WEEKS + 3)), do("forecast")
    kinds = (
        "SELECT kind FROM forecast_outcomes WHERE target = 'spam' AND horizon = 1 AND target_end_date > ? "
    )
    assert query(home, kinds + "ORDER BY target_end_date", TODAY) == [
        ("live",),
        ("backtest",),
        ("backtest",),
        ("live",),
    ]


@pytest.mark.parametrize("mistake", ["import", "correction"])
def test_a_mistake_taken_back_leaves_no_forecast(do, counts, index, home, query, tmp_path, mistake):
    views = [OUTLOOK, RECORD, "FROM index_outlook", "FROM forecast_outcomes ORDER BY ALL"]
    do("import", counts(), "--index", index(1)), do("forecast")
    clean = [query(home, view) for view in views]
    wrong = tmp_path / "wrong.csv" if mistake == "import" else home.corrections
    wrong.write_text(f"week_start,indicator,value,reason\n{TODAY - timedelta(weeks=1)},spam,50000,a slip\n")
    if mistake == "import":
        do("import", wrong)
    do("forecast"), do("backtest", "--from", "2025-01-05", "--to", TODAY, "--model", "naive")
    assert query(home, OUTLOOK) != clean[0]
    wrong.unlink()
    assert "Withdrew" in do("undo" if mistake == "import" else "forecast")
    assert [query(home, view) for view in views] == clean
    assert query(home, "SELECT max(value) < 20000 FROM forecasts") == [(True,)]


def test_no_forecast_is_scored_against_other_weights(do, counts, index, home, query, set_today):
    live = "SELECT weeks FROM track_record WHERE protocol = 'live' AND target = 'sa'"
    do("import", counts(), "--index", index(1)), do("forecast")
    set_today(TODAY + timedelta(weeks=1))
    do("import", counts(WEEKS + 1), "--index", index(9))
    assert not query(home, "FROM latest_forecast WHERE target = 'sa'")
    do("forecast")
    assert query(home, "FROM latest_forecast WHERE target = 'sa'") and not query(home, live)
    do("import", counts(WEEKS + 1), "--index", index(1)), do("forecast")
    assert query(home, live) == [(1,)]
