"""From the archive to `reports` and `facts`."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

import pandas as pd

from flows.events.collect import EarlierReadingKept, FileLeftOut, OtherReaderUsed, ReaderFailed, ReportsRead
from flows.runtime.fanout import fan_out
from flows.runtime.run import Run
from scrapers import PARSER_VERSION, ScrapeError
from scrapers.archive import Archive, ArchivedReport
from scrapers.cncert.facts import PASSING_REFUSALS, Reading, Refusal
from scrapers.cncert.reader import read_reports
from warehouse.queries.home import is_simulated
from warehouse.queries.reports import REPORT_KEY, store_readings, stored_reports
from warehouse.schema.reports import FACTS, REPORTS

Key = TypeVar("Key")

REPORTS_PER_TASK = 100
TIMES = ["fetched_at", "stored_at", "listed_on", "period_start", "period_end"]
NUMBERS = ["listed_year", "listed_issue", "year", "issue", "rating_page"]


def read_archive(
    run: Run, already_read: Mapping[str, Reading | Refusal] = {}, *, again: bool = False
) -> None:
    """Reads what is new, and what another version of the reader read; with `again`, everything."""
    archive = Archive(run.home.archive)
    with run.home.store.reading() as database:
        stored = {tuple(row[name] for name in REPORT_KEY): row for row in stored_reports(database)}
        home_is_simulated = is_simulated(database)
    current = {key for key, row in stored.items() if not again and _is_final(row)}
    wanted = [report for report in archive.reports() if _key_of(report) not in current]
    unread = list(dict.fromkeys(report.sha256 for report in wanted if report.sha256 not in already_read))
    found = {**already_read, **read_all(run, unread, archive.read)}
    read_before = {row["sha256"] for row in stored.values() if not row["refusal"]}
    outcomes: dict[str, Reading | Refusal] = {}
    for report in wanted:
        outcome = found.get(report.sha256)
        if isinstance(outcome, Refusal) and outcome.traceback:
            run.record(ReaderFailed(report.address, outcome.detail, outcome.traceback))
        if isinstance(outcome, Refusal) and outcome.code in PASSING_REFUSALS and report.sha256 in read_before:
            run.record(EarlierReadingKept(report.address, outcome.detail))
        elif outcome:
            outcomes[report.sha256] = _of_origin(outcome, home_is_simulated)
    if not outcomes:
        return
    wanted = [report for report in wanted if report.sha256 in outcomes]
    reports = reports_frame(
        wanted, outcomes, lambda report: stored.get(_key_of(report), {}).get("stored_at", run.started_at)
    )
    with run.home.store.writing() as database:
        store_readings(database, reports, facts_frame(outcomes))
    with_unread = sum(isinstance(each, Reading) and bool(each.unread) for each in outcomes.values())
    run.record(ReportsRead(len(reports), int(reports.refusal.count()), with_unread))
    run.record(
        *(OtherReaderUsed(other, PARSER_VERSION) for other in {*reports.parser_version} - {PARSER_VERSION})
    )


def read_all(run: Run, keys: list[Key], load: Callable[[Key], bytes]) -> dict[Key, Reading | Refusal]:
    loaded: list[Key] = []

    def load_batch(batch: list[Key]) -> list[bytes]:
        files = []
        for key in batch:
            try:
                files.append(load(key))
                loaded.append(key)
            except ScrapeError as error:
                run.record(FileLeftOut(str(key), str(error)))
        return files

    if not keys:
        return {}
    batches = [keys[start : start + REPORTS_PER_TASK] for start in range(0, len(keys), REPORTS_PER_TASK)]
    results = fan_out(read_reports, map(load_batch, batches), "Reading reports (batches)", len(batches))
    return dict(zip(loaded, (outcome for batch in results for outcome in batch), strict=True))


def reports_frame(
    reports: Sequence[ArchivedReport],
    outcomes: Mapping[str, Reading | Refusal],
    stored_at: Callable[[ArchivedReport], datetime],
) -> pd.DataFrame:
    rows = [
        dict(zip(REPORT_KEY, _key_of(report), strict=True))
        | {"listed_year": report.year, "listed_issue": report.issue, "listed_on": report.listed_on}
        | {"stored_at": stored_at(report)}
        | _printed(outcomes[report.sha256])
        for report in reports
    ]
    types = dict.fromkeys(REPORTS.comments, "str") | dict.fromkeys(TIMES, "datetime64[us]")
    return pd.DataFrame(rows, columns=list(types)).astype(types | dict.fromkeys(NUMBERS, "Int64"))


def facts_frame(outcomes: Mapping[str, Reading | Refusal]) -> pd.DataFrame:
    rows = [
        {"kind": "unread", "witness": "prose", "sha256": sha256, **vars(fact)}
        for sha256, reading in outcomes.items()
        if isinstance(reading, Reading)
        for fact in (*reading.facts, *reading.unread)
    ]
    columns = ["text" if name == "matched_text" else name for name in FACTS.comments]
    return (
        pd.DataFrame(rows, columns=columns).set_axis(list(FACTS.comments), axis=1).astype({"library": "str"})
    )


def _key_of(report: ArchivedReport) -> tuple[str, str, datetime]:
    return report.sha256, report.address, report.fetched_at.replace(tzinfo=None)


def _is_final(report: Mapping[str, Any]) -> bool:
    return report["parser_version"] == PARSER_VERSION and report["refusal"] not in PASSING_REFUSALS


def _of_origin(outcome: Reading | Refusal, home_is_simulated: bool) -> Reading | Refusal:
    if isinstance(outcome, Refusal) or outcome.simulated == home_is_simulated:
        return outcome
    detail = f"A {'simulated' if outcome.simulated else 'real'} report cannot enter this home."
    return Refusal("wrong_origin", detail, parser_version=outcome.parser_version)


def _printed(outcome: Reading | Refusal) -> dict[str, Any]:
    if isinstance(outcome, Refusal):
        return vars(outcome) | {"refusal": outcome.code, "refusal_detail": outcome.detail}
    return vars(outcome)
