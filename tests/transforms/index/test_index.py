import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transforms.index.chains import chain_percentages
from transforms.index.peaks import project_index
from transforms.index.series import weekly_series
from transforms.index.situation import Index, level_of
from transforms.vocabulary import CNCERT_WEIGHTS

NAMES, WEIGHTS = list(CNCERT_WEIGHTS), np.array(list(CNCERT_WEIGHTS.values()))
seeds = st.integers(0, 10_000)


def random_values(seed, weeks=160):
    random = np.random.default_rng(seed)
    drift = random.normal(0, 0.08, (5, weeks)).cumsum(axis=1)
    return np.round(3000 * np.exp(drift + random.normal(0, 0.3, (5, weeks))))


def percentages(values):
    return np.c_[np.full(len(values), np.nan), np.round(100 * (values[:, 1:] / values[:, :-1] - 1), 1)]


def counts_of(values, changes=None, unreported=()):
    weeks = pd.date_range("2013-01-07", periods=values.shape[1], freq="7D")
    counts = pd.DataFrame(
        {
            "week_start": np.tile(weeks, 5),
            "indicator": np.repeat(NAMES, len(weeks)),
            "value": values.ravel(),
            "change_pct": np.nan if changes is None else changes.ravel(),
            "status": "reported",
        }
    )
    return counts[~counts.week_start.isin(weeks[list(unreported)])]


def index_of(counts):
    return Index(weekly_series(counts), CNCERT_WEIGHTS)


def situation_of(*arguments, **options):
    return index_of(counts_of(*arguments, **options)).situation()


def messy(seed):
    """Counts with holes, stretches of percentages, and weeks without a report."""
    random, values = np.random.default_rng(seed), random_values(seed)
    changes = percentages(values)
    for _ in range(6):
        row, start = random.integers(5), random.integers(160)
        values[row, start : start + random.integers(1, 40)] = np.nan
    changes[random.random(changes.shape) < 0.06] = np.nan
    return counts_of(values, changes, unreported=random.integers(1, 159, 3))


@given(seeds)
@settings(max_examples=10)
def test_matches_the_formula_written_plainly(seed):
    values = random_values(seed)
    situation = situation_of(values)
    assert situation.sa[:12].isna().all()
    for week in range(12, 160):
        peaks = values[:, max(0, week - 51) : week + 1].max(axis=1)
        year_peaks = values[:, situation.year == situation.year[week]].max(axis=1)
        assert situation.sa[week] == pytest.approx(WEIGHTS @ (values[:, week] / peaks))
        assert situation.sa_paper[week] == pytest.approx(WEIGHTS @ (values[:, week] / year_peaks))
    assert not situation.is_break.any()


@given(seeds, st.integers(14, 158))
@settings(max_examples=25)
def test_later_weeks_never_change_the_index(seed, weeks):
    counts = messy(seed)
    whole = index_of(counts).situation().drop(columns="sa_paper")
    early = index_of(counts[counts.week_start < whole.week_start[weeks]]).situation().drop(columns="sa_paper")
    pd.testing.assert_frame_equal(early, whole[: len(early)], check_freq=False)


@given(seeds)
@settings(max_examples=15)
def test_parts_sum_to_the_index_and_bounds_hold_it(seed):
    index = index_of(messy(seed))
    known = index.situation().dropna(subset="sa").set_index("week_start")
    sums = index.contributions().groupby("week_start")[["contribution", "weight"]].sum()
    np.testing.assert_allclose(sums.contribution[known.index], known.sa)
    np.testing.assert_allclose(sums.weight, 1)
    assert ((known.sa_low == known.sa) & (known.sa == known.sa_high) & known.sa.between(0, 1)).all()
    assert (index.situation().sa.isna() == index.situation().reason.notna()).all()


@given(seeds)
@settings(max_examples=15)
def test_percentages_alone_give_the_same_index_after_a_year(seed):
    values = random_values(seed, 260)
    from_percentages = situation_of(np.full_like(values, np.nan), percentages(values))
    assert (from_percentages.sa - situation_of(values).sa)[53:].abs().max(skipna=False) < 0.005


def test_a_chain_from_the_last_count_makes_no_break():
    values = random_values(1)
    hidden = np.where(np.arange(160) < 80, values, np.nan)
    chained = situation_of(hidden, percentages(values))
    assert not chained.is_break.any()
    assert (chained.sa - situation_of(values).sa)[12:].abs().max(skipna=False) < 0.005


def test_one_unknown_count_gives_bounds_and_disturbs_no_other_week():
    values = random_values(2)
    values[0, 100] = values[0, 60:150].min()
    whole = situation_of(values)
    values[0, 100] = np.nan
    holed = situation_of(values)
    week = holed.iloc[100]
    assert np.isnan(week.sa) and np.isnan(week.percentile) and week.reason == "member_unknown"
    assert week.sa_low < whole.sa[100] < week.sa_high == pytest.approx(week.sa_low + 0.30)
    assert pd.isna(week.level) == (level_of(week.sa_low) != level_of(week.sa_high))
    pd.testing.assert_series_equal(holed.sa.drop(100), whole.sa.drop(100))


