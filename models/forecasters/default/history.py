"""A panel's series as the model takes them: log counts on one scale, each with its calendar."""

from typing import NamedTuple

import numpy as np

from models.forecasters.default.calendar import calendar_of
from models.forecasters.default.needs import MIN_SERIES_WEEKS
from models.forecasters.interface import HORIZONS, Flags, Floats, Panel, Positions
from models.forecasters.targets import totals_of

SPLICE_WEEKS = 4
LARGE_COUNT = 1000.0  # what is not a count has none of the noise of small counts, however small it looks
WHOLE_SHARE = 0.9  # of a series' values, for it to be taken as a count of events


class History(NamedTuple):
    """Nothing at a week depends on a later one, once a series has the weeks that a forecast needs."""

    logs: Floats  # [week, series], log(1 + value * unit), NaN where unknown
    units: Floats  # [week, series]
    is_whole: Flags  # [week, series], the series has been counting whole events
    calendars: Floats  # [week, calendar, effect], going on as far as is forecast
    calendar_numbers: Positions  # [series]
    totals: Positions  # [series], the series that each is a part of, or itself


def history_of(panel: Panel, start: int = 0) -> History:
    """From that week on."""
    values, restarts = panel.values[:, start:], panel.restarts[:, start:]
    arbitrary = np.zeros_like(restarts) if panel.arbitrary is None else panel.arbitrary[:, start:]
    fractions, known = values % 1 > 0, ~np.isnan(values)
    units = np.ones(values.shape)
    for row in np.flatnonzero((restarts | arbitrary | fractions).any(axis=1)):
        is_count = None if panel.arbitrary is None else ~arbitrary[row]
        units[row] = _units(values[row], restarts[row], is_count)
    is_whole = (fractions.cumsum(axis=1) <= (1 - WHOLE_SHARE) * known.cumsum(axis=1)) & ~arbitrary
    countries = [each or "" for each in panel.countries or [None] * len(values)]
    distinct, numbers = np.unique(countries, return_inverse=True)
    weeks = values.shape[1] + HORIZONS[-1]
    calendars = np.stack(
        [calendar_of(panel.weeks[start], weeks, str(each) or None) for each in distinct], axis=1
    )
    logs = np.log1p(values * units).astype(np.float32)
    return History(logs.T, units.T, is_whole.T, calendars, numbers, totals_of(panel))


def _units(values: Floats, restarts: Flags, is_count: Flags | None) -> Floats:
    """What to multiply each week by, so that stretches on different scales join up."""
    units, unit_of_counts = np.ones(len(values)), None
    for weeks in np.split(np.arange(len(values)), np.flatnonzero(restarts[1:]) + 1):
        positive = weeks[values[weeks] > 0]
        if not len(positive):
            continue
        first, earlier = positive[0], (values * units)[: weeks[0]]
        counts = is_count is not None and is_count[first]
        if counts and unit_of_counts:
            unit = unit_of_counts
        elif (earlier > 0).any():  # the true ratio of the scales is unknown: take the level not to have moved
            unit = np.exp(np.log(earlier[earlier > 0][-SPLICE_WEEKS:]).mean()) / values[first]
        elif is_count is None or counts:
            unit = _unit_of_measurements(values[weeks])
        else:
            unit = LARGE_COUNT / values[first]
        units[first:], unit_of_counts = unit, unit if counts else unit_of_counts
    return units


def _unit_of_measurements(values: Floats) -> float:
    """1, unless the series opens with fractions for the most part, as a rate or a mean does."""
    known = values[~np.isnan(values)]
    opening = known[: max(MIN_SERIES_WEEKS, int(np.argmax(known > 0)) + 1)]
    opening = opening[opening > 0]
    is_measured = (opening % 1 > 0).mean() > 0.5
    return max(1.0, LARGE_COUNT / float(np.median(opening))) if is_measured else 1.0
