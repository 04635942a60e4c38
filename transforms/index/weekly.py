"""Counts and chains laid out as arrays over one unbroken run of weeks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from transforms.index.peaks import Floats

SETTLING_WEEKS = 13  # until then a series is nearly its own peak, which would read as a crisis

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class WeeklyLevels:
    weeks: pd.DatetimeIndex
    names: tuple[str, ...]
    reported: Flags  # [week], some report or row covers it
    levels: Floats  # [series, week], a count or a chained level, NaN where unknown
    scales: NDArray[
        np.int64
    ]  # [series, week], 0 for counts and chains from them, else the chain's own number

    def select(self, names: list[str]) -> "WeeklyLevels":
        """These series in this order; one that never appears is unknown throughout."""
        rows = pd.Index(self.names).get_indexer(names)
        levels = np.vstack([self.levels, np.full(len(self.weeks), np.nan)])[rows]
        scales = np.vstack([self.scales, np.zeros(len(self.weeks), dtype=np.int64)])[rows]
        return WeeklyLevels(self.weeks, tuple(names), self.reported, levels, scales)

    def comparable(self) -> tuple[Floats, Flags]:
        """The levels, and the weeks in which a series moves to another scale.

        An arbitrary chain that ended before it settled is dropped, so the counts on both sides of it stay
        comparable. No index ever used it.
        """
        levels, restarts = self.levels.copy(), np.zeros(self.levels.shape, dtype=bool)
        for row in np.flatnonzero(self.scales.any(axis=1)):
            scales = self.scales[row]
            is_brief = np.bincount(scales)[scales] < SETTLING_WEEKS
            levels[row, (scales > 0) & is_brief & (scales != scales[-1])] = np.nan
            known = np.flatnonzero(~np.isnan(levels[row]))
            restarts[row, known[1:]] = np.diff(scales[known]) != 0
        return levels, restarts

    def settled(self) -> Flags:
        """Where a level is known, and is not among the first weeks of an arbitrary chain."""
        # A chain's number is the position of its first week, counted from 1.
        age = np.arange(len(self.weeks)) + 2 - self.scales
        return ~np.isnan(self.levels) & ((self.scales == 0) | (age >= SETTLING_WEEKS))


def weekly_levels(counts: pd.DataFrame, chains: pd.DataFrame) -> WeeklyLevels:
    weeks = pd.date_range(counts.week_start.min(), counts.week_start.max(), freq="7D")
    names = pd.Index(sorted(counts.indicator.unique()))
    levels = np.full((len(names), len(weeks)), np.nan)
    scales = np.zeros(levels.shape, dtype=np.int64)
    levels[names.get_indexer(counts.indicator), weeks.get_indexer(counts.week_start)] = counts.value
    cells = names.get_indexer(chains.indicator), weeks.get_indexer(chains.week_start)
    levels[cells] = chains.chained_level
    scales[cells] = np.where(chains.chain_base == "arbitrary", weeks.get_indexer(chains.chain_start) + 1, 0)
    return WeeklyLevels(weeks, tuple(names), weeks.isin(counts.week_start), levels, scales)
