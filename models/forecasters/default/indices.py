"""An index's forecast: joint paths of its members, put through its formula."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from models.forecasters.default.distribution import MEMORIES, errors_of
from models.forecasters.default.needs import RECENT_WEEKS
from models.forecasters.default.sampler import ORIGINS_AT_ONCE, Sampler
from models.forecasters.interface import HORIZONS, QUANTILES, Floats, Forecast, Panel, Positions
from models.forecasters.targets import level_shares

MOST_PATHS = 2000
FEWEST_PATHS = 200
MEMBER_PATHS = 100_000  # a large basket averages its members' errors away, and can do with fewer paths
SHRINK_WEEKS = 60  # correlations count for half when this many weeks stand behind them


def of_index(
    sampler: Sampler, panel: Panel, target: str, weeks: Positions, uses_later_counts: bool
) -> Iterator[Forecast]:
    index = panel.indices[target]
    at_once = max(1, ORIGINS_AT_ONCE // max(1, np.count_nonzero(index.basket[:, weeks].any(axis=1))))
    for first in range(0, len(weeks), at_once):
        part = Forecast.blank(target, weeks[first : first + at_once])
        rows, places = np.nonzero(index.basket[:, part.origins])
        coming = sampler.coming(rows, part.origins[places])
        for place, week in enumerate(part.origins.tolist()):
            members = rows[places == place]
            surprises = sampler.track.surprises[: week + 1 - sampler.start, members]
            errors = joint_errors(surprises[-RECENT_WEEKS:], sampler.seed)
            paths, later = coming[places == place].paths(errors), panel.values[members, week + 1 :]
            leads = (~np.isnan(later) * np.arange(1, later.shape[1] + 1)).max(axis=1, initial=0)
            if uses_later_counts and leads.any():
                onward = sampler.coming(members, week + leads).paths(errors)
                counts_in = (counts[:lead] for counts, lead in zip(later, leads, strict=True))
                paths = np.array(list(map(with_later_counts, paths, onward, counts_in)))
            past, basket = panel.select(members).head(week + 1), index.basket[members, week]
            outcomes = index.project(
                past.values, past.restarts, basket, paths.transpose(2, 0, 1), past.arbitrary
            )
            part.weekly[place] = np.quantile(outcomes, QUANTILES, axis=0).T.clip(0, 1)
            part.chances[place] = level_shares(outcomes)
        yield part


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
