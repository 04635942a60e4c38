"""The one rolling-origin loop. At each origin a model is handed only the weeks known by then."""

from dataclasses import dataclass
from datetime import date
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from models import ModelError, TooLittleHistory
from models.evaluation.hub import hub_frame
from models.forecasters.checkpoints import trained_weights
from models.forecasters.interface import Model, Panel, Progress, no_progress


@dataclass(frozen=True)
class Job:
    """Origins that share one training. Jobs are independent, and can be pickled."""

    model: Model
    panel: Panel  # up to the last origin
    origins: tuple[int, ...]  # how many weeks were known at each


@dataclass(frozen=True)
class Outcome:
    """A job's forecasts, or why it has none."""

    forecasts: pd.DataFrame | None
    shortage: str = ""


def backtest(
    model: Model, panel: Panel, first_reference: date, last_reference: date, folder: Path | None = None
) -> pd.DataFrame:
    """Every job in turn, in this process."""
    return gather([run(job, folder) for job in plan(model, panel, first_reference, last_reference)])


def plan(model: Model, panel: Panel, first_reference: date, last_reference: date) -> list[Job]:
    """One job per training set. Any day stands for the Sunday that ends its Monday-to-Sunday week."""
    first, last = np.datetime64(first_reference, "D"), np.datetime64(last_reference, "D")
    if first > last:
        raise ModelError(f"The first reference date, {first}, is after the last, {last}.")
    reported = ~np.isnan(panel.values).all(axis=0)
    origins = np.flatnonzero((panel.sundays >= first) & (panel.weeks <= last) & reported) + 1
    if not len(origins):
        span = f" The data runs from {panel.weeks[0]} to {panel.sundays[-1]}." if len(panel.weeks) else ""
        raise TooLittleHistory(f"No week from {first} to {last} has a value to forecast from.{span}")

    def source_weeks(weeks: int) -> int:
        try:
            return model.source_weeks(panel.head(weeks))
        except TooLittleHistory:
            return -1  # `run` meets the same error, and reports it

    groups = (tuple(group) for _, group in groupby(origins.tolist(), key=source_weeks))
    return [Job(model, panel.head(group[-1]), group) for group in groups]


def run(job: Job, checkpoint_folder: Path | None = None, progress: Progress = no_progress) -> Outcome:
    """Trains once and forecasts from each origin, skipping those with too little history.

    `progress` counts origins.
    """
    try:
        weights, _ = trained_weights(job.model, job.panel.head(job.origins[0]), checkpoint_folder)
    except TooLittleHistory as shortage:
        progress(len(job.origins), len(job.origins))
        return Outcome(None, str(shortage))
    frames, reason = [], ""
    for done, weeks in enumerate(job.origins, start=1):
        known = job.panel.head(weeks)
        try:
            frames.append(hub_frame(job.model.name, job.model.predict(weights, known), known))
        except TooLittleHistory as shortage:
            reason = str(shortage)
        progress(done, len(job.origins))
    return Outcome(pd.concat(frames, ignore_index=True)) if frames else Outcome(None, reason)


def gather(outcomes: list[Outcome]) -> pd.DataFrame:
    """One model's forecasts from all its jobs."""
    frames = [each.forecasts for each in outcomes if each.forecasts is not None and len(each.forecasts)]
    if not frames:
        raise TooLittleHistory(f"No origin in that range can be forecast. {outcomes[-1].shortage}".strip())
    return pd.concat(frames, ignore_index=True)
