"""One causal pass over a history: the filters' beliefs at every week, and running statistics of their errors.

Whether a week is zero and how large it is otherwise are two questions. So each series is filtered twice,
with its zeros and without them, and all that measures size comes from the pass without.
"""

from typing import NamedTuple

import numpy as np

from models.forecasters.default.calendar import HOLIDAYS, TUESDAYS
from models.forecasters.default.filters import DYNAMICS, PROJECTION, Beliefs, run_filters
from models.forecasters.default.history import History
from models.forecasters.interface import HORIZONS, NEAR_WEEKS, Flags, Floats, Positions

YEAR_WEEKS = 52
SURPRISE_CUTS = (-2.5, -1.3, -0.5, 0, 0.5, 1.3, 2.5)
ONE = np.log(np.float32(2))


class Track(NamedTuple):
    """Arrays lead with [week, series]."""

    history: History
    beliefs: Beliefs  # a column for each series without its zeros, then one for each that has any, with them
    with_zeros: Positions  # [series], that second column
    adjusted: Floats  # the logs less the calendar's effects, NaN at a zero
    surprises: Floats  # the one-week error, in units of the scale then expected
    levels: dict[str, Floats]  # exponential means of the adjusted logs
    spreads: dict[str, Floats]  # of the sizes of changes and errors
    shapes: dict[str, Floats]  # of what has no unit: bias, tails, autocorrelation
    zeros: dict[str, Floats]  # of how often a week was zero
    by_week_of_month: dict[str, Floats]  # [..., week of the month], how such weeks have gone lately
    closures: Floats  # [..., holiday], how much oftener a week with that holiday has been zero than any week


def track_of(history: History) -> Track:
    logs, series = history.logs, history.logs.shape[1]
    is_zero, is_first = logs == 0, (~np.isnan(logs)).cumsum(axis=0) == 1
    # The first always goes twice: numpy would sum a lone column in another order, to another rounding.
    twice = np.flatnonzero(is_zero.any(axis=0) | (np.arange(series) == 0))
    with_zeros = np.arange(series)
    with_zeros[twice] = series + np.arange(len(twice))
    beliefs = run_filters(
        np.c_[np.where(is_zero, ONE, logs), logs[:, twice]],  # a series that opens with zero starts from one
        np.c_[is_zero & ~is_first, np.zeros_like(is_zero[:, twice])],
        history.calendars,
        history.calendar_numbers[np.r_[:series, twice]],
    )
    own, sizes = Beliefs(*(each[:, :series] for each in beliefs)), np.where(is_zero, np.nan, logs)
    effects = np.einsum("wsce,wsc->wse", own.effects, own.strength_shares)
    calendar = history.calendars.take(history.calendar_numbers, axis=1)
    has_begun = np.logical_or.accumulate(~np.isnan(sizes))

    def rhythm(ahead: int) -> Floats:
        return np.einsum("wse,wse->ws", effects, calendar[ahead : ahead + len(logs)])

    def errors_by_dynamics(ahead: int) -> Floats:
        made = np.einsum("wsdi,di->wsd", own.trends, PROJECTION[..., ahead - 1]) + rhythm(ahead)[..., None]
        return sizes[..., None] - delayed(np.where(has_begun[..., None], made, np.nan), ahead)

    by_dynamics = {ahead: errors_by_dynamics(ahead) for ahead in (1, NEAR_WEEKS, HORIZONS[-1])}
    errors = {
        ahead: np.einsum("wsd,wsd->ws", each, delayed(own.dynamics_shares, ahead))
        for ahead, each in by_dynamics.items()
    }
    adjusted, surprises = sizes - rhythm(0), errors[1] / delayed(own.scale, 1)
    return Track(
        history,
        beliefs,
        with_zeros,
        adjusted,
        surprises,
        _levels(adjusted),
        _spreads(adjusted, errors, by_dynamics),
        _shapes(surprises, errors[HORIZONS[-1]] / delayed(own.scale, HORIZONS[-1])),
        _zeros(logs),
        _by_week_of_month(surprises, is_zero, weeks_of_month(calendar[: len(logs)])),
        _closures(logs, calendar[: len(logs), :, HOLIDAYS]),
    )


def weeks_of_month(calendar: Floats) -> Flags:
    """Along the last axis: whether a week has the second, third or fourth Tuesday, or another."""
    tuesdays = calendar[..., TUESDAYS] > 0
    return np.concatenate([tuesdays, ~tuesdays.any(axis=-1, keepdims=True)], axis=-1)


def delayed(values: Floats, weeks: int) -> Floats:
    """Each week's place holds the value of that many weeks before."""
    moved = np.full_like(values, np.nan)
    moved[weeks:] = values[:-weeks]
    return moved


