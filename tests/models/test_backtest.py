import pickle
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from models import ModelError, TooLittleHistory
from models.evaluation import backtest
from models.evaluation.backtest import forecast_from, latest_origins, origins_between, recent_origins
from models.evaluation.hub import hub_frame, wide_frame
from models.forecasters.interface import Forecast
from models.forecasters.naive import NaiveForecaster
from models.forecasters.origins import weeks_before_this_year
from tests.models.simulated_panels import noisy_counts, panel_from, rolled, sunday

PANEL = panel_from(noisy_counts(), with_index=True)
NAIVE = NaiveForecaster()


@dataclass(frozen=True)
class Watcher(NaiveForecaster):
    """Notes how many weeks it is shown."""

    trained_on: list = field(default_factory=list)
    shown: list = field(default_factory=list)

    def source_weeks(self, panel):
        return weeks_before_this_year(panel)

    def train(self, source, progress=None):
        self.trained_on.append(len(source.weeks))
        return {}

    def predict(self, weights, panel, origins):
        self.shown.append((panel.values.shape[1], len(panel.index.values)))
        return super().predict(weights, panel, origins)


def last_weeks(panel, origins):
    forecasts = forecast_from(NAIVE, panel, origins).forecasts
    weeks = {np.datetime64(day, "D").item(): number + 1 for number, day in enumerate(panel.sundays)}
    return forecasts.reference_date.dt.date.map(weeks).groupby(forecasts.target).unique().map(list).to_dict()


def test_a_model_trains_once_a_year_on_the_years_before():
    model = Watcher()
    rolled(model, PANEL, 102, 105)
    assert model.trained_on == [51, 103]
    assert model.shown == [(103, 103), (105, 105)]


def test_jobs_give_the_same_result_elsewhere_in_any_order_and_in_any_blocks(monkeypatch):
    panel = panel_from(noisy_counts(series=7), with_index=True)
    panel = replace(
        panel, indices={"sa": replace(panel.index, basket=np.outer([0, 0, 1, 0, 0, 1, 0], [0.5] * 170))}
    )
    expected, batches = rolled(NAIVE, panel, 100, 160), []

    def elsewhere(work, jobs):
        batches.append(len(jobs))
        return [work(pickle.loads(pickle.dumps(job))) for job in reversed(jobs)][::-1]

    monkeypatch.setattr(backtest, "SERIES_PER_JOB", 3)
    origins = origins_between(panel, sunday(panel, 100), sunday(panel, 160))
    pd.testing.assert_frame_equal(
        forecast_from(Watcher(), panel, origins, fan_out=elsewhere).forecasts, expected
    )
    assert batches == [3, 9]


@pytest.mark.parametrize("days_before", range(7))
def test_any_day_stands_for_its_weeks_sunday(days_before):
    day = sunday(PANEL, 60) - timedelta(days_before)
    assert last_weeks(PANEL, origins_between(PANEL, day, day)) == {"s0": [60], "s1": [60], "sa": [60]}


def test_origins_without_history_or_a_value_are_skipped():
    values = noisy_counts(series=1, weeks=12)
    values[:, 9] = np.nan
    panel = panel_from(values)
    assert last_weeks(panel, origins_between(panel, date(2000, 1, 1), date(2030, 1, 1))) == {
        "s0": [8, 9, 11, 12]
    }


def test_each_target_starts_from_its_own_last_week():
    values = noisy_counts()
    values[1, -3:] = values[1, -5] = np.nan
    panel = panel_from(values, with_index=True)
    assert last_weeks(panel, latest_origins(panel)) == {"s0": [170], "s1": [167], "sa": [167]}
    assert last_weeks(panel, recent_origins(panel, 2)) == {
        "s0": [168, 169],
        "s1": [164, 165],
        "sa": [164, 165],
    }


def test_a_series_is_retired_by_its_own_source_alone():
    values = noisy_counts(series=3)
    values[1, -8:] = values[2, -60:] = np.nan
    panel = replace(panel_from(values), sources=("daily", "daily", "late"))
    assert last_weeks(panel, latest_origins(panel)) == {"s0": [170], "s2": [110]}


def test_an_index_is_not_forecast_against_an_unsettled_peak():
    panel = replace(PANEL, indices={"sa": replace(PANEL.index, unsettled=np.arange(170) >= 168)})
    assert "sa" not in last_weeks(panel, latest_origins(panel))
    assert last_weeks(panel, origins_between(panel, sunday(panel, 168), sunday(panel, 170)))["sa"] == [168]


def test_dates_that_select_nothing_are_explained():
    with pytest.raises(TooLittleHistory, match="runs from 2015-01-05 to 2018-04-08"):
        origins_between(PANEL, date(2030, 1, 1), date(2031, 1, 1))
    with pytest.raises(ModelError, match="is after the last"):
        origins_between(PANEL, date(2017, 1, 1), date(2016, 1, 1))


def test_hub_rows_carry_dates_medians_quantiles_and_chances():
    forecast = Forecast.blank("sa", np.array([0]))
    forecast.weekly[0, :4], forecast.chances[0, :4] = np.arange(28.0).reshape(4, 7), np.eye(4, 5)
    rows = hub_frame(wide_frame("m", forecast, PANEL))
    second = rows[rows.horizon == 2]
    assert set(rows.reference_date) == {pd.Timestamp("2015-01-11")} and set(rows.horizon) == {1, 2, 3, 4}
    assert set(second.target_end_date) == {pd.Timestamp("2015-01-25")}
    found = second.set_index(["output_type", second.output_type_id.fillna("")]).value
    assert len(found) == 1 + 7 + 5
    assert (found["median", ""], found["quantile", "0.025"], found["pmf", "mild"]) == (10, 7, 1)
