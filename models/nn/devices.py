"""Where training runs."""

import torch

from models import ModelError


def torch_device(name: str) -> torch.device:
    """The device of that name, once it has shown that it can hold a tensor."""
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (AssertionError, ImportError, RuntimeError) as error:  # each back end refuses in its own way
        raise ModelError(
            f"Cannot train on the device {name!r}: PyTorch {torch.__version__} finds none of that name here. "
            "Use 'cpu', or a GPU such as 'cuda' or 'cuda:1' with a build of PyTorch that supports it."
        ) from error
    return device
