"""Which file's count of a day stands, where several speak for it.

A file speaks for the days from its first row to its last. The newer wins, except on its own first and last
day, which it may hold only in part: there the larger count does or, with ids, every event that either has.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from transforms.tables.events import daily_counts, once_each
from transforms.tables.tally import Tally

FEW_ROWS = 5  # as many as honest corrections may take from a file of any size
_EPOCH = date(1970, 1, 1)


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def day_numbers(days: pd.Series) -> np.ndarray:
    return days.to_numpy().astype("datetime64[D]").astype(np.int64)


def without_stragglers(tally: Tally, older: Sequence[Tally]) -> Tally:
    """The tally, speaking only from its first new day if its earlier rows are a few old events listed again.

    An export of the tickets that changed this week has some that were created long ago. It is no full list
    of the days since then, and must not empty them. Its ids still keep those tickets from counting twice.
    """
    older = [other for other in older if other.last_day >= tally.first_day]
    listed = [other.events for other in older if other.events is not None]
    if not older or tally.events is None or len(listed) < len(older):
        return tally
    since, until = day_number(tally.first_day), max(day_number(other.last_day) for other in older)
    days = day_numbers(tally.events["day"])
    if (old := int((days <= until).sum())) >= len(days) / 2:
        return tally
    had = max((day_numbers(events["day"]) > since).sum() for events in listed)
    if had - old <= max(old, FEW_ROWS):
        return tally
    return replace(tally, first_day=date.fromordinal(_EPOCH.toordinal() + int(days[days > until].min())))


def standing_counts(tallies: Sequence[Tally], series: Sequence[str] | None = None) -> pd.DataFrame:
    """The tallies' counts that stand, each with `position`, that of its tally. The newest is the last."""
    if len(tallies) > 1 and all(tally.events is not None for tally in tallies):
        events = _not_outranked(tallies, [tally.events for tally in tallies])
        return daily_counts(once_each(events), tallies[0].name, "position")
    frames = [tally.counts for tally in tallies]
    counts = _not_outranked(tallies, [f[f["indicator"].isin(series)] for f in frames] if series else frames)
    if len(tallies) == 1:
        return counts
    return counts.sort_values("value", ascending=False, kind="stable").drop_duplicates(["day", "indicator"])


def _not_outranked(tallies: Sequence[Tally], frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Newest first, the rows whose days lie strictly inside no newer file."""
    start = min(day_number(tally.first_day) for tally in tallies)
    closed = np.zeros(max(day_number(tally.last_day) for tally in tallies) + 1 - start, bool)
    kept = []
    for position in reversed(range(len(tallies))):
        first, last = day_number(tallies[position].first_day), day_number(tallies[position].last_day)
        days = day_numbers(frames[position]["day"])
        stands = (
            (days >= (first if tallies[position].events is None else start))
            & (days <= last)
            & ~closed.take(days - start, mode="clip")
        )
        kept.append(frames[position][stands].assign(position=np.int32(position)))
        closed[first - start + 1 : last - start] = True
    return pd.concat(kept, ignore_index=True)
