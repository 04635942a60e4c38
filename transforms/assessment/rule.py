"""Grades without scores: each reading against stated limits, or the network's own earlier readings."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from transforms.assessment.groups import (
    CAUTION,
    DANGER,
    DANGER_SIDES,
    FALLS,
    READINGS,
    SIGNED,
    WORST,
    Group,
)

MIN_EARLIER = 3
MOST_EARLIER = 365
CAUTION_SPREADS = 2.5  # the danger limit is twice as far out
LEAST_SPREAD = 0.05  # of the median, so that a steady reading's first small change is no crisis
FEW_READINGS = 6  # a spread from n readings is widened by 1 + FEW_READINGS / n
LONGEST_SPELL = 60  # readings for which a danger cannot become the usual
_INSIDE_A_GRADE = 0.001  # a reading on a limit gets the worse grade, whichever way its group's scores run

Floats = NDArray[np.float64]


class Limits(NamedTuple):
    """Where a reading turns its group's grade to the middle one, and to the worst."""

    caution: float
    danger: float


class Usual(NamedTuple):
    """What was usual before each of a column's readings."""

    median: Floats
    spread: Floats  # from the median to the 90th percentile, or to the 10th
    log_spread: Floats  # the same on logarithms, for a fall; else NaN

    def at(self, rows: slice | int) -> "Usual":
        return Usual(*(each[rows] for each in self))


class RuleReadings(NamedTuple):
    """Both [row, reading], and NaN where nothing can be said."""

    dangers: pd.DataFrame  # from 0 to WORST
    usual: pd.DataFrame


def judge_by_rule(rows: pd.DataFrame, limits: Mapping[str, Limits]) -> RuleReadings:
    """Rows are in order of time, and none is judged by a later one."""
    dangers, usual = (pd.DataFrame(np.nan, rows.index, READINGS) for _ in range(2))
    for name in READINGS:
        known = rows[name].dropna().astype(float)
        if len(known):
            values = known.abs() if name in SIGNED else known
            danger, median = _against_earlier(values, DANGER_SIDES[name])
            if stated := limits.get(name):
                danger = CAUTION + (values.to_numpy() - stated.caution) / (stated.danger - stated.caution)
            dangers[name] = pd.Series(danger.clip(0, WORST), known.index)
            usual[name] = pd.Series(median, known.index)
    return RuleReadings(dangers, usual)


def rule_scores(group: Group, dangers: pd.DataFrame) -> pd.Series:
    """A group is as bad as its worst reading."""
    worst = dangers[list(group.readings)].max(axis=1).to_numpy()
    grade = np.floor(worst.clip(max=DANGER))
    inside = worst.clip(grade + _INSIDE_A_GRADE, grade + 1 - _INSIDE_A_GRADE)
    return pd.Series(group.score_of(inside), dangers.index)


def _against_earlier(values: pd.Series, sides: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Each value's danger, and the median that it was set against."""
    earlier = values.shift().rolling(MOST_EARLIER, min_periods=MIN_EARLIER)
    low, median, high = (earlier.quantile(share).to_numpy() for share in (0.1, 0.5, 0.9))
    widening = 1 + FEW_READINGS / np.arange(len(values)).clip(1, MOST_EARLIER)
    is_count = (values % 1 == 0).cummin().shift(fill_value=True).to_numpy()
    least = np.maximum(LEAST_SPREAD * np.abs(median), (high - low) / 2)
    dangers, medians = [], []
    for side in sides:
        if side == FALLS:
            spread = np.maximum(median - low, least) * widening
            with np.errstate(divide="ignore", invalid="ignore"):
                log_spread = np.maximum(np.log(high / low) / 2, np.log(median / low)).clip(LEAST_SPREAD)
            usual = Usual(median.copy(), spread, log_spread * widening)
        else:
            spread = np.maximum(np.maximum(high - median, least) * widening, is_count)
            usual = Usual(median.copy(), spread, np.full(len(values), np.nan))
        dangers.append(_through_spells(values.to_numpy(), usual, side))
        medians.append(usual.median)
    return np.max(dangers, axis=0), np.choose(np.argmax(dangers, axis=0), medians)


def _through_spells(values: Floats, usual: Usual, side: int) -> Floats:
    """While a danger lasts, it is judged by what was usual before it began. `usual.median` follows that."""
    dangers, end = _danger(values, usual, side), 0
    for start in np.flatnonzero(dangers >= DANGER).tolist():
        if start >= end:
            spell = _danger(values[start : start + LONGEST_SPELL], usual.at(start), side)
            end = start + int(np.cumprod(spell >= CAUTION).sum())
            dangers[start:end], usual.median[start:end] = spell[: end - start], usual.median[start]
    return dangers


def _danger(values: Floats, usual: Usual, side: int) -> Floats:
    """A reading that varies widely meets zero within a few spreads, so a fall is also taken as a ratio."""
    with np.errstate(divide="ignore", invalid="ignore"):
        spreads = side * (values - usual.median) / np.maximum(usual.spread, np.finfo(float).eps)
        return np.fmax(spreads, np.log(usual.median / values) / usual.log_spread) / CAUTION_SPREADS
