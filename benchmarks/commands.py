"""The commands beside their floors: `python -m benchmarks.commands`."""

import os
import subprocess
import sys
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import sitcast
from benchmarks.timing import median_seconds, print_ratio
from flows.cli.demo import sample_site

EMPTY_FLOW = "from prefect import flow; flow(lambda: None, name='empty')()"
WITH_OUR_SERVER = f"""
from flows.runtime.home import Home
from flows.runtime.prefect_server import prefect_server
with prefect_server(Home()):
    {EMPTY_FLOW}
"""
ROUNDS = 5


def main() -> None:
    with TemporaryDirectory() as folder, sample_site(date(2022, 9, 1)) as site:
        home = Path(folder) / "home"
        os.environ.update(SITCAST_HOME=str(home), SITCAST_SITE=site.url)
        sitcast("backfill")
        issues, peaks = iter(range(40, 53)), []

        def weekly_run() -> None:
            site.until = site.published_on(2022, next(issues))
            done = sitcast("run")
            if "Trained" in done.output:
                raise SystemExit("The weekly run trained again.")
            peaks.append(done.peak_mb)

        def stock_flow() -> None:
            _python(EMPTY_FLOW, PREFECT_HOME=f"{folder}/prefect")

        for issue in range(40, 53):  # one a week
            site.publish_late(2022, issue, date.fromisocalendar(2022, issue, 5))
        weekly_run()
        stock_flow()  # the first start makes Prefect's database
        rivals = {"run": weekly_run, "stock": stock_flow, "ours": lambda: _python(WITH_OUR_SERVER)}
        seconds = median_seconds(rivals, ROUNDS)
        work = "Weekly run with one new report"
        print_ratio(work, seconds["run"], "empty flow on sitcast's server", seconds["ours"], max(peaks))
        print_ratio(work, seconds["run"], "empty flow on Prefect's temporary server", seconds["stock"])
        _time_looking()


def _time_looking() -> None:
    commands = {"--help": ["--help"], "status": ["status"], "sql": ["sql", "FROM latest_forecast"]}
    rivals = {name: lambda words=words: sitcast(*words, check=False) for name, words in commands.items()}
    seconds = median_seconds({"floor": lambda: _python("import duckdb"), **rivals}, 4 * ROUNDS)
    for name, words in commands.items():
        print_ratio(
            name, seconds[name], "import duckdb", seconds["floor"], sitcast(*words, check=False).peak_mb
        )


def _python(code: str, **variables: str) -> None:
    subprocess.run([sys.executable, "-c", code], env=os.environ | variables, check=True, capture_output=True)


if __name__ == "__main__":
    main()
