from datetime import date

import numpy as np
import pandas as pd
import pytest

from models.evaluation.backtest import origins_between
from models.evaluation.metrics import interval_scores
from models.forecasters.interface import QUANTILES, TOTAL_WEEKS
from models.forecasters.naive import NaiveForecaster
from tests.models.simulated_panels import ROOT, noisy_counts, panel_from, real_panel


def forecast_of(values, restarts=None):
    return NaiveForecaster().predict({}, panel_from(values, restarts))


def slowly(logs, span, count):
    changes = (logs[span:] - logs[:-span])[-count:]
    changes = changes[~np.isnan(changes)]
    return logs[-1] + np.quantile([*changes, *-changes], QUANTILES)


@pytest.mark.parametrize("weeks", [60, 300])
def test_is_the_last_value_with_three_years_of_changes(weeks):
    values = noisy_counts(series=1, weeks=weeks)[0]
    values[-40] = np.nan
    forecast = forecast_of([*values, np.nan])
    assert np.log1p(forecast.of("s0")) == pytest.approx(
        np.array([slowly(np.log1p(values), h, 156 - h) for h in range(1, 14)])
    )
    for span, found in zip(TOTAL_WEEKS, forecast.totals[0], strict=True):
        assert np.log1p(found) == pytest.approx(
            slowly(np.log1p(pd.Series(values).rolling(span).sum().values), span, 156)
        )


def test_the_step_at_a_restart_is_not_a_change():
    forecast = forecast_of([1e6] * 10 + [100] * 10, np.arange(20)[None] == 10)
    assert forecast.of("s0") == pytest.approx(100) and forecast.totals[0, 0] == pytest.approx(400)


def test_a_short_series_gets_only_the_horizons_that_it_has_changes_for():
    forecast = forecast_of(np.arange(10))
    assert len(forecast.of("s0")) == 6 and np.isnan(forecast.totals).all()


@pytest.mark.parametrize(
    ("file", "last"), [("peer_scores", date(2022, 12, 4)), ("peer_totals", date(2022, 10, 2))]
)
def test_scores_on_real_series_match_the_peers_baseline(file, last):
    panel = real_panel()
    forecast = NaiveForecaster().predict({}, panel, origins_between(panel, date(2021, 1, 3), last))
    rows = pd.Index(panel.names).get_indexer(forecast.targets)[:, None]
    if file == "peer_scores":
        came, quantiles = (
            panel.values[rows, forecast.origins[:, None] + np.arange(1, 5)],
            forecast.weekly[:, :4],
        )
    else:
        came = panel.values[rows, forecast.origins[:, None] + np.arange(1, 14)].sum(axis=1, keepdims=True)
        quantiles = forecast.totals[:, 1:]
    found = (
        pd.Series(interval_scores(np.log1p(came), np.log1p(quantiles)).mean(axis=1))
        .groupby(forecast.targets)
        .mean()
    )
    expected = pd.read_csv(ROOT / "benchmarks" / "data" / f"{file}.csv").query("model_id == 'naive'")
    assert found[expected.target].to_numpy() == pytest.approx(expected.wis.to_numpy(), abs=1e-5)
