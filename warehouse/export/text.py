"""CSV in which text stays text for a spreadsheet."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from duckdb import DuckDBPyRelation

from warehouse.files import replacing

if TYPE_CHECKING:
    import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_frame(frame: "pd.DataFrame", path: Path) -> None:
    """One frame as a CSV file. Times that are all midnight are written as dates."""
    words = frame.select_dtypes(["str", "object"])
    escaped = {
        name: words[name].map({text: as_text(text) for text in words[name].unique()}) for name in words
    }
    with replacing(path) as partial:
        frame.assign(**escaped).to_csv(partial, index=False)


def write_csv(table: DuckDBPyRelation, file: TextIO) -> None:
    writer = csv.writer(file)
    writer.writerow(map(as_text, table.columns))
    writer.writerows(map(as_text, row) for row in table.iter_rows())


def as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) else cell
