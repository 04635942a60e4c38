"""The one forecasting loop. A weekly run is a backtest whose origins are the latest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from models import TooLittleHistory
from models.evaluation.hub import wide_frame
from models.forecasters.checkpoints import keep_weights, kept_weights
from models.forecasters.interface import (
    Flags,
    Forecast,
    Model,
    Origins,
    Panel,
    Progress,
    Weights,
    no_progress,
)
from models.forecasters.origins import latest_origins, origins_between, recent_origins
from models.forecasters.targets import totals_of
from models.nn.devices import one_thread

__all__ = ["Outcome", "forecast_from", "latest_origins", "origins_between", "recent_origins"]

SERIES_PER_JOB = 250

FanOut = Callable[[Callable[[Any], Any], list[Any]], list[Any]]  # (work, jobs) -> their results, in order


@dataclass(frozen=True)
class Outcome:
    forecasts: pd.DataFrame  # as `wide_frame` gives them
    trained: bool  # just now, for want of a checkpoint


@dataclass(frozen=True)
class Training:
    model: Model
    source: Panel
    progress: Progress

    def __call__(self) -> Weights:
        return self.model.train(self.source, self.progress)


@dataclass(frozen=True)
class Prediction:
    model: Model
    weights: Weights
    panel: Panel
    origins: Origins

    def __call__(self) -> Forecast:
        return self.model.predict(self.weights, self.panel, self.origins)


def in_turn(work: Callable[[Any], Any], jobs: list[Any]) -> list[Any]:
    return [work(job) for job in jobs]


def forecast_from(
    model: Model,
    panel: Panel,
    origins: Origins,
    folder: Path | None = None,
    fan_out: FanOut = in_turn,
    progress: Progress = no_progress,
) -> Outcome:
    """Forecasts from every origin that has history enough, training wherever `folder` has no checkpoint.

    `fan_out` gets the trainings, then the blocks of series. Its jobs can be pickled, and write nothing.
    """
    shortages = [TooLittleHistory("There is no week with a value to forecast from.")]

    def results_of(jobs: list[Training] | list[Prediction]) -> list[Any]:
        results = fan_out(_attempt, jobs) if jobs else []
        shortages.extend(each for each in results if isinstance(each, TooLittleHistory))
        return [None if isinstance(each, TooLittleHistory) else each for each in results]

    served: dict[int, Flags] = {}  # the origins' weeks, by how many weeks their model learns from
    for week in np.flatnonzero(origins.weeks).tolist():
        try:
            served.setdefault(model.source_weeks(panel.head(week + 1)), np.zeros(len(panel.weeks), bool))[
                week
            ] = True
        except TooLittleHistory as shortage:
            shortages.append(shortage)
    weights = {
        size: kept_weights(model, panel.head(size), folder) if folder and size else None for size in served
    }
    missing = [size for size, found in weights.items() if found is None]
    trainings = [Training(model, panel.head(size), progress) for size in missing]
    for size, learnt in zip(missing, results_of(trainings), strict=True):
        weights[size] = learnt
        if learnt and folder and size:
            keep_weights(learnt, model, panel.head(size), folder)
    predictions = [
        Prediction(model, learnt, *block)
        for size, learnt in weights.items()
        if learnt is not None
        for block in _blocks(panel, origins, served[size])
    ]
    found = Forecast.join(each for each in results_of(predictions) if each is not None)
    if not len(found.targets):
        raise shortages[-1]
    return Outcome(wide_frame(model.name, found, panel), any(size and weights[size] for size in missing))


def _attempt(job: Training | Prediction) -> Weights | Forecast | TooLittleHistory:
    try:
        with one_thread():
            return job()
    except TooLittleHistory as shortage:
        return shortage


def _blocks(panel: Panel, origins: Origins, weeks: Flags) -> Iterator[tuple[Panel, Origins]]:
    """Blocks of series, each with the totals that they are parts of. The first has the indices."""
    length = len(weeks) if origins.uses_later_counts else int(np.flatnonzero(weeks)[-1]) + 1
    panel, origins, totals = panel.head(length), origins.within(weeks[:length]), totals_of(panel)
    is_member = np.zeros(len(panel.names), bool)
    for target in origins.indices:
        is_member |= panel.indices[target].basket.any(axis=1)
    members, others = np.flatnonzero(is_member), np.flatnonzero(origins.series.any(axis=1) & ~is_member)
    cuts = np.arange(max(len(members), SERIES_PER_JOB), len(members) + len(others), SERIES_PER_JOB)
    for number, own in enumerate(np.split(np.r_[members, others], cuts)):
        rows = np.union1d(own, totals[own])
        asked = origins.series[rows] & np.isin(rows, own)[:, None]
        yield panel.select(rows), replace(origins, series=asked, indices={} if number else origins.indices)
