from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
import torch

from flows.stages.panels import panel_of
from models import TooLittleHistory
from models.evaluation.backtest import backtest
from models.evaluation.metrics import score
from models.forecasters.checkpoints import trained_weights
from models.forecasters.default.calendar import EFFECTS, calendar_of
from models.forecasters.default.forecaster import DefaultForecaster
from models.forecasters.naive import NaiveForecaster
from tests.models.simulated_panels import FIRST_MONDAY, noisy_counts, panel_from

MODEL = DefaultForecaster(meta_steps=3)
COUNTS = noisy_counts(series=3)
SHIPPED = replace(MODEL, meta_steps=0).train(panel_from(COUNTS))


def forecast_of(values, restarts=None, with_index=False):
    return MODEL.predict(SHIPPED, panel_from(values, restarts, with_index)).quantiles


def test_one_year_of_one_series_is_enough():
    panel = panel_from(COUNTS[:1, :52], with_index=True)
    found = MODEL.predict(trained_weights(MODEL, panel, None)[0], panel).quantiles
    assert set(found) == {"s0", "sa"}
    assert found["s0"][0, 1] < np.median(COUNTS[0, 42:52]) < found["s0"][0, 5]


def test_trains_on_a_source_whose_last_months_are_unknown():
    weights = MODEL.train(panel_from(np.where(np.arange(170) < 90, COUNTS, np.nan)))
    assert all(np.isfinite(array).all() for array in weights.values())
    assert not np.array_equal(weights["trunk.weight"], SHIPPED["trunk.weight"])


def test_scattered_weeks_are_too_little():
    with pytest.raises(TooLittleHistory, match="26 known weeks among the last 104; the fullest has 21"):
        forecast_of(np.where(np.arange(170) % 5 == 4, COUNTS, np.nan))


def test_a_young_series_is_forecast_beside_old_ones_from_its_eighth_week():
    values = COUNTS.copy()
    values[1, :-8] = values[2, :-7] = np.nan
    found = forecast_of(values)
    assert set(found) == {"s0", "s1"}
    assert found["s1"][0, 1] < np.median(values[1, -8:]) < found["s1"][0, 5]


@pytest.mark.parametrize("value", [0, 7, 5e9])
def test_a_constant_series_stays_where_it_is(value):
    assert forecast_of([value] * 200)["s0"][:, 3] == pytest.approx(value, rel=0.03)


@pytest.mark.parametrize("factor", [1 / 100, 100])
def test_a_huge_shift_is_followed_within_weeks(factor):
    values = noisy_counts(series=1, size=20000)
    values[:, -4:] = (values[:, -4:] * factor).round()
    assert 1 / 2.5 < forecast_of(values)["s0"][0, 3] / np.median(values[0, -4:]) < 2.5


def test_one_empty_week_is_not_taken_for_the_new_level():
    values = COUNTS[:1].copy()
    values[:, -1] = 0
    assert forecast_of(values)["s0"][-1, 3] > np.median(values[0, -10:]) / 3


def test_a_gap_at_the_origin_widens_the_band():
    walk = np.exp(9 + np.random.default_rng(0).normal(0, 0.1, 200).cumsum()).round()
    fresh, stale = (forecast_of(values)["s0"][0] for values in (walk, [*walk, *[np.nan] * 5]))
    assert stale[5] / stale[1] > 1.2 * fresh[5] / fresh[1]


def test_a_chains_base_changes_only_the_unit():
    restarts = np.arange(170)[None] == 150
    found = [
        forecast_of(np.r_[COUNTS[0, :150], COUNTS[0, 150:] * base], restarts, with_index=True)
        for base in (0.00123, 123.456)
    ]
    assert found[0]["s0"] / 0.00123 == pytest.approx(found[1]["s0"] / 123.456, rel=1e-4)
    assert found[0]["sa"] == pytest.approx(found[1]["sa"], abs=1e-4)


def test_a_monthly_rhythm_is_forecast_in_its_week():
    patch_week = calendar_of(FIRST_MONDAY, 174)[:, list(EFFECTS).index("patch_tuesday")]
    medians = forecast_of(COUNTS[0] * (1 + patch_week[:170]))["s0"][:, 3]
    assert medians / medians.min() == pytest.approx(1 + patch_week[170:], rel=0.2)


def test_the_index_follows_todays_basket_and_a_peak_that_leaves_its_year():
    values = np.vstack([noisy_counts(series=1, size=1e4), COUNTS[1]])
    values[0, -50] *= 20
    panel = panel_from(values, with_index=True)
    alone = replace(panel, indices={"sa": replace(panel.index, basket=np.outer([1.0, 0.0], np.ones(170)))})
    medians = MODEL.predict(SHIPPED, alone).quantiles["sa"][:, 3]
    assert medians[:2].max() < 0.15 and medians[2:].min() > 0.3


def test_a_seed_gives_one_result_whatever_the_threads():
    def run(seed):
        model, panel = replace(MODEL, seed=seed), panel_from(noisy_counts(series=9), with_index=True)
        return np.array(list(model.predict(model.train(panel), panel).quantiles.values()))

    threads = torch.get_num_threads()
    try:
        torch.set_num_threads(1)
        alone = run(0)
        torch.set_num_threads(3)
        with ThreadPoolExecutor(2) as pool:
            again, other = pool.map(run, [0, 1])
    finally:
        torch.set_num_threads(threads)
    np.testing.assert_array_equal(again, alone)
    assert not np.array_equal(other, alone)


def test_beats_naive_on_every_real_series_with_honest_bands(shared):
    series = pd.read_csv(shared / "data" / "weekly_series.csv", parse_dates=["week_start"])
    panel = panel_of(series.rename(columns={"series": "indicator"}))
    span = date(2020, 3, 1), date(2020, 11, 29)
    scores = score(pd.concat(backtest(model, panel, *span) for model in (MODEL, NaiveForecaster())), panel)
    means = scores[scores.model_id == "default"].groupby(["metric", "target"]).value.mean()
    assert means["wis_skill"].min() > 0 and means["wis_skill"].mean() > 0.2
    assert 0.74 < means["coverage_80"].mean() < 0.86
