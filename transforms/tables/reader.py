"""The one way in for a file of counts or events, whether it is a source's, an import's or a backtest's."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from transforms import InputError
from transforms.tables.cells import WeeklyCells, weekly_cells
from transforms.tables.counts import find_counts, tally_counts
from transforms.tables.coverage import Delivery, local_day
from transforms.tables.event_days import EventDays
from transforms.tables.events import count_events, dated_chunks, events_in, find_events, tally_events
from transforms.tables.files import File, opened
from transforms.tables.keys import Reading
from transforms.tables.selection import categories
from transforms.tables.table import Table
from transforms.tables.tally import Tally
from transforms.tables.weeks import read_weeks

_EASTERNMOST_ZONE = "Pacific/Kiritimati"


def read_tally(path: Path, reading: Reading, *, name: str, file_name: str | None = None) -> Tally:
    """`name` is the series of a file of events, or of a lone column of counts. Raises `InputError`."""
    with opened(path, file_name, reading.encoding, streamed=reading.rows == "events") as file:
        tally = (tally_events if reading.rows == "events" else tally_counts)(file, reading, name)
        guessed = file.guessed_encoding()
    return replace(tally, notes=(*tally.notes, f"The text was read as {guessed}.")) if guessed else tally


def read_cells(path: Path, reading: Reading, *, name: str, now: datetime) -> WeeklyCells:
    """The weekly cells of one file by itself."""
    tally = read_tally(path, reading, name=name)
    if days_ahead(tally, now) > 0:
        raise InputError(future_date(tally))
    return weekly_cells([Delivery(path.name, tally, now)])


def days_ahead(tally: Tally, now: datetime) -> int:
    """How far the newest row lies in the future. With no `timezone`, it must be so all over the world."""
    today = local_day(now, tally.timezone or _EASTERNMOST_ZONE)
    # A week that starts on Friday, Saturday or Sunday counts for the Monday after.
    leeway = timedelta(days=3 if tally.rows == "weeks" else 0)
    return (max(tally.last_day - leeway, tally.through or date.min) - today).days


def future_date(tally: Tally) -> str:
    if tally.through and tally.through > tally.last_day:
        return (
            f"`through` is {tally.through}, which is in the future. Give the last day that the file covers."
        )
    when = "the week of " * (tally.rows == "weeks")
    return (
        f"{tally.last_day_place} is dated {when}{tally.last_day}, in the future. Correct or remove the row."
    )


def counted_rows(
    path: Path,
    reading: Reading,
    *,
    name: str,
    series: Collection[str],
    week_start: date,
    file_name: str | None = None,
) -> pd.DataFrame:
    """The file's own rows behind a week's count, by row number. `series` is its name and earlier names."""
    with opened(path, file_name, reading.encoding, streamed=reading.rows == "events") as file:
        if reading.rows == "events":
            return _event_rows(file, reading, name, series, week_start)
        table, counts = find_counts(file, reading)[0], tally_counts(file, reading, name).counts
    counts = counts[_in_week(counts["day"], week_start) & counts["indicator"].isin(series)]
    kept = _in_week(read_weeks(table, reading).periods, week_start)
    if not reading.by:
        kept &= table.cells.index.isin(counts["row"])
    elif name not in series:
        kept &= categories(table, reading, name).isin(series)
    return _under_headings(table.only(kept))


def _event_rows(file: File, reading: Reading, name: str, series: Collection[str], week: date) -> pd.DataFrame:
    table, column = find_events(file, reading)
    days = EventDays(table.layout, column, reading)
    once = count_events(table, days, reading, name).events
    found = []
    for chunk, dates in dated_chunks(table, days, reading, all_columns=True):
        events = events_in(chunk, dates, reading, name)
        events = events[_in_week(events["day"], week) & (events["indicator"].isin(series) | (name in series))]
        rows = events["row"] if once is None else events["row"][events["row"].isin(once["row"])]
        found.append(_under_headings(chunk.only(chunk.cells.index.isin(rows))))
    return pd.concat(found)


def _in_week(days: pd.Series, monday: date) -> np.ndarray:
    return days.between(pd.Timestamp(monday), pd.Timestamp(monday + timedelta(days=6))).to_numpy().copy()


def _under_headings(table: Table) -> pd.DataFrame:
    return table.cells.sort_index(axis=1).set_axis([heading.text for heading in table.headings], axis=1)
