"""A user's own query, printed."""

import json
import sys

import duckdb

from warehouse import WarehouseError
from warehouse.database import Database

MOST_ROWS_IN_TABLE = 1000


def print_query(database: Database, sql: str, form: str) -> None:
    try:
        result = database.connection.sql(sql)
        if result is None:
            return
        if form == "table":
            width = None if sys.stdout.isatty() else 10_000
            result.show(max_rows=MOST_ROWS_IN_TABLE, max_width=width, max_col_width=200)
            return
        from warehouse.export import write_csv

        if form == "csv":
            write_csv(result, sys.stdout)
        else:
            rows = [dict(zip(result.columns, row, strict=True)) for row in result.iter_rows()]
            print(json.dumps(rows, default=str, ensure_ascii=False))
    except duckdb.Error as error:
        raise WarehouseError(f"The query failed, and nothing was changed. {error}") from error
