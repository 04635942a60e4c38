"""Rebuilds the weights that ship with sitcast, from simulated series alone, in about ten minutes.

python -m models.forecasters.default.pretrain
"""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor

from models.forecasters.default import meta, network
from models.forecasters.default.baseline import AHEAD
from models.forecasters.default.calendar import calendar_of
from models.forecasters.default.features import Features, features_of
from models.forecasters.default.simulate import simulated_counts
from models.nn.layers import Params

WEIGHTS_FILE = Path(__file__).with_name("simulated.safetensors")
WEEKS = 260
SERIES_PER_CALENDAR = 40
BATCH = 512


def pretrained(
    rounds: int = 20, calendars: int = 25, plain_steps: int = 600, meta_steps: int = 1500
) -> dict[str, Tensor]:
    """Plain training on fresh series each round, which is the cheaper way to learn most of it, then MAML."""
    rng, generator = np.random.default_rng(0), torch.Generator().manual_seed(0)

    @lru_cache(maxsize=1)
    def series_of(round_number: int) -> Features:
        """Fresh series whenever the number changes."""
        return Features(*map(torch.cat, zip(*(_simulated(rng) for _ in range(calendars)), strict=True)))

    def plain_loss(params: Params, step: int) -> Tensor:
        features = series_of(step // plain_steps)
        picks = [torch.randint(size, (1, BATCH), generator=generator) for size in features.scale.shape[:2]]
        batch = Features(*(each[*picks] for each in features))
        return network.pinball(params, (*network.encoded(params, batch), batch.outcome)).mean()

    def meta_loss(params: Params, step: int) -> Tensor:
        return meta.meta_loss(params, series_of(rounds + 4 * step // meta_steps), generator)

    params = meta.descend(
        network.initial_params(series_of(0), generator), plain_loss, rounds * plain_steps, 6e-3
    )
    return meta.descend(meta.with_step_sizes(params), meta_loss, meta_steps, 1e-4, step_size_rate=0.03)


def _simulated(rng: np.random.Generator) -> Features:
    calendar = calendar_of(np.datetime64("2008-01-07") + 7 * rng.integers(800), WEEKS + AHEAD)
    logs = np.log1p([simulated_counts(calendar[:WEEKS], rng) for _ in range(SERIES_PER_CALENDAR)])
    return meta.as_tensors(features_of(logs, calendar), logs)


if __name__ == "__main__":
    torch.set_num_threads(1)
    save_file(pretrained(), WEIGHTS_FILE, metadata={"trained_on": "simulated series only"})
