"""What befell the run itself."""

from dataclasses import dataclass
from pathlib import Path

from flows.events import Event


@dataclass(frozen=True)
class Stopped(Event):
    cause: str
    is_failure = True


@dataclass(frozen=True)
class WarehouseRecovered(Event):
    damaged_copy: Path


@dataclass(frozen=True)
class AnalystChangesKept(Event):
    folder: Path
