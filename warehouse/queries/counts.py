"""Reading the claims in force, and storing and reading the counts that follow from them."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import pandas as pd
import pyarrow as pa

from warehouse.database import Database
from warehouse.schema.counts import COUNT_VERSIONS, COUNTS

CLAIM_TABLES = ("reports", "facts", "imported_cells", "imported_ratings")
_KEY = "week_start, indicator"
# Evidence is left out: a feed's checksum and row numbers move every day, and its old counts do not.
_FIGURES = ("value", "change_pct", "status", "reason")
# Imports are one source, so that nothing depends on how a table was cut into files.
_SETTINGS = """
    SELECT indicator, CASE WHEN kind = 'import' THEN 'imports' ELSE source_name END AS source_name, country
    FROM series LEFT JOIN sources USING (source_name)
"""


def claim_tables(database: Database) -> dict[str, pd.DataFrame]:
    """Through Arrow, which keeps half a million texts from becoming Python objects."""
    tables = {name: database.connection.table(name).to_arrow_table() for name in CLAIM_TABLES}
    return {name: table.to_pandas(date_as_object=False) for name, table in tables.items()}


def claims_digest(database: Database, last_week: date) -> str:
    """Changes with the claims, and when one's week ends."""
    waiting = database.value("SELECT count(*) FROM imported_cells WHERE week_start > ?", last_week)
    return f"{_digest(database, CLAIM_TABLES)} {waiting} {earlier_names(database)}"


def indices_digest(database: Database) -> str:
    return _digest(database, ("indices", "index_members", f"({_SETTINGS})"))


def stored_digests(database: Database) -> dict[str, str]:
    return {row["step"]: row["digest"] for row in database.rows("FROM derivations")}


def store_digests(database: Database, digests: dict[str, str]) -> None:
    database.upsert("derivations", pd.DataFrame(digests.items(), columns=["step", "digest"]), ["step"])


def stored_counts(database: Database, *, members_only: bool = False) -> pd.DataFrame:
    members = "SEMI JOIN index_members USING (indicator)" * members_only
    return database.frame(f"SELECT {_KEY}, value, change_pct, status FROM counts {members}")


def series_settings(database: Database) -> dict[str, dict[str, Any]]:
    """Each series' `source_name` and `country`."""
    return {row["indicator"]: row for row in database.rows(_SETTINGS)}


def names_ever_counted(database: Database) -> set[str]:
    return {row["indicator"] for row in database.rows("SELECT DISTINCT indicator FROM count_versions")}


def earlier_names(database: Database) -> dict[str, str]:
    """Today's name for each."""
    rows = database.rows("SELECT unnest(was) AS old, indicator FROM series ORDER BY ALL")
    return {row["old"]: row["indicator"] for row in rows}


def stored_ratings(database: Database) -> pd.Series:
    return database.frame("FROM weeks").set_index("week_start").official_rating


def record_counts(database: Database, counts: pd.DataFrame, run_id: str, now: datetime) -> pd.DataFrame:
    """Replaces `counts`, and adds a version of each whose figures differ from its last.

    Returns those, with `is_gone`, `was_there`, `old_value` and `old_change_pct`.
    """
    since = _stage_judged(database, counts)
    differs = " OR ".join(f"new.{name} IS DISTINCT FROM old.{name}" for name in _FIGURES)
    database.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE compared AS
        WITH recent AS (FROM count_versions WHERE week_start >= $1), old AS (
            SELECT {_KEY}, value, change_pct, nullif(status, 'withdrawn') AS status, reason,
                   version, recorded_at, run_id
            FROM recent
            SEMI JOIN (SELECT {_KEY}, max(version) AS version FROM recent GROUP BY ALL)
                USING ({_KEY}, version)
        )
        SELECT {_KEY}, new.* EXCLUDE ({_KEY}), {differs} AS is_changed,
               coalesce(old.version, 0) + CAST(is_changed AS INTEGER) AS version,
               CASE WHEN is_changed THEN $2 ELSE old.recorded_at END AS recorded_at,
               CASE WHEN is_changed THEN $3 ELSE old.run_id END AS run_id,
               old.status AS old_status, old.value AS old_value, old.change_pct AS old_change_pct
        FROM (FROM judged WHERE week_start >= $1) new FULL JOIN old USING ({_KEY}) ORDER BY 1, 2
        """,
        since,
        now,
        run_id,
    )
    database.execute("DELETE FROM counts WHERE week_start >= ?", since)
    database.execute(
        f"""
        INSERT INTO counts SELECT {", ".join(COUNTS.comments)} FROM compared WHERE status IS NOT NULL;
        INSERT INTO count_versions SELECT * REPLACE (coalesce(status, 'withdrawn') AS status)
        FROM (SELECT {", ".join(COUNT_VERSIONS.comments)} FROM compared WHERE is_changed)
        """
    )
    changed = database.frame(
        f"""
        SELECT {_KEY}, status IS NULL AS is_gone, old_status IS NOT NULL AS was_there,
               old_value, value, old_change_pct, change_pct
        FROM compared WHERE is_changed
        """
    )
    database.execute("DROP TABLE compared; DROP VIEW judged")
    database.connection.unregister("judged_rows")
    return changed


def _stage_judged(database: Database, counts: pd.DataFrame) -> date:
    """Makes the view `judged`, and returns the first week in which it differs from `counts`.

    Rewriting from there keeps `counts` in order, and costs little when a week is added.
    """
    database.connection.register("judged_rows", pa.Table.from_pandas(counts, preserve_index=False))
    types = {column.name: column.type.split()[0] for column in COUNTS.columns if column.name in counts}
    casts = ", ".join(f"CAST({name} AS {kind}) AS {name}" for name, kind in types.items())
    database.execute(f"CREATE OR REPLACE TEMP VIEW judged AS SELECT {casts} FROM judged_rows")
    by_week = f"SELECT week_start, sum(hash({', '.join(types)})) AS digest FROM {{}} GROUP BY ALL".format
    since = database.value(
        f"""
        SELECT coalesce(min(week_start) FILTER (new.digest IS DISTINCT FROM old.digest), max(week_start) + 7)
        FROM ({by_week("judged")}) new FULL JOIN ({by_week("counts")}) old USING (week_start)
        """
    )
    return since or date.min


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
