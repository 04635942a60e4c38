"""What a home follows: its sources, series and indices."""

from collections.abc import Mapping, Sequence

from warehouse.database import Database
from warehouse.queries.counts import names_ever_counted
from warehouse.schema import TABLES


def index_definitions(database: Database) -> dict[str, tuple[str, dict[str, float]]]:
    """Each index's name and weights, by target. The main one is first."""
    found: dict[str, tuple[str, dict[str, float]]] = {}
    for row in database.rows(
        "FROM indices i JOIN index_members m USING (index_name) ORDER BY i.rowid, m.rowid"
    ):
        found.setdefault(row["target"], (row["index_name"], {}))[1][row["indicator"]] = row["weight"]
    return found


def series_sources(database: Database) -> dict[str, str]:
    return {row["indicator"]: row["source_name"] for row in database.rows("FROM series ORDER BY rowid")}


def tabled_series(database: Database) -> dict[str, str]:
    """Each series of `imported_cells`, and the source of its last figure."""
    rows = database.rows(
        """
        SELECT indicator,
               arg_max(source_name, (coalesce(value, change_pct) IS NOT NULL, week_start)) AS source
        FROM imported_cells GROUP BY ALL ORDER BY ALL
        """
    )
    return {row["indicator"]: row["source"] for row in rows}


def printed_series(database: Database) -> list[str] | None:
    """The indicators that CNCERT's reports print; None if the home has no reports."""
    if not database.value("SELECT count(*) FROM reports"):
        return None
    return [row["indicator"] for row in database.rows("SELECT DISTINCT indicator FROM facts ORDER BY ALL")]


def replace_series(database: Database, series: Sequence[Mapping[str, object]]) -> None:
    _replace(database, "series", series)


def replace_indices(database: Database, indices: Mapping[str, tuple[str, Mapping[str, float]]]) -> None:
    _replace(database, "indices", [{"index_name": name, "target": key} for key, (name, _) in indices.items()])
    members = [
        {"index_name": name, "indicator": series, "weight": weight}
        for name, weights in indices.values()
        for series, weight in weights.items()
    ]
    _replace(database, "index_members", members)
    database.execute("UPDATE home SET index_name = (SELECT index_name FROM indices WHERE target = 'sa')")


def rename_series(database: Database, old: str, new: str) -> bool:
    """Moves a series' history, forecasts and scores to a name that has none. Returns whether it did."""
    counted = names_ever_counted(database)
    if old not in counted or new in counted:
        return False
    bases = "SELECT target, index_basis(target) AS basis FROM indices ORDER BY target"
    before = database.rows(bases)
    _swap(database, ("indicator", "target"), old, new)
    for was, now in zip(before, database.rows(bases), strict=True):
        _swap(database, ("index_basis",), was["basis"], now["basis"])
    return True


def _swap(database: Database, columns: Sequence[str], old: str, new: str) -> None:
    for table in TABLES.values():
        if table.name != "facts" and not table.name.startswith("assessment"):
            for column in table.comments.keys() & columns:
                database.execute(f"UPDATE {table.name} SET {column} = ? WHERE {column} = ?", new, old)


def _replace(database: Database, table: str, rows: Sequence[Mapping[str, object]]) -> None:
    import pandas as pd

    database.replace(table, pd.DataFrame(rows, dtype=object))
