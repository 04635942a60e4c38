"""The keys that choose among rows: `where` keeps some, and `by` sorts them into series."""

import numpy as np
import pandas as pd

from transforms.tables.headers import plain
from transforms.tables.keys import Reading
from transforms.tables.series import category_series
from transforms.tables.table import Table


def named_columns(reading: Reading) -> list[str]:
    return [name for name in (reading.time, reading.id, reading.by, reading.value, *reading.where) if name]


def matches(table: Table, reading: Reading) -> np.ndarray:
    """The rows that have one of the wanted values, in any letter case, in each column of `where`."""
    kept = np.ones(len(table.cells), bool)
    for name, values in reading.where.items():
        texts, wanted = table.cells[table.named(name, "where")], set(map(plain, values))
        kept &= texts.isin([text for text in texts.unique().tolist() if plain(text) in wanted]).to_numpy()
    return kept


def pinned_series(reading: Reading, name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(category_series(name, value) for value in reading.values))


def categories(table: Table, reading: Reading, name: str) -> pd.Categorical:
    """Each row's series under `by`. A row without one has the source's own name, and counts only there."""
    if not reading.by:
        return pd.Categorical.from_codes(np.zeros(len(table.cells), np.int8), pd.Index([name], dtype="str"))
    codes, texts = pd.factorize(table.cells[table.named(reading.by, "by")])
    pinned = pinned_series(reading, name)
    series = [category_series(name, text) if plain(text) else name for text in texts.tolist()]
    return pd.Categorical([found if found in (pinned or [found]) else name for found in series]).take(codes)
