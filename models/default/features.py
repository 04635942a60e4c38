"""What the network sees at each origin. Everything at a week is computed from that week and earlier ones."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models.default.calendar import HOLIDAYS, MONTHLY
from models.default.filters import CALENDAR, Filtered, as_grid, run_filters
from models.default.habits import as_forecast_before, habits_of, last_years, running_mean
from models.interface import HORIZONS, Floats

WINDOW_WEEKS = 13
AHEAD = len(HORIZONS)


class Features(NamedTuple):
    """Arrays or tensors that lead with [series, origin]. The network's unit is (log count - centre) / scale."""

    window: Any  # [..., week, feature], the last weeks one by one
    habits: Any  # [..., feature], the series' ways over longer times
    ahead: Any  # [..., horizon, feature], the filters' forecasts and the calendar
    pulls: Any  # [..., horizon, pull], rival forecasts, which the network may follow however far off they are
    centre: Any  # [..., horizon]
    scale: Any  # [..., 1]
    outcome: Any  # [..., horizon], in the network's unit; NaN where not yet known


def features_of(logs: Floats, calendar: Floats, origins: int | None = None) -> Features:
    """For the last `origins` weeks of `logs`, [series, week]. `calendar` goes on for four more weeks."""
    bank = run_filters(logs, calendar)
    logs, calendar = logs.astype(np.float32), calendar.astype(np.float32)
    coming = sliding_window_view(calendar[1:], AHEAD, axis=0)  # [week, effect, horizon]
    paths, effects = bank.paths(), bank.states[..., CALENDAR] @ coming
    plain, scale, sizes = (
        bank.mean(paths),
        bank.mean(bank.spreads[..., None]),
        bank.mean(bank.states[..., CALENDAR]),
    )
    centre, level = plain + bank.mean(effects), plain.mean(axis=-1, keepdims=True)
    adjusted = logs - (sizes * calendar[:-AHEAD]).sum(axis=-1)
    begun = np.logical_or.accumulate(~np.isnan(logs), axis=1)
    errors = logs[..., None] - as_forecast_before(np.where(begun[..., None], centre, np.nan))
    surprise = errors[..., 0] / as_forecast_before(scale)[..., 0]
    habits = habits_of(bank, logs, adjusted, paths + effects, errors, surprise, level, scale)

    last = np.s_[:, -(origins or logs.shape[1]) :]
    raw, surprises, long_mean = (
        _windows(logs)[last],
        _windows(surprise)[last],
        running_mean(adjusted, 26)[last],
    )
    echoes = last_years(adjusted, surprise, scale)[:, *last]
    future = _windows(np.pad(logs, ((0, 0), (0, AHEAD)), constant_values=np.nan))[:, AHEAD:, -AHEAD:][last]
    bank, coming = Filtered(*(part[last] for part in bank)), coming[last[1]]
    paths, effects, plain, centre, scale, sizes, level = (
        each[last] for each in (paths, effects, plain, centre, scale, sizes, level)
    )
    rhythm = np.einsum("swe,ewt->swt", sizes, np.nan_to_num(_windows(calendar[:-AHEAD].T))[last])
    recent = raw - rhythm
    window = [(recent - level) / scale, rhythm / scale, surprises, np.isnan(raw), raw == 0]
    shares = as_grid(bank.shares)
    by_dynamics = np.einsum("swc,swdch->dswh", shares.sum(axis=2), as_grid(paths)) - plain
    by_strength = np.einsum("swd,swdch->cswh", shares.sum(axis=3), as_grid(effects))
    parts = _calendar_parts(sizes, bank.mean(bank.doubts[..., CALENDAR]), coming)
    pulls = np.array(
        [recent[..., -1:] - plain, long_mean[..., None] - plain, *by_dynamics[[0, -1]], *parts[:, 0]]
    )
    ahead = [
        *3 * by_dynamics / scale,
        *by_strength / scale,
        *np.concatenate(parts) / scale,
        *np.broadcast_to(coming.swapaxes(0, 1)[:, None], (coming.shape[1], *centre.shape)),
        *echoes,
        np.nan_to_num(surprises[..., -AHEAD:]).clip(-3, 3),  # four weeks before each
        centre / scale / 4,
        np.exp(-centre.clip(0) / 2) / scale,
    ]
    return Features(
        _squashed(np.stack(window, axis=-1)),
        _squashed(habits[last]),
        _squashed(np.stack(ahead, axis=-1)),
        np.nan_to_num(np.moveaxis(pulls / scale, 0, -1)),
        centre,
        scale,
        (future - centre) / scale,
    )


def _calendar_parts(sizes: Floats, doubts: Floats, coming: Floats) -> Floats:
    """For the monthly effects, then holidays: their sum, the part that stands out from doubt, and the doubt."""
    clear = sizes**3 / (sizes**2 + 4 * doubts)

    def total(by_effect: Floats, flags: Floats, group: slice) -> Floats:
        return (by_effect[..., None, group] @ flags[:, group])[..., 0, :]

    return np.array(
        [
            [
                total(sizes, coming, group),
                total(clear, coming, group),
                np.sqrt(total(doubts, coming**2, group)),
            ]
            for group in (MONTHLY, HOLIDAYS)
        ]
    )


def _windows(values: Floats) -> Floats:
    padded = np.pad(values, ((0, 0), (WINDOW_WEEKS - 1, 0)), constant_values=np.nan)
    return sliding_window_view(padded, WINDOW_WEEKS, axis=1)


def _squashed(values: Floats) -> Floats:
    """Keeps a wild week from swamping the rest."""
    values = values.astype(np.float32, copy=False)
    return np.arcsinh(np.where(np.isnan(values), 0, values))
