"""One gradient from two threads, each with half of the tasks.

PyTorch's own threads meet after every operation, so one busy core stalls them all. These meet once a step.
The halves are the same on any machine, and so is the result.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Lock

import torch
from torch import Tensor

from models.nn.layers import Draw

Slopes = Callable[[Tensor], Sequence[Tensor]]


def in_halves(
    loss_of: Callable[[slice, Draw], Tensor], slopes_of: Slopes, tasks: int, generator: torch.Generator
) -> tuple[float, list[Tensor]]:
    """The summed loss and slopes. Each half gets its part of the numbers that the whole would have drawn."""
    drawn: list[Tensor] = []
    lock = Lock()

    def work(part: slice) -> tuple[float, Sequence[Tensor]]:
        calls = count()

        def draw(like: Tensor) -> Tensor:
            call = next(calls)
            with lock:
                if call == len(drawn):
                    drawn.append(torch.rand((tasks, *like.shape[1:]), generator=generator, dtype=like.dtype))
            return drawn[call][part].clone()

        loss = loss_of(part, draw)
        return loss.item(), slopes_of(loss)

    with ThreadPoolExecutor(initializer=torch.set_num_threads, initargs=(1,)) as helper:
        second = helper.submit(work, slice(tasks // 2, None))
        (loss, slopes), (other_loss, other_slopes) = work(slice(tasks // 2)), second.result()
    return loss + other_loss, [one + other for one, other in zip(slopes, other_slopes, strict=True)]
