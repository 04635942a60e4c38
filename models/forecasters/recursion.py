"""From a network that predicts the next value to a `Forecast`: scaling, the split by year, horizons by
recursion, and quantiles and level chances from the network's own errors on weeks that it did not learn from.

On a panel with indices such a network forecasts only those; otherwise log(1 + count) of every series.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from models import TooLittleHistory
from models.forecasters.interface import NEAR_WEEKS, QUANTILES, Floats, Forecast, Origins, Panel
from models.forecasters.origins import latest_origins
from models.forecasters.targets import level_shares
from models.forecasters.windows import WINDOW_WEEKS, Series, Task

MIN_PAIRS_A_YEAR = 16
MIN_ERRORS = 8
ERROR_WEEKS = 104
REFRESH_WEEKS = 52  # how often the predictor behind past errors adapts; every 16 weeks scored no better
MIN_HALF_RANGE = 0.05  # keeps a flat series' first change from being scaled beyond all bounds
YEAR_WEEKS = 52
MOST_SERIES = 100  # these networks go through series and origins one by one

Predictor = Callable[[Floats], Floats]  # [window, week] -> [window], all scaled
PredictorFor = Callable[[Series], Predictor]  # given the scaled weeks known so far, which it may adapt to


@dataclass(frozen=True)
class Scale:
    """Min-max scaling to [-1, 1], week by week."""

    centre: Floats
    half_range: Floats

    @classmethod
    def of(cls, series: Series, training_weeks: int, anew_at_breaks: bool = False) -> "Scale":
        """From the training weeks alone. A stretch that begins too late for that uses its own first year."""
        centre, half_range = np.zeros(len(series.values)), np.ones(len(series.values))
        starts = np.flatnonzero(series.breaks).tolist() if anew_at_breaks else []
        for start, end in pairwise([0, *starts, len(series.values)]):
            known = start + np.flatnonzero(~np.isnan(series.values[start:end]))
            trained_on = known[known < training_weeks]
            seen = series.values[trained_on if len(trained_on) >= MIN_PAIRS_A_YEAR else known[:YEAR_WEEKS]]
            if len(seen):
                centre[start:end] = (seen.max() + seen.min()) / 2
                half_range[start:end] = max(np.ptp(seen) / 2, MIN_HALF_RANGE)
        return cls(centre, half_range)

    def apply(self, series: Series) -> Series:
        return replace(series, values=(series.values - self.centre) / self.half_range)

    def undo(self, scaled: Floats, weeks: np.ndarray | int) -> Floats:
        return scaled * self.half_range[weeks] + self.centre[weeks]


@dataclass(frozen=True)
class Split:
    """Scaled tasks to learn from, and the last source year's, on which to stop."""

    training: list[Task]
    validation: list[Task]
    held_out_year: int  # keep it with the weights: `forecast` takes its errors from this year on


def split_source(name: str, source: Panel, width: int = WINDOW_WEEKS) -> Split:
    targets = _targets(source)
    if len(targets) > MOST_SERIES:
        raise TooLittleHistory(
            f"{name} forecasts the indices, or without any at most {MOST_SERIES} series; there are "
            f"{len(targets)}. Define an index, or leave {name} out of SITCAST_MODELS."
        )
    years = sorted({task.year for series in targets.values() for task in full_tasks(series, width)})
    if len(years) < 2:
        raise TooLittleHistory(
            f"{name} needs two years before the current one, each with at least {MIN_PAIRS_A_YEAR} known "
            f"weeks that follow {width} known weeks of {'the index' if source.indices else 'a series'}; "
            f"there {'is one' if years else 'are none'}."
        )
    scaled = [_scale(series, source, years[-1]).apply(series) for series in targets.values()]
    tasks = [task for series in scaled for task in full_tasks(series, width)]
    training = [task for task in tasks if task.year < years[-1]]
    return Split(training, [task for task in tasks if task.year == years[-1]], years[-1])


def full_tasks(series: Series, width: int = WINDOW_WEEKS) -> list[Task]:
    """The years with pairs enough to learn from."""
    return [task for task in series.tasks(width) if len(task.pairs.labels) >= MIN_PAIRS_A_YEAR]


