"""Creates the schema, and brings an older file up to it.

Tables take their declared shape by themselves: a new column is null or has its default, and views and macros
are remade. Only what needs judgement is written out, in `to_VERSION/*.sql`. There the tables of the file as
it was found are in the schema `found`.
"""

import re
from collections.abc import Iterator
from graphlib import TopologicalSorter
from importlib.resources import files

from duckdb import DuckDBPyConnection

from warehouse import FORMAT_VERSION
from warehouse.database import literal
from warehouse.schema import MACROS, RELATIONS, TABLES, VIEWS


def create(connection: DuckDBPyConnection) -> None:
    connection.begin()
    _declare(connection)
    connection.execute(f"INSERT INTO home (format_version) VALUES ({FORMAT_VERSION})")
    connection.commit()


def upgrade(connection: DuckDBPyConnection, found: int) -> None:
    """Tables that an analyst added to a file that was restored from theirs are left as they are."""
    steps = "\n".join(_steps_after(found))
    stored = [name for (name,) in connection.sql("SELECT table_name FROM duckdb_tables()").fetchall()]
    ours = [name for name in stored if name in TABLES or name in VIEWS or f"found.{name}" in steps]
    connection.execute("CREATE SCHEMA found")
    for name in ours:
        connection.execute(f"CREATE TABLE found.{name} AS FROM main.{name}; DROP TABLE main.{name}")
    for name in TABLES:
        connection.execute(f"DROP VIEW IF EXISTS {name}")
    _declare(connection)
    for name in TABLES.keys() & ours:
        kept = TABLES[name].comments.keys() & connection.sql(f"FROM found.{name}").columns
        columns = ", ".join(f'"{column}"' for column in kept)
        connection.execute(f"INSERT INTO main.{name} BY NAME SELECT {columns} FROM found.{name}")
    connection.execute(f"{steps}\nUPDATE home SET format_version = {FORMAT_VERSION}")
    connection.execute("DROP SCHEMA found CASCADE")


def _steps_after(found: int) -> Iterator[str]:
    for version in range(found + 1, FORMAT_VERSION + 1):
        for step in sorted((files(__name__) / f"to_{version}").iterdir(), key=str):
            yield step.read_text("utf-8")


def _declare(connection: DuckDBPyConnection) -> None:
    for statement in (*(table.create_sql() for table in TABLES.values()), *_views_and_macros()):
        connection.execute(statement)
    for relation in RELATIONS:
        kind, comments = "TABLE" if relation.name in TABLES else "VIEW", relation.comments
        connection.execute(
            f"COMMENT ON {kind} {relation.name} IS {literal(relation.comment)};"
            + "".join(
                f'COMMENT ON COLUMN {relation.name}."{column}" IS {literal(comments[column])};'
                for column in connection.sql(f"FROM {relation.name}").columns
            )
        )


def _views_and_macros() -> list[str]:
    """Each after those that it calls, or names after FROM or JOIN."""
    statements = {name: f"CREATE OR REPLACE VIEW {name} AS {view.query}" for name, view in VIEWS.items()}
    statements |= {re.findall(r"MACRO (\w+)", macro)[0]: macro for macro in MACROS}
    named = re.compile(r"(?:FROM|JOIN)\s+(\w+)(?![\w(])|(\w+)\(")
    needs = {
        name: {"".join(found) for found in named.findall(sql)} & statements.keys() - {name}
        for name, sql in statements.items()
    }
    return [statements[name] for name in TopologicalSorter(needs).static_order()]
