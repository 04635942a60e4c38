"""The network: a BiGRU reads the last weeks, and a head turns all that is known into quantiles."""

import torch
from torch import Tensor
from torch.nn.functional import silu, softplus

from models.forecasters.default.baseline import AHEAD
from models.forecasters.default.features import Features
from models.forecasters.interface import QUANTILES
from models.nn.gru import GRU
from models.nn.layers import Params, dense, init_dense

RECURRENT_UNITS = 12
TRUNK_UNITS = 128
HEAD_UNITS = 56
ADAPTING = ("own.weight", "own.bias")  # each series' own correction to the shared forecast
ROUNDING = 0.04  # of the pinball loss's corner, which gives MAML a second derivative
FIRST_GUESS = (-2.1, -1.25, -0.63, 0.0, 0.63, 1.25, 2.1)


def initial_params(like: Features, generator: torch.Generator) -> dict[str, Tensor]:
    """Random weights for features of these sizes, which forecast about what the filters do."""
    gru, ahead, pulls = _gru(like), like.ahead.shape[-1], like.pulls.shape[-1]
    layers = {
        "trunk": (gru.width + like.habits.shape[-1], TRUNK_UNITS),
        "horizons": (TRUNK_UNITS, AHEAD * HEAD_UNITS),
        "ahead": (ahead, HEAD_UNITS),
        "mix": (HEAD_UNITS, HEAD_UNITS),
        "follow": (HEAD_UNITS, pulls * len(QUANTILES)),
        "own": (HEAD_UNITS + ahead, len(QUANTILES)),
    }
    params = gru.init(generator)
    for name, sizes in layers.items():
        shrink = 0.02 if name in ("follow", "own") else 1.0
        params |= {key: shrink * value for key, value in init_dense(name, *sizes, generator).items()}
    return params


def encoded(params: Params, features: Features) -> tuple[Tensor, Tensor]:
    """The part that all series share: its quantiles, and what a series' own correction is computed from."""
    read = _gru(features).final_states(params, features.window)
    trunk = silu(dense(params, "trunk", torch.cat([read, features.habits], dim=-1)))
    head = silu(
        dense(params, "horizons", trunk).unflatten(-1, (AHEAD, -1)) + dense(params, "ahead", features.ahead)
    )
    head = head + silu(dense(params, "mix", head))
    follows = dense(params, "follow", head).unflatten(-1, (-1, len(QUANTILES)))
    shared = head.new_tensor(FIRST_GUESS) + (features.pulls[..., None] * follows).sum(dim=-2)
    return shared, torch.cat([head, features.ahead], dim=-1)


def quantiles(params: Params, shared: Tensor, basis: Tensor) -> Tensor:
    """[series, origin, horizon, quantile], in the network's unit, and not yet sorted."""
    return shared + dense(params, "own", basis)


def pinball(params: Params, data: tuple[Tensor, Tensor, Tensor]) -> Tensor:
    """Each origin's weighted interval score over the horizons whose outcome is known."""
    shared, basis, outcome = data
    errors = outcome.nan_to_num()[..., None] - quantiles(params, shared, basis)
    losses = errors.new_tensor(QUANTILES) * errors + softplus(-errors, beta=1 / ROUNDING)
    return 2 * (losses.mean(dim=-1) * ~outcome.isnan()).mean(dim=-1)


def _gru(like: Features) -> GRU:
    return GRU(like.window.shape[-1], RECURRENT_UNITS)
