"""Turns counts into the arrays that models take."""

from collections.abc import Mapping

import pandas as pd

from models.forecasters.interface import IndexHistory, Panel
from transforms.index.chains import chain_levels
from transforms.index.peaks import project_index
from transforms.index.situation import Index, compute_index
from transforms.index.weekly import WeeklyLevels, weekly_levels
from transforms.vocabulary import LEVELS, LOWER_BOUNDS


def panel_of(counts: pd.DataFrame, weights: Mapping[str, float] | None = None) -> Panel:
    """Every series of `counts` (week_start, indicator, value, and perhaps change_pct and status), with the
    index of `weights` where they are given."""
    defaults = {"change_pct": float("nan"), "status": "imported"}
    counts = counts.assign(**{name: value for name, value in defaults.items() if name not in counts})
    weekly = weekly_levels(counts, chain_levels(counts))
    return as_panel(weekly, compute_index(weekly, weights) if weights else None)


def as_panel(weekly: WeeklyLevels, index: Index | None) -> Panel:
    history = None
    if index:
        history = IndexHistory(
            values=index.situation.sa.to_numpy(),
            breaks=index.situation.is_break.to_numpy(),
            basket=index.basket.reindex(list(weekly.names), fill_value=0.0).to_numpy(),
            levels=LEVELS,
            level_bounds=LOWER_BOUNDS,
            project=project_index,
        )
    return Panel(weekly.weeks.to_numpy().astype("datetime64[D]"), weekly.names, *weekly.comparable(), history)
