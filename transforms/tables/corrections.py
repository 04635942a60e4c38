"""A corrections file: a week, an indicator, its count or percentage, and the reason."""

from pathlib import Path

import pandas as pd

from transforms.tables.errors import NoRows
from transforms.tables.headers import Vocabulary, plain
from transforms.tables.repeats import one_row_each
from transforms.tables.series import FIGURE_COLUMNS, read_long_figures
from transforms.tables.table import read_table
from transforms.tables.tally import empty_frame
from transforms.tables.weeks import WEEK_COLUMNS, read_weeks

UNKNOWN = ("unknown", "未知")
_VOCABULARY = Vocabulary(
    WEEK_COLUMNS | FIGURE_COLUMNS | {"reason": "why|原因|理由|更正原因"}, exact=["value", "change_pct"]
)
_COLUMNS = {
    "week_start": "datetime64[us]",
    "indicator": str,
    "value": float,
    "change_pct": float,
    "reason": str,
    "row": int,
}
_EXPECTED = "Its header should be week_start,indicator,value,change_pct,reason."


def read_corrections(path: Path | str, encoding: str | None = None) -> pd.DataFrame:
    """week_start, indicator, value, change_pct, reason, row. Both figures are NaN for an `unknown` count."""
    try:
        table = read_table(Path(path), _VOCABULARY, _EXPECTED, encoding)
    except NoRows:  # taking the last correction out must not stop the weekly run
        return empty_frame(_COLUMNS)
    reason = table.require(["series", "reason"], _EXPECTED)["reason"]
    table.refuse(table.cells[reason] == "", reason, "should say why the figure is corrected.")
    dating, figures = read_weeks(table), read_long_figures(table)
    # An empty cell may be a slip, so only a word withdraws a count.
    stated = figures[["value", "change_pct"]].notna().any(axis=1)
    withdrawn = figures["text"].map(plain).isin(UNKNOWN)
    series = table.require(["series"])["series"]
    table.refuse(
        ~stated & ~withdrawn, series, "has no count or percentage. To withdraw a count, write unknown."
    )
    weeks = pd.DataFrame({"week": dating.periods, "indicator": figures["indicator"], "stated": stated})
    both = weeks.drop_duplicates().duplicated(["week", "indicator"])
    table.refuse(both, series, "is both corrected and withdrawn for one week. Keep one row.")
    corrections = one_row_each(table, figures, dating).rename(columns={"day": "week_start"})
    corrections["reason"] = corrections["row"].map(table.cells[reason]).astype(str)
    return corrections[list(_COLUMNS)]
