"""The files that sources and imports brought."""

from collections.abc import Mapping

from warehouse.database import Database


def add_delivery(database: Database, row: Mapping[str, object]) -> int:
    """Numbers it among the home's deliveries, which is returned, and among the imports or its source's."""
    numbers = database.row(
        """
        SELECT count(*) + 1 AS delivery_id,
               count(*) FILTER (is_import = $1 AND (is_import OR source_name = $2)) + 1 AS number
        FROM deliveries
        """,
        row["is_import"],
        row["source_name"],
    )
    database.append_row("deliveries", {"confirmed_at": row["received_at"], **row, **numbers})
    return int(numbers["delivery_id"])
