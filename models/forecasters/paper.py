"""The paper's models behind the interface that the weekly flow and the backtest use."""

from dataclasses import dataclass

import numpy as np

from models.forecasters import recursion
from models.forecasters.interface import Forecast, Origins, Panel, Progress, Weights, no_progress
from models.forecasters.origins import weeks_before_this_year
from models.forecasters.windows import Pairs, Series
from models.paper.learner import Learner

HELD_OUT_YEAR = "held_out_year"
MIN_SUPPORT_PAIRS = 36  # a whole year's support set


@dataclass(frozen=True)
class PaperForecaster(Learner):
    """Trains on the years before the current one, stopping early on the last of them."""

    def source_weeks(self, panel: Panel) -> int:
        return weeks_before_this_year(panel)

    def train(self, source: Panel, progress: Progress = no_progress) -> Weights:
        split = recursion.split_source(self.name, source)
        return self.fit(split.training, split.validation, progress).weights | {
            HELD_OUT_YEAR: np.array([split.held_out_year])
        }

    def predict(self, weights: Weights, panel: Panel, origins: Origins | None = None) -> Forecast:
        network = {name: array for name, array in weights.items() if name != HELD_OUT_YEAR}
        return recursion.forecast(
            self.name,
            panel,
            lambda known: self.predictor(network, live_support(known)),
            int(weights[HELD_OUT_YEAR][0]),
            origins=origins,
        )


def live_support(known: Series) -> Pairs:
    """The current year's pairs so far, and while those are too few, the latest before them."""
    pairs = known.pairs()
    this_year = int((known.years[pairs.weeks] == known.years[-1]).sum())
    return pairs.take(slice(-max(this_year, MIN_SUPPORT_PAIRS), None))
