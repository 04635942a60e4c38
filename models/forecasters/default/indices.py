"""An index's forecast: joint paths of its members, put through its formula."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from models.forecasters.default.distribution import MEMORIES, errors_of
from models.forecasters.interface import HORIZONS, Floats

MOST_PATHS = 2000
FEWEST_PATHS = 200
MEMBER_PATHS = 100_000  # a large basket averages its members' errors away, and can do with fewer paths
SHRINK_WEEKS = 60  # correlations count for half when this many weeks stand behind them


def joint_errors(surprises: Floats, seed: int) -> Tensor:
    """The members' errors for `Distribution.paths`, tied as their past `surprises`, [week, member], were."""
    known = np.nan_to_num(surprises).clip(-2.5, 2.5).astype(float)
    products = known.T @ known + SHRINK_WEEKS * np.eye(known.shape[1]) * (np.mean(known**2) + 1e-6)
    sizes = np.sqrt(np.diag(products))
    root = torch.from_numpy(np.linalg.cholesky(products / np.outer(sizes, sizes))).float()
    return torch.tensordot(root, _independent_errors(len(root), seed), dims=1)


def with_later_counts(paths: Floats, onward: Floats, later: Floats) -> Floats:
    """One member's paths, [horizon, path], through the counts that are in already.

    `later` ends with the newest of them, and `onward` are the paths from there.
    """
    joined = np.r_[paths[: len(later)], onward][: len(paths)]
    known = np.flatnonzero(~np.isnan(later[: len(paths)]))
    joined[known] = later[known, None]
    return joined


@lru_cache(maxsize=1)
def _independent_errors(members: int, seed: int) -> Tensor:
    paths = min(MOST_PATHS, max(FEWEST_PATHS, MEMBER_PATHS // members))
    shape = members, len(MEMORIES), len(HORIZONS), paths // 2
    errors = errors_of(torch.randn(shape, generator=torch.Generator().manual_seed(seed)))
    return torch.cat([errors, -errors], dim=-1)
