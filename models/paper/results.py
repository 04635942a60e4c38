"""An experiment's predictions, their scores beside naive's, and tests of the differences."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from models.evaluation.metrics import BASELINE
from models.evaluation.scores import paired_p_value, point_errors
from models.forecasters.interface import Floats
from models.paper.design import Design
from models.paper.jobs import TARGETS, Outcome
from models.paper.sweep import Request

METRICS = ["mae", "mse", "mape", "r2", "r2_correlation"]
ALL_YEARS = "all"
_LOSSES = {"absolute": 1, "squared": 2}


@dataclass(frozen=True)
class Results:
    design: Design
    outcome: Outcome

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """With naive's first, as seed 0."""
        made = self.outcome.predictions
        weeks = made.drop_duplicates(["part", "week_start"]).sort_values("week_start")
        naive = weeks.assign(model=BASELINE, seed=0, predicted=weeks.last_value)
        return pd.concat([naive, made], ignore_index=True).drop(columns="last_value")

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per part, model, seed and year."""
        keys = ["part", "model", "seed", "year"]
        return pd.DataFrame(
            dict(zip(keys, key, strict=True))
            | _errors(rows.actual.to_numpy(), rows.predicted.to_numpy())
            | {"weeks": len(rows)}
            for key, rows in self.predictions.groupby(keys, sort=False)
        )

    @cached_property
    def means(self) -> pd.DataFrame:
        """A row per part, year and model: each score's mean over the seeds, and the MAE's spread."""
        by_seed = self.scores.groupby(["part", "year", "model"], sort=False)
        means = by_seed[METRICS].mean(skipna=False)
        extras = {
            "mae_seed_sd": by_seed.mae.std(skipna=False),
            "seeds": by_seed.size(),
            "weeks": by_seed.weeks.first(),
        }
        return means.assign(**extras).reset_index()

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Diebold-Mariano, for each pair of models in each target year and in all. A week's loss is the mean
        over the seeds, and a negative difference favours `model`."""
        rows, found = self.predictions[self.predictions.part == TARGETS], []
        for loss, power in _LOSSES.items():
            errors = (rows.predicted - rows.actual).abs() ** power
            weekly = errors.groupby([rows.year, rows.week_start, rows.model]).mean(skipna=False).unstack()
            for year, own in (*weekly.groupby("year"), (ALL_YEARS, weekly)):
                for against, model in combinations(rows.model.unique(), 2):
                    differences = (own[model] - own[against]).to_numpy()
                    found.append(
                        (
                            model,
                            against,
                            year,
                            loss,
                            len(own),
                            differences.mean(),
                            paired_p_value(differences, 1) if np.isfinite(differences).all() else np.nan,
                        )
                    )
        return pd.DataFrame(
            found, columns=["model", "against", "year", "loss", "weeks", "difference", "p_value"]
        )

    def p_against_naive(self, year: int | str) -> pd.Series:
        """By model, of the absolute errors."""
        tests = self.tests
        chosen = (tests.against == BASELINE) & (tests.year == year) & (tests.loss == "absolute")
        return tests[chosen].set_index("model").p_value

    @property
    def diverged(self) -> list[str]:
        return self.predictions.model[~np.isfinite(self.predictions.predicted)].unique().tolist()

    def metric_rows(self) -> pd.DataFrame:
        """For the table `metrics`, under protocols such as `paper-2021` and `paper-window=8-fold-2021`."""
        means, experiment = self.means, self.design.experiment
        protocols = (
            experiment.name
            + means.part.eq(TARGETS).map({True: "-", False: "-fold-"})
            + means.year.astype(str)
        )
        wide = means.drop(columns=["part", "year"]).rename(columns={"model": "model_id"})
        wide = wide.assign(protocol=protocols, target=experiment.target, horizon=1)
        return wide.melt(["model_id", "protocol", "target", "horizon", "weeks"], var_name="metric")


@dataclass(frozen=True)
class Reproduction:
    request: Request
    results: list[Results]  # one for each experiment
    index_name: str
    is_simulated: bool
    device: str


def _errors(actual: Floats, predicted: Floats) -> dict[str, float]:
    return point_errors(actual, predicted) if np.isfinite(predicted).all() else dict.fromkeys(METRICS, np.nan)
