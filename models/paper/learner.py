"""How the paper's models learn: by MAML over years, or from pooled batches."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Generator, Tensor
from torch.nn.utils.rnn import pad_sequence

from models import ModelError
from models.forecasters.interface import Floats, Progress, Weights, no_progress
from models.forecasters.recursion import Predictor
from models.forecasters.windows import Pairs, Task
from models.nn.adam import Adam
from models.nn.devices import one_thread, torch_device
from models.nn.halves import in_halves
from models.nn.layers import Params, Randomness
from models.nn.maml import Examples, Maml
from models.paper.networks import NETWORKS, Network
from models.paper.own_module import OwnModule, seeded
from models.paper.recipe import META_PREFIX, Recipe

TASKS_PER_STEP = 8
WORTH_HALVING = 8192  # support pairs x hidden units; in a smaller step the threads only wait for Python


@dataclass(frozen=True)
class Schedule:
    """Training stops after `steps`, or once `patience` checks in a row find no lower validation loss."""

    steps: int
    first_check: int  # in a noisy year an untrained network, which says one constant, can score best
    check_every: int
    patience: int


META_SCHEDULE = Schedule(steps=100, first_check=20, check_every=5, patience=5)
POOLED_SCHEDULE = Schedule(steps=600, first_check=100, check_every=10, patience=10)


class Fitted(NamedTuple):
    """The losses are mean squared errors of scaled values, by step."""

    weights: Weights
    kept_step: int
    training_losses: dict[int, float]
    validation_losses: dict[int, float]


@dataclass(frozen=True)
class Learner(Recipe):
    """`name` is one of NETWORKS or `package.module:Class`, perhaps after META_PREFIX."""

    name: str
    seed: int = 0
    device: str = "cpu"

    def __post_init__(self) -> None:
        if not self.is_own and self.name.removeprefix(META_PREFIX) not in NETWORKS:
            raise ModelError(
                f"The paper has no model named {self.name!r}. Choose from: {', '.join(NETWORKS)}."
            )

    @property
    def is_own(self) -> bool:
        return ":" in self.name

    @property
    def adapts(self) -> bool:
        return self.name.startswith(META_PREFIX)

    @property
    def network(self) -> Network | OwnModule:
        name = self.name.removeprefix(META_PREFIX)
        build = partial(OwnModule, name) if self.is_own else NETWORKS[name]
        return build(window=self.window, hidden=self.hidden, layers=self.layers, dropout=self.dropout)

    def fit(
        self, training: Sequence[Task], validation: Sequence[Task], progress: Progress = no_progress
    ) -> Fitted:
        """The weights with the lowest validation loss; without validation tasks, those of the last step."""
        generator, schedule = (
            Generator().manual_seed(self.seed),
            META_SCHEDULE if self.adapts else POOLED_SCHEDULE,
        )
        params, steps = self.first_params(generator), self.steps or schedule.steps
        trained, validated, best, best_step = dict[int, float](), dict[int, float](), None, 0
        with one_thread(), seeded(self.seed) if self.is_own else nullcontext():
            descent = self.descent(params, training, generator)
            for step in range(1, steps + 1):
                trained[step] = next(descent)
                progress(step, steps)
                is_due = step >= schedule.first_check and step % schedule.check_every == 0
                if validation and (is_due or step == steps):
                    validated[step] = self._validation_loss(params, validation)
                    if validated[step] < validated.get(best_step, np.inf):
                        best, best_step = _arrays(params), step
                    elif step - best_step >= schedule.patience * schedule.check_every:
                        progress(steps, steps)
                        break
        return Fitted(best or _arrays(params), best_step or step, trained, validated)

    def first_params(self, generator: Generator) -> dict[str, Tensor]:
        device, network = torch_device(self.device), self.network
        return {
            name: value.to(device).requires_grad_(name not in network.fixed)
            for name, value in network.init(generator).items()
        }

    def descent(self, params: Params, tasks: Sequence[Task], generator: Generator) -> Iterator[float]:
        """Takes step after step on `params`, and yields the loss before each."""
        adam = Adam(value for value in params.values() if value.requires_grad)
        for loss, slopes in (self._meta_slopes if self.adapts else self._pooled_slopes)(
            params, tasks, generator, adam
        ):
            adam.step(slopes, self.outer_rate)
            yield loss

    def predictor(self, weights: Weights, support: Pairs) -> Predictor:
        """The network, on the CPU, after the inner steps on `support` if it is one that adapts."""
        network = self.network
        params: Params = {name: torch.from_numpy(array) for name, array in weights.items()}
        if self.adapts and len(support.labels):
            # For one task and many windows, a plain copy of the weights is quicker than factors.
            params = replace(self.maml(params), factored=()).adapt(params, examples([support]))

        def predict(windows: Floats) -> Floats:
            return network(params, torch.tensor(windows, dtype=torch.float32)[None])[0].double().numpy()

        return predict

    def maml(self, params: Params, generator: Randomness = None) -> Maml:
        """Dropout acts only when a generator is given."""
        network = self.network

        def squared_errors(params: Params, data: tuple[Tensor, Tensor]) -> Tensor:
            return (network(params, data[0], generator) - data[1]) ** 2

        matrices = {name for name, value in params.items() if value.dim() == 2 and min(value.shape) > 1}
        rates = {name: self.inner_rate for name in params if name not in network.fixed}
        return Maml(
            squared_errors, rates, self.inner_steps, () if self.is_own else matrices, self.order == "second"
        )

    def _meta_slopes(
        self, params: Params, tasks: Sequence[Task], generator: Generator, adam: Adam
    ) -> Iterator[tuple[float, Sequence[Tensor]]]:
        """Of the summed query losses of some tasks, under the parameters as they then are."""
        # Once glibc has freed a block this large, it keeps a step's memory instead of faulting it in anew.
        torch.empty(31 << 20, dtype=torch.uint8)

        def loss_of(support: Examples, query: Examples, part: slice, randomness: Randomness) -> Tensor:
            return (
                self.maml(params, randomness)
                .query_losses(params, _part(support, part), _part(query, part))
                .sum()
            )

        while True:
            chosen = [tasks[task] for task in _sample(len(tasks), TASKS_PER_STEP, generator)]
            supports = [
                task.support.take(_sample(len(task.support.labels), self.batch, generator)) for task in chosen
            ]
            support, query = (
                examples(supports, self.device),
                examples([task.query for task in chosen], self.device),
            )
            is_large = len(chosen) > 1 and support.mask.numel() * self.hidden >= WORTH_HALVING
            if is_large and self.device == "cpu" and not self.is_own:
                total, slopes = in_halves(
                    partial(loss_of, support, query), adam.slopes, len(chosen), generator
                )
                yield total / len(chosen), slopes
            else:
                loss = loss_of(support, query, slice(None), generator)
                yield loss.item() / len(chosen), adam.slopes(loss)

    def _pooled_slopes(
        self, params: Params, tasks: Sequence[Task], generator: Generator, adam: Adam
    ) -> Iterator[tuple[float, Sequence[Tensor]]]:
        maml, pairs = self.maml(params, generator), Pairs.join([task.pairs for task in tasks])
        while True:
            for batch in torch.randperm(len(pairs.labels), generator=generator).split(self.batch):
                loss = maml.task_losses(params, examples([pairs.take(batch.numpy())], self.device)).sum()
                yield loss.item(), adam.slopes(loss)

    @torch.no_grad()
    def _validation_loss(self, params: Params, tasks: Sequence[Task]) -> float:
        """Over whole years, each part predicted after adapting to the other.

        A query set alone is 16 weeks, which would stop training by chance.
        """
        maml, total = self.maml(params), 0.0
        for task in tasks:
            parts = [task.support, task.query]
            own = maml.adapt(params, examples(parts[::-1], self.device)) if self.adapts else params
            scored = examples(parts, self.device)
            total += float(maml.task_losses(own, scored) @ scored.mask.sum(dim=1))
        return total / sum(len(task.pairs.labels) for task in tasks)


def examples(sets: Sequence[Pairs], device: str = "cpu") -> Examples:
    """One set of pairs for each task, padded to the longest."""

    def padded(arrays: list[Floats]) -> Tensor:
        return pad_sequence(
            [torch.tensor(array, dtype=torch.float32) for array in arrays], batch_first=True
        ).to(device)

    data = padded([pairs.inputs for pairs in sets]), padded([pairs.labels for pairs in sets])
    return Examples(data, padded([np.ones_like(pairs.labels) for pairs in sets]))


def _part(whole: Examples, tasks: slice) -> Examples:
    return Examples([each[tasks] for each in whole.data], whole.mask[tasks])


def _sample(population: int, most: int, generator: Generator) -> np.ndarray:
    return torch.randperm(population, generator=generator)[:most].numpy()


def _arrays(params: Params) -> Weights:
    return {name: value.detach().cpu().numpy().copy() for name, value in params.items()}
