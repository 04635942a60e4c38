"""A user's weekly or daily counts, wide (a column for each series) or long (series, week_start, value)."""

import re

import numpy as np
import pandas as pd

from transforms import InputError
from transforms.tables.errors import NoRows
from transforms.tables.events import daily_counts
from transforms.tables.files import File
from transforms.tables.headers import Vocabulary, plain
from transforms.tables.keys import Reading
from transforms.tables.numbers import is_blank, read_numbers
from transforms.tables.repeats import one_row_each
from transforms.tables.selection import (
    categories,
    matches,
    misspelt_values,
    named_columns,
    pinned_series,
    values_seen,
)
from transforms.tables.series import (
    FIGURE_COLUMNS,
    INDICATOR_LABELS,
    MAX_SERIES,
    check_counts,
    figures_of,
    read_long_figures,
    too_many_series,
)
from transforms.tables.table import Table, whole_table
from transforms.tables.tally import COUNT_COLUMNS, RATING_COLUMNS, Tally, shaped
from transforms.tables.weeks import WEEK_ADVICE, WEEK_COLUMNS, Dating, read_weeks, refuse_longer_periods
from transforms.tables.wide import count_columns, read_wide_figures
from transforms.vocabulary import RATINGS

_COLUMNS = (
    WEEK_COLUMNS
    | FIGURE_COLUMNS
    | INDICATOR_LABELS
    | {
        "rating": "officialrating|评级|等级|(网络安全)?(态势)?(整体)?(评价|评级)",
        "aside": r"id|no|row|index|page|total|sum|month|quarter|notes?|comments?|remarks?|source|unnamed\d+"
        "|span(days)?|week(no|num|number)|isoweek|weekday|序号|编号|页码|合计|总计|月份?|季度|备注|来源",
    }
)
_UNIT_IN_TITLE = re.compile(
    r"单位 ?: ?[十百千万亿]|(\bin |\(|unit: ?)(thousands|millions|'?000s?\b)|[x×] ?1,?000\b"
)
_RATING_WORDS = {word: rating for rating in RATINGS for word in (rating, RATINGS[rating])} | {
    "very poor": "危"
}


def find_counts(file: File, reading: Reading) -> tuple[Table, list[str]]:
    """The rows that `where` keeps, and any notes on it."""
    vocabulary = Vocabulary(_COLUMNS, exact=["value", *INDICATOR_LABELS], named=named_columns(reading))
    table = whole_table(file, reading, vocabulary, WEEK_ADVICE)
    if _UNIT_IN_TITLE.search(table.notes):
        raise InputError(
            f"{table.name} states a unit outside its table, without saying for which columns. "
            "Move it to their headings, as in 感染主机(万)."
        )
    notes = misspelt_values(reading, values_seen(table, reading))
    if not (kept := matches(table, reading)).any():
        raise NoRows(" ".join([f"{table.name} has no row with the values that `where` asks for.", *notes]))
    return table.only(kept), notes


def tally_counts(file: File, reading: Reading, name: str) -> Tally:
    table, notes = find_counts(file, reading)
    dating = read_weeks(table, reading)
    refuse_longer_periods(table, dating)
    counts, used = _read_counts(table, dating, reading, name)
    if counts["indicator"].nunique() > MAX_SERIES:
        raise too_many_series(table.name)
    ratings = _read_ratings(table, dating.periods, reading)
    stated = pd.concat(
        [counts["day"][counts[["value", "change_pct"]].notna().any(axis=1)], ratings["week_start"]]
    )
    if stated.empty:
        raise NoRows(f"{table.name} has dates, but no figure beside any of them.")
    used |= {dating.column, *(table.named(column, "where") for column in reading.where)}
    roles = {*WEEK_COLUMNS, *(["rating"] if len(ratings) else [])}
    return Tally(
        rows=reading.rows,
        name=name,
        first_day=stated.min().date(),
        last_day=stated.max().date(),
        row_count=len(table.cells),
        last_day_place=table.place((dating.periods == stated.max()).idxmax()),
        counts=counts,
        ratings=ratings,
        timezone=reading.timezone,
        through=reading.through,
        pinned_series=pinned_series(reading, name),
        ignored_columns=tuple(
            heading.text
            for column, heading in enumerate(table.headings)
            if heading.text and column not in used and heading.role not in roles
        ),
        notes=tuple(filter(None, [dating.note, *notes])),
    )


