"""Histories to pre-train on: simulated ones, and real ones varied so that they are not learnt by heart."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from models.forecasters.default.calendar import calendar_of
from models.forecasters.default.history import History, history_of
from models.forecasters.default.pretraining.simulate import simulated_counts, simulated_gaps, simulated_part
from models.forecasters.interface import Floats, Panel
from models.forecasters.targets import totals_of

WEEKS = 340
SERIES_AT_ONCE = 120
PARTS = 20  # of those
SIMULATED_COUNTRIES = ("US", "CN", "JP", "DE", "GB", "KR", "BR")
MIN_REAL_EVENTS = 25


def real_panel(files: list[Path], last_day: date) -> Panel:
    """The series of long or wide files, in the weeks that had ended by that day."""
    tables = [pd.read_csv(file, parse_dates=["week_start"]) for file in files]
    wide = [
        each.pivot(index="week_start", columns="series", values="value")
        if "series" in each
        else each.set_index("week_start")
        for each in tables
    ]
    table = pd.concat(wide, axis=1, sort=True).asfreq("7D")[: pd.Timestamp(last_day) - pd.Timedelta(days=6)]
    table = table.loc[:, table.sum() >= MIN_REAL_EVENTS]
    return _panel(table.index[0].to_datetime64(), list(table), table.to_numpy(dtype=float).T)


def simulated_history(rng: Generator) -> History:
    """Few calendars and few kinds of gap, since the filters' gains are worked out once for each."""
    first = np.datetime64("2008-01-07") + 7 * rng.integers(600)
    countries = (None, None, None, str(rng.choice(SIMULATED_COUNTRIES))) * (SERIES_AT_ONCE // 4)
    calendars = {country: calendar_of(first, WEEKS, country) for country in countries[-2:]}
    values = np.array([simulated_counts(calendars[country], rng) for country in countries])
    for part in range(PARTS):
        if rng.random() < 0.5:
            values[part] = simulated_part(values[PARTS + part], rng)
        else:
            values[PARTS + part] += values[part]
    values[-16:-8, simulated_gaps(WEEKS, rng)] = np.nan
    values[-24:-16, simulated_gaps(WEEKS, rng)] = np.nan
    values[-8:, : rng.integers(WEEKS - 60)] = np.nan
    names = [f"{PARTS + row}_part" if row < PARTS else str(row) for row in range(SERIES_AT_ONCE)]
    return history_of(replace(_panel(first, names, values), countries=countries))


def real_history(real: Panel, rng: Generator, variants: int = 60) -> History:
    """A stretch of the real series as they are, then variants of those that are not parts."""
    end = len(real.weeks) - int(rng.integers(150)) * (rng.random() < 0.3)
    start = max(0, end - int(rng.integers(100, WEEKS + 60)))
    values = real.values[:, start:end]
    is_long = (values > 0).sum(axis=1) >= 5
    is_total = totals_of(real) == np.arange(len(values))
    kept, wholes = is_long & (is_total | (rng.random(len(values)) < 0.4)), values[is_long & is_total]
    varied = [_variant(rng.choice(wholes), rng.choice(wholes), rng) for _ in range(variants)]
    names = [*np.array(real.names)[kept], *map(str, range(variants))]
    return history_of(_panel(real.weeks[start], names, np.vstack([values[kept], *varied])))


def _variant(counts: Floats, other: Floats, rng: Generator) -> Floats:
    """A sample of a series' events, its sum with another, or the same movements at another size."""
    known, counts, way = ~np.isnan(counts), np.nan_to_num(counts), rng.random()
    if way < 0.35:
        counts = _resized(counts, counts.sum() * rng.uniform(0.3, 1), rng)
    elif way < 0.7:
        known, other = known & ~np.isnan(other), np.nan_to_num(other)
        size = min(counts[known].sum(), other[known].sum()) * np.exp(rng.normal(0, 0.7, 2))
        counts = _resized(counts * known, size[0], rng) + _resized(other * known, size[1], rng)
    else:
        trend = rng.normal(0, 0.003) * np.linspace(-0.5, 0.5, len(counts)) * len(counts)
        counts = np.floor(
            counts ** rng.uniform(0.7, 1.3) * np.exp(rng.uniform(0, 3) + trend) + rng.random(len(counts))
        )
    return np.where(known, counts, np.nan)


def _resized(counts: Floats, size: float, rng: Generator) -> Floats:
    return rng.binomial(counts.astype(np.int64), min(1, size / max(1, counts.sum()))).astype(float)


def _panel(first: np.datetime64, names: list[str], values: Floats) -> Panel:
    weeks = first.astype("datetime64[D]") + 7 * np.arange(values.shape[1])
    return Panel(weeks, tuple(names), values, np.zeros(values.shape, bool))
