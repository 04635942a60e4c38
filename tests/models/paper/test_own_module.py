import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from models import ModelError
from models.forecasters.windows import Series
from models.paper.learner import Learner

ROOT = Path(__file__).parents[3]
WEEKS = np.arange(3 * 52)
TASKS = Series(np.sin(WEEKS * 1.3), WEEKS < 0, WEEKS // 52).tasks()
MODULE = """
from torch import nn

class Mixed(nn.Module):
    def __init__(self, hidden):
        super().__init__()
        self.lstm, self.idle = nn.LSTM(1, hidden, batch_first=True), nn.Linear(2, 2)
        self.attention = nn.TransformerEncoderLayer(hidden, 2, 8, dropout=0.0, batch_first=True)
        self.head = nn.Sequential(nn.BatchNorm1d(hidden, momentum=0.9), nn.Dropout(0.1), nn.LazyLinear(1))
        self.lstm.bias_hh_l0.requires_grad_(False)

    def forward(self, windows):
        return self.head(self.attention(self.lstm(windows[..., None])[0])[:, -1])

class Wide(nn.Linear):
    def __init__(self, window):
        super().__init__(window, 2)

class Fixed(nn.Linear):
    def __init__(self):
        super().__init__(7, 1)
"""


@pytest.fixture(autouse=True)
def own_file(tmp_path, monkeypatch):
    (tmp_path / "thesis.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("thesis", None)


@pytest.mark.parametrize("prefix", ["", "maml-"])
@pytest.mark.parametrize("name", ["thesis:Mixed", "examples.my_models:ConvGru"])
def test_a_users_module_learns_and_its_seed_alone_decides_how(prefix, name):
    learner = Learner(prefix + name, steps=40, hidden=8, dropout=0, outer_rate=0.02, inner_rate=0.001)
    state, (_, support, query) = torch.get_rng_state(), TASKS[2]
    predicted = learner.predictor(learner.fit(TASKS[:1], TASKS[1:2]).weights, support)(query.inputs)
    assert np.mean((predicted - query.labels) ** 2) < 0.3 * np.var(query.labels)
    assert torch.equal(state, torch.get_rng_state())
    first, again, other = (
        Learner(prefix + name, seed, steps=2, hidden=8).fit(TASKS[:1], []) for seed in (0, 0, 1)
    )
    assert first.training_losses == again.training_losses != other.training_losses


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nowhere:Net", "No module named 'nowhere'"),
        ("thesis:Net", "no nn.Module class named 'Net'"),
        ("thesis:Wide", r"it gave \[3, 2\]"),
        ("thesis:Fixed", r"(?s)thesis:Fixed failed with RuntimeError.*\[batch, 5\]"),
    ],
)
def test_a_module_that_cannot_be_used_is_named(name, cause):
    with pytest.raises(ModelError, match=cause):
        Learner(name, steps=1).fit(TASKS, [])


def test_the_docs_show_the_example_as_it_is():
    code = (ROOT / "examples/my_models.py").read_text().split('"""\n\n')[1]
    assert code in (ROOT / "docs/paper.md").read_text()
