"""The claims about one's own network, those in force, and what was derived from them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import pandas as pd

from warehouse.database import Database
from warehouse.schema.assessment import READING_VERSIONS, READINGS

ALL_READINGS = "all"  # in `reading_versions.given`
_IN_FORCE = "delivery_id IN (SELECT delivery_id FROM deliveries WHERE undone_at IS NULL AND refusal IS NULL)"
_OF_THE_NEWEST = "QUALIFY delivery_id = max(delivery_id) OVER ()"
_CONTENT = [name for name in READING_VERSIONS.comments if name != "version_id"]
_TYPES = {"numbering": float, "number": float, "zoned_time": "str", "time": "datetime64[us]"}


def add_rows(
    database: Database,
    delivery_id: int,
    rows: pd.DataFrame,
    given: Sequence[str],
    *,
    is_scored: bool,
    simulated: bool,
) -> None:
    """A file that grows by a line a day repeats all its rows, so each is stored once and pointed to."""
    names = ALL_READINGS if len(given) == len(READINGS) else ", ".join(given)
    content = rows.assign(is_scored=is_scored, given=names).reindex(columns=[*_CONTENT, "file", "line"])
    columns, same = ", ".join(_CONTENT), " AND ".join(f"a.{n} IS NOT DISTINCT FROM v.{n}" for n in _CONTENT)
    database.execute(
        "CREATE OR REPLACE TEMP TABLE arrived AS "
        "SELECT *, '' AS file, 0 AS line FROM reading_versions LIMIT 0"
    )
    database.append("arrived", content)
    database.execute(
        f"""
        INSERT INTO reading_versions BY NAME
        SELECT *, ? + row_number() OVER (ORDER BY time, number) AS version_id
        FROM (SELECT {columns} FROM arrived EXCEPT SELECT {columns} FROM reading_versions)
        ORDER BY version_id
        """,
        database.value("SELECT count(*) FROM reading_versions"),
    )
    database.execute(
        f"""
        INSERT INTO reading_claims
        SELECT ?, version_id, file, line, ? FROM (SELECT * EXCLUDE (version_id) FROM arrived) a
        JOIN reading_versions v ON {same} ORDER BY line
        """,
        delivery_id,
        simulated,
    )


def add_limits(
    database: Database, delivery_id: int, limits: Mapping[str, tuple[float, float]], *, simulated: bool
) -> None:
    rows = [(delivery_id, reading, *pair, simulated) for reading, pair in limits.items()]
    columns = ["delivery_id", "reading", "caution", "danger", "simulated"]
    database.append("reading_limits", pd.DataFrame(rows, columns=columns))


def holds_simulated(database: Database) -> bool | None:
    """Real rows always win. None where there is no row of either kind."""
    return database.value(f"SELECT bool_and(simulated) FROM reading_claims WHERE {_IN_FORCE}")


def readings_in_force(database: Database, simulated: bool) -> pd.DataFrame:
    """At each time, each reading as the newest file with that column gave it."""
    figures = ", ".join(
        f"arg_max_null({name}, delivery_id) FILTER (names && ['{name}', '{ALL_READINGS}']) AS {name}"
        for name in READINGS
    )
    return database.frame(
        f"""
        WITH newest AS (
            SELECT version_id, max(delivery_id) AS delivery_id,
                   arg_max(file, delivery_id) AS file, arg_max(line, delivery_id) AS line
            FROM reading_claims WHERE {_IN_FORCE} AND simulated = ? GROUP BY version_id
        )
        SELECT time, numbering, number, arg_max_null(COLUMNS(['zoned_time', 'file', 'line']), delivery_id),
               {figures}
        FROM (SELECT *, string_split(given, ', ') AS names FROM reading_versions)
        JOIN newest USING (version_id)
        WHERE NOT is_scored GROUP BY time, numbering, number
        """,
        simulated,
    ).astype(_TYPES)


def scored_in_force(database: Database, simulated: bool) -> pd.DataFrame:
    return database.frame(
        f"""
        SELECT * EXCLUDE (delivery_id, version_id, is_scored, given, simulated)
        FROM reading_claims JOIN reading_versions USING (version_id)
        WHERE {_IN_FORCE} AND simulated = ? AND is_scored {_OF_THE_NEWEST}
        """,
        simulated,
    ).astype(_TYPES)


def limits_in_force(database: Database, simulated: bool) -> list[dict[str, Any]]:
    return database.rows(
        f"FROM reading_limits WHERE {_IN_FORCE} AND simulated = ? {_OF_THE_NEWEST}",
        simulated,
    )


def store_assessment(
    database: Database,
    assessed: pd.DataFrame,
    scored: pd.DataFrame,
    confusions: pd.DataFrame,
    simulated: bool,
) -> None:
    for name, rows in (
        ("assessments", assessed),
        ("network_scores", scored),
        ("assessment_confusion", confusions),
    ):
        database.replace(name, rows.assign(simulated=simulated))


def newest_assessed(database: Database) -> pd.DataFrame:
    """The newest row that has a level, or none."""
    return database.frame(
        """
        SELECT time, numbering, number, level FROM assessments WHERE level IS NOT NULL
        ORDER BY time DESC, numbering DESC, number DESC LIMIT 1
        """
    ).astype({name: _TYPES[name] for name in ("time", "numbering", "number")})


def last_keys(database: Database) -> str | None:
    """Those of the newest delivery of readings in force."""
    return database.value(
        f"SELECT arg_max_null(keys, delivery_id) FROM deliveries WHERE content = 'readings' AND {_IN_FORCE}"
    )


def source_keys(database: Database, source_name: str) -> dict[str, str]:
    """The keys of the last delivery from each of a source's addresses, so that one undone stays so."""
    rows = database.rows(
        """
        SELECT address, arg_max_null(keys, delivery_id) AS keys FROM deliveries
        WHERE content = 'readings' AND NOT is_import AND source_name = ? GROUP BY address
        """,
        source_name,
    )
    return {row["address"]: row["keys"] for row in rows}


def withdraw_address(database: Database, source_name: str, address: str, now: datetime) -> None:
    """Its keys are forgotten, so that the same file can be named again."""
    database.execute(
        """
        UPDATE deliveries SET undone_at = ?, keys = NULL
        WHERE content = 'readings' AND NOT is_import AND source_name = ? AND address = ?
            AND undone_at IS NULL
        """,
        now,
        source_name,
        address,
    )
