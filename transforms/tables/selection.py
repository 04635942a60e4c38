"""The keys that choose among rows: `where` keeps some, and `by` sorts them into series."""

import re

import numpy as np
import pandas as pd

from transforms.tables.headers import plain
from transforms.tables.keys import Reading, nearest
from transforms.tables.records import LIST_SEPARATOR
from transforms.tables.series import series_name
from transforms.tables.table import Table

MAX_LABEL = 100  # characters of a value that name its series
_MOST_LABELS = 200


def named_columns(reading: Reading) -> list[str]:
    return [name for name in (reading.time, reading.id, reading.by, reading.value, *reading.where) if name]


def matches(table: Table, reading: Reading) -> np.ndarray:
    """The rows that have one of the wanted values in each column of `where`. Of a JSON list, any item may."""
    kept = np.ones(len(table.cells), bool)
    for name, values in reading.where.items():
        texts, wanted = table.cells[table.named(name, "where")], set(map(_folded, values))
        found = [text for text in texts.unique().tolist() if wanted & _items(text)]
        kept &= texts.isin(found).to_numpy()
    return kept


def values_seen(table: Table, reading: Reading) -> set[tuple[str, str]]:
    """The columns of `where` with their values, as far as those are few enough to be labels."""
    texts = {name: table.cells[table.named(name, "where")].unique()[:_MOST_LABELS] for name in reading.where}
    return {(name, item) for name in texts for text in texts[name].tolist() for item in _items(text)}


def misspelt_values(reading: Reading, seen: set[tuple[str, str]]) -> list[str]:
    """A note for each value of `where` that no row has, while some row has one very like it."""
    notes = []
    for name, values in reading.where.items():
        held = {text for column, text in seen if column == name}
        others = held - set(map(_folded, values))
        for value in values:
            if _folded(value) not in held and (close := nearest(value, others, likeness=0.8)):
                notes.append(f"No row has {value!r} under {name!r}, as `where` asks. Did you mean {close!r}?")
    return notes


def _items(text: str) -> set[str]:
    return set(map(_folded, text.split(LIST_SEPARATOR)))


def _folded(text: str) -> str:
    """Closed and `closed.` are one value, and so are 3 and 3.0."""
    return re.sub(r"^(\d+)\.0+$", r"\1", plain(text)).rstrip(".。")


def pinned_series(reading: Reading, name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_series_of(name, value) for value in reading.values))


def categories(table: Table, reading: Reading, name: str) -> pd.Categorical:
    """Each row's series under `by`. A row without one has the source's own name, and counts only there."""
    if not reading.by:
        return pd.Categorical.from_codes(np.zeros(len(table.cells), np.int8), pd.Index([name], dtype="str"))
    column = table.named(reading.by, "by")
    codes, texts = pd.factorize(table.cells[column])
    if lists := [text for text in texts.tolist() if LIST_SEPARATOR in text]:
        problem = "is a list, and `by` needs one value a row. Make a source for each, with `where`."
        table.refuse(table.cells[column].isin(lists), column, problem)
    pinned = pinned_series(reading, name)
    series = [_series_of(name, text) for text in texts.tolist()]
    return pd.Categorical([found if not pinned or found in pinned else name for found in series]).take(codes)


def _series_of(source: str, value: str) -> str:
    return f"{source}_{series_name(label[:MAX_LABEL])}" if (label := _folded(value)) else source
