"""The paper's experiment on `sa_paper`, as independent jobs that can be pickled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from models import TooLittleHistory
from models.evaluation.metrics import BASELINE
from models.evaluation.scores import point_errors
from models.forecasters.recursion import Scale, full_tasks
from models.forecasters.windows import Series
from models.paper import published
from models.paper.learner import Learner

ISSUES_A_YEAR = 52
MIN_KNOWN_ISSUES = 40
MIN_SOURCE_YEARS = 2  # one to learn from and one to stop on
TARGETS, FOLDS = "targets", "folds"


@dataclass(frozen=True)
class Design:
    """Issues 1 to 52 of each year, and the years' parts in the experiment."""

    series: Series
    weeks: np.ndarray  # [week], Mondays
    sources: tuple[int, ...]
    targets: tuple[int, ...]
    is_the_papers: bool  # CNCERT's data in the paper's target years, so that its figures apply

    def fold_years(self, folds: int) -> tuple[int, ...]:
        """The years that the folds test. Each needs earlier years, so a short history has fewer."""
        possible = (self.sources + self.targets)[MIN_SOURCE_YEARS:]
        return possible[max(len(possible) - folds, 0) :]

    def variances(self, year: int) -> list[float]:
        """Of the year's last weeks, for each length that the paper's query set may have; NaN in a gap."""
        values = self.series.values[self.series.years == year]
        return [float(np.var(values[-weeks:])) for weeks in published.POSSIBLE_QUERY_WEEKS]


@dataclass(frozen=True)
class Job:
    """One training, and the years that it is tested on."""

    design: Design
    learner: Learner
    sources: tuple[int, ...]
    tests: tuple[tuple[str, int], ...]  # part of the experiment, year
    validates: bool = True


def design_of(situation: pd.DataFrame, is_cncert: bool) -> Design:
    """`situation` has a row for every week: week_start, year, issue, sa_paper and paper_coverage."""
    weeks = situation[situation.issue <= ISSUES_A_YEAR].sort_values("week_start")
    by_year = weeks.groupby("year").agg(known=("sa_paper", "count"), last=("issue", "max"))
    whole = by_year.index[(by_year.known >= MIN_KNOWN_ISSUES) & (by_year["last"] == ISSUES_A_YEAR)]
    years = [task.year for task in full_tasks(_series(weeks)) if task.year in whole]
    papers = [year for year in years if year in (*published.SOURCE_YEARS, *published.TARGET_YEARS)]
    is_the_papers = is_cncert and tuple(papers[MIN_SOURCE_YEARS:][-2:]) == published.TARGET_YEARS
    years = papers if is_the_papers else years
    if len(years) < MIN_SOURCE_YEARS + 2:
        raise TooLittleHistory(
            f"The paper's experiment needs {MIN_SOURCE_YEARS + 2} whole years of the index, each with "
            f"at least {MIN_KNOWN_ISSUES} known weeks: one to learn from, one to stop on and two to test. "
            f"There are {len(years)}{': ' if years else ''}{', '.join(map(str, years))}."
        )
    weeks = weeks[weeks.year.between(years[0], years[-1])]
    return Design(
        _series(weeks), weeks.week_start.to_numpy(), tuple(years[:-2]), tuple(years[-2:]), is_the_papers
    )


def plan(design: Design, learners: Sequence[Learner], folds: int, validates: bool = True) -> list[Job]:
    """Every learner on the target years. Folds are run with the first learner's seed alone."""
    jobs = []
    for learner in learners:
        tests = {design.sources: [(TARGETS, year) for year in design.targets]}
        for year in design.fold_years(folds if learner.seed == learners[0].seed else 0):
            earlier = tuple(each for each in design.sources + design.targets if each < year)
            tests.setdefault(earlier, []).append((FOLDS, year))
        jobs += [Job(design, learner, sources, tuple(own), validates) for sources, own in tests.items()]
    return jobs


def run(job: Job) -> pd.DataFrame:
    """One-step forecasts of each tested year's query weeks, beside the outcomes and the last values."""
    series, learner = job.design.series, job.learner
    *training, last_source = job.sources
    scale = Scale.of(series, training_weeks=int((series.years < last_source).sum()))
    tasks = {task.year: task for task in scale.apply(series).tasks()}
    validation = [tasks[last_source]] if job.validates else []
    weights = learner.fit([tasks[year] for year in training], validation)
    frames = []
    for part, year in job.tests:
        _, support, query = tasks[year]
        columns = {
            "week_start": job.design.weeks[query.weeks],
            "outcome": series.values[query.weeks],
            "last_value": series.values[query.weeks - 1],
            "forecast": scale.undo(learner.predictor(weights, support)(query.inputs), query.weeks),
        }
        frames.append(
            pd.DataFrame(
                {"part": part, "year": year, "model_id": learner.name, "seed": learner.seed} | columns
            )
        )
    return pd.concat(frames, ignore_index=True)


def score(forecasts: pd.DataFrame) -> pd.DataFrame:
    """A row per part, year and model, naive first: each error's mean over the seeds, and the MAE's spread."""
    weeks = forecasts.drop_duplicates(["part", "week_start"])
    naive = weeks.assign(model_id=BASELINE, seed=0, forecast=weeks.last_value)
    keys = ["part", "year", "model_id"]
    by_seed = pd.DataFrame(
        dict(zip(keys, key[:-1], strict=True))
        | point_errors(rows.outcome.to_numpy(), rows.forecast.to_numpy())
        | {"weeks": len(rows)}
        for key, rows in pd.concat([naive, forecasts]).groupby([*keys, "seed"], sort=False)
    ).groupby(keys, sort=False)
    return by_seed.mean().assign(mae_seed_sd=by_seed.mae.std()).astype({"weeks": int}).reset_index()


def _series(weeks: pd.DataFrame) -> Series:
    """A change in the indicators behind `sa_paper` is a break."""
    coverage = weeks.paper_coverage.where(weeks.sa_paper.notna()).ffill()
    breaks = (coverage.diff().abs() > 1e-9).to_numpy()
    return Series(weeks.sa_paper.to_numpy(dtype=float), breaks, weeks.year.to_numpy(dtype=np.int64))