def test_a_refused_count_is_not_made_up_from_its_percentage():
    values = random_values(3)
    counts = counts_of(values, percentages(values))
    counts.loc[100, ["value", "status"]] = np.nan, "refused"
    assert chain_percentages(counts).empty


def test_an_indicator_leaves_at_its_fourth_unknown_report_not_week():
    values = random_values(4)
    values[1, 100:] = np.nan
    situation = situation_of(values, unreported=[101])
    assert situation.sa[100:104].isna().all() and situation.sa[104:].notna().all()
    assert situation.reason[101] == "no_report"
    assert situation.coverage[103:105].tolist() == [1, 0.75]
    assert situation.index[situation.is_break].tolist() == [104]


def test_retiring_a_quiet_indicator_does_not_read_as_a_bad_week():
    values = 1000 + 50 * np.sin(np.arange(160) * np.arange(1, 6)[:, None])
    values[0, 70] = 1e6
    values[0, 100:] = np.nan
    values[1:, 103] = 1000
    situation = situation_of(values)
    assert situation.sa[103] > situation.sa[52:100].drop(70).quantile(0.5) + 0.2
    assert 20 < situation.percentile[103] < 80


def test_a_missing_percentage_ends_the_chain_and_the_next_joins_in_its_13th_week():
    values = random_values(5)
    changes = percentages(values)
    values[3, 80:], changes[3, 100] = np.nan, np.nan
    counts = counts_of(values, changes)
    assert chain_percentages(counts).chain_base.tolist() == ["count"] * 20 + ["arbitrary"] * 59
    situation = index_of(counts).situation()
    assert situation.index[situation.coverage < 1].tolist() == list(range(12)) + list(range(103, 113))
    assert situation.percentile[113:120].isna().all() and situation.percentile[120:].notna().all()


def test_counts_stay_comparable_across_a_brief_arbitrary_chain():
    values = random_values(6)
    changes, whole = percentages(values), situation_of(values)
    values[:, 100:102], changes[:, 100] = np.nan, np.nan
    situation = situation_of(values, changes)
    assert not situation.is_break.any()
    assert (situation.sa[102:] >= whole.sa[102:] - 1e-12).all() and situation.sa[102] < 0.9


def test_too_little_coverage_gives_no_index():
    values = random_values(7)
    values[:3] = np.nan
    situation = situation_of(values)
    assert situation.sa.isna().all() and situation.sa_paper.isna().all()
    assert set(situation.reason) == {"low_coverage"}


def test_reported_zeros_are_zeros():
    assert situation_of(np.zeros((5, 20))).sa[12:].eq(0).all()


def test_levels_include_their_lower_bounds():
    values = [0, 0.1999, 0.2, 0.4, 0.3 + 0.15 + 0.15 + 0.15, 0.9, 1, np.nan]
    assert level_of(values).tolist() == ["safe", "safe", "mild", "general", "moderate", "high", "high", None]


@given(seeds, st.integers(13, 150))
@settings(max_examples=20)
def test_projecting_the_true_future_gives_the_true_index(seed, weeks):
    values = random_values(seed)
    past, future = values[:, :weeks], values[None, :, weeks : weeks + 4]
    projected = project_index(past, np.zeros(past.shape, dtype=bool), WEIGHTS, future)
    np.testing.assert_allclose(projected[0], situation_of(values).sa[weeks : weeks + 4])


def test_a_week_above_all_others_but_a_spike_ranks_high():
    values = random_values(8)
    values[:, 100] = 3 * values.max(axis=1)
    values[:, 101] = 1.1 * np.delete(values, 100, axis=1).max(axis=1)
    assert situation_of(values).percentile[101] == pytest.approx(100 * 50.5 / 52)


@given(seeds)
@settings(max_examples=10)
def test_the_percentile_matches_its_definition(seed):
    values = random_values(seed)
    percentiles = situation_of(values).percentile
    for week in range(19, 160):
        year = values[:, max(0, week - 51) : week + 1]
        weighed = WEIGHTS @ (year / year.max(axis=1, keepdims=True))
        assert percentiles[week] == pytest.approx(100 * ((weighed < weighed[-1]).sum() + 0.5) / len(weighed))


@pytest.mark.parametrize(("lag", "last_week", "breaks"), [(1, 158, []), (12, 147, []), (13, 159, [159])])
def test_an_index_waits_a_quarter_for_a_source_that_lags(lag, last_week, breaks):
    counts = counts_of(random_values(9))
    counts = counts[(counts.indicator != NAMES[0]) | (counts.groupby("indicator").cumcount() < 160 - lag)]
    situation = Index(weekly_series(counts), CNCERT_WEIGHTS, {NAMES[0]: "monthly"}).situation()
    assert situation.index[-1] == last_week and situation.sa.notna().iloc[-1]
    assert situation.index[situation.is_break].tolist() == breaks
