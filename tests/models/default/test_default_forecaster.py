from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
import torch

from models import ModelError, TooLittleHistory
from models.evaluation import backtest
from models.evaluation.backtest import forecast_from, latest_origins, origins_between
from models.evaluation.metrics import score
from models.forecasters.default.calendar import EFFECTS, calendar_of
from models.forecasters.default.forecaster import DefaultForecaster
from models.forecasters.naive import NaiveForecaster
from tests.models.simulated_panels import FIRST_MONDAY, noisy_counts, panel_from, real_panel, rolled

MODEL = DefaultForecaster(meta_steps=3)
COUNTS = noisy_counts(series=3)
SHIPPED = replace(MODEL, meta_steps=0).train(panel_from(COUNTS))
LOW_95, LOW_80, MEDIAN, HIGH_80, HIGH_95 = 0, 1, 3, 5, 6


def forecast_of(values, restarts=None, with_index=False, **fields):
    return MODEL.predict(SHIPPED, replace(panel_from(values, restarts, with_index), **fields))


def latest(panel):
    return forecast_from(MODEL, panel, latest_origins(panel)).forecasts


def test_one_year_of_one_series_is_enough():
    found = latest(panel_from(COUNTS[:1, :52], with_index=True))
    assert set(found.target) == {"s0", "sa"}
    assert found.low_80[0] < np.median(COUNTS[0, 42:52]) < found.high_80[0]


def test_trains_on_a_source_whose_last_months_are_unknown():
    weights = MODEL.train(panel_from(np.where(np.arange(170) < 90, COUNTS, np.nan)))
    assert all(np.isfinite(array).all() for array in weights.values())
    assert not np.array_equal(weights["own.weight"], SHIPPED["own.weight"])


def test_scattered_weeks_are_too_little():
    with pytest.raises(TooLittleHistory, match="26 known weeks among the last 104; the fullest has 21"):
        latest(panel_from(np.where(np.arange(170) % 5 == 4, COUNTS, np.nan)))


def test_a_young_series_is_forecast_beside_old_ones_from_its_eighth_week():
    values = COUNTS.copy()
    values[1, :-8] = values[2, :-7] = np.nan
    found = forecast_of(values)
    assert set(found.targets) == {"s0", "s1"}
    assert found.of("s1")[0, LOW_80] < np.median(values[1, -8:]) < found.of("s1")[0, HIGH_80]


@pytest.mark.parametrize("value", [0, 7, 5e9, 0.04])
def test_a_constant_series_stays_where_it_is(value):
    found = forecast_of([value] * 200)
    assert found.of("s0")[:4, MEDIAN] == pytest.approx(value, rel=0.03)
    assert found.totals[0, :, MEDIAN] == pytest.approx([4 * value, 13 * value], rel=0.05)


@pytest.mark.parametrize("factor", [1 / 100, 100])
def test_a_huge_shift_is_followed_within_weeks(factor):
    values = noisy_counts(series=1, size=20000)
    values[:, -4:] = (values[:, -4:] * factor).round()
    assert 1 / 2.5 < forecast_of(values).of("s0")[0, MEDIAN] / np.median(values[0, -4:]) < 2.5


def test_one_empty_week_is_not_taken_for_the_new_level():
    values = COUNTS[:1].copy()
    values[:, -1] = 0
    assert forecast_of(values).of("s0")[3, MEDIAN] > np.median(values[0, -10:]) / 1.5


def test_weeks_of_zero_do_not_blow_up_the_band_of_the_others():
    rng = np.random.default_rng(0)
    every_other = rng.poisson(300, 150) * (rng.random(150) < 0.5)
    outage = np.r_[rng.normal(1000, 100, 144).round(), np.zeros(6)]
    found = forecast_of([every_other, outage])
    for name, peak in {"s0": every_other.max(), "s1": outage.max()}.items():
        assert (found.of(name)[:4, LOW_80] == 0).all()
        assert found.of(name)[:4, HIGH_95] == pytest.approx(peak, rel=0.5)


def test_one_fraction_changes_next_to_nothing():
    small = np.random.default_rng(0).poisson(1.3, (1, 150)).repeat(2, axis=0).astype(float)
    small[1, 20] = 0.5
    found = forecast_of(small)
    assert found.of("s0")[:, HIGH_95].max() < 7
    assert found.of("s1")[:, HIGH_95] == pytest.approx(found.of("s0")[:, HIGH_95], abs=0.7)


def test_a_chains_base_changes_only_the_unit():
    restarts = np.arange(170)[None] == 150
    small, large = (
        forecast_of(
            np.r_[COUNTS[0, :150], COUNTS[0, 150:] * base], restarts, True, arbitrary=restarts.cumsum(1) > 0
        )
        for base in (0.00123, 123.456)
    )
    assert small.of("s0") / 0.00123 == pytest.approx(large.of("s0") / 123.456, rel=1e-4)
    assert small.of("sa") == pytest.approx(large.of("sa"), abs=1e-4)


def test_a_monthly_rhythm_is_forecast_in_its_week():
    patch_week = calendar_of(FIRST_MONDAY, 183)[:, list(EFFECTS).index("patch_tuesday")]
    medians = forecast_of(COUNTS[0] * (1 + patch_week[:170])).of("s0")[:, MEDIAN]
    assert medians / medians.min() == pytest.approx(1 + patch_week[170:], rel=0.2)


