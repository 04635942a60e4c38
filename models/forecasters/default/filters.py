"""A bank of robust Kalman filters, which split each log series into level, passing swing and calendar.

The filters differ in how fast they believe the level moves and how much they believe the calendar
matters. Variances are in units of each filter's own running estimate of the noise, so the gains depend
only on a series' calendar and on which of its weeks are known. Series that share those share the gains.
"""

from typing import NamedTuple

import numpy as np

from models.forecasters.default.calendar import EFFECTS, MONTHLY
from models.forecasters.interface import HORIZONS, Flags, Floats, Positions


class Dynamics(NamedTuple):
    step: float  # the variance of the level's weekly step
    swing: float  # of the passing swing's
    noise: float
    persistence: float  # of the swing
    slope: float  # its likely size
    outlier: float  # the surprise, in standard deviations, beyond which a week moves the state no further


DYNAMICS = {
    "steady": Dynamics(0.002, 0.05, 0.95, 0.60, 0.008, 1.65),
    "drifting": Dynamics(0.015, 0.20, 0.75, 0.60, 0.012, 1.6),
    "swinging": Dynamics(0.020, 0.55, 0.35, 0.75, 0.012, 2.0),
    "restless": Dynamics(0.400, 0.40, 0.10, 0.60, 0.030, 8.0),
}
# The likely size of the monthly effects and of holidays, as multiples of those in `EFFECTS`.
STRENGTHS = {"faint": (0.3, 0.5), "monthly": (1.6, 1.0), "holidays": (0.4, 2.8)}
FIRST_SLOPE = 0.001  # threat counts grow more often than they shrink
DRIFT_WEEKS = 300  # an effect or a slope wanders by its own prior size in this time
NOISE_RATE = 0.04
MEAN_SURPRISE = 0.78  # capped at 3, when the scale is right
EVIDENCE_DECAY = 0.985
LEVEL, SWING, SLOPE, TREND, CALENDAR = 0, 1, 2, slice(3), slice(3, None)

# Settings are [dynamics, 1, 1], to go with arrays of [dynamics, strength, series].
_GRID = len(DYNAMICS), len(STRENGTHS)
_SET = Dynamics(*np.array(list(DYNAMICS.values()), dtype=np.float32).T[..., None, None])
_EFFECT_MEANS, _EFFECT_SIZES = np.array(list(EFFECTS.values()), dtype=np.float32).T
_AHEAD = np.array(HORIZONS)
# What a level, swing and slope add to each horizon, [dynamics, 3, horizon].
PROJECTION = np.array(
    [[1.0**_AHEAD, each.persistence**_AHEAD, _AHEAD] for each in DYNAMICS.values()], np.float32
)


class Beliefs(NamedTuple):
    """What the filters believed as each week ended, knowing nothing later: [week, series, ...]."""

    trends: Floats  # [..., dynamics, 3]: level, swing and slope
    effects: Floats  # [..., strength, effect]
    dynamics_shares: Floats  # [..., dynamics], how well each has done lately; they sum to 1
    strength_shares: Floats  # [..., strength]
    effect_variances: Floats  # [..., effect]
    scale: Floats  # the standard deviation of an ordinary week's surprise


class Gains(NamedTuple):
    """Each is [week, ..., dynamics, strength, series]."""

    gains: Floats  # [week, state, ...]
    spreads: Floats  # of the week's surprise
    later_spreads: Floats  # of an ordinary week's, from what is known after this one
    effect_variances: Floats  # [week, effect, series]


