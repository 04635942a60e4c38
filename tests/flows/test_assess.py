import tarfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
READINGS, SCORED = EXAMPLES / "simulated-readings.csv", EXAMPLES / "simulated-scores.csv"


def unlabelled(source, rows, target):
    pd.read_csv(source)[rows].drop(columns="simulated").to_csv(target, index=False)
    return target


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr("models.nn.elman.EPOCHS", 10)


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else content.to_csv(index=False))
        return tmp_path / name

    return save


def five_columns(days):
    values = np.random.default_rng(0).normal([40, 0.4, 300, 20, 12], [6, 0.05, 40, 1, 2], (days, 5)).round(2)
    rows = pd.DataFrame(
        values, columns=["alarms", "bandwidth_use", "inbound_traffic", "open_ports", "vulnerabilities"]
    )
    return rows.assign(time=pd.date_range("2025-01-01 14:30", periods=days).strftime("%Y-%m-%dT%H:%M+08:00"))


def test_from_the_example_to_ones_own_readings(sitcast, home, query, tmp_path):
    out = tmp_path / "out.csv"
    first = unlabelled(READINGS, slice(22), tmp_path / "first.csv")
    later = unlabelled(READINGS, slice(20, 25), tmp_path / "later.csv")
    scores = unlabelled(SCORED, slice(40), tmp_path / "scores.csv")

    example = sitcast("assess", READINGS, "--scores", SCORED, "--out", out)
    assert example.code == 0 and "SIMULATED" in example.out and "same as last time" in example.out
    assert pd.read_csv(out).simulated.all()
    assert query(home, "SELECT time, simulated FROM latest_assessment") == [("2025-08-08 00:00:00", True)]

    assert "were removed" in sitcast("assess", first, "--scores", scores, "--out", out).out
    earlier = pd.read_csv(out)
    assert earlier.next_level.notna().tolist() == [False] * 19 + [True] * 3

    assert "trained earlier" in sitcast("assess", later, "--out", out).out
    rows = pd.read_csv(out)
    assert rows.next_level.notna().all() and "simulated" not in rows
    pd.testing.assert_frame_equal(
        rows[:2].drop(columns="note"), earlier[20:].drop(columns="note").reset_index(drop=True)
    )

    assert "not stored" in sitcast("assess", READINGS).out
    assert query(home, "SELECT count(*), bool_or(simulated) FROM assessments") == [(25, False)]
    assert query(home, "SELECT level FROM latest_assessment") == [(rows.level.iloc[-1],)]
    assert query(
        home, "SELECT count(*), min(cases) FROM assessment_accuracy WHERE target = 'next_level'"
    ) == [(4, 5)]
    assert "Our own network" in home.report.read_text(encoding="utf-8")
    assert "would overwrite" in sitcast("assess", later, "--out", later).err


def test_five_columns_are_graded_at_once_and_an_empty_cell_hides_no_danger(sitcast, home, query, save):
    rows = five_columns(13)
    calm = sitcast("assess", save("calm.csv", rows[:12]))
    for words in ("Level: mild", "come from a rule", "not taken for safe: stability, disaster_tolerance"):
        assert words in calm.out
    rows.loc[12, ["alarms", "bandwidth_use"]] = 900, np.nan
    assert "Driven by: alarms." in sitcast("assess", save("bad.csv", rows[12:])).out
    latest = "SELECT time, level, drivers, missing_readings, threat_by FROM latest_assessment"
    assert query(home, latest) == [
        ("2025-01-13 14:30:00+08:00", "moderate", "alarms", "bandwidth_use", "rule")
    ]
    refused = sitcast("assess", save("typo.csv", "time,alarms\n2062-01-14,40\n"))
    assert (refused.code, "in the future" in refused.err) == (1, True)
    sitcast("assess", save("scanner.csv", "time,open_ports\n2025-01-13T06:30Z,21\n"))
    assert query(home, "SELECT alarms, open_ports FROM assessments ORDER BY time")[-1] == (900, 21)


def test_limits_grade_a_first_reading_and_are_kept(sitcast, home, query, save):
    assert "No level yet" in sitcast("assess", save("first.csv", "time,alarms\n1,40\n")).out
    assert "Level: mild" in sitcast("assess", "--limits", save("limits.toml", "alarms = [200, 500]")).out
    again = sitcast("assess", save("again.csv", "time,alarms\n1,700\n"))
    assert "starts its numbers again" in again.out and "Level: high" in again.out
    sitcast("assess", save("again.csv", "time,alarms\n1,700\n"))
    assert query(home, "SELECT numbering, alarms FROM assessments ORDER BY ALL") == [(1, 40), (2, 700)]
    assert query(home, "SELECT level FROM latest_assessment") == [("high",)]
    assert query(home, "SELECT count(*) FROM deliveries") == [(3,)]


