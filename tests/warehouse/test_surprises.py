"""The view, on forecasts made up so that the right answer is known."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

from benchmarks.surprises import false_alarms, next_week_outcomes, simulated_panel, surprises_of
from transforms.vocabulary import BANDS

WEEKS = pd.date_range("2020-01-06", periods=80, freq="7D")
SPREAD = 0.2


def home(changes=None, series=9, follows=0.3, seed=0):
    """Noisy series around 1,000 and forecasts that follow them. `changes` multiplies weeks of the first."""
    logs = np.log(1000) + SPREAD * np.random.default_rng(seed).normal(size=(len(WEEKS), series))
    for week, factor in (changes or {}).items():
        logs[week, 0] = np.log(1000 * factor + 1e-9)
    counts = pd.DataFrame(np.exp(logs).round(), WEEKS.rename("week_start"), [f"s{n}" for n in range(series)])
    middle = np.log1p(counts).ewm(alpha=follows).mean().shift().unstack()
    bands = {name: np.expm1(middle + SPREAD * NormalDist().inv_cdf(q)) for name, q in BANDS.items()}
    rows = pd.DataFrame(bands | {"outcome": counts.unstack()}).dropna().rename_axis(["target", "week_start"])
    return rows.reset_index().assign(model_id="default", horizon=1)


def events(outcomes, first=50):
    """Those of the first series, as the week in which each began and its direction."""
    found = surprises_of(outcomes).query("target == 's0' and is_unusual and week_start >= @WEEKS[@first]")
    return sorted({(WEEKS.get_loc(row.since), row.direction) for row in found.itertuples()})


@pytest.mark.parametrize("follows", [0.1, 0.3, 1])
@pytest.mark.parametrize("lasts", [1, 3, 10, 20])
def test_a_rise_is_one_event_however_long_it_lasts_and_its_end_is_none(follows, lasts):
    changes = dict.fromkeys(range(50, 80), 1) | dict.fromkeys(range(60, 60 + lasts), 5)
    assert events(home(changes, follows=follows)) == [(60, "up")]


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ([9, 1, 1, 1, 9], [(60, "up"), (64, "up")]),
        ([3, 6, 12, 24], [(60, "up")]),
        ([2.6, 300], [(60, "up"), (61, "up")]),
        ([0, 0, 0], [(60, "down")]),
    ],
)
def test_what_counts_as_another_event(factors, expected):
    changes = dict.fromkeys(range(50, 80), 1) | dict(enumerate(factors, 60))
    assert events(home(changes)) == expected


def test_a_slow_rise_is_caught_though_each_week_is_inside_its_band():
    changes = dict.fromkeys(range(50, 60), 1) | {week: 1.12 ** (week - 58) for week in range(60, 80)}
    first = surprises_of(home(changes)).query("target == 's0' and since >= @WEEKS[50]").iloc[-1]
    assert first.weeks_of_evidence > 1 and first.expected < first.outcome < first.high_95


def test_earlier_incidents_do_not_hide_the_next():
    spikes = dict.fromkeys(range(8, 80, 7), 100) | {78: 15}
    assert events(home(spikes, follows=0.01), first=76) == [(78, "up")]


def test_no_week_is_judged_with_hindsight():
    outcomes = home({30: 3, 31: 3, 55: 8})
    early = surprises_of(outcomes[outcomes.week_start <= WEEKS[40]])
    late = surprises_of(outcomes).query("week_start <= @WEEKS[40]").reset_index(drop=True)
    assert early.is_unusual.any()
    pd.testing.assert_frame_equal(early, late)


def test_the_nearest_forecast_of_the_best_model_is_the_one_expected():
    week = home(series=1).tail(1)
    rivals = [("elman", 1, 1), ("naive", 1, 2), ("default", 3, 3), ("default", 2, 4)]
    made = pd.concat(week.assign(model_id=m, horizon=h, median=median) for m, h, median in rivals)
    assert [surprises_of(made.head(n)).expected.item() for n in (1, 2, 3, 4)] == [1, 2, 3, 4]


def test_one_case_after_a_year_of_none_is_no_alarm_but_a_dozen_are():
    quiet = home(series=1).assign(outcome=0, **dict.fromkeys(BANDS, 0))
    for count, expected in {1: [], 12: [(79, "up")]}.items():
        assert events(quiet.assign(outcome=count * (quiet.week_start == WEEKS[-1]))) == expected


@pytest.mark.parametrize("kind", ["independent", "correlated", "heavy-tailed"])
@pytest.mark.parametrize("series", [1, 100])
def test_a_home_raises_about_one_false_alarm_a_quarter(kind, series):
    panel = simulated_panel(kind, series, weeks=340, seed=0)
    record = next_week_outcomes("naive", None, panel, *panel.sundays[[52, -2]].tolist())
    assert 0.5 < false_alarms(record) < 1.6
