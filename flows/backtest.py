"""The backtest flow: rolling origins over the home's data, or over every series of a file."""

from datetime import date
from pathlib import Path

import pandas as pd

from flows.runtime.fanout import fan_out
from flows.runtime.home import Home
from flows.runtime.settings import load_settings
from flows.runtime.tasks import offline_flow
from flows.stages.forecast import store_forecasts, stored_panel, update_metrics
from flows.stages.lifecycle import recorded_run
from flows.stages.panels import panel_of
from models.evaluation import backtest as rolling
from models.evaluation.metrics import BASELINE, score
from models.forecasters.interface import Panel
from models.forecasters.registry import build_model
from transforms.tables.counts import read_counts
from transforms.tables.index_file import read_index

Results = tuple[pd.DataFrame, pd.DataFrame]  # forecasts, scores


@offline_flow("sitcast-backtest")
def backtest_home(first: date, last: date, models: list[str], home: Path | None = None) -> Results:
    """Stores the forecasts as backtests, and scores them."""
    with recorded_run(Home(home), "backtest") as run:
        with run.home.store.reading() as database:
            panel = stored_panel(database)
        forecasts, scores = _roll(panel, first, last, models)
        with run.home.store.writing() as database:
            store_forecasts(database, run, [forecasts], is_backtest=True)
            update_metrics(database, panel)
        run.findings.append(f"Backtested {', '.join(models)} from {first} to {last}.")
    return forecasts, scores


@offline_flow("sitcast-backtest-file")
def backtest_file(
    file: Path,
    first: date,
    last: date,
    models: list[str],
    index: Path | None = None,
    encoding: str | None = None,
) -> Results:
    """Stores nothing."""
    panel = panel_of(read_counts(file, encoding).counts, read_index(index)[1] if index else None)
    return _roll(panel, first, last, models)


def _roll(panel: Panel, first: date, last: date, models: list[str]) -> Results:
    device = load_settings().device
    names = list(dict.fromkeys([*models, BASELINE]))
    jobs = [
        job for name in names for job in rolling.plan(build_model(name, device=device), panel, first, last)
    ]
    outcomes = list(zip(jobs, fan_out(rolling.run, jobs, "Backtesting", len(jobs)), strict=True))
    by_model = [
        rolling.gather([outcome for job, outcome in outcomes if job.model.name == name]) for name in names
    ]
    forecasts = pd.concat(by_model, ignore_index=True)
    return forecasts, score(forecasts, panel)
