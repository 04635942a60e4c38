"""How much history the default model needs. Asking does not load torch."""

import numpy as np

from models import TooLittleHistory
from models.forecasters.interface import Flags, Panel

RECENT_WEEKS = 104
MIN_WEEKS = 26  # of those, in at least one series
MIN_SERIES_WEEKS = 8  # and in each other


def forecastable(panel: Panel) -> Flags:
    """The series with weeks enough to be forecast from the panel's last."""
    known = (~np.isnan(panel.values[:, -RECENT_WEEKS:])).sum(axis=1)
    if known.max(initial=0) < MIN_WEEKS:
        raise TooLittleHistory(
            f"The default model needs a series with {MIN_WEEKS} known weeks among the last "
            f"{RECENT_WEEKS}; the fullest has {known.max(initial=0)}."
        )
    return known >= MIN_SERIES_WEEKS
