"""The Elman network behind the interface that the weekly flow and the backtest use."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from models.forecasters import recursion
from models.forecasters.interface import Forecast, Origins, Panel, Progress, Weights, no_progress
from models.forecasters.origins import weeks_before_this_year
from models.forecasters.windows import Pairs
from models.nn import elman as network

RESTARTS = 3
MAX_PAIRS = 1500  # the latest; far more than some sixty weights need


@dataclass(frozen=True)
class ElmanForecaster:
    """Learns from the years before the last whole one, whose errors give its first intervals."""

    seed: int = 0
    device: str = "cpu"
    double_feedback: bool = True

    @property
    def name(self) -> str:
        return "elman" if self.double_feedback else "plain-elman"

    def source_weeks(self, panel: Panel) -> int:
        return weeks_before_this_year(panel)

    def train(self, source: Panel, progress: Progress = no_progress) -> Weights:
        split = recursion.split_source(self.name, source, network.WINDOW)
        pairs = Pairs.join([task.pairs for task in split.training])
        latest = pairs.take(np.argsort(pairs.weeks, kind="stable")[-MAX_PAIRS:])
        weights = network.train(
            [np.column_stack([latest.inputs, latest.labels])] * RESTARTS,
            range(self.seed * RESTARTS, (self.seed + 1) * RESTARTS),
            double_feedback=self.double_feedback,
            device=self.device,
            progress=progress,
        )
        return weights | {"held_out_year": np.array([split.held_out_year])}

    def predict(self, weights: Weights, panel: Panel, origins: Origins | None = None) -> Forecast:
        predictor = partial(network.predict, weights, double_feedback=self.double_feedback)
        held_out_year = int(weights["held_out_year"][0])
        return recursion.forecast(
            self.name, panel, lambda _: predictor, held_out_year, network.WINDOW, origins=origins
        )
