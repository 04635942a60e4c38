"""Every command at the usual size and at ten times it, on simulated input: `python -m benchmarks.scale`."""

import sys
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.processes import Finished, sitcast
from examples.simulate import SCORED_DAYS, simulate
from flows.cli.demo import sample_site
from transforms.vocabulary import issue_of

REPORTS, SERIES, READINGS = 700, 9, 10_000
WEEKS = pd.date_range("2013-01-07", periods=REPORTS, freq="7D")


def main() -> None:
    results: dict[str, list[Finished]] = {}
    for times in (1, 10):
        with TemporaryDirectory() as folder:
            for timed in (_reports, _series, _readings):
                for name, finished in timed(Path(folder), times):
                    print(f"{name}, x{times}: {finished.seconds:.1f} s", file=sys.stderr, flush=True)
                    results.setdefault(name, []).append(finished)
    print("| Command | Usual | Ten times | Peak memory |\n|---|---|---|---|")
    for name, (usual, large) in results.items():
        memory = f"{usual.peak_mb:,.0f} MB, {large.peak_mb:,.0f} MB"
        print(f"| {name} | {usual.seconds:.1f} s | {large.seconds:.1f} s | {memory} |")


def _reports(folder: Path, times: int) -> Iterator[tuple[str, Finished]]:
    """There are only so many weeks, so each issue comes as several files that differ in a comment."""
    site, saved, home = sample_site(date(2026, 12, 31)), folder / "saved", ("--home", folder / "reports")
    saved.mkdir()
    for week in WEEKS:
        pdf = site.pdf(*issue_of(week.date()))
        for copy in range(times):
            (saved / f"{week:%F}-{copy}.pdf").write_bytes(pdf + b"%% copy %d\n" % copy)
    yield "`parse`, one report", sitcast("parse", next(saved.iterdir()))
    yield (
        f"`backfill --folder --no-forecast`, {REPORTS} reports",
        sitcast("backfill", "--folder", saved, "--no-forecast", *home),
    )
    yield "`reread`, with the first training", sitcast("reread", *home)
    yield "`forecast` again", sitcast("forecast", *home)
    with site:
        yield "`doctor`", sitcast("doctor", "--site", site.url, *home)


def simulated_series(series: int, weeks: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    means = np.exp(random.uniform(2, 8, series) + random.normal(0, 0.05, (weeks, series)).cumsum(axis=0))
    names = [f"series_{number}" for number in range(series)]
    return pd.DataFrame(random.poisson(means), WEEKS[-weeks:].rename("week_start"), names)


def _series(folder: Path, times: int) -> Iterator[tuple[str, Finished]]:
    counts = simulated_series(SERIES * times, len(WEEKS))
    file, index, home = folder / "series.csv", folder / "index.toml", ("--home", folder / "series")
    counts.to_csv(file)
    index.write_text('name = "Simulated"\n[weights]\n' + "".join(f"{name} = 1\n" for name in counts))
    yield f"`import`, {SERIES} series", sitcast("import", file, "--index", index, *home)
    yield "`forecast`, with the first training", sitcast("forecast", *home)
    yield (
        "`backtest FILE`, 52 origins",
        sitcast("backtest", file, "--from", "2025-01-05", "--to", "2025-12-28", *home),
    )
    yield "`reproduce --steps 20`", sitcast("reproduce", "--steps", 20, *home)
    yield "`report`", sitcast("report", *home)
    yield "`report --lang zh --format md`", sitcast("report", "--lang", "zh", "--format", "md", *home)
    yield "`status`", sitcast("status", *home, check=False)
    (counts[-1:] * 2).to_csv(slip := folder / "slip.csv")
    yield "`import --dry-run` of one week", sitcast("import", slip, "--dry-run", *home)
    sitcast("import", slip, *home), sitcast("forecast", *home)
    yield "`imports`", sitcast("imports", *home)
    yield "`undo`, which forecasts again", sitcast("undo", *home)
    yield "`trace`", sitcast("trace", "series_0", f"{WEEKS[-1]:%F}", *home)
    for form in ("parquet", "csv", "xlsx"):
        yield (
            f"`export --format {form}`",
            sitcast("export", "--format", form, "--out", folder / "export", *home),
        )


def _readings(folder: Path, times: int) -> Iterator[tuple[str, Finished]]:
    rows = simulate(SCORED_DAYS + READINGS * times)
    rows["time"] = pd.date_range("2015-01-01", periods=len(rows), freq="h")
    readings, scores = folder / "readings.csv", folder / "scores.csv"
    rows[:SCORED_DAYS].to_csv(scores, index=False)
    rows[SCORED_DAYS:].to_csv(readings, index=False)
    options = "--scores", scores, "--out", folder / "levels.csv", "--home", folder / "network"
    yield f"`assess`, {READINGS:,} readings", sitcast("assess", readings, *options)


if __name__ == "__main__":
    main()
