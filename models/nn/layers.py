"""Layers as functions of their parameters, for networks that MAML adapts to many tasks at once.

Activations lead with a task dimension. A parameter is either shared by all tasks, in its usual shape,
or has a leading task dimension too.
"""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import torch
from torch import Tensor

Params = Mapping[str, Any]  # tensors; inside MAML, a factored matrix is a `LinearMap`
Draw = Callable[[Tensor], Tensor]  # new uniform numbers from 0 to 1, in the shape and type of a tensor
Randomness = torch.Generator | Draw | None  # given only while training


class LinearMap(Protocol):
    """A weight matrix known only by what it does to [task, row, feature]."""

    def __call__(self, rows: Tensor, /) -> Tensor: ...


def linear(inputs: Tensor, weight: Tensor | LinearMap, bias: Tensor | None = None) -> Tensor:
    """[task, ..., in] -> [task, ..., out]."""
    if inputs.dim() != 3:
        rows = inputs.reshape(len(inputs), -1, inputs.shape[-1])
        return linear(rows, weight, bias).view(*inputs.shape[:-1], -1)
    outputs = inputs @ weight.mT if isinstance(weight, Tensor) else weight(inputs)
    return outputs if bias is None else outputs.add_(bias.unsqueeze(-2))


def dense(params: Params, name: str, inputs: Tensor) -> Tensor:
    """The layer that `init_dense` made under this name."""
    return linear(inputs, params[f"{name}.weight"], params[f"{name}.bias"])


def uniform(shape: tuple[int, ...], fan_in: int, generator: torch.Generator) -> Tensor:
    """PyTorch's default initialisation."""
    bound = fan_in**-0.5
    return torch.empty(shape).uniform_(-bound, bound, generator=generator)


def init_dense(name: str, inputs: int, outputs: int, generator: torch.Generator) -> dict[str, Tensor]:
    return {
        f"{name}.weight": uniform((outputs, inputs), inputs, generator),
        f"{name}.bias": uniform((outputs,), inputs, generator),
    }


def dropout(inputs: Tensor, rate: float, generator: Randomness) -> Tensor:
    """Dropout while training, which is when a generator is given."""
    if generator is None or not rate:
        return inputs
    if isinstance(generator, torch.Generator):
        drawn = torch.rand(inputs.shape, generator=generator, dtype=inputs.dtype)
    else:
        drawn = generator(inputs)
    return inputs * drawn.ge_(rate).div_(1 - rate).to(inputs.device)
