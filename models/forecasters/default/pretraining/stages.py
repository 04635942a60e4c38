"""Pre-training: on simulated series, then with a few real ones among them, then by MAML."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from models.forecasters.default import meta, network
from models.forecasters.default.descent import descend
from models.forecasters.default.distribution import MEMORIES, Distribution, errors_of
from models.forecasters.default.features import Features
from models.forecasters.default.history import History
from models.forecasters.default.pretraining.pools import real_history, simulated_history
from models.forecasters.default.track import track_of
from models.forecasters.interface import HORIZONS, NEAR_WEEKS, TOTAL_WEEKS, Panel
from models.nn.layers import Params

BATCH, FAR_BATCH = 512, 320
FAR_EVERY = 4  # steps: most look only at the near weeks, which cost less and matter more
ORIGINS_PER_HISTORY = 12_000
STEPS_PER_POOL = 1500
RATE, MATRIX_RATE = 2e-3, 0.015
REAL_SHARE = 0.06  # more, and the few real series are learnt by heart
PATHS = 32
TOTAL_WEIGHTS = (0.12, 0.3)
TASKS = 16

Source = Callable[[], History]


def pretrained(
    real: Panel, steps: tuple[int, int, int] = (21_000, 1500, 1000), histories: int = 25
) -> dict[str, Tensor]:
    rng, generator = np.random.default_rng(0), torch.Generator().manual_seed(0)
    simulated, varied = partial(simulated_history, rng), partial(real_history, real, rng)
    mixed: dict[Source, float] = {simulated: 1 - REAL_SHARE, varied: REAL_SHARE}
    params = network.initial_params(_origins(simulated(), rng)[0], generator)
    params = plainly(params, {simulated: 1.0}, steps[0], 1.0, histories, rng)
    params = plainly(params, mixed, steps[1], 0.1, histories, rng)
    return by_maml(meta.with_inner_settings(params), mixed, steps[2], histories, rng)


def plainly(
    params: Params, shares: dict[Source, float], steps: int, pace: float, histories: int, rng: Generator
) -> dict[str, Tensor]:
    """Ordinary training, the cheaper way to learn most of it. Each source has its share of a batch."""

    @lru_cache(maxsize=1)
    def pools(number: int) -> list[list[Features]]:
        """Fresh origins whenever the number changes: each source's near ones and far ones."""
        drawn = ([_origins(source(), rng) for _ in range(histories)] for source in shares)
        return [[_joined(parts) for parts in zip(*each, strict=True)] for each in drawn]

    def loss(params: Params, step: int) -> Tensor:
        is_far = step % FAR_EVERY == FAR_EVERY - 1
        size = FAR_BATCH if is_far else BATCH
        pairs = zip(pools(step // STEPS_PER_POOL), shares.values(), strict=True)
        drawn = _joined([_drawn(pool[is_far], round(share * size), rng) for pool, share in pairs])
        batch = Features(*(each[None] for each in drawn))
        encoded = network.encoded(params, batch)
        weekly = network.losses(params, encoded).mean()
        return (
            weekly + totals_loss(network.distribution(params, encoded, batch), batch, rng)
            if is_far
            else weekly
        )

    rates = {name: pace * (MATRIX_RATE if name in network.HIDDEN else RATE) for name in params}
    return descend(params, loss, steps, rates, network.HIDDEN)


def by_maml(
    params: Params, shares: dict[Source, float], steps: int, histories: int, rng: Generator
) -> dict[str, Tensor]:
    """Learns where the inner step starts from, its size for each weight, and how far back it looks."""
    count = max(TASKS, steps * TASKS // (4 * histories))
    pools = [
        _joined([meta.random_tasks(track_of(source()), count, rng) for _ in range(histories)])
        for source in shares
    ]

    def loss(params: Params, step: int) -> Tensor:
        pairs = zip(pools, shares.values(), strict=True)
        tasks = _joined([_drawn(pool, round(share * TASKS), rng) for pool, share in pairs])
        return meta.query_loss(params, network.encoded(params, tasks))

    return descend(
        params, loss, steps, dict.fromkeys(network.ADAPTING, 1e-4) | meta.inner_settings(params, 0.03)
    )


def totals_loss(coming: Distribution, batch: Features, rng: Generator) -> Tensor:
    """The CRPS of the log totals along a few paths, which teaches how long an error lasts."""
    ends = [span - 1 for span in TOTAL_WEEKS]
    shocks = torch.from_numpy(rng.standard_normal((len(MEMORIES), len(HORIZONS), PATHS), dtype=np.float32))
    totals = coming.paths(errors_of(shocks)).expm1().cumsum(dim=-2)[..., ends, :].log1p().sort().values
    came = batch.outcome.expm1().cumsum(dim=-1)[..., ends].log1p()
    half_gap = (totals * (2 * torch.arange(PATHS) - PATHS + 1)).sum(dim=-1) / (PATHS * (PATHS - 1))
    crps = (totals - came.nan_to_num()[..., None]).abs().mean(dim=-1) - half_gap
    relative = crps / (2 * half_gap.detach() + 0.1 * batch.scale + 0.02) * ~came.isnan()
    return (relative @ torch.tensor(TOTAL_WEIGHTS)).mean()


def _origins(history: History, rng: Generator) -> tuple[Features, Features]:
    track = track_of(history)
    weeks, series = np.nonzero(meta.teachable(track)[:-1])
    drawn = rng.permutation(len(weeks))[:ORIGINS_PER_HISTORY]
    far, near = (np.sort(each) for each in np.split(drawn, [len(drawn) // 5]))
    return (
        meta.examples_of(track, series[near], weeks[near], NEAR_WEEKS),
        meta.examples_of(track, series[far], weeks[far], len(HORIZONS)),
    )


def _drawn(pool: Features, count: int, rng: Generator) -> Features:
    chosen = torch.from_numpy(rng.integers(len(pool.scale), size=count))
    return Features(*(each[chosen] for each in pool))


def _joined(parts: Sequence[Features]) -> Features:
    return Features(*map(torch.cat, zip(*parts, strict=True)))
