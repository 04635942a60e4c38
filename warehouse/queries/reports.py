"""CNCERT's reports: what was read from them, and what could not be had or used."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from warehouse.database import Database
from warehouse.schema.reports import FAILED_DOWNLOADS

if TYPE_CHECKING:
    import pandas as pd

REPORT_KEY = ["sha256", "address", "fetched_at"]
FailedDownload = tuple[int, int, str, str]  # a row of `failed_downloads`


def stored_reports(database: Database) -> list[dict[str, Any]]:
    return database.rows(f"SELECT {', '.join(REPORT_KEY)}, stored_at, parser_version, refusal FROM reports")


def store_readings(database: Database, reports: pd.DataFrame, facts: pd.DataFrame) -> None:
    database.upsert("reports", reports, REPORT_KEY)
    database.execute("DELETE FROM facts WHERE sha256 IN (SELECT unnest(?))", reports.sha256.tolist())
    database.append("facts", facts)


def refused_checksums(database: Database) -> set[str]:
    """Of the reports that were refused, wholly or in one figure."""
    rows = database.rows(
        """
        SELECT sha256 FROM reports
        WHERE refusal IS NOT NULL OR sha256 IN (SELECT sha256 FROM checks WHERE severity = 'refused')
        """
    )
    return {row["sha256"] for row in rows}


def failed_downloads(database: Database, first_year: int, last_year: int) -> set[FailedDownload]:
    rows = database.rows("FROM failed_downloads WHERE year BETWEEN ? AND ?", first_year, last_year)
    return {(row["year"], row["issue"], row["reason"], row["detail"]) for row in rows}


def replace_failed_downloads(
    database: Database, first_year: int, last_year: int, failures: Sequence[FailedDownload]
) -> None:
    database.execute("DELETE FROM failed_downloads WHERE year BETWEEN ? AND ?", first_year, last_year)
    for failure in failures:
        database.append_row("failed_downloads", dict(zip(FAILED_DOWNLOADS.comments, failure, strict=True)))


def newest_issue_trouble(database: Database) -> dict[str, Any]:
    """Why the newest listed issue cannot be used. Empty if it can, or if its figures were given by hand."""
    return database.row(
        """
        WITH listed AS (
            SELECT listed_year AS year, listed_issue AS issue, true AS was_downloaded, fetched_at,
                   check_name AS code, observed AS detail, week_start
            FROM reports LEFT JOIN (
                SELECT sha256, address, check_name, observed, week_start FROM checks
                WHERE indicator IS NULL AND severity = 'refused'
            ) USING (sha256, address)
            WHERE listed_year IS NOT NULL
            UNION ALL BY NAME
            SELECT year, issue, false AS was_downloaded, reason AS code, detail FROM failed_downloads
        ), newest AS (FROM listed ORDER BY year DESC, issue DESC, fetched_at DESC NULLS FIRST LIMIT 1)
        SELECT year, issue, was_downloaded, code, detail FROM newest
        WHERE code IS NOT NULL AND NOT EXISTS (
            FROM counts WHERE counts.week_start = newest.week_start AND status = 'corrected'
        )
        """
    )
