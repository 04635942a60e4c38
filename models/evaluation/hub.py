"""Forecasts as one long table, in the format of the forecast hubs."""

import numpy as np
import pandas as pd

from models.forecasters.interface import HORIZONS, INDEX_TARGET, QUANTILES, Forecast, Panel

MEDIAN = QUANTILES.index(0.5)
QUANTILE_IDS = tuple(map(str, QUANTILES))


def hub_frame(model_id: str, forecast: Forecast, panel: Panel) -> pd.DataFrame:
    """The rows of a forecast made from the panel's last week: medians, quantiles and level chances."""
    rows: list[tuple[str, int, str, str | None, float]] = []
    for target, by_horizon in forecast.quantiles.items():
        for horizon, values in zip(HORIZONS, by_horizon.tolist(), strict=True):
            rows.append((target, horizon, "median", None, values[MEDIAN]))
            rows += [(target, horizon, "quantile", *pair) for pair in zip(QUANTILE_IDS, values, strict=True)]
    if forecast.level_chances is not None and panel.index:
        for horizon, chances in zip(HORIZONS, forecast.level_chances.tolist(), strict=True):
            pairs = zip(panel.index.levels, chances, strict=True)
            rows += [(INDEX_TARGET, horizon, "pmf", *pair) for pair in pairs]
    targets, horizons, types, ids, values = zip(*rows, strict=True) if rows else [()] * 5
    ahead = np.array(horizons, dtype=np.int64)
    reference = np.full(len(rows), panel.sundays[-1], dtype="datetime64[s]")
    return pd.DataFrame(
        {
            "model_id": pd.array([model_id] * len(rows), dtype="str"),
            "reference_date": reference,
            "target": pd.array(targets, dtype="str"),
            "horizon": ahead,
            "target_end_date": reference + ahead * np.timedelta64(7, "D"),
            "output_type": pd.array(types, dtype="str"),
            "output_type_id": pd.array(ids, dtype="str"),
            "value": np.array(values, dtype=np.float64),
        }
    )
