import pytest
import torch
from torch import nn

from models.paper.networks import NETWORKS, Lstm, Tcn

WINDOWS = torch.randn(1, 20, 5, generator=torch.Generator().manual_seed(1))


def first_params(network):
    return network.init(torch.Generator().manual_seed(0))


@pytest.mark.parametrize("name", NETWORKS)
def test_every_week_and_every_weight_has_a_part_in_the_forecast(name):
    network = NETWORKS[name](hidden=16)
    params = {key: value.requires_grad_() for key, value in first_params(network).items()}
    windows = WINDOWS.clone().requires_grad_()
    network(params, windows).sum().backward()
    idle = [key for key, value in params.items() if value.grad is None or not value.grad.any()]
    # The top reverse direction takes one step, from a zero state.
    assert idle == (["gru.weight_hh_l2_reverse"] if "bigru" in name else [])
    assert windows.grad.abs().sum(dim=(0, 1)).all()


def test_the_lstm_equals_pytorchs():
    network, peer = Lstm(hidden=6), nn.LSTM(1, 6, 3, batch_first=True)
    params = first_params(network)
    names = {"weight_ih": "weight", "weight_hh": "recurrent", "bias_ih": "bias"}
    state = {
        f"{theirs}_l{layer}": params[f"lstm{layer}.{ours}"]
        for theirs, ours in names.items()
        for layer in range(3)
    }
    peer.load_state_dict(state | {f"bias_hh_l{layer}": torch.zeros(24) for layer in range(3)})
    torch.testing.assert_close(
        network.body(params, WINDOWS[..., None], None)[0], peer(WINDOWS[0, ..., None])[0][:, -1]
    )


def test_the_tcn_equals_dilated_causal_convolutions():
    network = Tcn(hidden=6)
    params = first_params(network)

    def convolve(name, signal, taps, dilation=1):
        kernel = params[f"{name}.weight"].unflatten(1, (taps, -1)).mT
        padded = nn.functional.pad(signal, ((taps - 1) * dilation, 0))
        return nn.functional.conv1d(padded, kernel, params[f"{name}.bias"], dilation=dilation)

    signal = WINDOWS[0, :, None]
    for block in range(3):
        inner = convolve(f"second{block}", convolve(f"first{block}", signal, 2, 2**block).relu(), 2, 2**block)
        signal = (inner.relu() + (signal if block else convolve("widen", signal, 1))).relu()
    torch.testing.assert_close(network.body(params, WINDOWS[..., None], None)[0], signal[..., -1])
