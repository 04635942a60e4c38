import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from transforms.assessment.grading import Bpnn, grade_rows
from transforms.assessment.groups import GROUPS, READINGS
from transforms.assessment.history import numbering_of, worst_rise
from transforms.assessment.readings import ReadingsFile
from transforms.assessment.rule import Limits, judge_by_rule
from transforms.assessment.takeover import trial_of

THREAT = GROUPS[1]


def ordinary(days=60, columns=READINGS, seed=0):
    values = np.random.default_rng(seed).normal(100, 10, (days, len(columns)))
    return pd.DataFrame(values, columns=columns).reindex(columns=READINGS)


def graded(rows, limits=None, **bpnns):
    return grade_rows(rows, judge_by_rule(rows, limits or {}).dangers, bpnns)


def test_ordinary_days_read_calm_from_the_fourth():
    levels = graded(ordinary(200)).level
    assert levels[:3].isna().all()
    assert set(levels[3:]) <= {"safe", "mild"}
    assert (levels[3:] == "safe").mean() > 0.95


@pytest.mark.parametrize("columns", [READINGS, ["alarms", "total_traffic", "open_ports", "bandwidth"]])
@pytest.mark.parametrize(
    ("name", "value"), [("alarms", 400), ("bandwidth", 5), ("total_traffic", 0), ("total_traffic", 900)]
)
def test_one_reading_far_outside_the_usual_is_dangerous_and_named(columns, name, value):
    rows = ordinary(columns=columns)
    rows.loc[59, name] = value
    last = graded(rows).iloc[-1]
    assert (last.level in ("moderate", "high"), last.drivers) == (True, name)


def test_a_change_for_the_better_and_a_steady_readings_small_step_are_calm():
    rows = ordinary().assign(live_critical_devices=24.0, incident_frequency=0.0)
    rows.loc[59, ["alarms", "bandwidth", "live_critical_devices", "incident_frequency"]] = 0, 1000, 23, 1
    assert graded(rows).level[59] == "safe"


def test_a_danger_that_lasts_does_not_become_the_usual():
    rows = ordinary(columns=["alarms"])
    rows.loc[15:55, "alarms"] *= 10
    levels = graded(rows).level
    assert (set(levels[15:56]), set(levels[56:])) == ({"high"}, {"mild"})


@given(st.lists(st.floats(-1e6, 1e6) | st.just(0.0) | st.just(np.nan), min_size=1, max_size=25), st.data())
def test_no_reading_is_judged_by_a_later_one(values, data):
    rows = pd.DataFrame({"total_traffic": values}).reindex(columns=READINGS)
    cut = data.draw(st.integers(1, len(values)))
    pd.testing.assert_frame_equal(
        judge_by_rule(rows, {}).dangers[:cut], judge_by_rule(rows[:cut], {}).dangers
    )


def test_limits_grade_the_first_row_and_a_reading_on_one_is_past_it():
    rows = pd.DataFrame({"alarms": [199, 200, 500], "bandwidth": [51, 50, 10]}).reindex(columns=READINGS)
    found = graded(rows, {"alarms": Limits(200, 500), "bandwidth": Limits(50, 10)})
    assert found.threat_grade.tolist() == ["low", "medium", "high"]
    assert found.disaster_tolerance_grade.tolist() == ["high", "medium", "low"]
    assert set(found.unknown_groups) == {"stability, vulnerability"}


def test_the_rule_watches_where_a_bpnn_is_blind():
    rows = ordinary(columns=["alarms", "bandwidth_use", "inbound_traffic"])
    learnt = rows[["alarms", "bandwidth_use"]][:50].copy()

    def predict(readings):
        return (readings[:, 0] / 300).clip(0, 1) + 0 * readings[:, 1]

    rows.loc[54:59, "alarms"] = 90
    rows.loc[55, "bandwidth_use"], rows.loc[56, "inbound_traffic"] = 900, 900
    rows.loc[57, "alarms"], rows.loc[58, "alarms"] = 129, np.nan
    found = graded(rows, threat=Bpnn(learnt, learnt.alarms / 300, predict))[54:59]
    assert found.threat_by.tolist() == ["bpnn", "rule", "rule", "bpnn", "bpnn"]
    assert found.threat_grade.tolist() == ["low", "high", "high", "medium", "medium"]
    assert found.drivers.fillna("").tolist() == ["", "bandwidth_use", "inbound_traffic", "alarms", "alarms"]
    assert found.note[55].startswith("beyond the trained range: bandwidth_use")
    assert found.note[58].startswith("missing: alarms")


@pytest.mark.parametrize(
    ("bpnn", "rule", "wins"),
    [([0.1, 0.8], [0.1, 0.1], True), ([0.2, 0.6], [0.1, 0.9], False), ([0.5, 0.5], [0.9, 0.1], False)],
)
def test_a_bpnn_must_beat_the_rule_and_the_typical_score(bpnn, rule, wins):
    scores = pd.Series([0.5, 0.5, 0.1, 0.9])
    assert trial_of(THREAT, scores, pd.Series(bpnn, [2, 3]), pd.Series(rule, [2, 3])).is_won == wins


def numbered(first, alarms, numbering=1):
    rows = pd.DataFrame(
        {"number": range(first, first + len(alarms)), "alarms": alarms, "numbering": numbering}
    )
    return rows.reindex(columns=["number", "numbering", *READINGS])


@pytest.mark.parametrize(
    ("first", "alarms", "numbering"),
    [
        pytest.param(1, [1, 2, 3, 4, 5], 1, id="an earlier file again"),
        pytest.param(1, [7, 8, 9, 6], 2, id="grown"),
        pytest.param(1, [7, 8, 0], 2, id="mended"),
        pytest.param(3, [0], 2, id="one row mended"),
        pytest.param(4, [0, 0], 2, id="continued"),
        pytest.param(1, [0], 3, id="from 1 again"),
        pytest.param(1, [1, 2, 900], 3, id="from 1 again, and at first like an old file"),
    ],
)
def test_numbers_that_start_again_with_other_readings_are_a_new_run(first, alarms, numbering):
    held = pd.concat([numbered(1, [1, 2, 3, 4, 5]), numbered(1, [7, 8, 9], 2)])
    assert (
        numbering_of(ReadingsFile("a", numbered(first, alarms), ("alarms",), (), (), False), held)
        == numbering
    )


@pytest.mark.parametrize(
    ("levels", "before", "rise"),
    [
        ("safe high safe safe", (1, "safe"), (1, "safe")),
        ("high high high", (1, "high"), None),
        ("high safe general", (1, "high"), (2, "safe")),
        ("safe high", (2, "mild"), (1, "mild")),
        ("safe high safe", None, None),
        ("high", None, (0, "mild")),
    ],
)
def test_a_rise_is_news_once_even_if_it_has_passed(levels, before, rise):
    rows = numbered(1, [0] * len(levels.split())).assign(level=levels.split(), time=pd.NaT)
    newest = rows[["time", "numbering", "number"]].assign(level=before and before[1])
    assert worst_rise(rows, newest[newest.number == (before[0] if before else 0)]) == rise
