"""Which days the deliveries vouch for, so that a day without rows there is a true zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from transforms.tables.overlap import day_number
from transforms.tables.tally import Tally
from transforms.vocabulary import monday_of, sunday_of

# Days between two files are no quiet spell if they would usually hold this many events (odds below 1%).
TOO_MANY_TO_MISS = 5


@dataclass(frozen=True)
class Delivery:
    key: int | str
    tally: Tally
    received_at: datetime  # for an address, the latest fetch that gave these bytes. Without a zone, UTC
    fetched: bool = False

    @property
    def received_on(self) -> date:
        return local_day(self.received_at, self.tally.timezone)


def local_day(at: datetime, zone: str | None) -> date:
    return at.replace(tzinfo=at.tzinfo or UTC).astimezone(ZoneInfo(zone or "UTC")).date()


@dataclass(frozen=True)
class Coverage:
    """Arrays over whole weeks of days, from `start`, a Monday."""

    start: int
    speaker: np.ndarray  # the position of the newest delivery that speaks for the day
    vouched: np.ndarray
    first: int  # the first day and the last that are vouched for, counted from `start`
    last: int


def coverage_of(deliveries: Sequence[Delivery], row_days: np.ndarray, rows: np.ndarray) -> Coverage:
    """`rows` is how many rows stand on each of `row_days`."""
    tallies = [delivery.tally for delivery in deliveries]
    whole_to = [_last_whole_day(delivery, tallies) for delivery in deliveries]
    lasts = [max(tally.last_day, last) for tally, last in zip(tallies, whole_to, strict=True)]
    start = day_number(monday_of(min(tally.first_day for tally in tallies)))
    speaker = np.full(day_number(sunday_of(max(lasts))) + 1 - start, -1)
    for position, (tally, last) in enumerate(zip(tallies, lasts, strict=True)):
        speaker[day_number(tally.first_day) - start : day_number(last) + 1 - start] = position
    vouched = speaker >= 0
    first_day, last_day = int(vouched.argmax()), max(day_number(max(whole_to)) - start, -1)
    daily = np.bincount(row_days - start, rows, len(speaker))
    for gap in _gaps(vouched):
        vouched[gap] = _is_quiet(gap, daily, speaker >= 0, tallies)
    return Coverage(start, speaker, vouched, first_day, last_day)


def _last_whole_day(delivery: Delivery, tallies: list[Tally]) -> date:
    """Silence after the newest row shows nothing, but a fetch shows that row's week to be whole."""
    tally = delivery.tally
    last = sunday_of(tally.last_day) if delivery.fetched and tally.rows == "events" else tally.last_day
    # In a folder every file has the same `through`, which can be true only of the one that ends last.
    alike = (other.last_day for other in tallies if other.through == tally.through)
    if tally.through and tally.last_day == max(alike):
        last = max(last, tally.through)
    return min(last, delivery.received_on - timedelta(days=1))


def _gaps(spoken_for: np.ndarray) -> list[np.ndarray]:
    days = np.flatnonzero(spoken_for)
    return [np.arange(days[at] + 1, days[at + 1]) for at in np.flatnonzero(np.diff(days) > 1)]


def _is_quiet(gap: np.ndarray, daily: np.ndarray, spoken_for: np.ndarray, tallies: list[Tally]) -> np.ndarray:
    """Which of the days between two files had no rows, rather than rows in an export that is missing."""
    weeks = [(monday_of(tally.first_day), monday_of(tally.last_day)) for tally in tallies]
    whole_weeks = np.bincount(gap // 7)[gap // 7] == 7
    lengths = [(tally.last_day - tally.first_day).days + 1 for tally in tallies]
    if len({first for first, last in weeks if first == last}) == len(tallies):
        return ~whole_weeks  # a file for each week
    weekdays = np.arange(len(daily)) % 7
    usual = np.bincount(weekdays, daily) / np.maximum(np.bincount(weekdays, spoken_for), 1)
    expected = usual[gap % 7]
    fits_a_file = len(gap) >= min(np.median(lengths) / 2, 7)
    if whole_weeks.any() or (fits_a_file and expected.sum() >= TOO_MANY_TO_MISS):
        return (expected == 0) & ~whole_weeks
    return np.ones(len(gap), bool)
