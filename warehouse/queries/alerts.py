"""Alerts: what is news, what has been raised, and what waits to be sent."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any

from warehouse.database import Database
from warehouse.schema.surprises import USUAL_FALSE_ALARMS

Row = dict[str, Any]

NEWS_WEEKS = 4
TOP_PERCENTILE = 95

# A count is news in its series' last weeks, unless it came with a backfill or is a first load's history.
_NEWS = f"""
spans AS (
    SELECT indicator, max(week_start) AS last_week FROM counts
    WHERE coalesce(value, chained_level) IS NOT NULL GROUP BY ALL
), first_loads AS (
    SELECT indicator, run_id, max(week_start) AS newest FROM count_versions
    WHERE coalesce(value, change_pct) IS NOT NULL GROUP BY indicator, run_id
    QUALIFY row_number() OVER (PARTITION BY indicator ORDER BY min(recorded_at), min(version)) = 1
), arrivals AS (
    SELECT indicator, week_start, c.value IS NULL AS is_chained, arg_min(v.run_id, v.version) AS run_id
    FROM counts c JOIN spans USING (indicator) JOIN count_versions v USING (indicator, week_start)
    WHERE week_start > last_week - {7 * NEWS_WEEKS} AND v.value IS NOT DISTINCT FROM c.value GROUP BY ALL
), new_counts AS (
    SELECT indicator, week_start, is_chained
    FROM arrivals LEFT JOIN runs USING (run_id) LEFT JOIN first_loads USING (indicator, run_id)
    WHERE coalesce(command, '') NOT IN ('backfill', 'demo') AND week_start >= coalesce(newest, week_start)
), news AS (
    SELECT indicator AS target, week_start, is_chained, label
    FROM new_counts LEFT JOIN series USING (indicator)
    UNION
    SELECT target, week_start, false, index_name
    FROM new_counts JOIN index_members USING (indicator) JOIN indices USING (index_name)
)"""

# An index is high when its week is in the top of its year, and it or a member began an unusual rise.
_WORTH_TELLING = f"""
weeks AS MATERIALIZED (FROM surprises), high AS (
    SELECT i.target, w.week_start, max(w.since) AS since
    FROM weeks w, indices i JOIN index_values v USING (index_name)
    WHERE w.is_unusual AND w.direction = 'up' AND v.week_start = w.week_start
      AND v.percentile >= {TOP_PERCENTILE} AND NOT v.is_break
      AND (w.target = i.target
           OR (i.index_name, w.target) IN (SELECT (index_name, indicator) FROM index_members))
    GROUP BY ALL
), worth_telling AS (
    SELECT w.* REPLACE (coalesce(high.since, w.since) AS since), high.since IS NOT NULL AS is_high_index
    FROM weeks w LEFT JOIN high USING (target, week_start) WHERE is_unusual OR is_high_index
)"""


def set_false_alarms(database: Database, false_alarms: float) -> None:
    database.execute("DELETE FROM alert_settings")
    if false_alarms != USUAL_FALSE_ALARMS:
        database.append_row("alert_settings", {"false_alarms": false_alarms})


def false_alarms_set(database: Database) -> float:
    return database.value("FROM alert_settings") or USUAL_FALSE_ALARMS


def unannounced_surprises(database: Database) -> list[Row]:
    """The first new week of each event that no alert has told, most surprising first.

    An alert has not told a week whose count was since halved or doubled.
    """
    return database.rows(
        f"""
        WITH {_NEWS}, {_WORTH_TELLING}, told AS (
            SELECT t.target, t.week_start FROM alert_targets t JOIN alerts USING (alert_id)
            JOIN weeks w ON w.target = t.target AND w.week_start = t.week_start
            WHERE delivery <> 'withdrawn'
              AND coalesce(w.outcome BETWEEN t.outcome / 2 AND t.outcome * 2, true)
        )
        SELECT * FROM worth_telling s JOIN news USING (target, week_start)
        WHERE NOT EXISTS (FROM told t WHERE t.target = s.target
                          AND t.week_start BETWEEN since AND s.week_start)
        QUALIFY week_start = min(week_start) OVER (PARTITION BY target, since)
        ORDER BY week_start DESC, chance, target
        """
    )


def outdated_alerts(database: Database) -> list[str]:
    """Those not yet sent whose figures have changed, or are no longer unusual."""
    waiting = "alert_targets JOIN alerts USING (alert_id, week_start) WHERE delivery = 'pending'"
    if not database.value(f"SELECT count(outcome) FROM {waiting}"):
        return []
    rows = database.rows(
        f"""
        WITH {_WORTH_TELLING}
        SELECT DISTINCT alert_id FROM (FROM {waiting} AND outcome IS NOT NULL) t
        ANTI JOIN worth_telling s
        ON s.target = t.target AND s.week_start = t.week_start AND abs(s.outcome - t.outcome) < 1e-9
        """
    )
    return [row["alert_id"] for row in rows]


def is_raised(database: Database, alert_id: str) -> bool:
    return bool(database.row("FROM alerts WHERE alert_id = ? AND delivery <> 'withdrawn'", alert_id))


def add_alert(database: Database, alert: Row, outcomes: Mapping[str, float]) -> None:
    """It takes the place of a withdrawn one with its id."""
    for table in ("alerts", "alert_targets"):
        database.execute(f"DELETE FROM {table} WHERE alert_id = ?", alert["alert_id"])
    database.append_row("alerts", alert)
    database.execute(
        "INSERT INTO alert_targets SELECT ?, unnest(?::VARCHAR[]), ?, unnest(?::DOUBLE[])",
        alert["alert_id"],
        list(outcomes),
        alert["week_start"],
        list(outcomes.values()),
    )


def withdraw(database: Database, alert_ids: Sequence[str]) -> None:
    database.execute("UPDATE alerts SET delivery = 'withdrawn' WHERE alert_id IN ?", list(alert_ids))


def withdraw_undelivered(database: Database, kind: str) -> None:
    database.execute("UPDATE alerts SET delivery = 'withdrawn' WHERE kind = ? AND delivery = 'pending'", kind)


def lasting_spells(database: Database, kind: str) -> set[str]:
    rows = database.rows("SELECT lasting FROM alerts WHERE kind = ? AND lasting IS NOT NULL", kind)
    return {row["lasting"] for row in rows}


def end_spells(database: Database, kind: str, subjects: Collection[str]) -> None:
    database.execute("UPDATE alerts SET lasting = NULL WHERE kind = ? AND lasting IN ?", kind, list(subjects))


def source_states(database: Database, today: date) -> list[Row]:
    """`came_in_time` is false for an import that was overdue on the day that it was made."""
    return database.rows(
        """
        SELECT *, expected_by >= (SELECT CAST(max(received_at) AS DATE) FROM deliveries d
                                  WHERE d.source_name = s.source_name AND undone_at IS NULL) AS came_in_time
        FROM source_status_on(?) s
        """,
        today,
    )


def pending_alerts(database: Database) -> list[Row]:
    """The latest run's first."""
    return database.rows(
        """
        SELECT alert_id, kind, week_start, message AS text, taken_by FROM alerts WHERE delivery = 'pending'
        ORDER BY max(rowid) OVER (PARTITION BY run_id) DESC, rowid
        """
    )


def mark_taken(database: Database, taken: Mapping[str, Sequence[str]]) -> None:
    """`taken` has the ids that each of the home's channels has just taken."""
    for channel, alert_ids in taken.items():
        database.execute(
            "UPDATE alerts SET taken_by = list_append(taken_by, ?) WHERE alert_id IN ?",
            channel,
            list(alert_ids),
        )
    database.execute(
        "UPDATE alerts SET delivery = 'sent' WHERE delivery = 'pending' AND list_has_all(taken_by, ?)",
        list(taken),
    )
