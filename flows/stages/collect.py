"""From the site or a folder to the archive, and from the archive to `reports` and `facts`."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from flows import FlowError
from flows.runtime import clock
from flows.runtime.fanout import fan_out
from flows.runtime.progress import progress_bar
from flows.runtime.run import Run
from flows.runtime.tasks import stage
from flows.stages.origin import claim_for_reports
from flows.stages.read import REPORT_KEY, Refusal, facts_frame, key_of, read_each, reports_frame
from flows.views.terminal import counted
from scrapers import PARSER_VERSION, ScrapeError
from scrapers.archive import Archive, read_saved
from scrapers.cncert.collect import Failure, collect
from scrapers.cncert.facts import Reading

Key = TypeVar("Key")
Readings = dict[str, Reading | Refusal]

REPORTS_PER_TASK = 100
PASSING_REFUSALS = ("too_slow", "crashed")  # a busy machine can cause them
REPORT_SUFFIXES = (".pdf", ".html", ".htm", ".txt")


@stage
def download(run: Run, site: str, first_year: int, last_year: int, *, thorough: bool) -> Failure | None:
    """Returns why the newest issue could not be had, if it could not."""
    with progress_bar("Downloading reports") as advance:
        collected = collect(
            site,
            Archive(run.home.archive),
            clock.now(),
            first_year=first_year,
            last_year=last_year,
            progress=advance,
            thorough=thorough,
            check_origin=partial(claim_for_reports, run.home),
        )
    failures = [(each.year, each.issue, each.code, each.message) for each in collected.failures]
    with run.home.store.writing() as database:
        database.replace(
            "failed_downloads",
            pd.DataFrame(failures, columns=["year", "issue", "reason", "detail"]),
            where=f"year BETWEEN {first_year:d} AND {last_year:d}",
        )
    run.findings.append(
        f"Downloaded {counted(len(collected.downloaded), 'report')}; {len(failures)} could not be had."
    )
    return collected.newest_failure


def take_folder(run: Run, folder: Path) -> Readings:
    """Archives the saved reports under a folder. They are read first, to learn their origin."""
    files = sorted(
        path for path in folder.rglob("*") if path.suffix.lower() in REPORT_SUFFIXES and path.is_file()
    )
    by_file = _read_all(files, read_saved, run.findings.append)
    kinds = {reading.simulated for reading in by_file.values() if isinstance(reading, Reading)}
    if not kinds:
        why = next((f" {path.name}: {r.detail}" for path, r in by_file.items() if isinstance(r, Refusal)), "")
        raise FlowError(f"{folder} holds no readable weekly report ({', '.join(REPORT_SUFFIXES)}).{why}")
    if len(kinds) > 1:
        raise FlowError(f"{folder} mixes real reports with simulated ones. Take the simulated ones out.")
    claim_for_reports(run.home, kinds.pop())
    archive = Archive(run.home.archive)
    readings = {archive.add_file(path, clock.now()).sha256: reading for path, reading in by_file.items()}
    run.findings.append(f"Took {counted(len(readings), 'file')} from {folder.name}.")
    return readings


def read_archive(
    run: Run, already_read: Mapping[str, Reading | Refusal] = {}, *, again: bool = False
) -> None:
    """Reads what is new, and what another version of the reader read; with `again`, everything."""
    archive = Archive(run.home.archive)
    with run.home.store.reading() as database:
        rows = database.rows("SELECT * FROM reports")
        is_simulated = database.value("SELECT simulated FROM status")
    stored = {tuple(row[name] for name in REPORT_KEY): row for row in rows}
    current = {key for key, row in stored.items() if not again and _is_final(row)}
    wanted = [report for report in archive.reports() if key_of(report) not in current]
    unread = list(dict.fromkeys(report.sha256 for report in wanted if report.sha256 not in already_read))
    found = {**already_read, **_read_all(unread, archive.read, run.findings.append)}
    wanted = [report for report in wanted if report.sha256 in found]
    if not wanted:
        return
    readings = {report.sha256: _of_origin(found[report.sha256], is_simulated) for report in wanted}
    reports = reports_frame(
        wanted, readings, lambda r: stored.get(key_of(r), {}).get("stored_at", run.started_at)
    )
    with run.home.store.writing() as database:
        database.upsert("reports", reports, REPORT_KEY)
        database.execute("DELETE FROM facts WHERE sha256 IN (SELECT unnest(?))", list(readings))
        database.append("facts", facts_frame(readings))
    run.findings.append(f"Read {counted(len(reports), 'report')}; {reports.refusal.count()} refused.")


def _is_final(report: Mapping[str, Any]) -> bool:
    return report["parser_version"] == PARSER_VERSION and report["refusal"] not in PASSING_REFUSALS


def _read_all(
    keys: list[Key], load: Callable[[Key], bytes], on_loss: Callable[[str], None]
) -> dict[Key, Reading | Refusal]:
    """A file that cannot be loaded is left out, so that what was read from it before still stands."""
    loaded: list[Key] = []

    def load_batch(batch: list[Key]) -> list[bytes]:
        files = []
        for key in batch:
            try:
                files.append(load(key))
                loaded.append(key)
            except ScrapeError as error:
                on_loss(f"Left out {key}: {error}")
        return files

    batches = [keys[start : start + REPORTS_PER_TASK] for start in range(0, len(keys), REPORTS_PER_TASK)]
    results = fan_out(read_each, map(load_batch, batches), "Reading reports (batches)", len(batches))
    return dict(zip(loaded, (reading for batch in results for reading in batch), strict=True))


def _of_origin(reading: Reading | Refusal, home_is_simulated: bool) -> Reading | Refusal:
    if isinstance(reading, Reading) and reading.simulated != home_is_simulated:
        return Refusal(
            "wrong_origin", f"A {'simulated' if reading.simulated else 'real'} report cannot enter this home."
        )
    return reading
