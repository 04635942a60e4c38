"""The default model: pre-trained on simulation, meta-trained on the source years, adapted at every origin."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from safetensors.torch import load_file

from models.forecasters.default import meta
from models.forecasters.default.baseline import AHEAD
from models.forecasters.default.calendar import calendar_of
from models.forecasters.default.features import Features, features_of
from models.forecasters.default.history import History, history_of
from models.forecasters.default.needs import MIN_WEEKS, SUPPORT_WEEKS, forecastable
from models.forecasters.default.paths import joint_paths
from models.forecasters.default.pretrain import WEIGHTS_FILE
from models.forecasters.interface import (
    QUANTILES,
    Flags,
    Floats,
    Forecast,
    Origins,
    Panel,
    Progress,
    Weights,
    no_progress,
)
from models.forecasters.origins import latest_origins
from models.forecasters.recursion import weeks_before_this_year
from models.forecasters.targets import level_shares
from models.nn.devices import one_thread, torch_device
from models.nn.layers import Params

SOURCE_WEEKS = 520
HISTORY_WEEKS = 260
WEEKS_PER_STEP = 60  # little data gets few steps, or it would be learnt by heart
LEARNING_RATE = 2e-4
STEP_SIZE_RATE = 0.03


@dataclass(frozen=True)
class DefaultForecaster:
    """`adapts`, `uses_calendar` and `meta_steps` are there for the ablations."""

    name: str = "default"
    seed: int = 0
    device: str = "cpu"
    adapts: bool = True
    uses_calendar: bool = True
    meta_steps: int = 40

    def source_weeks(self, panel: Panel) -> int:
        forecastable(panel)
        return weeks_before_this_year(panel)

    @one_thread()
    def train(self, source: Panel, progress: Progress = no_progress) -> Weights:
        params = load_file(WEIGHTS_FILE)
        known = (~np.isnan(source.values[:, -SOURCE_WEEKS:])).sum(axis=1)
        rows = known >= MIN_WEEKS
        steps = min(self.meta_steps, int(known[rows].sum()) // WEEKS_PER_STEP)
        if steps:
            device, generator = torch_device(self.device), torch.Generator().manual_seed(self.seed)
            _, features = self._features(source, rows, SOURCE_WEEKS, origins=None)
            features = Features(*(each.to(device) for each in features))

            def loss(params: Params, step: int) -> torch.Tensor:
                progress(step + 1, steps)
                return meta.meta_loss(params, features, generator)

            params = {name: value.to(device) for name, value in params.items()}
            params = meta.descend(params, loss, steps, LEARNING_RATE, STEP_SIZE_RATE)
        return {name: value.cpu().numpy() for name, value in params.items()}

    @one_thread()
    def predict(self, weights: Weights, panel: Panel, origins: Origins | None = None) -> Forecast:
        origins = origins or latest_origins(panel)
        return Forecast.join(
            part
            for week in np.flatnonzero(origins.weeks)
            for part in self._at(weights, panel.head(week + 1), origins)
        )

    def _at(self, weights: Weights, panel: Panel, origins: Origins) -> Iterator[Forecast]:
        rows, week = forecastable(panel), len(panel.weeks) - 1
        history, features = self._features(panel, rows, HISTORY_WEEKS, SUPPORT_WEEKS)
        params = {name: torch.tensor(value) for name, value in weights.items()}
        standard = meta.adapted_quantiles(params, features, self.adapts)
        centre, scale = features.centre[:, -1, :, None], features.scale[:, -1, :, None]
        logs = (centre + scale * standard[:, -1]).double().numpy()
        values = _as_values(logs, history.units[:, None, None])
        values[history.whole] = _with_whole_quartiles(values[history.whole])
        asked = origins.series[rows, week]
        part = Forecast.blank(np.array(panel.names)[rows][asked], np.full(asked.sum(), week))
        part.weekly[:, :AHEAD] = values[asked]
        yield part
        errors = features.outcome[:, -SUPPORT_WEEKS:] - standard[..., QUANTILES.index(0.5)]
        for target, index in panel.indices.items():
            members = rows & (index.basket[:, -1] > 0)
            if target not in origins.indices or not origins.indices[target][week] or not members.any():
                continue
            within, basket = members[rows], index.basket[members, -1] / index.basket[members, -1].sum()
            paths = joint_paths(
                logs[within], errors.double().numpy()[within], np.random.default_rng(self.seed)
            )
            future = _as_values(paths, history.units[within, None])
            outcomes = index.project(panel.values[members], panel.restarts[members], basket, future)
            part = Forecast.blank(target, np.array([week]))
            part.weekly[:, :AHEAD] = np.quantile(outcomes, QUANTILES, axis=0).T.clip(0, 1)
            part.chances[:, :AHEAD] = level_shares(outcomes)
            yield part

    def _features(
        self, panel: Panel, rows: Flags, weeks: int, origins: int | None
    ) -> tuple[History, Features]:
        history = history_of(panel.values[rows, -weeks:], panel.restarts[rows, -weeks:])
        calendar = calendar_of(panel.weeks[-weeks:][0], history.logs.shape[1] + AHEAD) * self.uses_calendar
        return history, meta.as_tensors(features_of(history.logs, calendar, origins), history.logs)


def _as_values(logs: Floats, units: Floats) -> Floats:
    return np.expm1(logs.clip(0, 80)) / units


def _with_whole_quartiles(quantiles: Floats) -> Floats:
    """A count's quantiles are whole. Rounding the outer ones too would make the bands cover too much."""
    inner = quantiles[..., 2:5].round().clip(quantiles[..., 1:2], quantiles[..., 5:6])
    return np.concatenate([quantiles[..., :2], inner, quantiles[..., 5:]], axis=-1)
