"""From the network's distributions of log counts to quantiles and paths in each series' own units."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from models.forecasters.default import meta
from models.forecasters.default.distribution import Distribution
from models.forecasters.default.track import Track
from models.forecasters.interface import HORIZONS, QUANTILES, Flags, Floats, Positions
from models.nn.layers import Params

ORIGINS_AT_ONCE = 128
SMALL_COUNT = 3.5


@dataclass(frozen=True)
class Coming:
    """The coming weeks of some series, each from its own origin."""

    distribution: Distribution
    units: Floats  # [origin, 1, 1]
    is_whole: Flags

    def __getitem__(self, which: Flags) -> "Coming":
        return Coming(
            Distribution(*(each[torch.from_numpy(which)] for each in self.distribution)),
            self.units[which],
            self.is_whole[which],
        )

    def quantiles(self) -> Floats:
        """[origin, horizon, quantile]."""
        sizes = np.expm1(self.distribution.quantiles().numpy(), dtype=float)
        # Whole outer quantiles would make the bands, whose ends count as inside, cover too much.
        is_inner = np.abs(np.array(QUANTILES) - 0.5) < 0.3
        return np.sort(np.where(is_inner | (sizes < SMALL_COUNT), self._rounded(sizes), sizes)) / self.units

    def paths(self, errors: Tensor) -> Floats:
        """[origin, horizon, path]."""
        return self._rounded(np.expm1(self.distribution.paths(errors).numpy())) / self.units

    def _rounded(self, sizes: Floats) -> Floats:
        return np.where(self.is_whole, np.maximum(sizes.round(), sizes > 0), sizes)


@dataclass(frozen=True)
class Sampler:
    """The network on one pass of the filters, which began at the panel's week `start`."""

    params: Params
    track: Track
    start: int
    adapts: bool
    seed: int

    def coming(self, rows: Positions, weeks: Positions, horizons: int = len(HORIZONS)) -> Coming:
        history, cells = self.track.history, (weeks - self.start, rows, None, None)
        distribution = meta.adapted(self.params, self.track, rows, weeks - self.start, horizons, self.adapts)
        return Coming(distribution, history.units[cells], history.is_whole[cells])
