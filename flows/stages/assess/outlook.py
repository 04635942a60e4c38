"""Elman's next level after each assessed reading, and its record beside its baselines."""

import pandas as pd

from models.assessment.next_level import next_level_chances
from models.nn.devices import one_thread
from transforms.assessment.accuracy import confusion, likeliest, running_record, simple_guesses
from transforms.assessment.matrix import DECIMALS
from transforms.assessment.output import CHANCES
from transforms.vocabulary import LOWER_BOUNDS


@one_thread()
def next_levels(graded: pd.DataFrame, device: str = "cpu") -> tuple[pd.DataFrame, pd.DataFrame]:
    """`next_level`, its chances and its record so far, for rows in order of time, and the confusion matrices.

    A row without a value is stepped over. While a group is unknown, the chance of `safe` goes to `mild`.
    """
    known = graded.dropna(subset="value")
    chances, plain = (
        next_level_chances(known["value"].to_numpy(), LOWER_BOUNDS, double_feedback=double, device=device)
        for double in (True, False)
    )
    never_safe = known["unknown_groups"].notna().to_numpy()
    for each in (chances, plain):
        each[never_safe, 1] += each[never_safe, 0]
        each[never_safe, 0] *= 0
    guesses = {"elman": likeliest(chances, known.index), "plain elman": likeliest(plain, known.index)}
    record = confusion("next_level", known["level"].shift(-1), guesses | simple_guesses(known["level"]))
    outlook = pd.DataFrame(chances.round(DECIMALS + 2), known.index, CHANCES)
    outlook.insert(0, "next_level", guesses["elman"])
    outlook = outlook.join(running_record(known["level"], guesses["elman"]))
    return outlook.reindex(graded.index), record
