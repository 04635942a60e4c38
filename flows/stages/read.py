"""Reads the archive's reports that the warehouse lacks, or that another version of the reader read."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd

from scrapers import PARSER_VERSION, UnreadableReport
from scrapers.archive import ArchivedReport
from scrapers.cncert.facts import Reading
from scrapers.cncert.reader import read_report
from warehouse.schema.reports import FACTS, REPORTS

MOST_READERS = 4
REPORT_KEY = ["sha256", "address", "fetched_at"]
TIMES = ["fetched_at", "stored_at", "listed_on", "period_start", "period_end"]
NUMBERS = ["listed_year", "listed_issue", "year", "issue", "rating_page"]


@dataclass(frozen=True)
class Refusal:
    code: str
    detail: str


def read_each(files: Sequence[bytes]) -> list[Reading | Refusal]:
    def attempt(data: bytes) -> Reading | Refusal:
        try:
            return read_report(data)
        except UnreadableReport as error:
            return Refusal(error.code, str(error))

    # Each thread waits on a reader process of its own.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_READERS)) as pool:
        return list(pool.map(attempt, files))


def key_of(report: ArchivedReport) -> tuple[str, str, datetime]:
    return report.sha256, report.address, report.fetched_at.replace(tzinfo=None)


def reports_frame(
    reports: Sequence[ArchivedReport],
    readings: Mapping[str, Reading | Refusal],
    stored_at: Callable[[ArchivedReport], datetime],
) -> pd.DataFrame:
    rows = [
        dict(zip(REPORT_KEY, key_of(report), strict=True))
        | {"listed_year": report.year, "listed_issue": report.issue, "listed_on": report.listed_on}
        | {"stored_at": stored_at(report), "parser_version": PARSER_VERSION}
        | _printed(readings[report.sha256])
        for report in reports
    ]
    types = dict.fromkeys(REPORTS.comments, "str") | dict.fromkeys(TIMES, "datetime64[us]")
    return pd.DataFrame(rows, columns=list(types)).astype(types | dict.fromkeys(NUMBERS, "Int64"))


def facts_frame(readings: Mapping[str, Reading | Refusal]) -> pd.DataFrame:
    rows = [
        (sha256, fact.indicator, fact.kind, fact.value, fact.precision, fact.witness, fact.page, fact.text)
        for sha256, reading in readings.items()
        if isinstance(reading, Reading)
        for fact in reading.facts
    ]
    return pd.DataFrame(rows, columns=list(FACTS.comments))


def _printed(reading: Reading | Refusal) -> dict[str, Any]:
    if isinstance(reading, Refusal):
        return {"refusal": reading.code, "refusal_detail": reading.detail}
    return vars(reading)
