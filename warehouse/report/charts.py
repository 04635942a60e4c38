"""The charts' geometry, in percent of the plot, so that they fit any width without a script."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

Point = tuple[date, float | None]
WEEK = timedelta(weeks=1)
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
        low, high = min(known), max(known)
        if logarithmic:
            low, high = low / 1.3, high * 1.3 + 1
        else:
            room = 0.08 * (high - low) + 0.01
            low, high = max(0.0, low - room), high + room
        return cls(min(days) - WEEK / 2, max(days) + WEEK / 2, low, high, logarithmic)

    def x(self, day: date) -> float:
        return round(100 * (day - self.first) / (self.last - self.first), 2)

    def y(self, value: float) -> float:
        low, high, value = map(math.log1p if self.logarithmic else float, (self.low, self.high, value))
        return round(100 * (high - value) / (high - low), 1)

    def line(self, points: Iterable[Point]) -> str:
        """An SVG path that lifts at every unknown value. A week alone between two gaps shows as a dot."""
        stretches = groupby(points, key=lambda point: point[1] is not None)
        return "".join(f"M{self._through(stretch)}h0" for is_known, stretch in stretches if is_known)

    def band(self, points: Sequence[tuple[date, float, float]]) -> str:
        """An SVG path round each unbroken run of weeks."""
        runs = groupby(enumerate(points), key=lambda numbered: numbered[1][0] - numbered[0] * WEEK)
        shapes = []
        for _, numbered in runs:
            run = [point for _, point in numbered]
            outline = [(day, low) for day, low, _ in run] + [(day, high) for day, _, high in reversed(run)]
            shapes.append(f"M{self._through(outline)}z")
        return "".join(shapes)

    def spans(self, weeks: Iterable[tuple[date, bool]]) -> list[tuple[float, float]]:
        """The left edge and the width of each run of marked weeks."""
        runs = ([day for day, _ in run] for is_marked, run in groupby(weeks, key=lambda w: w[1]) if is_marked)
        edges = ((self.x(run[0] - WEEK / 2), self.x(run[-1] + WEEK / 2)) for run in runs)
        return [(left, round(max(right - left, 0.2), 2)) for left, right in edges]

    def day_ticks(self) -> list[tuple[float, str]]:
        months = range(self.first.year * 12 + self.first.month, self.last.year * 12 + self.last.month)
        step = next(n for n in (1, 2, 3, 6, 12, 24, 36, 60, 120, 600, 12000) if len(months) <= n * MOST_TICKS)
        days = [date(month // 12, month % 12 + 1, 1) for month in months if month % step == 0]
        return [(self.x(day), f"{day:%Y}" if day.month == 1 else f"{day:%b}") for day in days]

    def value_ticks(self) -> list[tuple[float, str]]:
        if self.logarithmic:
            options = (
                [lead * 10**power for power in range(16) for lead in leads]
                for leads in ((1,), (1, 3), (1, 2, 3, 5, 7))
            )
        else:
            options = (
                [round(n * step, 2) for n in range(int(1 / step) + 1)] for step in (0.2, 0.1, 0.05, 0.01)
            )
        for option in options:
            if len(values := [value for value in option if self.low <= value <= self.high]) >= 3:
                break
        return [(self.y(value), _short(value)) for value in values]

    def _through(self, points: Iterable[Point]) -> str:
        return " ".join(f"{self.x(day):g},{self.y(value):g}" for day, value in points if value is not None)


def _short(value: float) -> str:
    size, suffix = next(
        ((s, name) for s, name in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if value >= s), (1, "")
    )
    return f"{value / size:g}{suffix}"
