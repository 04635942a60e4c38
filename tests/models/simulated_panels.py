"""Panels for the models' tests: small simulated ones, and the real series of the examples."""

from pathlib import Path

import numpy as np
import pandas as pd

from models.evaluation.backtest import forecast_from, origins_between
from models.forecasters.interface import IndexHistory, Panel
from transforms.index.peaks import project_index, share_of, trailing_peaks

ROOT = Path(__file__).parents[2]
FIRST_MONDAY = np.datetime64("2015-01-05")


def noisy_counts(series=2, weeks=170, seed=0, size=400):
    rng = np.random.default_rng(seed)
    logs = rng.normal(0, 0.03, (series, weeks)).cumsum(axis=1) + rng.normal(0, 0.2, (series, weeks))
    return rng.poisson(size * np.exp(logs)).astype(float)


def panel_from(values, restarts=None, with_index=False):
    values = np.atleast_2d(np.asarray(values, dtype=float))
    series, weeks = values.shape
    restarts = np.zeros(values.shape, bool) if restarts is None else restarts
    indices = {}
    if with_index:
        shares = [
            share_of(row, trailing_peaks(row, flags)) for row, flags in zip(values, restarts, strict=True)
        ]
        basket = np.full(values.shape, 1 / series)
        indices["sa"] = IndexHistory(np.mean(shares, axis=0), restarts.any(axis=0), basket, project_index)
    names = tuple(f"s{number}" for number in range(series))
    return Panel(FIRST_MONDAY + 7 * np.arange(weeks), names, values, restarts, indices)


def real_panel():
    rows = pd.read_csv(ROOT / "examples" / "weekly_series.csv", parse_dates=["week_start"])
    wide = rows.pivot(index="week_start", columns="series", values="value").asfreq("7D")
    values = wide.to_numpy(dtype=float).T
    return Panel(wide.index.to_numpy("datetime64[D]"), tuple(wide), values, np.zeros(values.shape, bool))


def rolled(model, panel, first, last):
    """The backtest from the origins at which that many weeks were known."""
    return forecast_from(
        model, panel, origins_between(panel, sunday(panel, first), sunday(panel, last))
    ).forecasts


def sunday(panel, weeks):
    """The reference date at which that many weeks were known."""
    return panel.sundays[weeks - 1].item()
