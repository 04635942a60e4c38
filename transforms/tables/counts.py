"""A user's weekly counts, wide (a column for each series) or long (series, week_start, value)."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from transforms import InputError
from transforms.tables.headers import Vocabulary, plain
from transforms.tables.numbers import is_blank, is_number, read_numbers
from transforms.tables.series import (
    FIGURE_COLUMNS,
    INDICATOR_LABELS,
    figures_of,
    read_long_figures,
    series_name,
)
from transforms.tables.table import Table, read_table
from transforms.tables.weeks import WEEK_ADVICE, WEEK_COLUMNS, mondays_of, read_days
from transforms.vocabulary import RATINGS

MAX_SERIES = 1_000
_VOCABULARY = Vocabulary(
    WEEK_COLUMNS
    | FIGURE_COLUMNS
    | INDICATOR_LABELS
    | {
        "rating": "officialrating|评级|等级|(网络安全)?(态势)?(整体)?(评价|评级)",
        "aside": r"id|no|row|index|page|total|sum|month|quarter|notes?|comments?|remarks?|source|unnamed\d+"
        "|序号|编号|页码|合计|总计|月份?|季度|备注|来源",
    }
)
_CHANGE = re.compile(
    r"(.+?)[ _(]*(?:(?:wow[ _])?(?:(?:change|pct|percent|%)[ _]?){1,2}|wow"
    r"|周?环比(?:变化|增减)?率?|较上周|变化率)[ %)]*"
)


@dataclass(frozen=True)
class ImportedCounts:
    counts: pd.DataFrame  # week_start, indicator, value, change_pct, row, text
    ratings: pd.DataFrame  # week_start, rating
    ignored_columns: tuple[str, ...]


def read_counts(path: Path | str, encoding: str | None = None) -> ImportedCounts:
    table = read_table(Path(path), _VOCABULARY, WEEK_ADVICE, encoding)
    if re.search(r"单位 ?: ?[万千亿]|\bin (thousands|millions)", table.notes):
        raise InputError(
            f"{table.name} states a unit outside its table, without saying for which columns. "
            "Move it to their headings, as in 感染主机(万)."
        )
    days = read_days(table)
    if table.find("series") is not None:
        figures = read_long_figures(table)
        used = {table.find(role) for role in FIGURE_COLUMNS}
    else:
        figures, used = _read_wide_figures(table)
    if figures["indicator"].nunique() > MAX_SERIES:
        raise InputError(f"{table.name} has more than {MAX_SERIES:,} series, which is the limit.")
    ratings = _read_ratings(table, mondays_of(days))
    roles = {*WEEK_COLUMNS, *(["rating"] if len(ratings) else [])}
    ignored = tuple(
        heading.text
        for column, heading in enumerate(table.headings)
        if heading.text and column not in used and heading.role not in roles
    )
    return ImportedCounts(one_row_a_week(table, figures, days), ratings, ignored)


def one_row_a_week(table: Table, figures: pd.DataFrame, days: pd.Series) -> pd.DataFrame:
    """Dates the figures and drops repeats. Rows that disagree about a week are refused."""
    figures = figures.assign(day=days, week_start=mondays_of(days)).rename_axis("row").reset_index()
    key = ["week_start", "indicator"]
    if figures.duplicated(key).any():
        for figure in ("value", "change_pct"):
            _refuse_disagreement(table, figures.dropna(subset=figure), figure)
        known_first = figures.sort_values(["value", "change_pct"])
        figures = known_first.groupby(key, as_index=False).first()
    columns = [*key, "value", "change_pct", "row", "text"]
    return figures.sort_values(key, ignore_index=True)[columns].astype({"indicator": str, "text": str})


def _refuse_disagreement(table: Table, figures: pd.DataFrame, figure: str) -> None:
    key = ["week_start", "indicator"]
    distinct = figures.drop_duplicates([*key, figure])
    clashes = distinct[distinct.duplicated(key, keep=False)].sort_values([*key, "row"])
    if clashes.empty:
        return
    one, other = clashes.iloc[0], clashes.iloc[1]
    fix = "Keep one of them." if one["day"] == other["day"] else "If the data is daily, sum it by week first."
    raise InputError(
        f"{table.place(other['row'])}: {other['indicator']} is {other[figure]:.15g} in the week of "
        f"{other['week_start']:%Y-%m-%d}, but {one[figure]:.15g} at {table.place(one['row'])}. {fix}"
    )


def _read_wide_figures(table: Table) -> tuple[pd.DataFrame, set[int | None]]:
    values, changes = _wide_columns(table)
    if [table.headings[column].role for column in values] == ["value"]:
        table.require(["series"], "Name each row's series there, or head the counts with their series' name.")
    if not values and not changes:
        raise InputError(f"{table.name} has no column of counts beside its weeks.")
    numbers = read_numbers(table, [*values, *changes], counts=values)
    pairs: list[tuple[str, int | None, int | None]] = [
        (name, column, None) for column, name in values.items()
    ]
    pairs += [(name, None, column) for column, name in changes.items()]
    rows = table.cells.index
    parts = [
        figures_of(table, numbers, pd.Series(name, rows), value, change) for name, value, change in pairs
    ]
    return pd.concat(parts), {*values, *changes}


def _wide_columns(table: Table) -> tuple[dict[int, str], dict[int, str]]:
    """The series of each column of counts, and of each column of percentages."""
    values: dict[int, str] = {}
    changes: dict[int, str] = {}
    for column, heading in enumerate(table.headings):
        suffixed = _CHANGE.fullmatch(heading.label + "%" * heading.percent)
        if heading.role == "change_pct" and column - 1 in values:
            changes[column] = values[column - 1]
        elif heading.role not in (None, "value", *INDICATOR_LABELS) or not heading.label:
            continue
        elif suffixed and _is_change_of(name := _name_of(suffixed[1]), table):
            changes[column] = name
        elif heading.role in INDICATOR_LABELS or _mostly_numbers(table.cells[column]):
            values[column] = _name_of(heading.label)
    return values, changes


def _name_of(label: str) -> str:
    heading = _VOCABULARY.heading(label)
    return heading.role if heading.role in INDICATOR_LABELS else series_name(heading.label)


def _is_change_of(name: str, table: Table) -> bool:
    """`x_change` is the change of x only if x is known. Otherwise it is a series of its own."""
    others = (heading for heading in table.headings if not heading.percent)
    return name in INDICATOR_LABELS or any(name == _name_of(heading.label) for heading in others)


def _mostly_numbers(texts: pd.Series) -> bool:
    sample = [text for text in texts[texts != ""].iloc[:50] if not is_blank(text)]
    return 2 * sum(is_number(text) and "%" not in text for text in sample) >= max(len(sample), 1)


def _read_ratings(table: Table, weeks: pd.Series) -> pd.DataFrame:
    """CNCERT's ratings. A column of that name with none of them in it is someone else's, and ignored."""
    ratings = pd.DataFrame({"week_start": weeks, "rating": pd.Series(index=weeks.index, dtype=str)})
    if (column := table.find("rating")) is not None:
        texts = table.cells[column]
        words = {word: rating for rating in RATINGS for word in (rating, RATINGS[rating])} | {
            "very poor": "危"
        }
        found = texts.map({text: words.get(plain(text)) for text in texts.unique()})
        if found.notna().any():
            blank = texts.isin([text for text in texts.unique() if is_blank(text)])
            table.refuse(found.isna() & ~blank, column, "is no rating. Use 优, 良, 中, 差 or 危.")
            ratings["rating"] = found.astype(str).mask(blank)
    ratings = ratings.dropna().drop_duplicates()
    if column is not None:
        table.refuse(ratings.duplicated("week_start"), column, "is a second rating for its week. Keep one.")
    return ratings.sort_values("week_start", ignore_index=True)
