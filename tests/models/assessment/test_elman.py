import numpy as np
import pytest
import torch

from models.assessment.next_level import MIN_HISTORY, next_level_chances
from models.forecasters.elman import ElmanForecaster
from models.forecasters.interface import IndexHistory, Panel
from models.nn import elman as network
from transforms.index.peaks import project_index
from transforms.vocabulary import LOWER_BOUNDS

CYCLE = np.resize([0.1, 0.3, 0.55, 0.82, 0.95], 60)


def by_the_equations(w, inputs, double_feedback):
    a, gamma = network.STATE_DECAY, network.OUTPUT_DECAY
    x, xc, y, yc = np.zeros(network.HIDDEN_UNITS), np.zeros(network.HIDDEN_UNITS), 0.0, 0.0
    for u in inputs:
        xc, yc = (a * (xc + x), gamma * (yc + y)) if double_feedback else (x, 0.0)
        x = 1 / (
            1 + np.exp(-(xc @ w["state"] + w["input"][0] * u + w["feedback"][0] * yc + w["hidden_bias"][0]))
        )
        y = (x @ w["output"] + w["output_bias"]).item()
    return y


@pytest.mark.parametrize("double_feedback", [True, False])
def test_the_recurrence_is_the_papers(double_feedback):
    random = np.random.default_rng(0)
    weights = {name: random.normal(size=(2, *shape)) for name, shape in network._SHAPES.items()}
    windows = random.random((2, 3, 7))
    ours = network.recur(
        {k: torch.tensor(v) for k, v in weights.items()}, torch.tensor(windows), double_feedback
    )
    for which, window in np.ndindex(2, 3):
        own = {name: values[which] for name, values in weights.items()}
        assert ours[which, window].item() == pytest.approx(
            by_the_equations(own, windows[which, window], double_feedback)
        )


def test_it_learns_a_cycle_that_same_as_last_time_always_misses():
    state = torch.random.get_rng_state()
    chances = next_level_chances(CYCLE, LOWER_BOUNDS)
    assert np.isnan(chances[: MIN_HISTORY - 1]).all()
    np.testing.assert_allclose(chances[MIN_HISTORY - 1 :].sum(axis=1), 1)
    assert (chances[30:-1].argmax(axis=1) == np.digitize(CYCLE[31:], LOWER_BOUNDS[1:])).mean() > 0.9
    assert torch.equal(state, torch.random.get_rng_state())


@pytest.mark.parametrize("known", [MIN_HISTORY, 33])
def test_later_values_change_no_earlier_chance(known):
    values = np.random.default_rng(0).random(50)
    whole, start = next_level_chances(values, LOWER_BOUNDS), next_level_chances(values[:known], LOWER_BOUNDS)
    np.testing.assert_allclose(whole[:known], start, atol=1e-7)


def test_a_steady_network_is_expected_to_stay_so_but_not_for_certain():
    chances = next_level_chances(np.full(25, 0.3), LOWER_BOUNDS)[-1]
    assert chances[1] > 0.9 and chances.min() > 0


def test_too_little_history_gives_no_chances():
    assert np.isnan(next_level_chances(CYCLE[:3], LOWER_BOUNDS)).all()


def test_as_a_model_it_forecasts_the_index_and_its_levels():
    values = np.resize(CYCLE, 130)
    calm = np.zeros(130, dtype=bool)
    index = IndexHistory(values, calm, np.ones((1, 130)), project=project_index)
    panel = Panel(
        np.datetime64("2020-01-06") + 7 * np.arange(130), ("x",), values[None], calm[None], {"sa": index}
    )
    model = ElmanForecaster()
    forecast = model.predict(model.train(panel.head(model.source_weeks(panel))), panel)
    assert forecast.targets.tolist() == ["sa"]
    assert forecast.chances[0, :4].argmax(axis=1).tolist() == [0, 1, 2, 3]
