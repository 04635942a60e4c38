"""Storing forecasts, withdrawing those that rested on a mistake, and reading them back to be scored."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING

from transforms.vocabulary import BANDS
from warehouse.database import Database, literal
from warehouse.schema.forecasts import CHANCES, FORECAST_KEY, HAS_TODAYS_WEIGHTS, IN_FORCE

if TYPE_CHECKING:
    import pandas as pd

SAME_FORECAST = 1e-5  # relative; the last digits move with the processor and the number of threads
SMALL_REVISION = 0.2  # a report that moves a count by less is revised, not mended
MISTAKE_REACH_DAYS = 364  # how long a count bears on a live forecast: while it can be its year's peak

_SAME_KEY = " AND ".join(
    [
        *(f"new.{name} = old.{name}" for name in FORECAST_KEY.split(", ")),
        "new.index_basis IS NOT DISTINCT FROM old.index_basis",
    ]
)
_SAYS_THE_SAME = " AND ".join(
    f"abs(new.{band} - old.{band}) <= {SAME_FORECAST} * (1 + abs(old.{band}))" for band in BANDS
)
_FROM_THE_SAME_WEEKS = "reference_date IN (SELECT reference_date FROM made)"

# Runs are put in order by their place in `runs`, which a clock set back cannot upset.
_TURNS = "(SELECT run_id, rowid AS turn, command FROM runs)"

# Each count that has been taken back, and the runs in which it stood. A feed's later figure is a revision.
_MISTAKES = f"""
    WITH versions AS (
        FROM count_versions JOIN {_TURNS} USING (run_id)
        SEMI JOIN (FROM count_versions WHERE version = 2) USING (week_start, indicator)
    ), undone AS (SELECT sha256 FROM deliveries GROUP BY 1 HAVING count(undone_at) = count(*))
    SELECT indicator, week_start, old.turn AS began, new.turn AS ended,
           CASE WHEN new.command = 'undo' OR old.sha256 IN (FROM undone) THEN 'undone'
                WHEN old.status = 'corrected' THEN 'correction_removed'
                WHEN new.status = 'withdrawn' THEN 'count_withdrawn'
                WHEN old.status IN ('reported', 'change_only') AND NOT coalesce(
                    abs(new.value - old.value) <= {SMALL_REVISION} * new.value,
                    abs(new.change_pct - old.change_pct) <= {SMALL_REVISION} * (100 + new.change_pct), false
                ) THEN 'report_replaced' END AS cause
    FROM versions old JOIN versions new USING (week_start, indicator)
    WHERE new.version = old.version + 1 AND cause IS NOT NULL
      AND (old.value, old.change_pct) IS DISTINCT FROM (new.value, new.change_pct)
"""

# A backtest can be made again, so it goes whatever its target; a live forecast, if the count bore on it.
_RESTING_ON_MISTAKES = f"""
    WITH mistakes AS (
        SELECT indicator, began, ended, cause, min(week_start) AS first_week, max(week_start) AS last_week
        FROM ({_MISTAKES}) GROUP BY ALL
    ), spells AS (SELECT began, ended, cause, min(first_week) AS first_week FROM mistakes GROUP BY ALL),
    borne_on AS (
        SELECT indicator AS target, * EXCLUDE (indicator) FROM mistakes
        UNION
        SELECT target, mistakes.* EXCLUDE (indicator)
        FROM mistakes JOIN index_members USING (indicator) JOIN indices USING (index_name)
    ), standing AS NOT MATERIALIZED (
        SELECT issued_forecasts.rowid AS position, target, reference_date, kind, turn
        FROM issued_forecasts JOIN {_TURNS} USING (run_id) WHERE withdrawn IS NULL
    )
    SELECT position, cause FROM standing
    JOIN spells ON turn >= began AND turn < ended AND reference_date >= first_week WHERE kind = 'backtest'
    UNION ALL
    SELECT position, cause FROM standing JOIN borne_on USING (target)
    WHERE kind = 'live' AND turn >= began AND turn < ended
      AND reference_date BETWEEN first_week AND last_week + {MISTAKE_REACH_DAYS}
"""


@dataclass(frozen=True)
class Issue:
    """Who issues some forecasts, and when."""

    run_id: str
    at: datetime
    today: date


def forecast_inputs(database: Database) -> str | None:
    """The digest of all that the outlook was made from."""
    digest: str | None = database.value("SELECT digest FROM derivations WHERE step = 'forecasts'")
    return digest


def rests_on_mistakes(database: Database) -> bool:
    return bool(database.row(f"FROM ({_RESTING_ON_MISTAKES}) LIMIT 1"))


def withdraw_mistaken(database: Database) -> date | None:
    """Withdraws the forecasts that rested on counts since taken back. Returns their first reference date."""
    database.execute(
        f"CREATE OR REPLACE TEMP TABLE mistaken AS SELECT position, max(cause) AS cause "
        f"FROM ({_RESTING_ON_MISTAKES}) GROUP BY 1"
    )
    first: date | None = database.value(
        "SELECT min(reference_date) FROM issued_forecasts WHERE rowid IN (SELECT position FROM mistaken)"
    )
    if first:
        database.execute(
            "UPDATE issued_forecasts SET withdrawn = cause, is_scored = false FROM mistaken "
            "WHERE issued_forecasts.rowid = position"
        )
        _mark_scored(database, f"reference_date >= DATE '{first}'")
    return first


def store_outlook(database: Database, forecasts: pd.DataFrame, issue: Issue, inputs: str) -> None:
    """A forecast that says what it said before keeps its kind and time, as time alone would change them."""
    _stage(database, forecasts, issue)
    database.execute(
        f"""
        UPDATE made new SET kind = old.kind, issued_at = old.issued_at, run_id = old.run_id
        FROM outlook old WHERE {_SAME_KEY} AND {_SAYS_THE_SAME}
        """
    )
    database.execute("DELETE FROM outlook; INSERT INTO outlook FROM made")
    database.execute("DELETE FROM derivations WHERE step = 'forecasts'")
    database.append_row("derivations", {"step": "forecasts", "digest": inputs})
    _issue_changed(database)


def store_backtests(database: Database, forecasts: pd.DataFrame, issue: Issue, *, gaps_only: bool) -> None:
    """Keeps those of weeks that are over; the rest are the outlook's to issue."""
    _stage(database, forecasts, issue)
    database.execute("DELETE FROM made WHERE kind = 'live'")
    if gaps_only:
        database.execute(
            f"DELETE FROM made new USING issued_forecasts old WHERE {_SAME_KEY} AND old.is_scored"
        )
    _issue_changed(database)


