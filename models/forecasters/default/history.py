"""Puts each series on one scale of log counts, across restarts and whatever a chain's base."""

from typing import NamedTuple

import numpy as np

from models.forecasters.interface import Flags, Floats

SPLICE_WEEKS = 4
CHAIN_SIZE = 1000.0


class History(NamedTuple):
    logs: Floats  # [series, week], log(1 + value * unit)
    units: Floats  # [series]
    whole: Flags  # [series], the latest stretch holds whole counts


def history_of(values: Floats, restarts: Flags) -> History:
    logs, units, whole = zip(*map(_on_one_scale, values, restarts), strict=True)
    return History(np.array(logs), np.array(units), np.array(whole))


def _on_one_scale(values: Floats, restarts: Flags) -> tuple[Floats, float, bool]:
    stretches = np.split(values, np.flatnonzero(restarts[1:]) + 1)
    joined = stretches[0]
    for stretch in stretches[1:]:
        # The true ratio of the scales is unknown: take the level not to have moved.
        before, after = joined[joined > 0][-SPLICE_WEEKS:], stretch[stretch > 0][:SPLICE_WEEKS]
        ratio = np.exp(np.log(after).mean() - np.log(before).mean()) if len(before) and len(after) else 1.0
        joined = np.r_[joined * ratio, stretch]
    latest = stretches[-1][stretches[-1] > 0]
    whole = bool((latest % 1 == 0).all())
    # A chained level has no noise of small counts, however small its base makes it look.
    unit = 1.0 if whole else CHAIN_SIZE / float(np.median(latest))
    return np.log1p(joined * unit), unit, whole
