"""Events and daily counts as weeks. A week has a count only if each of its seven days is known."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from transforms.tables.categories import common_series
from transforms.tables.coverage import Coverage, Delivery, coverage_of
from transforms.tables.overlap import day_numbers, standing_counts, without_stragglers
from transforms.tables.weeks import mondays_of

# Why a day is unknown. A week takes the last of these that any of its days has.
REASONS = np.array([None, "empty_cell", "missing_day", "missing_export", "partial_week"])
_EMPTY_CELL, _MISSING_DAY, _MISSING_EXPORT, _PARTIAL_WEEK = 1, 2, 3, 4


def weeks_of(
    deliveries: Sequence[Delivery], series: Sequence[str] | None, wanted: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The cells, their evidence and the weeks held back. `position` is that of the delivery.

    `series` are the daily series to sum. Events give the source's own series and those of `by`.
    """
    tallies = [delivery.tally for delivery in deliveries]
    tallies = [without_stragglers(tally, tallies[:position]) for position, tally in enumerate(tallies)]
    deliveries = [replace(delivery, tally=tally) for delivery, tally in zip(deliveries, tallies, strict=True)]
    counts, name = standing_counts(tallies, series), tallies[-1].name
    rows = counts if series else counts[counts["indicator"] == name]
    coverage = coverage_of(deliveries, day_numbers(rows["day"]), rows["rows_counted"].to_numpy())
    if series is None:
        seen = set(counts["indicator"].unique())
        chosen = tallies[-1].pinned_series or common_series(counts, name)
        names = list(dict.fromkeys([name, *chosen, *sorted(seen.intersection(wanted))]))
        counts = counts[counts["indicator"].isin(names)]
    else:
        names = list(series)
    values, unknown = _days(counts, names, coverage, omits_zeros=series is None)
    mondays = (coverage.start + 7 * np.arange(len(coverage.vouched) // 7)).astype("datetime64[D]")
    speakers = pd.Series(coverage.speaker.reshape(-1, 7).max(axis=1)).replace(-1, np.nan).bfill()
    whole = (coverage.last + 1) // 7  # the weeks that are vouched for to their end
    reasons = unknown.reshape(len(names), -1, 7).max(axis=2)[:, :whole]
    cells = pd.DataFrame(
        {
            "week_start": np.tile(mondays[:whole].astype("datetime64[us]"), len(names)),
            "indicator": pd.array(names, "str").repeat(whole),
            "value": np.where(
                reasons, np.nan, values.reshape(len(names), -1, 7).sum(axis=2)[:, :whole]
            ).ravel(),
            "reason": pd.array(REASONS, "str").take(reasons.ravel()),
            "speaker": np.tile(speakers[:whole].to_numpy(int), len(names)),
        }
    )
    evidence = _evidence(counts).merge(cells.dropna(subset="value")[["week_start", "indicator"]])
    held = pd.DataFrame({"week_start": mondays[whole:], "position": speakers[whole:].to_numpy(int)})
    return _with_evidence(cells, evidence), evidence, held


def _days(
    counts: pd.DataFrame, names: list[str], coverage: Coverage, omits_zeros: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each series' count of each day, and the code of the reason where that is unknown."""
    shape = (len(names), len(coverage.vouched))
    places = (pd.Index(names).get_indexer(counts["indicator"]), day_numbers(counts["day"]) - coverage.start)
    values, listed = np.zeros(shape), np.zeros(shape, bool)
    np.add.at(values, places, counts["value"].to_numpy())
    listed[places] = True
    unknown = np.where(np.isnan(values), _EMPTY_CELL, 0).astype(np.int8)
    if not omits_zeros:
        unknown[~listed & ~_omitted_means_zero(counts, names, listed)] = _MISSING_DAY
    unknown[:, ~coverage.vouched] = _MISSING_EXPORT
    unknown[:, : coverage.first] = _PARTIAL_WEEK
    return values.round(9), unknown


def _omitted_means_zero(counts: pd.DataFrame, names: list[str], listed: np.ndarray) -> np.ndarray:
    """A daily table may list only days with events, as a GROUP BY does, or only working days.

    The first shows in counts that come down to 1 and are never 0. In any other table, a day left out is lost.
    """
    least = counts[counts["rows_counted"] > 0].groupby("indicator")["value"].min().reindex(names)
    sparse = (least.isna() | least.eq(1)).to_numpy()[:, None]
    dates = listed.any(axis=0)
    weekdays = dates.reshape(-1, 7).sum(axis=0)
    day_off = np.tile(
        (weekdays == 0) & (weekdays.max() > 1) & ((weekdays > 0).sum() >= 5), listed.shape[1] // 7
    )
    return day_off | (sparse & (dates | sparse.all()))


def _evidence(counts: pd.DataFrame) -> pd.DataFrame:
    counted = counts[counts["rows_counted"] > 0]
    groups = counted.groupby([mondays_of(counted["day"]).rename("week_start"), "indicator", "position"])
    return groups.agg({"row": "min", "last_row": "max", "rows_counted": "sum"}).reset_index()


def _with_evidence(cells: pd.DataFrame, evidence: pd.DataFrame) -> pd.DataFrame:
    """A cell cites the newest file that it was counted from or, with no rows, the one that speaks for it."""
    cited = evidence.groupby(["week_start", "indicator"], as_index=False).agg(
        {"position": "last", "row": "last", "rows_counted": "sum"}
    )
    cells = cells.merge(cited, how="left")
    cells = cells.fillna({"position": cells["speaker"], "row": 0, "rows_counted": 0})
    return cells.drop(columns="speaker").assign(change_pct=np.nan, text="")
