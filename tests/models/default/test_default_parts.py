from dataclasses import replace
from datetime import date

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file
from scipy.stats import norm

from models.forecasters.default import meta, network
from models.forecasters.default.calendar import EFFECTS, calendar_of
from models.forecasters.default.distribution import KNOTS, MEMORIES, Distribution, errors_of, even_shocks
from models.forecasters.default.features import features_of
from models.forecasters.default.history import history_of
from models.forecasters.default.indices import joint_errors, with_later_counts
from models.forecasters.default.pretraining import pools, stages
from models.forecasters.default.pretraining.simulate import simulated_counts
from models.forecasters.default.track import track_of
from tests.models.simulated_panels import FIRST_MONDAY, ROOT, noisy_counts, panel_from

WEEKS = 150
CALENDAR = calendar_of(FIRST_MONDAY, WEEKS)
PATCH_TUESDAY = list(EFFECTS).index("patch_tuesday")
COUNTS = noisy_counts(weeks=WEEKS)
PARAMS = {name: value.double() for name, value in load_file(network.WEIGHTS_FILE).items()}


def track_from(values):
    return track_of(history_of(panel_from(values)))


def encoded_tasks(params):
    tasks = meta.random_tasks(track_from(COUNTS), 4, np.random.default_rng(0))
    return network.encoded(params, tasks._make(each.double() for each in tasks))


@pytest.mark.parametrize(
    ("monday", "effects"),
    [
        ("2021-03-08", {"patch_tuesday"}),
        ("2025-01-13", {"patch_tuesday", "JP"}),
        ("2020-04-13", {"patch_tuesday", "quarterly_patches", "FR"}),
        ("2018-02-19", {"third_tuesday", "spring_festival", "CN", "US"}),
    ],
)
def test_the_calendar_of_known_weeks(monday, effects):
    (week,) = calendar_of(np.datetime64(monday), 1)
    assert {name for name, value in zip(EFFECTS, week, strict=True) if value} == effects


def test_chinas_make_up_workdays_count_against_its_days_off():
    before, golden_week, after, ordinary = calendar_of(np.datetime64("2019-09-23"), 4, "CN")[:, -1]
    assert before < 0 and golden_week > 3 and after == ordinary == 0  # after: a Monday off, a Saturday worked


def test_the_filters_find_a_rhythm_only_in_the_series_that_has_it():
    beliefs = track_from(COUNTS * np.exp(np.outer([0.6, 0], CALENDAR[:, PATCH_TUESDAY]))).beliefs
    sizes = (beliefs.effects[-1, :2, :, PATCH_TUESDAY] * beliefs.strength_shares[-1, :2]).sum(axis=1)
    assert sizes == pytest.approx([0.6, 0], abs=0.12)


@settings(max_examples=20, deadline=None)
@given(st.integers(0, 10**6), st.integers(20, WEEKS - 1))
def test_features_are_finite_and_blind_to_later_weeks(seed, origin):
    rng = np.random.default_rng(seed)
    values = np.array([simulated_counts(CALENDAR, rng) for _ in range(2)])
    values[:, 1:][rng.random((2, WEEKS - 1)) < 0.05] = np.nan
    at = np.array([0, 1]), np.full(2, origin - 1)
    whole, past = (features_of(track_from(each), *at) for each in (values, values[:, :origin]))
    for name in set(whole._fields) - {"outcome", "smoothed"}:
        assert np.isfinite(getattr(whole, name)).all()
        np.testing.assert_array_equal(getattr(whole, name), getattr(past, name), name)


def test_adapting_moves_each_series_towards_its_own_outcomes():
    track, at = track_from(COUNTS), (np.array([0, 1]), np.full(2, WEEKS - 1))
    # Only the outcomes that the network is shown move: the filters' forecasts stay as they were.
    biased = track._replace(history=track.history._replace(logs=track.history.logs + np.float32([0.3, -0.3])))
    moved = meta.adapted(PARAMS, biased, *at).knots - meta.adapted(PARAMS, biased, *at, adapts=False).knots
    up, down = moved.mean(dim=(1, 2))
    assert up > 0.002 and down < -0.002


