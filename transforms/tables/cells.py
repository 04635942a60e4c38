"""From the deliveries in force to weekly cells, with no made-up zero and no part-week."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import pandas as pd

from transforms.tables.coverage import Delivery
from transforms.tables.summing import weeks_of
from transforms.tables.tally import COUNT_COLUMNS, RATING_COLUMNS, Tally, empty_frame, shaped
from transforms.tables.weeks import mondays_of
from transforms.vocabulary import monday_of

__all__ = ["Delivery", "WeeklyCells", "weekly_cells"]

KEY = ["week_start", "indicator"]
_WEEK = {"week_start": "datetime64[us]"}
_ROWS = {"position": "int64", "row": "int64", "rows_counted": "int64"}
_CELLS = (
    _WEEK
    | {"indicator": "str", "value": float, "change_pct": float, "reason": "str"}
    | _ROWS
    | {"text": "str"}
)
_EVIDENCE = _WEEK | {"indicator": "str"} | _ROWS | {"last_row": "int64"}
_RATINGS = RATING_COLUMNS | {"position": "int64"}
_HELD = _WEEK | {"reason": "str", "position": "int64"}


@dataclass(frozen=True)
class WeeklyCells:
    """`delivery` is the key of the delivery that a row comes from. `row` is 0 where no row was counted."""

    cells: pd.DataFrame  # week_start, indicator, value, change_pct, reason, delivery, row, rows_counted, text
    evidence: pd.DataFrame  # of summed weeks: week_start, indicator, delivery, row, rows_counted, last_row
    ratings: pd.DataFrame  # week_start, rating, delivery
    held_back: pd.DataFrame  # week_start, reason (not_over, maybe_partial or empty_row), delivery


def weekly_cells(
    deliveries: Sequence[Delivery], renames: Mapping[str, str] | None = None, wanted: Collection[str] = ()
) -> WeeklyCells:
    """A later delivery outranks an earlier. `wanted` series of `by` are given even if they are not common."""
    deliveries = [replace(delivery, tally=_renamed(delivery.tally, renames or {})) for delivery in deliveries]
    cells, ratings, held = [], [], []
    evidence: list[pd.DataFrame] = []
    for position, delivery in enumerate(deliveries):
        if delivery.tally.rows == "weeks":
            stated, rated, not_yet = _weekly_rows(delivery)
            cells.append(stated.assign(position=position))
            ratings.append(rated.assign(position=position))
            held.append(not_yet.assign(position=position))
        elif delivery.tally.rows == "days":
            held.append(_empty_rows(delivery.tally).assign(position=position))
    for positions, series in _groups(deliveries):
        summed, cited, not_yet = weeks_of([deliveries[position] for position in positions], series, wanted)
        this_week = pd.Timestamp(monday_of(max(deliveries[position].received_on for position in positions)))
        not_yet["reason"] = np.where(not_yet["week_start"] >= this_week, "not_over", "maybe_partial")
        for frames, frame in ((cells, summed), (evidence, cited), (held, not_yet)):
            frames.append(frame.assign(position=np.array(positions)[frame["position"].to_numpy(int)]))
    standing = _newest_figures(_joined(cells, _CELLS))
    still_held = _joined(held, _HELD).drop_duplicates("week_start", keep="last")
    results = (
        standing,
        _evidence_of(standing, _joined(evidence, _EVIDENCE)),
        _joined(ratings, _RATINGS).drop_duplicates("week_start", keep="last"),
        still_held[~_since_known(still_held, standing)],
    )
    keys = pd.Series([delivery.key for delivery in deliveries])
    return WeeklyCells(*(_keyed(frame, keys) for frame in results))


def _renamed(tally: Tally, renames: Mapping[str, str]) -> Tally:
    if not renames or not {tally.name, *tally.counts["indicator"].unique(), *tally.pinned_series} & set(
        renames
    ):
        return tally

    def renamed(frame: pd.DataFrame) -> pd.DataFrame:
        codes, names = pd.factorize(frame["indicator"])
        return frame.assign(
            indicator=pd.array([renames.get(name, name) for name in names], "str").take(codes)
        )

    counts = renamed(tally.counts)
    if tally.rows == "events":
        groups = counts.groupby(["day", "indicator"])
        counts = groups.agg({"row": "min", "last_row": "max", "rows_counted": "sum"})
        counts = counts.assign(
            value=groups["value"].sum(skipna=False), change_pct=np.nan, text=""
        ).reset_index()
    else:  # a file with both names: the newer name's figure, where it has one
        counts = counts.iloc[np.lexsort([~tally.counts["indicator"].isin(renames), counts["value"].notna()])]
        counts = counts.drop_duplicates(["day", "indicator"], keep="last")
    return replace(
        tally,
        name=renames.get(tally.name, tally.name),
        counts=shaped(counts, COUNT_COLUMNS),
        events=None if tally.events is None else renamed(tally.events),
        pinned_series=tuple(renames.get(name, name) for name in tally.pinned_series),
    )


def _groups(deliveries: Sequence[Delivery]) -> Iterator[tuple[list[int], list[str] | None]]:
    """The deliveries that are summed together: events of one name, and days that have the same series."""
    of_events: defaultdict[str, list[int]] = defaultdict(list)
    of_series: defaultdict[str, list[int]] = defaultdict(list)
    for position, delivery in enumerate(deliveries):
        if delivery.tally.rows == "events":
            of_events[delivery.tally.name].append(position)
        elif delivery.tally.rows == "days":
            for series in delivery.tally.counts["indicator"].unique():
                of_series[series].append(position)
    together: defaultdict[tuple[int, ...], list[str]] = defaultdict(list)
    for series, positions in of_series.items():
        together[tuple(positions)].append(series)
    yield from ((positions, None) for positions in of_events.values())
    yield from ((list(positions), series) for positions, series in together.items())


def _weekly_rows(delivery: Delivery) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The cells and ratings of the weeks that were over when the file came, and the weeks held back."""
    tally = delivery.tally
    cells = tally.counts.rename(columns={"day": "week_start"})
    cells["reason"] = pd.Series("empty_cell", cells.index, "str").where(cells["value"].isna())
    last = pd.Timestamp(min(tally.last_day, monday_of(delivery.received_on) - timedelta(weeks=1)))
    weeks = pd.concat([cells["week_start"], tally.ratings["week_start"]]).drop_duplicates()
    held = weeks[weeks > last].to_frame()
    held["reason"] = np.where(held["week_start"] > pd.Timestamp(tally.last_day), "empty_row", "not_over")
    return cells[cells["week_start"] <= last], tally.ratings[tally.ratings["week_start"] <= last], held


