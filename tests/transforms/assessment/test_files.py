from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

from transforms import InputError
from transforms.assessment import readings as files
from transforms.assessment.groups import SCORES
from transforms.assessment.inventory import read_inventory
from transforms.assessment.limits import read_limits

EXAMPLES = Path(__file__).parents[3] / "examples"
NOW = datetime(2026, 1, 5, 10)
HOSTS = """Host,Importance,OS,Segment,CVSS,Count
a,confidential,Windows 10,one,9.0; 5.0,
A,Confidential,windows10,one,2.0,3
b,ordinary,Ubuntu 16.04,one,,
c,important,Windows XP,one,10,
c,important,Windows XP,two,,
"""


def read_readings(path, inventory=None):
    return files.read_readings(path, NOW, inventory)


def read_scored(path):
    return files.read_scored(path, NOW)


@pytest.fixture
def scored():
    return pd.read_csv(EXAMPLES / "simulated-scores.csv", nrows=25).astype(object)


@pytest.fixture
def save(tmp_path):
    def save(content, name="file.csv"):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def test_the_inventory_follows_the_papers_formulas(save):
    level = (1.0 * (9 + 5 + 3 * 2) + 0.7 * 10) / (1.0 + 0.4 + 0.7) / 6
    assert read_inventory(save(HOSTS)).states.iloc[0].tolist() == pytest.approx([level, 0.5 + 1.0, 4 + 5 + 1])


@pytest.mark.parametrize(("hosts", "score"), [(2, 1.0), (3, 0.5), (4, 0.5), (5, 0.1)])
def test_a_segment_scores_less_as_it_grows(save, hosts, score):
    rows = "".join(f"pc{number},ordinary,Windows 11,lan,\n" for number in range(hosts))
    states = read_inventory(save("host,importance,os,segment,cvss\n" + rows)).states
    assert states.iloc[0].tolist() == [0, score, 6 * hosts]


def test_operating_system_scores_are_a_setting(save):
    hosts = save("host,importance,os,segment,cvss\na,ordinary,Plan 9,lan,\n")
    with pytest.raises(InputError, match=r"'Plan 9'.*--os-scores"):
        read_inventory(hosts)
    assert (
        read_inventory(hosts, save('[scores]\n"plan 9" = 3', "os.toml")).states.operating_system.item() == 3
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",10,", ",11,", "line 5.* CVSS"),
        (",10,", ",High,", "line 5.* CVSS"),
        ("ordinary", "so-so", "line 4.* not confidential"),
        ("windows10", "Windows 7", "line 3.* same host"),
    ],
)
def test_a_bad_inventory_is_named(save, old, new, message):
    with pytest.raises(InputError, match=message):
        read_inventory(save(HOSTS.replace(old, new)))


def test_a_dated_inventory_fills_only_empty_cells_from_its_time_on(save, scored):
    states = "2025-01-02,a,ordinary,Windows 7,lan,\n2025-01-04,a,ordinary,Windows 10,lan,\n"
    inventory = read_inventory(save("time,host,importance,os,segment,cvss\n" + states, "hosts.csv"))
    readings = read_readings(save(scored[:4].drop(columns="operating_system")), inventory)
    assert readings.rows.operating_system.fillna(-1).tolist() == [-1, 2, 2, 4]
    assert readings.rows.topology.tolist() == scored.topology[:4].tolist()
    assert readings.derived == ("operating_system",)


def test_any_of_the_readings_will_do_and_other_columns_are_named(save, scored):
    file = read_readings(save(scored[["time", "alarms", "open_ports"]].rename(columns={"alarms": "alarmz"})))
    assert (file.columns, file.ignored) == (("open_ports",), ("alarmz",))
    with pytest.raises(InputError, match=r"no reading.*not recognised: alarmz"):
        read_readings(save(scored[["time", "alarms"]].rename(columns={"alarms": "alarmz"})))
    with pytest.raises(InputError, match="no score yet"):
        read_scored(save(scored.drop(columns=SCORES)))


def test_a_reading_from_the_future_is_refused_but_an_empty_row_is_not(save):
    with pytest.raises(InputError, match=r"line 3: '2062-01-05'.* in the future"):
        read_readings(save("time,alarms\n2026-01-04,3\n2062-01-05,4\n"))
    assert len(read_readings(save("time,alarms\n2026-01-05 23:00,3\n2026-02-01,\n")).rows) == 2


def test_a_time_keeps_its_zone(save):
    text = "time,alarms\n2026-01-01 14:30+08:00,1\n2026-01-02T01:00:00Z,1\n"
    text += "2026-01-03 09:00-03:30,1\n2026-01-04,1\n"
    assert files.times_as_text(read_readings(save(text)).rows).tolist() == [
        "2026-01-01 14:30:00+08:00",
        "2026-01-02 01:00:00+00:00",
        "2026-01-03 09:00:00-03:30",
        "2026-01-04 00:00:00",
    ]


def test_limits_are_a_pair_or_one_number_on_the_readings_dangerous_side(save):
    limits = read_limits(save("Alerts = 500\nlive_critical_devices = 10\ntotal_traffic = [50, 5]", "a.toml"))
    assert limits == {"alarms": (400, 500), "live_critical_devices": (12, 10), "total_traffic": (50, 5)}
    for text, cause in (
        ("alarmz = 1", "no reading"),
        ("alarms = [1, 1]", "differ"),
        ("alarms = nan", "number"),
    ):
        with pytest.raises(InputError, match=cause):
            read_limits(save(text, "a.toml"))


def test_a_bad_score_is_named(save, scored):
    scored.loc[3, "threat"] = 78
    with pytest.raises(InputError, match="line 5: '78' under 'threat' is not a score from 0 to 1"):
        read_scored(save(scored))


def test_two_readings_for_one_time_are_refused(save, scored):
    with pytest.raises(InputError, match=r"line 3.* earlier row"):
        read_readings(save(scored.assign(time="2025-01-01")))


def test_times_may_be_numbers_or_have_offsets_and_percentages_are_shares(save, scored):
    two = scored[:2].assign(bandwidth_use=["45%", "0.5"])
    rows = read_readings(save(two.assign(time=[2, 10]))).rows
    assert (rows.number.tolist(), rows.bandwidth_use.tolist()) == ([2, 10], [0.45, 0.5])
    for times in (["2025-01-01T08:00+08:00", "2025-01-01 09:00 UTC+8"], [1735689600, 1735693200000]):
        assert read_readings(save(two.assign(time=times))).rows.time.dt.hour.tolist() == [0, 1]


def test_the_examples_say_that_they_are_simulated(save, scored):
    assert read_scored(EXAMPLES / "simulated-scores.csv").simulated
    assert read_readings(EXAMPLES / "simulated-readings.csv").simulated
    assert not read_scored(save(scored.assign(simulated=False))).simulated
    hosts = read_inventory(EXAMPLES / "simulated-inventory.csv")
    assert read_readings(save(scored.drop(columns=["simulated", "topology"])), hosts).simulated
