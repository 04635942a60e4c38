"""`doctor`: the home, then each stage of the way from the site's list to a report's figures."""

from collections.abc import Callable
from pathlib import Path

from flows import FlowError
from flows.runtime.failures import EXPLAINED, cause_of
from flows.runtime.home import Home
from flows.runtime.settings import load_settings
from flows.views.terminal import say
from scrapers.archive import Archive
from scrapers.cncert.doctor import examine, save_bundle
from transforms.tables.corrections import read_corrections


def check_up(home: Home, site: str | None, bundle: Path | None) -> bool:
    """Prints a line for each check, and returns whether all went well."""
    site = site or load_settings().site
    checks = {"home": _folder, "warehouse": _warehouse, "archive": _archive, "corrections": _corrections}
    well = [_try(name, check, home) for name, check in checks.items()]
    stages = examine(site)
    for stage in stages:
        _print(stage.outcome, stage.name, stage.message)
    if bundle or well[0]:
        saved = save_bundle(stages, bundle or home.folder / "doctor.zip")
        say(f"\nFor a bug report, {saved} holds the versions and what the site sent, and nothing of yours.")
    return all(well) and all(stage.ok for stage in stages)


def _try(name: str, check: Callable[[Home], str], home: Home) -> bool:
    try:
        _print("ok", name, check(home))
    except (*EXPLAINED, OSError) as error:
        _print("failed", name, cause_of(error))
        return False
    return True


def _print(outcome: str, name: str, message: str) -> None:
    say(f"{outcome:<8}{name:<13}{message}", "red" if outcome == "failed" else None)


def _folder(home: Home) -> str:
    home.create()
    return f"{home.folder} is writable, with {home.free_mb:,} MB free"


def _warehouse(home: Home) -> str:
    if not home.store.newest:
        return "None yet"
    with home.store.reading() as database:
        return "Format {format_version}, {weeks} weeks, state {state}".format_map(
            database.row("FROM status, home")
        )


def _archive(home: Home) -> str:
    archive = Archive(home.archive)
    reports = archive.reports()
    if lost := [report.address for report in reports if not archive.holds(report.sha256)]:
        raise FlowError(
            f"{len(lost)} reports are missing or damaged, such as {lost[0]}. A backfill gets them again."
        )
    return f"{len(reports)} reports, each matching its checksum"


def _corrections(home: Home) -> str:
    return f"{len(read_corrections(home.corrections))} lines" if home.corrections.exists() else "None"
