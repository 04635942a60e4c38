import pickle
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from models import ModelError, TooLittleHistory
from models.evaluation.backtest import backtest, gather, plan, run
from models.evaluation.hub import hub_frame
from models.forecasters.interface import Forecast
from models.forecasters.naive import NaiveForecaster
from models.forecasters.recursion import weeks_before_this_year
from tests.models.simulated_panels import noisy_counts, panel_from, sunday

PANEL = panel_from(noisy_counts(), with_index=True)
NAIVE = NaiveForecaster()


@dataclass(frozen=True)
class Watcher(NaiveForecaster):
    """Notes how many weeks it is shown."""

    trained_on: list = field(default_factory=list)
    forecast_from: list = field(default_factory=list)

    def source_weeks(self, panel):
        return weeks_before_this_year(panel)

    def train(self, source, progress=None):
        self.trained_on.append(len(source.weeks))
        return {}

    def predict(self, weights, panel):
        self.forecast_from.append((panel.values.shape[1], len(panel.index.values)))
        return super().predict(weights, panel)


def test_a_model_is_shown_only_the_past_and_trains_once_a_year():
    model = Watcher()
    backtest(model, PANEL, sunday(PANEL, 102), sunday(PANEL, 105))
    assert model.trained_on == [51, 103]
    assert model.forecast_from == [(weeks, weeks) for weeks in range(102, 106)]


def test_jobs_give_the_same_result_elsewhere_and_in_any_order():
    first, last = sunday(PANEL, 100), sunday(PANEL, 160)
    jobs = plan(Watcher(), PANEL, first, last)
    outcomes = [run(pickle.loads(pickle.dumps(job))) for job in reversed(jobs)]
    assert len(jobs) == 3
    pd.testing.assert_frame_equal(gather(outcomes[::-1]), backtest(NAIVE, PANEL, first, last))


@pytest.mark.parametrize("days_before", range(7))
def test_any_day_stands_for_its_weeks_sunday(days_before):
    day = sunday(PANEL, 60) - timedelta(days_before)
    assert set(backtest(NAIVE, PANEL, day, day).reference_date.dt.date) == {sunday(PANEL, 60)}


def test_origins_without_history_or_a_report_are_skipped():
    values = noisy_counts(weeks=12)
    values[:, 9] = np.nan
    panel = panel_from(values)
    rolled = backtest(NAIVE, panel, date(2000, 1, 1), date(2030, 1, 1))
    assert sorted(set(rolled.reference_date.dt.date)) == [sunday(panel, weeks) for weeks in (8, 9, 11, 12)]


def test_dates_that_select_nothing_are_explained():
    with pytest.raises(TooLittleHistory, match="runs from 2015-01-05 to 2018-04-08"):
        plan(NAIVE, PANEL, date(2030, 1, 1), date(2031, 1, 1))
    with pytest.raises(ModelError, match="is after the last"):
        plan(NAIVE, PANEL, date(2017, 1, 1), date(2016, 1, 1))


def test_hub_rows_carry_dates_medians_quantiles_and_chances():
    quantiles, chances = np.arange(28.0).reshape(4, 7), np.eye(4, 5)
    rows = hub_frame("m", Forecast({"sa": quantiles}, chances), PANEL.head(1))
    second = rows[rows.horizon == 2]
    assert set(rows.reference_date) == {pd.Timestamp("2015-01-11")}
    assert set(second.target_end_date) == {pd.Timestamp("2015-01-25")}
    found = second.set_index(["output_type", second.output_type_id.fillna("")]).value
    assert len(found) == 1 + 7 + 5
    assert (found["median", ""], found["quantile", "0.025"], found["pmf", "mild"]) == (10, 7, 1)