def forecast(
    name: str,
    panel: Panel,
    predictor_for: PredictorFor,
    held_out_year: int,
    width: int = WINDOW_WEEKS,
    *,
    origins: Origins | None = None,
) -> Forecast:
    """The median is the network's own value, and the spread is that of its past errors and their negatives.

    A gap inside the last window is bridged by a straight line, and weeks before a break give way to the
    first value after it.
    """
    origins = origins or latest_origins(panel)
    asked = origins.indices if panel.indices else dict(zip(panel.names, origins.series, strict=True))
    held_out, parts = int((panel.years < held_out_year).sum()), []
    for target, series in _targets(panel).items():
        part = Forecast.blank(target, np.flatnonzero(asked.get(target, ())))
        for row, origin in enumerate(part.origins):
            known = series.head(origin + 1)
            scale = _scale(known, panel, held_out_year)
            for step, outcomes in enumerate(_outcomes(known, scale, predictor_for, held_out, width)):
                spread = np.quantile(outcomes, QUANTILES, method="weibull")
                part.weekly[row, step] = spread.clip(0, 1) if panel.indices else np.expm1(spread).clip(0)
                part.chances[row, step] = level_shares(outcomes) if panel.indices else np.nan
        parts.append(part)
    found = Forecast.join(parts)
    if not len(found.targets):
        raise TooLittleHistory(
            f"{name} needs a recent value of {'the index' if panel.indices else 'a series'}, and at least "
            f"{MIN_ERRORS} of its own past errors at each horizon, from the last {ERROR_WEEKS} weeks."
        )
    return found


def _targets(panel: Panel) -> dict[str, Series]:
    years = panel.years
    if panel.indices:
        return {target: Series(index.values, index.breaks, years) for target, index in panel.indices.items()}
    rows = zip(panel.names, np.log1p(panel.values), panel.restarts, strict=True)
    return {name: Series(values, restarts, years) for name, values, restarts in rows}


def _scale(series: Series, panel: Panel, held_out_year: int) -> Scale:
    # The index runs from 0 to 1 whatever its basket, but a restarted series has new units.
    return Scale.of(series, int((panel.years < held_out_year).sum()), anew_at_breaks=not panel.indices)


def _outcomes(
    series: Series, scale: Scale, predictor_for: PredictorFor, held_out: int, width: int
) -> list[Floats]:
    """Equally likely outcomes for each horizon; none if the series cannot be forecast."""
    scaled, origin = scale.apply(series), np.array([len(series.values) - 1])
    errors = np.vstack(
        [np.empty((0, NEAR_WEEKS)), *_past_errors(scaled, scale, predictor_for, held_out, width)]
    )
    by_horizon = [own[~np.isnan(own)] for own in errors.T]
    if any(len(own) < MIN_ERRORS for own in by_horizon):
        return []
    path = scale.undo(_roll(predictor_for(scaled), _windows(scaled, origin, width))[0], -1)
    return [centre + np.r_[own, -own] for centre, own in zip(path, by_horizon, strict=True)]


def _past_errors(
    scaled: Series, scale: Scale, predictor_for: PredictorFor, held_out: int, width: int
) -> Iterator[Floats]:
    """Blocks of [origin, step], NaN where the outcome is not known yet or lies across a break."""
    weeks = len(scaled.values)
    values, stretch = (
        np.r_[scaled.values, np.full(NEAR_WEEKS, np.nan)],
        np.r_[scaled.breaks.cumsum(), np.full(NEAR_WEEKS, -1)],
    )
    for start in range(max(held_out, weeks - ERROR_WEEKS), weeks - 1, REFRESH_WEEKS):
        origins = start + np.flatnonzero(
            ~np.isnan(values[start : start + REFRESH_WEEKS][: weeks - 1 - start])
        )
        if not len(origins):
            continue
        paths = _roll(predictor_for(scaled.head(start + 1)), _windows(scaled, origins, width))
        ahead = origins[:, None] + np.arange(1, NEAR_WEEKS + 1)
        outcomes = np.where(stretch[ahead] == stretch[origins, None], values[ahead], np.nan)
        yield (outcomes - paths) * scale.half_range[origins, None]


def _windows(series: Series, origins: np.ndarray, width: int) -> Floats:
    """The window that ends at each origin, whose own value must be known, filled from its own stretch."""
    stretch, known = series.breaks.cumsum(), ~np.isnan(series.values)
    windows = []
    for origin in origins:
        weeks = np.flatnonzero(known & (stretch == stretch[origin]))
        windows.append(np.interp(np.arange(origin + 1 - width, origin + 1), weeks, series.values[weeks]))
    return np.array(windows)


def _roll(predict: Predictor, windows: Floats) -> Floats:
    """[window, step]: each prediction becomes the next one's newest input."""
    width = windows.shape[1]
    for _ in range(NEAR_WEEKS):
        windows = np.column_stack([windows, predict(windows[:, -width:])])
    return windows[:, width:]
