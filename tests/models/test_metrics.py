import statistics
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from models.evaluation.backtest import forecast_from, origins_between
from models.evaluation.metrics import on_shared_weeks, score
from models.evaluation.scores import interval_scores, level_scores, paired_p_value, point_errors
from models.forecasters.interface import QUANTILES
from models.forecasters.naive import NaiveForecaster
from tests.models.simulated_panels import noisy_counts, panel_from, sunday
from transforms.vocabulary import BANDS

COUNTS = noisy_counts(weeks=60)
PANEL = panel_from(COUNTS, with_index=True)
NAIVE = forecast_from(
    NaiveForecaster(), PANEL, origins_between(PANEL, sunday(PANEL, 31), sunday(PANEL, 60))
).forecasts
numbers = st.floats(-1000, 1000)


def slow_wis(actual, quantiles):
    """Bracher and others' definition, by intervals and not by pinball losses."""
    total = abs(actual - quantiles[3]) / 2
    for position in range(3):
        low, high, alpha = quantiles[position], quantiles[-1 - position], 2 * QUANTILES[position]
        total += alpha / 2 * (high - low + 2 / alpha * (max(low - actual, 0) + max(actual - high, 0)))
    return total / 3.5


def times(factor, forecasts):
    return forecasts.assign(**{band: factor * forecasts[band] for band in BANDS})


def cell(scores, model_id, target, horizon, is_total=False):
    scores = scores[scores.is_total == is_total]
    rows = scores[(scores.model_id == model_id) & (scores.target == target) & (scores.horizon == horizon)]
    return {**dict(zip(rows.metric, rows.value, strict=True)), "weeks": rows.weeks.max()}


@given(numbers, st.lists(numbers, min_size=7, max_size=7).map(sorted))
def test_wis_matches_its_definition(actual, quantiles):
    found = interval_scores(np.array(actual), np.array(quantiles))
    assert found == pytest.approx(slow_wis(actual, quantiles), abs=1e-9)


def test_point_errors_match_their_definitions():
    actual, predicted = [0.0, 2.0, 4.0, 10.0], [1.0, 1.0, 6.0, 10.0]
    assert point_errors(np.array(actual), np.array(predicted)) == pytest.approx(
        {
            "mae": 1,
            "mse": 1.5,
            "mape": 100 / 3,
            "r2": 1 - 6 / 56,
            "r2_correlation": statistics.correlation(actual, predicted) ** 2,
        }
    )


def test_undefined_point_errors_are_nan():
    found = point_errors(np.zeros(3), np.ones(3))
    assert np.isnan([found["mape"], found["r2"], found["r2_correlation"]]).all()


@pytest.mark.parametrize("horizon", [1, 4])
def test_the_paired_test_holds_its_size_on_overlapping_errors_and_finds_a_real_gap(horizon):
    noise = lfilter(np.ones(horizon), 1, np.random.default_rng(0).normal(size=(1000, 100))) / horizon
    assert 0.03 < np.mean([paired_p_value(each, horizon) < 0.05 for each in noise]) < 0.09
    assert np.mean([paired_p_value(each + 0.4, horizon) < 0.05 for each in noise]) > 0.9


def test_the_paired_test_on_few_weeks_or_equal_losses():
    assert np.isnan(paired_p_value(np.arange(5.0), 1))
    assert paired_p_value(np.zeros(20), 2) == 1


def test_level_scores_use_chances_where_there_are_any():
    actual, medians = np.array([0.75, 0.1]), np.array([0.5, 0.1])
    chances = np.array([[0, 0, 0.4, 0.6, 0], [0.2, 0.8, 0, 0, 0]])
    found = {name: values.mean() for name, values in level_scores(actual, medians, chances).items()}
    assert found == pytest.approx({"level_accuracy": 0.5, "level_rps": (0.4**2 + 0.8**2) / 2})
    assert level_scores(actual[::-1], actual[::-1], chances * np.nan)["level_accuracy"].all()


@pytest.mark.parametrize(("target", "scaled"), [("s1", np.log1p), ("sa", np.array)])
def test_the_table_matches_a_slow_loop_on_shared_weeks(target, scaled):
    other = times(0.9, NAIVE).assign(model_id="other")
    naive = NAIVE[NAIVE.reference_date.dt.date >= sunday(PANEL, 41)]
    truth = PANEL.index.values if target == "sa" else COUNTS[1]
    ours, theirs, inside = [], [], []
    for weeks in range(41, 59):
        rows = naive[(naive.reference_date.dt.date == sunday(PANEL, weeks)) & (naive.target == target)]
        quantiles = rows.query("horizon == 2")[list(BANDS)].to_numpy()[0]
        ours.append(slow_wis(scaled(truth[weeks + 1]), scaled(0.9 * quantiles)))
        theirs.append(slow_wis(scaled(truth[weeks + 1]), scaled(quantiles)))
        inside.append(0.9 * quantiles[1] <= truth[weeks + 1] <= 0.9 * quantiles[5])
    found = cell(score(pd.concat([other, naive]).sample(frac=1, random_state=0), PANEL), "other", target, 2)
    expected = {
        "weeks": 18,
        "wis": np.mean(ours),
        "naive_wis": np.mean(theirs),
        "wis_skill": 1 - sum(ours) / sum(theirs),
        "wis_p_value": paired_p_value(np.subtract(ours, theirs), 2),
        "coverage_80": np.mean(inside),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_unknown_weeks_breaks_and_restarts_are_not_scored():
    values, restarts = COUNTS.copy(), np.zeros(COUNTS.shape, bool)
    values[0, 40], restarts[1, 50] = np.nan, True
    scores = score(NAIVE, panel_from(values, restarts, with_index=True))
    assert [cell(scores, "naive", target, 3)["weeks"] for target in ("s0", "s1", "sa")] == [26, 24, 23]


def test_a_total_is_scored_against_the_sum_of_its_weeks_if_all_are_known():
    values = COUNTS.copy()
    values[0, 40] = np.nan
    totals = NAIVE.query("is_total and horizon == 4 and target == 's0'")
    origins = np.searchsorted(PANEL.sundays, totals.reference_date.to_numpy("datetime64[D]"))
    errors = [
        abs(values[0, at + 1 : at + 5].sum() - said)
        for at, said in zip(origins, totals["median"], strict=True)
        if at < 56
    ]
    found = cell(score(NAIVE, panel_from(values)), "naive", "s0", 4, is_total=True)
    assert (found["weeks"], found["mae"]) == (len(errors) - 4, pytest.approx(np.nanmean(errors)))


def test_models_can_be_compared_on_the_same_weeks():
    late = NAIVE[(NAIVE.reference_date.dt.date >= sunday(PANEL, 50)) & (NAIVE.target == "sa")]
    scores = score(on_shared_weeks(pd.concat([NAIVE, late.assign(model_id="late")])), PANEL)
    assert cell(scores, "naive", "sa", 1)["weeks"] == cell(scores, "late", "sa", 1)["weeks"] == 10
    assert cell(scores, "naive", "s0", 1)["weeks"] == 29


def test_a_forecast_given_twice_counts_once_as_last_given():
    again = times(0.5, NAIVE)
    pd.testing.assert_frame_equal(score(pd.concat([NAIVE, again]), PANEL), score(again, PANEL))


def test_nothing_to_score_is_an_empty_table():
    assert score(NAIVE[:0], PANEL).empty
    assert score(NAIVE, PANEL.head(31)).empty
    assert score(NAIVE, replace(PANEL, names=("a", "b"), indices={})).empty
