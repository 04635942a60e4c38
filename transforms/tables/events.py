"""A file in which each row is one event, counted by day as it streams past."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd

from transforms import InputError
from transforms.tables.chunks import StreamedTable
from transforms.tables.errors import BadDate, MissingColumn, NoRows
from transforms.tables.event_days import EventDays
from transforms.tables.files import File
from transforms.tables.headers import Vocabulary
from transforms.tables.keys import Reading
from transforms.tables.numbers import read_numbers
from transforms.tables.selection import (
    categories,
    matches,
    misspelt_values,
    named_columns,
    pinned_series,
    values_seen,
)
from transforms.tables.series import check_counts
from transforms.tables.table import Table
from transforms.tables.tally import COUNT_COLUMNS, Tally, shaped

MAX_CATEGORIES = 10_000
_MERGE_ABOVE_ROWS = 200_000
_TIME_COLUMN = {
    "time": r"\w*(?:date|time|timestamp|日期|时间)(?:utc)?|(?:date|time)\w+|(?:created|opened)(?:at|on)?|ts"
}
_SUMS = {"value": "sum", "row": "min", "last_row": "max", "rows_counted": "sum", "empty_cells": "sum"}


def find_events(file: File, reading: Reading) -> tuple[StreamedTable, int]:
    """The table, and its column of dates."""
    vocabulary = Vocabulary(_TIME_COLUMN, named=named_columns(reading), least_columns=1)
    table = StreamedTable.find(file, reading, vocabulary, "Name the column of dates with `time`.")
    if reading.time:
        return table, table.layout.named(reading.time, "time")
    dated = [column for column, heading in enumerate(table.layout.headings) if heading.role]
    if len(dated) != 1:
        choices = " or ".join(table.layout.headings[column].text for column in dated[:6])
        raise MissingColumn(
            f"{file.name}: name the column of dates with `time`{f': {choices}' * bool(dated)}."
        )
    return table, dated[0]


def tally_events(file: File, reading: Reading, name: str) -> Tally:
    table, column = find_events(file, reading)
    return count_events(table, EventDays(table.layout, column, reading), reading, name)


def count_events(table: StreamedTable, days: EventDays, reading: Reading, name: str) -> Tally:
    counter = _counted(table, days, reading, name)
    if days.doubt:
        if len(days.orders) > 1:
            raise days.doubt
        days.doubt = None
        counter = _counted(table, days, reading, name)
    if not counter.spans:
        if counter.undated:
            raise BadDate(f"{table.file.name} has no date under {table.layout.headings[days.column].text!r}.")
        raise NoRows(f"{table.file.name} has a header but no rows below it.")
    return counter.tally(table.layout, reading)


def once_each(events: pd.DataFrame) -> pd.DataFrame:
    """An id counts once, on its earliest day and in its first row there. Rows without an id all count."""
    ids = events["id"].to_numpy()
    ordered = np.sort(ids)
    repeated = ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)]
    if not len(repeated):
        return events
    places = np.flatnonzero(events["id"].isin(repeated))
    places = places[np.argsort(events["day"].to_numpy()[places], kind="stable")]
    kept = np.ones(len(ids), bool)
    kept[places[pd.Index(ids[places]).duplicated()]] = False
    return events[kept].reset_index(drop=True)


def daily_counts(events: pd.DataFrame, name: str, *keys: str) -> pd.DataFrame:
    """Events counted by day: all of them under the source's name, and again under their categories."""
    return _with_totals(_by_category(events, *keys), name, *keys)


def _by_category(events: pd.DataFrame, *keys: str) -> pd.DataFrame:
    groups = events.groupby([*keys, "day", "indicator"], sort=False)
    counts = groups["row"].agg(row="min", last_row="max", rows_counted="size")
    if "value" not in events:
        return counts.assign(value=counts["rows_counted"], empty_cells=0).reset_index()
    empty_cells = counts["rows_counted"] - groups["value"].count()
    return counts.assign(value=groups["value"].sum(), empty_cells=empty_cells).reset_index()


def _with_totals(counts: pd.DataFrame, name: str, *keys: str) -> pd.DataFrame:
    totals = counts.groupby([*keys, "day"], as_index=False).agg(_SUMS).assign(indicator=name)
    counts = pd.concat([totals, counts[counts["indicator"] != name].astype({"indicator": "str"})])
    counts = counts.assign(
        value=counts["value"].where(counts["empty_cells"] == 0), change_pct=np.nan, text=""
    )
    return shaped(counts, COUNT_COLUMNS | dict.fromkeys(keys, "int64"))


