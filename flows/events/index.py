"""What deriving the counts found."""

from dataclasses import dataclass
from datetime import date

from flows.events import Event


@dataclass(frozen=True)
class Change:
    """A count that was known before. A figure is None where it is unknown."""

    week_start: date
    indicator: str
    old: float | None
    new: float | None
    old_pct: float | None
    new_pct: float | None


@dataclass(frozen=True)
class CountsChanged(Event):
    weeks: int = 0  # that gained or changed a count
    added: int = 0
    revised: int = 0
    withdrawn: int = 0
    changes: tuple[Change, ...] = ()  # the latest 1,000 of the revised and withdrawn


@dataclass(frozen=True)
class Suspect:
    week_start: date
    indicator: str
    observed: str


@dataclass(frozen=True)
class SuspectCounts(Event):
    """Counts far from their series' usual size. They are stored."""

    suspects: tuple[Suspect, ...]


@dataclass(frozen=True)
class CorrectionsIdle(Event):
    """Lines for series that no source gives any more."""

    indicators: tuple[str, ...]
