"""The flow that runs the MAML-BiGRU paper's experiment on a home's index."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from flows.runtime.fanout import fan_out
from flows.runtime.home import Home
from flows.runtime.tasks import offline_flow
from flows.stages.lifecycle import recorded_run
from flows.stages.origin import index_weights
from models.evaluation.metrics import BASELINE
from models.forecasters.registry import PAPER_MODELS
from models.paper import experiment
from models.paper.learner import META_LEARNER, Learner
from transforms.vocabulary import CNCERT_WEIGHTS
from warehouse.database import Database


@dataclass(frozen=True)
class Reproduction:
    design: experiment.Design
    forecasts: pd.DataFrame
    scores: pd.DataFrame
    index_name: str
    is_simulated: bool
    steps: int | None


@offline_flow("sitcast-reproduce")
def reproduce(
    home: Path, models: list[str] | None, steps: int | None, seeds: int, folds: int
) -> Reproduction:
    """Trains afresh, and stores the scores in `metrics`. With `steps`: one seed, no validation, no folds."""
    names = [
        name
        for name in dict.fromkeys(models or ([META_LEARNER] if steps else PAPER_MODELS))
        if name != BASELINE
    ]
    with recorded_run(Home(home), "reproduce") as run:
        with run.home.store.reading() as database:
            held = database.row("SELECT simulated, index_name FROM status")
            is_cncert = not held["simulated"] and index_weights(database) == CNCERT_WEIGHTS
            situation = database.frame(
                "SELECT week_start, year, issue, sa_paper, paper_coverage FROM situation"
            )
        design = experiment.design_of(situation, is_cncert)
        learners = [
            Learner(name, seed, run.settings.device, steps)
            for seed in range(1 if steps else seeds)
            for name in names
        ]
        jobs = experiment.plan(design, learners, 0 if steps else folds, validates=not steps)
        forecasts = pd.concat(fan_out(experiment.run, jobs, "Training", len(jobs)), ignore_index=True)
        scores = experiment.score(forecasts)
        with run.home.store.writing() as database:
            _store(database, scores, "paper-steps" if steps else "paper")
        run.findings.append(f"Ran the paper's experiment with {', '.join(names)}.")
    return Reproduction(design, forecasts, scores, held["index_name"], held["simulated"], steps)


def _store(database: Database, scores: pd.DataFrame, protocol: str) -> None:
    """As `paper-2021`, `paper-fold-2021` or `paper-steps-2021`, in place of these models' earlier scores."""
    protocols = (
        protocol
        + scores.part.map({experiment.TARGETS: "-", experiment.FOLDS: "-fold-"})
        + scores.year.astype(str)
    )
    wide = scores.drop(columns=["part", "year"]).assign(protocol=protocols, target="sa_paper", horizon=1)
    rows = wide.melt(["model_id", "protocol", "target", "horizon", "weeks"], var_name="metric")
    database.upsert("metrics", rows, key=["model_id", "protocol"])
