"""One report, read and judged as a backfill would, without storing anything."""

import hashlib
from pathlib import Path
from typing import Any

from flows import FlowError
from flows.runtime import clock
from flows.stages.read import facts_frame, reports_frame
from scrapers.archive import ArchivedReport, read_saved
from scrapers.cncert.reader import read_report
from transforms.counts.reports import judge_reports
from transforms.counts.rules import compare_directly
from transforms.vocabulary import CNCERT_WEIGHTS


def parse_file(file: Path) -> dict[str, Any]:
    data = read_saved(file)
    reading, sha256, now = read_report(data), hashlib.sha256(data).hexdigest(), clock.now()
    report = ArchivedReport(
        address=file.name, sha256=sha256, fetched_at=now, year=None, issue=None, listed_on=None
    )
    outcomes = {sha256: reading}
    reports = reports_frame([report], outcomes, lambda _: now)
    judged = judge_reports(reports, facts_frame(outcomes), compare_directly)
    if judged.counts.empty:
        raise FlowError(f"{file.name} cannot be used: {judged.checks.observed.iloc[0]}.")
    rows = (
        judged.counts.astype(object)
        .where(judged.counts.notna(), None)
        .set_index("indicator")
        .to_dict("index")
    )
    rows = {name: rows[name] for name in (*CNCERT_WEIGHTS, *rows)}
    checks = judged.checks[["indicator", "check_name", "severity", "observed"]].astype(object)
    return {
        "year": reading.year,
        "issue": reading.issue,
        "week_start": judged.counts.week_start.iloc[0].date(),
        "rating": reading.rating,
        "counts": {name: None if row["value"] is None else round(row["value"]) for name, row in rows.items()},
        "changes": {name: row["change_pct"] for name, row in rows.items()},
        "reasons": {name: row["reason"] for name, row in rows.items() if row["reason"]},
        "checks": checks.where(checks.notna(), None).to_dict("records"),
        "evidence": [vars(fact) for fact in reading.facts],
        "unread": [vars(label) for label in reading.unread],
        "simulated": reading.simulated,
    }
