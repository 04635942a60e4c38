"""The forecasting peers, run by `benchmarks.accuracy` in an interpreter of their own.

statsforecast needs an older pandas than sitcast does: install benchmarks/peers.txt there, and not sitcast.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from models.forecasters.interface import NEAR_WEEKS, QUANTILES, Floats

AHEAD = NEAR_WEEKS
REFIT_EVERY = 13
STATISTICAL_WEEKS = 260
CHRONOS_WEEKS = 512


def histories(series: Floats, origins: np.ndarray, weeks: int) -> Iterator[Floats]:
    """What was known at each origin, from the series' first week on."""
    first = int(np.argmax(~np.isnan(series)))
    return (series[max(first, origin - weeks) : origin] for origin in origins)


def statistical(name: str, values: Floats, mondays: np.ndarray, origins: np.ndarray) -> Floats:
    from statsforecast import models

    columns = ("lo-95", "lo-80", "lo-50", "mean", "hi-50", "hi-80", "hi-95")
    forecasts = []
    for series in values:
        for number, history in enumerate(histories(series, origins, STATISTICAL_WEEKS)):
            filled = pd.Series(history).ffill().bfill().to_numpy()
            if number % REFIT_EVERY == 0:
                fitted = getattr(models, name)().fit(filled)
            found = fitted.forward(filled, AHEAD, level=[50, 80, 95])
            forecasts.append(np.column_stack([found[column] for column in columns]))
    return np.sort(forecasts)


def chronos(with_calendar: bool, values: Floats, mondays: np.ndarray, origins: np.ndarray) -> Floats:
    from chronos import Chronos2Pipeline

    flags = calendar_flags(pd.date_range(mondays[0], periods=len(mondays) + AHEAD, freq="7D"))
    inputs = []
    for series in values:
        for origin, history in zip(origins, histories(series, origins, CHRONOS_WEEKS), strict=True):
            covariates = {
                "past_covariates": {
                    name: flag[origin - len(history) : origin] for name, flag in flags.items()
                },
                "future_covariates": {name: flag[origin : origin + AHEAD] for name, flag in flags.items()},
            }
            inputs.append({"target": history} | (covariates if with_calendar else {}))
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    quantiles, _ = pipeline.predict_quantiles(inputs, AHEAD, list(QUANTILES))
    return np.sort([each[0].numpy() for each in quantiles])


def calendar_flags(mondays: pd.DatetimeIndex) -> dict[str, Floats]:
    week_of_month = ((mondays + pd.Timedelta(days=1)).day - 1) // 7
    flags = {
        "patch_tuesday": week_of_month == 1,
        "week_of_month": week_of_month,
        "year_end": (mondays.month == 12) & (mondays.day >= 20),
    }
    return {name: np.asarray(flag, dtype=float) for name, flag in flags.items()}


PEERS: dict[str, Callable[[Floats, np.ndarray, np.ndarray], Floats]] = {
    "auto-ets": partial(statistical, "AutoETS"),
    "auto-theta": partial(statistical, "AutoTheta"),
    "auto-arima": partial(statistical, "AutoARIMA"),
    "chronos-2": partial(chronos, False),
    "chronos-2-calendar": partial(chronos, True),
}

if __name__ == "__main__":
    peer, question, answer = sys.argv[1:]
    given = dict(np.load(question))
    np.save(answer, PEERS[peer](**given).reshape(len(given["values"]), -1, AHEAD, len(QUANTILES)))
