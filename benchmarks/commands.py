"""The commands beside their floors: `python -m benchmarks.commands [NAME]...`."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from datetime import date
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pandas as pd
from xlsxwriter import Workbook

from benchmarks.processes import sitcast
from benchmarks.timing import median_seconds, print_ratio
from flows.cli.demo import sample_site
from warehouse.export.tables import NIXTLA, USUAL_TABLES

EXAMPLES = Path(__file__).parents[1] / "examples"
SERIES, INDEX = EXAMPLES / "weekly_series.csv", ("--index", EXAMPLES / "analogue_index.toml")
EMPTY_FLOW = "from prefect import flow; flow(lambda: None, name='empty')()"
WITH_OUR_SERVER = f"""
from flows.runtime.home import Home
from flows.runtime.prefect_server import prefect_server
with prefect_server(Home()):
    {EMPTY_FLOW}
"""
ROUNDS = 5


def offline(folder: Path) -> None:
    os.environ["SITCAST_MODELS"] = "default"
    homes = (("--home", folder / f"new-{number}") for number in count())
    _beside_loading("great_expectations", {"import": lambda: sitcast("import", SERIES, *INDEX, *next(homes))})

    rows, earlier = pd.read_csv(SERIES), folder / "earlier.csv"
    rows[rows.week_start < "2022-12-12"].to_csv(earlier, index=False)
    rows[rows.week_start < "2022-12-19"].to_csv(later := folder / "later.csv", index=False)
    sitcast("import", earlier, *INDEX), sitcast("forecast"), sitcast("import", later)
    copies = iter(
        [shutil.copytree(folder / "home", folder / f"copy-{n}", symlinks=True) for n in range(ROUNDS)]
    )
    sitcast("forecast")
    span = "--from", "2021-01-03", "--to", "2022-12-04"
    commands = {
        "forecast, trained, of a new week": lambda: sitcast("forecast", "--home", next(copies)),
        "forecast, with nothing new": lambda: sitcast("forecast"),
        "backtest of nine series, with training": lambda: sitcast("backtest", SERIES, *span),
    }
    _beside_loading("torch", commands)

    reading = {"--help": ["--help"], "status": ["status"], "sql": ["sql", "FROM latest_forecast"]}
    commands = {name: lambda words=words: sitcast(*words, check=False) for name, words in reading.items()}
    _beside("import duckdb", lambda: _python("import duckdb"), commands, 4 * ROUNDS)

    tables = [name for name in USUAL_TABLES if name != NIXTLA]
    export = {"xlsx export": lambda: sitcast("export", *tables, "--out", folder / "ours.xlsx")}
    _beside("XlsxWriter", lambda: _write_cell_by_cell(folder, tables), export, 3)


def weekly(folder: Path) -> None:
    with sample_site(date(2022, 9, 1)) as site:
        os.environ["SITCAST_SITE"] = site.url
        sitcast("backfill")
        for issue in range(40, 53):  # one a week
            site.publish_late(2022, issue, date.fromisocalendar(2022, issue, 5))
        issues = iter(range(40, 53))

        def weekly_run() -> None:
            site.until = site.published_on(2022, next(issues))
            if "Trained" in sitcast("run").output:
                raise SystemExit("The weekly run trained again.")

        weekly_run()
        commands = {"Weekly run with one new report": weekly_run}
        _beside("an empty flow on sitcast's server", lambda: _python(WITH_OUR_SERVER), commands, ROUNDS)


def busy(folder: Path) -> None:
    quiet = sitcast("demo", "--home", folder / "quiet")
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
        try:
            loaded = sitcast("demo", "--home", folder / "loaded")
        finally:
            neighbour.kill()
    print_ratio("The demo beside a busy core", loaded.seconds, "alone", quiet.seconds, loaded.peak_mb)


def _beside_loading(library: str, commands: dict[str, Callable[[], object]]) -> None:
    _beside(f"loading {library}", lambda: _python(f"import duckdb, pandas, {library}"), commands, ROUNDS)


def _beside(
    name: str, floor: Callable[[], object], commands: dict[str, Callable[[], object]], rounds: int
) -> None:
    seconds = median_seconds({name: floor, **commands}, rounds)
    for command in commands:
        print_ratio(command, seconds[command], name, seconds[name])


def _write_cell_by_cell(folder: Path, tables: list[str]) -> None:
    with (
        duckdb.connect(folder / "home" / "sitcast.duckdb", read_only=True) as connection,
        Workbook(folder / "theirs.xlsx", {"constant_memory": True}) as workbook,
    ):
        for name in tables:
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(connection.table(name).iter_rows()):
                sheet.write_row(number, 0, row)


def _python(code: str) -> None:
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


if __name__ == "__main__":
    for part in (offline, weekly, busy):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with TemporaryDirectory() as scratch:
                os.environ.pop("SITCAST_MODELS", None)
                os.environ["SITCAST_HOME"] = f"{scratch}/home"
                part(Path(scratch))
