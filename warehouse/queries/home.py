"""What a home is."""

from typing import Any

from warehouse.database import Database


def is_simulated(database: Database) -> bool:
    return bool(database.value("SELECT is_simulated()"))


def status_of(database: Database) -> dict[str, Any]:
    return database.row("FROM status")
