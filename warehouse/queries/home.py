"""What a home is."""

from warehouse.database import Database


def is_simulated(database: Database) -> bool:
    return bool(database.value("SELECT is_simulated()"))
