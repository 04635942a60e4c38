"""The baseline: the last value, give or take what the last three years' changes were.

A total's is the same rule applied to the running total.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models import TooLittleHistory
from models.forecasters.interface import (
    HORIZONS,
    NEAR_WEEKS,
    QUANTILES,
    TOTAL_WEEKS,
    Flags,
    Floats,
    Forecast,
    IndexHistory,
    Origins,
    Panel,
    Positions,
    Progress,
    Weights,
    no_progress,
)
from models.forecasters.origins import latest_origins
from models.forecasters.targets import level_shares

SPREAD_WEEKS = 156
MIN_CHANGES = 4
ROWS_AT_ONCE = 4000


@dataclass(frozen=True)
class NaiveForecaster:
    name: str = "naive"

    def source_weeks(self, panel: Panel) -> int:
        return 0

    def train(self, source: Panel, progress: Progress = no_progress) -> Weights:
        return {}

    def predict(self, weights: Weights, panel: Panel, origins: Origins | None = None) -> Forecast:
        origins = origins or latest_origins(panel)
        rows, weeks = np.nonzero(origins.series)
        chunks = (slice(start, start + ROWS_AT_ONCE) for start in range(0, len(rows), ROWS_AT_ONCE))
        parts = [_of_series(panel, rows[chunk], weeks[chunk]) for chunk in chunks]
        for target, asked in origins.indices.items():
            parts.append(_of_index(target, panel.indices[target], np.flatnonzero(asked)))
        found = Forecast.join(parts)
        if not len(found.targets):
            raise TooLittleHistory(
                f"The naive model needs a series with at least {MIN_CHANGES + NEAR_WEEKS} known weeks "
                "in a row, and a recent value."
            )
        return found


def _of_series(panel: Panel, rows: Positions, weeks: Positions) -> Forecast:
    part = Forecast.blank(np.array(panel.names)[rows], weeks)
    values, stretches = _past(panel.values, panel.restarts, rows, weeks, SPREAD_WEEKS + 2 * max(TOTAL_WEEKS))
    logs = np.log1p(values)
    for step, horizon in enumerate(HORIZONS):
        part.weekly[:, step] = np.expm1(_quantiles(logs, _changes(logs, stretches, horizon))).clip(0)
    for step, span in enumerate(TOTAL_WEEKS):
        is_whole = stretches[:, span - 1 :] == stretches[:, : 1 - span]
        sums = np.log1p(np.where(is_whole, sliding_window_view(values, span, axis=1).sum(axis=-1), np.nan))
        part.totals[:, step] = np.expm1(
            _quantiles(sums, _changes(sums, stretches, span, SPREAD_WEEKS + span))
        ).clip(0)
    return part


def _of_index(target: str, index: IndexHistory, weeks: Positions) -> Forecast:
    part = Forecast.blank(target, weeks)
    values, stretches = _past(index.values[None], index.breaks[None], 0 * weeks, weeks, SPREAD_WEEKS)
    for step, horizon in enumerate(HORIZONS):
        changes = _changes(values, stretches, horizon)
        part.weekly[:, step] = _quantiles(values, changes).clip(0, 1)
        part.chances[:, step] = level_shares(values[:, -1] + np.r_[changes.T, -changes.T])
    return part


def _past(
    values: Floats, breaks: Flags, rows: Positions, weeks: Positions, length: int
) -> tuple[Floats, Positions]:
    """[origin, week]: the values that end at each origin, and the number of the stretch that each lies in."""
    columns = weeks[:, None] + np.arange(1 - length, 1)
    cells = rows[:, None], columns.clip(0)
    return np.where(columns >= 0, values[cells], np.nan), breaks[cells].cumsum(axis=1)


def _changes(values: Floats, stretches: Positions, weeks: int, among: int = SPREAD_WEEKS) -> Floats:
    """Each change over that many weeks among the last values; NaN across a break."""
    values, stretches = values[:, -among:], stretches[:, -among:]
    change = values[:, weeks:] - values[:, :-weeks]
    return np.where(stretches[:, weeks:] == stretches[:, :-weeks], change, np.nan)


def _quantiles(values: Floats, changes: Floats) -> Floats:
    """Of the last value plus and minus each change, [origin, quantile]. `np.nanquantile` goes row by row."""
    sizes, count = np.sort(np.abs(changes)), (~np.isnan(changes)).sum(axis=1, keepdims=True)
    levels = np.array(QUANTILES)
    position = np.abs(levels - 0.5) * (2 * count - 1) - 0.5
    below = position.clip(0).astype(int)
    low, high = (np.take_along_axis(sizes, each, axis=1) for each in (below, below + 1))
    spread = np.sign(levels - 0.5) * (low + (position - below) * (high - low))
    return np.where(count >= MIN_CHANGES, values[:, -1:] + spread, np.nan)
