"""What is coming, and how earlier forecasts fared, for the terminal."""

from typing import Any

from warehouse.database import Database

Rows = list[dict[str, Any]]

# `default`, unless it was left out of the run or has too little to go on.
_LEADING_MODEL = (
    "dense_rank() OVER (PARTITION BY target ORDER BY model_id <> 'default', model_id = 'naive', model_id) = 1"
)


def index_weeks_ahead(database: Database) -> Rows:
    """Every model's first four weeks of each index."""
    return database.rows("FROM latest_forecast JOIN indices USING (target) WHERE horizon <= 4")


def series_outlook(database: Database) -> Rows:
    """Each series' first week still to come, or else its first, with its 13 weeks' total and its record."""
    return database.rows(
        f"""
        WITH next AS (
            FROM (FROM latest_forecast WHERE unit <> 'index' QUALIFY {_LEADING_MODEL})
            QUALIFY row_number() OVER (PARTITION BY target ORDER BY stale, horizon) = 1
        ), record AS (
            SELECT target, model_id, arg_max(value, (weeks, protocol)) AS wis_skill FROM metrics
            WHERE horizon = 1 AND metric = 'wis_skill' AND protocol IN ('live', 'backtest') GROUP BY ALL
        )
        SELECT next.*, naive, total, total_low, total_high, wis_skill FROM next
        LEFT JOIN (
            SELECT target, horizon, median AS naive FROM latest_forecast WHERE model_id = 'naive'
        ) USING (target, horizon)
        LEFT JOIN (
            SELECT target, model_id, median AS total, low_80 AS total_low, high_80 AS total_high
            FROM latest_totals WHERE horizon = 13
        ) USING (target, model_id)
        LEFT JOIN record USING (target, model_id)
        ORDER BY unit <> 'count', median DESC, target
        """
    )


def main_index_errors(database: Database, metrics: list[str]) -> Rows:
    """One week ahead, on the weeks that every model forecast."""
    return database.rows(
        f"""
        SELECT model_id, split_part(protocol, '-', 1) AS kind, max(weeks) AS weeks,
               {", ".join(f"max(value) FILTER (metric = '{name}') AS {name}" for name in metrics)}
        FROM metrics WHERE target = 'sa' AND protocol IN ('live-shared', 'backtest-shared')
        GROUP BY ALL ORDER BY kind DESC, mae
        """
    )
