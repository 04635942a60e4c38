from dataclasses import replace

import pytest
import torch

from models.nn.gru import GRU
from models.nn.layers import dense, init_dense
from models.nn.maml import Examples, Maml

NETWORK = GRU(1, 3, layers=2)


def squared_errors(params, data):
    inputs, labels = data
    return (dense(params, "head", NETWORK.last_output(params, inputs))[..., 0] - labels) ** 2


def examples(seed, sizes):
    generator = torch.Generator().manual_seed(seed)
    inputs = torch.randn(len(sizes), max(sizes), 4, 1, generator=generator, dtype=torch.float64)
    return Examples((inputs, inputs.sum((2, 3))), torch.arange(max(sizes)) < torch.tensor(sizes)[:, None])


def one_task(batch, task):
    kept = batch.mask[task]
    return Examples([part[task, kept][None] for part in batch.data], kept[kept][None])


@pytest.fixture
def params():
    generator = torch.Generator().manual_seed(0)
    values = NETWORK.init(generator) | init_dense("head", NETWORK.width, 1, generator)
    return {name: value.double().requires_grad_() for name, value in values.items()}


@pytest.fixture(params=["copied", "factored"])
def maml_of(request, params):
    factored = [name for name in params if "weight" in name] if request.param == "factored" else []
    return lambda sizes, steps=1: Maml(squared_errors, sizes, steps, factored)


SUPPORT, QUERY = examples(1, [5, 2, 4]), examples(2, [3, 3, 1])


@pytest.mark.parametrize("steps", [1, 2])
def test_meta_gradient_matches_finite_differences(params, maml_of, steps):
    def meta_loss(size, *values):
        maml = maml_of(dict.fromkeys(params, size), steps)
        return maml.query_losses(dict(zip(params, values, strict=True)), SUPPORT, QUERY)

    size = torch.tensor(0.3, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(meta_loss, [size, *params.values()], fast_mode=True, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("steps", [1, 3])
def test_a_ragged_batch_equals_plain_descent_on_each_task(params, maml_of, steps):
    maml = maml_of(dict.fromkeys(params, 0.1), steps)
    expected = []
    for task in range(3):
        own = {name: value.detach().clone().requires_grad_() for name, value in params.items()}
        descent = torch.optim.SGD(own.values(), lr=0.1)
        for _ in range(steps):
            descent.zero_grad()
            squared_errors(own, one_task(SUPPORT, task).data).mean().backward()
            descent.step()
        expected.append(squared_errors(own, one_task(QUERY, task).data).mean())
    torch.testing.assert_close(maml.query_losses(params, SUPPORT, QUERY), torch.stack(expected))
    torch.testing.assert_close(maml.task_losses(maml.adapt(params, SUPPORT), QUERY), torch.stack(expected))


def test_the_first_order_gradient_is_the_query_gradient_at_the_adapted_weights(params, maml_of):
    maml = replace(maml_of(dict.fromkeys(params, 0.1), 2), second_order=False)
    found = torch.autograd.grad(
        maml.query_losses(params, SUPPORT, QUERY).sum(), list(params.values()), materialize_grads=True
    )
    adapted = [value.requires_grad_() for value in replace(maml, factored=()).adapt(params, SUPPORT).values()]
    loss = maml.task_losses(dict(zip(params, adapted, strict=True)), QUERY).sum()
    torch.testing.assert_close(
        found, [each.sum(0) for each in torch.autograd.grad(loss, adapted, materialize_grads=True)]
    )


def test_adapting_lowers_the_support_loss_and_leaves_no_graph(params, maml_of):
    maml = maml_of(dict.fromkeys(params, 0.05))
    with torch.no_grad():
        adapted = maml.adapt(params, SUPPORT)
    after = maml.task_losses(adapted, SUPPORT)
    assert (after < maml.task_losses(params, SUPPORT)).all()
    assert not after.requires_grad


def test_only_the_named_parameters_adapt(params):
    adapted = Maml(squared_errors, {"head.bias": 0.1}).adapt(params, SUPPORT)
    assert [name for name in params if not torch.equal(adapted[name], params[name])] == ["head.bias"]


def test_a_task_without_support_keeps_the_shared_parameters(params, maml_of):
    maml = maml_of(dict.fromkeys(params, 0.1))
    losses = maml.query_losses(params, examples(1, [3, 0, 3]), QUERY)
    assert torch.isclose(losses, maml.task_losses(params, QUERY)).tolist() == [False, True, False]
