"""The charts' geometry, in percent of the plot, so that they fit any width without a script."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import count, groupby
from typing import Any

from transforms.vocabulary import WEEK

Point = tuple[date, float | None]
MOST_TICKS = 6  # what fits a phone


@dataclass(frozen=True)
class Chart:
    first: date
    last: date
    low: float
    high: float
    logarithmic: bool = False

    @classmethod
    def around(
        cls, days: Sequence[date], values: Iterable[float | None], *, logarithmic: bool = False
    ) -> "Chart":
        """A chart that holds these days and values, with some room above and below."""
        known = [value for value in values if value is not None] or [0.0, 1.0]
        low, high = round(min(known), 9), round(max(known), 9)
        if logarithmic:
            low, high = low / 1.3, high * 1.3 or 1
        else:
            room = max(0.08 * (high - low), 0.03 * high) or 1
            low, high = max(0.0, low - room), high + room
        return cls(min(days) - WEEK / 2, max(days) + WEEK / 2, low, high, logarithmic)

    def x(self, day: date) -> float:
        return round(100 * (day - self.first) / (self.last - self.first), 2)

    def y(self, value: float) -> float:
        low, high = self._ends
        return round(100 * (high - (math.log1p(value) if self.logarithmic else value)) / (high - low), 1)

    def line(self, points: Iterable[Point]) -> str:
        """An SVG path that lifts at every unknown value. A week alone between two gaps shows as a dot."""
        stretches = groupby(points, key=lambda point: point[1] is not None)
        return "".join(f"M{self._through(stretch)}h0" for is_known, stretch in stretches if is_known)

    def band(self, points: Sequence[tuple[date, float, float]]) -> str:
        """An SVG path round each unbroken run of weeks."""
        shapes = []
        for run in self.runs(points):
            outline = [(day, low) for day, low, _ in run] + [(day, high) for day, _, high in reversed(run)]
            shapes.append(f"M{self._through(outline)}z")
        return "".join(shapes)

    @staticmethod
    def runs(points: Iterable[tuple[Any, ...]]) -> list[list[tuple[Any, ...]]]:
        """The points, split wherever a week is left out."""
        runs = groupby(enumerate(points), key=lambda numbered: numbered[1][0] - numbered[0] * WEEK)
        return [[point for _, point in run] for _, run in runs]

    def spans(self, weeks: Iterable[tuple[date, bool]]) -> list[tuple[float, float]]:
        """The left edge and the width of each run of marked weeks."""
        runs = ([day for day, _ in run] for is_marked, run in groupby(weeks, key=lambda w: w[1]) if is_marked)
        edges = ((self.x(run[0] - WEEK / 2), self.x(run[-1] + WEEK / 2)) for run in runs)
        return [(left, round(max(right - left, 0.2), 2)) for left, right in edges]

    def day_ticks(self) -> list[tuple[float, date]]:
        months = range(self.first.year * 12 + self.first.month, self.last.year * 12 + self.last.month)
        step = next(n for n in (1, 2, 3, 6, 12, 24, 36, 60, 120, 600, 12000) if len(months) <= n * MOST_TICKS)
        days = [date(month // 12, month % 12 + 1, 1) for month in months if month % step == 0]
        return [(self.x(day), day) for day in days]

    def value_ticks(self) -> list[tuple[float, float]]:
        """The coarsest round values of which three fit."""
        if self.logarithmic and self.high > max(10, 3 * self.low):
            options = (
                [0, *(lead * 10**power for power in range(16) for lead in leads)]
                for leads in ((1,), (1, 3), (1, 2, 3, 5, 7))
            )
        else:
            unit = 10 ** math.floor(math.log10(self.high - self.low))
            options = (
                [n * step for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
                for step in (2 * unit, unit, unit / 2, unit / 5)
            )
        for option in options:
            if len(values := [value for value in option if self.low <= value <= self.high]) >= 3:
                break
        return [(self.y(value), value) for value in values]

    @cached_property
    def _ends(self) -> tuple[float, float]:
        return (math.log1p(self.low), math.log1p(self.high)) if self.logarithmic else (self.low, self.high)

    def _through(self, points: Iterable[Point]) -> str:
        return " ".join(f"{self.x(day):g},{self.y(value):g}" for day, value in points if value is not None)


class Sparkline:
    """A chart without axes, a unit for each week, in whole numbers: a thousand of them make a small page."""

    HEIGHT = 40

    def __init__(self, values: Iterable[float | None]) -> None:
        self._scale = self.HEIGHT / (max(filter(None, values), default=0) or 1)

    def line(self, values: Iterable[float | None], start: int = 0, step: int = 1) -> str:
        steps, before = [], None
        for x, value in zip(count(start, step), values):
            y = None if value is None else self.HEIGHT - round(value * self._scale)
            if y is not None:
                steps.append(f"M{x} {y}l0 0" if before is None else f"{step: d}{y - before: d}")
            before = y
        return "".join(steps)

    def band(self, lows: Sequence[float], highs: Sequence[float], start: int) -> str:
        back = self.line(lows[::-1], start + len(lows) - 1, -1)
        return f"{self.line(highs, start)}L{back[1:]}z"


def thinned(values: Sequence[float | None], most: int) -> list[float | None]:
    """At most `most` means, each of the same number of weeks."""
    size = math.ceil(len(values) / most)
    groups = ([v for v in values[n : n + size] if v is not None] for n in range(0, len(values), size))
    return [sum(group) / len(group) if group else None for group in groups]
