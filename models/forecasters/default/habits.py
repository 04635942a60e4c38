"""Running summaries of a series and of the filters' record on it, as [series, week, feature]."""

import numpy as np
from scipy.signal import lfilter

from models.forecasters.default.baseline import Baseline, delayed
from models.forecasters.default.filters import SLOPE, Filtered, as_grid
from models.forecasters.interface import NEAR_HORIZONS, Floats

YEAR_WEEKS = 52
_CUTS = np.array([-2.5, -1.3, -0.5, 0, 0.5, 1.3, 2.5], dtype=np.float32)


def habits_of(bank: Filtered, base: Baseline) -> Floats:
    """The constants below only bring each feature near zero mean and unit size."""
    parts = [
        *_levels(base.adjusted, base.level, base.scale),
        *_errors(base.errors, base.surprise, base.scale),
        *_counts(base.logs, base.level, base.scale),
        *_records(bank, base.logs, base.paths + base.effects, base.scale),
    ]
    return np.concatenate(parts, axis=-1, dtype=np.float32)


def running_mean(values: Floats, weeks: int) -> Floats:
    """An exponential mean along axis 1 over the known weeks; NaN before the first."""
    known = ~np.isnan(values)
    total, weight = lfilter([1], [1, 1 / weeks - 1], [np.where(known, values, 0), known], axis=2)
    return (total / np.where(weight > 0, weight, np.nan)).astype(np.float32)


def last_years(base: Baseline) -> Floats:
    """How the coming weeks went a year ago, and the year before: [feature, series, week, horizon].

    Whether that says anything is particular to a series, and is left to adaptation.
    """
    adjusted, surprise, scale = base.adjusted, base.surprise, base.scale
    settled = running_mean(adjusted, 6)
    years = [
        [
            [
                (delayed(adjusted, back - ahead) - delayed(settled, back)) / scale[..., 0]
                for ahead in NEAR_HORIZONS
            ],
            [delayed(surprise, back - ahead) for ahead in NEAR_HORIZONS],
        ]
        for back in (YEAR_WEEKS, 2 * YEAR_WEEKS)
    ]
    return np.moveaxis(np.nan_to_num(years).clip(-4, 4).mean(axis=0), 1, -1)


def _levels(adjusted: Floats, level: Floats, scale: Floats) -> list[Floats]:
    """Where the series has been, and how its changes over one to eight weeks compare in size."""
    changes = np.stack([np.abs(adjusted - delayed(adjusted, lag)) for lag in (1, 2, 3, 4, 8)], axis=-1)
    return [
        *((running_mean(adjusted[..., None], weeks) - level) / scale for weeks in (4, 10, 26, 100)),
        # Small counts say more through their mean than through the mean of their logs.
        *(
            (np.log(running_mean(np.exp(adjusted[..., None].clip(-20, 60)), weeks)) - level) / scale
            for weeks in (4, 20)
        ),
        *(3 * (running_mean(changes, weeks) / scale - 1.05) for weeks in (20, 100)),
    ]


def _errors(errors: Floats, surprise: Floats, scale: Floats) -> list[Floats]:
    """The size, bias, shape and persistence of the filters' past errors."""
    capped = surprise.clip(-2.5, 2.5)
    echoes = [capped * delayed(capped, lag) for lag in (1, 2, 3, 4, YEAR_WEEKS)]
    clustering = (np.abs(capped) - 0.8) * delayed(np.abs(capped) - 0.8, 1)
    tails = np.tanh(3 * (surprise[..., None] - _CUTS)) + np.tanh(0.8 * _CUTS)
    return [
        *(3 * (running_mean(np.abs(errors[..., ::3]), weeks) / scale - 0.9) for weeks in (8, 30, 120)),
        *(2 * running_mean(capped[..., None], weeks) for weeks in (15, 60)),
        4 * running_mean(tails, 100),
        3 * running_mean(np.stack([*echoes, clustering], axis=-1), 80),
    ]


def _counts(logs: Floats, level: Floats, scale: Floats) -> list[Floats]:
    """How much of the noise is that of small counts, and how little is known."""
    known = ~np.isnan(logs[..., None])
    zeros = np.where(known, logs[..., None] == 0, np.nan)
    poisson = np.exp(-level.clip(0) / 2)
    youth = 4 / np.sqrt(1 + known.cumsum(axis=1).clip(max=200))
    week = np.arange(logs.shape[1])[:, None]
    silence = np.log1p(week - np.maximum.accumulate(known * week, axis=1))
    return [silence, np.log(scale) + 1, 2 * poisson, poisson / scale, 5 * running_mean(zeros, 50), youth]


def _records(bank: Filtered, logs: Floats, forecasts: Floats, scale: Floats) -> list[Floats]:
    """Which kinds of filter have done best, by likelihood and by their errors over all horizons."""
    misses = sum(
        np.abs(logs[..., None] - delayed(forecasts[..., ahead - 1], ahead)) for ahead in NEAR_HORIZONS
    )
    record = as_grid(running_mean(np.asarray(misses), 60)) / scale[..., None]
    lead, shares = 3 * (record - record.mean(axis=(2, 3), keepdims=True)), as_grid(bank.shares)
    slope = bank.mean(bank.states[..., SLOPE, None])
    return [shares.sum(axis=3), shares.sum(axis=2), lead.mean(axis=3), lead.mean(axis=2), 50 * slope / scale]