def exponential_means(named: dict[str, tuple[Floats, int]]) -> dict[str, Floats]:
    """Of each array's known weeks, over about as many as stand beside it; NaN before the first."""
    means = np.stack([values for values, _ in named.values()], axis=1, dtype=np.float32)
    decays = np.array([[1 - 1 / weeks] for _, weeks in named.values()], np.float32)
    weight, mean = np.zeros((2, *means.shape[1:]), dtype=np.float32)
    for values in means:
        known = ~np.isnan(values)
        weight = np.where(known, weight * decays + 1, weight)
        mean = np.where(known, mean + (values - mean) / np.maximum(weight, 1), mean)
        values[:] = np.where(weight > 0, mean, np.nan)
    return dict(zip(named, means.swapaxes(0, 1), strict=True))


def _levels(adjusted: Floats) -> dict[str, Floats]:
    logs = exponential_means({f"mean_{weeks}": (adjusted, weeks) for weeks in (4, 10, 26, 100)})
    # Small counts say more through their mean than through the mean of their logs.
    counts = exponential_means(
        {f"count_{weeks}": (np.exp(adjusted.clip(-20, 60)), weeks) for weeks in (4, 20)}
    )
    return logs | {name: np.log(mean.clip(1e-9)) for name, mean in counts.items()}


def _spreads(
    adjusted: Floats, errors: dict[int, Floats], by_dynamics: dict[int, Floats]
) -> dict[str, Floats]:
    named: dict[str, tuple[Floats, int]] = {}
    for lag in (1, 2, 3, 4, 8):
        change = np.abs(adjusted - delayed(adjusted, lag))
        named |= {f"change_{lag}_{weeks}": (change, weeks) for weeks in (20, 100)}
    for ahead, error in errors.items():
        named |= {f"error_{ahead}_{weeks}": (np.abs(error), weeks) for weeks in (8, 30, 120)}
    misses = (np.abs(by_dynamics[1]) + np.abs(by_dynamics[NEAR_WEEKS])) / 2
    return exponential_means(
        named | {name: (misses[..., number], 60) for number, name in enumerate(DYNAMICS)}
    )


def _shapes(surprises: Floats, far_surprises: Floats) -> dict[str, Floats]:
    """The factors only bring each near unit size."""
    capped = surprises.clip(-2.5, 2.5)
    excess = np.abs(capped) - 0.8
    return exponential_means(
        {
            **{f"bias_{weeks}": (2 * capped, weeks) for weeks in (15, 60)},
            "far_bias": (far_surprises.clip(-3, 3), 60),
            **{
                f"above_{cut}": (4 * (np.tanh(3 * (surprises - cut)) + float(np.tanh(0.8 * cut))), 100)
                for cut in SURPRISE_CUTS
            },
            **{
                f"autocorrelation_{lag}": (3 * capped * delayed(capped, lag), 80)
                for lag in (1, 2, 3, 4, YEAR_WEEKS)
            },
            "volatility_clustering": (3 * excess * delayed(excess, 1), 80),
        }
    )


def _zeros(logs: Floats) -> dict[str, Floats]:
    is_zero = np.where(np.isnan(logs), logs, logs == 0)
    before = delayed(is_zero, 1)
    return exponential_means(
        {
            **{f"share_{weeks}": (is_zero, weeks) for weeks in (4, 13, 40, 150)},
            "after_zero": (np.where(before == 1, is_zero, np.nan), 20),
            "after_other": (np.where(before == 0, is_zero, np.nan), 20),
        }
    )


def _by_week_of_month(surprises: Floats, is_zero: Flags, weeks: Flags) -> dict[str, Floats]:
    """The filters' effects drift slowly, but a big publisher may take up a rhythm at once."""

    def apart(values: Floats | Flags) -> Floats:
        return np.where(weeks, values[..., None], np.float32(np.nan)).reshape(len(weeks), -1)

    capped = surprises.clip(-4, 4)
    named = {"bias": (apart(capped), 3), "spread": (apart(np.abs(capped)), 10), "zeros": (apart(is_zero), 10)}
    return {name: mean.reshape(weeks.shape) for name, mean in exponential_means(named).items()}


def _closures(logs: Floats, holidays: Floats) -> Floats:
    found, some = np.zeros_like(holidays), (logs == 0).any(axis=0)
    known, is_zero = ~np.isnan(logs[:, some, None]), logs[:, some, None] == 0
    usual = is_zero.cumsum(axis=0, dtype=np.float32) / known.cumsum(axis=0, dtype=np.float32).clip(1)
    weights = holidays[:, some].clip(0, 2.5) ** 3 * known  # a long holiday says far more than a day off
    total = weights.cumsum(axis=0)
    found[:, some] = ((weights * is_zero).cumsum(axis=0) - usual * total) / (total + 1)
    return found
