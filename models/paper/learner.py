"""How the paper's models learn: MAML over years for maml-bigru, and pooled batches for its rivals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Generator, Tensor
from torch.nn.utils.rnn import pad_sequence

from models import ModelError
from models.forecasters.interface import Floats, Progress, Weights, no_progress
from models.forecasters.recursion import Predictor
from models.forecasters.windows import Pairs, Task
from models.nn.devices import torch_device
from models.nn.layers import Params
from models.nn.maml import Examples, Maml
from models.paper.networks import NETWORKS, Network

META_LEARNER = "maml-bigru"
INNER_RATE = 0.01
OUTER_RATE = 0.001
BATCH = 32
TASKS_PER_STEP = 8


@dataclass(frozen=True)
class Schedule:
    """Training stops after `steps`, or once `patience` checks in a row find no lower validation loss."""

    steps: int
    first_check: int  # in a noisy year an untrained network, which says one constant, can score best
    check_every: int
    patience: int


META_SCHEDULE = Schedule(steps=100, first_check=20, check_every=5, patience=5)
POOLED_SCHEDULE = Schedule(steps=600, first_check=100, check_every=10, patience=10)


@dataclass(frozen=True)
class Learner:
    """One of the eight models. `steps` and `hidden` depart from the recipe, for quick trials."""

    name: str
    seed: int = 0
    device: str = "cpu"
    steps: int | None = None
    hidden: int = Network.hidden

    def __post_init__(self) -> None:
        if self.name not in NETWORKS:
            raise ModelError(
                f"The paper has no model named {self.name!r}. Choose from: {', '.join(NETWORKS)}."
            )

    @property
    def network(self) -> Network:
        return NETWORKS[self.name](hidden=self.hidden)

    @property
    def adapts(self) -> bool:
        return self.name == META_LEARNER

    def fit(
        self, training: Sequence[Task], validation: Sequence[Task], progress: Progress = no_progress
    ) -> Weights:
        """The weights with the lowest validation loss; without validation tasks, those of the last step."""
        device, generator = torch_device(self.device), Generator().manual_seed(self.seed)
        params = {
            name: value.to(device).requires_grad_() for name, value in self.network.init(generator).items()
        }
        schedule = META_SCHEDULE if self.adapts else POOLED_SCHEDULE
        steps, optimiser = self.steps or schedule.steps, new_optimiser(params)
        losses = (self.meta_losses if self.adapts else self._pooled_losses)(params, training, generator)
        best, best_loss, best_step = {}, np.inf, 0
        for step in range(1, steps + 1):
            descend(optimiser, next(losses))
            progress(step, steps)
            is_due = step >= schedule.first_check and step % schedule.check_every == 0
            if validation and (is_due or step == steps):
                if (loss := self._validation_loss(params, validation)) < best_loss:
                    best, best_loss, best_step = _arrays(params), loss, step
                elif step - best_step >= schedule.patience * schedule.check_every:
                    progress(steps, steps)
                    break
        return best or _arrays(params)

    def predictor(self, weights: Weights, support: Pairs) -> Predictor:
        """The network, on the CPU, after the inner step on `support` if it is one that adapts."""
        params: Params = {name: torch.from_numpy(array) for name, array in weights.items()}
        if self.adapts and len(support.labels):
            # For one task and many windows, a plain copy of the weights is quicker than factors.
            params = replace(self.maml(params), factored=()).adapt(params, examples([support]))

        def predict(windows: Floats) -> Floats:
            return self.network(params, torch.tensor(windows, dtype=torch.float32)[None])[0].double().numpy()

        return predict

    def maml(self, params: Params, generator: Generator | None = None) -> Maml:
        """Dropout acts only when a generator is given."""
        network = self.network

        def squared_errors(params: Params, data: tuple[Tensor, Tensor]) -> Tensor:
            return (network(params, data[0], generator) - data[1]) ** 2

        factored = {name for name, value in params.items() if value.dim() == 2 and min(value.shape) > 1}
        return Maml(squared_errors, dict.fromkeys(params, INNER_RATE), factored=factored)

    def meta_losses(self, params: Params, tasks: Sequence[Task], generator: Generator) -> Iterator[Tensor]:
        """Step after step, the summed query losses of some tasks, under the parameters as they then are."""
        # Once glibc has freed a block this large, it keeps a step's memory instead of faulting it in anew.
        torch.empty(31 << 20, dtype=torch.uint8)
        maml = self.maml(params, generator)
        while True:
            chosen = [tasks[task] for task in _sample(len(tasks), TASKS_PER_STEP, generator)]
            supports = [
                task.support.take(_sample(len(task.support.labels), BATCH, generator)) for task in chosen
            ]
            queries = [task.query for task in chosen]
            yield maml.query_losses(
                params, examples(supports, self.device), examples(queries, self.device)
            ).sum()

    def _pooled_losses(self, params: Params, tasks: Sequence[Task], generator: Generator) -> Iterator[Tensor]:
        maml, pairs = self.maml(params, generator), Pairs.join([task.pairs for task in tasks])
        while True:
            for batch in torch.randperm(len(pairs.labels), generator=generator).split(BATCH):
                yield maml.task_losses(params, examples([pairs.take(batch.numpy())], self.device)).sum()

    @torch.no_grad()
    def _validation_loss(self, params: Params, tasks: Sequence[Task]) -> float:
        """The summed squared error over whole years, each part predicted after adapting to the other.

        A query set alone is 16 weeks, which would stop training by chance.
        """
        maml, total = self.maml(params), 0.0
        for task in tasks:
            parts = [task.support, task.query]
            own = maml.adapt(params, examples(parts[::-1], self.device)) if self.adapts else params
            scored = examples(parts, self.device)
            total += float(maml.task_losses(own, scored) @ scored.mask.sum(dim=1))
        return total


def new_optimiser(params: Params) -> torch.optim.Optimizer:
    return torch.optim.Adam(params.values(), lr=OUTER_RATE, fused=True)


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def examples(sets: Sequence[Pairs], device: str = "cpu") -> Examples:
    """One set of pairs for each task, padded to the longest."""

    def padded(arrays: list[Floats]) -> Tensor:
        return pad_sequence(
            [torch.tensor(array, dtype=torch.float32) for array in arrays], batch_first=True
        ).to(device)

    data = padded([pairs.inputs for pairs in sets]), padded([pairs.labels for pairs in sets])
    return Examples(data, padded([np.ones_like(pairs.labels) for pairs in sets]))


def _sample(population: int, most: int, generator: Generator) -> np.ndarray:
    return torch.randperm(population, generator=generator)[:most].numpy()


def _arrays(params: Params) -> Weights:
    return {name: value.detach().cpu().numpy().copy() for name, value in params.items()}
