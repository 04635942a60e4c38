"""Which weeks and years an experiment learns from, and which it is tested on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from models import ModelError, TooLittleHistory
from models.forecasters.recursion import full_tasks
from models.forecasters.windows import Series
from models.paper import published
from models.paper.recipe import Experiment, years_as_text

ISSUES_A_YEAR = 52
MIN_KNOWN_ISSUES = 40
MIN_SOURCE_YEARS = 2  # one to learn from and one to stop on
PAPERS = Experiment()


@dataclass(frozen=True)
class Design:
    """Issues 1 to 52 of each year, and the years' parts in the experiment."""

    experiment: Experiment
    series: Series
    weeks: np.ndarray  # [week], Mondays
    sources: tuple[int, ...]
    targets: tuple[int, ...]
    is_the_papers: bool  # CNCERT's `sa_paper` in the paper's target years, so that its figures apply

    def fold_years(self, folds: int) -> tuple[int, ...]:
        """The years that the folds test. Each needs earlier years, so a short history has fewer."""
        possible = (self.sources + self.targets)[MIN_SOURCE_YEARS:]
        return possible[max(len(possible) - folds, 0) :]

    def variances(self, year: int) -> list[float]:
        """Of the year's last weeks, for each length that the paper's query set may have; NaN in a gap."""
        values = self.series.values[self.series.years == year]
        return [float(np.var(values[-weeks:])) for weeks in published.POSSIBLE_QUERY_WEEKS]


def design_of(situation: pd.DataFrame, is_cncert: bool, experiment: Experiment = PAPERS) -> Design:
    """`situation` has every week: week_start, year, issue, sa, is_break, sa_paper, paper_coverage."""
    weeks = situation[situation.issue <= ISSUES_A_YEAR].sort_values("week_start")
    by_year = weeks.groupby("year").agg(known=(experiment.target, "count"), last=("issue", "max"))
    whole = by_year.index[(by_year.known >= MIN_KNOWN_ISSUES) & (by_year["last"] == ISSUES_A_YEAR)]
    years = [task.year for task in full_tasks(_series(weeks, experiment.target)) if task.year in whole]
    papers = [year for year in years if year in (*published.SOURCE_YEARS, *published.TARGET_YEARS)]
    has_papers_years = is_cncert and tuple(papers[MIN_SOURCE_YEARS:][-2:]) == published.TARGET_YEARS
    sources, targets = _parts(experiment, years, papers if has_papers_years else years)
    weeks = weeks[weeks.year.between(sources[0], targets[-1])]
    is_the_papers = has_papers_years and targets == published.TARGET_YEARS and experiment.target == "sa_paper"
    return Design(
        experiment,
        _series(weeks, experiment.target),
        weeks.week_start.to_numpy(),
        sources,
        targets,
        is_the_papers,
    )


def _parts(
    experiment: Experiment, whole: list[int], usual: list[int]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    known = f"There are {len(whole)}{': ' if whole else ''}{', '.join(map(str, whole))}."
    for year in {*(experiment.source_years or ()), *(experiment.target_years or ())} - set(whole):
        raise ModelError(
            f"{year} is no whole year of {experiment.target} ({MIN_KNOWN_ISSUES} known weeks or more). "
            + known
        )
    targets = experiment.target_years or tuple(usual[-2:])
    sources = experiment.source_years or tuple(year for year in usual if year < targets[0])
    if len(sources) < MIN_SOURCE_YEARS and (experiment.source_years or experiment.target_years):
        raise TooLittleHistory(
            f"Two source years must precede the targets: one to learn from, one to stop on. {known}"
        )
    if len(sources) < MIN_SOURCE_YEARS:
        raise TooLittleHistory(
            f"The paper's experiment needs {MIN_SOURCE_YEARS + 2} whole years of the index, each with "
            f"at least {MIN_KNOWN_ISSUES} known weeks: one to learn from, one to stop on and two to test. "
            + known
        )
    if sources[-1] >= targets[0]:
        raise ModelError(
            f"The source years ({years_as_text(sources)}) must end before the target years "
            f"({years_as_text(targets)}), or a model would see its future."
        )
    return sources, targets


def _series(weeks: pd.DataFrame, target: str) -> Series:
    """A change in the indicators behind the index is a break."""
    if target == "sa_paper":
        breaks = weeks.paper_coverage.where(weeks.sa_paper.notna()).ffill().diff().abs() > 1e-9
    else:
        breaks = weeks.is_break
    return Series(
        weeks[target].to_numpy(dtype=float), breaks.to_numpy(bool), weeks.year.to_numpy(dtype=np.int64)
    )
