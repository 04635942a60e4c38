"""The default model: pre-trained, meta-trained on the home's source years, and adapted at every origin."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import Tensor

from models.forecasters.default import meta, network
from models.forecasters.default.descent import descend
from models.forecasters.default.distribution import errors_of, even_shocks
from models.forecasters.default.features import Features
from models.forecasters.default.history import history_of
from models.forecasters.default.indices import of_index
from models.forecasters.default.needs import MIN_SERIES_WEEKS, MIN_WEEKS, RECENT_WEEKS, forecastable
from models.forecasters.default.sampler import ORIGINS_AT_ONCE, Sampler
from models.forecasters.default.track import Track, track_of
from models.forecasters.interface import (
    QUANTILES,
    TOTAL_WEEKS,
    Flags,
    Forecast,
    Origins,
    Panel,
    Positions,
    Progress,
    Weights,
    no_progress,
)
from models.forecasters.origins import latest_origins, weeks_before_this_year
from models.nn.devices import one_thread, torch_device
from models.nn.layers import Params

SOURCE_WEEKS = 286  # the filters start this long before the origin's year, so one pass serves the whole year
SERIES_TO_LEARN_FROM = 100
WEEKS_PER_STEP = 60  # little data gets few steps, or it would be learnt by heart
TASKS_PER_STEP = 12
LEARNING_RATE = 2e-4
SETTINGS_RATE = 0.03
TOTAL_PATHS = 512


@dataclass(frozen=True)
class DefaultForecaster:
    """`adapts`, `uses_calendar` and `meta_steps` are there for the ablations."""

    name: str = "default"
    seed: int = 0
    device: str = "cpu"
    adapts: bool = True
    uses_calendar: bool = True
    meta_steps: int = 12

    def source_weeks(self, panel: Panel) -> int:
        forecastable(panel)
        return weeks_before_this_year(panel)

    @one_thread()
    def train(self, source: Panel, progress: Progress = no_progress) -> Weights:
        """Learns on the home's own series where adaptation should start from, and how far it should go."""
        shipped, start = load_file(network.WEIGHTS_FILE), max(0, len(source.weeks) - SOURCE_WEEKS)
        known = (~np.isnan(source.values[:, start:])).sum(axis=1)
        rng = np.random.default_rng(self.seed)
        rows = np.sort(rng.permutation(np.flatnonzero(known >= MIN_WEEKS))[:SERIES_TO_LEARN_FROM])
        steps = min(self.meta_steps, int(known[rows].sum()) // WEEKS_PER_STEP)
        if not steps:
            return shipped
        device = torch_device(self.device)
        params = {name: torch.tensor(value, device=device) for name, value in shipped.items()}
        tasks = meta.random_tasks(self._track(source.select(rows), start), steps * TASKS_PER_STEP, rng)

        def loss(params: Params, step: int) -> Tensor:
            progress(step + 1, steps)
            own = Features(*(each[step::steps].to(device) for each in tasks))
            return meta.query_loss(params, network.encoded(params, own))

        rates = dict.fromkeys(network.ADAPTING, LEARNING_RATE) | meta.inner_settings(params, SETTINGS_RATE)
        return {name: value.cpu().numpy() for name, value in descend(params, loss, steps, rates).items()}

    @one_thread()
    def predict(self, weights: Weights, panel: Panel, origins: Origins | None = None) -> Forecast:
        origins = origins or latest_origins(panel)
        params, years = {name: torch.tensor(value).double() for name, value in weights.items()}, panel.years
        parts: list[Forecast] = []
        for year in np.unique(years[origins.weeks]):
            start = max(0, int((years < year).sum()) - SOURCE_WEEKS)
            sampler = Sampler(params, self._track(panel, start), start, self.adapts, self.seed)
            asked = origins.within(years == year)
            parts += _of_series(sampler, panel, *np.nonzero(asked.series & _has_weeks_enough(panel)))
            for target, weeks in asked.indices.items():
                parts.append(
                    of_index(sampler, panel, target, np.flatnonzero(weeks), origins.uses_later_counts)
                )
        return Forecast.join(parts)

    def _track(self, panel: Panel, start: int) -> Track:
        history = history_of(panel, start)
        return track_of(history._replace(calendars=history.calendars * self.uses_calendar))


def _of_series(
    sampler: Sampler, panel: Panel, all_rows: Positions, all_weeks: Positions
) -> Iterator[Forecast]:
    errors = errors_of(even_shocks(TOTAL_PATHS, sampler.seed))
    for first in range(0, len(all_rows), ORIGINS_AT_ONCE):
        rows, weeks = (each[first : first + ORIGINS_AT_ONCE] for each in (all_rows, all_weeks))
        coming, part = sampler.coming(rows, weeks), Forecast.blank(np.array(panel.names)[rows], weeks)
        paths = coming.paths(errors)
        sums = np.stack([paths[:, :span].sum(axis=1) for span in TOTAL_WEEKS], axis=1)
        part.weekly[:] = coming.quantiles()
        part.totals[:] = np.moveaxis(np.quantile(sums, QUANTILES, axis=-1, method="nearest"), 0, -1)
        yield part


def _has_weeks_enough(panel: Panel) -> Flags:
    so_far = (~np.isnan(panel.values)).cumsum(axis=1)
    before = np.pad(so_far, ((0, 0), (RECENT_WEEKS, 0)))[:, : so_far.shape[1]]
    return so_far - before >= MIN_SERIES_WEEKS