def _read_counts(
    table: Table, dating: Dating, reading: Reading, name: str
) -> tuple[pd.DataFrame, set[int | None]]:
    """The figures, and the columns that gave them."""
    value = table.named(reading.value, "value") if reading.value else None
    if reading.by:
        by = table.named(reading.by, "by")
        value = _only_count_column(table, {dating.column, by}) if value is None else value
        return _summed_by_category(table, dating, reading, name, value), {value, by}
    if table.find("series") is not None:
        figures, used = read_long_figures(table, value), {value, *map(table.find, FIGURE_COLUMNS)}
    elif value is not None:
        numbers = read_numbers(table, [value], counts=[value])
        figures, used = figures_of(table, numbers, pd.Series(name, table.cells.index), value, None), {value}
    else:
        filters = {table.named(column, "where") for column in reading.where}
        figures, used = read_wide_figures(table, name, passed_over={dating.column, *filters})
    return one_row_each(table, figures, dating, _labels(table, used)), used


def _labels(table: Table, used: set[int | None]) -> list[int]:
    """The columns that may tell rows of one date apart, as a region or a ticket's number does."""
    return [
        column
        for column, heading in enumerate(table.headings)
        if column not in used and (heading.role is None or heading.label == "id")
    ]


def _only_count_column(table: Table, passed_over: set[int]) -> int:
    if (column := table.find("value")) is not None:
        return column
    if len(columns := count_columns(table, passed_over)[0]) != 1:
        raise InputError(f"{table.name}: with `by`, name the column of counts with `value`.")
    return next(iter(columns))


def _summed_by_category(
    table: Table, dating: Dating, reading: Reading, name: str, value: int
) -> pd.DataFrame:
    """A breakdown: the categories add up to the source's own series, so one that a date omits had none."""
    values = read_numbers(table, [value], counts=[value])[value]
    check_counts(table, value, values)
    rows = pd.DataFrame({"day": dating.periods, "value": values, "row": table.cells.index})
    rows = rows.assign(indicator=categories(table, reading, name))[~table.cells.duplicated()]
    counts = daily_counts(rows, name).set_index(["day", "indicator"])
    series = {*counts.index.unique("indicator"), *pinned_series(reading, name)}
    if len(series) > MAX_SERIES:
        raise too_many_series(table.name)
    known_days = counts.index.unique("day")[counts["value"].notna().groupby("day", sort=False).any()]
    omitted = pd.MultiIndex.from_product([known_days, sorted(series)], names=counts.index.names)
    zeros = pd.DataFrame(
        {"value": 0, "change_pct": np.nan, "row": 0, "last_row": 0, "rows_counted": 0, "text": ""},
        omitted.difference(counts.index),
    )
    return shaped(pd.concat([counts, zeros]).sort_index().reset_index(), COUNT_COLUMNS)


def _read_ratings(table: Table, weeks: pd.Series, reading: Reading) -> pd.DataFrame:
    """CNCERT's ratings. A column of that name with none of them in it is someone else's, and ignored."""
    ratings = pd.DataFrame({"week_start": weeks, "rating": pd.Series(index=weeks.index, dtype=str)})
    if (column := table.find("rating")) is not None and reading.rows == "weeks":
        texts = table.cells[column]
        found = texts.map({text: _RATING_WORDS.get(plain(text)) for text in texts.unique()})
        if found.notna().any():
            blank = texts.isin([text for text in texts.unique() if is_blank(text)])
            table.refuse(found.isna() & ~blank, column, "is no rating. Use 优, 良, 中, 差 or 危.")
            ratings["rating"] = found.astype(str).mask(blank)
    ratings = ratings.dropna().drop_duplicates()
    if column is not None:
        table.refuse(ratings.duplicated("week_start"), column, "is a second rating for its week. Keep one.")
    return shaped(ratings.sort_values("week_start"), RATING_COLUMNS)
