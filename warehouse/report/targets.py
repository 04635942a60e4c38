"""Each series and index as the page tells of it: its history, its outlook and its record."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import dropwhile

from transforms.vocabulary import WEEK, is_index, sunday_of
from warehouse.database import Database
from warehouse.language import Words
from warehouse.queries import page as queries
from warehouse.queries.page import EPOCH, Row
from warehouse.report.charts import Point
from warehouse.report.wording import ROUNDED_FROM, label_of, rounded

FAIR_RECORD = 26  # weeks


@dataclass(eq=False)
class Target:
    name: str
    label: str
    words: Words
    today: date
    first_week: date
    levels: list[float | None]  # of every week from the first
    last_week: date | None  # the last with a level
    source_name: str | None = None
    is_whole: bool = False
    chained_weeks: frozenset[date] = frozenset()
    chain_base: str | None = None
    weeks: list[Row] = field(default_factory=list)  # an index's rows
    members: list[Row] = field(default_factory=list)
    forecast: list[Row] = field(default_factory=list)
    totals: dict[int, Row] = field(default_factory=dict)
    chances_of_worse: dict[date, float | None] = field(default_factory=dict)
    records: list[Row] = field(default_factory=list)
    is_outdated: bool = False  # it had a forecast, from before its newest figures

    @property
    def is_index(self) -> bool:
        return is_index(self.name)

    @property
    def is_chained(self) -> bool:
        return self.last_week in self.chained_weeks

    @cached_property
    def known(self) -> list[float | None]:
        """The levels up to the last that is known."""
        return self.levels[: (self.last_week - self.first_week) // WEEK + 1] if self.last_week else []

    @cached_property
    def coming(self) -> Row | None:
        """The first week forecast that is not yet over."""
        return next((week for week in self.forecast if week["target_end_date"] >= self.today), None)

    @property
    def breaks(self) -> list[date]:
        return [week["week_start"] for week in self.weeks if week["is_break"]]

    @property
    def unknown_weeks(self) -> list[tuple[date, bool]]:
        return [(self.first_week + n * WEEK, level is None) for n, level in enumerate(self.levels)]

    @property
    def record(self) -> Row | None:
        """One week ahead: the live record once it is long enough to judge by, or else the longest."""
        rows = [row for row in self.records if row["horizon"] == 1]
        return max(
            rows,
            key=lambda r: (r["protocol"] == "live" and r["weeks"] >= FAIR_RECORD, r["weeks"]),
            default=None,
        )

    def points(self, since: date = date.min, until: date = date.max, *, chained: bool = False) -> list[Point]:
        """The counts, or else the levels chained from percentages. An index's line lifts at each break."""
        points: list[Point] = []
        breaks = set(self.breaks)
        first, last = ((day - self.first_week) // WEEK for day in (since, until))
        for number in range(max(0, first), min(last + 1, len(self.levels))):
            week = self.first_week + number * WEEK
            if week in breaks:
                points.append((week, None))
            points.append((week, self.levels[number] if (week in self.chained_weeks) == chained else None))
        return points

    def change_of_total(self, weeks: int) -> float | None:
        """The total forecast, against that of as many weeks before it."""
        before = [level for level in self.known[-weeks:] if level is not None]
        if len(before) < weeks or not sum(before) or (self.is_chained and self.chain_base == "arbitrary"):
            return None
        return self.totals[weeks]["median"] / sum(before) - 1

    def figure(self, value: float | None, rounded_from: int = ROUNDED_FROM) -> str:
        if value is None:
            return "–"
        if self.is_index:
            return f"{value:.3f}"
        return rounded(self.words, round(value) if self.is_whole else value, rounded_from)

    def exactly(self, value: float) -> str:
        return self.figure(value) if self.is_chained or self.is_index else f"{value:,.12g}"

    def band(self, row: Row, width: int = 80) -> str:
        ends = row[f"low_{width}"], row[f"high_{width}"]
        rounded_from = 1000 if ends[1] >= ROUNDED_FROM else ROUNDED_FROM  # both ends alike
        return "–".join(f"{end:.2f}" if self.is_index else self.figure(end, rounded_from) for end in ends)


def load_targets(database: Database, words: Words, today: date) -> dict[str, Target]:
    """The indices, the main one first, and then the series."""
    weeks_of = _by_target(queries.index_weeks(database))
    ends = [weeks[-1]["week_start"] for weeks in weeks_of.values()]
    members = _by_target(queries.index_members(database, min(ends)) if ends else [])
    indices = [_index(weeks, members[name], words, today) for name, weeks in weeks_of.items()]
    series = queries.series(database)
    targets = {t.name: t for t in (*indices, *(_series(row, words, today) for row in series))}
    if queries.has_forecasts(database):
        _add_forecasts(database, targets, {row["indicator"]: row["recorded_at"] for row in series})
    return targets


def _add_forecasts(database: Database, targets: dict[str, Target], recorded_at: dict[str, datetime]) -> None:
    forecasts, totals, chances, records = (
        _by_target(query(database))
        for query in (queries.forecasts, queries.totals, queries.chances_of_worse, queries.records)
    )
    for name, target in targets.items():
        target.records = records[name]
        if not (forecast := forecasts[name]) or not target.last_week:
            continue
        inputs = [member["indicator"] for member in target.members] or [name]
        is_revised = any(recorded_at.get(each, datetime.min) > forecast[0]["issued_at"] for each in inputs)
        target.is_outdated = is_revised or forecast[0]["reference_date"] < sunday_of(target.last_week)
        if not target.is_outdated:
            target.forecast = [
                week | {"week_start": week["target_end_date"] - timedelta(6)} for week in forecast
            ]
            target.totals = {total["horizon"]: total for total in totals[name]}
            target.chances_of_worse = {row["target_end_date"]: row["chance_worse"] for row in chances[name]}


def _series(row: Row, words: Words, today: date) -> Target:
    levels = dict(zip(row["week_numbers"], row["levels"], strict=True))
    first, last = min(levels), max(levels)
    return Target(
        row["indicator"],
        words.label(row["label"] or label_of(row["indicator"])),
        words,
        today,
        EPOCH + first * WEEK,
        list(map(levels.get, range(first, last + 1))),
        row["last_week"],
        row["source_name"],
        row["is_whole"],
        frozenset(row["chained_weeks"] or ()),
        row["chain_base"],
    )


def _index(weeks: list[Row], members: list[Row], words: Words, today: date) -> Target:
    weeks = list(dropwhile(lambda week: week["sa_low"] is None, weeks)) or weeks
    first = weeks[0]
    last_week = next((week["week_start"] for week in reversed(weeks) if week["sa"] is not None), None)
    label = words.label(label_of(first["index_name"]))
    levels = [week["sa"] for week in weeks]
    return Target(
        first["target"],
        label,
        words,
        today,
        first["week_start"],
        levels,
        last_week,
        weeks=weeks,
        members=members,
    )


def _by_target(rows: Iterable[Row]) -> defaultdict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["target"]].append(row)
    return grouped
