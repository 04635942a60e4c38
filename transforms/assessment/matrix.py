"""From four scores to their grades, a level and one value."""

from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from transforms.assessment.groups import GRADES, GROUPS, SCORES
from transforms.vocabulary import LEVELS, LOWER_BOUNDS

DECIMALS = 4
# The paper's Table 4: each level's grades of stability, threat, vulnerability and disaster tolerance.
TABLE_4 = {
    "safe": ("high", "low", "low", "high"),
    "mild": ("high", "medium", "low/medium", "high/medium"),
    "general": ("medium", "high/medium", "high/medium", "medium"),
    "moderate": ("low", "high", "medium/high", "medium/low"),
    "high": ("low", "high", "high", "low"),
}


def _nearest_level(grades: tuple[int, ...]) -> int:
    """By squared distance on the ordered grades. A tie goes to the more dangerous level."""
    distances = [
        sum(
            min((GRADES.index(listed) - grade) ** 2 for listed in cell.split("/"))
            for cell, grade in zip(TABLE_4[level], grades, strict=True)
        )
        for level in LEVELS
    ]
    return len(LEVELS) - 1 - int(np.argmin(distances[::-1]))


def _danger(positions: NDArray) -> NDArray[np.float64]:
    """Sums [row, group] positions on the scale of grades, from 0 to 3, each turned so that more is worse."""
    return np.where([group.higher_is_safer for group in GROUPS], 3 - positions, positions).sum(axis=1)


_COMBINATIONS = np.array(list(product(range(len(GRADES)), repeat=len(GROUPS))))
_LEVELS = np.array([_nearest_level(tuple(grades)) for grades in _COMBINATIONS])
MATRIX = _LEVELS.reshape([len(GRADES)] * len(GROUPS))
# The least and the most danger that each level's combinations can hold: half a grade either way, four times.
_MIDDLES = [_danger(_COMBINATIONS[level == _LEVELS] + 0.5) for level in range(len(LEVELS))]
_LEAST, _MOST = np.transpose([(middles.min() - 2, middles.max() + 2) for middles in _MIDDLES])


def grade(scores: pd.DataFrame) -> pd.DataFrame:
    """Each score and its grade, then `value` and `level`. What rests on an unknown score is unknown.

    The value is the level's lower bound, plus its band's width times how far the scores' summed danger has
    come through the range that the level can hold. So it never falls as a score worsens.
    """
    scores = scores[SCORES].round(DECIMALS)
    filled, graded = scores.fillna(0), pd.DataFrame(index=scores.index)
    numbers = [group.grade_numbers(filled[group.name]) for group in GROUPS]
    for name, own in zip(SCORES, numbers, strict=True):
        graded[name] = scores[name]
        graded[f"{name}_grade"] = _names(GRADES, own, scores[name].notna())
    positions = [np.interp(filled[group.name], (0, *group.splits, 1), range(4)) for group in GROUPS]
    level, known = MATRIX[tuple(numbers)], scores.notna().all(axis=1)
    share = (_danger(np.transpose(positions)) - _LEAST[level]) / (_MOST - _LEAST)[level]
    bottom, top = np.array(LOWER_BOUNDS), np.r_[np.array(LOWER_BOUNDS[1:]) - 10.0**-DECIMALS, 1]
    value = (bottom[level] + share * (top - bottom)[level]).round(DECIMALS)
    return graded.assign(value=np.where(known, value, np.nan), level=_names(LEVELS, level, known))


def on_users_steps(predicted: NDArray[np.float64], given: pd.Series) -> NDArray[np.float64]:
    """Someone who scores in tenths would call 0.27 a 0.3, which is another grade. So do the same."""
    for steps in (10, 20):
        if np.allclose(given * steps, (given * steps).round()):
            return (predicted * steps).round() / steps
    return predicted.round(DECIMALS)


def _names(names: tuple[str, ...], numbers: NDArray[np.int64], known: pd.Series) -> pd.Series:
    return pd.Series(np.array(names, dtype=object)[numbers], index=known.index, dtype=str).where(known)
