"""Elman's next level after each assessed reading, and its record beside its baselines."""

import pandas as pd

from models.assessment.next_level import next_level_chances
from transforms.assessment.accuracy import confusion, likeliest, simple_guesses
from transforms.assessment.matrix import DECIMALS
from transforms.vocabulary import LEVELS, LOWER_BOUNDS

CHANCES = [f"chance_{level}" for level in LEVELS]


def next_levels(graded: pd.DataFrame, device: str = "cpu") -> tuple[pd.DataFrame, pd.DataFrame]:
    """`next_level` and the chances for rows in order of time, and the confusion matrices.

    A row without a value is stepped over.
    """
    known = graded.dropna(subset="value")
    chances, plain = (
        next_level_chances(known["value"].to_numpy(), LOWER_BOUNDS, double_feedback=double, device=device)
        for double in (True, False)
    )
    guesses = {"elman": likeliest(chances, known.index), "plain elman": likeliest(plain, known.index)}
    record = confusion("next_level", known["level"].shift(-1), guesses | simple_guesses(known["level"]))
    outlook = pd.DataFrame(chances.round(DECIMALS + 2), known.index, CHANCES)
    outlook.insert(0, "next_level", guesses["elman"])
    return outlook.reindex(graded.index), record
