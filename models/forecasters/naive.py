"""The baseline: the last value, give or take what the last three years' changes were."""

from dataclasses import dataclass

import numpy as np

from models import TooLittleHistory
from models.forecasters.interface import (
    HORIZONS,
    INDEX_TARGET,
    QUANTILES,
    Flags,
    Floats,
    Forecast,
    Panel,
    Progress,
    Weights,
    no_progress,
)
from models.forecasters.targets import (
    changes_over,
    current_index,
    is_current,
    level_shares,
    weeks_since_known,
)

SPREAD_WEEKS = 156
MIN_CHANGES = 4


@dataclass(frozen=True)
class NaiveForecaster:
    name: str = "naive"

    def source_weeks(self, panel: Panel) -> int:
        return 0

    def train(self, source: Panel, progress: Progress = no_progress) -> Weights:
        return {}

    def predict(self, weights: Weights, panel: Panel) -> Forecast:
        quantiles, chances = {}, None
        for name, values, restarts in zip(panel.names, panel.values, panel.restarts, strict=True):
            if is_current(values, panel) and (outcomes := _outcomes(np.log1p(values), restarts)):
                quantiles[name] = np.expm1([np.quantile(each, QUANTILES) for each in outcomes]).clip(0)
        if (index := current_index(panel)) and (outcomes := _outcomes(index.values, index.breaks)):
            quantiles[INDEX_TARGET] = np.array([np.quantile(each, QUANTILES) for each in outcomes]).clip(0, 1)
            chances = np.array([level_shares(each, index) for each in outcomes])
        if not quantiles:
            raise TooLittleHistory(
                f"The naive model needs a series with at least {MIN_CHANGES + HORIZONS[-1]} known weeks "
                "in a row, and a recent value."
            )
        return Forecast(quantiles, chances)


def _outcomes(values: Floats, breaks: Flags) -> list[Floats]:
    """For each horizon, the last value plus and minus each past change over as many weeks."""
    silence = int(weeks_since_known(values))
    outcomes = []
    for horizon in HORIZONS:
        changes = changes_over(values[-SPREAD_WEEKS:], breaks[-SPREAD_WEEKS:], horizon + silence)
        changes = changes[~np.isnan(changes)]
        if len(changes) < MIN_CHANGES:
            return []
        outcomes.append(values[-1 - silence] + np.r_[changes, -changes])
    return outcomes
