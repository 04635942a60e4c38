"""Alerts as users meet them: through `import`, `forecast`, `undo` and `run`."""

import json
import os
from datetime import date, timedelta
from itertools import count

import httpx
import numpy as np
import pytest

from flows.alerts.wording import surprises_text
from flows.cli.demo import sample_site
from tests.flows.alerts.receivers import SECRET, TOKEN, mail_receiver, web_receiver
from warehouse.language import Words

FIRST, WEEKS = date(2024, 1, 1), 60
NAMES = ("phishing", "malware", "scans")


def monday(week):
    return FIRST + timedelta(weeks=week)


def table(weeks, changes=None):
    """Steady series. `changes` has other counts, by week and series."""
    counts = np.random.default_rng(1).poisson(200, (200, len(NAMES)))
    for (week, name), value in (changes or {}).items():
        counts[week, NAMES.index(name)] = value
    rows = [",".join(map(str, [monday(week), *counts[week]])) for week in weeks]
    return "\n".join([f"week,{','.join(NAMES)}", *rows])


@pytest.fixture
def hook(monkeypatch):
    with web_receiver("json") as receiver:
        monkeypatch.setenv("SITCAST_WEBHOOK", receiver.address)
        yield receiver


@pytest.fixture
def bring(sitcast, set_today, tmp_path):
    """Imports some weeks on the Tuesday after the last, and forecasts."""
    numbers = count()

    def import_and_forecast(weeks, changes=None):
        set_today(monday(weeks[-1] + 1) + timedelta(days=1))
        (file := tmp_path / f"export-{next(numbers)}.csv").write_text(table(weeks, changes))
        assert sitcast("import", file).code == 0
        result = sitcast("forecast")
        assert result.code == 0, result.err
        return result

    return import_and_forecast


def ids(receiver, kind="outside_band"):
    return [each["alert_id"] for body in receiver.bodies for each in body["alerts"] if each["kind"] == kind]


def test_history_is_not_news_and_a_rise_that_lasts_is_told_once(bring, hook, home, query, monkeypatch):
    monkeypatch.setenv("SITCAST_HOME_NAME", "Berlin SOC")
    home.create()
    home.settings_file.write_text('[series.phishing]\nlabel = "Phishing tickets"\n')
    bring(range(WEEKS), {(WEEKS - 3, "scans"): 2000})
    assert query(home, "FROM surprises WHERE is_unusual AND outcome = 2000") and not hook.bodies
    said = bring([WEEKS], {(WEEKS, "phishing"): 1500, (WEEKS, "malware"): 900}).out
    bring([WEEKS + 1], {(WEEKS + 1, "phishing"): 4000, (WEEKS + 1, "malware"): 900})
    [message] = hook.bodies
    assert ids(hook) == [f"outside_band:{monday(WEEKS)}:phishing"]
    assert (message["week_start"], message["simulated"]) == (str(monday(WEEKS)), False)
    [(expected,)] = query(home, "SELECT expected FROM surprises WHERE outcome = 1500")
    line = f"Phishing tickets was unusually high: 1,500 in the week of 24 Feb 2025, where {expected:.0f} ("
    assert line in said and all(part in message["text"] for part in (line, "Berlin SOC", "malware"))


def test_a_mistake_that_is_undone_is_never_sent_and_the_truth_is(bring, sitcast, hook, home, query):
    bring(range(WEEKS))
    hook.answer = 500, ""
    bring([WEEKS], {(WEEKS, "scans"): 200_000})
    hook.answer = None
    assert sitcast("undo").code == 0
    assert not hook.bodies and query(home, "SELECT DISTINCT delivery FROM alerts") == [("withdrawn",)]
    assert not query(home, "FROM surprises WHERE week_start = ?", monday(WEEKS))
    for value in (2000, 2010, 30_000):
        bring([WEEKS], {(WEEKS, "scans"): value})
    first, second = (text for text in hook.texts if "scans" in text)
    assert "2,000" in first and "30,000" in second and len(set(ids(hook))) == 2


