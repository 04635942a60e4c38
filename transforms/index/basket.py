"""Which indicators the index is made of in each week."""

import numpy as np
import pandas as pd

from transforms.index.peaks import PEAK_WEEKS, Floats
from transforms.index.weekly import SETTLING_WEEKS, Flags

LEAVES_AFTER_REPORTS = 4
LEAST_COVERAGE = 0.4


def still_published(known: Flags, reported: Flags) -> Flags:
    """From a series' first known week until it is unknown in four reports running."""
    reports_so_far = reported.cumsum()
    at_last_known = np.maximum.accumulate(np.where(known, reports_so_far, -LEAVES_AFTER_REPORTS), axis=1)
    return reports_so_far - at_last_known < LEAVES_AFTER_REPORTS


def has_peak(levels: Floats, restarts: Flags, settled: Flags) -> Flags:
    """Whether 13 levels on one scale lay behind a series' peak, when it was last known."""
    weeks = np.arange(levels.shape[1])
    since = np.maximum(np.maximum.accumulate(restarts * weeks, axis=1), weeks - PEAK_WEEKS + 1)
    running = np.pad((~np.isnan(levels)).cumsum(axis=1), ((0, 0), (1, 0)))
    enough = running[:, 1:] - np.take_along_axis(running, since, axis=1) >= SETTLING_WEEKS
    return pd.DataFrame(np.where(settled, enough, np.nan)).ffill(axis=1).to_numpy() == 1


def basket_weights(members: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """The members' weights scaled to sum to 1 (all 0 where they cover too little), and their coverage."""
    held = members * weights[:, None]
    coverage = np.round(held.sum(axis=0) / weights.sum(), 9)
    is_enough = coverage >= LEAST_COVERAGE
    return np.where(is_enough, held / np.where(is_enough, held.sum(axis=0), 1.0), 0.0), coverage
