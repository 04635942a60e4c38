"""The flow that runs the MAML-BiGRU paper's experiment, and variations of it, on a home's index."""

from pathlib import Path

import pandas as pd

from flows.events.reproduce import ExperimentsRun
from flows.runtime.fanout import fanning_out
from flows.runtime.home import Home
from flows.runtime.tasks import offline_flow
from flows.stages.lifecycle import recorded_run
from models.paper.design import design_of
from models.paper.jobs import plan, run_plans
from models.paper.results import Reproduction, Results
from models.paper.sweep import Request
from transforms.vocabulary import CNCERT_WEIGHTS, INDEX_TARGET
from warehouse.queries.catalogue import index_definitions
from warehouse.queries.experiments import store_experiment_scores, weekly_index
from warehouse.queries.home import is_simulated


@offline_flow("sitcast-reproduce")
def reproduce(home: Path, request: Request) -> Reproduction:
    """Trains afresh, and stores the scores in `metrics`."""
    with recorded_run(Home(home), "reproduce") as run:
        with run.home.store.reading() as database:
            index_name, weights = index_definitions(database).get(INDEX_TARGET, ("", {}))
            situation, simulated = weekly_index(database), is_simulated(database)
        is_cncert, device = not simulated and weights == CNCERT_WEIGHTS, run.settings.device
        designs = [design_of(situation, is_cncert, experiment) for experiment in request.experiments]
        plans = [plan(design, request.models, request.seeds, request.folds, device) for design in designs]
        results = list(map(Results, designs, run_plans(plans, fanning_out("Training"))))
        with run.home.store.writing() as database:
            store_experiment_scores(database, pd.concat(each.metric_rows() for each in results))
        run.record(ExperimentsRun(tuple(each.name for each in request.experiments), tuple(request.models)))
    return Reproduction(request, results, index_name, simulated, device)
