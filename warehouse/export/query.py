"""A user's own query, printed."""

import json
import math
import re
import sys
from typing import Any

import duckdb
from duckdb import DuckDBPyRelation, StatementType

from warehouse import WarehouseError
from warehouse.database import Database
from warehouse.export.text import write_csv

MOST_ROWS_IN_TABLE = 1000
READING = ([StatementType.SELECT], [StatementType.MULTI])  # PIVOT is the second


def print_query(database: Database, sql: str, form: str) -> None:
    try:
        result = _reading_statement(database, sql)
        if form == "table":
            width = None if sys.stdout.isatty() else 10_000
            result.show(max_rows=MOST_ROWS_IN_TABLE, max_width=width, max_col_width=200)
        elif form == "csv":
            write_csv(result, sys.stdout)
        else:
            rows = [dict(zip(result.columns, map(_for_json, row), strict=True)) for row in result.iter_rows()]
            print(json.dumps(rows, default=str, ensure_ascii=False, allow_nan=False))
    except duckdb.Error as error:
        raise WarehouseError(f"The query failed, and nothing was changed. {error}") from error


def _reading_statement(database: Database, sql: str) -> DuckDBPyRelation:
    """A read-only connection could still attach a file to write to, or copy over one."""
    if [statement.type for statement in database.connection.extract_statements(sql)] not in READING:
        raise WarehouseError(
            "`sql` runs one statement that only reads, such as SELECT, FROM or DESCRIBE, so nothing was "
            "changed. To write a file, use --format csv or `sitcast export`."
        )
    # A WITH clause can hold a COPY, but not in a subquery.
    bare = re.sub(r";[;\s]*(--.*)?\s*\Z", "", sql)
    return database.connection.sql(f"FROM ({bare}\n)")


def _for_json(cell: Any) -> Any:
    """JSON has no NaN or infinity, and only text for keys."""
    if isinstance(cell, dict):
        return {str(key): _for_json(value) for key, value in cell.items()}
    if isinstance(cell, list | tuple):
        return [_for_json(value) for value in cell]
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
