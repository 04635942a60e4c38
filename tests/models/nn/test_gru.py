import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from models.nn.gru import GRU


def doubles(gru, seed):
    return {name: value.double() for name, value in gru.init(torch.Generator().manual_seed(seed)).items()}


def stock(gru, params):
    peer = torch.nn.GRU(gru.inputs, gru.hidden, gru.layers, batch_first=True, bidirectional=gru.bidirectional)
    peer.double().load_state_dict({name.removeprefix(gru.prefix): value for name, value in params.items()})
    return peer


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(1), dtype=torch.float64)


@given(st.integers(1, 3), st.booleans(), st.integers(1, 6), st.integers(1, 4))
def test_every_reading_equals_pytorchs(layers, bidirectional, steps, features):
    gru = GRU(features, 5, layers, bidirectional)
    params, inputs = doubles(gru, 0), noise(2, 3, steps, features)
    outputs, finals = stock(gru, params)(inputs.flatten(0, 1))
    top_finals = torch.cat(list(finals[-1 - bidirectional :]), dim=-1)
    torch.testing.assert_close(gru.outputs(params, inputs).flatten(0, 1), outputs)
    torch.testing.assert_close(gru.last_output(params, inputs).flatten(0, 1), outputs[:, -1])
    torch.testing.assert_close(gru.final_states(params, inputs).flatten(0, 1), top_finals)


def test_each_task_may_have_its_own_weights():
    gru = GRU(2, 4, layers=2)
    tasks, inputs = [doubles(gru, seed) for seed in range(3)], noise(3, 4, 5, 2)
    stacked = {name: torch.stack([params[name] for params in tasks]) for name in tasks[0]}
    expected = torch.stack([stock(gru, params)(x)[0] for params, x in zip(tasks, inputs, strict=True)])
    torch.testing.assert_close(gru.outputs(stacked, inputs), expected)


@pytest.mark.parametrize("check", [torch.autograd.gradcheck, torch.autograd.gradgradcheck])
def test_first_and_second_derivatives_match_finite_differences(check):
    gru = GRU(1, 2, layers=2)
    params = doubles(gru, 0)

    def run(inputs, *values):
        return gru.outputs(dict(zip(params, values, strict=True)), inputs)

    assert check(
        run, [value.requires_grad_() for value in (noise(2, 2, 3, 1), *params.values())], fast_mode=True
    )


def test_dropout_follows_its_generator_and_is_off_without_one():
    gru = GRU(1, 8, layers=2, dropout=0.3)
    params, inputs = doubles(gru, 0), noise(1, 4, 5, 1)
    first, again, other = (
        gru.outputs(params, inputs, torch.Generator().manual_seed(seed)) for seed in (0, 0, 1)
    )
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    torch.testing.assert_close(gru.outputs(params, inputs)[0], stock(gru, params)(inputs[0])[0])
