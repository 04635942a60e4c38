"""PyTorch's Adam, without the class that loads its compiler, which takes longer than most of our training."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    def __init__(self, weights: Iterable[Tensor], beta2: float = 0.999) -> None:
        self.weights, self._beta2 = list(weights), beta2
        self._means, self._squares = ([torch.zeros_like(each) for each in self.weights] for _ in range(2))
        self._steps = [torch.zeros((), device=each.device) for each in self.weights]

    def slopes(self, loss: Tensor) -> Sequence[Tensor]:
        return torch.autograd.grad(loss, self.weights, materialize_grads=True)

    @torch.no_grad()
    def step(self, slopes: Sequence[Tensor], rate: float) -> None:
        adam(
            self.weights, [slope.contiguous() for slope in slopes], self._means, self._squares, [],
            self._steps, fused=True, amsgrad=False, maximize=False,
            beta1=0.9, beta2=self._beta2, eps=1e-8, lr=rate, weight_decay=0,
        )  # fmt: skip
