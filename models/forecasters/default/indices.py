"""An index's forecast: joint paths of its members, put through its formula."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.special import ndtri

from models.forecasters.default.distribution import MEMORIES, errors_of
from models.forecasters.default.needs import RECENT_WEEKS
from models.forecasters.default.sampler import ORIGINS_AT_ONCE, Sampler
from models.forecasters.interface import (
    HORIZONS,
    NEAR_WEEKS,
    QUANTILES,
    Floats,
    Forecast,
    IndexHistory,
    Panel,
    Positions,
)
from models.forecasters.targets import level_shares

PATHS = 2000
FEWEST_PATHS = 200
MEMBER_PATHS = 100_000  # a large basket averages its members' errors away, and can do with fewer paths
RECORD_WEEKS, RECORD_PATHS = 26, 200
MEAN_DISTANCE = 0.77  # of an outcome from the median, as `_distances` caps it, when the spread is right
STRETCH_LIMITS = 0.7, 1.5
SHRINK_WEEKS = 60  # correlations count for half when this many weeks stand behind them


def of_index(
    sampler: Sampler, panel: Panel, target: str, weeks: Positions, uses_later_counts: bool
) -> Forecast:
    """Its spread is stretched by how far out its last half-year's outcomes lay, to keep the bands honest."""
    index, part = panel.indices[target], Forecast.blank(target, weeks)
    recent = np.intersect1d(
        weeks[:, None] - np.arange(1, RECORD_WEEKS + 1), np.flatnonzero(~np.isnan(index.values))
    )
    recent = recent[recent >= sampler.start]
    sketches = _outcomes(replace(sampler, adapts=False), panel, index, recent, RECORD_PATHS, NEAR_WEEKS)
    distances = np.reshape(
        [_distances(index, *pair) for pair in zip(recent, sketches, strict=True)], (-1, NEAR_WEEKS)
    )
    forecasts = _outcomes(sampler, panel, index, weeks, PATHS, len(HORIZONS), uses_later_counts)
    for place, (week, outcomes) in enumerate(zip(weeks, forecasts, strict=True)):
        has_come = (recent[:, None] + np.arange(1, NEAR_WEEKS + 1) <= week) & (
            recent[:, None] >= week - RECORD_WEEKS
        )
        stretch = 1 + np.nansum(distances[has_come] / MEAN_DISTANCE - 1) / (RECORD_WEEKS * NEAR_WEEKS)
        median = np.median(outcomes, axis=0)
        outcomes = (median + np.clip(stretch, *STRETCH_LIMITS) * (outcomes - median)).clip(0, 1)
        part.weekly[place], part.chances[place] = (
            np.quantile(outcomes, QUANTILES, axis=0).T,
            level_shares(outcomes),
        )
    return part


def _outcomes(
    sampler: Sampler,
    panel: Panel,
    index: IndexHistory,
    weeks: Positions,
    paths: int,
    horizons: int,
    uses_later_counts: bool = False,
) -> Iterator[Floats]:
    """[path, horizon] from each origin."""
    at_once = max(1, ORIGINS_AT_ONCE // max(1, int(index.basket[:, weeks].any(axis=1).sum())))
    for first in range(0, len(weeks), at_once):
        origins = weeks[first : first + at_once]
        rows, places = np.nonzero(index.basket[:, origins])
        coming = sampler.coming(rows, origins[places], horizons)
        for place, week in enumerate(origins.tolist()):
            members = rows[places == place]
            surprises = sampler.track.surprises[: week + 1 - sampler.start, members][-RECENT_WEEKS:]
            errors = joint_errors(surprises, paths, horizons, sampler.seed)
            future, later = coming[places == place].paths(errors), panel.values[members, week + 1 :]
            if uses_later_counts and not np.isnan(later).all():
                leads = (~np.isnan(later) * np.arange(1, later.shape[1] + 1)).max(axis=1)
                onward = sampler.coming(members, week + leads, horizons).paths(errors)
                counts_in = (counts[:lead] for counts, lead in zip(later, leads, strict=True))
                future = np.array(list(map(with_later_counts, future, onward, counts_in)))
            past, basket = panel.select(members).head(week + 1), index.basket[members, week]
            yield index.project(past.values, past.restarts, basket, future.transpose(2, 0, 1), past.arbitrary)


def _distances(index: IndexHistory, origin: int, outcomes: Floats) -> Floats:
    """[horizon]: how many standard deviations out each week came; NaN if unknown, or on another basket."""
    later, distances = slice(origin + 1, origin + 1 + NEAR_WEEKS), np.full(NEAR_WEEKS, np.nan)
    came = np.where(index.breaks[later].cumsum() == 0, index.values[later], np.nan)
    sides = np.sign(came - outcomes[:, : len(came)]).mean(axis=0)
    distances[: len(came)] = ndtri(torch.from_numpy(0.5 + np.abs(sides).clip(max=0.95) / 2))
    return distances


def joint_errors(surprises: Floats, paths: int, horizons: int, seed: int) -> Tensor:
    """The members' errors for `Distribution.paths`, tied as their past `surprises`, [week, member], were."""
    known = np.nan_to_num(surprises).clip(-2.5, 2.5).astype(float)
    products = known.T @ known + SHRINK_WEEKS * np.eye(known.shape[1]) * (np.mean(known**2) + 1e-6)
    sizes = np.sqrt(np.diag(products))
    root = torch.from_numpy(np.linalg.cholesky(products / np.outer(sizes, sizes))).float()
    return torch.tensordot(root, _independent_errors(len(root), paths, seed)[:, :horizons], dims=1)


def with_later_counts(paths: Floats, onward: Floats, later: Floats) -> Floats:
    """One member's paths, [horizon, path], through the counts that are in already.

    `later` ends with the newest of them, and `onward` are the paths from there.
    """
    joined = np.r_[paths[: len(later)], onward][: len(paths)]
    known = np.flatnonzero(~np.isnan(later[: len(paths)]))
    joined[known] = later[known, None]
    return joined


@lru_cache(maxsize=2)
def _independent_errors(members: int, paths: int, seed: int) -> Tensor:
    paths = min(paths, max(FEWEST_PATHS, MEMBER_PATHS // members))
    shape = members, len(MEMORIES), len(HORIZONS), paths // 2
    errors = errors_of(torch.randn(shape, generator=torch.Generator().manual_seed(seed)))
    return torch.cat([errors, -errors], dim=-1)
