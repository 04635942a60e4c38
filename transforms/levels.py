"""The five danger levels and their bands."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEVELS = ("safe", "mild", "general", "moderate", "high")
LOWER_BOUNDS = (0.0, 0.2, 0.4, 0.75, 0.9)


def level_of(values: ArrayLike) -> NDArray[np.object_]:
    """Each value's level, lower bounds included; None where the value is unknown."""
    # Rounding keeps a sum that should be exactly 0.75 from falling a level by float error.
    rounded = np.round(np.asarray(values, dtype=float), 12)
    names = np.array(LEVELS, dtype=object)[np.digitize(rounded, LOWER_BOUNDS[1:])]
    return np.where(np.isnan(rounded), np.array(None), names)
