"""Turns counts into the arrays that models take."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from flows import FlowError
from models.forecasters.interface import IndexHistory, Panel
from transforms.index.peaks import project_index
from transforms.index.series import WeeklySeries, weekly_series
from transforms.index.situation import Index
from transforms.tables.keys import did_you_mean
from warehouse.database import Database
from warehouse.queries.catalogue import index_definitions
from warehouse.queries.counts import series_settings, stored_counts

Weights = Mapping[str, float]


def stored_panel(database: Database) -> Panel:
    """Every series and index of the home, up to the last week with a value."""
    series = weekly_series(stored_counts(database))
    settings = series_settings(database)
    sources = {name: row["source_name"] for name, row in settings.items()}
    indices = {
        target: Index(series, weights, sources)
        for target, (_, weights) in index_definitions(database).items()
        if series.names
    }
    return as_panel(series, indices, sources, {name: row["country"] for name, row in settings.items()})


def panel_of(counts: pd.DataFrame, indices: Mapping[str, Weights] = {}) -> Panel:
    """Every series of `counts` (week_start, indicator, value, and perhaps change_pct and status), with an
    index for each target's weights."""
    defaults = {"change_pct": np.nan, "status": "imported"}
    series = weekly_series(counts.assign(**{name: v for name, v in defaults.items() if name not in counts}))
    for name in (name for weights in indices.values() for name in weights if name not in series.names):
        raise FlowError(f"The index names {name}, which is not a series.{did_you_mean(name, series.names)}")
    return as_panel(series, {target: Index(series, weights) for target, weights in indices.items()})


def as_panel(
    series: WeeklySeries,
    indices: Mapping[str, Index],
    sources: Mapping[str, str] = {},
    countries: Mapping[str, str | None] = {},
) -> Panel:
    panel = Panel(
        series.weeks.to_numpy().astype("datetime64[D]"),
        series.names,
        series.values,
        series.restarts,
        indices={target: _history(index, series.names) for target, index in indices.items()},
        countries=tuple(map(countries.get, series.names)) if any(countries.values()) else (),
        sources=tuple(sources.get(name, "") for name in series.names) if sources else (),
        arbitrary=series.arbitrary,
    )
    known = np.flatnonzero(~np.isnan(series.values).all(axis=0))
    return panel.head(int(known[-1]) + 1) if len(known) else panel


def _history(index: Index, names: tuple[str, ...]) -> IndexHistory:
    basket = pd.DataFrame(index.basket, index=list(index.members.names)).reindex(list(names), fill_value=0.0)
    return IndexHistory(
        values=index.values,
        breaks=index.breaks,
        basket=basket.to_numpy(),
        project=project_index,
        unsettled=index.unsettled,
    )
