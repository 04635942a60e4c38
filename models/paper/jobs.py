"""Experiments as independent trainings that can be pickled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import pandas as pd

from models import TooLittleHistory
from models.forecasters.recursion import Scale
from models.forecasters.windows import Series, Task
from models.nn.devices import one_thread
from models.paper.design import Design
from models.paper.learner import Learner
from models.paper.recipe import MAML_ONLY, Recipe

TARGETS, FOLDS = "targets", "folds"


@dataclass(frozen=True)
class Job:
    """One training, and the years that it is tested on."""

    design: Design
    learner: Learner
    sources: tuple[int, ...]
    tests: tuple[tuple[str, int], ...]  # part of the experiment, year

    @property
    def identity(self) -> tuple[object, ...]:
        """The same for jobs that differ only in what a model without MAML never uses."""
        unused = {} if self.learner.adapts else {key: getattr(Recipe, key) for key in MAML_ONLY}
        return (
            *(replace(each, **unused) for each in (self.design.experiment, self.learner)),
            self.sources,
            self.tests,
        )


class Outcome(NamedTuple):
    predictions: pd.DataFrame  # part, model, seed, year, week_start, actual, predicted, last_value
    losses: pd.DataFrame  # part, model, seed, last_source_year, step, training_loss, validation_loss, is_kept


def plan(design: Design, models: Sequence[str], seeds: int, folds: int, device: str = "cpu") -> list[Job]:
    """Every model and seed on the target years. Folds are run with the first seed alone."""
    recipe = {field.name: getattr(design.experiment, field.name) for field in fields(Recipe)}
    _require_pairs(design, design.targets + design.fold_years(folds))
    for model in models:
        _ = Learner(model, **recipe).network  # a user's module fails here, and not after the others' training
    jobs = []
    for seed in range(seeds):
        tests = {design.sources: [(TARGETS, year) for year in design.targets]}
        for year in design.fold_years(0 if seed else folds):
            earlier = tuple(each for each in design.sources + design.targets if each < year)
            tests.setdefault(earlier, []).append((FOLDS, year))
        learners = [Learner(model, seed, device, **recipe) for model in models]
        jobs += [
            Job(design, each, sources, tuple(own)) for each in learners for sources, own in tests.items()
        ]
    return jobs


def run_plans(
    plans: Sequence[Sequence[Job]], run_all: Callable[[Callable[[Job], Outcome], list[Job]], list[Outcome]]
) -> list[Outcome]:
    """Each plan's outcome. A training that several share is run once."""
    distinct = {job.identity: job for jobs in plans for job in jobs}
    done = dict(zip(distinct, run_all(run, list(distinct.values())), strict=True))
    return [
        Outcome(
            *(
                pd.concat(frames, ignore_index=True)
                for frames in zip(*(done[job.identity] for job in jobs), strict=True)
            )
        )
        for jobs in plans
    ]


@one_thread()
def run(job: Job) -> Outcome:
    """One-step forecasts of each tested year's query weeks. With a set number of steps, nothing validates."""
    series, learner = job.design.series, job.learner
    *training, last_source = job.sources
    scale = Scale.of(series, training_weeks=int((series.years < last_source).sum()))
    tasks = _tasks(job.design, scale.apply(series))
    fitted = learner.fit([tasks[year] for year in training], [] if learner.steps else [tasks[last_source]])
    frames, who = [], {"model": learner.name, "seed": learner.seed}
    for part, year in job.tests:
        _, support, query = tasks[year]
        columns = {
            "year": year,
            "week_start": job.design.weeks[query.weeks],
            "actual": series.values[query.weeks],
            "predicted": scale.undo(learner.predictor(fitted.weights, support)(query.inputs), query.weeks),
            "last_value": series.values[query.weeks - 1],
        }
        frames.append(pd.DataFrame({"part": part} | who | columns))
    steps = pd.Series(list(fitted.training_losses))
    losses = {
        "last_source_year": last_source,
        "step": steps,
        "training_loss": steps.map(fitted.training_losses),
        "validation_loss": steps.map(fitted.validation_losses),
        "is_kept": steps == fitted.kept_step,
    }
    return Outcome(
        pd.concat(frames, ignore_index=True), pd.DataFrame({"part": job.tests[0][0]} | who | losses)
    )


def _tasks(design: Design, series: Series) -> dict[int, Task]:
    tasks = {}
    for task in series.tasks(design.experiment.window):
        cut = int(round(len(task.pairs.labels) * design.experiment.support_share, 9))
        tasks[task.year] = Task(task.year, task.pairs.take(slice(cut)), task.pairs.take(slice(cut, None)))
    return tasks


def _require_pairs(design: Design, tested: tuple[int, ...]) -> None:
    tasks, experiment = _tasks(design, design.series), design.experiment
    for year in design.sources + tested:
        if year not in tasks or not len(tasks[year].support.labels):
            raise TooLittleHistory(
                f"With window={experiment.window} and support_share={experiment.support_share}, {year} "
                "has no support set: too few of its weeks follow so many known ones. Try a shorter window."
            )
