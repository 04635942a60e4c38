"""Replays real feeds, Monday by Monday, and checks every count against pandas.

    python -m benchmarks.feed_replay mondays.tar.xz

The archive has a folder for each day, named by its date, with that day's KEV catalogue and ICS list.
They are served on loopback with the clock set to that day, and `sitcast run` is called each time.
"""

import argparse
import io
import json
import tarfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from datetime import date, datetime, time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd

from flows.cli import app as cli
from flows.runtime import clock
from flows.runtime.home import Home
from flows.runtime.prefect_server import prefect_server

KEV, ICS = "known_exploited_vulnerabilities.json", "CISA_ICS_ADV_Master.csv"
SETTLING_RUNS = 3  # until then, the home is still gaining its copies of the warehouse
SETTINGS = """
[sources.kev]
preset = "kev"
url = "{root}/{kev}"

[sources.ics]
preset = "ics"
url = "{root}/{ics}"

[indices.overall]
weights = {{ kev = 1, ics = 1 }}

[indices.severe]
weights = {{ kev = 2, ics_critical = 1, ics_high = 1 }}
"""
LIVE_SCORES = """
    SELECT target, model_id, max(weeks) AS weeks,
           max(value) FILTER (metric = 'mae') AS mae, max(value) FILTER (metric = 'wis') AS wis,
           max(value) FILTER (metric = 'coverage_80') AS coverage_80
    FROM metrics WHERE protocol = 'live' AND horizon = 1 GROUP BY ALL ORDER BY ALL
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--home", type=Path, help="a new folder, to keep the home in")
    parser.add_argument("--days", type=int, help="replay only the first so many")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        home = Home(options.home or Path(folder) / "home")
        if home.store.newest or home.settings_file.exists():
            raise SystemExit(f"{home.folder} is in use. Name a new folder.")
        replay(list(read_days(options.archive).items())[: options.days], home)


def replay(days: list[tuple[date, dict[str, bytes]]], home: Home) -> None:
    served: dict[str, bytes] = {}
    sizes = []
    with prefect_server(home), serving(served) as root:
        home.settings_file.write_text(SETTINGS.format(root=root, kev=KEV, ics=ICS))
        for day, files in days:
            served.update(files)
            said = run_on(day, home)
            with home.store.reading() as database:
                stored = database.frame(
                    "SELECT indicator, week_start, value FROM counts WHERE value NOT NULL"
                )
                states = database.rows("SELECT source_name, state FROM source_status_on(?)", day)
            check(stored, files, day)
            sizes.append(megabytes(home))
            state = ", ".join("{source_name} {state}".format_map(row) for row in states)
            print(
                f"{day}: {len(stored):,} counts equal pandas'; {state}; trained {said.count('Trained ')}; "
                f"{said.count('Alert: ')} alerts; home {sum(sizes[-1].values()):.1f} MB",
                flush=True,
            )
    with home.store.reading() as database:
        print(f"\nLive scores, one week ahead\n{database.frame(LIVE_SCORES).round(3).to_string(index=False)}")
    if (runs := len(sizes) - SETTLING_RUNS) > 0:
        settled = sizes[SETTLING_RUNS - 1]
        grown = {name: (size - settled.get(name, 0)) * 1000 / runs for name, size in sizes[-1].items()}
        parts = ", ".join(f"{name} {size:.0f}" for name, size in grown.items() if size >= 1)
        print(f"\nEach run after the third added {sum(grown.values()):.0f} kB to the home: {parts}")


def read_days(archive: Path) -> dict[date, dict[str, bytes]]:
    days: dict[date, dict[str, bytes]] = {}
    with tarfile.open(archive) as packed:
        for member in packed:
            if file := packed.extractfile(member):
                path = Path(member.name)
                days.setdefault(date.fromisoformat(path.parent.name), {})[path.name] = file.read()
    return dict(sorted(days.items()))


@contextmanager
def serving(files: dict[str, bytes]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = files.get(self.path.lstrip("/"))
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def run_on(day: date, home: Home) -> str:
    shift, said = datetime.combine(day, time(10)) - datetime.now(), io.StringIO()
    with (
        patch.object(clock, "now", lambda: datetime.now() + shift),
        redirect_stdout(said),
        redirect_stderr(said),
    ):
        code = cli.run(["run", "--home", str(home.folder)])
    if code:
        raise SystemExit(f"The run of {day} failed:\n{said.getvalue()}")
    return said.getvalue()


def check(stored: pd.DataFrame, files: dict[str, bytes], day: date) -> None:
    kev = pd.to_datetime(pd.DataFrame(json.loads(files[KEV])["vulnerabilities"]).dateAdded)
    ics = pd.read_csv(io.BytesIO(files[ICS]), encoding_errors="replace")
    released = pd.to_datetime(ics.Original_Release_Date, format="%m/%d/%Y")
    severity = "ics_" + ics.CVSS_Severity.str.strip().str.lower().str.replace(" ", "_")
    expected = {"kev": weekly(kev, kev, day), "ics": weekly(released, released, day)}
    for name in {"ics_critical", "ics_high", *stored.indicator} - expected.keys():
        expected[name] = weekly(released[severity == name], released, day)
    found = stored.set_index(["indicator", "week_start"]).value
    both = pd.DataFrame({"sitcast": found, "pandas": pd.concat(expected, names=found.index.names)})
    if len(wrong := both[both.sitcast != both.pandas]):
        raise SystemExit(f"On {day}, {len(wrong)} counts differ:\n{wrong}")


def weekly(times: pd.Series, all_times: pd.Series, today: date) -> pd.Series:
    """Whole weeks only: from the file's first Monday to its newest row's week, if that is over."""
    last = min(all_times.max(), pd.Timestamp(today) - pd.Timedelta(days=7))
    mondays = pd.date_range(all_times.min(), last, freq="W-MON")
    return times.dt.to_period("W").dt.start_time.value_counts().reindex(mondays, fill_value=0)


def megabytes(home: Home) -> dict[str, float]:
    """By top folder. Files that are links to one another count once."""
    files = {path.stat().st_ino: path for path in sorted(home.folder.rglob("*")) if path.is_file()}
    sizes: dict[str, float] = {}
    for path in files.values():
        top = path.resolve().relative_to(home.folder.resolve()).parts[0]
        sizes[top] = sizes.get(top, 0) + path.stat().st_size / 1e6
    return sizes


if __name__ == "__main__":
    main()
