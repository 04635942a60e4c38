"""Simulated figures never share a home with real ones."""

from flows import FlowError
from flows.runtime.home import Home
from warehouse.database import Database
from warehouse.queries.sources import origin_of, set_origin

ORIGINS = {"cncert": "CNCERT's reports", "sample": "simulated sample reports", "imported": "real figures"}


def check_origin(database: Database, origin: str) -> None:
    if (held := origin_of(database)) and (held == "sample") != (origin == "sample"):
        raise FlowError(
            f"This home holds {ORIGINS[held]}, and cannot take {ORIGINS[origin]}. "
            "Name another home with --home."
        )


def claim_for_reports(home: Home, simulated: bool) -> None:
    origin = "sample" if simulated else "cncert"
    with home.store.reading() as database:
        check_origin(database, origin)
        is_claimed = origin_of(database) == origin
    if not is_claimed:
        with home.store.writing() as database:
            set_origin(database, origin)


def settle_origin(database: Database, *, has_tables: bool) -> None:
    """A home whose only import is taken back is as empty as it was."""
    if origin_of(database) in (None, "imported"):
        set_origin(database, "imported" if has_tables else None)
