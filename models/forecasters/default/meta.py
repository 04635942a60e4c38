"""MAML for the network. A task is a series at an origin: adapt to the year before, forecast what follows."""

import numpy as np
import torch
from torch import Tensor

from models.forecasters.default import network
from models.forecasters.default.distribution import Distribution
from models.forecasters.default.features import Features, features_of
from models.forecasters.default.network import Encoded
from models.forecasters.default.track import Track
from models.forecasters.interface import HORIZONS, NEAR_WEEKS, Flags, Positions
from models.nn.layers import Params
from models.nn.maml import Examples, Maml

SUPPORT_WEEKS = 52
QUERY_WEEKS = 8
SETTLING_WEEKS = 6  # known weeks before the filters' forecasts are worth learning from
FIRST_STEP_SIZE = 0.15
# Learnt too, as logs: a step size for each adapting weight, and the weight of a support week by its age.
STEP_SIZES, RECENCY = "maml.step.", "maml.recency"
_AGES = torch.arange(SUPPORT_WEEKS - 1, -1, -1)


def with_inner_settings(params: Params) -> dict[str, Tensor]:
    sizes = {
        STEP_SIZES + name: torch.full_like(params[name], np.log(FIRST_STEP_SIZE)) for name in network.ADAPTING
    }
    return {**params, **sizes, RECENCY: torch.zeros(3)}


def inner_settings(params: Params, rate: float) -> dict[str, float]:
    """Their names, each with this learning rate."""
    return {name: rate for name in params if name.startswith((STEP_SIZES, RECENCY))}


def examples_of(track: Track, series: Positions, weeks: Positions, horizons: int = NEAR_WEEKS) -> Features:
    """Tensors in the shape of `weeks`, without outcomes where a series is unknown or too young."""
    series, within = np.broadcast_to(series, weeks.shape).ravel(), weeks.clip(0).ravel()
    features = features_of(track, series, within, horizons)
    features.outcome[~teachable(track)[within, series]] = np.nan
    return Features(*(torch.from_numpy(each).float().unflatten(0, weeks.shape) for each in features))


def teachable(track: Track) -> Flags:
    known = ~np.isnan(track.history.logs)
    return known & (known.cumsum(axis=0) >= SETTLING_WEEKS)


def random_tasks(track: Track, count: int, rng: np.random.Generator) -> Features:
    """[task, week]: a support set and the queries that follow it."""
    weeks, series = np.nonzero(teachable(track)[:-QUERY_WEEKS])
    drawn = rng.integers(len(weeks), size=count)
    return examples_of(
        track, series[drawn, None], weeks[drawn, None] + np.arange(1 - SUPPORT_WEEKS, QUERY_WEEKS)
    )


def query_loss(params: Params, tasks: Encoded) -> Tensor:
    """After adapting. Its gradient is the second-order meta-gradient."""
    support = _support(params, Encoded(*(each[:, :SUPPORT_WEEKS] for each in tasks)))
    later = Encoded(*(each[:, SUPPORT_WEEKS - 1 :] for each in tasks))
    query = Examples(later, torch.ones_like(later.size[..., 0]))
    return _maml(params).query_losses(params, support, query).mean()


@torch.no_grad()
def adapted(
    params: Params,
    track: Track,
    series: Positions,
    weeks: Positions,
    horizons: int = len(HORIZONS),
    adapts: bool = True,
) -> Distribution:
    """[origin, ...]: each forecast after one gradient step on its own series' last year."""
    own = params

    def in_double(features: Features) -> Features:
        """Sums then come out alike, to single precision, whichever origins are worked out together."""
        return Features(*(each.double() for each in features))

    if adapts:
        # Neighbouring origins share most of their support, which is encoded once.
        wanted = series[:, None] * len(track.adjusted) + (weeks[:, None] - _AGES.numpy()).clip(0)
        cells, places = np.unique(wanted, return_inverse=True)
        past = network.encoded(
            params, in_double(examples_of(track, *np.divmod(cells[None], len(track.adjusted))))
        )
        support = _support(params, Encoded(*(each[0, places] for each in past)))
        own = _maml(params).adapt(params, support)
    now = in_double(examples_of(track, series[:, None], weeks[:, None], horizons))
    coming = network.reverted(network.distribution(own, network.encoded(params, now), now), now)
    return Distribution(*(each[:, 0].float() for each in coming))


def _maml(params: Params) -> Maml:
    def loss(params: Params, data: Encoded) -> Tensor:
        return network.losses(params, data).mean(dim=-1)

    return Maml(loss, {name: params[STEP_SIZES + name].exp() for name in network.ADAPTING})


def _support(params: Params, past: Encoded) -> Examples:
    """Outcomes that came after the last origin are hidden.

    Weeks without one keep their weight, so that a series with little history takes a small step.
    """
    ages = _AGES.to(past.size)
    is_later = ages[:, None] <= torch.arange(NEAR_WEEKS, device=ages.device)
    past = past._replace(
        size=past.size.masked_fill(is_later, torch.nan), is_zero=past.is_zero.masked_fill(is_later, torch.nan)
    )
    weights = params[RECENCY].exp() @ (-ages / ages.new_tensor([[4], [16], [100]])).exp()
    return Examples(past, weights.expand(len(past.size), -1))
