"""The day of each event, for millions of rows. Python reads each distinct date once; Arrow does the rest."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from transforms import InputError
from transforms.tables.dates import (
    ORDERS,
    YEARS,
    first_doubt,
    possible_orders,
    readings_at,
)
from transforms.tables.keys import Reading
from transforms.tables.numbers import BLANKS
from transforms.tables.table import Table

_CLOCK = (
    r"(?s)^(?P<before>.*?(?:[^\d:]|\d{4}:))(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)"
    r"(?::\d\d(?:[.,]\d+)?)?(?P<after>.*)$"
)
# What programs write for no date. Taken as dates, they would put decades of zeros before the first event.
_NO_DATE = r"^(?:0$|0+-00-00|0001-01-01|1899-12-3|19[07]0.0?1.0?[01](?:\D|$)|0?1.0?[01].19[07]0)"
_FIRST_PLAUSIBLE, _LAST_PLAUSIBLE = np.datetime64("1970-01-02"), np.datetime64(f"{YEARS[-1]}-12-31")
_UTC_HEADING = re.compile(r"(?i)(?:\b|_)(?:utc|gmt)\W*$")
_COMPACT = r"^(20\d\d)(\d\d)(\d\d)T?(\d\d)(\d\d)"
_OFFSET = r"(?i)^.{10,}:\d\d(?:\.\d+)? ?(?:z|[-+]\d\d(?::?\d\d)?)$"


class EventDays:
    """Reads a column chunk by chunk, while its dates narrow down the order of day and month."""

    def __init__(self, layout: Table, column: int, reading: Reading) -> None:
        self.column, self.zone = column, reading.timezone
        self.times_in = reading.times_in or (
            "UTC" if _UTC_HEADING.search(layout.headings[column].text) else None
        )
        self.epoch = np.datetime64(layout.epoch, "s")
        self.orders: list[str] = [reading.date_order] if reading.date_order else list(ORDERS)
        self.doubt: InputError | None = None  # set once a date was read in an order that is not yet sure
        self._known: dict[str, dict[str, datetime]] = {}

    def read(self, chunk: Table) -> np.ndarray:
        """datetime64 days, and NaT for a row without a date."""
        texts = chunk.cells[self.column]
        if (days := self._machine_days(pa.chunked_array(texts))) is not None:
            return days
        dated = ~(texts.str.lower().isin(BLANKS) | texts.str.contains(_NO_DATE)).to_numpy()
        days = np.full(len(texts), "NaT", "datetime64[D]")
        if dated.any():
            found = self._machine_days(pa.chunked_array(texts[dated]))
            days[dated] = self._spelt_days(chunk.only(dated)) if found is None else found
        return days

    def _machine_days(self, texts: pa.ChunkedArray) -> np.ndarray | None:
        """For a column that is all ISO 8601, all Unix time or all serial numbers. None for any other."""
        with suppress(pa.ArrowInvalid):
            first = texts[0].as_py()
            if re.match(_COMPACT, first):
                return self._machine_days(pc.replace_substring_regex(texts, _COMPACT, r"\1-\2-\3T\4:\5:"))
            if re.fullmatch(r"1\d{9}(\d{3}){0,3}(\.\d+)?|[2-7]\d{4}(\.\d+)?", first):
                days = self._numbered_days(pc.cast(texts, pa.float64()).to_numpy())
            elif re.match(_OFFSET, first):
                instants = pc.cast(texts, pa.timestamp("ns", "UTC"))
                written = pc.cast(pc.binary_slice(texts.cast(pa.large_binary()), 0, 10), pa.large_string())
                days = self._local_days(instants) if self.zone else written.cast(pa.date32()).to_numpy()
            else:
                clocks = pc.cast(texts, pa.timestamp("ns")).to_numpy()
                days = self._days_of_clocks(clocks, pc.greater(pc.binary_length(texts), 10).to_numpy())
            return days if ((days >= _FIRST_PLAUSIBLE) & (days <= _LAST_PLAUSIBLE)).all() else None
        return None

    def _numbered_days(self, numbers: np.ndarray) -> np.ndarray:
        if ((numbers >= 2e4) & (numbers < 8e4)).all():
            clocks = self.epoch + np.round(numbers * 86400).astype("timedelta64[s]")
            return self._days_of_clocks(clocks, numbers % 1 > 0)
        # Seconds, or a thousandth of them, and so on.
        seconds = numbers / 1000.0 ** np.digitize(numbers, [1e11, 1e14, 1e17])
        if not ((seconds >= 1e8) & (seconds < 4e9)).all():
            raise pa.ArrowInvalid
        return self._local_days(pa.array(seconds.astype("datetime64[s]"), pa.timestamp("s", "UTC")))

    def _local_days(self, instants: pa.Array | pa.ChunkedArray) -> np.ndarray:
        times = pd.DatetimeIndex(instants.to_pandas()).tz_convert(self.zone or "UTC").tz_localize(None)
        return times.to_numpy().astype("datetime64[D]")

    def _days_of_clocks(self, clocks: np.ndarray, has_time: np.ndarray) -> np.ndarray:
        """For times without an offset. A date with no time of day is in no zone, and never moves."""
        days = clocks.astype("datetime64[D]")
        if self.zone and self.times_in not in (None, self.zone):
            instants = pd.DatetimeIndex(clocks[has_time]).tz_localize(
                self.times_in, ambiguous=np.ones(has_time.sum(), bool), nonexistent="shift_forward"
            )
            days[has_time] = self._local_days(pa.array(instants))
        return days

    def _spelt_days(self, chunk: Table) -> np.ndarray:
        """With every clock set to one o'clock, few texts are distinct. The true times are then put back."""
        texts = pa.chunked_array(chunk.cells[self.column])
        parts = pc.extract_regex(texts, _CLOCK)
        before, hour, minute, after = (pc.struct_field(parts, position) for position in range(4))
        joined = pc.binary_join_element_wise(before, after, pa.scalar("01:00", texts.type))
        codes, patterns = pd.factorize(pd.array(pc.coalesce(joined, texts), "str"))
        times = self._read_patterns(chunk, patterns.tolist(), np.unique(codes, return_index=True)[1])
        clocks = np.array([at.replace(tzinfo=None) for at in times], "datetime64[m]")[codes]
        if not self.zone:
            return clocks.astype("datetime64[D]")
        hours, minutes = (
            part.cast(pa.int32()).fill_null(blank).to_numpy() for part, blank in ((hour, 1), (minute, 0))
        )
        of_twelve = np.array([bool(re.search(r"(?i)[ap]\.?m\b|[上下]午", text)) for text in patterns])[codes]
        clocks += ((np.where(of_twelve, hours % 12, hours) - 1) * 60 + minutes).astype("timedelta64[m]")
        offsets = np.array([at.utcoffset() for at in times], "timedelta64[m]")[codes]
        aware = ~np.isnat(offsets)
        days = self._days_of_clocks(clocks, pc.is_valid(joined).to_numpy())
        instants = (clocks - offsets)[aware].astype("datetime64[s]")
        days[aware] = self._local_days(pa.array(instants, pa.timestamp("s", "UTC")))
        return days

    def _read_patterns(self, chunk: Table, patterns: list[str], positions: np.ndarray) -> list[datetime]:
        if len(self._known) > 100_000:
            self._known.clear()
        rows = chunk.cells.index[positions].tolist()
        for row, text in zip(rows, patterns, strict=True):
            if text not in self._known:
                self._known[text] = readings_at(chunk, row, self.column, text)
        readings = [(row, self._known[text]) for row, text in zip(rows, patterns, strict=True)]
        self.orders = possible_orders(chunk, self.column, readings, self.orders)
        if len(self.orders) > 1:
            self.doubt = self.doubt or first_doubt(chunk, self.column, readings, self.orders)
        return [found.get("") or found[self.orders[0]] for _, found in readings]
