"""Which scored rows a group's BPNN learns from, and whether it has earned the group from the rule."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from transforms.assessment.accuracy import confusion
from transforms.assessment.groups import READINGS, SCORES, Group
from transforms.assessment.matrix import grade

MIN_SCORED_ROWS = 20
BEATS_A_CONSTANT = 0.9  # of its error


class Trial(NamedTuple):
    """A BPNN beside the rule, on the latest scored rows, which it had not learnt from."""

    rows: int
    bpnn_accuracy: float
    rule_accuracy: float
    beats_rule: bool
    beats_constant: bool

    @property
    def is_won(self) -> bool:
        return self.beats_rule and self.beats_constant


def examples_of(group: Group, scored: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Readings and scores without a gap, in the columns that most of the group's scored rows fill."""
    rows = scored.dropna(subset=group.name)
    columns = [name for name in group.readings if rows[name].notna().mean() > 0.5]
    whole = rows.dropna(subset=columns) if columns else rows[:0]
    return whole[columns], whole[group.name]


def trial_of(group: Group, scores: pd.Series, bpnn: pd.Series, rule: pd.Series) -> Trial:
    """`bpnn` has guesses for the last of the `scores`.

    It must be nearer than the rule, and grade as many rightly. A network that only repeats the typical score
    may manage that, and would never report a danger, so it must beat that constant too.
    """
    actual, typical = scores[bpnn.index], scores.drop(bpnn.index).median()
    guesses = pd.DataFrame({"bpnn": bpnn, "rule": rule[bpnn.index], "constant": typical})
    errors = guesses.sub(actual, axis=0).abs().mean()
    right = guesses.apply(lambda guess: (group.grade_numbers(guess) == group.grade_numbers(actual)).mean())
    return Trial(
        len(actual),
        right["bpnn"],
        right["rule"],
        beats_rule=bool(errors["bpnn"] < errors["rule"] and right["bpnn"] >= right["rule"]),
        beats_constant=bool(errors["bpnn"] < BEATS_A_CONSTANT * errors["constant"]),
    )


def grade_confusion(scored: pd.DataFrame, guesses: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Of each model's scores, [held-out row, group]: by group, and by level where a row has them all."""
    tested = guesses["bpnn"]
    actual = grade(scored.loc[tested.index, tested.columns])
    actual["level"] = actual["level"].where(tested.notna().all(axis=1))
    graded = {model: grade(scores.reindex_like(tested)) for model, scores in guesses.items()}
    columns = {name: f"{name}_grade" for name in tested} | {"level": "level"}
    return pd.concat(
        confusion(target, actual[column], {model: own[column] for model, own in graded.items()})
        for target, column in columns.items()
    )


def constant_columns(scored: pd.DataFrame) -> list[str]:
    return [name for name in READINGS + SCORES if scored[name].nunique() == 1]
