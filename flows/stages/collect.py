"""CNCERT's reports, from the site or a folder to the archive."""

from functools import partial
from pathlib import Path

from flows import FlowError
from flows.events.collect import FolderTaken, NewestIssueUnusable, ReportsDownloaded
from flows.runtime import clock
from flows.runtime.progress import progress_bar
from flows.runtime.run import Run
from flows.runtime.tasks import stage
from flows.stages.origin import claim_for_reports
from flows.stages.read import read_all
from scrapers.archive import Archive, read_saved
from scrapers.cncert.collect import collect
from scrapers.cncert.facts import Reading, Refusal
from warehouse.queries import reports as queries

REPORT_SUFFIXES = (".pdf", ".html", ".htm", ".txt")


@stage
def download(run: Run, site: str, first_year: int, last_year: int, *, thorough: bool) -> None:
    with run.home.store.reading() as database:
        refused = queries.refused_checksums(database)
        failed_before = queries.failed_downloads(database, first_year, last_year)
    with progress_bar("Downloading reports") as advance:
        collected = collect(
            site,
            Archive(run.home.archive),
            clock.now(),
            first_year=first_year,
            last_year=last_year,
            progress=advance,
            thorough=thorough,
            refused=refused,
            check_origin=partial(claim_for_reports, run.home),
        )
    failures = [(each.year, each.issue, each.code, each.message) for each in collected.failures]
    if set(failures) != failed_before:
        with run.home.store.writing() as database:
            queries.replace_failed_downloads(database, first_year, last_year, failures)
    run.record(ReportsDownloaded(len(collected.downloaded), len(failures)))


def take_folder(run: Run, folder: Path) -> dict[str, Reading | Refusal]:
    """Archives the saved reports under a folder. They are read first, to learn their origin."""
    files = sorted(
        path for path in folder.rglob("*") if path.suffix.lower() in REPORT_SUFFIXES and path.is_file()
    )
    by_file = read_all(run, files, read_saved)
    kinds = {reading.simulated for reading in by_file.values() if isinstance(reading, Reading)}
    if not kinds:
        why = next((f" {path.name}: {r.detail}" for path, r in by_file.items() if isinstance(r, Refusal)), "")
        raise FlowError(f"{folder} holds no readable weekly report ({', '.join(REPORT_SUFFIXES)}).{why}")
    if len(kinds) > 1:
        raise FlowError(f"{folder} mixes real reports with simulated ones. Take the simulated ones out.")
    claim_for_reports(run.home, kinds.pop())
    archive = Archive(run.home.archive)
    by_checksum = {archive.add_file(path, clock.now()).sha256: outcome for path, outcome in by_file.items()}
    run.record(FolderTaken(folder.name, len(by_checksum)))
    return by_checksum


def check_newest_issue(run: Run) -> None:
    """Once the reports have been judged: a newest issue that cannot be used is never "nothing new"."""
    if run.events_of(ReportsDownloaded):
        with run.home.store.reading() as database:
            trouble = queries.newest_issue_trouble(database)
        if trouble:
            run.record(NewestIssueUnusable(**trouble))
