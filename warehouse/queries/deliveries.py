"""The files that sources and imports brought."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING

from warehouse.database import Database

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class StoredDelivery:
    """A row of `deliveries`."""

    delivery_id: int
    source_name: str
    is_import: bool
    number: int
    content: str
    address: str
    sha256: str
    file_name: str
    received_at: datetime
    confirmed_at: datetime
    keys: str | None
    location: str | None
    first_day: date | None
    last_day: date | None
    row_count: int | None
    index_definition: str | None
    refusal: str | None
    superseded_by: int | None
    undone_at: datetime | None
    run_id: str

    @property
    def is_used(self) -> bool:
        return not (self.refusal or self.undone_at)


def stored_deliveries(database: Database) -> list[StoredDelivery]:
    """Oldest first."""
    return [StoredDelivery(**row) for row in database.rows("FROM deliveries ORDER BY delivery_id")]


def deliveries_from(database: Database, source_name: str | None) -> list[StoredDelivery]:
    """A source's deliveries or, for None, the imports."""
    return [
        each
        for each in stored_deliveries(database)
        if source_name == (None if each.is_import else each.source_name)
    ]


def stored_delivery(database: Database, delivery_id: int) -> StoredDelivery:
    return StoredDelivery(**database.row("FROM deliveries WHERE delivery_id = ?", delivery_id))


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


def amend_delivery(database: Database, delivery_id: int, **columns: object) -> StoredDelivery:
    changes = ", ".join(f'"{name}" = ?' for name in columns)
    database.execute(f"UPDATE deliveries SET {changes} WHERE delivery_id = ?", *columns.values(), delivery_id)
    return stored_delivery(database, delivery_id)


def rename_source(database: Database, old: str, new: str) -> None:
    database.execute(
        "UPDATE deliveries SET source_name = ? WHERE source_name = ? AND NOT is_import", new, old
    )


def cells_citing(database: Database, sha256s: Collection[str]) -> pd.DataFrame:
    """What the warehouse ever took from these files: the newest version of each week and series."""
    return database.frame(
        """
        SELECT week_start, indicator, value, change_pct, page AS row, coalesce(matched_text, '') AS text
        FROM (
            FROM count_versions WHERE status IN ('imported', 'change_only', 'missing')
            UNION ALL BY NAME FROM imported_cells
        )
        WHERE sha256 IN (SELECT unnest(?))
        QUALIFY row_number() OVER (PARTITION BY week_start, indicator ORDER BY version DESC NULLS FIRST) = 1
        ORDER BY ALL
        """,
        list(sha256s),
    )
