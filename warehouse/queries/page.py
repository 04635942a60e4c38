"""What the page and the brief read. No query binds a parameter, as that would load pandas."""

from datetime import date
from typing import Any

from warehouse.database import Database

Row = dict[str, Any]

EPOCH = date(2001, 1, 1)  # a Monday, from which `week_numbers` count
HAS_BEGUN = "reason IS DISTINCT FROM 'week_in_future'"  # or a mistyped year would stretch every chart
# `default` speaks for a target, unless it was left out of the run or has too little to go on.
LEADING_MODELS = """
    SELECT target, arg_min(model_id, (model_id <> 'default', model_id = 'naive', model_id)) AS model_id
    FROM outlook WHERE horizon = 1 GROUP BY target
"""

SCORES = """
    target, model_id, protocol, horizon, weeks, mae, wis_skill, wis_p_value, coverage_80,
    CASE model_id WHEN 'naive' THEN mae ELSE naive_mae END AS naive_mae
"""


def status(database: Database, today: date) -> Row:
    return database.row(f"FROM status_on(DATE '{today}')")


def sources(database: Database, today: date) -> list[Row]:
    return database.rows(f"FROM source_status_on(DATE '{today}')")


def series(database: Database) -> list[Row]:
    """A row for each series, with its whole history in lists."""
    return database.rows(f"""
        WITH history AS (
            SELECT indicator, list((week_start - DATE '{EPOCH}') // 7) AS week_numbers,
                   list(coalesce(value, chained_level)) AS levels,
                   list(week_start) FILTER (value IS NULL AND chained_level IS NOT NULL) AS chained_weeks,
                   bool_and(value = round(value)) IS NOT false AS is_whole,
                   max(week_start) FILTER (value IS NOT NULL OR chained_level IS NOT NULL) AS last_week,
                   arg_max(recorded_at, week_start) AS recorded_at,
                   arg_max(chain_base, week_start) FILTER (value IS NULL) AS chain_base
            FROM counts WHERE {HAS_BEGUN} GROUP BY indicator
        )
        SELECT history.*, label, source_name FROM history LEFT JOIN series USING (indicator)
        ORDER BY series.rowid, indicator
    """)


def index_weeks(database: Database) -> list[Row]:
    return database.rows(
        "SELECT v.* FROM index_values v JOIN indices i USING (target) ORDER BY i.rowid, week_start"
    )


def index_members(database: Database, since: date) -> list[Row]:
    """Every member, with its part in its index's last week. Those that moved it most come first.

    No index ends before `since`, which spares the joins of all earlier weeks.
    """
    return database.rows(f"""
        WITH last AS (SELECT target, max(week_start) AS week_start FROM index_values GROUP BY target)
        SELECT target, indicator, share, contribution, moved, moves.target IS NOT NULL AS is_counted
        FROM index_members JOIN indices USING (index_name) JOIN last USING (target)
        LEFT JOIN (FROM index_moves WHERE week_start >= DATE '{since}') moves
            USING (target, week_start, indicator)
        ORDER BY abs(moved) DESC NULLS LAST, index_members.rowid
    """)


def has_forecasts(database: Database) -> bool:
    """The views of forecasts take time to plan even where they are empty."""
    return bool(database.value("SELECT EXISTS (FROM issued_forecasts) OR EXISTS (FROM outlook)"))


def forecasts(database: Database) -> list[Row]:
    return database.rows(f"""
        SELECT target, model_id, reference_date, issued_at, target_end_date, median,
               low_95, low_80, low_50, high_50, high_80, high_95
        FROM latest_forecast SEMI JOIN ({LEADING_MODELS}) USING (target, model_id) ORDER BY horizon
    """)


def totals(database: Database) -> list[Row]:
    return database.rows(f"""
        SELECT target, horizon, first_week_start, target_end_date, median, low_95, low_80, high_80, high_95
        FROM latest_totals SEMI JOIN ({LEADING_MODELS}) USING (target, model_id)
    """)


def chances_of_worse(database: Database) -> list[Row]:
    return database.rows(f"""
        SELECT target, target_end_date, chance_worse
        FROM index_outlook SEMI JOIN ({LEADING_MODELS}) USING (target, model_id)
    """)


def surprises(database: Database, since: date) -> list[Row]:
    """Each target's newest judged week, and every unusual week from `since`. The newest are first."""
    if not has_forecasts(database):
        return []
    return database.rows(f"""
        FROM surprises WHERE week_start >= DATE '{since}'
        QUALIFY is_unusual OR week_start = max(week_start) OVER (PARTITION BY target)
        ORDER BY week_start DESC, chance, target
    """)


def records(database: Database) -> list[Row]:
    """The leading model's scores one, four and thirteen weeks ahead, and for totals."""
    return database.rows(f"""
        FROM (
            SELECT {SCORES}, false AS is_total FROM track_record WHERE horizon IN (1, 4, 13)
            UNION ALL SELECT {SCORES}, true FROM totals_record
        ) SEMI JOIN ({LEADING_MODELS}) USING (target, model_id)
        ORDER BY is_total, horizon, protocol DESC
    """)


def rival_records(database: Database) -> list[Row]:
    return database.rows(f"SELECT {SCORES} FROM shared_record WHERE target = 'sa'")


def main_index_outcomes(database: Database, weeks: int) -> list[Row]:
    """One week ahead: what was said live or, where nothing was, what a backtest says."""
    return database.rows(f"""
        FROM forecast_outcomes SEMI JOIN ({LEADING_MODELS}) USING (target, model_id)
        WHERE target = 'sa' AND horizon = 1 AND outcome IS NOT NULL AND NOT crosses_break
        QUALIFY kind = max(kind) OVER (PARTITION BY reference_date)
        ORDER BY reference_date DESC LIMIT {weeks}
    """)[::-1]


def assessment(database: Database) -> Row:
    return database.row("FROM latest_assessment")
