"""Adapts the models, stores their forecasts, and scores the earlier ones whose weeks have come."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from flows.runtime import clock
from flows.runtime.progress import progress_bar
from flows.runtime.run import Run
from flows.runtime.tasks import stage
from flows.stages.origin import index_weights
from flows.stages.panels import panel_of
from models import TooLittleHistory
from models.evaluation import backtest
from models.evaluation.hub import hub_frame
from models.evaluation.metrics import score
from models.forecasters.checkpoints import trained_weights
from models.forecasters.interface import INDEX_TARGET, Model, Panel
from models.forecasters.registry import build_model
from warehouse.database import Database
from warehouse.queries.forecasts import record_forecasts

SHORTEST_RECORD = timedelta(weeks=26)
ENOUGH_ORIGINS = 13


def stored_panel(database: Database) -> Panel:
    """Of reports, the index's indicators; of imported files, every series."""
    counts = database.frame(
        """
        SELECT week_start, indicator, value, change_pct, status FROM counts
        WHERE indicator IN (SELECT indicator FROM index_weights) OR (SELECT origin FROM home) = 'imported'
        """
    )
    return _up_to_last_value(panel_of(counts, index_weights(database)))


@stage
def update_forecasts(run: Run) -> None:
    with run.home.store.reading() as database:
        if not database.value("SELECT weeks FROM status"):
            return
        panel = stored_panel(database)
    latest, records = [], []
    for name in run.settings.models:
        model = build_model(name, device=run.settings.device)
        try:
            latest.append(_forecast(run, model, panel))
        except TooLittleHistory as shortage:
            run.findings.append(f"No forecast from {name}: {shortage}")
        else:
            records += _first_record(run, model, panel)
    with run.home.store.writing() as database:
        store_forecasts(database, run, records, is_backtest=True)
        store_forecasts(database, run, latest, is_backtest=False)
        update_metrics(database, panel)


def store_forecasts(database: Database, run: Run, frames: list[pd.DataFrame], *, is_backtest: bool) -> None:
    if not any(map(len, frames)):
        return
    forecasts = pd.concat(frames, ignore_index=True)
    is_live = (forecasts.target_end_date >= pd.Timestamp(clock.china_today())) & (not is_backtest)
    forecasts = forecasts.assign(
        unit=_units(database, forecasts),
        kind=np.where(is_live, "live", "backtest"),
        issued_at=clock.now(),
        run_id=run.id,
    )
    record_forecasts(database, forecasts, is_backtest=is_backtest)


def update_metrics(database: Database, panel: Panel) -> None:
    for kind in ("live", "backtest"):
        forecasts = database.frame(
            "SELECT model_id, reference_date, target, horizon, output_type, output_type_id, value "
            "FROM scored_forecasts WHERE kind = ?",
            kind,
        )
        scores = score(forecasts, panel).assign(protocol=kind) if len(forecasts) else pd.DataFrame()
        database.replace("metrics", scores, where=f"protocol = '{kind}'")


def _up_to_last_value(panel: Panel) -> Panel:
    """A spreadsheet may end in dated rows that are still empty; they are not weeks known."""
    known = np.flatnonzero(~np.isnan(panel.values).all(axis=0))
    return panel.head(int(known[-1]) + 1) if len(known) else panel


def _forecast(run: Run, model: Model, panel: Panel) -> pd.DataFrame:
    with progress_bar(f"Training {model.name}") as advance:
        weights, trained_now = trained_weights(model, panel, run.home.checkpoints, advance)
    forecast = model.predict(weights, panel)
    if trained_now:
        run.findings.append(f"Trained {model.name}.")
    return hub_frame(model.name, forecast, panel)


def _first_record(run: Run, model: Model, panel: Panel) -> list[pd.DataFrame]:
    """A backtest over the latest half-year or more, so that no forecast is shown without a record."""
    last: date = panel.sundays[-1].item()
    first = date((last - SHORTEST_RECORD).year, 1, 1)
    with run.home.store.reading() as database:
        origins = database.value(
            "SELECT count(DISTINCT reference_date) FROM forecasts WHERE model_id = ? AND reference_date >= ?",
            model.name,
            first,
        )
    if origins >= ENOUGH_ORIGINS:
        return []
    try:
        jobs = backtest.plan(model, panel, first, last - timedelta(weeks=1))
        with progress_bar(f"Backtesting {model.name}") as advance:
            return [backtest.gather([backtest.run(job, run.home.checkpoints, advance) for job in jobs])]
    except TooLittleHistory:
        return []


def _units(database: Database, forecasts: pd.DataFrame) -> np.ndarray:
    """A series is forecast in the unit of its last known level."""
    levels = database.frame(
        "SELECT indicator AS target, week_start, value IS NULL AS is_chained FROM counts "
        "WHERE coalesce(value, chained_level) IS NOT NULL ORDER BY week_start"
    )
    origins = forecasts[["target", "reference_date"]].astype({"reference_date": levels.week_start.dtype})
    distinct = origins.drop_duplicates().sort_values("reference_date")
    last = pd.merge_asof(distinct, levels, left_on="reference_date", right_on="week_start", by="target")
    is_chained = origins.merge(last, how="left").is_chained.eq(True)
    return np.select([forecasts.target == INDEX_TARGET, is_chained], ["index", "chained"], "count")
