"""MAML for the network. A task is a series at an origin: adapt to the weeks before, forecast those after."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from models.forecasters.default import network
from models.forecasters.default.baseline import AHEAD
from models.forecasters.default.features import Features
from models.forecasters.default.needs import SUPPORT_WEEKS
from models.nn.layers import Params
from models.nn.maml import Examples, Maml

QUERY_WEEKS = 26
RECENCY_WEEKS = 80  # a support week's weight falls by a factor of e in this time
SETTLING_WEEKS = 6  # known weeks before the filters' forecasts are worth learning from
TASKS_PER_STEP = 8
FIRST_STEP_SIZE = 0.5
STEP_SIZES = "log_step."  # the prefix of the inner step sizes, one for each adapting weight, which are learnt


def with_step_sizes(params: Params) -> dict[str, Tensor]:
    sizes = {
        STEP_SIZES + name: torch.full_like(params[name], np.log(FIRST_STEP_SIZE)) for name in network.ADAPTING
    }
    return {**params, **sizes}


def as_tensors(features: Features, logs: np.ndarray, device: torch.device | str = "cpu") -> Features:
    """Padded in front to hold a whole support set, and without outcomes where a series is too young."""
    settled = ((~np.isnan(logs)).cumsum(axis=1) >= SETTLING_WEEKS)[:, -features.scale.shape[1] :]
    features = features._replace(outcome=np.where(settled[..., None], features.outcome, np.nan))
    padding = max(0, SUPPORT_WEEKS + QUERY_WEEKS - settled.shape[1])

    def padded(name: str, array: np.ndarray) -> Tensor:
        widths = [(0, 0), (padding, 0), *[(0, 0)] * (array.ndim - 2)]
        array = np.pad(array, widths, constant_values=np.nan if name == "outcome" else 0)
        return torch.tensor(array, dtype=torch.float32, device=device)

    return Features(*map(padded, features._fields, features))


def adapted_quantiles(params: Params, features: Features, adapts: bool = True) -> Tensor:
    """Each series' quantiles at each origin of its support set, [series, origin, horizon, quantile].

    The last origin is the forecast.
    """
    features = Features(*(each[:, -SUPPORT_WEEKS:] for each in features))
    with torch.no_grad():
        shared, basis = network.encoded(params, features)
    if adapts:
        params = _maml(params).adapt(params, _support(shared, basis, features.outcome))
    return network.quantiles(params, shared, basis).detach().sort().values


def meta_loss(params: Params, features: Features, generator: torch.Generator) -> Tensor:
    """The loss of random tasks: on their support sets before adapting, and on their queries after."""
    scorable = ~features.outcome.isnan().all(dim=-1).cpu()
    chances = scorable.unfold(1, QUERY_WEEKS, 1)[:, SUPPORT_WEEKS:].sum(dim=-1).double() + 1e-12
    drawn = torch.multinomial(chances.flatten(), TASKS_PER_STEP, replacement=True, generator=generator)
    series, starts = torch.unravel_index(drawn, chances.shape)
    weeks = starts[:, None] + torch.arange(SUPPORT_WEEKS + QUERY_WEEKS)
    tasks = Features(*(each[series[:, None], weeks] for each in features))
    data = (*network.encoded(params, tasks), tasks.outcome)
    support = _support(*(each[:, :SUPPORT_WEEKS] for each in data))
    later = tuple(each[:, SUPPORT_WEEKS:] for each in data)
    query = Examples(later, torch.ones_like(later[-1][..., 0]))
    maml = _maml(params)
    return (maml.query_losses(params, support, query) + maml.task_losses(params, support)).mean()


def descend(
    params: Params,
    loss: Callable[[Params, int], Tensor],
    steps: int,
    rate: float,
    step_size_rate: float = 0.0,
) -> dict[str, Tensor]:
    """Adam on `loss(params, step)`, at a rate that warms up and then falls to nothing."""
    learnt = {name: value.detach().clone().requires_grad_() for name, value in params.items()}
    sizes = [value for name, value in learnt.items() if name.startswith(STEP_SIZES)]
    rest = [value for name, value in learnt.items() if not name.startswith(STEP_SIZES)]
    optimiser = torch.optim.Adam([{"params": rest}, {"params": sizes}], fused=True)
    for step in range(steps):
        for group, full_rate in zip(optimiser.param_groups, (rate, step_size_rate), strict=True):
            group["lr"] = full_rate * min((step + 1) / (0.05 * steps), 1 - step / steps)
        optimiser.zero_grad()
        loss(learnt, step).backward()
        torch.nn.utils.clip_grad_norm_(learnt.values(), 1.0)
        optimiser.step()
    return {name: value.detach() for name, value in learnt.items()}


def _maml(params: Params) -> Maml:
    return Maml(network.pinball, {name: params[STEP_SIZES + name].exp() for name in network.ADAPTING})


def _support(shared: Tensor, basis: Tensor, outcome: Tensor) -> Examples:
    """Outcomes that came after the last origin are hidden.

    Weeks without one keep their weight, so that a series with little history takes a small step.
    """
    age = torch.arange(SUPPORT_WEEKS - 1, -1, -1, device=outcome.device)
    outcome = outcome.masked_fill(age[:, None] <= torch.arange(AHEAD, device=outcome.device), torch.nan)
    return Examples((shared, basis, outcome), (-age / RECENCY_WEEKS).exp().expand(len(outcome), -1))
