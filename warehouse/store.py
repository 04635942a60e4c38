"""The private warehouse file. A change is made in a copy, which replaces the file only once it is whole."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import duckdb
from duckdb import DuckDBPyConnection

from warehouse import FORMAT_VERSION, WarehouseError
from warehouse.database import Database, literal
from warehouse.editions import FILE_NAME, Editions, checksum
from warehouse.files import replacing

if TYPE_CHECKING:
    from concurrent.futures import Future

# Analysts' tools lag, and sitcast contacts nothing unasked.
CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "storage_compatibility_version": "v1.0.0",
    "autoinstall_known_extensions": False,
}

_found_whole: set[tuple[int, ...]] = set()


class Store:
    """Any number may read. The caller makes sure that only one writes."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.private = home / "private" / FILE_NAME
        self.published = home / FILE_NAME
        self.editions = Editions(home)
        self.damaged_copy: Path | None = None  # where a writer has put a private file that it gave up

    @property
    def newest(self) -> Path | None:
        """None if nothing is stored."""
        places = (self.private, self.published, self.editions.folder)
        return next((path for path in places if path.exists()), None)

    @contextmanager
    def reading(self) -> Iterator[Database]:
        if not self.newest:
            raise WarehouseError(
                f"Nothing is stored in {self.home} yet. Start with `sitcast backfill`, `sitcast init` or "
                "`sitcast import`, or name another home with --home."
            )
        if self._private_is_whole():
            with self._connect(_reading(self.private)) as database:
                if self._format_version(database) == FORMAT_VERSION:
                    yield database
                    return
        # A reader holds no lock, so it mends or upgrades a copy and leaves the file to the next run.
        with self.trying() as database:
            yield database

    @contextmanager
    def trying(self) -> Iterator[Database]:
        """A copy to change at will, which is thrown away. It needs no lock, and no home."""
        with TemporaryDirectory() as folder, self._drafting(Path(folder) / FILE_NAME) as database:
            yield database

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """All of the block's changes are kept or, if it raises or the process dies, none."""
        _open_for_reading.cache_clear()
        self.private.parent.mkdir(parents=True, exist_ok=True)
        for leftover in self.private.parent.glob(".*.partial*"):
            (shutil.rmtree if leftover.is_dir() else Path.unlink)(leftover)
        with replacing(self.private) as partial:
            with _where_duckdb_can_write(partial) as draft, self._drafting(draft) as database:
                yield database
                # Closing would checkpoint too, but says nothing if the disk is full.
                database.execute("CHECKPOINT")
            if self.private.exists() and not self._private_is_whole():
                self.damaged_copy = self.private.with_name(f"damaged-{checksum(self.private)}.duckdb")
                self.private.replace(self.damaged_copy)
            elif self._is_restored_from_published():
                self.editions.new_folder(checksum(self.published))  # it is ours now, and no analyst's change
        _found_whole.add(_identity(self.private))

    @contextmanager
    def _drafting(self, draft: Path) -> Iterator[Database]:
        """Opens at `draft` the last state that sitcast itself wrote, in today's format."""
        from warehouse import migrations

        if not self.newest:
            draft.write_bytes(blank_warehouse().result())
        elif self._private_is_whole():
            shutil.copyfile(self.private, draft)
        elif self._is_restored_from_published():
            shutil.copyfile(self.published, draft)
        elif not self.editions.restore(draft):
            raise WarehouseError(
                f"The warehouse {self.private} is missing or damaged, and no copy of it is as sitcast left "
                "it. Nothing was changed. Put a backup there or, to accept what analysts changed, a copy of "
                f"{self.published}."
            )
        with self._connect(_drafted(draft)) as database:
            if (found := self._format_version(database)) < FORMAT_VERSION:
                migrations.upgrade(database.connection, found)
            yield database

    def _is_restored_from_published(self) -> bool:
        return self.newest == self.published and not self.editions.folder.exists()

    def _private_is_whole(self) -> bool:
        """A file that was published has a known checksum. DuckDB checks any other's blocks as it reads."""
        if not self.private.exists():
            return False
        if (identity := _identity(self.private)) in _found_whole:
            return True
        if not self.editions.knows(checksum(self.private)):
            try:
                with _reading(self.private) as connection:
                    for (name,) in connection.sql("SELECT table_name FROM duckdb_tables()").fetchall():
                        connection.table(name).aggregate("max(hash(COLUMNS(*)))").fetchall()
            except duckdb.Error as error:
                if "set lock" in str(error):
                    raise self._unusable(error) from error  # someone has it open, which is no damage
                return False
        _found_whole.add(identity)
        return True

    @contextmanager
    def _connect(self, opening: AbstractContextManager[DuckDBPyConnection]) -> Iterator[Database]:
        try:
            with opening as connection:
                yield Database(connection)
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            raise self._unusable(error) from error

    def _unusable(self, error: duckdb.Error) -> WarehouseError:
        return WarehouseError(f"The warehouse in {self.home} cannot be used: {error}")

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


@cache
def blank_warehouse() -> "Future[bytes]":
    """Made in the background. Whoever will need one can ask early, and load libraries meanwhile."""
    from concurrent.futures import ThreadPoolExecutor

    from warehouse import migrations

    def make() -> bytes:
        with TemporaryDirectory() as folder:
            with _drafted(file := Path(folder) / FILE_NAME) as connection:
                migrations.create(connection)
                connection.execute("CHECKPOINT")
            return file.read_bytes()

    return ThreadPoolExecutor(1).submit(make)


@contextmanager
def _where_duckdb_can_write(path: Path) -> Iterator[Path]:
    """DuckDB takes a `?` in a path for a query, and would put its log outside the home."""
    if "?" not in str(path.resolve()):
        yield path
        return
    with TemporaryDirectory() as folder:
        yield Path(folder) / FILE_NAME
        shutil.copyfile(Path(folder) / FILE_NAME, path)


@contextmanager
def _drafted(path: Path) -> Iterator[DuckDBPyConnection]:
    """A draft is kept whole or not at all, so it needs no log."""
    with _attached(path, "RECOVERY_MODE no_wal_writes") as connection:
        yield connection


@contextmanager
def _reading(path: Path) -> Iterator[DuckDBPyConnection]:
    with _open_for_reading(path, _identity(path)).cursor() as cursor:
        cursor.execute("USE sitcast")
        yield cursor


@lru_cache(maxsize=1)
def _open_for_reading(path: Path, identity: tuple[int, ...]) -> DuckDBPyConnection:
    """Kept open while the file is the same one, as a run reads it many times."""
    return _attached(path, "READ_ONLY")


def _attached(path: Path, mode: str) -> DuckDBPyConnection:
    connection = duckdb.connect(config=CONFIG | {"temp_directory": f"{path}.tmp"})
    connection.execute(f"ATTACH {literal(str(path))} AS sitcast (TYPE duckdb, {mode}); USE sitcast")
    return connection


def _identity(file: Path) -> tuple[int, ...]:
    status = file.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns
