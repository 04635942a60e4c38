from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from transforms.assessment.accuracy import accuracy_of, confusion, running_record, simple_guesses
from transforms.assessment.groups import SCORES
from transforms.assessment.matrix import grade, on_users_steps
from transforms.index.situation import level_of
from transforms.vocabulary import LEVELS

WORSE = np.array([-1, 1, 1, -1])
SCORE = {"L": 0.1, "M": 0.5, "H": 0.9}
# Table 4 spelt out: stability, threat, vulnerability, disaster tolerance.
LISTED = {
    "safe": "HLLH",
    "mild": "HMLH HMLM HMMH HMMM",
    "general": "MHHM MHMM MMHM MMMM",
    "moderate": "LHMM LHML LHHM",
    "high": "LHHL",  # also listed as moderate, and a tie goes to the more dangerous
}


def graded(rows):
    return grade(pd.DataFrame(rows, columns=SCORES))


@pytest.mark.parametrize("level", LISTED)
def test_listed_combinations_get_their_level(level):
    assert set(graded([[SCORE[each] for each in grades] for grades in LISTED[level].split()]).level) == {
        level
    }


def test_all_81_combinations_have_a_level_and_a_worse_grade_is_never_safer():
    levels = (
        graded(list(product(SCORE.values(), repeat=4))).level.map(LEVELS.index).to_numpy().reshape([3] * 4)
    )
    for axis, direction in enumerate(WORSE):
        assert (direction * np.diff(levels, axis=axis) >= 0).all()


SCORES_AND_EDGES = st.floats(0, 1) | st.sampled_from(
    [np.nan, 0, 0.2999, 0.3, 0.3999, 0.4, 0.6, 0.6999, 0.7, 0.8, 1]
)


@given(st.lists(SCORES_AND_EDGES, min_size=4, max_size=4), st.integers(0, 3))
def test_the_value_is_monotone_and_inside_its_band(scores, group):
    rows = np.tile(np.array(scores, dtype=float), (101, 1))
    rows[:, group] = np.linspace(0, 1, 101)[:: WORSE[group]]
    found = graded(rows)
    assert found.value.is_monotonic_increasing
    assert level_of(found.value).tolist() == found.level.tolist()


def test_the_extremes_span_the_scale_and_splits_belong_to_the_grade_above():
    assert graded([[1, 0, 0, 1], [0, 1, 1, 0]]).value.tolist() == [0, 1]
    grades = graded([[0.3, 0.4, 0.3, 0.4], [0.7, 0.7, 0.6, 0.8]]).filter(like="_grade")
    assert grades.to_numpy().tolist() == [["medium"] * 4, ["high"] * 4]


def test_an_unknown_group_is_not_taken_for_safe():
    rows = graded([[np.nan, 0.9, 0.9, 0.1], [np.nan, 0, 0, 1], [np.nan] * 4])
    assert rows.level.fillna("").tolist() == ["high", "mild", ""]
    assert rows.stability_grade.isna().all()


def test_an_alarm_outranks_three_good_groups():
    scores = pd.DataFrame([[1, 0.9, 0, 1]] * 2, columns=SCORES)
    assert grade(scores, pd.Series([False, True])).level.tolist() == ["mild", "moderate"]


def test_scores_follow_a_user_who_scores_in_tenths():
    assert on_users_steps(np.array([0.27]), pd.Series([0.1, 0.3, 0.7])) == [0.3]
    assert on_users_steps(np.array([0.27]), pd.Series([0.1, 0.33, 0.7])) == [0.27]


def test_baselines_use_the_past_and_share_their_cases():
    levels = pd.Series(["safe", "safe", "high", "high", "high"])
    guesses = simple_guesses(levels) | {"late": pd.Series([None, "high", "high", "high", "high"])}
    assert guesses["majority level"].tolist() == ["safe", "safe", "safe", "high", "high"]
    accuracy = accuracy_of(confusion("next", levels.shift(-1), guesses))
    assert accuracy.accuracy.tolist() == pytest.approx([2 / 3, 1 / 3, 1])
    assert set(accuracy.cases) == {3}


def test_the_running_record_counts_only_guesses_whose_outcome_has_come():
    levels, guesses = pd.Series(["safe", "safe", "high", "high"]), pd.Series([None, "high", "safe", "safe"])
    assert running_record(levels, guesses).fillna(-1).to_numpy().tolist() == [
        [0, -1, -1, -1], [0, -1, -1, -1], [1, 1, 0, 0], [2, 0.5, 0.5, 0],
    ]  # fmt: skip
