"""How often guesses of a grade or a level were right, and the simple guesses that they must beat."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from transforms.vocabulary import LEVELS

CONFUSION_COLUMNS = ["target", "model", "actual", "predicted", "cases"]
RECORD = ["next_level_tested", "next_level_accuracy", "same_as_last_accuracy", "majority_accuracy"]


def confusion(target: str, actual: pd.Series, guesses: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Each model's confusion matrix as rows, on the cases that all of them guessed."""
    cases = pd.DataFrame({"actual": actual, **guesses}).dropna()
    pairs = cases.melt("actual", var_name="model", value_name="predicted").assign(target=target)
    return pairs.groupby(CONFUSION_COLUMNS[:-1], sort=False).size().rename("cases").reset_index()


def accuracy_of(confusions: pd.DataFrame) -> pd.DataFrame:
    """`accuracy` and `cases`, by target and model."""
    right = confusions["cases"].where(confusions["actual"] == confusions["predicted"], 0)
    sums = confusions.assign(right=right).groupby(["target", "model"], sort=False)[["right", "cases"]].sum()
    return pd.DataFrame({"accuracy": sums["right"] / sums["cases"], "cases": sums["cases"]})


def likeliest(chances: NDArray[np.float64], index: pd.Index) -> pd.Series:
    """The level with the most of [row, level], the more dangerous in a tie; unknown where a row is."""
    names = np.array(LEVELS[::-1], dtype=object)[chances[:, ::-1].argmax(axis=1)]
    return pd.Series(names, index, dtype=str).mask(np.isnan(chances[:, 0]))


def simple_guesses(levels: pd.Series) -> dict[str, pd.Series]:
    """Two guesses at the level after each one, from the levels up to it."""
    so_far = np.transpose([(levels == level).cumsum() for level in LEVELS]).astype(float)
    return {"same as last time": levels, "majority level": likeliest(so_far, levels.index)}


def running_record(levels: pd.Series, next_levels: pd.Series) -> pd.DataFrame:
    """At each level, how the guesses made before it have done, beside the simple ones on the same cases."""
    guesses = pd.concat([next_levels, *simple_guesses(levels).values()], axis=1, keys=RECORD[1:]).shift()
    tested = next_levels.shift().notna()
    right = guesses.eq(levels, axis=0).mul(tested, axis=0).cumsum()
    return right.div(tested.cumsum(), axis=0).round(4).assign(**{RECORD[0]: tested.cumsum()})[RECORD]
