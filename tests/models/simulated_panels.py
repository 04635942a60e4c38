"""Small simulated panels for the models' tests."""

import numpy as np

from models.forecasters.interface import IndexHistory, Panel
from transforms.index.peaks import project_index, share_of, trailing_peaks
from transforms.vocabulary import LEVELS, LOWER_BOUNDS

FIRST_MONDAY = np.datetime64("2015-01-05")


def noisy_counts(series=2, weeks=170, seed=0, size=400):
    rng = np.random.default_rng(seed)
    logs = rng.normal(0, 0.03, (series, weeks)).cumsum(axis=1) + rng.normal(0, 0.2, (series, weeks))
    return rng.poisson(size * np.exp(logs)).astype(float)


def panel_from(values, restarts=None, with_index=False):
    values = np.atleast_2d(np.asarray(values, dtype=float))
    series, weeks = values.shape
    restarts = np.zeros(values.shape, bool) if restarts is None else restarts
    index = None
    if with_index:
        shares = [
            share_of(row, trailing_peaks(row, flags)) for row, flags in zip(values, restarts, strict=True)
        ]
        basket = np.full(values.shape, 1 / series)
        index = IndexHistory(
            np.mean(shares, axis=0), restarts.any(axis=0), basket, LEVELS, LOWER_BOUNDS, project_index
        )
    names = tuple(f"s{number}" for number in range(series))
    return Panel(FIRST_MONDAY + 7 * np.arange(weeks), names, values, restarts, index)


def sunday(panel, weeks):
    """The reference date at which that many weeks were known."""
    return panel.sundays[weeks - 1].item()
