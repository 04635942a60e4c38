"""The index's one formula: each level as a share of its peak over the 52 weeks that end with it."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

PEAK_WEEKS = 52

Floats = NDArray[np.float64]


def share_of(levels: Floats, peaks: Floats) -> Floats:
    """level / peak. A reported zero is a share of zero, even in a year of zeros."""
    return levels / np.where(peaks > 0, peaks, 1.0)


def trailing_peaks(levels: Floats, restarts: NDArray[np.bool_]) -> Floats:
    """One series' peak at every week. Levels from before a restart are on another scale, and left out."""
    return np.concatenate(
        [
            maximum_filter1d(part, PEAK_WEEKS, mode="constant", origin=(PEAK_WEEKS - 1) // 2)
            for part in np.split(np.nan_to_num(levels), np.flatnonzero(restarts[1:]) + 1)
        ]
    )


def project_index(past: Floats, restarts: NDArray[np.bool_], weights: Floats, future: Floats) -> Floats:
    """The index along possible futures, as [path, horizon].

    `past` and `restarts` are [series, week], `weights` is today's basket (0 outside it), and `future` is
    [path, series, horizon].
    """
    members = np.flatnonzero(weights)
    unknown = np.full(future.shape[-1], np.nan)
    old_peaks = np.array(
        [
            trailing_peaks(
                np.r_[past[row, -PEAK_WEEKS:], unknown], np.r_[restarts[row, -PEAK_WEEKS:], unknown > 0]
            )[-len(unknown) :]
            for row in members
        ]
    )
    paths = future[:, members]
    peaks = np.maximum(old_peaks, np.maximum.accumulate(paths, axis=-1))
    return np.einsum("s,psh->ph", weights[members], share_of(paths, peaks))
