"""What every forecasting model is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

QUANTILES = (0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975)
HORIZONS = (1, 2, 3, 4)
INDEX_TARGET = "sa"

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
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
    levels: tuple[str, ...]
    level_bounds: tuple[float, ...]  # each level's lower bound
    # (past [series, week], restarts, weights [series], future [path, series, horizon]) -> [path, horizon]
    project: Callable[[Floats, Flags, Floats, Floats], Floats]

    def head(self, weeks: int) -> "IndexHistory":
        return replace(
            self, values=self.values[:weeks], breaks=self.breaks[:weeks], basket=self.basket[:, :weeks]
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

    def __post_init__(self) -> None:
        if not isinstance(self.indices, Mapping):  # until every caller passes them by target
            object.__setattr__(self, "indices", {INDEX_TARGET: self.indices} if self.indices else {})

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


@dataclass(frozen=True)
class Origins:
    """The weeks of a panel to forecast from, target by target."""

    series: Flags  # [series, week]
    indices: Mapping[str, Flags]  # target -> [week]
    uses_later_counts: bool = False  # an index may use its members' counts from after its own last week


@dataclass(frozen=True)
class Forecast:
    """One origin's forecasts. A target that cannot be forecast is left out."""

    quantiles: dict[str, Floats]  # target -> [horizon, quantile], in the target's own units
    level_chances: Floats | None = None  # [horizon, level], for the index


class Model(Protocol):
    """A model holds settings only. What it learns is returned, so that it can be kept or sent to a worker."""

    @property
    def name(self) -> str: ...

    def source_weeks(self, panel: Panel) -> int:
        """How many of the panel's first weeks to train on. Training is repeated only when those change."""

    def train(self, source: Panel, progress: Progress = no_progress) -> Weights: ...

    def predict(self, weights: Weights, panel: Panel) -> Forecast:
        """Adapt to the panel's latest weeks and forecast from its last one."""
