"""The backtest flow: rolling origins over the home's data, or over every series of a file."""

from datetime import date
from pathlib import Path

import pandas as pd

from flows.events.forecasts import Backtested
from flows.runtime import clock
from flows.runtime.fanout import fanning_out
from flows.runtime.home import Home
from flows.runtime.settings import load_settings
from flows.runtime.tasks import offline_flow
from flows.stages.forecast import issue_of, scores_by_protocol
from flows.stages.lifecycle import recorded_run
from flows.stages.panels import panel_of, stored_panel
from models.evaluation.backtest import forecast_from, origins_between
from models.evaluation.metrics import BASELINE, on_shared_weeks, score
from models.forecasters.interface import Panel
from models.forecasters.registry import build_model
from transforms.tables.index_file import read_index
from transforms.tables.keys import Reading
from transforms.tables.reader import read_cells
from transforms.tables.series import series_name
from transforms.vocabulary import INDEX_TARGET
from warehouse.queries.forecasts import store_backtests, store_metrics

Results = tuple[pd.DataFrame, pd.DataFrame]  # forecasts, and their scores on the weeks that all models share


@offline_flow("sitcast-backtest")
def backtest_home(first: date, last: date, models: list[str], home: Path | None = None) -> Results:
    """Stores the forecasts as backtests, and scores them."""
    with recorded_run(Home(home), "backtest") as run, run.home.store.writing() as database:
        panel = stored_panel(database)
        forecasts, scores = _roll(panel, first, last, models, run.home.checkpoints)
        store_backtests(database, forecasts, issue_of(run), gaps_only=False)
        store_metrics(database, scores_by_protocol(database, panel))
        run.record(Backtested(tuple(models), first, last))
    return forecasts, scores


@offline_flow("sitcast-backtest-file")
def backtest_file(
    file: Path,
    first: date,
    last: date,
    models: list[str],
    index: Path | None = None,
    encoding: str | None = None,
    home: Path | None = None,
) -> Results:
    """Stores nothing. Only a Prefect server, if one is needed, uses the home."""
    indices = {INDEX_TARGET: read_index(index)[1]} if index else {}
    read = read_cells(file, Reading(encoding=encoding), name=series_name(file.stem), now=clock.now())
    return _roll(panel_of(read.cells, indices), first, last, models)


def _roll(
    panel: Panel, first: date, last: date, models: list[str], checkpoints: Path | None = None
) -> Results:
    device, origins = load_settings().device, origins_between(panel, first, last)
    outcomes = (
        forecast_from(
            build_model(name, device=device), panel, origins, checkpoints, fanning_out(f"Backtesting {name}")
        )
        for name in dict.fromkeys([*models, BASELINE])
    )
    forecasts = pd.concat([outcome.forecasts for outcome in outcomes], ignore_index=True)
    return forecasts, score(on_shared_weeks(forecasts), panel)
