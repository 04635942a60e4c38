"""Rows that give a series twice for one day or week: a repeat counts once, and anything else is refused."""

from collections.abc import Sequence

import pandas as pd

from transforms import InputError
from transforms.tables.table import Table
from transforms.tables.tally import COUNT_COLUMNS, shaped
from transforms.tables.weeks import Dating

_KEY = ["day", "indicator"]


def one_row_each(
    table: Table, figures: pd.DataFrame, dating: Dating, labels: Sequence[int] = ()
) -> pd.DataFrame:
    """Rows that differ in their time or under `labels` are no repeats, even if their figures agree."""
    places = table.cells.index.get_indexer(figures.index)
    figures = figures.assign(day=dating.periods.to_numpy()[places], row=figures.index).reset_index(drop=True)
    if figures.duplicated(_KEY).any():
        figures["written"] = dating.times.to_numpy()[places]
        figures["label"] = table.cells.groupby(list(labels)).ngroup().to_numpy()[places] if labels else 0
        for figure in ("value", "change_pct"):
            _refuse_clash(table, figures.dropna(subset=figure), figure)
        known_first = figures.sort_values(["value", "change_pct"], kind="stable")
        figures = known_first.groupby(_KEY, as_index=False).first()
    figures = figures.sort_values(_KEY).assign(last_row=lambda found: found["row"], rows_counted=1)
    return shaped(figures, COUNT_COLUMNS)


def _refuse_clash(table: Table, figures: pd.DataFrame, figure: str) -> None:
    distinct = figures.drop_duplicates([*_KEY, "written", "label", figure])
    clashes = distinct[distinct.duplicated(_KEY, keep=False)].sort_values([*_KEY, "row"])
    if clashes.empty:
        return
    one, other = clashes.iloc[0], clashes.iloc[1]
    if one["written"].date() != other["written"].date():
        fix = "They share a week. For daily counts, set `rows` to days; for single events, to events."
    elif one["written"] != other["written"]:
        fix = "To add up a day's rows, set `rows` to events and name the column of counts with `value`."
    elif one["label"] != other["label"]:
        fix = "To add them up, name the column that tells them apart with `by`; or keep one with `where`."
    else:
        fix = "Keep one of them."
    yet = "and also" if one[figure] == other[figure] else "but"
    raise InputError(
        f"{table.place(other['row'])}: {other['indicator']} is {other[figure]:.15g} for "
        f"{other['written']:%Y-%m-%d}, {yet} {one[figure]:.15g} at {table.place(one['row'])}. {fix}"
    )
