"""What this home is, and what has happened in it."""

from warehouse.schema.declare import table

HOME = table(
    "home",
    "One row that says what this file holds.",
    format_version=("INTEGER NOT NULL", "The version of this file's schema."),
    origin=(
        "VARCHAR",
        "`cncert`, `sample` (SIMULATED) or `imported` (tables and feeds alone); null if empty.",
    ),
    index_name=("VARCHAR", "The name of the home's main index."),
)

RUNS = table(
    "runs",
    "Every run of a command that writes, with its outcome and the versions that it used.",
    run_id=("VARCHAR NOT NULL", "Its id, which is that of its Prefect flow run if it had one."),
    command=("VARCHAR NOT NULL", "The command, such as `run` or `backfill`."),
    started_at=("TIMESTAMP NOT NULL", "When it started, in UTC."),
    finished_at=("TIMESTAMP", "When it ended, in UTC; null if it was killed."),
    outcome=("VARCHAR NOT NULL", "`new_data`, `nothing_new`, `overdue`, `failed`, `done` or `running`."),
    message=("VARCHAR", "What it found, or why it failed."),
    versions=("VARCHAR NOT NULL", "The versions of sitcast, its reader and its main libraries, as JSON."),
)

SIMULATED_MACRO = """
CREATE OR REPLACE MACRO is_simulated() AS (SELECT origin IS NOT DISTINCT FROM 'sample' FROM home)
"""

RELATIONS = (HOME, RUNS)
MACROS = (SIMULATED_MACRO,)
