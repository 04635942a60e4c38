"""The record of runs. At most one is running, as a run holds the home's lock."""

import json
from datetime import datetime

from warehouse.database import Database

KILLED = "The run was killed before it finished."


def begin_run(database: Database, run_id: str, command: str, now: datetime, versions: dict[str, str]) -> None:
    database.execute("UPDATE runs SET outcome = 'failed', message = ? WHERE outcome = 'running'", KILLED)
    row = {"run_id": run_id, "command": command, "started_at": now, "outcome": "running"}
    database.append_row("runs", row | {"versions": json.dumps(versions)})


def end_run(database: Database, now: datetime, outcome: str, message: str) -> None:
    database.execute(
        "UPDATE runs SET finished_at = ?, outcome = ?, message = ? WHERE outcome = 'running'",
        now,
        outcome,
        message,
    )
