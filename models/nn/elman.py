"""The recurrence and its training. Many small networks run side by side, along a first axis."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from models.forecasters.interface import Floats, Progress, Weights, no_progress
from models.nn.adam import Adam
from models.nn.devices import torch_device

WINDOW = 4
HIDDEN_UNITS = 6
STATE_DECAY = 0.5  # the paper's a
OUTPUT_DECAY = 0.5  # the paper's gamma
EPOCHS = 200
LEARNING_RATE = 0.04
WEIGHT_DECAY = 0.1  # against the summed error, so that it matters less as history grows
MIN_SPREAD = 0.02  # keeps a flat series' first change from being scaled beyond all bounds
_SHAPES = {
    "state": (HIDDEN_UNITS, HIDDEN_UNITS),  # W1
    "input": (1, HIDDEN_UNITS),  # W2
    "output": (HIDDEN_UNITS, 1),  # W3
    "feedback": (1, HIDDEN_UNITS),  # W4
    "hidden_bias": (1, HIDDEN_UNITS),
    "output_bias": (1, 1),
}


def recur(weights: dict[str, Tensor], windows: Tensor, double_feedback: bool = True) -> Tensor:
    """[network, window, step] -> [network, window]. Both contexts are empty when a window begins.

    A plain Elman network has one context, a copy of its last hidden state.
    """
    driven = torch.addcmul(weights["hidden_bias"], windows.permute(2, 0, 1)[..., None], weights["input"])
    hidden = driven[0].sigmoid()
    state_context, output_context = hidden.new_zeros(()), hidden.new_zeros(())
    for drive in driven[1:]:
        if double_feedback:
            state_context = STATE_DECAY * (state_context + hidden)
            output_context = OUTPUT_DECAY * (output_context + _output(weights, hidden))
            drive = torch.addcmul(drive, output_context, weights["feedback"])
        else:
            state_context = hidden
        hidden = torch.baddbmm(drive, state_context, weights["state"]).sigmoid()
    return _output(weights, hidden)[..., 0]


def _output(weights: dict[str, Tensor], hidden: Tensor) -> Tensor:
    return torch.baddbmm(weights["output_bias"], hidden, weights["output"])


def train(
    sets: Sequence[Floats],
    seeds: Sequence[int],
    *,
    double_feedback: bool = True,
    device: str = "cpu",
    progress: Progress = no_progress,
) -> Weights:
    """One network for each seed and its set of runs: [run, WINDOW + 1], a window and the value after it."""
    place = torch_device(device)
    centre = np.array([runs.mean() for runs in sets])
    spread = np.array([max(runs.std(), MIN_SPREAD) for runs in sets])
    padded = np.full((len(sets), max(map(len, sets)), WINDOW + 1), np.nan)
    for network, runs in enumerate(sets):
        padded[network, : len(runs)] = (runs - centre[network]) / spread[network]
    # Doubles keep a network's result the same whatever is trained beside it. Apple's GPUs have none.
    data = torch.tensor(padded, dtype=torch.float32 if place.type == "mps" else torch.float64, device=place)
    real, data = ~data[..., -1].isnan(), data.nan_to_num()
    weights = {name: start.to(data).requires_grad_() for name, start in _initial_weights(seeds).items()}
    adam = Adam(weights.values())
    for epoch in range(EPOCHS):
        errors = (recur(weights, data[..., :-1], double_feedback) - data[..., -1]) * real
        size = sum(values.square().sum() for name, values in weights.items() if "bias" not in name)
        slopes = adam.slopes(errors.square().sum() + WEIGHT_DECAY * size)
        adam.step(slopes, LEARNING_RATE * min(1, 3 * (1 - epoch / EPOCHS)))
        progress(epoch + 1, EPOCHS)
    learnt = {name: values.detach().cpu().double().numpy() for name, values in weights.items()}
    return learnt | {"centre": centre, "spread": spread}


def _initial_weights(seeds: Sequence[int]) -> dict[str, Tensor]:
    generators = [torch.Generator().manual_seed(seed) for seed in seeds]
    return {
        name: torch.stack([torch.rand(shape, generator=generator) - 0.5 for generator in generators])
        for name, shape in _SHAPES.items()
    }


def predict(weights: Weights, windows: Floats, double_feedback: bool = True) -> Floats:
    """[window, WINDOW] -> [window]: the mean of the networks' predictions."""
    centre, spread = weights["centre"][:, None], weights["spread"][:, None]
    scaled = torch.tensor((windows - centre[..., None]) / spread[..., None])
    outputs = recur({name: torch.tensor(weights[name]) for name in _SHAPES}, scaled, double_feedback)
    return (outputs.numpy() * spread + centre).mean(axis=0)
