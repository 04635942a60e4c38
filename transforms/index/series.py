"""Counts and chains laid out as arrays over one unbroken run of weeks. No week depends on a later one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from transforms.index.chains import chain_percentages
from transforms.index.peaks import Flags, Floats
from transforms.vocabulary import issue_of


@dataclass(frozen=True)
class WeeklySeries:
    weeks: pd.DatetimeIndex
    names: tuple[str, ...]
    covered: Flags  # [series, week], a report or a row speaks of it, if only to leave it unknown
    values: Floats  # [series, week], counted or chained, NaN where unknown
    restarts: Flags  # [series, week], the value is on another scale than the one before it
    arbitrary: Flags  # [series, week], the value is chained from an arbitrary base

    @property
    def eras(self) -> np.ndarray:
        """[series, week]. Two values of a series can be set against each other only within one era."""
        return self.restarts.cumsum(axis=1)

    def cells_of(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Where rows with an `indicator` and a `week_start` lie in the arrays."""
        codes, names = pd.factorize(rows.indicator)
        return pd.Index(self.names).get_indexer(names)[codes], self.weeks.get_indexer(rows.week_start)

    def select(self, names: Sequence[str]) -> "WeeklySeries":
        """These series in this order; one that never appears is unknown throughout."""
        rows = pd.Index(self.names).get_indexer(names)
        is_there = (rows >= 0)[:, None]
        return WeeklySeries(
            self.weeks,
            tuple(names),
            self.covered[rows] & is_there,
            np.where(is_there, self.values[rows], np.nan),
            self.restarts[rows] & is_there,
            self.arbitrary[rows] & is_there,
        )


def weekly_series(counts: pd.DataFrame) -> WeeklySeries:
    """From `week_start`, `indicator`, `value`, `change_pct` and `status`."""
    bounds = counts.week_start.min(), counts.week_start.max()
    weeks = pd.date_range(*bounds, freq="7D") if len(counts) else pd.DatetimeIndex([])
    names = tuple(sorted(counts.indicator.unique()))
    covered, restarts, arbitrary = np.zeros((3, len(names), len(weeks)), dtype=bool)
    series = WeeklySeries(weeks, names, covered, np.full(covered.shape, np.nan), restarts, arbitrary)
    cells = series.cells_of(counts)
    covered[cells], series.values[cells] = True, counts.value

    chains = chain_percentages(counts)
    links = series.cells_of(chains)
    series.values[links], arbitrary[links] = chains.chained_level, chains.chain_base == "arbitrary"
    restarts[links] = arbitrary[links] & (chains.week_start == chains.chain_start)
    for row in np.flatnonzero(arbitrary.any(axis=1)):
        known = np.flatnonzero(~np.isnan(series.values[row]))
        restarts[row, known[1:]] |= np.diff(arbitrary[row, known])
        restarts[row, known[0]] = False
    return series


def with_chains(counts: pd.DataFrame, series: WeeklySeries) -> pd.DataFrame:
    """The counts with their `era`, and the columns of `chain_percentages`."""
    chains = chain_percentages(counts).drop(columns=["week_start", "indicator"])
    return counts.assign(era=series.eras[series.cells_of(counts)]).join(chains)


def calendar_of(weeks: pd.DatetimeIndex) -> pd.DataFrame:
    """`week_start`, `year` and `issue`."""
    issues = pd.DataFrame(list(map(issue_of, weeks.date)), columns=["year", "issue"])
    return pd.concat([weeks.to_frame(index=False, name="week_start"), issues], axis=1)
