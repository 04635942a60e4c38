"""A bank of robust Kalman filters, which split each log series into level, passing swing and calendar.

The filters differ in how fast they believe the level moves and how much they believe the calendar
matters. Variances are in units of each filter's own running estimate of the noise, so none depends on scale.
"""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.special import softmax

from models.forecasters.default.calendar import EFFECTS, MONTHLY
from models.forecasters.interface import NEAR_HORIZONS, Floats

# Variances of the level's weekly step, the swing's and the noise; the swing's persistence; the slope's size;
# and the surprise, in standard deviations, beyond which a week moves the state no further.
DYNAMICS = np.array(
    [
        (0.002, 0.05, 0.95, 0.60, 0.008, 1.8),
        (0.015, 0.20, 0.75, 0.60, 0.012, 1.8),
        (0.020, 0.55, 0.35, 0.75, 0.012, 2.2),
        (0.400, 0.40, 0.10, 0.60, 0.030, 8.0),
    ]
)
CALENDAR_STRENGTHS = np.array([(0.3, 0.5), (1.6, 1.0), (0.4, 2.8)])  # of the monthly effects, and of holidays
FIRST_SLOPE = 0.001  # threat counts grow more often than they shrink
DRIFT_WEEKS = 300  # an effect or a slope wanders by its own prior size in this time
NOISE_RATE = 0.04
EVIDENCE_DECAY = 0.985
LEVEL, SWING, SLOPE, CALENDAR = 0, 1, 2, slice(3, None)

_STEP, _SWING, _NOISE, _PERSISTENCE, _SLOPE, _OUTLIER = np.repeat(DYNAMICS, len(CALENDAR_STRENGTHS), axis=0).T
_STRENGTHS = np.tile(CALENDAR_STRENGTHS.T, len(DYNAMICS))[
    (np.arange(len(EFFECTS)) >= MONTHLY.stop).astype(int)
]
_EFFECT_MEANS, _EFFECT_SIZES = np.array(list(EFFECTS.values())).T


class Filtered(NamedTuple):
    """What each filter believed at the end of each week, knowing nothing later."""

    states: Floats  # [series, week, filter, state]
    doubts: Floats  # the states' variances
    spreads: Floats  # [series, week, filter], the standard deviation of an ordinary week's surprise
    shares: Floats  # [series, week, filter], how well each has done lately; they sum to 1

    def mean(self, by_filter: Floats) -> Floats:
        """[series, week, filter, any] -> [series, week, any], by the filters' shares."""
        return (self.shares[..., None, :] @ by_filter)[..., 0, :]

    def paths(self) -> Floats:
        """Each filter's forecast without the calendar, [series, week, filter, horizon]."""
        ahead = np.array(NEAR_HORIZONS, dtype=np.float32)
        level, swing, slope = (self.states[..., part, None] for part in (LEVEL, SWING, SLOPE))
        return level + swing * _PERSISTENCE[:, None].astype(np.float32) ** ahead + slope * ahead


def as_grid(by_filter: Floats) -> Floats:
    """[series, week, filter, ...] -> [series, week, dynamics, calendar strength, ...]."""
    series, weeks, _, *rest = by_filter.shape
    return by_filter.reshape(series, weeks, len(DYNAMICS), len(CALENDAR_STRENGTHS), *rest)


def run_filters(logs: Floats, calendar: Floats) -> Filtered:
    """`logs` is [series, week], with a known week in every series, and `calendar` is [week, effect]."""
    series, weeks = logs.shape
    # The last axis is every filter of every series, so that a week is a few long vector operations.
    known = np.repeat(~np.isnan(logs.T), len(_STEP), axis=1)
    seen = np.repeat(np.nan_to_num(logs.T), len(_STEP), axis=1).astype(np.float32)
    counted = known.cumsum(axis=0)
    begun, judged = counted > known, known & (counted > 1)
    rates = judged * np.maximum(NOISE_RATE, 1 / (counted + 3)).astype(np.float32)
    loadings = np.c_[np.ones((weeks, 2)), np.zeros(weeks), calendar[:weeks]].astype(np.float32)
    persistence, noise, outlier = np.tile([_PERSISTENCE, _NOISE, _OUTLIER], series).astype(np.float32)
    state, prior, drift, scale = _priors(seen[known.argmax(axis=0), np.arange(known.shape[1])])
    covariance = np.eye(len(state), dtype=np.float32)[..., None] * prior
    variances = np.einsum("iib->ib", covariance)
    states, doubts = np.empty((2, weeks, *state.shape), dtype=np.float32)
    scales, totals, surprises, unsettled = np.empty((4, *known.shape), dtype=np.float32)
    for week, loading in enumerate(loadings):
        for array in (state, covariance, covariance.swapaxes(0, 1)):
            array[SWING] *= persistence
            array[LEVEL] += array[SLOPE] * begun[week]
        variances += drift * begun[week]
        link = (loading @ covariance.reshape(len(state), -1)).reshape(state.shape)
        total = totals[week] = loading @ link + noise
        error = seen[week] - loading @ state
        surprise = surprises[week] = np.abs(error) / (scale * np.sqrt(total))
        gain = link * (known[week] * outlier / (np.maximum(surprise, outlier) * total))
        state += gain * error
        covariance -= gain[:, None] * link
        # 0.78 is the mean of this capped surprise when the scale is right.
        scale = scale * (1 + rates[week] * (np.minimum(surprise, 3) / 0.78 - 1))
        # A small count is never certain, however long it has stood still.
        scale = scales[week] = np.maximum(scale, 0.01 + 0.25 * np.exp(-np.abs(state[LEVEL]) / 2))
        states[week], doubts[week] = state, variances
        unsettled[week] = covariance[:SLOPE, :SLOPE].sum(axis=(0, 1))
    fits = -np.log(np.r_[scales[:1], scales[:-1]] * np.sqrt(totals)) - 3 * np.log1p(surprises**2 / 4)
    evidence = lfilter([0.8], [1, -EVIDENCE_DECAY], fits * judged, axis=0)

    def by_series(array: np.ndarray) -> Floats:
        split: np.ndarray = array.reshape(*array.shape[:-1], series, -1).astype(np.float32)
        return np.moveaxis(split, (-2, 0, -1), (0, 1, 2))

    return Filtered(
        by_series(states),
        by_series(doubts * scales[:, None] ** 2),
        by_series(scales * np.sqrt(0.6 * unsettled + np.tile(_NOISE + _STEP + _SWING, series))),
        softmax(by_series(evidence), axis=-1),
    )


def _priors(first_logs: Floats) -> list[Floats]:
    """The first state, its variances and their weekly growth, as [state, filter], and the first scale."""
    series = len(first_logs) // len(_STEP)
    scale = np.sqrt(0.3**2 + 1 / (1 + np.exp(first_logs)))
    state = np.vstack(
        [first_logs, np.outer([0, FIRST_SLOPE], np.ones_like(scale)), _EFFECT_MEANS[:, None] * scale]
    )
    effects = (_EFFECT_SIZES[:, None] * _STRENGTHS) ** 2
    prior = np.vstack([np.full_like(_STEP, 100), _SWING / (1 - _PERSISTENCE**2), _SLOPE**2, effects])
    drift = np.vstack([_STEP, _SWING, prior[SLOPE:] / DRIFT_WEEKS])
    return [
        each.astype(np.float32) for each in (state, np.tile(prior, series), np.tile(drift, series), scale)
    ]
