"""The coming weeks' joint distribution: for each a chance of zero and the quantiles of its size otherwise,
and a Gaussian copula that says how much of an error lasts from one week to the next."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.special import ndtr, ndtri

from models.forecasters.interface import HORIZONS, QUANTILES

KNOTS = (0.005, 0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975, 0.995)
FURTHEST_SCORE = 3.3
_SCORES = ndtri(torch.tensor(KNOTS))
_LAGS = torch.tensor(HORIZONS)[:, None] - torch.tensor(HORIZONS)
# The kinds of error, each as the weight that a week gives to the shocks of the weeks so far.
MEMORIES = {
    "fleeting": _LAGS == 0,
    "fading": (_LAGS >= 0) * 0.6 ** _LAGS.abs(),
    "piling_up": _LAGS >= 0,
    "there_from_the_start": _LAGS[:, :1] == _LAGS,
}
_MEMORIES = torch.nn.functional.normalize(torch.stack([each.float() for each in MEMORIES.values()]), dim=-1)


class Distribution(NamedTuple):
    """Each leads with the same shape of origins."""

    knots: Tensor  # [..., horizon, knot], quantiles of log(1 + count) in a week that is not zero
    zero_chances: Tensor  # [..., horizon]
    memories: Tensor  # [..., horizon, memory], each kind's share of the error
    ceiling: Tensor  # [..., 1]

    def logs_at(self, scores: Tensor) -> Tensor:
        """The quantiles of log(1 + count) at normal scores, both [..., horizon, score].

        They run straight between the knots, and on beyond them.
        """
        zero_chances, at_knots = self.zero_chances.detach()[..., None], _SCORES.to(scores)
        above = ndtr(-scores) / (1 - zero_chances).clamp(min=1e-6)
        scores = -ndtri(above.clamp(*ndtr(torch.tensor([-FURTHEST_SCORE, FURTHEST_SCORE])).tolist()))
        slopes = self.knots.diff() / at_knots.diff()
        offsets = self.knots[..., :-1] - slopes * at_knots[:-1]
        pieces = torch.bucketize(scores.detach(), at_knots[1:-1].contiguous())
        logs = torch.addcmul(offsets.gather(-1, pieces), slopes.gather(-1, pieces), scores)
        return logs.clamp(max=self.ceiling[..., None]).clamp(min=0) * (above < 1)

    def quantiles(self) -> Tensor:
        """Of log(1 + count), [..., horizon, quantile]. Single precision would round by a row's position."""
        scores = ndtri(torch.tensor(QUANTILES, dtype=torch.float64)).expand(*self.zero_chances.shape, -1)
        return Distribution(*(each.double() for each in self)).logs_at(scores).float()

    def paths(self, errors: Tensor) -> Tensor:
        """log(1 + count) as [..., horizon, path], from what `errors_of` gives."""
        return self.logs_at(((self.memories + 1e-8).sqrt()[..., None] * errors).sum(dim=-2))


def even_shocks(paths: int, seed: int) -> Tensor:
    """Standard normal, [memory, horizon, path], and spread more evenly than chance would."""
    draws = torch.quasirandom.SobolEngine(len(MEMORIES) * len(HORIZONS), scramble=True, seed=seed).draw(paths)
    return ndtri(draws.clamp(1e-6, 1 - 1e-6)).T.unflatten(0, (len(HORIZONS), -1)).transpose(0, 1)


def errors_of(shocks: Tensor) -> Tensor:
    """Each kind's standard normal errors, [..., horizon, memory, path], from [..., memory, horizon, path]."""
    return (_MEMORIES.to(shocks) @ shocks).transpose(-3, -2)
