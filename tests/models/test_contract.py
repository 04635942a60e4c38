"""What every registered model promises."""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch

from models import ModelError, TooLittleHistory
from models.evaluation.hub import wide_frame
from models.forecasters.interface import HORIZONS, NEAR_WEEKS, QUANTILES
from models.forecasters.registry import MODEL_NAMES, PAPER_MODELS, build_model
from models.nn.devices import one_thread
from tests.models.simulated_panels import noisy_counts, panel_from, rolled

COUNTS = noisy_counts()
PANEL = panel_from(COUNTS, with_index=True)
ORIGIN = 162
FAR_SIGHTED = ("default", "naive")
every_model = pytest.mark.parametrize("name", MODEL_NAMES)


def quick(name):
    model = build_model(name)
    return replace(model, steps=2, hidden=4) if name in PAPER_MODELS else model


@cache
def weights_of(name, with_index=True):
    model, panel = quick(name), panel_from(COUNTS, with_index=with_index)
    return model.train(panel.head(model.source_weeks(panel)))


def assert_sound(forecast, name):
    for target in forecast.targets:
        quantiles = forecast.of(target)
        assert quantiles.shape == (len(HORIZONS) if name in FAR_SIGHTED else NEAR_WEEKS, len(QUANTILES))
        assert np.isfinite(quantiles).all() and (quantiles >= 0).all()
        assert (np.diff(quantiles) >= 0).all() and (quantiles[:, -1] > quantiles[:, 0]).all()


@every_model
def test_forecasts_every_index_with_level_chances(name):
    model = quick(name)
    forecast = model.predict(
        weights_of(name), replace(PANEL, indices=dict.fromkeys(["sa", "sa:b"], PANEL.index))
    )
    assert model.name == name
    assert_sound(forecast, name)
    for target in ("sa", "sa:b"):
        assert forecast.of(target).max() <= 1
        (chances,) = forecast.chances[forecast.targets == target, : len(forecast.of(target))]
        assert chances.min() >= 0 and chances.sum(axis=1) == pytest.approx(1)


@every_model
def test_forecasts_a_late_series_from_its_last_week_but_not_a_retired_one(name):
    values = np.vstack([COUNTS, COUNTS[:1]])
    values[0, -2:] = values[2, -20:] = np.nan
    forecast = quick(name).predict(weights_of(name, with_index=False), panel_from(values))
    assert dict(zip(forecast.targets, forecast.origins, strict=True)) == {"s0": 167, "s1": 169}
    assert_sound(forecast, name)


@every_model
def test_forecasts_an_index_whose_last_value_is_null(name):
    values = COUNTS.copy()
    values[0, -1] = np.nan
    forecast = quick(name).predict(weights_of(name), panel_from(values, with_index=True))
    assert forecast.origins[forecast.targets == "sa"].tolist() == [168]
    assert_sound(forecast, name)


@every_model
def test_the_backtest_is_the_live_forecast_whatever_came_later(name):
    """The live side is a panel that never held the future; the backtest's holds another future."""
    known = panel_from(COUNTS[:, :ORIGIN], with_index=True)
    with one_thread():
        live = wide_frame(name, quick(name).predict(weights_of(name), known), known)
    changed = COUNTS.copy()
    changed[:, ORIGIN:] *= 50
    torch.manual_seed(123)  # nor does anything depend on the global generator
    model = pickle.loads(pickle.dumps(quick(name)))
    found = rolled(model, panel_from(changed, with_index=True), ORIGIN, ORIGIN + 1)
    pd.testing.assert_frame_equal(found[: len(live)], live, check_exact=True)
    assert not np.allclose(found["median"][len(live) :], live["median"])


@every_model
def test_says_how_much_history_it_needs(name):
    with pytest.raises(TooLittleHistory, match=r"needs .*\d"):
        rolled(quick(name), PANEL.head(5), 1, 5)


def test_an_unknown_name_lists_the_models():
    with pytest.raises(ModelError, match=r"'arima'.*default, naive"):
        build_model("arima")
