"""What one file says, by day or week and series. It holds no raw rows, and can be made again."""

import io
import json
import zipfile
from dataclasses import dataclass, field, fields
from datetime import date
from typing import Any, Self

import pandas as pd
import pyarrow as pa

from transforms.tables.keys import Rows

COUNT_COLUMNS = {
    "day": "datetime64[us]",  # for weekly rows, the Monday
    "indicator": "str",
    "value": float,
    "change_pct": float,
    "row": "int64",  # the first that was counted
    "last_row": "int64",
    "rows_counted": "int64",
    "text": "str",  # the cell as written, where one cell gave the figure
}
RATING_COLUMNS = {"week_start": "datetime64[us]", "rating": "str"}
_FRAMES = ("counts", "ratings", "events")
_DATES = ("first_day", "last_day", "through")


def empty_frame(columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in columns.items()})


def shaped(frame: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    return frame[list(columns)].astype(columns).reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class Tally:
    rows: Rows
    name: str
    first_day: date  # the file speaks for these days, whatever `where` leaves out
    last_day: date
    row_count: int
    last_day_place: str  # the file and line of the newest row
    counts: pd.DataFrame
    ratings: pd.DataFrame = field(default_factory=lambda: empty_frame(RATING_COLUMNS))
    events: pd.DataFrame | None = None  # with `id`: each event's hashed id, day, indicator, value and row
    timezone: str | None = None
    through: date | None = None
    pinned_series: tuple[str, ...] = ()
    ignored_columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def to_bytes(self) -> bytes:
        stored = io.BytesIO()
        facts = {item.name: getattr(self, item.name) for item in fields(self) if item.name not in _FRAMES}
        with zipfile.ZipFile(stored, "w") as archive:
            archive.writestr(zipfile.ZipInfo("facts"), json.dumps(facts, default=str))
            for name in _FRAMES:
                if (frame := getattr(self, name)) is not None:
                    archive.writestr(zipfile.ZipInfo(name), _packed(frame))
        return stored.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises ValueError if the bytes are damaged."""
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                facts = json.loads(archive.read("facts"))
                facts |= {name: tuple(value) for name, value in facts.items() if isinstance(value, list)}
                facts |= {name: date.fromisoformat(facts[name]) for name in _DATES if facts[name]}
                for name in set(_FRAMES) & set(archive.namelist()):
                    facts[name] = pa.ipc.open_stream(archive.read(name)).read_pandas()
            return cls(**facts)
        except (zipfile.BadZipFile, KeyError, TypeError, OSError, EOFError, RuntimeError) as error:
            raise ValueError("The stored tally is damaged.") from error

    @classmethod
    def of_weeks(cls, counts: pd.DataFrame, ratings: pd.DataFrame) -> Self:
        """From weekly figures that were read before: week_start, indicator, value, change_pct, row, text."""
        counts = counts.rename(columns={"week_start": "day"}).fillna({"row": 0, "text": ""})
        counts = shaped(counts.assign(last_row=counts["row"], rows_counted=1), COUNT_COLUMNS)
        ratings = shaped(ratings, RATING_COLUMNS)
        weeks = pd.concat([counts["day"], ratings["week_start"]])
        return cls("weeks", "", weeks.min().date(), weeks.max().date(), len(counts), "", counts, ratings)


def _packed(frame: pd.DataFrame) -> bytes:
    table, sink = pa.Table.from_pandas(frame, preserve_index=False), io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write(table)
    return sink.getvalue()
