"""An open warehouse: queries, and writes of whole frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from duckdb import DuckDBPyConnection

if TYPE_CHECKING:
    import pandas as pd


class Database:
    """Values always travel as parameters or frames. Only the project's own names are put into SQL."""

    def __init__(self, connection: DuckDBPyConnection) -> None:
        self.connection = connection

    def execute(self, sql: str, *parameters: object) -> None:
        self.connection.execute(sql, parameters)

    def frame(self, sql: str, *parameters: object) -> pd.DataFrame:
        return self.connection.execute(sql, parameters).df()

    def rows(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        result = self.connection.execute(sql, parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def row(self, sql: str, *parameters: object) -> dict[str, Any]:
        """The first row, or an empty one."""
        return next(iter(self.rows(sql, *parameters)), {})

    def value(self, sql: str, *parameters: object) -> Any:
        return next(iter(self.row(sql, *parameters).values()), None)

    def append(self, table: str, rows: pd.DataFrame) -> None:
        """Columns are matched by name, and NaN is stored as null."""
        if len(rows):
            self.connection.register("incoming", rows)
            self.connection.execute(f"INSERT INTO {table} BY NAME FROM incoming")
            self.connection.unregister("incoming")

    def append_row(self, table: str, row: Mapping[str, object]) -> None:
        self.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", *row.values()
        )

    def replace(self, table: str, rows: pd.DataFrame, where: str = "true") -> None:
        self.execute(f"DELETE FROM {table} WHERE {where}")
        self.append(table, rows)

    def upsert(self, table: str, rows: pd.DataFrame, key: Sequence[str]) -> None:
        """Stores the rows in place of any that share their key."""
        if len(rows):
            self.connection.register("incoming", rows)
            same = " AND ".join(f'{table}."{name}" = incoming."{name}"' for name in key)
            self.execute(f"DELETE FROM {table} USING incoming WHERE {same}")
            self.append(table, rows)


def literal(text: str) -> str:
    """Text as SQL, where a parameter cannot stand, or where binding one would load pandas for nothing."""
    return "'" + text.replace("'", "''") + "'"
