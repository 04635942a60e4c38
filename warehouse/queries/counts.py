"""Storing and reading counts."""

from datetime import datetime

import pandas as pd

from warehouse.database import Database

COUNT_CONTENT = "value, change_pct, status, reason, address, sha256, page, matched_text"


def record_counts(database: Database, counts: pd.DataFrame, run_id: str, now: datetime) -> pd.DataFrame:
    """Adds a version of each count that differs from the stored one, and returns those added."""
    database.execute(
        f"CREATE OR REPLACE TEMP TABLE judged AS SELECT week_start, indicator, {COUNT_CONTENT} "
        "FROM count_versions LIMIT 0"
    )
    database.append("judged", counts)
    return database.frame(
        f"""
        INSERT INTO count_versions BY NAME
        WITH changed AS (
            (FROM judged EXCEPT SELECT week_start, indicator, {COUNT_CONTENT} FROM counts)
            UNION ALL BY NAME
            SELECT week_start, indicator, 'withdrawn' AS status
            FROM counts ANTI JOIN judged USING (week_start, indicator)
        ), stored AS (SELECT week_start, indicator, max(version) AS last FROM count_versions GROUP BY ALL)
        SELECT changed.*, coalesce(last, 0) + 1 AS version, ? AS recorded_at, ? AS run_id
        FROM changed LEFT JOIN stored USING (week_start, indicator) ORDER BY week_start, indicator
        RETURNING week_start, indicator, version
        """,
        now,
        run_id,
    )
