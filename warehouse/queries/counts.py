"""Reading the claims in force, and storing and reading the counts that follow from them."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import pandas as pd

from warehouse.database import Database

CLAIM_TABLES = ("reports", "facts", "imported_cells", "imported_ratings")
_KEY = "week_start, indicator"
# Evidence is left out: a feed's checksum and row numbers move every day, and its old counts do not.
_FIGURES = ("value", "change_pct", "status", "reason")


def claim_tables(database: Database) -> dict[str, pd.DataFrame]:
    return {name: database.frame(f"FROM {name}") for name in CLAIM_TABLES}


def reports_source(database: Database) -> str:
    return database.value("SELECT min(source_name) FROM sources WHERE kind = 'cncert'") or "cncert"


def claims_digest(database: Database, last_week: date) -> str:
    """Changes with the claims, and when one's week ends."""
    waiting = database.value("SELECT count(*) FROM imported_cells WHERE week_start > ?", last_week)
    return f"{_digest(database, CLAIM_TABLES)} {reports_source(database)} {waiting}"


def indices_digest(database: Database) -> str:
    return _digest(database, ("indices", "index_members", "(SELECT indicator, source_name FROM series)"))


def stored_digests(database: Database) -> dict[str, str]:
    return {row["step"]: row["digest"] for row in database.rows("FROM derivations")}


def store_digests(database: Database, digests: dict[str, str]) -> None:
    database.replace("derivations", pd.DataFrame(digests.items(), columns=["step", "digest"]))


def stored_counts(database: Database, *, members_only: bool = False) -> pd.DataFrame:
    members = "SEMI JOIN index_members USING (indicator)" * members_only
    return database.frame(f"SELECT {_KEY}, value, change_pct, status FROM counts {members}")


def series_settings(database: Database) -> dict[str, dict[str, Any]]:
    """Each series' `source_name` and `country`."""
    return {
        row["indicator"]: row for row in database.rows("SELECT indicator, source_name, country FROM series")
    }


def names_ever_counted(database: Database) -> set[str]:
    return {row["indicator"] for row in database.rows("SELECT DISTINCT indicator FROM count_versions")}


def stored_ratings(database: Database) -> pd.Series:
    return database.frame("FROM weeks").set_index("week_start").official_rating


def record_counts(database: Database, counts: pd.DataFrame, run_id: str, now: datetime) -> pd.DataFrame:
    """Replaces `counts`, and adds a version of each whose figures differ from its last.

    Returns those: week_start, indicator, status, value and change_pct, with `old_status`, `old_value` and
    `old_change_pct`. A status is null where there was, or is, no such count.
    """
    differs = " OR ".join(f"new.{name} IS DISTINCT FROM old.{name}" for name in _FIGURES)
    database.connection.register("judged", counts)
    database.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE compared AS
        WITH old AS (
            SELECT {_KEY}, value, change_pct, nullif(status, 'withdrawn') AS status, reason,
                   version, recorded_at, run_id
            FROM count_versions
            SEMI JOIN (SELECT {_KEY}, max(version) AS version FROM count_versions GROUP BY ALL)
                USING ({_KEY}, version)
        ), new AS (FROM counts WHERE false UNION ALL BY NAME FROM judged)
        SELECT CAST(week_start AS DATE) AS week_start, indicator,
               new.* EXCLUDE ({_KEY}, version, recorded_at, run_id), {differs} AS is_changed,
               coalesce(old.version, 0) + CAST(is_changed AS INTEGER) AS version,
               CASE WHEN is_changed THEN ? ELSE old.recorded_at END AS recorded_at,
               CASE WHEN is_changed THEN ? ELSE old.run_id END AS run_id,
               old.status AS old_status, old.value AS old_value, old.change_pct AS old_change_pct
        FROM new FULL JOIN old USING ({_KEY}) ORDER BY 1, 2
        """,
        now,
        run_id,
    )
    database.connection.unregister("judged")
    working = "is_changed, old_status, old_value, old_change_pct"
    database.execute(
        f"""
        INSERT INTO count_versions BY NAME
        SELECT * EXCLUDE ({working}, chained_level, chain_base, chain_start, era, source_name, detail)
                 REPLACE (coalesce(status, 'withdrawn') AS status)
        FROM compared WHERE is_changed;
        DELETE FROM counts;
        INSERT INTO counts BY NAME SELECT * EXCLUDE ({working}) FROM compared WHERE status IS NOT NULL
        """
    )
    changed = database.frame(
        f"""
        SELECT {_KEY}, status, value, change_pct, old_status, old_value, old_change_pct
        FROM compared WHERE is_changed
        """
    )
    database.execute("DROP TABLE compared")
    return changed


def record_checks(database: Database, checks: pd.DataFrame) -> list[dict[str, Any]]:
    """Replaces `checks`, and returns the ones that are new, the latest week's first."""
    database.execute("CREATE OR REPLACE TEMP TABLE earlier_checks AS FROM checks")
    database.replace("checks", checks)
    return database.rows(
        f"FROM checks ANTI JOIN earlier_checks USING ({_KEY}, check_name) ORDER BY week_start DESC, indicator"
    )


def _digest(database: Database, relations: Sequence[str]) -> str:
    sums = (f"(SELECT coalesce(sum(hash(entry)), 0) FROM {relation} entry)" for relation in relations)
    return str(database.value(f"SELECT concat_ws(' ', {', '.join(sums)})"))
