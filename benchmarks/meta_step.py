"""The paper's second-order meta-step beside `higher` and a functional loop over `nn.GRU`.

Needs the `bench` extra. A step is the inner step, the query losses, their gradient and Adam's update.
"""

from collections.abc import Callable
from functools import partial

import higher
import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import mse_loss

from benchmarks.timing import median_seconds, print_ratio
from models.forecasters.windows import WINDOW_WEEKS, Pairs, Task
from models.nn.devices import one_thread
from models.paper.learner import Learner, examples
from models.paper.recipe import META_LEARNER

ROUNDS = 15
SIZES = ((8, 32, 15), (2, 11, 5))  # tasks, support, query: the paper's, and a short history's
LEARNER = Learner(META_LEARNER)


class StockBiGru(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        size = LEARNER.network
        self.gru = nn.GRU(
            1, size.hidden, size.layers, batch_first=True, dropout=size.dropout, bidirectional=True
        )
        self.dropout = nn.Dropout(size.dropout)
        self.head = nn.Linear(2 * size.hidden, 1)

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(self.dropout(self.gru(windows.unsqueeze(-1))[0][:, -1])).squeeze(-1)


Sets = list[tuple[Tensor, Tensor, Tensor, Tensor]]  # each task's support inputs and labels, then its query's


def with_higher(network: nn.Module, sets: Sets) -> None:
    inner = torch.optim.SGD(network.parameters(), lr=LEARNER.inner_rate)
    for inputs, labels, query_inputs, query_labels in sets:
        with higher.innerloop_ctx(network, inner, copy_initial_weights=False) as (adapted, descent):
            descent.step(mse_loss(adapted(inputs), labels))
            mse_loss(adapted(query_inputs), query_labels).backward()


def with_functional_call(network: nn.Module, sets: Sets) -> None:
    params = dict(network.named_parameters())
    for inputs, labels, query_inputs, query_labels in sets:
        slopes = torch.autograd.grad(
            mse_loss(network(inputs), labels), list(params.values()), create_graph=True
        )
        adapted = {
            name: value.sub(slope, alpha=LEARNER.inner_rate)
            for (name, value), slope in zip(params.items(), slopes, strict=True)
        }
        mse_loss(functional_call(network, adapted, (query_inputs,)), query_labels).backward()


PEERS = {"higher": with_higher, "functional loop": with_functional_call}


def main() -> None:
    for size in SIZES:
        tasks = random_tasks(*size)
        check_gradients(tasks)
        rivals = {"ours": our_step(tasks)} | {name: peer_step(peer, tasks) for name, peer in PEERS.items()}
        median_seconds(rivals, rounds=2)  # warms up
        seconds = median_seconds(rivals, ROUNDS)
        for name in PEERS:
            print_ratio(
                "Meta-step, {} tasks of {} + {} windows".format(*size), seconds["ours"], name, seconds[name]
            )


def random_tasks(tasks: int, support: int, query: int) -> list[Task]:
    rng = np.random.default_rng(0)

    def pairs(count: int) -> Pairs:
        return Pairs(rng.uniform(-1, 1, (count, WINDOW_WEEKS)), rng.uniform(-1, 1, count), np.arange(count))

    return [Task(year, pairs(support), pairs(query)) for year in range(tasks)]


def our_step(tasks: list[Task]) -> Callable[[], float]:
    """What `Learner.fit` does in each turn of its loop. The peers have all of PyTorch's threads."""
    descent = LEARNER.descent(first_params(), tasks, torch.Generator().manual_seed(0))
    return one_thread()(lambda: next(descent))


def peer_step(peer: Callable[[nn.Module, Sets], None], tasks: list[Task]) -> Callable[[], None]:
    network = stock_network()
    optimiser = torch.optim.Adam(network.parameters(), lr=LEARNER.outer_rate, fused=True)
    backward = partial(peer, network, sets_of(tasks))

    def step() -> None:
        optimiser.zero_grad()
        backward()
        optimiser.step()

    return step


def check_gradients(tasks: list[Task]) -> None:
    """With dropout off, as each side draws its masks in its own way."""
    params = first_params()
    support, query = examples([task.support for task in tasks]), examples([task.query for task in tasks])
    loss = LEARNER.maml(params).query_losses(params, support, query).sum()
    ours = dict(
        zip(params, torch.autograd.grad(loss, list(params.values()), materialize_grads=True), strict=True)
    )
    for peer_name, peer in PEERS.items():
        network = stock_network().eval()
        peer(network, sets_of(tasks))
        for name, value in network.named_parameters():
            assert (ours[name] - value.grad).norm() <= 1e-5 * value.grad.norm(), (
                f"{name} differs from {peer_name}'s"
            )


def first_params() -> dict[str, Tensor]:
    return LEARNER.first_params(torch.Generator().manual_seed(0))


def stock_network() -> StockBiGru:
    network = StockBiGru()
    network.load_state_dict(first_params())
    return network


def sets_of(tasks: list[Task]) -> Sets:
    as_tensor = partial(torch.tensor, dtype=torch.float32)
    return [
        (
            as_tensor(support.inputs),
            as_tensor(support.labels),
            as_tensor(query.inputs),
            as_tensor(query.labels),
        )
        for _, support, query in tasks
    ]


if __name__ == "__main__":
    main()
