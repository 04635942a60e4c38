"""What a home follows: its sources, series and indices."""

from warehouse.database import Database


def index_weights(database: Database) -> dict[str, float]:
    """Of the main index; empty if there is none."""
    return {row["indicator"]: row["weight"] for row in database.rows("FROM index_weights")}


def index_definitions(database: Database) -> dict[str, tuple[str, dict[str, float]]]:
    """Each index's name and weights, by target. The main one is first."""
    found: dict[str, tuple[str, dict[str, float]]] = {}
    for row in database.rows(
        "FROM indices i JOIN index_members m USING (index_name) ORDER BY i.rowid, m.rowid"
    ):
        found.setdefault(row["target"], (row["index_name"], {}))[1][row["indicator"]] = row["weight"]
    return found
