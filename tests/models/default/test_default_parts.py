import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file

from models.forecasters.default import meta, network
from models.forecasters.default.calendar import EFFECTS, calendar_of
from models.forecasters.default.features import features_of
from models.forecasters.default.filters import CALENDAR, run_filters
from models.forecasters.default.history import history_of
from models.forecasters.default.paths import joint_paths
from models.forecasters.default.pretrain import WEIGHTS_FILE, pretrained
from models.forecasters.default.simulate import simulated_counts
from models.forecasters.interface import QUANTILES
from tests.models.simulated_panels import FIRST_MONDAY, noisy_counts

WEEKS = 150
CALENDAR_WEEKS = calendar_of(FIRST_MONDAY, WEEKS + 4)
PATCH_WEEK = CALENDAR_WEEKS[:WEEKS, list(EFFECTS).index("patch_tuesday")]
LOGS = np.log1p(noisy_counts(weeks=WEEKS))


@pytest.mark.parametrize(
    ("monday", "effects"),
    [
        ("2021-03-08", {"patch_tuesday"}),
        ("2025-01-20", {"third_tuesday", "quarterly_patches", "US", "spring_festival"}),
        ("2020-04-13", {"patch_tuesday", "quarterly_patches", "FR"}),
        ("2018-02-19", {"third_tuesday", "spring_festival", "CN", "US"}),
    ],
)
def test_the_calendar_of_known_weeks(monday, effects):
    (week,) = calendar_of(np.datetime64(monday), 1)
    assert {name for name, value in zip(EFFECTS, week, strict=True) if value} == effects


def test_the_filters_find_a_rhythm_only_in_the_series_that_has_it():
    bank = run_filters(LOGS + np.outer([0.6, 0], PATCH_WEEK), CALENDAR_WEEKS)
    sizes = bank.mean(bank.states[..., CALENDAR])[:, -1, list(EFFECTS).index("patch_tuesday")]
    assert sizes == pytest.approx([0.6, 0], abs=0.12)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(20, WEEKS - 1))
def test_features_are_finite_and_blind_to_later_weeks(seed, origin):
    """Training examples come from one pass over the years, so the pass itself must not look ahead."""
    logs = np.log1p([simulated_counts(CALENDAR_WEEKS[:WEEKS], np.random.default_rng(seed))])
    logs[:, 0] = 1
    whole, past = (
        features_of(logs, CALENDAR_WEEKS),
        features_of(logs[:, :origin], CALENDAR_WEEKS[: origin + 4], 3),
    )
    for later, then in zip(whole[:-1], past[:-1], strict=True):
        assert np.isfinite(later).all()
        np.testing.assert_allclose(later[:, origin - 3 : origin], then, atol=1e-4)


def test_a_support_set_holds_no_outcome_from_after_its_origin():
    params = load_file(WEIGHTS_FILE)
    with_future = meta.as_tensors(features_of(LOGS, CALENDAR_WEEKS), LOGS)
    with_future = with_future._make(each[:, :140] for each in with_future)
    without = meta.as_tensors(features_of(LOGS[:, :140], CALENDAR_WEEKS[:144]), LOGS[:, :140])
    torch.testing.assert_close(*(meta.adapted_quantiles(params, each) for each in (with_future, without)))


def test_adapting_moves_each_series_towards_its_own_outcomes():
    params, features = load_file(WEIGHTS_FILE), meta.as_tensors(features_of(LOGS, CALENDAR_WEEKS), LOGS)
    biased = features._replace(outcome=features.outcome + torch.tensor([1.0, -1.0])[:, None, None])
    moved = meta.adapted_quantiles(params, biased) - meta.adapted_quantiles(params, biased, adapts=False)
    up, down = moved.mean(dim=(1, 2, 3))
    assert up > 0.05 and down < -0.05


def test_the_meta_gradient_matches_finite_differences_and_reaches_every_weight():
    params = {name: value.double().requires_grad_() for name, value in load_file(WEIGHTS_FILE).items()}
    features = meta.as_tensors(features_of(LOGS, CALENDAR_WEEKS), LOGS)
    features = features._make(each.double() for each in features)

    def loss(at):
        return meta.meta_loss(at, features, torch.Generator().manual_seed(0))

    loss(params).backward()
    assert all(value.grad.abs().sum() > 0 for value in params.values())
    for name in ("gru.weight_hh_l0_reverse", *network.ADAPTING, meta.STEP_SIZES + "own.weight"):
        nudge = 1e-6 * params[name].grad.sign()
        rise = loss(params | {name: params[name] + nudge}) - loss(params | {name: params[name] - nudge})
        assert rise.item() == pytest.approx(2 * (params[name].grad * nudge).sum().item(), rel=1e-4)


def test_pretraining_makes_weights_like_those_that_ship():
    rebuilt = pretrained(rounds=1, calendars=1, plain_steps=2, meta_steps=1)
    assert {name: value.shape for name, value in rebuilt.items()} == {
        name: value.shape for name, value in load_file(WEIGHTS_FILE).items()
    }
    assert all(value.isfinite().all() for value in rebuilt.values())


def test_a_restart_is_spliced_without_a_step():
    values, restarts = np.array([[5e5] * 6 + [0.5] * 3]), np.arange(9)[None] == 6
    history = history_of(values, restarts)
    assert np.ptp(history.logs) == pytest.approx(0, abs=1e-9)
    assert np.expm1(history.logs[0, -1]) / history.units[0] == pytest.approx(0.5)


def test_paths_keep_their_margins_and_move_together_as_past_errors_did():
    rng = np.random.default_rng(0)
    quantiles = np.sort(rng.normal(size=(3, 4, 7)))
    errors = rng.normal(size=(3, 1000, 4))
    errors[1] = errors[0]
    paths = joint_paths(quantiles, errors, rng)
    below = (paths[..., None] <= quantiles).mean(axis=0)
    assert below == pytest.approx(np.broadcast_to(QUANTILES, below.shape), abs=0.025)
    together = np.corrcoef(paths[..., 0].argsort(axis=0).argsort(axis=0).T)
    assert together[0, 1] > 0.9 and abs(together[0, 2]) < 0.15
