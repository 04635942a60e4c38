"""The chances of each level after every value of a sequence, each from the values up to it alone."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models.forecasters.interface import Floats
from models.nn import elman as network

FIRST_TRAINING = 12  # values
MIN_ERRORS = 8
MIN_HISTORY = FIRST_TRAINING + MIN_ERRORS
TRAINING_RUNS = 400  # the latest
# Learnt beside the history, so that at a value it has never seen the network expects more of the same.
STEADY_RUNS = np.linspace(0, 1, 9)[:, None].repeat(network.WINDOW + 1, axis=1)
RECENT_ERRORS = 200
NEAR = 0.1
FAR_WEIGHT = 0.02
_BLOCK = 1000  # rows whose outcomes are held in memory at once


def next_level_chances(
    values: Floats, lower_bounds: Sequence[float], *, double_feedback: bool = True, device: str = "cpu"
) -> Floats:
    """[value, level]; NaN until there is history enough.

    The outcomes after a value are its prediction plus each of the latest errors, all made on unseen values.
    The errors of predictions near this one count most, as calm and troubled times stray differently.
    """
    chances = np.full((len(values), len(lower_bounds)), np.nan)
    if len(values) < MIN_HISTORY:
        return chances
    predictions = _next_values(values, double_feedback, device)
    earlier, errors = (
        sliding_window_view(np.r_[np.full(RECENT_ERRORS, np.nan), each], RECENT_ERRORS)
        for each in (predictions[:-1], values[1:] - predictions[:-1])
    )
    for start in range(MIN_HISTORY - 1, len(values), _BLOCK):
        rows = slice(start, start + _BLOCK)
        outcomes, distances = predictions[rows, None] + errors[rows], predictions[rows, None] - earlier[rows]
        weights = np.nan_to_num(np.exp(-0.5 * (distances / NEAR) ** 2) + FAR_WEIGHT)
        at_least = [np.vecdot(weights, outcomes >= bound) for bound in (-np.inf, *lower_bounds[1:], np.inf)]
        # One more outcome, shared among the levels, keeps an unseen level from being called impossible.
        counts = 1 / len(lower_bounds) - np.diff(at_least, axis=0).T
        chances[rows] = counts / counts.sum(axis=1, keepdims=True)
    return chances


def _next_values(values: Floats, double_feedback: bool, device: str) -> Floats:
    lengths = _training_lengths(len(values))
    runs = sliding_window_view(values, network.WINDOW + 1)
    sets = [np.r_[STEADY_RUNS, runs[: length - network.WINDOW][-TRAINING_RUNS:]] for length in lengths]
    weights = network.train(sets, range(len(sets)), double_feedback=double_feedback, device=device)
    predictions = np.full(len(values), np.nan)
    for number, (first, end) in enumerate(pairwise([*lengths, len(values) + 1])):
        windows = sliding_window_view(values[first - network.WINDOW : end - 1], network.WINDOW)
        own = {name: array[number : number + 1] for name, array in weights.items()}
        predictions[first - 1 : end - 1] = network.predict(own, windows, double_feedback)
    return predictions


def _training_lengths(total: int) -> list[int]:
    """A new network is trained when history has grown by a quarter and, once it is long, when it doubles."""
    lengths = [FIRST_TRAINING]
    while (longer := int(lengths[-1] * (1.25 if lengths[-1] < 1000 else 2))) <= total:
        lengths.append(longer)
    return lengths
