from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from models import ModelError
from models.forecasters.interface import IndexHistory, Panel
from models.forecasters.paper import PaperForecaster, live_support
from models.forecasters.registry import PAPER_MODELS
from models.forecasters.windows import Series
from models.paper.learner import Learner

WEEKS = np.arange(4 * 52)
WAVE = Series(np.sin(WEEKS * 1.3), WEEKS < 0, WEEKS // 52)
TASKS = WAVE.tasks()


def same(weights, others):
    return all(np.array_equal(weights[name], others[name]) for name in weights)


@pytest.mark.parametrize("name", PAPER_MODELS)
def test_each_model_learns_a_wave_that_the_last_value_cannot_follow(name):
    learner = Learner(name, steps=50 if name == "maml-bigru" else 150, hidden=32)
    _, support, query = TASKS[-1]
    predicted = learner.predictor(learner.fit(TASKS[:2], []).weights, support)(query.inputs)
    assert np.mean((predicted - query.labels) ** 2) < 0.3 * np.var(query.labels)


@pytest.mark.parametrize("name", ["maml-bigru", "lstm"])
def test_the_seed_alone_decides_the_weights_even_in_threads(name):
    def train(seed):
        return Learner(name, seed, steps=4, hidden=8).fit(TASKS[:2], TASKS[2:3]).weights

    global_state = torch.get_rng_state()
    with ThreadPoolExecutor(3) as pool:
        first, again, other = pool.map(train, [0, 0, 1])
    assert same(first, again)
    assert not same(first, other)
    assert torch.equal(global_state, torch.get_rng_state())


def test_early_stopping_keeps_the_best_step_and_ends_soon_after():
    learner, done = Learner("bp", hidden=32), []
    contrary = [
        task._replace(support=task.support._replace(labels=-task.support.labels)) for task in TASKS[2:3]
    ]
    weights = learner.fit(TASKS[:2], contrary, lambda step, steps: done.append(step)).weights
    assert len(done) < done[-1]
    best_step = done[-2] - 100
    assert same(weights, replace(learner, steps=best_step).fit(TASKS[:2], []).weights)


def test_without_validation_it_takes_exactly_the_steps_asked_for():
    fitted = Learner("maml-bigru", steps=33, hidden=2, layers=1).fit(TASKS[:2], [])
    assert (len(fitted.training_losses), fitted.kept_step) == (33, 33)


def test_two_threads_take_the_same_steps_as_one(monkeypatch):
    learner = Learner("maml-bigru", steps=3, hidden=8)
    whole = learner.fit(TASKS[:3], [])
    monkeypatch.setattr("models.paper.learner.WORTH_HALVING", 0)
    halved, again = learner.fit(TASKS[:3], []), learner.fit(TASKS[:3], [])
    assert same(halved.weights, again.weights)
    assert halved.training_losses == pytest.approx(whole.training_losses, rel=1e-5)
    torch.testing.assert_close(halved.weights, whole.weights)


@pytest.mark.parametrize(("weeks", "first"), [(105, 69), (130, 94), (150, 104)])
def test_live_support_is_this_year_filled_from_the_year_before(weeks, first):
    support = live_support(Series(WAVE.values[:weeks], WAVE.breaks[:weeks], WAVE.years[:weeks]))
    assert support.weeks.tolist() == list(range(first, weeks))


@pytest.mark.parametrize("name", ["maml-bigru", "bigru"])
def test_only_maml_adapts_to_weeks_outside_its_window_and_does_so_in_january(name):
    def panel_of(values):
        index = IndexHistory(values, WAVE.breaks, np.ones((1, len(WEEKS))), project=None)
        return Panel(
            np.datetime64("2012-12-31") + 7 * WEEKS, ("a",), values[None], WAVE.breaks[None], {"sa": index}
        ).head(158)

    values = 0.5 + 0.1 * WAVE.values
    model, panel = PaperForecaster(name, steps=2, hidden=8), panel_of(values)
    weights = model.train(panel.head(model.source_weeks(panel)))
    raised = panel_of(values + 0.2 * ((WEEKS > 125) & (WEEKS < 150)))
    before, after = (model.predict(weights, each).of("sa")[0, 3] for each in (panel, raised))
    assert after - before > 1e-4 if name == "maml-bigru" else after == pytest.approx(before)


def test_a_missing_device_or_model_is_named():
    with pytest.raises(ModelError, match="Cannot train on the device 'cuda:99'"):
        Learner("bp", device="cuda:99").fit(TASKS, [])
    with pytest.raises(ModelError, match="no model named 'elman'"):
        Learner("elman")
