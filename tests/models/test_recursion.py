from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models import TooLittleHistory
from models.forecasters.interface import IndexHistory, Panel
from models.forecasters.origins import weeks_before_this_year
from models.forecasters.recursion import forecast, split_source
from tests.models.simulated_panels import noisy_counts, panel_from

WEEKS = 170  # 2013 to the spring of 2016
MEDIAN = 3
RAMP = 0.1 + 0.004 * np.arange(WEEKS)


def panel_of(values, gaps=(), breaks=()):
    positions = np.arange(len(values))
    values, flags = np.where(np.isin(positions, gaps), np.nan, values), np.isin(positions, breaks)
    index = IndexHistory(values, flags, np.ones((1, len(values))), None)
    return Panel(
        np.datetime64("2012-12-31") + 7 * positions, ("a",), values[None], flags[None], {"sa": index}
    )


def last_value(known):
    return lambda windows: windows[:, -1]


def straight_on(known):
    return lambda windows: 2 * windows[:, -1] - windows[:, -2]


def quantiles(panel, predictor_for):
    return forecast("trial", panel, predictor_for, held_out_year=2015).of("sa")


@pytest.mark.parametrize("gaps", [[], [168], [166, 167, 168], [169], [167, 168, 169]])
def test_recursion_reaches_the_right_weeks_whatever_is_missing(gaps):
    expected = 0.1 + 0.004 * (max(set(range(WEEKS)) - set(gaps)) + np.arange(1, 5))
    np.testing.assert_allclose(quantiles(panel_of(RAMP, gaps), straight_on), np.tile(expected[:, None], 7))


def test_the_spread_is_that_of_past_errors_at_each_distance():
    for silence in (0, 2):
        found = quantiles(panel_of(RAMP, range(WEEKS - silence, WEEKS)), last_value)
        np.testing.assert_allclose(found[:, -1] - found[:, MEDIAN], 0.004 * np.arange(1, 5))


def test_errors_on_training_weeks_and_across_a_break_do_not_count():
    values = np.r_[np.random.default_rng(0).random(100), np.full(68, 0.2), 0.7, 0.7]
    result = forecast("trial", panel_of(values, breaks=[168]), lambda known: lambda w: w.mean(axis=1), 2015)
    np.testing.assert_allclose(result.of("sa"), 0.7)
    assert result.chances[0, :4].tolist() == [[0, 0, 1, 0, 0]] * 4


def test_a_past_error_comes_from_a_predictor_that_had_not_seen_its_outcome():
    def clairvoyant(known):
        following = dict(zip(known.values[:-1], known.values[1:], strict=True))
        return lambda windows: np.array([following.get(value, value) for value in windows[:, -1]])

    panel = panel_of(np.random.default_rng(0).uniform(0.4, 0.6, WEEKS))
    np.testing.assert_array_equal(quantiles(panel, clairvoyant), quantiles(panel, last_value))


def test_without_an_index_each_current_series_is_forecast_on_a_log_scale():
    counts = np.expm1(10 * RAMP)
    retired = np.where(np.arange(WEEKS) < 150, counts, np.nan)
    panel = replace(
        panel_of(RAMP),
        names=("a", "b"),
        values=np.array([counts, retired]),
        restarts=np.zeros((2, WEEKS), bool),
        indices={},
    )
    result = forecast("trial", panel, straight_on, 2015)
    assert result.targets.tolist() == ["a"] and np.isnan(result.chances).all()
    np.testing.assert_allclose(result.of("a")[0], np.expm1(10 * (RAMP[-1] + 0.004)))


def test_the_last_source_year_is_held_out_of_training_and_scaling():
    panel = panel_of(RAMP)
    split = split_source("trial", panel.head(weeks_before_this_year(panel)))
    assert ([task.year for task in split.training], [task.year for task in split.validation]) == (
        [2013, 2014],
        [2015],
    )
    assert split.training[0].support.inputs.min() == pytest.approx(-1)
    assert split.training[-1].query.labels.max() == pytest.approx(1)


@pytest.mark.parametrize("weeks", [0, 3, 60])
def test_too_little_history_says_how_much_is_needed(weeks):
    with pytest.raises(TooLittleHistory, match="trial needs two years before the current one"):
        split_source("trial", panel_of(RAMP[:weeks]))


def test_nothing_is_forecast_from_before_a_break():
    with pytest.raises(TooLittleHistory, match="a recent value of the index"):
        quantiles(panel_of(RAMP, gaps=[169], breaks=[169]), last_value)


@given(
    st.lists(st.integers(0, WEEKS - 1), max_size=30),
    st.lists(st.integers(0, 160), max_size=4),
    st.integers(0, 99),
)
def test_any_gaps_and_breaks_leave_ordered_quantiles_and_chances(gaps, breaks, seed):
    panel = panel_of(np.random.default_rng(seed).random(WEEKS), gaps, breaks)
    result = forecast("trial", panel, straight_on, 2015)
    found = result.of("sa")
    assert ((found >= 0) & (found <= 1)).all()
    assert (np.diff(found) >= 0).all()
    np.testing.assert_allclose(result.chances[0, :4].sum(axis=1), 1)


def test_too_many_series_without_an_index_are_refused_at_once():
    with pytest.raises(TooLittleHistory, match="at most 100 series; there are 101"):
        split_source("trial", panel_from(noisy_counts(series=101)))
