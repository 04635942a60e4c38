"""The default model: pre-trained, meta-trained on the home's source years, and adapted at every origin."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import Tensor

from models.forecasters.default import meta, network
from models.forecasters.default.descent import descend
from models.forecasters.default.distribution import Distribution, errors_of, even_shocks
from models.forecasters.default.features import Features
from models.forecasters.default.history import history_of
from models.forecasters.default.indices import joint_errors, with_later_counts
from models.forecasters.default.needs import MIN_SERIES_WEEKS, MIN_WEEKS, RECENT_WEEKS, forecastable
from models.forecasters.default.track import Track, track_of
from models.forecasters.interface import (
    QUANTILES,
    TOTAL_WEEKS,
    Floats,
    Forecast,
    Origins,
    Panel,
    Positions,
    Progress,
    Weights,
    no_progress,
)
from models.forecasters.origins import latest_origins, weeks_before_this_year
from models.forecasters.targets import level_shares
from models.nn.devices import one_thread, torch_device
from models.nn.layers import Params

SOURCE_WEEKS = 286  # the filters start this long before the origin's year, so one pass serves the whole year
SERIES_TO_LEARN_FROM = 100
WEEKS_PER_STEP = 60  # little data gets few steps, or it would be learnt by heart
TASKS_PER_STEP = 12
LEARNING_RATE = 2e-4
SETTINGS_RATE = 0.03
ORIGINS_AT_ONCE = 128
TOTAL_PATHS = 512
SMALL_COUNT = 3.5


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
            run = _Pass(self, params, panel, start, self._track(panel, start))
            asked = origins.within(years == year)
            parts += run.series(*np.nonzero(asked.series & _has_weeks_enough(panel)))
            for target, weeks in asked.indices.items():
                parts += run.index(target, np.flatnonzero(weeks), origins.uses_later_counts)
        return Forecast.join(parts)

    def _track(self, panel: Panel, start: int) -> Track:
        history = history_of(panel, start)
        return track_of(history._replace(calendars=history.calendars * self.uses_calendar))


@dataclass(frozen=True)
class _Pass:
    """Forecasts from one pass of the filters, which began at the panel's week `start`."""

    model: DefaultForecaster
    params: Params
    panel: Panel
    start: int
    track: Track

    def series(self, all_rows: Positions, all_weeks: Positions) -> Iterator[Forecast]:
        errors = errors_of(even_shocks(TOTAL_PATHS, self.model.seed))
        for first in range(0, len(all_rows), ORIGINS_AT_ONCE):
            rows, weeks = (each[first : first + ORIGINS_AT_ONCE] for each in (all_rows, all_weeks))
            coming, part = self._coming(rows, weeks), Forecast.blank(np.array(self.panel.names)[rows], weeks)
            logs = coming.quantiles()
            exact, whole = self._values(logs, rows, weeks, rounded=False), self._values(logs, rows, weeks)
            # Whole outer quantiles would make the bands, whose ends count as inside, cover too much.
            is_inner = np.abs(np.array(QUANTILES) - 0.5) < 0.3
            part.weekly[:] = np.sort(np.where(is_inner | (exact < SMALL_COUNT), whole, exact))
            paths = self._values(coming.paths(errors), rows, weeks)
            sums = np.stack([paths[:, :span].sum(axis=1) for span in TOTAL_WEEKS], axis=1)
            part.totals[:] = np.moveaxis(np.quantile(sums, QUANTILES, axis=-1), 0, -1)
            yield part

    def index(self, target: str, weeks: Positions, uses_later_counts: bool) -> Iterator[Forecast]:
        panel, index = self.panel, self.panel.indices[target]
        for week in weeks.tolist():
            members = np.flatnonzero(index.basket[:, week])
            past = panel.select(members).head(week + 1)
            future = self._joint_paths(members, week, uses_later_counts).transpose(2, 0, 1)
            chains = {} if past.arbitrary is None else {"arbitrary": past.arbitrary}
            outcomes = index.project(
                past.values, past.restarts, index.basket[members, week], future, **chains
            )
            part = Forecast.blank(target, np.array([week]))
            part.weekly[:] = np.quantile(outcomes, QUANTILES, axis=0).T.clip(0, 1)
            part.chances[:] = level_shares(outcomes)
            yield part

    def _joint_paths(self, members: Positions, week: int, uses_later_counts: bool) -> Floats:
        """[member, horizon, path]."""
        surprises = self.track.surprises[: week + 1 - self.start, members][-RECENT_WEEKS:]
        errors = joint_errors(surprises, self.model.seed)

        def paths_from(weeks: Positions) -> Floats:
            return self._values(self._coming(members, weeks).paths(errors), members, weeks)

        paths, later = paths_from(np.full(len(members), week)), self.panel.values[members, week + 1 :]
        leads = (~np.isnan(later) * np.arange(1, later.shape[1] + 1)).max(axis=1, initial=0)
        if not uses_later_counts or not leads.any():
            return paths
        counts_in = (counts[:lead] for counts, lead in zip(later, leads, strict=True))
        return np.array(list(map(with_later_counts, paths, paths_from(week + leads), counts_in)))

    def _coming(self, rows: Positions, weeks: Positions) -> Distribution:
        return meta.adapted(self.params, self.track, rows, weeks - self.start, self.model.adapts)

    def _values(self, logs: Tensor, rows: Positions, weeks: Positions, rounded: bool = True) -> Floats:
        """[origin, horizon, any], in the series' own units."""
        history, cells = self.track.history, (weeks - self.start, rows, None, None)
        sizes = np.expm1(logs.numpy(), dtype=float)
        if rounded:
            sizes = np.where(history.is_whole[cells] & (sizes > 0), sizes.round().clip(1), sizes)
        return sizes / history.units[cells]


def _has_weeks_enough(panel: Panel) -> np.ndarray:
    so_far = (~np.isnan(panel.values)).cumsum(axis=1)
    before = np.pad(so_far, ((0, 0), (RECENT_WEEKS, 0)))[:, : so_far.shape[1]]
    return so_far - before >= MIN_SERIES_WEEKS
