"""Storing and reading forecasts."""

import pandas as pd

from warehouse.database import Database
from warehouse.schema.forecasts import FORECAST_KEY

SAME_FORECAST = 1e-5  # relative; the last digits move with the processor and the number of threads


def record_forecasts(database: Database, forecasts: pd.DataFrame, *, is_backtest: bool) -> None:
    """Adds each model's forecast from each origin, whole, unless the stored one says the same.

    A repeated weekly run is compared with forecasts of either kind, since time alone changes the kind.
    """
    same_key = " AND ".join(
        f"new.{name} IS NOT DISTINCT FROM old.{name}" for name in FORECAST_KEY.split(", ")
    )
    database.execute("CREATE OR REPLACE TEMP TABLE made AS FROM forecast_versions LIMIT 0")
    database.append("made", forecasts)
    database.execute(
        f"""
        INSERT INTO forecast_versions BY NAME
        WITH stored AS (
            SELECT rowid AS position, * FROM forecast_versions
            WHERE reference_date IN (SELECT reference_date FROM made)
        ), last_said AS (
            SELECT {FORECAST_KEY}, arg_max(value, position) AS value FROM stored
            WHERE kind = 'backtest' OR NOT ? GROUP BY ALL
        ), changed AS (
            SELECT DISTINCT new.model_id, new.reference_date
            FROM made new LEFT JOIN last_said old ON {same_key}
            WHERE old.value IS NULL OR abs(new.value - old.value) > {SAME_FORECAST} * (1 + abs(old.value))
        ), revisions AS (SELECT {FORECAST_KEY}, kind, max(revision) AS last FROM stored GROUP BY ALL)
        SELECT new.* REPLACE (coalesce(last, 0) + 1 AS revision)
        FROM made new SEMI JOIN changed USING (model_id, reference_date)
        LEFT JOIN revisions old ON {same_key} AND new.kind = old.kind
        ORDER BY new.rowid
        """,
        is_backtest,
    )
