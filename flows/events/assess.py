"""What assessing one's own network did and found."""

from dataclasses import dataclass
from pathlib import Path

from flows.events import Event


@dataclass(frozen=True)
class SimulatedInput(Event):
    is_stored: bool  # not in a home that holds real rows


@dataclass(frozen=True)
class SimulatedRemoved(Event):
    pass


@dataclass(frozen=True)
class ColumnsIgnored(Event):
    file: str
    headings: tuple[str, ...]


@dataclass(frozen=True)
class EmptyRowsSkipped(Event):
    file: str
    rows: int


@dataclass(frozen=True)
class InventoryUsed(Event):
    readings: tuple[str, ...]


@dataclass(frozen=True)
class LimitsStated(Event):
    readings: tuple[str, ...]


@dataclass(frozen=True)
class NumberedAgain(Event):
    file: str


@dataclass(frozen=True)
class ReadingsReplaced(Event):
    rows: int


@dataclass(frozen=True)
class ScoresReplaced(Event):
    before: int
    after: int


@dataclass(frozen=True)
class FutureHeldBack(Event):
    rows: int
    file: str
    first_time: str


@dataclass(frozen=True)
class BpnnsReady(Event):
    scored_rows: int
    file: str
    hidden_units: tuple[int, ...]
    were_trained: bool
    damaged: Path | None
    constant_columns: tuple[str, ...]


@dataclass(frozen=True)
class TooFewScores(Event):
    group: str
    rows: int
    needed: int


@dataclass(frozen=True)
class BpnnTried(Event):
    group: str
    rows_left_out: int  # scored, but with an empty cell
    held_out_rows: int
    bpnn_accuracy: float
    rule_accuracy: float
    beats_rule: bool
    beats_constant: bool


@dataclass(frozen=True)
class ReadingsAssessed(Event):
    rows: int
    in_history: int


@dataclass(frozen=True)
class ReadingsMissing(Event):
    rows: int
    readings: tuple[str, ...]


@dataclass(frozen=True)
class ReadingsBeyondRange(Event):
    rows: int
    readings: tuple[str, ...]


@dataclass(frozen=True)
class NewestAssessed(Event):
    time: str
    level: str | None
    drivers: str | None
    unknown_groups: str | None
    simulated: bool


@dataclass(frozen=True)
class NoReadings(Event):
    pass


@dataclass(frozen=True)
class StarterWritten(Event):
    path: Path
    new_rows: int


@dataclass(frozen=True)
class StarterLeft(Event):
    """It has been edited, and its scores are not in force."""

    path: Path
