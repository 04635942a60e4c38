"""How much history the default model needs. Asking does not load torch."""

import numpy as np

from models import TooLittleHistory
from models.forecasters.interface import Flags, Panel

SUPPORT_WEEKS = 104
MIN_WEEKS = 26  # of those, in at least one series
MIN_SERIES_WEEKS = 8


def forecastable(panel: Panel) -> Flags:
    known = (~np.isnan(panel.values[:, -SUPPORT_WEEKS:])).sum(axis=1)
    if known.max(initial=0) < MIN_WEEKS:
        raise TooLittleHistory(
            f"The default model needs a series with {MIN_WEEKS} known weeks among the last "
            f"{SUPPORT_WEEKS}; the fullest has {known.max(initial=0)}."
        )
    return known >= MIN_SERIES_WEEKS
