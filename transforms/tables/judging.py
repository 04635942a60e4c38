"""Whether a delivery may count. Its measures go through the same Great Expectations suite as counts do."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from transforms import InputError
from transforms.counts.rules import Rule, compare_directly
from transforms.tables.errors import BadDate, MissingColumn, NoRows
from transforms.tables.keys import Reading
from transforms.tables.overlap import FEW_ROWS, without_stragglers
from transforms.tables.reader import days_ahead, future_date, read_tally
from transforms.tables.tally import Tally
from transforms.tables.weeks import mondays_of

# However small a share they are, so many weeks on end, with so many rows, do not empty by correction.
HOLE_WEEKS, HOLE_ROWS = 4, 20

# Each wording may go to an alert or the page, so none quotes the file.
DELIVERY_RULES = (
    Rule("not_a_table", "is_a_table", 1, "value", "it cannot be read as a table of counts or events"),
    Rule("missing_column", "has_its_columns", 1, "value", "a column that is needed is missing"),
    Rule("bad_date", "dates_parse", 1, "value", "a date cannot be read"),
    Rule("emptied", "rows", 1, "value", "it has no rows to count"),
    Rule("future_date", "days_in_the_past", 0, "value", "it has a date in the future"),
    Rule("lost_past", "loss_margin", 0, "value", "it has lost a large part of its past"),
)
_MEASURE_OF_ERROR: dict[type, str] = {
    MissingColumn: "has_its_columns",
    BadDate: "dates_parse",
    NoRows: "rows",
}


class Measure(NamedTuple):
    value: float
    detail: str  # what to say if it fails


@dataclass(frozen=True)
class Failure:
    code: str
    summary: str  # quotes nothing from the file
    detail: str  # may quote a cell, so it is for the terminal only


@dataclass(frozen=True)
class Verdict:
    tally: Tally | None  # None if the delivery is refused
    failures: tuple[Failure, ...]


def judge_delivery(
    path: Path,
    reading: Reading,
    *,
    name: str,
    now: datetime,
    file_name: str | None = None,
    earlier: Tally | None = None,
    replaces: bool = True,
) -> Verdict:
    """`earlier` is the source's last accepted tally. `replaces` is False if it is another file's."""
    file_name = file_name or path.name
    tally = None
    try:
        tally = read_tally(path, reading, name=name, file_name=file_name)
        measures = _measures(tally, file_name, now, earlier, reading, replaces)
    except InputError as error:
        measures = {_MEASURE_OF_ERROR.get(type(error), "is_a_table"): Measure(0, str(error))}
    rules = [rule for rule in DELIVERY_RULES if rule.column in measures]
    if "is_a_table" in measures:  # as when it is past a limit, which must be said at once
        validate = compare_directly
    else:
        from transforms.counts.suite import validate
    failed = validate(pd.DataFrame({column: [found.value] for column, found in measures.items()}), rules)
    failures = [
        Failure(rule.code, rule.observed, measures[rule.column].detail) for rule in rules if failed[rule]
    ]
    return Verdict(None if failures else tally, tuple(failures))


def _measures(
    tally: Tally, file_name: str, now: datetime, earlier: Tally | None, reading: Reading, replaces: bool
) -> dict[str, Measure]:
    measures = {"days_in_the_past": Measure(-days_ahead(tally, now), future_date(tally))}
    if earlier is None:  # later, a week's export may well have no row that `where` keeps
        unmatched = f"{file_name} has no row with the values that `where` asks for."
        measures["rows"] = Measure(len(tally.counts), " ".join([unmatched, *tally.notes]))
    elif earlier.rows == tally.rows:
        lost = _loss(
            without_stragglers(tally, [earlier]), earlier, keeps_its_length=replaces and not reading.rolling
        )
        measures["loss_margin"] = Measure(reading.may_lose - lost.value, f"{file_name} {lost.detail}")
    return measures


def _loss(tally: Tally, earlier: Tally, keeps_its_length: bool) -> Measure:
    """Of the earlier file's rows on the days that this one should speak for, the share that is gone.

    A rolling export may drop as many days at its start as it has gained at its end.
    """
    first, last = tally.first_day + timedelta(days=1), tally.last_day - timedelta(days=1)
    if keeps_its_length and tally.first_day <= earlier.last_day:
        gained = max(tally.last_day - earlier.last_day, timedelta(0))
        first, last = min(first, earlier.first_day + gained), earlier.last_day
    first, last = max(first, earlier.first_day), min(last, earlier.last_day)
    had, has = (_rows_by_week(one, first, last) for one in (earlier, tally))
    hole = _largest_hole(had[pd.Timestamp(tally.first_day) : pd.Timestamp(tally.last_day)], has)
    counted = "events" if tally.rows == "events" else "figures above 0"
    if len(hole) >= HOLE_WEEKS and hole.sum() >= HOLE_ROWS:
        return Measure(
            1,
            f"has no {counted} in the weeks from {hole.index[0]:%F} to {hole.index[-1]:%F}, where "
            f"the last accepted file had {hole.sum():,}. If that is right, set may_lose = 1.",
        )
    shorter = tally.first_day > first or tally.last_day < last
    gone = had.sum() - has.sum()
    return Measure(
        gone / had.sum() if gone > FEW_ROWS else 0,
        f"has {has.sum():,} {counted} from {first} to {last}, where the last accepted file had "
        f"{had.sum():,}. It may have been cut short or filtered. If it is right, set "
        + ("rolling = true." if shorter else "may_lose = 1."),
    )


def _rows_by_week(tally: Tally, first: date, last: date) -> pd.Series:
    counts = tally.counts[tally.counts["day"].between(pd.Timestamp(first), pd.Timestamp(last))]
    if tally.rows == "events":
        rows = counts["rows_counted"].where(counts["indicator"] == tally.name, 0)
    else:  # a column that turns to zeros has lost its past as surely as one that is emptied
        rows = (counts["value"] > 0) | counts["change_pct"].notna()
    return rows[rows > 0].groupby(mondays_of(counts["day"])).sum()


def _largest_hole(had: pd.Series, has: pd.Series) -> pd.Series:
    """The longest run of weeks that had rows and now have none."""
    kept = had.index.isin(has.index)
    return max((run for _, run in had[~kept].groupby(kept.cumsum()[~kept])), key=len, default=had[:0])
