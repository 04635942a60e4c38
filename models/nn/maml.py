"""MAML (Finn, Abbeel and Levine, 2017) for any network and loss, all tasks in one batch."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor

from models.nn.layers import Params


class Examples(NamedTuple):
    """A support or query set of every task. Padding must be finite: it is weighted by zero, not skipped."""

    data: Any  # whatever the loss takes, leading with [task, example]
    mask: Tensor  # [task, example]: 0 or False for padding, otherwise the example's weight in its task


Loss = Callable[[Params, Any], Tensor]  # (parameters, data) -> [task, example]


@dataclass(frozen=True)
class Maml:
    """`step_sizes` names the parameters that adapt. A size may be a tensor that is itself being learnt.

    The loss gets those parameters with a leading task dimension, and the rest as they are. `factored`
    names adapting matrices that the network uses only through `layers.linear`. They are never copied per
    task, which gives the same result sooner where a task has fewer rows than the matrix is wide.
    """

    loss: Loss
    step_sizes: Mapping[str, float | Tensor]
    steps: int = 1
    factored: Collection[str] = ()
    second_order: bool = True  # or the meta-gradient takes the inner steps for constants

    def task_losses(self, params: Params, examples: Examples) -> Tensor:
        """Each task's mean loss, [task]. A task without examples has none."""
        losses = self.loss(params, examples.data)
        weights = examples.mask.to(losses.dtype)
        totals = weights.sum(dim=1)
        return (losses * weights).sum(dim=1) / torch.where(totals > 0, totals, 1.0)

    def query_losses(self, params: Params, support: Examples, query: Examples) -> Tensor:
        """Each task's query loss after adapting, [task]. Its gradient is the meta-gradient."""
        return self.task_losses(self._descend(params, support, differentiable=self.second_order), query)

    def adapt(self, params: Params, support: Examples) -> Params:
        """Each task's own parameters, to forecast with. No gradient flows back through them."""
        leaves = {
            name: value.detach().requires_grad_(name in self.step_sizes) for name, value in params.items()
        }
        with torch.enable_grad():
            adapted = self._descend(leaves, support, differentiable=False)
        return {name: value.detach() for name, value in adapted.items()}

    def _descend(self, params: Params, support: Examples, differentiable: bool) -> Params:
        tasks = len(support.mask)
        own: dict[str, Any] = {
            name: _Factored(params[name])
            if name in self.factored
            else params[name].expand(tasks, *params[name].shape)
            for name in self.step_sizes
        }
        for _ in range(self.steps if own else 0):
            loss = self.task_losses({**params, **own}, support).sum()
            sources = {
                name: value.outputs if name in self.factored else [value] for name, value in own.items()
            }
            flat = [tensor for tensors in sources.values() for tensor in tensors]
            slopes = iter(
                torch.autograd.grad(loss, flat, create_graph=differentiable, materialize_grads=True)
            )
            own = {
                name: _step(own[name], [next(slopes) for _ in tensors], self.step_sizes[name], differentiable)
                for name, tensors in sources.items()
            }
        return {**params, **own}


@dataclass
class _Factored:
    """A shared matrix W after each task's gradient steps.

    A matrix's gradient is slopes^T rows, where `rows` went into it and `slopes` is the loss's gradient at
    what came out. So the stepped matrix takes x to x W^T - size (x rows^T) slopes.
    """

    shared: Tensor
    steps: Sequence[tuple[Tensor, Tensor, float | Tensor]] = ()  # rows, slopes, size
    inputs: list[Tensor] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)

    def __call__(self, inputs: Tensor) -> Tensor:
        outputs = inputs @ self.shared.mT
        for rows, slopes, size in self.steps:
            outputs.baddbmm_(inputs.bmm(rows.mT) * -size, slopes)
        if outputs.requires_grad:
            self.inputs.append(inputs)
            self.outputs.append(outputs)
        return outputs

    def detach(self) -> "_Factored":
        steps = [
            (rows.detach(), slopes.detach(), torch.as_tensor(size).detach())
            for rows, slopes, size in self.steps
        ]
        return _Factored(self.shared.detach(), steps)


def _step(
    value: Tensor | _Factored, slopes: list[Tensor], size: float | Tensor, differentiable: bool
) -> Tensor | _Factored:
    if isinstance(value, Tensor):
        return value - size * slopes[0]
    if not slopes:  # the network never used it
        return value
    rows = _joined(value.inputs)
    return _Factored(
        value.shared, [*value.steps, (rows if differentiable else rows.detach(), _joined(slopes), size)]
    )


def _joined(parts: list[Tensor]) -> Tensor:
    return torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]  # `cat` would copy even one
