"""sitcast as it is really run: from a wheel, in processes of its own, on schedules that fire."""

import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import date
from functools import partial
from importlib.metadata import version
from pathlib import Path

import httpx
import pytest
import yaml

from flows.cli.demo import sample_site
from flows.runtime.home import Home
from flows.runtime.server_process import MOST_HISTORY_BYTES

ROOT, BIN = Path(__file__).parents[2], Path(sys.executable).parent
TEXT = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A built wheel, installed away from the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    shutil.copytree(
        ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "tests", "*.egg-info", "build")
    )
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--quiet",
    ]
    subprocess.run([*pip, "--target", folder / "site", folder / "source"], check=True, capture_output=True)
    return folder / "site"


@pytest.fixture
def from_wheel(installed, fresh_environment, tmp_path):
    environment = fresh_environment | {"PYTHONPATH": str(installed), "SITCAST_HOME": str(tmp_path / "home")}
    return installed / "bin" / "sitcast", {"env": environment, "cwd": tmp_path, **TEXT}


@pytest.fixture
def site():
    with sample_site(date(2013, 5, 1)) as site:
        yield site


@contextmanager
def running(command, **options):
    # A shell's background job ignores Ctrl-C, and so would its children.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, preexec_fn=heed, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(60)
            finally:
                process.kill()


def completed_on_schedule(api, auth):
    """Waits for a run that the server's scheduler made."""
    wanted = {"flow_runs": {"tags": {"all_": ["auto-scheduled"]}}}
    for _ in range(300):
        runs = httpx.post(f"{api}/flow_runs/filter", json=wanted, auth=auth, timeout=120).json()
        assert not [run["state"] for run in runs if run["state_type"] in ("FAILED", "CRASHED")]
        if done := [run for run in runs if run["state_type"] == "COMPLETED"]:
            return done[0]
        time.sleep(1)
    pytest.fail("no scheduled run completed")


def test_the_demo_runs_from_a_wheel_without_noise(from_wheel, query, tmp_path):
    sitcast, options = from_wheel
    options["env"]["SITCAST_MODELS"] = "default"
    demo = subprocess.run([sitcast, "demo"], **options)
    assert demo.returncode == 0, demo.stdout
    assert re.search(r"Week ending +default +80% band +naive", demo.stdout) and "SIMULATED" in demo.stdout
    assert not re.search(r"Traceback|Warning|INFO|ERROR", demo.stdout)
    home = Home(tmp_path / "home")
    assert query(home, "SELECT weeks > 700, state FROM status") == [(True, "current")]
    assert query(home, "SELECT count(*) FROM situation WHERE is_break") == [(2,)]
    assert "<svg" in home.report.read_text()


def test_two_runs_at_once_both_end_well_and_keep_to_their_home(from_wheel, site, query, tmp_path):
    sitcast, options = from_wheel
    home, theirs = Home(tmp_path / "a%41#b?c"), tmp_path / "theirs.db"
    (tmp_path / ".env").write_text(f"PREFECT_SERVER_DATABASE_CONNECTION_URL=sqlite+aiosqlite:///{theirs}")
    command = [sitcast, "run", "--site", site.url, "--home", home.folder]
    runs = [subprocess.Popen(command, **options) for _ in range(2)]
    assert [(run.communicate()[0], run.returncode)[1] for run in runs] == [0, 0]
    assert {path.name for path in tmp_path.iterdir()} == {".env", home.folder.name}
    assert query(home, "SELECT outcome FROM runs ORDER BY rowid") == [("new_data",), ("overdue",)]
    assert query(home, "SELECT max(version) FROM count_versions") == [(1,)]


def test_a_long_history_of_prefects_is_begun_afresh(fresh_environment, tmp_path):
    (folder := Home(tmp_path).prefect).mkdir()
    (folder / "migrated-by").write_text(version("prefect"))
    (folder / "prefect.db").write_bytes(bytes(MOST_HISTORY_BYTES + 1))
    (tmp_path / "sitcast.toml").touch()
    done = subprocess.run([BIN / "sitcast", "run", "--home", tmp_path], env=fresh_environment, **TEXT)
    assert done.returncode == 0, done.stdout
    assert (folder / "prefect.db").stat().st_size < MOST_HISTORY_BYTES / 10