def recorded_through(database: Database, model: str) -> dict[str, date]:
    """The reference date from which the model last forecast each target."""
    rows = database.rows(
        f"SELECT DISTINCT target, reference_date FROM outlook WHERE model_id = ? AND {HAS_TODAYS_WEIGHTS}",
        model,
    )
    return {row["target"]: row["reference_date"] for row in rows}


def origins_since(database: Database, model: str, first: date) -> int:
    found: int = database.value(
        "SELECT count(DISTINCT reference_date) FROM issued_forecasts "
        "WHERE model_id = ? AND reference_date >= ? AND is_scored",
        model,
        first,
    )
    return found


def forecasts_to_score(database: Database, kind: str, last_known: date) -> pd.DataFrame:
    scored = database.connection.sql(
        f"SELECT {FORECAST_KEY}, {', '.join([*BANDS, *CHANCES])} FROM issued_forecasts "
        f"WHERE kind = {literal(kind)} AND target_end_date <= DATE '{last_known}' AND {IN_FORCE}"
    )
    return scored.to_arrow_table().to_pandas(date_as_object=False)


def store_metrics(database: Database, scores: dict[str, pd.DataFrame]) -> None:
    """By protocol, in place of all earlier scores of forecasts."""
    database.execute("DELETE FROM metrics WHERE split_part(protocol, '-', 1) IN ('live', 'backtest')")
    for protocol, rows in scores.items():
        database.append("metrics", rows.assign(protocol=protocol))


def _stage(database: Database, forecasts: pd.DataFrame, issue: Issue) -> None:
    """Makes the table `made`. A series is forecast in the unit of its last known level."""
    database.execute("CREATE OR REPLACE TEMP TABLE made AS FROM outlook LIMIT 0")
    if not len(forecasts):
        return
    database.connection.register("incoming", forecasts)
    database.execute(
        f"""
        INSERT INTO made BY NAME
        WITH dated AS (
            SELECT model_id, reference_date::DATE AS reference_date, target::VARCHAR AS target, is_total,
                   horizon::INTEGER AS horizon, {", ".join([*BANDS, *CHANCES])}
            FROM incoming
        )
        SELECT dated.*, reference_date + 7 * horizon AS target_end_date, index_basis, unit,
               CASE WHEN target_end_date >= ? THEN 'live' ELSE 'backtest' END AS kind,
               ? AS issued_at, ? AS run_id
        FROM dated JOIN (
            SELECT origins.*, unit FROM (SELECT DISTINCT target, reference_date FROM dated) origins
            ASOF JOIN outcomes ON outcomes.target = origins.target AND week_start <= reference_date
        ) USING (target, reference_date)
        LEFT JOIN (SELECT target, index_basis(target) AS index_basis FROM indices) USING (target)
        """,
        issue.today,
        issue.at,
        issue.run_id,
    )
    database.connection.unregister("incoming")


def _issue_changed(database: Database) -> None:
    """Adds each model's forecast of a target from an origin, whole, unless the last one says the same."""
    revised = database.value(
        f"""
        CREATE OR REPLACE TEMP TABLE changed AS
        WITH earlier AS (
            SELECT rowid AS position, * FROM issued_forecasts WHERE {_FROM_THE_SAME_WEEKS}
        ), last_said AS (
            FROM earlier WHERE withdrawn IS NULL
            QUALIFY position = max(position) OVER (PARTITION BY {FORECAST_KEY}, index_basis, kind)
        ), differing AS (
            SELECT model_id, reference_date, target FROM made new
            ANTI JOIN last_said old ON {_SAME_KEY} AND new.kind = old.kind AND {_SAYS_THE_SAME}
        ), revisions AS (SELECT {FORECAST_KEY}, kind, max(revision) AS last FROM earlier GROUP BY ALL)
        SELECT made.*, coalesce(last, 0) + 1 AS revision, true AS is_scored
        FROM made SEMI JOIN differing USING (model_id, reference_date, target)
        LEFT JOIN revisions USING ({FORECAST_KEY}, kind);
        INSERT INTO issued_forecasts BY NAME FROM changed ORDER BY {FORECAST_KEY};
        SELECT count(*) FROM changed WHERE revision > 1
        """
    )
    if revised:
        _mark_scored(database, _FROM_THE_SAME_WEEKS)


def _mark_scored(database: Database, which: str) -> None:
    database.execute(
        f"""
        UPDATE issued_forecasts SET is_scored = wanted FROM (
            SELECT rowid AS position,
                   rowid = if(kind = 'live', min(rowid) OVER same, max(rowid) OVER same) AS wanted
            FROM issued_forecasts WHERE withdrawn IS NULL AND {which}
            WINDOW same AS (PARTITION BY {FORECAST_KEY}, index_basis, kind)
        ) WHERE issued_forecasts.rowid = position AND is_scored <> wanted
        """
    )
