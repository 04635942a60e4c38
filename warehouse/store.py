"""The private warehouse file. A change is made in a copy, which replaces the file only once it is whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from warehouse import FORMAT_VERSION, WarehouseError
from warehouse.database import Database
from warehouse.files import replacing

PUBLISHED_NAME = "sitcast.duckdb"
# Analysts' tools lag, and sitcast contacts nothing unasked.
CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "storage_compatibility_version": "v1.0.0",
    "autoinstall_known_extensions": False,
}


class Store:
    """Any number may read. The caller makes sure that only one writes."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.private = home / "private" / PUBLISHED_NAME
        self.published = home / PUBLISHED_NAME

    @property
    def newest(self) -> Path | None:
        """A home restored from nothing but the analysts' file carries on from that."""
        return next((path for path in (self.private, self.published) if path.exists()), None)

    @contextmanager
    def reading(self) -> Iterator[Database]:
        if not (path := self.newest):
            raise WarehouseError(
                f"Nothing is stored in {self.home} yet. Start with `sitcast backfill` or `sitcast import`, "
                "or name another home with --home."
            )
        with self._connect(path, read_only=True) as database:
            if self._format_version(database) == FORMAT_VERSION:
                yield database
                return
        from tempfile import TemporaryDirectory

        # A reader holds no lock, so it upgrades a copy and leaves the file to the next run.
        with TemporaryDirectory() as folder:
            copy = Store(Path(folder))
            shutil.copyfile(path, copy.published)
            with copy.writing():
                pass
            with copy.reading() as database:
                yield database

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """All of the block's changes are kept or, if it raises or the process dies, none."""
        from warehouse import migrations

        source = self.newest
        self.private.parent.mkdir(parents=True, exist_ok=True)
        for leftover in self.private.parent.glob(".*.partial*"):
            leftover.unlink()
        with replacing(self.private) as draft:
            if source:
                shutil.copyfile(source, draft)
            else:
                draft.unlink()  # DuckDB takes an empty file for a damaged one
            with self._connect(draft, read_only=False) as database:
                if not source:
                    migrations.create(database.connection)
                elif (found := self._format_version(database)) < FORMAT_VERSION:
                    migrations.upgrade(database.connection, found)
                yield database
                # Closing would checkpoint too, but says nothing if the disk is full.
                database.execute("CHECKPOINT")

    @contextmanager
    def _connect(self, path: Path, *, read_only: bool) -> Iterator[Database]:
        try:
            with duckdb.connect(path, read_only=read_only, config=CONFIG) as connection:
                yield Database(connection)
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            raise WarehouseError(f"The warehouse in {self.home} cannot be used: {error}") from error

    def _format_version(self, database: Database) -> int:
        try:
            found: int = database.value("SELECT format_version FROM home")
        except (duckdb.CatalogException, duckdb.BinderException) as error:
            raise WarehouseError(f"{self.newest} is not sitcast's. Name another home with --home.") from error
        if found > FORMAT_VERSION:
            raise WarehouseError(
                f"{self.home} has format version {found}, and this sitcast knows up to {FORMAT_VERSION}. "
                "It was left as it is. Upgrade sitcast."
            )
        return found
