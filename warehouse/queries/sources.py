"""The sources that a home follows, and how each is doing."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any

from warehouse.database import Database


def source_statuses(database: Database, today: date) -> list[dict[str, Any]]:
    # Binding a parameter would load pandas, which `status` does without.
    return database.rows(f"FROM source_status_on(DATE '{today:%Y-%m-%d}')")


def replace_sources(database: Database, sources: Sequence[Mapping[str, object]]) -> None:
    """Each keeps the outcome of its last look."""
    looks = database.rows("SELECT source_name, fetched_at, failure FROM sources")
    last_look = {look["source_name"]: look for look in looks}
    database.execute("DELETE FROM sources")
    for source in sources:
        database.append_row("sources", {**last_look.get(source["source_name"], {}), **source})


def record_look(database: Database, source_name: str, at: datetime | None, failure: str | None) -> None:
    database.execute(
        "UPDATE sources SET fetched_at = coalesce(?, fetched_at), failure = ? WHERE source_name = ?",
        at,
        failure,
        source_name,
    )


def origin_of(database: Database) -> str | None:
    origin: str | None = database.value("SELECT origin FROM home")
    return origin


def set_origin(database: Database, origin: str | None) -> None:
    database.execute("UPDATE home SET origin = ?", origin)


def source_kinds(database: Database) -> dict[str, str]:
    return {row["source_name"]: row["kind"] for row in database.rows("FROM sources")}


def source_failures(database: Database) -> dict[str, str | None]:
    return {row["source_name"]: row["failure"] for row in database.rows("FROM sources")}


def holds_only_own_files(database: Database) -> bool:
    """Whether tables have come, even if they were all taken back, and none of CNCERT's reports."""
    return bool(
        database.value(
            "SELECT coalesce(origin, 'imported') = 'imported' "
            "AND EXISTS (FROM deliveries WHERE content = 'counts') FROM home"
        )
    )


def has_forecasts(database: Database) -> bool:
    return bool(database.value("SELECT EXISTS (FROM issued_forecasts)"))


def home_status(database: Database, today: date) -> dict[str, Any]:
    return database.row(f"FROM status_on(DATE '{today:%Y-%m-%d}')")
