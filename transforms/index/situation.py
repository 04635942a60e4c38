"""An index: `sa` as it was knowable each week, and the paper's `sa_paper`."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from transforms.index.basket import basket_weights, has_peak, still_published
from transforms.index.peaks import Flags, Floats, comparable, share_of, trailing_peaks, window_starts
from transforms.index.series import WeeklySeries, calendar_of
from transforms.vocabulary import LEVELS, level_number

FEWEST_TO_RANK = 20  # among fewer weeks, "the top 5%" is less than one week


class Index:
    """One index over all of `series`' weeks. Arrays are [week], or [member, week] in the weights' order."""

    def __init__(
        self, series: WeeklySeries, weights: Mapping[str, float], sources: Mapping[str, str] = {}
    ) -> None:
        self.members = members = series.select(list(weights))
        self._weights = np.array(list(weights.values()))
        self._sources = [sources.get(name, "") for name in weights]
        self._comparable = comparable(members.values, members.restarts, members.arbitrary)
        values, restarts, is_young = self._comparable
        known = ~np.isnan(values) & ~is_young
        has_joined = still_published(known, members.covered, self._sources) & has_peak(
            self._comparable, known
        )
        self.basket, self._coverage = basket_weights(has_joined, self._weights)
        self._peaks = trailing_peaks(values, restarts)
        self._shares = np.where(known & has_joined, share_of(values, self._peaks), np.nan)
        self.values, self._low, self._high = _weighted(self._shares, self.basket)

        in_basket = self.basket > 0
        changed = np.r_[False, (in_basket[:, 1:] != in_basket[:, :-1]).any(axis=0)]
        self.breaks = changed & np.r_[False, np.maximum.accumulate(in_basket.any(axis=0))[:-1]]
        self.unsettled = (in_basket & is_young).max(axis=0)

    @cached_property
    def _own_weeks(self) -> Flags:
        """From the members' first week to the last in which none of the basket is still awaited."""
        covered = self.members.covered
        is_whole = covered.any(axis=0) & (covered | (self.basket == 0)).all(axis=0)
        return np.maximum.accumulate(covered.any(axis=0)) & np.maximum.accumulate(is_whole[::-1])[::-1]

    def situation(self) -> pd.DataFrame:
        """A row for each of the index's own weeks."""
        weeks, low, high = calendar_of(self.members.weeks), level_of(self._low), level_of(self._high)
        sa_paper, paper_coverage = self._on_calendar_peaks(weeks.year.to_numpy())
        causes = [~self.members.covered.any(axis=0), np.isnan(self._low)]
        reasons = np.select(causes, ["no_report", "low_coverage"], "member_unknown")
        columns = {
            "sa": self.values,
            "sa_low": self._low,
            "sa_high": self._high,
            "sa_paper": sa_paper,
            "percentile": self._percentiles(),
            "level": pd.array(np.where(low == high, low, np.array(None)), "str"),
            "coverage": self._coverage,
            "is_break": self.breaks,
            "era": self.breaks.cumsum(),
            "reason": pd.Series(reasons, dtype="str").where(np.isnan(self.values)),
            "paper_coverage": paper_coverage,
        }
        return weeks.assign(**columns)[self._own_weeks].reset_index(drop=True)

    def contributions(self) -> pd.DataFrame:
        """A row for each week and member of its basket."""
        weeks, rows = np.nonzero(((self.basket > 0) & self._own_weeks).T)
        weight, share = self.basket[rows, weeks], self._shares[rows, weeks]
        keys = {"week_start": self.members.weeks[weeks], "indicator": pd.Index(self.members.names)[rows]}
        return pd.DataFrame(keys).assign(weight=weight, share=share, contribution=weight * share)

    def _on_calendar_peaks(self, years: np.ndarray) -> tuple[Floats, Floats]:
        """With the whole year's peak in hand, a series need not settle before it counts."""
        members = self.members
        scales = np.where(members.arbitrary, members.eras, -1)
        groups = np.broadcast_arrays(np.arange(len(scales))[:, None], years, scales)
        peaks = pd.Series(members.values.ravel()).groupby([each.ravel() for each in groups]).transform("max")
        published = still_published(~np.isnan(members.values), members.covered, self._sources)
        basket, coverage = basket_weights(published, self._weights)
        return _weighted(share_of(members.values, peaks.to_numpy().reshape(scales.shape)), basket)[
            0
        ], coverage

    def _percentiles(self) -> Floats:
        """Each week's mid-rank in its past year, all weighed with that week's basket and peaks. So neither a
        change of basket nor an old spike can pass for a change in the situation."""
        values, starts = self._comparable.values, window_starts(self._comparable.restarts)
        ranks = np.full(len(self.values), np.nan)
        for week in np.flatnonzero(~np.isnan(self.values)):
            rows = self.basket[:, week] > 0
            past = values[rows, starts[rows, week].max() : week + 1]
            year = np.round(self.basket[rows, week] @ share_of(past, self._peaks[rows, week, None]), 12)
            year = year[~np.isnan(year)]
            if len(year) >= FEWEST_TO_RANK:
                ranks[week] = 50 * (np.mean(year < year[-1]) + np.mean(year <= year[-1]))
        return ranks


def level_of(values: ArrayLike) -> NDArray[np.object_]:
    """Each value's level; None where the value is unknown."""
    known = np.asarray(values, dtype=float)
    return np.where(np.isnan(known), np.array(None), np.array(LEVELS, dtype=object)[level_number(known)])


def _weighted(shares: Floats, basket: Floats) -> tuple[Floats, Floats, Floats]:
    """The index with its bounds: an unknown member's share is somewhere from 0 to 1."""
    low = np.where(basket.any(axis=0), np.nansum(basket * shares, axis=0), np.nan).clip(max=1)
    unknown_weight = (basket * np.isnan(shares)).sum(axis=0)
    return np.where(unknown_weight > 0, np.nan, low), low, (low + unknown_weight).clip(max=1)
