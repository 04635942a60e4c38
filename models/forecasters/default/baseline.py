"""The filters' joint forecast at every week, and how it then fared. The network corrects it."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models.forecasters.default.filters import CALENDAR, Filtered
from models.forecasters.interface import NEAR_HORIZONS, Floats

AHEAD = len(NEAR_HORIZONS)


class Baseline(NamedTuple):
    """Each leads with [series, week]."""

    logs: Floats
    adjusted: Floats  # the logs less the calendar
    paths: Floats  # [..., filter, horizon], each filter's forecast without the calendar
    effects: Floats  # [..., filter, horizon], and what it expects of the calendar
    sizes: Floats  # [..., effect]
    plain: Floats  # [..., horizon], the joint forecast without the calendar
    centre: Floats  # [..., horizon], and with it
    level: Floats  # [..., 1], the mean of `plain`
    scale: Floats  # [..., 1], the size of an ordinary week's error
    errors: Floats  # [..., horizon], of the forecasts that were made for this week
    surprise: Floats  # the one-week error in units of the scale then expected


def baseline_of(bank: Filtered, logs: Floats, calendar: Floats) -> Baseline:
    paths, effects = bank.paths(), bank.states[..., CALENDAR] @ coming_weeks(calendar)
    plain, scale = bank.mean(paths), bank.mean(bank.spreads[..., None])
    centre, level = plain + bank.mean(effects), plain.mean(axis=-1, keepdims=True)
    sizes = bank.mean(bank.states[..., CALENDAR])
    adjusted = logs - (sizes * calendar[:-AHEAD]).sum(axis=-1)
    begun = np.logical_or.accumulate(~np.isnan(logs), axis=1)
    made = np.where(begun[..., None], centre, np.nan)
    errors = np.stack([logs - delayed(made[..., ahead - 1], ahead) for ahead in NEAR_HORIZONS], axis=-1)
    surprise = errors[..., 0] / delayed(scale[..., 0], 1)
    return Baseline(logs, adjusted, paths, effects, sizes, plain, centre, level, scale, errors, surprise)


def coming_weeks(calendar: Floats) -> Floats:
    """The calendar of the weeks forecast from each origin, [origin, effect, horizon]."""
    return sliding_window_view(calendar[1:], AHEAD, axis=0)


def delayed(values: Floats, weeks: int) -> Floats:
    """Each week's place holds the value of that many weeks before."""
    moved = np.full_like(values, np.nan)
    moved[:, weeks:] = values[:, :-weeks]
    return moved
