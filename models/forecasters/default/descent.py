"""Gradient descent for the network. It is written out because `torch.optim` loads torch's compiler, which
takes longer than a home's whole training."""

from collections.abc import Callable, Collection, Mapping

import torch
from torch import Tensor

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
    means, squares = ({name: torch.zeros_like(value) for name, value in learnt.items()} for _ in range(2))
    for step in range(steps):
        pace = min((step + 1) / min(100, 0.05 * steps), 1, (1 - step / steps) / 0.8)
        slopes = torch.autograd.grad(
            loss({**params, **learnt}, step), list(learnt.values()), materialize_grads=True
        )
        with torch.no_grad():
            size = torch.stack([slope.norm() for slope in slopes]).norm().clamp(min=1)
            for (name, value), slope in zip(learnt.items(), slopes, strict=True):
                slope = slope / size
                mean = means[name].lerp_(slope, 1 - MOMENTUM)
                if name in matrices:
                    move = _orthogonalised(slope.lerp(mean, MOMENTUM)) + WEIGHT_DECAY * value
                else:
                    square = squares[name].lerp_(slope**2, 1 - SQUARE_MOMENTUM) / (
                        1 - SQUARE_MOMENTUM ** (step + 1)
                    )
                    move = mean / (1 - MOMENTUM ** (step + 1)) / (square.sqrt() + 1e-8)
                value.sub_(move, alpha=pace * rates[name])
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
