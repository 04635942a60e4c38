"""The index's one formula: each value as a share of its peak over the 52 weeks that end with it.

The stored index and its forecasts both come from here. Arrays are [series, week] unless said otherwise.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

PEAK_WEEKS = 52
SETTLING_WEEKS = 13  # until then a series is nearly its own peak, which would read as a crisis

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Comparable(NamedTuple):
    """The values that can be set against a peak."""

    values: Floats
    restarts: Flags
    is_young: Flags  # the newest value so far is among the first weeks of an arbitrary chain


def comparable(values: Floats, restarts: Flags, arbitrary: Flags) -> Comparable:
    """Drops each arbitrary chain that never settled, so that the counts on both sides of it share a peak.

    Only weeks that are `is_young` depend on later ones, and the index has no use for those.
    """
    kept = Comparable(values.copy(), restarts.copy(), np.zeros(values.shape, dtype=bool))
    for row in np.flatnonzero(arbitrary.any(axis=1)):
        known = np.flatnonzero(~np.isnan(values[row]))
        era, is_chain = restarts[row].cumsum()[known], arbitrary[row, known]
        age = np.arange(1, len(known) + 1) - np.searchsorted(era, era)
        newest = np.searchsorted(known, np.arange(known[0], values.shape[1]), side="right") - 1
        kept.is_young[row, known[0] :] = (is_chain & (age < SETTLING_WEEKS))[newest]
        lasts = ~is_chain | (np.bincount(era)[era] >= SETTLING_WEEKS)
        kept.values[row, known[~lasts]] = np.nan
        kept.restarts[row] = False
        kept.restarts[row, known[lasts][1:]] = np.diff(np.where(is_chain, era, -1)[lasts]) != 0
    return kept


def window_starts(restarts: Flags) -> NDArray[np.int64]:
    """The first week that counts towards each week's peak."""
    weeks = np.arange(restarts.shape[-1])
    return np.maximum(np.maximum.accumulate(restarts * weeks, axis=-1), weeks - PEAK_WEEKS + 1)


def trailing_peaks(values: Floats, restarts: Flags) -> Floats:
    """The peak at every week, along the last axis."""
    before = np.zeros((*values.shape[:-1], PEAK_WEEKS - 1))
    windows = sliding_window_view(np.concatenate([before, np.nan_to_num(values)], -1), PEAK_WEEKS, axis=-1)
    weeks = np.arange(values.shape[-1])[:, None] + np.arange(1 - PEAK_WEEKS, 1)
    return windows.max(axis=-1, where=weeks >= window_starts(restarts)[..., None], initial=0)


def share_of(values: Floats, peaks: Floats) -> Floats:
    """value / peak. A reported zero is a share of zero, even in a year of zeros."""
    return values / np.where(peaks > 0, peaks, 1.0)


def project_index(
    past: Floats, restarts: Flags, weights: Floats, future: Floats, arbitrary: Flags | None = None
) -> Floats:
    """The index along possible futures, as [path, horizon]; NaN while a member's peak has not settled.

    `weights` is today's basket (0 outside it), and `future` is [path, series, horizon].
    """
    members, horizons = np.flatnonzero(weights), future.shape[-1]
    chained = np.zeros(past.shape, dtype=bool) if arbitrary is None else arbitrary
    known = comparable(past[members], restarts[members], chained[members])
    if known.is_young[:, -1].any():
        return np.full((len(future), horizons), np.nan)
    ahead = ((0, 0), (0, horizons))
    year = np.pad(known.values[:, -PEAK_WEEKS:], ahead), np.pad(known.restarts[:, -PEAK_WEEKS:], ahead)
    old_peaks = trailing_peaks(*year)[:, -horizons:]
    paths = future[:, members]
    peaks = np.maximum(old_peaks, np.maximum.accumulate(paths, axis=-1))
    return np.einsum("s,psh->ph", weights[members], share_of(paths, peaks))
