"""Gradient descent for the network, in pre-training and in a home."""

from collections.abc import Callable, Collection, Mapping

import torch
from torch import Tensor

from models.nn.adam import Adam
from models.nn.layers import Params

MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.98
WEIGHT_DECAY = 0.02  # of the matrices that Muon moves
NEWTON_SCHULZ = 3.4445, -4.775, 2.0315


def descend(
    params: Params,
    loss: Callable[[Params, int], Tensor],
    steps: int,
    rates: Mapping[str, float],
    matrices: Collection[str] = (),
) -> dict[str, Tensor]:
    """Lowers `loss(params, step)` in the parameters that `rates` names, warming up, then slowing to a stop.

    `matrices` move by Muon (Jordan, 2024), which learns faster, and the rest by Adam.
    """
    learnt = {name: params[name].detach().clone().requires_grad_() for name in rates}
    adams = {name: Adam([value], SQUARE_MOMENTUM) for name, value in learnt.items() if name not in matrices}
    momenta = {name: torch.zeros_like(learnt[name]) for name in matrices}
    for step in range(steps):
        pace = min((step + 1) / min(100, 0.05 * steps), 1, (1 - step / steps) / 0.8)
        slopes = torch.autograd.grad(
            loss({**params, **learnt}, step), list(learnt.values()), materialize_grads=True
        )
        size = torch.stack([slope.norm() for slope in slopes]).norm().clamp(min=1)
        for name, slope in zip(learnt, (each / size for each in slopes), strict=True):
            if name in adams:
                adams[name].step([slope], pace * rates[name])
            else:
                weight, momentum = learnt[name].detach(), momenta[name].lerp_(slope, 1 - MOMENTUM)
                weight -= (
                    pace
                    * rates[name]
                    * (_orthogonalised(slope.lerp(momentum, MOMENTUM)) + WEIGHT_DECAY * weight)
                )
    return {name: value.detach() for name, value in {**params, **learnt}.items()}


def _orthogonalised(matrix: Tensor) -> Tensor:
    first, third, fifth = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix.T @ matrix
        matrix = torch.addmm(
            matrix, matrix, torch.addmm(gram, gram, gram, beta=third, alpha=fifth), beta=first
        )
    return matrix
