"""Which series an index is made of in each week. Arrays are [series, week]."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from transforms.index.peaks import SETTLING_WEEKS, Comparable, Flags, Floats, window_starts

LEAVES_AFTER_REPORTS = 4
LEAVES_AFTER_SILENT_WEEKS = 13  # longer than a monthly export or a stale feed lags behind the others
LEAST_COVERAGE = 0.4


def still_published(known: Flags, covered: Flags, sources: Sequence[str]) -> Flags:
    """From a series' first known week until its own source has reported four times without it, or the
    other members' sources thirteen times."""
    own_reports = pd.DataFrame(covered).groupby(np.array(sources)).transform("any").to_numpy()
    is_awaited = _known_within(LEAVES_AFTER_SILENT_WEEKS, known, covered.max(axis=0))
    return is_awaited & _known_within(LEAVES_AFTER_REPORTS, known, own_reports)


def has_peak(series: Comparable, known: Flags) -> Flags:
    """Whether 13 values on one scale lay behind a series' peak, when it was last known."""
    running = np.pad((~np.isnan(series.values)).cumsum(axis=1), ((0, 0), (1, 0)))
    behind = running[:, 1:] - np.take_along_axis(running, window_starts(series.restarts), axis=1)
    return pd.DataFrame(np.where(known, behind >= SETTLING_WEEKS, np.nan)).ffill(axis=1).to_numpy() == 1


def basket_weights(members: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """The members' weights scaled to sum to 1 (all 0 where they cover too little), and their coverage."""
    held = members * weights[:, None]
    coverage = np.round(held.sum(axis=0) / weights.sum(), 9)
    is_enough = coverage >= LEAST_COVERAGE
    return np.where(is_enough, held / np.where(is_enough, held.sum(axis=0), 1.0), 0.0), coverage


def _known_within(limit: int, known: Flags, reported: Flags) -> Flags:
    reports_so_far = reported.cumsum(axis=-1)
    at_last_known = np.maximum.accumulate(np.where(known, reports_so_far, -limit), axis=1)
    return reports_so_far - at_last_known < limit
