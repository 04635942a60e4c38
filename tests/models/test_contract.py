"""What every registered model promises."""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch

from models import ModelError, TooLittleHistory
from models.evaluation.backtest import backtest
from models.evaluation.hub import hub_frame
from models.forecasters.checkpoints import trained_weights
from models.forecasters.interface import HORIZONS, INDEX_TARGET, QUANTILES
from models.forecasters.registry import MODEL_NAMES, PAPER_MODELS, build_model
from tests.models.simulated_panels import noisy_counts, panel_from, sunday

COUNTS = noisy_counts()
PANEL = panel_from(COUNTS, with_index=True)
ORIGIN = 162
every_model = pytest.mark.parametrize("name", MODEL_NAMES)


def quick(name):
    model = build_model(name)
    return replace(model, steps=2, hidden=4) if name in PAPER_MODELS else model


@cache
def weights_of(name, with_index=True):
    return trained_weights(quick(name), panel_from(COUNTS, with_index=with_index), None)[0]


def assert_sound(forecast):
    for quantiles in forecast.quantiles.values():
        assert quantiles.shape == (len(HORIZONS), len(QUANTILES))
        assert np.isfinite(quantiles).all() and (quantiles >= 0).all()
        assert (np.diff(quantiles) >= 0).all() and (quantiles[:, -1] > quantiles[:, 0]).all()


@every_model
def test_forecasts_the_index_with_level_chances(name):
    model = quick(name)
    forecast = model.predict(weights_of(name), PANEL)
    assert model.name == name
    assert_sound(forecast)
    assert forecast.quantiles[INDEX_TARGET].max() <= 1
    assert forecast.level_chances.shape == (len(HORIZONS), len(PANEL.index.levels))
    assert forecast.level_chances.min() >= 0
    assert forecast.level_chances.sum(axis=1) == pytest.approx(1)


@every_model
def test_forecasts_over_a_gap_but_not_a_retired_series(name):
    values = np.vstack([COUNTS, COUNTS[:1]])
    values[0, -2:] = values[2, -20:] = np.nan
    forecast = quick(name).predict(weights_of(name, with_index=False), panel_from(values))
    assert set(forecast.quantiles) == {"s0", "s1"}
    assert_sound(forecast)


@every_model
def test_forecasts_an_index_whose_last_value_is_null(name):
    values = COUNTS.copy()
    values[0, -1] = np.nan
    forecast = quick(name).predict(weights_of(name), panel_from(values, with_index=True))
    assert INDEX_TARGET in forecast.quantiles
    assert_sound(forecast)


@every_model
def test_the_backtest_is_the_live_forecast_whatever_came_later(name):
    """The live side is a panel that never held the future; the backtest's holds another future."""
    known = panel_from(COUNTS[:, :ORIGIN], with_index=True)
    live = hub_frame(name, quick(name).predict(weights_of(name), known), known)
    changed = COUNTS.copy()
    changed[:, ORIGIN:] *= 50
    torch.manual_seed(123)  # nor does anything depend on the global generator
    model = pickle.loads(pickle.dumps(quick(name)))
    panel = panel_from(changed, with_index=True)
    rolled = backtest(model, panel, sunday(panel, ORIGIN), sunday(panel, ORIGIN + 1))
    pd.testing.assert_frame_equal(rolled[: len(live)], live, check_exact=True)
    assert not np.allclose(rolled.value[len(live) :], live.value)


@every_model
def test_says_how_much_history_it_needs(name):
    panel = PANEL.head(5)
    with pytest.raises(TooLittleHistory, match=r"needs .*\d"):
        backtest(quick(name), panel, sunday(panel, 1), sunday(panel, 5))


def test_an_unknown_name_lists_the_models():
    with pytest.raises(ModelError, match=r"'arima'.*default, naive"):
        build_model("arima")
