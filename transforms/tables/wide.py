"""A table with a column for each series: which columns hold counts, and which their percentages."""

import re
from itertools import islice

import numpy as np
import pandas as pd

from transforms.tables.errors import MissingColumn
from transforms.tables.headers import Heading
from transforms.tables.numbers import is_blank, is_number, read_numbers
from transforms.tables.series import (
    INDICATOR_LABELS,
    MAX_SERIES,
    check_changes,
    check_counts,
    label_series,
    name_of,
    too_many_series,
)
from transforms.tables.table import Table

_CHANGE = re.compile(
    r"(.+?)[ _(]*(?:(?:wow[ _])?(?:(?:change|pct|percent|%)[ _]?){1,2}|wow"
    r"|周?环比(?:变化|增减)?率?|较上周|变化率)[ %)]*"
)


def read_wide_figures(table: Table, name: str, passed_over: set[int]) -> tuple[pd.DataFrame, set[int | None]]:
    """The figures, a row for each cell, and their columns. A lone `count` is the series `name`."""
    values, changes = count_columns(table, passed_over)
    if [table.headings[column].role for column in values] == ["value"]:
        others = [at for at, heading in enumerate(table.headings) if heading.text and not heading.role]
        if not name or set(others) - passed_over:
            table.require(
                ["series"], "Name each row's series there or with `by`, or the counts with `value`."
            )
        values, changes = dict.fromkeys(values, name), dict.fromkeys(changes, name)
    if not values and not changes:
        raise MissingColumn(
            f"{table.name} has no column of counts beside its dates. "
            "If each row is one event, set `rows` to events."
        )
    if len(set(values.values())) > MAX_SERIES:
        raise too_many_series(table.name)
    numbers = read_numbers(table, [*values, *changes], counts=values)
    for column, series in values.items():
        check_counts(table, column, numbers[column], whole=series in INDICATOR_LABELS)
    for column in changes:
        check_changes(table, column, numbers[column])
    rows, columns = len(numbers), list(numbers.columns)
    figures, is_count = numbers.to_numpy().ravel("F") + 0.0, np.arange(numbers.size) < rows * len(values)
    frame = {
        "indicator": pd.array([*values.values(), *changes.values()], "str").repeat(rows),
        "value": np.where(is_count, figures, np.nan),
        "change_pct": np.where(is_count, np.nan, figures),
        "text": table.cells[columns].to_numpy().ravel("F"),
    }
    return pd.DataFrame(frame, np.tile(numbers.index, len(columns))), set(columns)


def count_columns(table: Table, passed_over: set[int]) -> tuple[dict[int, str], dict[int, str]]:
    """The series of each column of counts, and of each column of percentages."""
    values: dict[int, str] = {}
    changes: dict[int, str] = {}
    # `x_change` is the change of x only if x is known. Otherwise it is a series of its own.
    known = {*INDICATOR_LABELS, *map(name_of, table.headings)}
    for column, heading in enumerate(table.headings):
        suffixed = _CHANGE.fullmatch(heading.label + "%" * heading.percent)
        if heading.role == "change_pct" and column - 1 in values:
            changes[column] = values[column - 1]
        elif column in passed_over or not _may_hold_figures(heading):
            continue
        elif suffixed and (name := label_series(suffixed[1])) in known:
            changes[column] = name
        elif heading.role in INDICATOR_LABELS or _mostly_numbers(table.cells[column]):
            values[column] = name_of(heading)
    return values, changes


def _may_hold_figures(heading: Heading) -> bool:
    return bool(heading.label) and heading.role in (None, "value", *INDICATOR_LABELS)


def _mostly_numbers(texts: pd.Series) -> bool:
    filled = (text for text in texts.to_numpy() if text.isdecimal() or (text and not is_blank(text)))
    sample = list(islice(filled, 50))
    return 2 * sum(is_number(text) and "%" not in text for text in sample) >= max(len(sample), 1)
