"""One report, read and judged as a backfill would, without storing anything."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from flows import FlowError
from flows.console import figure, say
from flows.stages.reading import facts_frame, reports_frame
from scrapers.archive import ArchivedReport, read_saved
from scrapers.reader import read_report
from transforms.indicators import CNCERT_WEIGHTS
from transforms.judging import judge_reports
from transforms.rules import compare_directly
from warehouse import SIMULATED_NOTICE


def parse_file(file: Path) -> dict[str, Any]:
    data = read_saved(file)
    reading, sha256, now = read_report(data), hashlib.sha256(data).hexdigest(), datetime.now(UTC)
    report = ArchivedReport(
        address=file.name, sha256=sha256, fetched_at=now, year=None, issue=None, listed_on=None
    )
    readings = {sha256: reading}
    reports = reports_frame([report], readings, lambda _: now.replace(tzinfo=None))
    judged = judge_reports(reports, facts_frame(readings), compare_directly)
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
        "simulated": reading.simulated,
    }


def print_parsed(parsed: dict[str, Any]) -> None:
    if parsed["simulated"]:
        say(SIMULATED_NOTICE, "bold yellow")
    rating = parsed["rating"] or "not given in words"
    say(f"{parsed['year']} no. {parsed['issue']}, the week of {parsed['week_start']}. Rating: {rating}.")
    for name, count in parsed["counts"].items():
        change = parsed["changes"][name]
        value = f"unknown ({parsed['reasons'][name]})" if count is None else figure(count, ",")
        say(f"\n{name}: {value}" + ("" if change is None else f", {change:+g}%"), "bold")
        evidence = (fact for fact in parsed["evidence"] if fact["indicator"] == name)
        for line in dict.fromkeys("  page {page}, {witness}: {text}".format_map(fact) for fact in evidence):
            say(line)
    for check in parsed["checks"]:
        say(
            f"\n{check['indicator'] or 'report'}: "
            + "{check_name} ({severity}): {observed}".format_map(check)
        )
