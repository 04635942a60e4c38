"""The one folder that holds all state."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flows import FlowError
from warehouse.queries.home import status_of
from warehouse.store import Store

LEAST_FREE_MB = 16  # less than this cannot hold even one more copy of the warehouse
LOCK_PATIENCE_SECONDS = 2 * 3600  # a first backfill at a polite pace takes most of one


class Home:
    def __init__(self, folder: Path | str | None = None) -> None:
        chosen = folder or os.environ.get("SITCAST_HOME") or data_folder("sitcast")
        self.folder = Path(chosen).expanduser().absolute()
        self.store = Store(self.folder)
        self.archive = self.folder / "archive"
        self.checkpoints = self.folder / "checkpoints"
        self.corrections = self.folder / "corrections.csv"
        self.prefect = self.folder / "prefect"
        self.prefect_login = self.prefect / "login"
        self.settings_file = self.folder / "sitcast.toml"
        self.report = self.folder / "report.html"

    def table_file(self, sha256: str, name: str) -> Path:
        """Where the copy of an imported file is kept."""
        return self.folder / "imports" / f"{sha256}{Path(name).suffix.lower()}"

    @property
    def advice_when_empty(self) -> str:
        return f"{self.folder} holds no counts yet. Start with `sitcast backfill`, `init` or `import`."

    def require_counts(self, *, or_reports: bool = False) -> dict[str, Any]:
        """The home's status. An empty home fails here, before a server starts or a run is recorded."""
        if self.store.newest:
            with self.store.reading() as database:
                status = status_of(database)
            if status["weeks"] or (or_reports and self.archive.exists()):
                return status
        raise FlowError(self.advice_when_empty)

    def create(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / ".lock").touch()
        except OSError as error:
            raise FlowError(
                f"Cannot write to the home {self.folder}: {error.strerror}. Nothing was changed. "
                "Name a writable folder with --home or SITCAST_HOME."
            ) from error
        if self.free_mb < LEAST_FREE_MB:
            raise FlowError(
                f"The disk of {self.folder} is full: {self.free_mb} MB is free. Nothing was changed."
            )

    @property
    def free_mb(self) -> int:
        return shutil.disk_usage(self.folder).free >> 20

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time. The system frees the lock of a process that dies."""
        from filelock import FileLock, Timeout

        from flows.runtime.progress import note

        self.create()
        lock = FileLock(self.folder / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            note(f"Another run is using {self.folder}. Waiting for it.")
            try:
                lock.acquire(timeout=LOCK_PATIENCE_SECONDS)
            except Timeout as error:
                raise FlowError(
                    f"Another run has held {self.folder} for two hours. Nothing was changed."
                ) from error
        try:
            yield
        finally:
            lock.release()


def data_folder(name: str) -> Path:
    from platformdirs import user_data_path

    return user_data_path(name)