def test_each_channel_is_offered_an_alert_until_it_takes_it(bring, sitcast, home, query, monkeypatch):
    bring(range(WEEKS))
    with web_receiver("dingtalk") as robot, mail_receiver() as mail:
        settings = {"WEBHOOK": robot.address, "WEBHOOK_SECRET": SECRET, "SMTP": mail.address, "LANG": "zh"}
        for name, value in (settings | {"MAIL_TO": "soc@example.org"}).items():
            monkeypatch.setenv(f"SITCAST_{name}", value)
        robot.answer = 200, {"errcode": 130101, "errmsg": f"send too fast: {TOKEN}"}
        refused = bring([WEEKS], {(WEEKS, "scans"): 2000})
        assert "errcode 130101" in refused.err
        assert query(home, "SELECT DISTINCT delivery, taken_by FROM alerts") == [("pending", ["mail"])]
        robot.answer = None
        sitcast("forecast"), sitcast("forecast")
    assert query(home, "SELECT DISTINCT delivery FROM alerts") == [("sent",)]
    for [text] in (robot.texts, mail.texts):
        assert "scans异常偏高" in text and f"outside_band:{monday(WEEKS)}:scans" in text
    kept = [file.read_bytes() for file in home.folder.rglob("*") if file.is_file()]
    everything = b"".join([*kept, refused.out.encode(), refused.err.encode()])
    assert not any(secret.encode() in everything for secret in (TOKEN, SECRET, "w0rd"))


def test_cncerts_series_are_named_in_chinese():
    week = {"target": "defaced_sites", "label": None, "week_start": FIRST, "is_chained": False}
    figures = {"outcome": 900, "expected": 15.2, "low_95": 5.9, "high_95": 27.1}
    text = surprises_text(Words("zh"), [week | figures | {"direction": "up", "weeks_of_evidence": 1}])
    assert "篡改" in text and text.endswith("异常偏高：2024年1月1日当周实际 900，预期 15（6 至 27）。")


def test_the_setting_moves_the_threshold(bring, sitcast, home, query, monkeypatch):
    bring(range(WEEKS))
    unusual = "SELECT count(DISTINCT week_start) FROM surprises WHERE is_unusual"
    usual = query(home, unusual)
    monkeypatch.setenv("SITCAST_FALSE_ALARMS", "5")
    sitcast("forecast")
    assert query(home, unusual) > usual


def test_an_import_that_stops_coming_is_told_once_a_spell(bring, sitcast, hook, set_today):
    bring(range(WEEKS))
    for late in (8, 9):
        set_today(monday(WEEKS + late))
        sitcast("forecast")
    assert len(ids(hook, "overdue")) == 1
    bring(range(WEEKS, WEEKS + 9))
    set_today(monday(WEEKS + 20))
    sitcast("forecast")
    assert len(ids(hook, "overdue")) == 2


def test_old_figures_have_not_fallen_silent(sitcast, home, query, tmp_path):
    (file := tmp_path / "old.csv").write_text(table(range(WEEKS)))
    sitcast("import", file), sitcast("forecast")
    assert query(home, "SELECT state FROM source_status") == [("overdue",)]
    assert not query(home, "FROM alerts WHERE kind = 'overdue'")


def test_each_source_has_its_own_spells_of_failure(sitcast, hook, home, set_today):
    set_today(monday(WEEKS) + timedelta(days=1))
    home.create()
    home.settings_file.write_text(
        "".join(f'[sources.{name}]\npath = "{name}.csv"\nrows = "weeks"\n' for name in "ab")
    )
    good = {name: table(range(WEEKS)).replace("s", name).replace("malware", f"m{name}") for name in "ab"}
    for broken in ("", "a", "a", "ab", "b", "ab"):
        for name, text in good.items():
            (home.folder / f"{name}.csv").write_text("Ann Lee,private\n" if name in broken else text)
        assert sitcast("run").code == bool(broken)
    assert [alert_id.split(":")[1] for alert_id in ids(hook, "failure")] == ["a", "b", "a"]
    assert "Ann Lee" not in json.dumps(hook.bodies)


def test_a_simulated_spike_says_so_and_its_address_reaches_no_server(sitcast, hook, set_today, prefect_api):
    with sample_site(date(2021, 1, 1), years=range(2021, 2022)) as site:
        for name in ("defaced_sites", "backdoored_sites", "phishing_pages", "new_vulnerabilities"):
            site.revise(2021, 36, name, 900_000)
        site.until = site.published_on(2021, 36)
        set_today(site.until)
        hook.answer = 500, ""
        assert "HTTP 500" in sitcast("run", "--site", site.url).err
    hook.answer = None
    sitcast("forecast"), sitcast("forecast")
    [message] = hook.bodies
    assert ids(hook, "high_index") == ["high_index:2021-08-30"] and message["simulated"]
    assert all("SIMULATED" in alert["text"] for alert in [message, *message["alerts"]])
    login = tuple(os.environ["PREFECT_API_AUTH_STRING"].split(":"))
    told = [httpx.post(f"{prefect_api}/{kind}/filter", auth=login).text for kind in ("artifacts", "logs")]
    assert "sitcast run: new_data" in told[0] and TOKEN not in "".join(told)
