"""Where networks run, and on how many threads."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from models import ModelError

if TYPE_CHECKING:
    import torch


def torch_device(name: str) -> "torch.device":
    """The device of that name, once it has shown that it can hold a tensor."""
    import torch

    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (AssertionError, ImportError, RuntimeError) as error:  # each back end refuses in its own way
        raise ModelError(
            f"Cannot train on the device {name!r}: PyTorch {torch.__version__} finds none of that name here. "
            "Use 'cpu', or a GPU such as 'cuda' or 'cuda:1' with a build of PyTorch that supports it."
        ) from error
    return device


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then add up in one order on any machine, and no thread spins waiting for a core that is busy.

    Operations as small as ours lose little by it. A process that has not loaded torch is left without.
    """
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
