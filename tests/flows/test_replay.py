"""Troubled weekly runs end where one clean backfill does. `--replay-weeks 52` replays a year."""

import random
import signal
import subprocess
import sys
from datetime import date, timedelta

from flows.cli.demo import sample_site
from flows.runtime.home import Home
from transforms.vocabulary import issue_of

FIRST_FRIDAY = date(2021, 12, 10)

# A real kill, just before the run's nth rename: every step that makes something durable is one.
KILLED_RUN = """
import datetime, itertools, os, sys
from flows.cli import app as cli
from flows.runtime import clock

day, fatal, home, site = sys.argv[1:]
clock.now = lambda: datetime.datetime.fromisoformat(day + " 09:00")
renames = itertools.count(1)

def die(event, arguments):
    if event == "os.rename" and str(arguments[0]).startswith(home) and next(renames) == int(fatal):
        os.kill(os.getpid(), 9)

sys.addaudithook(die)
cli.run(["run", "--home", home, "--site", site])
"""
OPEN_READER = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"


def test_a_troubled_year_ends_like_a_clean_backfill(
    request, monkeypatch, sitcast, sitcast_in, home, query, webhook, set_today, tmp_path
):
    monkeypatch.setenv("SITCAST_MODELS", "default")
    weeks, chance = request.config.getoption("--replay-weeks"), random.Random(0)
    fridays = [FIRST_FRIDAY + timedelta(weeks=week) for week in range(weeks)]
    with sample_site(FIRST_FRIDAY - timedelta(weeks=1), years=range(2020, 2024)) as site:
        set_today(site.until)
        assert sitcast("backfill", "--site", site.url, "--to", 2023).code == 0
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", OPEN_READER, home.store.published], **pipes) as reader:
            reader.stdout.readline()
            for week, friday in enumerate(fridays):
                trouble = week % 8 if week < weeks - 3 else None
                site.until, site.outage = friday, trouble == 2
                set_today(friday)
                if trouble == 0:  # out after the next two, and on one day with a third
                    site.publish_late(*issue_of(friday - timedelta(weeks=1)), friday + timedelta(days=20))
                if trouble == 3:
                    site.revise(*issue_of(friday - timedelta(weeks=3)), "phishing_pages", 40_000 + week)
                if trouble in (1, 4):
                    arguments = [friday, chance.randint(1, 16), home.folder, site.url]
                    killed = subprocess.run(
                        [sys.executable, "-c", KILLED_RUN, *map(str, arguments)], timeout=300
                    )
                    assert killed.returncode in (0, -signal.SIGKILL)
                    assert query(home, "SELECT count(*) > 0 FROM counts") == [(True,)]
                if trouble == 4:
                    for checkpoint in home.checkpoints.rglob("*.safetensors"):
                        checkpoint.write_bytes(checkpoint.read_bytes()[:-9])
                result = sitcast("run", "--site", site.url)
                assert result.code == site.outage, result.err
        clean = Home(tmp_path / "clean")
        assert (
            sitcast_in(clean.folder, "backfill", "--site", site.url, "--to", 2023, "--no-forecast").code == 0
        )

    for relation in (
        "SELECT * EXCLUDE (version, recorded_at, run_id) FROM counts",
        "FROM situation",
        "FROM contributions",
    ):
        assert query(home, f"{relation} ORDER BY ALL") == query(clean, f"{relation} ORDER BY ALL")
    key = "model_id, reference_date, target, horizon, output_type, output_type_id"
    assert query(home, f"SELECT {key} FROM forecasts GROUP BY ALL HAVING count(*) > 1") == []
    assert query(home, "SELECT count(*) > 0 FROM metrics WHERE protocol = 'live'") == [(True,)]
    assert query(home, "SELECT count(*) > 0 FROM runs WHERE message LIKE '%killed%'") == [(True,)]
    assert query(home, "SELECT count(*) > 0 FROM counts WHERE version > 1") == [(True,)]
    announced = [alert for message in webhook.received for alert in message["alerts"]]
    sent = query(home, "SELECT alert_id FROM alerts WHERE delivery = 'sent'")
    assert {alert["alert_id"] for alert in announced} >= {alert_id for (alert_id,) in sent}
    assert "failure" in {alert["kind"] for alert in announced}
    assert query(home, "FROM alerts WHERE delivery = 'pending'") == []
