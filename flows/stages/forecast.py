"""Adapts the models, stores their forecasts, and scores the earlier ones whose weeks have come."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from importlib.metadata import version

import numpy as np
import pandas as pd

from flows.events.forecasts import ForecastsWithdrawn, ModelTrained, NoForecast
from flows.runtime import clock
from flows.runtime.fanout import fanning_out
from flows.runtime.run import Run
from flows.runtime.tasks import stage
from flows.stages.panels import stored_panel
from models import TooLittleHistory
from models.evaluation.backtest import forecast_from, latest_origins, recent_origins
from models.evaluation.metrics import BASELINE, on_shared_weeks, score
from models.forecasters import registry
from models.forecasters.checkpoints import drop_inexact
from models.forecasters.interface import Model, Origins, Panel
from models.nn.weight_files import code_digest
from warehouse.database import Database
from warehouse.queries import forecasts as stored
from warehouse.queries.home import status_of

# No forecast is shown without a record. Surprises are judged by a longer one, where that is cheap.
RECORD_WEEKS, LONG_RECORD_WEEKS = 26, 52
LONG_RECORD_MODELS, LONG_RECORD_MOST_SERIES = ("default", BASELINE), 200
ENOUGH_ORIGINS = 13


@stage
def update_forecasts(run: Run) -> None:
    with run.home.store.reading() as database:
        panel = stored_panel(database) if status_of(database)["weeks"] else None
        inputs = _digest_of(panel, run)
        if inputs == stored.forecast_inputs(database) and not stored.rests_on_mistakes(database):
            return
    with run.home.store.writing() as database:
        if withdrawn_from := stored.withdraw_mistaken(database):
            run.record(ForecastsWithdrawn(withdrawn_from))
        if withdrawn_from and panel:
            drop_inexact(run.home.checkpoints, panel)
        outlook = list(_forecast_with_each_model(database, run, panel, withdrawn_from)) if panel else []
        stored.store_outlook(database, pd.concat(outlook or [pd.DataFrame()]), issue_of(run), inputs)
        stored.store_metrics(database, scores_by_protocol(database, panel) if panel else {})


def issue_of(run: Run) -> stored.Issue:
    return stored.Issue(run.id, clock.now(), clock.china_today())


def scores_by_protocol(database: Database, panel: Panel) -> dict[str, pd.DataFrame]:
    by_protocol: dict[str, pd.DataFrame] = {}
    for kind in ("live", "backtest"):
        forecasts = stored.forecasts_to_score(database, kind, panel.sundays[-1].item())
        scores = score(forecasts, panel)
        next_weeks = forecasts[forecasts.target.isin(list(panel.indices)) & (forecasts.horizon == 1)]
        by_protocol |= {
            kind: scores[~scores.is_total],
            f"{kind}-total": scores[scores.is_total],
            f"{kind}-shared": score(on_shared_weeks(next_weeks), panel),
        }
    return {protocol: scores.drop(columns="is_total") for protocol, scores in by_protocol.items()}


def _forecast_with_each_model(
    database: Database, run: Run, panel: Panel, withdrawn_from: date | None
) -> Iterator[pd.DataFrame]:
    for name in run.settings.models:
        model = registry.build_model(name, device=run.settings.device)
        try:
            yield _forecast(run, model, panel, latest_origins(panel), "Forecasting with")
        except TooLittleHistory as shortage:
            run.record(NoForecast(name, str(shortage)))
        else:
            _fill_record(database, run, model, panel, withdrawn_from)


def _forecast(run: Run, model: Model, panel: Panel, origins: Origins, doing: str) -> pd.DataFrame:
    outcome = forecast_from(model, panel, origins, run.home.checkpoints, fanning_out(f"{doing} {model.name}"))
    if outcome.trained and ModelTrained(model.name) not in run.events_of(ModelTrained):
        run.record(ModelTrained(model.name))
    return outcome.forecasts


def _fill_record(
    database: Database, run: Run, model: Model, panel: Panel, withdrawn_from: date | None
) -> None:
    """Backtests the recent origins that no run forecast from, and those whose forecasts were withdrawn."""
    is_long = model.name in LONG_RECORD_MODELS and len(panel.names) <= LONG_RECORD_MOST_SERIES
    weeks = LONG_RECORD_WEEKS if is_long else RECORD_WEEKS
    has_record = stored.origins_since(database, model.name, panel.weeks[-weeks:][0].item()) >= ENOUGH_ORIGINS
    recorded = stored.recorded_through(database, model.name) if has_record else {}
    redone = panel.sundays >= np.datetime64(withdrawn_from or date.max)

    def unrecorded(*targets: str) -> np.ndarray:
        through = np.array([recorded.get(target, date.min) for target in targets], "datetime64[D]")
        return (panel.sundays > through[:, None]) | redone

    recent = recent_origins(panel, weeks)
    indices = {target: wanted & unrecorded(target)[0] for target, wanted in recent.indices.items()}
    origins = replace(recent, series=recent.series & unrecorded(*panel.names), indices=indices)
    if origins.series.any() or any(map(np.any, indices.values())):
        with suppress(TooLittleHistory):
            record = _forecast(run, model, panel, origins, "Backtesting")
            stored.store_backtests(database, record, issue_of(run), gaps_only=True)


def _digest_of(panel: Panel | None, run: Run) -> str:
    """All that the forecasts follow from."""
    digest = hashlib.sha256(
        repr(
            (run.settings.models, run.settings.device, version("sitcast"), code_digest(registry.__file__))
        ).encode()
    )
    if panel:
        digest.update(repr((panel.names, panel.countries, panel.sources, list(panel.indices))).encode())
        arrays = [panel.weeks, np.nan_to_num(panel.values, nan=-1), panel.restarts]
        for array in (*arrays, *(index.basket for index in panel.indices.values())):
            digest.update(array.tobytes())
    return digest.hexdigest()
