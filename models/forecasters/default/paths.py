"""Joint futures of several series, drawn from their quantiles, for the index to be computed along."""

import numpy as np
from scipy.special import ndtri

from models.forecasters.interface import NEAR_HORIZONS, QUANTILES, Floats

PATHS = 4000
SHRINK_WEEKS = 60  # correlations count for half when this many weeks stand behind them
_SCORES = ndtri(QUANTILES)
_FAR = 6.0


def joint_paths(quantiles: Floats, errors: Floats, rng: np.random.Generator) -> Floats:
    """[path, series, horizon], with the margins of `quantiles`, [series, horizon, quantile].

    A Gaussian copula ties them together as the past `errors`, [series, origin, horizon], were tied.
    """
    errors = errors.clip(-2.5, 2.5)
    draws = rng.standard_normal((PATHS // 2, len(quantiles), len(NEAR_HORIZONS)))
    draws = _root_of_correlation(errors[..., 0]) @ np.r_[draws, -draws]
    paths = np.empty_like(draws)
    for series, by_horizon in enumerate(quantiles):
        scores = draws[:, series] @ _root_of_correlation(errors[series].T).T
        for step, values in enumerate(by_horizon):
            paths[:, series, step] = _at_scores(values, scores[:, step])
    return paths


def _root_of_correlation(errors: Floats) -> Floats:
    """The Cholesky factor of the rows' correlations, shrunk towards none."""
    known = np.nan_to_num(errors)
    products = known @ known.T + SHRINK_WEEKS * np.eye(len(errors)) * (np.mean(known**2) + 1e-6)
    sizes = np.sqrt(np.diag(products))
    return np.linalg.cholesky(products / np.outer(sizes, sizes))


def _at_scores(quantiles: Floats, scores: Floats) -> Floats:
    """The quantile function at normal scores: straight between the known quantiles, and on beyond them."""
    slopes = np.diff(quantiles) / np.diff(_SCORES)
    low, high = (
        quantiles[0] - slopes[0] * (_FAR + _SCORES[0]),
        quantiles[-1] + slopes[-1] * (_FAR - _SCORES[-1]),
    )
    return np.interp(scores, np.r_[-_FAR, _SCORES, _FAR], np.r_[low, quantiles, high])
