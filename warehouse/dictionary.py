"""The data dictionary, from a warehouse's own comments: `python -m warehouse.dictionary`."""

from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from warehouse.schema import RELATIONS
from warehouse.store import Store

HEAD = """# Data dictionary

Every table and view of `sitcast.duckdb`. `make dictionary` generates this page from their comments.
"""


def dictionary() -> str:
    with TemporaryDirectory() as folder, Store(Path(folder)).writing() as database:
        columns = database.rows(
            "SELECT table_name, column_name, data_type, comment FROM duckdb_columns() "
            "WHERE NOT internal ORDER BY table_name, column_index"
        )
    about = {relation.name: relation.comment for relation in RELATIONS}
    lines = [HEAD, " · ".join(f"[{name}](#{name})" for name in sorted(about))]
    for name, rows in groupby(columns, key=lambda column: column["table_name"]):
        lines += ["", f"## {name}", "", about[name], "", "| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{row['column_name']}` | {row['data_type']} | {row['comment']} |" for row in rows]
    return "\n".join(lines)


if __name__ == "__main__":
    print(dictionary())
