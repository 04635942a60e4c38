from pathlib import Path

import pandas as pd
import pytest

from flows.stages.assess.scoring import constant_columns, grade_confusion, kept_networks, notes_on
from transforms.assessment.groups import SCORES
from transforms.assessment.readings import read_scored

EXAMPLES = Path(__file__).parents[2] / "examples"
READINGS, SCORED = EXAMPLES / "simulated-readings.csv", EXAMPLES / "simulated-scores.csv"


def unlabelled(source, rows, target):
    pd.read_csv(source)[rows].drop(columns="simulated").to_csv(target, index=False)
    return target


@pytest.fixture
def scored():
    return read_scored(SCORED).rows[:30].reset_index(drop=True)


def test_from_the_example_to_ones_own_readings(sitcast, home, query, tmp_path):
    out = tmp_path / "out.csv"
    first = unlabelled(READINGS, slice(22), tmp_path / "first.csv")
    later = unlabelled(READINGS, slice(20, 25), tmp_path / "later.csv")
    scores = unlabelled(SCORED, slice(40), tmp_path / "scores.csv")
    assert "--scores" in sitcast("assess", first).err

    example = sitcast("assess", READINGS, "--scores", SCORED, "--out", out)
    assert example.code == 0 and "SIMULATED" in example.out and "same as last time" in example.out
    assert pd.read_csv(out).simulated.all()
    assert query(home, "SELECT time, simulated FROM latest_assessment") == [("2025-08-08 00:00:00", True)]
    assert "trained on SIMULATED scores" in sitcast("assess", first).err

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


def test_damaged_networks_are_named_and_trained_again(scored, tmp_path):
    networks, _ = kept_networks(scored, tmp_path)
    assert kept_networks(scored, tmp_path)[1] is None
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-8] + b"12345678")
    again, message = kept_networks(scored, tmp_path)
    assert f"{file} was damaged" in message
    assert (again["threat/parameters"] == networks["threat/parameters"]).all()


def test_the_grades_are_tested_on_rows_that_were_not_learnt_from(scored, tmp_path):
    scored.loc[21:, SCORES] = 0.99  # no earlier row hints at these
    record = grade_confusion(kept_networks(scored, tmp_path)[0], scored)
    threat = record[(record.target == "threat") & (record.model == "bpnn")]
    assert threat.cases.sum() == 9 and threat.cases[threat.predicted != "high"].sum() > 0


def test_missing_distant_and_constant_readings_are_named(scored):
    rows = scored[:3].copy()
    rows.loc[1, "alarms"], rows.loc[[1, 2], "open_ports"] = float("nan"), 1e6
    assert notes_on(rows, scored).fillna("").tolist() == [
        "",
        "missing: alarms; beyond the trained range: open_ports",
        "beyond the trained range: open_ports",
    ]
    assert constant_columns(scored.assign(bandwidth=1000)) == ["bandwidth"]
