"""What every forecasting model is given, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from transforms.vocabulary import BANDS, INDEX_TARGET, LEVELS

QUANTILES = tuple(BANDS.values())
HORIZONS = tuple(range(1, 14))
NEAR_WEEKS = 4  # every model forecasts this far
TOTAL_WEEKS = (4, 13)

Floats = NDArray[Any]  # of single or double precision
Flags = NDArray[np.bool_]
Positions = NDArray[np.int64]
Weights = dict[str, np.ndarray]
Progress = Callable[[int, int], None]  # steps done, steps at most


def no_progress(done: int, total: int) -> None:
    """The default `Progress`, which shows nothing."""


@dataclass(frozen=True)
class IndexHistory:
    """An index over a panel's weeks, and how it follows from the panel's series."""

    values: Floats  # [week], 0 to 1, NaN where unknown
    breaks: Flags  # [week], the basket changed in this week
    basket: Floats  # [series, week], weights that sum to 1 over the members, 0 for the rest
    # (past [series, week], restarts, weights [series], future [path, series, horizon], arbitrary)
    project: Callable[..., Floats]  # -> [path, horizon]
    unsettled: Flags | None = None  # [week], a member's newest value is on a chain too young to have a peak

    def head(self, weeks: int) -> "IndexHistory":
        return replace(
            self,
            values=self.values[:weeks],
            breaks=self.breaks[:weeks],
            basket=self.basket[:, :weeks],
            unsettled=None if self.unsettled is None else self.unsettled[:weeks],
        )


@dataclass(frozen=True)
class Panel:
    """Weekly series on one unbroken run of Mondays."""

    weeks: NDArray[np.datetime64]  # [week], as days
    names: tuple[str, ...]
    values: Floats  # [series, week], counts or chained levels, NaN where unknown
    restarts: Flags  # [series, week], values from here on are on another scale than those before
    indices: Mapping[str, IndexHistory] = field(default_factory=dict)  # by target: `sa`, `sa:severe`
    countries: tuple[str | None, ...] = ()  # [series], whose holidays, as ISO codes; empty if none is given
    sources: tuple[str, ...] = ()  # [series], the source's name; empty if all come from one
    arbitrary: Flags | None = None  # [series, week], the value is a level chained from an arbitrary base

    @property
    def index(self) -> IndexHistory | None:
        """The main index."""
        return self.indices.get(INDEX_TARGET)

    @property
    def sundays(self) -> NDArray[np.datetime64]:
        return self.weeks + np.timedelta64(6, "D")

    @property
    def years(self) -> NDArray[np.int64]:
        """Each week's year, which is its Sunday's."""
        return self.sundays.astype("datetime64[Y]").astype(np.int64) + 1970

    def head(self, weeks: int) -> "Panel":
        """The first `weeks` weeks: all that was known when they ended."""
        return replace(
            self,
            weeks=self.weeks[:weeks],
            values=self.values[:, :weeks],
            restarts=self.restarts[:, :weeks],
            indices={target: index.head(weeks) for target, index in self.indices.items()},
            arbitrary=None if self.arbitrary is None else self.arbitrary[:, :weeks],
        )

    def select(self, rows: Positions) -> "Panel":
        """These series alone. The indices keep their values."""

        def chosen(by_series: tuple) -> tuple:
            return by_series and tuple(by_series[row] for row in rows)

        return Panel(
            self.weeks,
            chosen(self.names),
            self.values[rows],
            self.restarts[rows],
            {target: replace(index, basket=index.basket[rows]) for target, index in self.indices.items()},
            chosen(self.countries),
            chosen(self.sources),
            None if self.arbitrary is None else self.arbitrary[rows],
        )


@dataclass(frozen=True)
class Origins:
    """The weeks of a panel to forecast from, target by target."""

    series: Flags  # [series, week]
    indices: Mapping[str, Flags]  # target -> [week]
    uses_later_counts: bool = False  # an index may use its members' counts from after its own last week

    @property
    def weeks(self) -> Flags:
        """[week], some target is to be forecast from it."""
        return np.logical_or.reduce(np.vstack([self.series, *self.indices.values()]))

    def within(self, weeks: Flags) -> "Origins":
        """Those in the weeks flagged. The panel may be cut short, by flagging fewer weeks than it has."""
        indices = {target: asked[: len(weeks)] & weeks for target, asked in self.indices.items()}
        return replace(self, series=self.series[:, : len(weeks)] & weeks, indices=indices)


class Forecast(NamedTuple):
    """A row for each target and origin that could be forecast, in the target's own units.

    NaN stands for what the model does not give: a far horizon, an index's totals, a series' levels.
    """

    targets: NDArray[np.str_]  # [row]
    origins: Positions  # [row], of the last week known
    weekly: Floats  # [row, horizon, quantile]
    totals: Floats  # [row, weeks summed, quantile]
    chances: Floats  # [row, horizon, level]

    @classmethod
    def blank(cls, targets: ArrayLike, origins: Positions) -> "Forecast":
        """To be filled in. One target may stand for every row."""
        rows = len(origins)
        return cls(
            np.broadcast_to(np.asarray(targets, dtype=str), rows),
            origins,
            np.full((rows, len(HORIZONS), len(QUANTILES)), np.nan),
            np.full((rows, len(TOTAL_WEEKS), len(QUANTILES)), np.nan),
            np.full((rows, len(HORIZONS), len(LEVELS)), np.nan),
        )

    @classmethod
    def join(cls, parts: Iterable["Forecast"]) -> "Forecast":
        """Without the rows that lack any of the near weeks."""
        nothing = cls.blank("", np.arange(0))
        joined = cls._make(map(np.concatenate, zip(nothing, *parts, strict=True)))
        is_made = ~np.isnan(joined.weekly[:, :NEAR_WEEKS]).any(axis=(1, 2))
        return cls._make(each[is_made] for each in joined)

    def of(self, target: str) -> Floats:
        """The target's weekly quantiles from its latest origin, [horizon, quantile]."""
        weekly: Floats = self.weekly[self.targets == target][-1]
        return weekly[~np.isnan(weekly[:, 0])]


class Model(Protocol):
    """A model holds settings only. What it learns is returned, so that it can be kept or sent to a worker."""

    @property
    def name(self) -> str: ...

    def source_weeks(self, panel: Panel) -> int:
        """How many of the panel's first weeks to train on, to forecast from its last.

        It may raise `TooLittleHistory`, if nothing can be forecast from the panel's last week.
        """

    def train(self, source: Panel, progress: Progress = no_progress) -> Weights: ...

    def predict(self, weights: Weights, panel: Panel, origins: Origins | None = None) -> Forecast:
        """From each origin, by default the latest, adapted to the weeks up to it and blind to later ones."""