def test_the_starter_is_scored_bit_by_bit_until_a_bpnn_takes_over(sitcast, home, query, save):
    readings, starter = save("readings.csv", five_columns(50)), home.folder / "to-score.csv"
    sitcast("assess", readings)

    def score(rows):
        frame = pd.read_csv(starter)
        frame.loc[: rows - 1, "threat"] = ((frame.alarms - 20) / 40).clip(0, 1).round(2)
        frame.loc[: rows - 1, "vulnerability"] = 0.5
        frame.to_csv(starter, index=False)

    assert pd.read_csv(starter).threat.isna().tolist() == [True] * 30
    score(10)
    begun = starter.read_bytes()
    assert "so it was left" in sitcast("assess", readings).out and starter.read_bytes() == begun
    assert "at least 20 scored rows" in sitcast("assess", "--scores", starter).out
    assert pd.read_csv(starter).threat.notna().tolist() == [True] * 10 + [False] * 30
    assert not pd.read_csv(starter).time.duplicated().any()
    score(40)
    said = sitcast("assess", "--scores", starter).out
    assert "threat: the BPNN takes over" in said and "vulnerability: the rule still grades it" in said
    assert query(home, "SELECT threat_by, vulnerability_by FROM latest_assessment") == [("bpnn", "rule")]


@pytest.fixture
def old_home(home):
    """Format 1, with its readings made real and one of them dated 2062."""
    with tarfile.open(Path(__file__).parents[1] / "data/home-format-1.tar.xz") as archive:
        archive.extractall(home.folder, filter="tar")
    with duckdb.connect(home.store.private) as connection:
        connection.execute(
            "UPDATE assessments SET simulated = false; UPDATE network_scores SET simulated = false"
        )
        connection.execute(
            "UPDATE assessments SET time = '2062-08-08', file = 'typo.csv' WHERE time = '2025-08-08'"
        )
    return home


def test_an_old_home_with_a_reading_from_the_future_is_mended(sitcast, old_home, query, save):
    with old_home.store.reading() as database:
        latest = database.row("FROM latest_assessment")
    assert (latest["time"], latest["threat_by"], latest["next_level_tested"]) == (
        "2025-08-07 00:00:00",
        "bpnn",
        100,
    )
    result = sitcast("assess", save("new.csv", "time,alarms\n2025-08-09,40\n"))
    assert "Held back: 1 stored reading" in result.out
    assert query(old_home, "SELECT count(*), count(topology), max(time)::VARCHAR FROM assessments") == [
        (120, 119, "2025-08-09 00:00:00")
    ]


def test_an_old_homes_readings_and_scores_can_be_undone(sitcast, old_home, query):
    assert "typo.csv" in sitcast("imports").out
    assert sitcast("undo").code == 0
    assert query(old_home, "SELECT count(*), count(DISTINCT file) FROM assessments") == [(119, 1)]
    assert sitcast("undo", 1).code == 0
    assert query(
        old_home, "SELECT threat_by, (SELECT count(*) FROM network_scores) FROM latest_assessment"
    ) == [("rule", 0)]


def test_an_undo_leaves_all_as_if_the_file_had_never_come(sitcast, home, query, save):
    def state():
        return [
            query(home, f"FROM {name} ORDER BY ALL")
            for name in ("assessments", "network_scores", "latest_assessment")
        ]

    rows = five_columns(10)
    sitcast("assess", save("good.csv", rows[:8]))
    before, wrong = state(), save("wrong.csv", rows[5:].assign(alarms=900))
    result = sitcast(
        "assess",
        wrong,
        "--scores",
        save("scores.csv", rows.assign(threat=0.9)),
        "--limits",
        save("limits.toml", "alarms = 1"),
    )
    assert "replaced by new ones for the same time: 3" in result.out and state() != before
    assert "Our own network at 2025-01-08 14:30:00+08:00: mild" in sitcast("undo").out
    assert state() == before
    assert sitcast("undo").code == 0
    assert state() == [[], [], []]


def test_the_scheduled_run_assesses_a_source_and_announces_a_worse_level_once(sitcast, home, query, webhook):
    (folder := home.folder / "monitoring").mkdir(parents=True)
    (home.folder / "sitcast.toml").write_text('[sources.network]\nreadings = "monitoring/*.csv"\n')
    rows = five_columns(12)
    rows[:10].to_csv(folder / "a.csv", index=False)
    assert sitcast("run").code == 0 and not webhook.received
    rows.loc[10, "alarms"] = 900
    rows[10:].to_csv(folder / "b.csv", index=False)
    (folder / "c.csv").write_text("time,alarms\n2062-01-01,1\n")
    assert sitcast("run").code == 1
    (folder / "c.csv").unlink()
    assert sitcast("run").code == 0
    texts = [
        alert["text"]
        for message in webhook.received
        for alert in message["alerts"]
        if alert["kind"] == "worse_level"
    ]
    assert (
        len(texts) == 1
        and "from mild to moderate at 2025-01-11 14:30:00+08:00" in texts[0]
        and "alarms" in texts[0]
    )
    assert query(home, "SELECT count(*) FROM deliveries") == [(2,)]
