from datetime import date

import numpy as np
import pandas as pd
import pytest

from flows.stages.panels import panel_of
from models.evaluation.backtest import backtest
from models.evaluation.metrics import score
from models.forecasters.interface import QUANTILES
from models.forecasters.naive import NaiveForecaster
from tests.models.simulated_panels import noisy_counts, panel_from


def forecast_of(values, restarts=None):
    return NaiveForecaster().predict({}, panel_from(values, restarts)).quantiles["s0"]


@pytest.mark.parametrize("unknown", [0, 2])
def test_is_the_last_value_with_three_years_of_changes(unknown):
    values = noisy_counts(series=1, weeks=300)[0]
    logs = np.log1p(values[-156 + unknown :])
    for horizon, found in enumerate(forecast_of([*values, *[np.nan] * unknown]), start=1):
        span = horizon + unknown
        changes = [logs[week] - logs[week - span] for week in range(span, len(logs))]
        assert np.log1p(found) == pytest.approx(
            logs[-1] + np.quantile([*changes, *-np.array(changes)], QUANTILES)
        )


def test_the_step_at_a_restart_is_not_a_change():
    restarts = np.arange(20)[None] == 10
    assert forecast_of([1e6] * 10 + [100] * 10, restarts) == pytest.approx(100)


def test_scores_on_real_series_match_the_reference(shared):
    series = pd.read_csv(shared / "data" / "weekly_series.csv", parse_dates=["week_start"])
    panel = panel_of(series.rename(columns={"series": "indicator"}))
    scores = score(backtest(NaiveForecaster(), panel, date(2021, 1, 3), date(2022, 12, 4)), panel)
    expected = pd.read_csv(shared / "data" / "peer_scores.csv").query("model_id == 'naive'")
    found = scores[scores.metric == "wis"].groupby("target").value.mean()
    assert found[expected.target].to_numpy() == pytest.approx(expected.wis.to_numpy(), abs=1e-5)