def test_the_meta_gradient_matches_finite_differences_and_reaches_every_weight():
    params = {name: value.clone().requires_grad_() for name, value in PARAMS.items()}

    def loss(at):
        return meta.query_loss(at, encoded_tasks(at))

    loss(params).backward()
    assert all(value.grad.abs().sum() > 0 for name, value in params.items() if not name.startswith("memory"))
    for name in ("gru.weight_hh_l0_reverse", *network.ADAPTING, meta.STEP_SIZES + "own.weight", meta.RECENCY):
        nudge = 1e-6 * params[name].grad.sign()
        rise = loss(params | {name: params[name] + nudge}) - loss(params | {name: params[name] - nudge})
        assert rise.item() == pytest.approx(2 * (params[name].grad * nudge).sum().item(), rel=1e-3)


def test_pretraining_makes_weights_like_those_that_ship_and_sees_no_later_week(monkeypatch):
    monkeypatch.setattr(stages, "ORIGINS_PER_HISTORY", 500)
    real = pools.real_panel([ROOT / "examples" / "weekly_series.csv"], date(2020, 12, 31))
    assert real.sundays[-1] == np.datetime64("2020-12-27")
    rebuilt = stages.pretrained(real, steps=(4, 4, 1), histories=1)
    assert {name: value.shape for name, value in rebuilt.items()} == {
        name: value.shape for name, value in PARAMS.items()
    }
    assert all(value.isfinite().all() for value in rebuilt.values())


def test_a_chain_is_spliced_without_a_step_and_counts_return_to_their_own_scale():
    values, restarts = np.array([[5e5] * 6 + [0.5] * 3 + [7e5] * 2]), np.isin(np.arange(11), [6, 9])[None]
    history = history_of(replace(panel_from(values, restarts), arbitrary=values < 1))
    assert np.expm1(history.logs[:, 0]) == pytest.approx([5e5] * 9 + [7e5] * 2, rel=1e-5)
    assert np.expm1(history.logs[:, 0]) / history.units[:, 0] == pytest.approx(values[0], rel=1e-5)


@pytest.mark.parametrize(("memory", "correlation"), [(0, 0), (1, 0.6), (2, 0.96), (3, 1)])
def test_paths_keep_their_margins_and_remember_as_they_are_told(memory, correlation):
    knots = torch.tensor(5 + norm.ppf(KNOTS)).float().expand(13, -1)
    memories = torch.eye(len(MEMORIES))[memory].expand(13, -1)
    coming = Distribution(knots, torch.tensor([0.3] + [0.0] * 12), memories, torch.tensor([50.0]))
    first, *_, before_last, last = coming.paths(errors_of(even_shocks(2048, 0))).numpy()
    assert (first == 0).mean() == pytest.approx(0.3, abs=0.01)
    assert np.quantile(first[first > 0], KNOTS[2:-2]) == pytest.approx(knots[0, 2:-2].numpy(), abs=0.05)
    assert np.corrcoef(before_last, last)[0, 1] == pytest.approx(correlation, abs=0.03)


def test_members_move_together_as_their_past_errors_did():
    surprises = np.random.default_rng(0).normal(size=(1000, 3))
    surprises[:, 1] = surprises[:, 0]
    errors = joint_errors(surprises, 2000, 1, 0)[:, 0, 0].numpy()
    assert errors.std(axis=1) == pytest.approx(1, abs=0.06)
    assert np.corrcoef(errors)[0, 1] > 0.9 and abs(np.corrcoef(errors)[0, 2]) < 0.15


@pytest.mark.parametrize(
    ("later", "expected"), [([], [2, 2, 2]), ([np.nan, 7], [1, 7, 2]), ([5, 6, 7, 8], [5, 6, 7])]
)
def test_paths_pass_through_the_counts_that_are_in(later, expected):
    assert (
        with_later_counts(np.ones((3, 1)), np.full((3, 1), 2.0), np.array(later))[:, 0].tolist() == expected
    )
