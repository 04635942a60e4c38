"""Which of a panel's targets are still worth forecasting, and the levels of the index."""

import numpy as np
from numpy.typing import NDArray

from models.forecasters.interface import Flags, Floats, IndexHistory, Panel

RETIRED_AFTER_REPORTS = 8
LONGEST_SILENCE_WEEKS = 26


def weeks_since_known(values: Floats) -> NDArray[np.int64]:
    """How many of the last weeks are unknown, for each series of [..., week]."""
    return np.isnan(values[..., ::-1]).cumprod(axis=-1).sum(axis=-1)


def is_current(values: Floats, panel: Panel) -> bool:
    """Whether a target is still published. Weeks without any report count less against it."""
    silence = int(weeks_since_known(values))
    reports_missed = (~np.isnan(panel.values[:, len(values) - silence :])).any(axis=0).sum()
    return bool(silence < min(len(values), LONGEST_SILENCE_WEEKS) and reports_missed < RETIRED_AFTER_REPORTS)


def current_index(panel: Panel) -> IndexHistory | None:
    """The panel's index, unless it has none or has had no value for long."""
    return panel.index if panel.index and is_current(panel.index.values, panel) else None


def changes_over(values: Floats, breaks: Flags, weeks: int) -> Floats:
    """Each week's change from `weeks` before, along the last axis; NaN across a break."""
    stretch = breaks.cumsum(axis=-1)
    change = values[..., weeks:] - values[..., :-weeks]
    return np.where(stretch[..., weeks:] == stretch[..., :-weeks], change, np.nan)


def level_numbers(values: Floats, index: IndexHistory) -> NDArray[np.int64]:
    """Each value's position in `index.levels`."""
    return np.digitize(np.round(values, 12), index.level_bounds[1:])


def level_shares(outcomes: Floats, index: IndexHistory) -> Floats:
    """The share of equally likely outcomes, on the first axis, that falls in each level, on the last."""
    return np.eye(len(index.levels))[level_numbers(outcomes, index)].mean(axis=0)
