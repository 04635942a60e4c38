"""Whether a delivery may count. Its measures go through the same Great Expectations suite as counts do."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from transforms import InputError
from transforms.counts.rules import Rule
from transforms.counts.suite import validate
from transforms.tables.errors import BadDate, MissingColumn, NoRows
from transforms.tables.keys import Reading
from transforms.tables.reader import days_ahead, future_date, read_tally
from transforms.tables.tally import Tally

LEAST_SHARE_KEPT = 0.75
MOST_ROWS_FREELY_LOST = 5  # a small file may lose a large share by a few honest corrections

# Each wording may go to an alert or the page, so none quotes the file.
DELIVERY_RULES = (
    Rule("not_a_table", "is_a_table", 1, "value", "it cannot be read as a table of counts or events"),
    Rule("missing_column", "has_its_columns", 1, "value", "a column that is needed is missing"),
    Rule("bad_date", "dates_parse", 1, "value", "a date cannot be read"),
    Rule("emptied", "rows", 1, "value", "it has no rows to count"),
    Rule("future_date", "days_in_the_past", 0, "value", "it has a date in the future"),
    Rule("lost_past", "share_kept", LEAST_SHARE_KEPT, "value", "it has lost a large part of its past"),
)
_MEASURE_OF_ERROR = {MissingColumn: "has_its_columns", BadDate: "dates_parse", NoRows: "rows"}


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
    try:
        tally = read_tally(path, reading, name=name, file_name=file_name)
    except InputError as error:
        tally, measures = None, {_MEASURE_OF_ERROR.get(type(error), "is_a_table"): (0.0, str(error))}
    else:
        measures = _measures(tally, file_name, now, earlier, replaces and not reading.rolling)
    row: dict[str, Any] = {rule.column: measures.get(rule.column, (None,))[0] for rule in DELIVERY_RULES}
    failed = validate(pd.DataFrame([row]), [rule for rule in DELIVERY_RULES if rule.column in measures])
    failures = tuple(
        Failure(rule.code, rule.observed, measures[rule.column][1]) for rule in failed if failed[rule]
    )
    return Verdict(None if failures else tally, failures)


def _measures(
    tally: Tally, file_name: str, now: datetime, earlier: Tally | None, keeps_its_length: bool
) -> dict[str, tuple[float, str]]:
    """Each measure, with what to say if it fails."""
    measures = {"days_in_the_past": (-float(days_ahead(tally, now)), future_date(tally))}
    if earlier is None:  # later, a week's export may well have no row that `where` keeps
        measures["rows"] = (
            len(tally.counts),
            f"{file_name} has no row with the values that `where` asks for. {' '.join(tally.notes)}".strip(),
        )
    elif earlier.rows == tally.rows:
        measures["share_kept"] = _share_kept(tally, earlier, file_name, keeps_its_length)
    return measures


def _share_kept(tally: Tally, earlier: Tally, file_name: str, keeps_its_length: bool) -> tuple[float, str]:
    """Of the earlier file's rows on the days that this one should speak for, the share that it still has.

    A rolling export may drop as many days at its start as it has gained at its end.
    """
    first, last = tally.first_day + timedelta(days=1), tally.last_day - timedelta(days=1)
    if keeps_its_length and tally.first_day <= earlier.last_day:
        gained = max(tally.last_day - earlier.last_day, timedelta(0))
        first, last = min(first, earlier.first_day + gained), earlier.last_day
    first, last = max(first, earlier.first_day), min(last, earlier.last_day)
    had, has = (_rows_between(one, pd.Timestamp(first), pd.Timestamp(last)) for one in (earlier, tally))
    counted = "events" if tally.rows == "events" else "figures above 0"
    shorter = (tally.first_day > first or tally.last_day < last) and keeps_its_length
    return (
        1.0 if had - has <= MOST_ROWS_FREELY_LOST else has / had,
        f"{file_name} has {has:,} {counted} from {first} to {last}, "
        f"where the last accepted file had {had:,}. It may have been cut short or filtered."
        + " If it is meant to cover fewer days, set rolling = true."
        * shorter,
    )


def _rows_between(tally: Tally, first: pd.Timestamp, last: pd.Timestamp) -> int:
    counts = tally.counts[tally.counts["day"].between(first, last)]
    if tally.rows == "events":
        return int(counts["rows_counted"][counts["indicator"] == tally.name].sum())
    # A column that turns to zeros has lost its past as surely as one that is emptied.
    return int(((counts["value"] > 0) | counts["change_pct"].notna()).sum())
