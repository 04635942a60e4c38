import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows import FlowError
from flows.stages.panels import panel_of
from models.evaluation.backtest import forecast_from, origins_between
from models.forecasters.registry import build_model

WEIGHTS = {"backdoors": 0.4, "phishing": 0.3, "flaws": 0.3}
WEEKS = pd.date_range("2022-01-03", periods=150, freq="7D")


def reports(seed, counted, lost=()):
    """Percentages in every week, counts where `counted`, and nothing at all in the `lost` weeks."""
    values = np.random.default_rng(seed).lognormal(7, 0.3, (len(WEIGHTS), len(WEEKS))).round()
    changes = (100 * (values / np.roll(values, 1, axis=1) - 1)).round(1)
    counts = pd.DataFrame(
        {
            "week_start": np.tile(WEEKS, len(WEIGHTS)),
            "indicator": np.repeat(list(WEIGHTS), len(WEEKS)),
            "value": np.where(counted, values, np.nan).ravel(),
            "change_pct": changes.ravel(),
        }
    )
    return counts[~counts.week_start.isin(WEEKS[list(lost)])]


def panel_by(counts, week):
    return panel_of(counts[counts.week_start <= WEEKS[week]], {"sa": WEIGHTS})


def backtest(model, panel, first, last):
    return forecast_from(model, panel, origins_between(panel, first, last)).forecasts


def arrays(panel):
    index = panel.index
    own = [panel.weeks, panel.values, panel.restarts, panel.arbitrary]
    return [*own, index.values, index.breaks, index.basket, index.unsettled]


@given(st.integers(0, 10_000), st.sets(st.integers(1, 148), max_size=6))
@settings(max_examples=15)
def test_the_head_of_a_panel_is_what_the_home_knew_then(seed, lost):
    random = np.random.default_rng(seed)
    counted = (random.random((len(WEIGHTS), len(WEEKS))) < 0.08).cumsum(axis=1) % 2 == 0
    counts = reports(seed, counted, lost)
    whole = panel_by(counts, -1)
    for week in {week + after for week in lost | {70} for after in (1, 2, 13)} - lost & set(range(150)):
        np.testing.assert_equal(arrays(whole.head(week + 1)), arrays(panel_by(counts, week)))


def test_one_lost_issue_among_percentages_gives_no_forecast_against_an_unsettled_peak():
    counts = reports(1, np.arange(150) < 60, lost=[120])
    assert not panel_by(counts, 119).index.unsettled[-1]
    panel = panel_by(counts, 121)
    assert panel.index.unsettled[-1]
    future = np.tile(panel.values[:, -1:], (1, 1, 4))
    basket = panel.index.basket[:, -1]
    assert np.isnan(panel.index.project(panel.values, panel.restarts, basket, future, panel.arbitrary)).all()
    made = backtest(build_model("naive"), panel_by(counts, -1), WEEKS[119].date(), WEEKS[132].date())
    assert set(made.reference_date[made.target == "sa"]) == {WEEKS[119] + pd.Timedelta(days=6)}


def test_after_a_brief_chain_the_forecast_is_against_the_peak_of_the_stored_index():
    counts = reports(2, ~np.isin(np.arange(150), [121, 122]), lost=[120])
    whole, panel = panel_by(counts, -1), panel_by(counts, 124)
    future, basket = whole.values[None, :, 125:138], panel.index.basket[:, -1]
    projected = panel.index.project(panel.values, panel.restarts, basket, future, panel.arbitrary)
    np.testing.assert_allclose(projected[0], whole.index.values[125:138])


@pytest.mark.parametrize("model", ["naive", "default"])
def test_a_backtest_over_a_gap_equals_the_weekly_run(model):
    counts = reports(3, ~np.isin(np.arange(150), [121, 122]), lost=[120])
    for week in (122, 124):
        day = WEEKS[week].date()
        later, then = (backtest(build_model(model), panel_by(counts, last), day, day) for last in (-1, week))
        pd.testing.assert_frame_equal(later, then)


def test_a_misspelt_member_is_refused_with_the_nearest_name():
    with pytest.raises(FlowError, match=r"phising.*Did you mean 'phishing'"):
        panel_of(reports(0, True), {"sa": {"phising": 1, "flaws": 1}})
