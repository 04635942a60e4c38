"""Forecasts as tables: a wide one to store, and the long one of the forecast hubs."""

from typing import Any

import numpy as np
import pandas as pd

from models.forecasters.interface import HORIZONS, QUANTILES, TOTAL_WEEKS, Forecast, Panel
from transforms.vocabulary import BANDS, LEVELS

MEDIAN = QUANTILES.index(0.5)
CHANCES = [f"chance_{level}" for level in LEVELS]
# Each column of the wide table that becomes a row of the long one, with its `output_type` and id.
_OUTPUTS = [
    ("median", "median", None),
    *((column, "quantile", str(level)) for column, level in BANDS.items()),
    *((column, "pmf", level) for column, level in zip(CHANCES, LEVELS, strict=True)),
]


def wide_frame(model_id: str, forecast: Forecast, panel: Panel) -> pd.DataFrame:
    """A row for each origin, target and horizon, in that order. A total's horizon is the weeks summed."""
    order = np.lexsort([forecast.targets, forecast.origins])
    bands = np.concatenate([forecast.weekly, forecast.totals], axis=1)
    chances = np.pad(forecast.chances, ((0, 0), (0, len(TOTAL_WEEKS)), (0, 0)), constant_values=np.nan)
    places, steps = np.nonzero(~np.isnan(bands[order]).any(axis=-1))
    rows = order[places]
    return pd.DataFrame(
        {
            "model_id": _texts([model_id], 0 * rows),
            "target": _texts(forecast.targets, rows),
            "reference_date": panel.sundays.astype("datetime64[s]")[forecast.origins[rows]],
            "horizon": np.array(HORIZONS + TOTAL_WEEKS)[steps],
            "is_total": steps >= len(HORIZONS),
            **dict(zip(BANDS, bands[rows, steps].T, strict=True)),
            **dict(zip(CHANCES, chances[rows, steps].T, strict=True)),
        }
    )


def hub_frame(wide: pd.DataFrame) -> pd.DataFrame:
    """A row for each median, quantile and level's chance. Pass weekly forecasts or totals, not both."""
    columns, types, ids = zip(*_OUTPUTS, strict=True)
    values = wide[list(columns)].to_numpy(dtype=float)
    rows, outputs = np.nonzero(~np.isnan(values))
    keys = wide[["model_id", "reference_date", "target", "horizon"]].take(rows).reset_index(drop=True)
    return keys.assign(
        target_end_date=keys.reference_date + keys.horizon.to_numpy() * np.timedelta64(7, "D"),
        output_type=_texts(types, outputs),
        output_type_id=_texts(ids, outputs),
        value=values[rows, outputs],
    )


def _texts(choices: Any, positions: np.ndarray) -> Any:
    return pd.array(choices, dtype="str").take(positions)
