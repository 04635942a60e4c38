import numpy as np
import pytest

from benchmarks.bpnn_grades import SCORED_ROWS, accuracies, cases
from models.assessment import bpnn
from transforms.assessment.groups import GROUPS

CASES = cases(np.random.default_rng(7), SCORED_ROWS + 500)


@pytest.mark.parametrize("rule", list(CASES)[::2])
def test_seventy_rows_teach_nine_grades_in_ten(rule):
    assert accuracies(*CASES[rule], GROUPS[0])[0] >= 0.9


def test_it_beats_a_linear_fit_on_the_hardest_rule():
    ours, linear = accuracies(*CASES["the worst of four"], GROUPS[0])
    assert ours > linear + 0.05


def test_back_propagation_matches_finite_differences():
    random = np.random.default_rng(0)
    parameters, inputs = random.normal(size=(1, 19)), random.normal(size=(1, 6, 5))
    above, below = (bpnn._forward(parameters + step * np.eye(19), inputs)[0] for step in (1e-6, -1e-6))
    np.testing.assert_allclose(bpnn._jacobian(parameters, inputs)[1][0], (above - below).T / 2e-6, atol=1e-8)


def test_training_repeats_and_a_constant_reading_has_no_effect():
    readings = np.random.default_rng(0).random((30, 4)) * [1, 1, 1, 0]
    weights = bpnn.train(readings, readings[:, 0])
    np.testing.assert_equal(weights, bpnn.train(readings, readings[:, 0]))
    np.testing.assert_equal(bpnn.predict(weights, readings), bpnn.predict(weights, readings + np.eye(4)[3]))
    assert bpnn.hidden_units(weights) in range(3, 13)


def test_a_reading_far_beyond_the_range_keeps_its_direction():
    readings = np.random.default_rng(0).lognormal(size=(40, 4))
    weights = bpnn.train(readings, (readings[:, 0] / 4).clip(0, 1))
    low, high, unknown = bpnn.predict(weights, np.array([[first, 1, 1, 1] for first in (-1e9, 1e9, np.nan)]))
    assert low < 0.1 and high > 0.9 and np.isnan(unknown)


@pytest.mark.parametrize("score", [0, 0.6, 1])
def test_a_constant_score_is_given_back(score):
    readings = np.random.default_rng(0).random((20, 4))
    assert bpnn.predict(bpnn.train(readings, np.full(20, score)), readings) == pytest.approx(score, abs=0.02)