def run_filters(logs: Floats, is_skipped: Flags, calendars: Floats, calendar_numbers: Positions) -> Beliefs:
    """`logs` is [week, series] and `calendars` [week, calendar, effect].

    A week that `is_skipped` moves nothing, but unlike a gap it leaves the gains as they would have been.
    """
    weeks, series = logs.shape
    known = ~np.isnan(logs)
    seen, values = known & ~is_skipped, np.nan_to_num(logs)
    trend = np.broadcast_to(np.array([[1], [1], [0]], np.float32), (weeks, 3, calendars.shape[1]))
    loadings = np.concatenate([trend, calendars[:weeks].swapaxes(1, 2)], axis=1)
    firsts, pattern = _patterns(known, calendar_numbers)
    shared = _gains(known[:, firsts], loadings[..., calendar_numbers[firsts]])

    count = seen.cumsum(axis=0, dtype=np.float32)
    is_judged = seen & (count > 1)
    noise_rates = is_judged * np.maximum(NOISE_RATE, 1 / (count + 3))
    # The gains take skipped weeks for evidence, so a level that has seen few must be helped along.
    extra_gains = 1 / count.clip(1) - 1 / known.cumsum(axis=0, dtype=np.float32).clip(1)
    state, scale = _first_state(values[seen.argmax(axis=0), np.arange(series)])
    evidence = np.zeros_like(scale)
    shapes = (len(DYNAMICS), 3), (len(STRENGTHS), len(EFFECTS)), _GRID[:1], _GRID[1:], (len(EFFECTS),), ()
    found = Beliefs(*(np.empty((weeks, *shape, series), dtype=np.float32) for shape in shapes))
    for week in range(weeks):
        state[SWING] *= _SET.persistence
        state[LEVEL] += state[SLOPE] * is_judged[week]
        error = values[week] - np.einsum("is,idcs->dcs", loadings[week].take(calendar_numbers, -1), state)
        spread = shared.spreads[week].take(pattern, -1)
        # A week whose holiday is still little known may well be far out.
        expected, outlier = scale * spread, _SET.outlier * spread
        surprise = np.abs(error) / expected
        step = error * seen[week] * outlier / np.maximum(surprise, outlier)
        state += shared.gains[week].take(pattern, -1) * step
        state[LEVEL] += extra_gains[week] * step
        scale *= 1 + noise_rates[week] * (np.minimum(surprise, 3) / MEAN_SURPRISE - 1)
        # A small count is never certain, however long it has stood still.
        np.maximum(scale, 0.01 + 0.25 * np.exp(-np.abs(state[LEVEL]) / 2), out=scale)
        misfit = np.log(expected) + 3 * np.log(1 + surprise**2 / 4)  # by Student's t
        evidence = EVIDENCE_DECAY * evidence - 0.8 * misfit * is_judged[week]
        shares = np.exp(evidence - evidence.max(axis=(0, 1)))
        shares /= shares.sum(axis=(0, 1))
        by_dynamics = found.dynamics_shares[week] = shares.sum(axis=1)
        by_strength = found.strength_shares[week] = shares.sum(axis=0)
        found.trends[week] = np.einsum("idcs,cs->dis", state[TREND], by_strength)
        found.effects[week] = np.einsum("edcs,ds->ces", state[CALENDAR], by_dynamics)
        found.scale[week] = (shares * scale * shared.later_spreads[week].take(pattern, -1)).sum(axis=(0, 1))
    found.effect_variances[:] = shared.effect_variances.take(pattern, -1) * found.scale[:, None] ** 2
    return Beliefs(*(np.ascontiguousarray(np.moveaxis(each, -1, 1)) for each in found))


def _patterns(known: Flags, calendar_numbers: Positions) -> tuple[Positions, Positions]:
    """The first series with each calendar and set of known weeks, and which of those each series is like."""
    keys = [
        weeks.tobytes() + number.tobytes() for weeks, number in zip(known.T, calendar_numbers, strict=True)
    ]
    _, firsts, pattern = np.unique(np.array(keys, dtype=object), return_index=True, return_inverse=True)
    return firsts, pattern


def _gains(known: Flags, loadings: Floats) -> Gains:
    """`known` is [week, series], and `loadings` [week, state, series]."""
    weeks, states, series = loadings.shape
    is_holiday = (np.arange(len(EFFECTS)) >= MONTHLY.stop).astype(int)
    strengths = np.array(list(STRENGTHS.values())).T[is_holiday]
    prior = np.empty((states, *_GRID, 1), dtype=np.float32)
    prior[LEVEL], prior[SWING], prior[SLOPE] = 100, _SET.swing / (1 - _SET.persistence**2), _SET.slope**2
    prior[CALENDAR] = (_EFFECT_SIZES[:, None] * strengths)[:, None, :, None] ** 2
    drift = prior / DRIFT_WEEKS
    drift[LEVEL], drift[SWING] = _SET.step, _SET.swing
    covariance = np.zeros((states, states, *_GRID, series), dtype=np.float32)
    variances = np.einsum("ii...->i...", covariance)
    variances += prior
    shapes = (states, *_GRID), _GRID, _GRID, (len(EFFECTS),)
    found = Gains(*(np.empty((weeks, *shape, series), dtype=np.float32) for shape in shapes))
    has_begun = known.cumsum(axis=0) > known
    for week, loading in enumerate(loadings):
        for array in (covariance, covariance.swapaxes(0, 1)):
            array[SWING] *= np.where(has_begun[week], _SET.persistence, 1)
            array[LEVEL] += array[SLOPE] * has_begun[week]
        variances += drift * has_begun[week]
        link = (covariance * loading[:, None, None, None]).sum(axis=0)
        total = (link * loading[:, None, None]).sum(axis=0) + _SET.noise
        found.gains[week], found.spreads[week] = link * known[week] / total, np.sqrt(total)
        covariance -= found.gains[week][:, None] * link
        unsettled = variances[LEVEL] + variances[SWING] + 2 * covariance[LEVEL, SWING]
        found.later_spreads[week] = np.sqrt(0.6 * unsettled + _SET.noise + _SET.step + _SET.swing)
        found.effect_variances[week] = variances[CALENDAR, 1, 1]  # one middling filter's stand for all
    return found


def _first_state(first_logs: Floats) -> tuple[Floats, Floats]:
    scale = np.tile(np.sqrt(0.3**2 + np.exp(-np.logaddexp(0, first_logs))), (*_GRID, 1))
    state = np.zeros((3 + len(EFFECTS), *scale.shape), dtype=np.float32)
    state[LEVEL], state[SLOPE] = first_logs, FIRST_SLOPE
    state[CALENDAR] = _EFFECT_MEANS[:, None, None, None] * scale
    return state, scale
