"""A user's own `nn.Module`, named as `package.module:Class`, in the shape of the paper's networks."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.attention import SDPBackend, sdpa_kernel

from models import ModelError
from models.nn.layers import Params, Randomness

PROBE_WINDOWS = 3


class OwnModule:
    """Its class is given those of the `sizes` that it names. It maps [window, week] to [window]."""

    def __init__(self, name: str, **sizes: float) -> None:
        self.name, self._window = name, int(sizes["window"])
        with self._blamed():
            self._class = load_class(name)
            named = inspect.signature(self._class).parameters
            self._sizes = {key: value for key, value in sizes.items() if key in named}
            self._module = self._build(seed=0)
        self._dimensions = {key: value.dim() for key, value in _state(self._module).items()}
        self.fixed = {key for key, value in _state(self._module).items() if not value.requires_grad}
        if self.fixed == self._dimensions.keys():
            raise ModelError(f"{name} has no parameters to train.")

    def init(self, generator: torch.Generator) -> dict[str, Tensor]:
        """Its parameters and its buffers."""
        return {key: value.detach() for key, value in _state(self._build(generator.initial_seed())).items()}

    def __call__(self, params: Params, windows: Tensor, generator: Randomness = None) -> Tensor:
        """Task by task, since `vmap` does not take PyTorch's recurrent layers."""
        self._module.train(generator is not None)
        outputs = []
        # The fused kernels of attention and of cuDNN have no second derivatives.
        with self._blamed(), sdpa_kernel(SDPBackend.MATH), torch.backends.cudnn.flags(enabled=False):
            for task, own in enumerate(windows):
                state = {
                    key: value[task] if value.dim() > self._dimensions[key] else value
                    for key, value in params.items()
                }
                outputs.append(functional_call(self._module, state, own).reshape(len(own)))
        return torch.stack(outputs)

    def _build(self, seed: int) -> nn.Module:
        with seeded(seed), torch.no_grad():
            module = self._class(**self._sizes)
            output = module.eval()(torch.zeros(PROBE_WINDOWS, self._window))  # lazy layers take shape here
        if getattr(output, "shape", None) not in ((PROBE_WINDOWS,), (PROBE_WINDOWS, 1)):
            found = list(output.shape) if isinstance(output, Tensor) else f"a {type(output).__name__}"
            raise ModelError(
                f"{self.name} must map [batch, window] to [batch] or [batch, 1]. "
                f"For [{PROBE_WINDOWS}, {self._window}] it gave {found}."
            )
        return module

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except ModelError:
            raise
        except Exception as error:
            raise ModelError(
                f"{self.name} failed with {type(error).__name__}: {error}\nIt is given windows as "
                f"[batch, {self._window}]. SITCAST_DEBUG=1 shows where it happened."
            ) from error


def load_class(name: str) -> type[nn.Module]:
    """From the working folder, or from anywhere that Python looks."""
    module_name, _, class_name = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = import_module(module_name)
    except ModuleNotFoundError as error:
        raise ModelError(f"Cannot load {name}: {error}, in {Path.cwd()} or on Python's path.") from error
    found = getattr(module, class_name, None)
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise ModelError(
            f"Cannot load {name}: {module.__file__} has no nn.Module class named {class_name!r}."
        )
    return found


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Stock layers draw from PyTorch's global generator, which is put back afterwards."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def _state(module: nn.Module) -> dict[str, Tensor]:
    return {**dict(module.named_parameters()), **dict(module.named_buffers())}
