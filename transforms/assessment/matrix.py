"""From four scores to their grades, a level and one value."""

from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from transforms.assessment.groups import DANGER, GRADES, GROUPS, SCORES, Group
from transforms.vocabulary import LEVELS, LOWER_BOUNDS

DECIMALS = 4
ALARMED_LEVEL = LEVELS.index("moderate")
# The paper's Table 4: each level's grades of stability, threat, vulnerability and disaster tolerance.
TABLE_4 = {
    "safe": ("high", "low", "low", "high"),
    "mild": ("high", "medium", "low/medium", "high/medium"),
    "general": ("medium", "high/medium", "high/medium", "medium"),
    "moderate": ("low", "high", "medium/high", "medium/low"),
    "high": ("low", "high", "high", "low"),
}


def _nearest_level(dangers: tuple[int, ...]) -> int:
    """By squared distance on the ordered grades. A tie goes to the more dangerous level."""
    grades = [
        DANGER - each if group.higher_is_safer else each for group, each in zip(GROUPS, dangers, strict=True)
    ]
    distances = [
        sum(
            min((GRADES.index(listed) - grade) ** 2 for listed in cell.split("/"))
            for cell, grade in zip(TABLE_4[level], grades, strict=True)
        )
        for level in LEVELS
    ]
    return len(LEVELS) - 1 - int(np.argmin(distances[::-1]))


_COMBINATIONS = np.array(list(product(range(len(GRADES)), repeat=len(GROUPS))))  # of `Group.danger_grades`
_LEVELS = np.array([_nearest_level(tuple(dangers)) for dangers in _COMBINATIONS])
_MATRIX = _LEVELS.reshape([len(GRADES)] * len(GROUPS))
# The least and the most summed danger that each level's combinations can hold.
_SUMS = [_COMBINATIONS[level == _LEVELS].sum(axis=1) for level in range(len(LEVELS))]
_LEAST, _MOST = np.transpose([(sums.min(), sums.max() + len(GROUPS)) for sums in _SUMS])


def grade(scores: pd.DataFrame, alarmed: pd.Series | bool = False) -> pd.DataFrame:
    """Each score and its grade, then `value` and `level`, which are unknown only if every score is.

    An unknown group counts as the worst of the known ones, and the level is then not `safe`. In an `alarmed`
    row it is at least ALARMED_LEVEL: by Table 4 alone, one group at its worst leaves a network `mild`.

    The value is the level's lower bound, plus its band's width times how far the scores' summed danger has
    come through the range that the level can hold. So it never falls as a score worsens.
    """
    scores = scores.reindex(columns=SCORES).astype(float).round(DECIMALS)
    known, graded = scores.notna().to_numpy(), pd.DataFrame(index=scores.index)
    for group in GROUPS:
        own = scores[group.name]
        graded[group.name] = own
        graded[f"{group.name}_grade"] = _names(GRADES, group.grade_numbers(own), own.notna())
    grades, dangers = (
        _unknown_as_worst(np.transpose([of(group, scores[group.name]) for group in GROUPS]), known)
        for of in (Group.danger_grades, Group.danger_of)
    )
    least = np.select([np.broadcast_to(alarmed, len(scores)), ~known.all(axis=1)], [ALARMED_LEVEL, 1])
    level = np.maximum(_MATRIX[tuple(grades.T)], least)
    share = ((dangers.sum(axis=1) - _LEAST[level]) / (_MOST - _LEAST)[level]).clip(0, 1)
    bottom, top = np.array(LOWER_BOUNDS), np.r_[np.array(LOWER_BOUNDS[1:]) - 10.0**-DECIMALS, 1]
    value = (bottom[level] + share * (top - bottom)[level]).round(DECIMALS)
    has_level = scores.notna().any(axis=1)
    return graded.assign(value=np.where(has_level, value, np.nan), level=_names(LEVELS, level, has_level))


def _unknown_as_worst(dangers: NDArray, known: NDArray[np.bool_]) -> NDArray:
    return np.where(known, dangers, np.where(known, dangers, 0).max(axis=1, keepdims=True))


def on_users_steps(predicted: NDArray[np.float64], given: pd.Series) -> NDArray[np.float64]:
    """Someone who scores in tenths would call 0.27 a 0.3, which is another grade. So do the same."""
    for steps in (10, 20):
        if np.allclose(given * steps, (given * steps).round()):
            return (predicted * steps).round() / steps
    return predicted.round(DECIMALS)


def _names(names: tuple[str, ...], numbers: NDArray[np.int64], known: pd.Series) -> pd.Series:
    return pd.Series(np.array(names, dtype=object)[numbers], index=known.index, dtype=str).where(known)