def test_serve_fires_its_schedule_and_a_worker_fires_prefect_yamls(from_wheel, site, query, tmp_path):
    sitcast, options = from_wheel
    with running(
        [sitcast, "serve", "--site", site.url, "--port", "0", "--cron", "* * * * * */20"], **options
    ) as serve:
        said = serve.stdout.readline() + serve.stdout.readline()
        api = re.search(r"http://127.0.0.1:\d+", said)[0] + "/api"
        login = Home(tmp_path / "home").prefect_login
        auth = tuple(login.read_text().split(":"))
        assert login.stat().st_mode & 0o077 == 0 and auth[1] not in said
        assert httpx.post(f"{api}/flow_runs/filter", timeout=120).status_code == 401
        run = completed_on_schedule(api, auth)
        logs = httpx.post(f"{api}/logs/filter", auth=auth).json()
        assert any(log["task_run_id"] and "report" in log["message"] for log in logs)
        [artifact] = httpx.post(
            f"{api}/artifacts/filter", json={"artifacts": {"flow_run_id": {"any_": [run["id"]]}}}, auth=auth
        ).json()
        assert "sitcast run" in artifact["data"]
        assert query(Home(tmp_path / "home"), "SELECT weeks > 10 FROM status") == [(True,)]
        httpx.delete(f"{api}/deployments/{run['deployment_id']}", auth=auth).raise_for_status()

        deployments = yaml.safe_load((ROOT / "prefect.yaml").read_text())
        deployments["deployments"][0]["schedules"][0]["cron"] = "* * * * * */20"
        (tmp_path / "prefect.yaml").write_text(yaml.safe_dump(deployments))
        worker_home = Home(tmp_path / "worker")
        options["env"] |= {
            "PREFECT_API_URL": api,
            "PREFECT_API_AUTH_STRING": login.read_text(),
            "PREFECT_HOME": str(tmp_path / "prefect"),
            "SITCAST_HOME": str(worker_home.folder),
            "SITCAST_SITE": site.url,
            "DO_NOT_TRACK": "1",
        }
        for arguments in ("work-pool create sitcast --type process", "--no-prompt deploy --all"):
            done = subprocess.run([BIN / "prefect", *arguments.split()], **options)
            assert done.returncode == 0, done.stdout
        with running(
            [BIN / "prefect", "worker", "start", "--pool", "sitcast"],
            **options | {"stdout": subprocess.DEVNULL},
        ):
            for _ in range(240):
                if worker_home.report.exists():
                    break
                time.sleep(1)
        assert query(worker_home, "SELECT weeks > 10 FROM status") == [(True,)]
    assert serve.returncode in (0, 130)
    with pytest.raises(httpx.ConnectError):
        httpx.get(f"{api}/health")


def test_prefect_yaml_has_the_schedule_of_serve(prefect_api):
    from flows.cli.schedule import schedules

    declared = yaml.safe_load((ROOT / "prefect.yaml").read_text())["deployments"][0]["schedules"]
    assert [(each["cron"], each["timezone"], each.get("parameters", {})) for each in declared] == [
        (each.cron, each.timezone, each.parameters) for each in schedules()
    ]


def test_a_dask_cluster_gives_the_local_results(sitcast_in, prefect_api, query, monkeypatch, tmp_path):
    from distributed import Client, LocalCluster

    def work(name):
        home = Home(tmp_path / name)
        for arguments in (
            ["backfill", "--site", site.url, "--no-forecast"],
            [
                "backtest",
                "--from",
                "2016-12-11",
                "--to",
                "2017-01-15",
                "--model",
                "default",
                "--model",
                "elman",
            ],
            ["reproduce", "--model", "bp", "--steps", 3],
        ):
            result = sitcast_in(home.folder, *arguments)
            assert result.code == 0, result.err
        columns = "* EXCLUDE (issued_at, run_id)"
        return [
            query(home, f"{sql} ORDER BY ALL")
            for sql in ("FROM facts", f"SELECT {columns} FROM forecasts", "FROM metrics")
        ]

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        memory_limit=None,
        env={"PREFECT_API_URL": prefect_api},
    )
    with sample_site(date(2017, 3, 1)) as site, cluster, Client(cluster) as client:
        local = work("local")
        monkeypatch.setenv("SITCAST_DASK_ADDRESS", cluster.scheduler_address)
        for ours, theirs in zip(local, work("dask"), strict=True):
            assert ours and theirs == ours
        jobs_done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(jobs_done) == 2 and all(jobs_done.values())
