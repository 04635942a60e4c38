"""What the network sees at an origin, all of it computed from that week and earlier ones.

Its unit is (log count - centre) / scale, where the centre and scale are the filters'.
"""

from typing import Any, NamedTuple

import numpy as np

from models.forecasters.default.inputs import Inputs, Named, order_statistics
from models.forecasters.default.track import YEAR_WEEKS, Track
from models.forecasters.interface import HORIZONS, Floats, Positions

# No forecast passes a series' highest week by more than a factor within these limits, and a few events.
HEADROOM, HEADROOM_EVENTS = (1.5, 5), 10
GOLDEN_RATIO = (1 + 5**0.5) / 2


class Features(NamedTuple):
    """Arrays or tensors, each leading with the shape of the origins asked for."""

    window: Any  # [..., week, feature], the last weeks one by one
    summary: Any  # [..., feature], the series over longer times
    ahead: Any  # [..., horizon, feature], the filters' forecasts and the calendar
    rivals: Any  # [..., horizon, rival], other forecasts, which the network may follow however far
    half_year: Any  # [..., horizon], the rival that forecasts the last half-year's mean count
    zero_logit: Any  # [..., 1], from the share of zeros so far
    centre: Any  # [..., horizon]
    scale: Any  # [..., 1]
    ceiling: Any  # [..., 1]
    outcome: Any  # [..., horizon], the log that came; NaN where not known
    smoothed: Any  # the same with the count spread over the unit around it, as quantiles need


def features_of(track: Track, series: Positions, weeks: Positions, horizons: int = len(HORIZONS)) -> Features:
    """At each origin, which is a series and the position of its last known week."""
    inputs = Inputs(track, series, weeks, horizons)
    own, logs = inputs.own, track.history.logs
    outcome = inputs.at(logs, inputs.ahead)
    # The golden ratio spreads the weeks evenly, and the same way in every run.
    jitter = ((weeks[:, None] + inputs.ahead) * GOLDEN_RATIO % 1 - 0.5).astype(np.float32)
    rivals = inputs.rivals()
    zero_share = np.nan_to_num(inputs.at(track.zeros["share_40"]))
    return Features(
        _squashed(inputs.window()),
        _squashed(inputs.summary())[:, 0],
        _squashed(inputs.outlook() | inputs.calendar() | inputs.seasons() | inputs.total()),
        _stacked(rivals) / own.scale[..., None],
        np.nan_to_num(rivals["half_year_count"]) / own.scale,
        np.log((zero_share + 0.004) / (1.004 - zero_share)),
        own.plain + own.rhythm,
        own.scale,
        _ceiling(inputs),
        outcome,
        outcome + np.log1p(jitter * np.exp(-outcome)),
    )


def _ceiling(inputs: Inputs) -> Floats:
    """The more alike its highest weeks have been, and the more of them, the less room a series needs."""
    logs = inputs.track.history.logs
    top = order_statistics(inputs.at(logs, np.arange(1 - YEAR_WEEKS, 1)), "top", (0.75, 1))
    room = np.log(HEADROOM[0]) + 2 * np.nan_to_num(top["top_1"] - top["top_0.75"])
    room += 4 / (1 + inputs.at((logs > 0).cumsum(axis=0)))
    peak = inputs.at(np.maximum.accumulate(np.nan_to_num(logs)))
    return np.logaddexp(peak + room.clip(max=np.log(HEADROOM[1])), np.log(HEADROOM_EVENTS))


def _stacked(named: Named) -> Floats:
    """Along a new last axis, with zero for what is not known."""
    values = np.stack(np.broadcast_arrays(*named.values()), dtype=np.float32)
    values[np.isnan(values)] = 0
    return np.ascontiguousarray(np.moveaxis(values, 0, -1))


def _squashed(named: Named) -> Floats:
    """Keeps a wild week from swamping the rest."""
    values = _stacked(named)
    divisors = 0.5 * values**2 + 1
    return np.divide(values, np.sqrt(np.sqrt(divisors, out=divisors), out=divisors), out=values)