@dataclass
class _Counter:
    name: str
    keeps_ids: bool
    parts: list[pd.DataFrame] = field(default_factory=list)  # events if it keeps ids, else their counts
    series: dict[str, int] = field(default_factory=dict)
    spans: list[tuple[date, date, int]] = field(default_factory=list)  # last day, first day, newest row
    filtered_on: set[tuple[str, str]] = field(default_factory=set)
    rows: int = 0
    undated: int = 0

    def add(self, events: pd.DataFrame) -> None:
        found = events["indicator"].array
        codes = [self.series.setdefault(series, len(self.series)) for series in found.categories]
        events = events.assign(indicator=np.array(codes, np.int32)[found.codes])
        self.parts.append(events if self.keeps_ids else _by_category(events))
        if not self.keeps_ids and sum(map(len, self.parts[1:])) > max(_MERGE_ABOVE_ROWS, len(self.parts[0])):
            self.parts = [self._merged()]

    def _merged(self) -> pd.DataFrame:
        return pd.concat(self.parts).groupby(["day", "indicator"], as_index=False, sort=False).agg(_SUMS)

    def tally(self, layout: Table, reading: Reading) -> Tally:
        whole = pd.concat(self.parts, ignore_index=True) if self.keeps_ids else self._merged()
        self.parts.clear()
        whole["indicator"] = pd.Categorical.from_codes(whole["indicator"], pd.Index(self.series, dtype="str"))
        events = once_each(whole) if self.keeps_ids else None
        notes = [f"{_rows(self.undated)} without a date left out."] * bool(self.undated)
        if events is not None and len(events) < len(whole):
            notes.append(f"{_rows(len(whole) - len(events))} with an id that was already counted left out.")
        last_day, _, last_row = max(self.spans)
        return Tally(
            rows="events",
            name=self.name,
            first_day=min(first for _, first, _ in self.spans),
            last_day=last_day,
            row_count=self.rows,
            last_day_place=layout.place(last_row),
            counts=_with_totals(whole, self.name) if events is None else daily_counts(events, self.name),
            events=events,
            timezone=reading.timezone,
            through=reading.through,
            pinned_series=pinned_series(reading, self.name),
            notes=(*notes, *misspelt_values(reading, self.filtered_on)),
        )


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def _counted(table: StreamedTable, days: EventDays, reading: Reading, name: str) -> _Counter:
    counter = _Counter(name, keeps_ids=bool(reading.id))
    for chunk, dates in dated_chunks(table, days, reading):
        if days.doubt and len(days.orders) == 1:
            break  # the order is settled now, and the rows before must be read again
        dated = ~np.isnat(dates)
        counter.filtered_on |= values_seen(chunk, reading)
        counter.rows += len(dates)
        counter.undated += int((~dated).sum())
        if dated.any():
            newest = int(np.where(dated, dates, dates[dated].min()).argmax())
            counter.spans.append(
                (dates[newest].item(), dates[dated].min().item(), int(chunk.cells.index[newest]))
            )
            counter.add(events_in(chunk, dates, reading, name))
        if len(counter.series) > MAX_CATEGORIES:
            raise InputError(
                f"{chunk.name}: {reading.by!r} has more than {MAX_CATEGORIES:,} values, which is the limit "
                "for `by`. List those that you want in `values`."
            )
    return counter


def dated_chunks(
    table: StreamedTable, days: EventDays, reading: Reading, all_columns: bool = False
) -> Iterator[tuple[Table, np.ndarray]]:
    keys = [("id", reading.id), ("by", reading.by), ("value", reading.value)]
    keys += [("where", column) for column in reading.where]
    used = [table.layout.named(column, key) for key, column in keys if column]
    for chunk in table.chunks([days.column, *(range(table.width) if all_columns else used)]):
        yield chunk, days.read(chunk)


def events_in(chunk: Table, dates: np.ndarray, reading: Reading, name: str) -> pd.DataFrame:
    """day, indicator and row of the rows that count; their id and value too, if the keys name those."""
    kept = ~np.isnat(dates) & matches(chunk, reading)
    chunk = chunk.only(kept)
    events = {
        "day": dates[kept].astype("datetime64[s]"),
        "indicator": categories(chunk, reading, name),
        "row": chunk.cells.index.to_numpy(np.uint32),
    }
    if reading.id:
        ids = chunk.cells[chunk.named(reading.id, "id")]
        events["id"] = np.where(ids == "", 0, pd.util.hash_array(ids.to_numpy(object), categorize=False))
    if reading.value:
        column = chunk.named(reading.value, "value")
        check_counts(chunk, column, values := read_numbers(chunk, [column], counts=[column])[column])
        events["value"] = values.to_numpy()
    return pd.DataFrame(events)