def _empty_rows(tally: Tally) -> pd.DataFrame:
    weeks = mondays_of(tally.counts["day"].drop_duplicates()).rename("week_start")
    return weeks[weeks > pd.Timestamp(tally.last_day)].to_frame().assign(reason="empty_row")


def _joined(frames: list[pd.DataFrame], columns: dict) -> pd.DataFrame:
    joined = pd.concat(
        [empty_frame(columns), *(shaped(frame, columns) for frame in frames)], ignore_index=True
    )
    return joined.sort_values("position", kind="stable")


def _newest_figures(cells: pd.DataFrame) -> pd.DataFrame:
    """An empty cell erases nothing, and a figure that is only repeated keeps its first evidence."""
    cell = cells.groupby(KEY, sort=False).ngroup()
    if not (repeated := cell.duplicated(keep=False)).any():
        return cells
    rivals, cell = cells[repeated], cell[repeated]
    figures = rivals[["value", "change_pct"]]
    newest = figures.groupby(cell).ffill()
    is_news = figures.notna() & (figures != newest.groupby(cell).shift())
    cites = is_news["value"] | (is_news["change_pct"] & newest["value"].isna()) | ~cell.duplicated()
    standing = rivals.assign(**figures.groupby(cell).transform("last"))[cites]
    return pd.concat([cells[~repeated], standing[~cell[cites].duplicated(keep="last")]])


def _evidence_of(cells: pd.DataFrame, evidence: pd.DataFrame) -> pd.DataFrame:
    """Without that of cells which another kind of delivery has outranked."""
    if evidence.empty:
        return evidence
    return evidence.merge(cells.merge(evidence[[*KEY, "position"]])[KEY].drop_duplicates())


def _since_known(held: pd.DataFrame, cells: pd.DataFrame) -> pd.Series:
    later = cells[cells["value"].notna()].groupby("week_start")["position"].max()
    return held["position"] < later.reindex(held["week_start"]).to_numpy()


def _keyed(frame: pd.DataFrame, keys: pd.Series) -> pd.DataFrame:
    frame = frame.sort_values([column for column in (*KEY, "position") if column in frame], ignore_index=True)
    return frame.assign(position=keys.array.take(frame["position"].to_numpy())).rename(
        columns={"position": "delivery"}
    )
