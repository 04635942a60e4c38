"""Where one count came from, and what it was before."""

from datetime import date
from typing import Any

from warehouse.database import Database


def count_with_credit(database: Database, series: str, week: date) -> dict[str, Any]:
    return database.row(
        """
        SELECT c.*, credit, licence FROM counts c LEFT JOIN sources USING (source_name)
        WHERE indicator = ? AND week_start = ?
        """,
        series,
        week,
    )


def earlier_versions(database: Database, series: str, week: date) -> list[dict[str, Any]]:
    versions = database.rows(
        "FROM count_versions WHERE indicator = ? AND week_start = ? ORDER BY version", series, week
    )
    return versions[:-1]