def test_a_series_expects_its_own_countrys_holidays_before_it_has_seen_them():
    values = COUNTS[:1, :142].copy()  # to 24 September 2017: the second week ahead is China's Golden Week
    values[:, :-12] = np.nan
    polish, chinese = (forecast_of(values, countries=(each,)).of("s0")[:, MEDIAN] for each in ("PL", "CN"))
    assert chinese[1] < 0.85 * polish[1] and chinese[3] == pytest.approx(polish[3], rel=0.1)
    with pytest.raises(ModelError, match="No holidays are known for the country 'XQ'"):
        forecast_of(values, countries=("XQ",))


def test_a_part_learns_from_its_total_in_whichever_block_unless_it_is_the_larger(monkeypatch):
    patch_week = calendar_of(FIRST_MONDAY, 183)[:, list(EFFECTS).index("patch_tuesday")]
    total = (COUNTS[0] * (1 + 2 * patch_week[:170])).round()
    part = np.random.default_rng(0).binomial(total.astype(int), 0.02).astype(float)
    part[:-10] = np.nan
    panel = replace(
        panel_from([total, part, part, part, 0 * part + 1]),
        names=("all", "all_some", "other", "few_more", "few"),
    )
    found = latest(panel)
    bands = found.set_index("target").high_80
    assert not np.array_equal(bands.all_some, bands.other) and np.array_equal(bands.few_more, bands.other)
    monkeypatch.setattr(backtest, "SERIES_PER_JOB", 1)
    pd.testing.assert_frame_equal(latest(panel), found, check_exact=True)


def test_totals_are_wider_than_for_independent_weeks_and_narrower_than_summed_quantiles():
    found = forecast_of(COUNTS[:1])
    widths = found.of("s0")[:, HIGH_80] - found.of("s0")[:, LOW_80]
    width = found.totals[0, 1, HIGH_80] - found.totals[0, 1, LOW_80]
    assert 1.2 * np.linalg.norm(widths) < width < 0.8 * widths.sum()


def test_the_index_follows_todays_basket_and_a_peak_that_leaves_its_year():
    values = np.vstack([noisy_counts(series=1, size=1e4), COUNTS[1]])
    values[0, -50] *= 20
    panel = panel_from(values, with_index=True)
    alone = replace(panel, indices={"sa": replace(panel.index, basket=np.outer([1.0, 0.0], np.ones(170)))})
    medians = MODEL.predict(SHIPPED, alone).of("sa")[:, MEDIAN]
    assert medians[:2].max() < 0.15 and medians[2:].min() > 0.3


def test_an_index_that_waits_for_one_member_uses_the_others_later_counts():
    values = COUNTS[:2].copy()
    values[1, -2:] = np.nan
    values[0, -2] = 0
    panel = panel_from(values, with_index=True)
    live, blind = (
        each[each.target == "sa"].reset_index() for each in (latest(panel), rolled(MODEL, panel, 168, 168))
    )
    assert live.reference_date.equals(blind.reference_date)
    assert live.high_95[0] <= 0.5 < blind["median"][0]
    assert (live.high_80 - live.low_80)[1] < (blind.high_80 - blind.low_80)[1]


def test_a_backtest_through_gaps_zeros_and_a_restart_is_each_weeks_own_forecast():
    values = np.vstack([COUNTS[:2], COUNTS[2] // 300])
    values[0, 158] = values[2, 100:110] = np.nan
    values[1, 160] = 0
    values[0, 159:] *= 0.0137
    restarts = (np.arange(170) == 159) & np.array([[True], [False], [False]])
    panel = replace(panel_from(values, restarts), arbitrary=restarts.cumsum(axis=1) > 0)
    together = rolled(MODEL, panel, 155, 162)
    one_by_one = pd.concat([rolled(MODEL, panel.head(weeks), weeks, weeks) for weeks in range(155, 163)])
    pd.testing.assert_frame_equal(together, one_by_one.reset_index(drop=True), check_exact=True)


def test_a_seed_gives_one_result_whatever_the_threads():
    def run(seed):
        model, panel = replace(MODEL, seed=seed), panel_from(noisy_counts(series=9), with_index=True)
        return model.predict(model.train(panel), panel).weekly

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


def test_beats_naive_on_every_real_series_with_honest_bands_in_years_that_it_never_saw():
    panel = real_panel()
    origins = origins_between(panel, date(2021, 1, 3), date(2022, 12, 4))
    both = pd.concat(forecast_from(model, panel, origins).forecasts for model in (MODEL, NaiveForecaster()))
    scores = score(both, panel).query("model_id == 'default' and not is_total")
    means = scores.groupby(["metric", "target"]).value.mean()
    assert means["wis_skill"].min() > 0 and means["wis_skill"].mean() > 0.2
    assert 0.74 < means["coverage_80"].mean() < 0.86


def test_an_index_whose_outcomes_fell_outside_its_bands_gets_wider_ones():
    panel = panel_from(COUNTS, with_index=True)
    erratic = replace(panel.index, values=panel.index.values + 0.3 * (-1) ** np.arange(170))
    usual, widened = (
        MODEL.predict(SHIPPED, each).of("sa") for each in (panel, replace(panel, indices={"sa": erratic}))
    )
    assert widened[:, MEDIAN] == pytest.approx(usual[:, MEDIAN])
    assert (np.ptp(widened[:, LOW_80:HIGH_95], axis=1) > 1.3 * np.ptp(usual[:, LOW_80:HIGH_95], axis=1)).all()


@pytest.mark.parametrize("weeks", [2, 4, 6])
def test_after_a_steady_series_falls_to_a_trickle_the_band_holds_both_levels(weeks):
    values = np.random.default_rng(0).poisson([1000] * 150 + [2] * weeks)
    first = forecast_of(values).of("s0")[0]
    assert first[LOW_95] < 10 and 500 < first[HIGH_95] < 2 * values.max()
