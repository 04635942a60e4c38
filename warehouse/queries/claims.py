"""What the deliveries in force say."""

from collections.abc import Collection

import pandas as pd

from warehouse.database import Database


def replace_cells(database: Database, cells: pd.DataFrame, in_force: Collection[int]) -> None:
    """A figure that has not changed keeps its evidence while that delivery is in force.

    Otherwise each day's copy of a feed would be a new version of every count in its history.
    """
    database.execute("CREATE OR REPLACE TEMP TABLE fresh_cells AS FROM imported_cells LIMIT 0")
    database.append("fresh_cells", cells)
    database.execute(
        """
        UPDATE fresh_cells new
        SET address = old.address, sha256 = old.sha256, page = old.page, matched_text = old.matched_text,
            source_name = old.source_name
        FROM (
            FROM imported_cells SEMI JOIN (FROM deliveries WHERE delivery_id IN (SELECT unnest(?)))
            USING (sha256, source_name)
        ) old
        WHERE new.week_start = old.week_start AND new.indicator = old.indicator AND new.sha256 <> old.sha256
          AND new.value IS NOT DISTINCT FROM old.value AND new.change_pct IS NOT DISTINCT FROM old.change_pct
        """,
        list(in_force),
    )
    database.execute("DELETE FROM imported_cells")
    database.execute("INSERT INTO imported_cells FROM fresh_cells ORDER BY week_start, indicator")


def forget_evidence(database: Database, source_name: str) -> None:
    database.execute("DELETE FROM imported_cells WHERE source_name = ?", source_name)


def imported_ratings(database: Database) -> pd.DataFrame:
    return database.frame("FROM imported_ratings")


def replace_ratings(database: Database, ratings: pd.DataFrame) -> None:
    database.replace("imported_ratings", ratings)
