"""Creates the schema, and brings an older file up to it."""

from duckdb import DuckDBPyConnection

from warehouse import FORMAT_VERSION
from warehouse.schema import MACROS, RELATIONS, TABLES, VIEWS

# The SQL that takes the tables to each format version from the one before. Views and macros are remade.
STEPS: dict[int, str] = {}


def create(connection: DuckDBPyConnection) -> None:
    connection.begin()
    for table in TABLES.values():
        connection.execute(table.create_sql())
    connection.execute(f"INSERT INTO home (format_version) VALUES ({FORMAT_VERSION})")
    _describe(connection)
    connection.commit()


def upgrade(connection: DuckDBPyConnection, found: int) -> None:
    connection.begin()
    for version in range(found + 1, FORMAT_VERSION + 1):
        connection.execute(STEPS[version])
    connection.execute(f"UPDATE home SET format_version = {FORMAT_VERSION}")
    _describe(connection)
    connection.commit()


def _describe(connection: DuckDBPyConnection) -> None:
    """Makes the macros and views, and comments on everything."""
    for macro in MACROS:
        connection.execute(macro)
    for view in VIEWS.values():
        connection.execute(f"CREATE OR REPLACE VIEW {view.name} AS {view.query}")
    for relation in RELATIONS:
        kind = "TABLE" if relation.name in TABLES else "VIEW"
        connection.execute(f"COMMENT ON {kind} {relation.name} IS {_literal(relation.comment)}")
        comments = relation.comments
        for column in connection.sql(f"FROM {relation.name}").columns:
            connection.execute(
                f'COMMENT ON COLUMN {relation.name}."{column}" IS {_literal(comments[column])}'
            )


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
