"""Sliding windows over a weekly series, and the tasks that they make year by year."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from models.forecasters.interface import Flags, Floats, Panel

WINDOW_WEEKS = 5
SUPPORT_PERCENT = 70


class Pairs(NamedTuple):
    """Windows and the values that followed them, in order of time."""

    inputs: Floats  # [pair, window]
    labels: Floats  # [pair]
    weeks: NDArray[np.int64]  # [pair], the label's position in the series

    def take(self, which: np.ndarray | slice) -> "Pairs":
        return Pairs(self.inputs[which], self.labels[which], self.weeks[which])

    @staticmethod
    def join(sets: Sequence["Pairs"]) -> "Pairs":
        return Pairs(*map(np.concatenate, zip(*sets, strict=True)))


class Task(NamedTuple):
    """One year of one series: the first 70% of its usable pairs, and the rest."""

    year: int
    support: Pairs
    query: Pairs

    @property
    def pairs(self) -> Pairs:
        return Pairs.join([self.support, self.query])


@dataclass(frozen=True)
class Series:
    """One series, a value a week."""

    values: Floats  # NaN where unknown
    breaks: Flags  # values from here on cannot be set against those before
    years: NDArray[np.int64]

    def head(self, weeks: int) -> "Series":
        return Series(self.values[:weeks], self.breaks[:weeks], self.years[:weeks])

    def slide(self, width: int = WINDOW_WEEKS) -> tuple[Pairs, NDArray[np.str_]]:
        """Every pair, and why it cannot be used: `break`, `gap`, or nothing."""
        weeks = np.arange(width, len(self.values))
        runs = sliding_window_view(self.values, width + 1) if len(weeks) else np.empty((0, width + 1))
        stretch = self.breaks.cumsum()
        faults = [stretch[weeks] != stretch[weeks - width], np.isnan(runs).any(axis=1)]
        return Pairs(runs[:, :-1], runs[:, -1], weeks), np.select(faults, ["break", "gap"], "")

    def pairs(self, width: int = WINDOW_WEEKS) -> Pairs:
        """The pairs that span no gap and no break."""
        pairs, faults = self.slide(width)
        return pairs.take(faults == "")

    def tasks(self, width: int = WINDOW_WEEKS) -> list[Task]:
        """Windows run across New Year, and a pair belongs to its label's year."""
        pairs, tasks = self.pairs(width), []
        years = self.years[pairs.weeks]
        for year in np.unique(years).tolist():
            own = pairs.take(years == year)
            cut = len(own.labels) * SUPPORT_PERCENT // 100
            tasks.append(Task(year, own.take(slice(cut)), own.take(slice(cut, None))))
        return tasks


def windows_frame(panel: Panel) -> pd.DataFrame:
    """A row per pair of the panel's index: `week_start` and `year` of its label, `role` (support, query
    or excluded), `inputs` (a list, None where unknown), `label`, and `reason` (gap or break) if excluded."""
    index = panel.index
    series = Series(index.values, index.breaks, panel.years) if index else _NO_WEEKS
    pairs, faults = series.slide()
    roles = np.full(len(series.values), "excluded")
    for task in series.tasks():
        roles[task.support.weeks], roles[task.query.weeks] = "support", "query"
    return pd.DataFrame(
        {
            "week_start": panel.weeks[pairs.weeks].astype("datetime64[s]"),
            "year": series.years[pairs.weeks],
            "role": pd.array(roles[pairs.weeks], dtype="str"),
            "inputs": pd.Series(
                np.where(np.isnan(pairs.inputs), np.array(None), pairs.inputs).tolist(), dtype=object
            ),
            "label": pairs.labels,
            "reason": pd.array([fault or None for fault in faults.tolist()], dtype="str"),
        }
    )


_NO_WEEKS = Series(np.empty(0), np.empty(0, dtype=bool), np.empty(0, dtype=np.int64))
