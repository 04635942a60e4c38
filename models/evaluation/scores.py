"""How good forecasts were: plain functions on arrays, each of which can score many groups of rows at once."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from models.forecasters.interface import QUANTILES, Floats
from transforms.vocabulary import LEVELS, level_number

MIN_WEEKS_TO_TEST = 8

Integers = NDArray[np.int64]


class Groups:
    """Runs of rows that are scored together, none of them empty."""

    def __init__(self, sizes: Integers) -> None:
        self.sizes = sizes
        self.starts = sizes.cumsum() - sizes

    @cached_property
    def positions(self) -> Integers:
        """Each row's place in its group."""
        return np.arange(self.sizes.sum()) - self.spread(self.starts)

    def spread(self, by_group: np.ndarray) -> np.ndarray:
        return np.repeat(by_group, self.sizes)

    def mean(self, values: np.ndarray) -> Floats:
        return np.add.reduceat(values, self.starts, dtype=float) / self.sizes

    def centred(self, values: Floats) -> Floats:
        """Exactly zero in a group that does not vary."""
        shifted = values - self.spread(values[self.starts])
        return shifted - self.spread(self.mean(shifted))


def ratio(above: Floats, below: Floats) -> Floats:
    """NaN where it is undefined."""
    return above / np.where(below == 0, np.nan, below)


def interval_scores(actual: Floats, quantiles: Floats) -> Floats:
    """Each forecast's weighted interval score: twice its mean pinball loss over the last axis."""
    error = actual[..., None] - quantiles
    return (error * (np.array(QUANTILES) - (error < 0))).sum(axis=-1) * (2 / len(QUANTILES))


def grouped_point_errors(actual: Floats, predicted: Floats, groups: Groups) -> dict[str, Floats]:
    """MAE, MSE, MAPE (percent, zeros left out), 1 - SSE/SST and squared correlation; NaN if undefined."""
    error, came, said = np.abs(predicted - actual), groups.centred(actual), groups.centred(predicted)
    mse, variance = groups.mean(error**2), groups.mean(came**2)
    return {
        "mae": groups.mean(error),
        "mse": mse,
        "mape": 100
        * ratio(groups.mean(np.nan_to_num(ratio(error, np.abs(actual)))), groups.mean(actual != 0)),
        "r2": 1 - ratio(mse, variance),
        "r2_correlation": ratio(groups.mean(came * said) ** 2, variance * groups.mean(said**2)),
    }


def grouped_p_values(differences: Floats, horizons: Integers, groups: Groups) -> Floats:
    """Two-sided Diebold-Mariano test that two models' weekly losses differ by zero on average.

    Forecasts of several weeks overlap, so their losses are correlated. The variance of the mean is therefore
    taken from the series' few slowest cosines, which are as many degrees of freedom for Student's t.
    """
    weeks = groups.sizes
    can_test = weeks >= np.maximum(MIN_WEEKS_TO_TEST, 3 * horizons)
    if not can_test.any():
        return np.full(len(weeks), np.nan)
    from scipy.special import stdtr

    freedom = np.minimum(0.6 * weeks ** (2 / 3), weeks / (2 * horizons)).astype(int).clip(1)
    angles, centred = np.pi * (groups.positions + 0.5) / groups.spread(weeks), groups.centred(differences)
    powers = (
        (speed <= freedom) * 2 * groups.mean(centred * np.cos(speed * angles)) ** 2
        for speed in range(1, freedom.max() + 1)
    )
    mean, variance = groups.mean(differences), sum(powers) / freedom
    found = np.where(variance > 0, 2 * stdtr(freedom, -ratio(np.abs(mean), np.sqrt(variance))), mean == 0)
    return np.where(can_test, found, np.nan)


def level_scores(actual: Floats, medians: Floats, chances: Floats) -> dict[str, Floats]:
    """For each forecast, whether its likeliest level (or else its median's) came, and its ranked score."""
    came, has_chances = level_number(actual), ~np.isnan(chances).any(axis=1)
    called = np.where(has_chances, chances.argmax(axis=1), level_number(medians))
    reached = np.arange(len(LEVELS)) >= came[:, None]
    return {
        "level_accuracy": called == came,
        "level_rps": ((chances.cumsum(axis=1) - reached) ** 2).sum(axis=1),
    }


def point_errors(actual: Floats, predicted: Floats) -> dict[str, float]:
    found = grouped_point_errors(actual, predicted, Groups(np.array([len(actual)])))
    return {name: value.item() for name, value in found.items()}


def paired_p_value(differences: Floats, horizon: int) -> float:
    return grouped_p_values(differences, np.array([horizon]), Groups(np.array([len(differences)]))).item()
