"""A BiGRU reads the last weeks, and a head turns all that is known into each coming week's distribution."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, silu, softplus

from models.forecasters.default.distribution import KNOTS, MEMORIES, Distribution
from models.forecasters.default.features import Features
from models.forecasters.interface import HORIZONS
from models.nn.gru import GRU
from models.nn.layers import Params, dense, init_dense

WEIGHTS_FILE = Path(__file__).with_name("pretrained.safetensors")
RECURRENT_UNITS = 16
TRUNK_UNITS = 128
HEAD_UNITS = 64
ADAPTING = ("own.weight", "own.bias", "direct.weight")  # each series' own correction to the shared forecast
HIDDEN = ("trunk.weight", "deeper.weight", "steer.weight", "ahead.weight", "mix.weight")
ROUNDING = 0.04  # of the pinball loss's corner, which gives MAML a second derivative
ZERO_WEIGHT = 0.5  # of the loss on whether a week is zero, beside that on its size
REVERSION, REVERSION_REACH, GROWTH = 0.6, 1.5, 0.05  # in the network's unit; chosen on 2017-2020
FIRST_GUESS = (-3.0, -2.1, -1.25, -0.63, 0.0, 0.63, 1.25, 2.1, 3.0)
# A rival is followed by one amount at the bottom of the distribution, one in the middle and one at the top.
_REACH = torch.tensor(FIRST_GUESS).div(2.1).clamp(-1, 1)
_THIRDS = torch.stack([(-_REACH).relu(), 1 - _REACH.abs(), _REACH.relu()])


class Encoded(NamedTuple):
    """All that does not adapt. Each is [task, origin, horizon, ...]."""

    shared: Tensor  # the knots in the network's unit, then the logit of a zero
    head: Tensor  # a series' own correction is computed from this
    ahead: Tensor  # and directly from this
    size: Tensor  # that came, in the network's unit; NaN if unknown or zero
    is_zero: Tensor  # NaN if unknown


def initial_params(like: Features, generator: torch.Generator) -> dict[str, Tensor]:
    """Random weights for features of these sizes, which forecast about what the filters do."""
    gru, ahead = _gru(like), like.ahead.shape[-1]
    hidden = {
        "trunk": (gru.width + like.summary.shape[-1], TRUNK_UNITS),
        "deeper": (TRUNK_UNITS, TRUNK_UNITS),
        "steer": (TRUNK_UNITS, 2 * HEAD_UNITS),
        "ahead": (ahead, HEAD_UNITS),
        "mix": (HEAD_UNITS, HEAD_UNITS),
    }
    outputs = {
        "follow": (HEAD_UNITS, like.rivals.shape[-1] * len(_THIRDS)),
        "memory": (HEAD_UNITS, len(MEMORIES)),
        "own": (HEAD_UNITS, len(KNOTS) + 1),
        "direct": (ahead, len(KNOTS) + 1),
    }
    params = gru.init(generator)
    for name, (inputs, width) in (hidden | outputs).items():
        shrink = 0.02 if name in outputs else 1.0
        params |= {key: shrink * value for key, value in init_dense(name, inputs, width, generator).items()}
    return params


def encoded(params: Params, features: Features) -> Encoded:
    read = _gru(features).final_states(params, features.window)
    trunk = silu(dense(params, "trunk", torch.cat([read, features.summary], dim=-1)))
    trunk = trunk + silu(dense(params, "deeper", trunk))
    gain, shift = dense(params, "steer", trunk).unsqueeze(-2).chunk(2, dim=-1)
    head = silu(torch.addcmul(shift, 1 + gain, dense(params, "ahead", features.ahead)))
    head = head + silu(dense(params, "mix", head))
    follows = dense(params, "follow", head).unflatten(-1, (len(_THIRDS), -1))
    moves = (follows * features.rivals.unsqueeze(-2)).sum(dim=-1) @ _THIRDS.to(head)
    zero_logit = features.zero_logit.unsqueeze(-2).expand(*head.shape[:-1], 1)
    outcome = features.outcome
    return Encoded(
        torch.cat([head.new_tensor(FIRST_GUESS) + moves, zero_logit], dim=-1),
        head,
        features.ahead,
        torch.where(outcome > 0, (features.smoothed - features.centre) / features.scale, torch.nan),
        torch.where(outcome.isnan(), outcome, outcome == 0),
    )


def losses(params: Params, data: Encoded) -> Tensor:
    """[task, origin, horizon]: the interval score of the size, and the log loss of whether it was zero."""
    knots, zero_logit = _outputs(params, data)
    errors = data.size.nan_to_num()[..., None] - knots
    pinball = errors.new_tensor(KNOTS) * errors + softplus(-errors, beta=1 / ROUNDING)
    log_loss = binary_cross_entropy_with_logits(zero_logit, data.is_zero.nan_to_num(), reduction="none")
    return 2 * pinball.mean(dim=-1) * ~data.size.isnan() + ZERO_WEIGHT * log_loss * ~data.is_zero.isnan()


def distribution(params: Params, data: Encoded, features: Features) -> Distribution:
    knots, zero_logit = _outputs(params, data)
    return Distribution(
        features.centre[..., None] + features.scale[..., None] * knots.sort().values,
        zero_logit.sigmoid(),
        dense(params, "memory", data.head).softmax(dim=-1),
        features.ceiling,
    )


def reverted(coming: Distribution, features: Features) -> Distribution:
    """Draws the far weeks towards the last half-year's mean count, and a little upwards.

    Real series go back to it more than simulated ones do, and are too few to teach the whole network so.
    A forecast that is far from it has seen the level shift, and is left nearly alone.
    """
    gap = features.half_year - (coming.knots[..., KNOTS.index(0.5)] - features.centre) / features.scale
    farness = ((gap.new_tensor(HORIZONS[: gap.shape[-1]]) - 2) / 6).clamp(0, 1)
    shift = farness * (REVERSION * gap / (1 + (gap / REVERSION_REACH) ** 2) + GROWTH) * features.scale
    return coming._replace(knots=coming.knots + shift[..., None])


def _outputs(params: Params, data: Encoded) -> tuple[Tensor, Tensor]:
    outputs = data.shared + dense(params, "own", data.head) + dense(params, "direct", data.ahead)
    return outputs[..., :-1], outputs[..., -1]


def _gru(like: Features) -> GRU:
    return GRU(like.window.shape[-1], RECURRENT_UNITS)
