"""Which weeks to forecast from. A target is forecast only from a week in which it has a value."""

from datetime import date

import numpy as np

from models import ModelError, TooLittleHistory
from models.forecasters.interface import Flags, IndexHistory, Origins, Panel

RETIRED_AFTER_REPORTS = 8
LONGEST_SILENCE_WEEKS = 26


def origins_between(panel: Panel, first_reference: date, last_reference: date) -> Origins:
    """Any day stands for the Sunday that ends its Monday-to-Sunday week."""
    first, last = np.datetime64(first_reference, "D"), np.datetime64(last_reference, "D")
    if first > last:
        raise ModelError(f"The first reference date, {first}, is after the last, {last}.")
    every = Origins(
        ~np.isnan(panel.values), {target: _usable(each) for target, each in panel.indices.items()}
    )
    origins = every.within((panel.sundays >= first) & (panel.weeks <= last))
    if not origins.weeks.any():
        span = f" The data runs from {panel.weeks[0]} to {panel.sundays[-1]}." if len(panel.weeks) else ""
        raise TooLittleHistory(f"No week from {first} to {last} has a value to forecast from.{span}")
    return origins


def latest_origins(panel: Panel) -> Origins:
    """The last week of each target that is still published."""
    return _counting_back(panel, 0, 0, uses_later_counts=True)


def recent_origins(panel: Panel, count: int) -> Origins:
    """That many known weeks before each of the latest origins."""
    return _counting_back(panel, 1, count, uses_later_counts=False)


def weeks_before_this_year(panel: Panel) -> int:
    """The source weeks, so that training is repeated once a year."""
    return int((panel.years < panel.years[-1]).sum()) if len(panel.weeks) else 0


def still_published(panel: Panel) -> Flags:
    """[series]. Only what its own source has reported since counts against a series."""
    known = ~np.isnan(panel.values)
    sources = np.unique(panel.sources or [""] * len(known), return_inverse=True)[1]
    reported = np.zeros_like(known)
    np.logical_or.at(reported, sources, known)
    since = _known_later(known) + known == 0
    missed = (since & reported[sources]).sum(axis=1)
    silence = (since & (_known_later(reported) + reported > 0)[sources]).sum(axis=1)
    return known.any(axis=1) & (missed < RETIRED_AFTER_REPORTS) & (silence < LONGEST_SILENCE_WEEKS)


def _counting_back(panel: Panel, nearest: int, furthest: int, uses_later_counts: bool) -> Origins:
    def chosen(known: Flags) -> Flags:
        later = _known_later(known)
        return known & (later >= nearest) & (later <= furthest)

    return Origins(
        chosen(~np.isnan(panel.values)) & still_published(panel)[:, None],
        {target: chosen(_usable(each)) & _is_current(each, panel) for target, each in panel.indices.items()},
        uses_later_counts,
    )


def _is_current(index: IndexHistory, panel: Panel) -> bool:
    """Whether its last value still stands for it: its members are on the same scales, and have not gone on
    for long without it."""
    known = np.flatnonzero(_usable(index))
    if not len(known):
        return False
    since = slice(known[-1] + 1, None)
    if index.unsettled is not None and index.unsettled[-1]:
        return False
    members = index.basket[:, known[-1]] > 0
    reports = (~np.isnan(panel.values[members, since])).any(axis=0).sum()
    return bool(reports < LONGEST_SILENCE_WEEKS and not panel.restarts[members, since].any())


def _usable(index: IndexHistory) -> Flags:
    known = ~np.isnan(index.values)
    return known if index.unsettled is None else known & ~index.unsettled


def _known_later(known: Flags) -> np.ndarray:
    """For each week, how many later ones are known."""
    return known.sum(axis=-1, keepdims=True) - known.cumsum(axis=-1)
