"""What the network sees at each origin. Everything at a week is computed from that week and earlier ones."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models.forecasters.default.baseline import AHEAD, Baseline, baseline_of, coming_weeks
from models.forecasters.default.calendar import HOLIDAYS, MONTHLY
from models.forecasters.default.filters import CALENDAR, Filtered, as_grid, run_filters
from models.forecasters.default.habits import habits_of, last_years, running_mean
from models.forecasters.interface import Floats

WINDOW_WEEKS = 13


class Features(NamedTuple):
    """Arrays or tensors, each [series, origin, ...]. The network's unit is (log count - centre) / scale."""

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
    ever = baseline_of(bank, logs, calendar)
    last = np.s_[:, -(origins or logs.shape[1]) :]
    now = Baseline(*(part[last] for part in ever))

    raw, surprises = _windows(logs)[last], _windows(ever.surprise)[last]
    rhythm = np.einsum("swe,ewt->swt", now.sizes, np.nan_to_num(_windows(calendar[:-AHEAD].T))[last])
    recent = raw - rhythm
    window = [(recent - now.level) / now.scale, rhythm / now.scale, surprises, np.isnan(raw), raw == 0]
    four_weeks_before = np.nan_to_num(surprises[..., -AHEAD:]).clip(-3, 3)
    ahead, pulls = _outlook(
        Filtered(*(part[last] for part in bank)),
        now,
        coming_weeks(calendar)[last[1]],
        echoes=[*last_years(ever)[:, *last], four_weeks_before],
        rivals=[recent[..., -1:], running_mean(ever.adjusted, 26)[last][..., None]],
    )
    future = _windows(np.pad(logs, ((0, 0), (0, AHEAD)), constant_values=np.nan))[:, AHEAD:, -AHEAD:][last]
    inputs = map(_squashed, (np.stack(window, axis=-1), habits_of(bank, ever)[last], ahead))
    return Features._make([*inputs, pulls, now.centre, now.scale, (future - now.centre) / now.scale])


def _outlook(
    bank: Filtered, now: Baseline, coming: Floats, echoes: list[Floats], rivals: list[Floats]
) -> tuple[Floats, Floats]:
    """`Features.ahead` and `Features.pulls`."""
    shares = as_grid(bank.shares)
    by_dynamics = np.einsum("swc,swdch->dswh", shares.sum(axis=2), as_grid(now.paths)) - now.plain
    by_strength = np.einsum("swd,swdch->cswh", shares.sum(axis=3), as_grid(now.effects))
    parts = _calendar_parts(now.sizes, bank.mean(bank.doubts[..., CALENDAR]), coming)
    ahead = [
        *np.array([*3 * by_dynamics, *by_strength, *np.concatenate(parts)]) / now.scale,
        *np.broadcast_to(coming.swapaxes(0, 1)[:, None], (coming.shape[1], *now.centre.shape)),
        *echoes,
        now.centre / now.scale / 4,
        np.exp(-now.centre.clip(0) / 2) / now.scale,
    ]
    pulls = [*(rival - now.plain for rival in rivals), *by_dynamics[[0, -1]], *parts[:, 0]]
    return np.stack(ahead, axis=-1), np.nan_to_num(np.stack(pulls, axis=-1) / now.scale[..., None])


def _calendar_parts(sizes: Floats, doubts: Floats, coming: Floats) -> Floats:
    """For monthly effects, then holidays: their sum, the part that stands out from doubt, and the doubt."""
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
