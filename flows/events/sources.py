"""What came of following the sources, of imports and of taking them back."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from flows.events import Event


@dataclass(frozen=True)
class SourceFailed(Event):
    source_name: str
    cause: str  # quotes nothing of the file, so it may go into tables and alerts
    detail: str = ""  # may name a cell: for the terminal alone
    is_failure = True


@dataclass(frozen=True)
class DeliveryTaken(Event):
    source_name: str
    is_import: bool
    number: int
    address: str
    row_count: int
    first_day: date
    last_day: date
    notes: tuple[str, ...]
    ignored_columns: tuple[str, ...]


@dataclass(frozen=True)
class ImportRepeated(Event):
    number: int


@dataclass(frozen=True)
class DeliveryUndone(Event):
    source_name: str
    is_import: bool
    number: int
    address: str


@dataclass(frozen=True)
class WeeksHeldBack(Event):
    source_name: str
    reason: str
    weeks: tuple[date, ...]


@dataclass(frozen=True)
class HistoryToCome(Event):
    source_name: str
    weeks: int


@dataclass(frozen=True)
class SourceReadAgain(Event):
    source_name: str
    files: int
    refused: int


@dataclass(frozen=True)
class SourceSetAside(Event):
    source_name: str


@dataclass(frozen=True)
class SourceOverdue(Event):
    source_name: str
    last_week: date
    expected_by: date


@dataclass(frozen=True)
class NothingDue(Event):
    is_cncert_alone: bool


@dataclass(frozen=True)
class SiteLeftAlone(Event):
    pass


@dataclass(frozen=True)
class SeriesRenamed(Event):
    old: str
    new: str


@dataclass(frozen=True)
class IndexDefined(Event):
    name: str
    target: str
    had_other_weights: bool


@dataclass(frozen=True)
class IndexLacksSeries(Event):
    name: str
    series: tuple[str, ...]


@dataclass(frozen=True)
class OutsideTheIndex(Event):
    series: tuple[str, ...]
    has_index: bool


@dataclass(frozen=True)
class ImportStored(Event):
    shortage: str | None  # why the home is too little to train on


@dataclass(frozen=True)
class Checked(Event):
    """A line of `doctor`."""

    name: str
    outcome: str  # ok, failed or skipped
    message: str

    @property
    def is_failure(self) -> bool:  # type: ignore[override]
        return self.outcome == "failed"


@dataclass(frozen=True)
class BundleSaved(Event):
    path: Path
