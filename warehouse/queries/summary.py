"""What the terminal says of a home after a run, and in `status`."""

from datetime import datetime
from typing import Any

from warehouse.database import Database


def latest_week(database: Database) -> dict[str, Any]:
    return database.row("FROM situation ORDER BY week_start DESC LIMIT 1")


def broken_chains(database: Database, most: int) -> list[dict[str, Any]]:
    return database.rows(f"FROM broken_chains LIMIT {most:d}")


def yearly_quality(database: Database) -> list[dict[str, Any]]:
    return database.rows("FROM yearly_quality")


def refusals(database: Database, since: datetime | None) -> list[dict[str, Any]]:
    """Failed downloads, and what was refused of the files that came since then, or ever."""
    return database.rows(
        """
        SELECT coalesce(CAST(week_start AS VARCHAR), address) AS place,
               coalesce(indicator, 'report') AS subject, check_name, observed
        FROM checks WHERE severity = 'refused' AND ($1 IS NULL OR sha256 IN (
            SELECT sha256 FROM reports WHERE stored_at >= $1
            UNION ALL SELECT sha256 FROM deliveries WHERE received_at >= $1
        ))
        UNION ALL SELECT year || ' no. ' || issue, 'download', reason, detail FROM failed_downloads
        ORDER BY ALL
        """,
        since,
    )


def credited_sources(database: Database) -> list[dict[str, Any]]:
    return database.rows(
        """
        FROM sources WHERE coalesce(credit, licence) IS NOT NULL
        AND source_name IN (SELECT source_name FROM series) ORDER BY rowid
        """
    )
