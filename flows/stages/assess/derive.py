"""Assesses every reading in force afresh, so that no result rests on a claim since withdrawn."""

from dataclasses import replace

import pandas as pd

from flows.events.assess import FutureHeldBack, NewestAssessed, NoReadings
from flows.runtime.run import Run
from flows.runtime.tasks import stage
from flows.stages.assess.intake import history_in_force
from flows.stages.assess.learning import winning_bpnns
from flows.stages.assess.outlook import next_levels
from transforms.assessment.assessed import Assessed
from transforms.assessment.grading import grade_rows
from transforms.assessment.groups import GROUPS
from transforms.assessment.history import History
from transforms.assessment.readings import CLOCKS_AHEAD, times_as_text
from warehouse.database import Database
from warehouse.queries.alerts import withdraw_undelivered
from warehouse.queries.assessment import store_assessment

ALERT_KIND = "worse_level"


def assess_history(run: Run, history: History) -> Assessed:
    is_future = history.readings["time"] > run.started_at + CLOCKS_AHEAD  # format 1 let these in
    if is_future.any():
        future = history.readings[is_future]
        run.record(FutureHeldBack(len(future), future["file"].iloc[0], times_as_text(future).iloc[0]))
        history = replace(history, readings=history.readings[~is_future])
    rule, rule_on_scored = history.by_rule()
    bpnns, grade_record = winning_bpnns(run, history, rule_on_scored.dangers)
    graded = grade_rows(history.readings, rule.dangers, bpnns)
    outlook, level_record = next_levels(graded, run.settings.device)
    rows = pd.concat([history.readings, graded, outlook], axis=1)
    ruled = [
        group.name for group in GROUPS if group.name not in bpnns and rows[list(group.readings)].count().any()
    ]
    return Assessed(history, rows, rule, ruled, pd.concat([grade_record, level_record], ignore_index=True))


def keep(database: Database, assessed: Assessed) -> None:
    history = assessed.history
    store_assessment(database, assessed.rows, history.scored, assessed.confusions, history.simulated)


def assess_in_force(run: Run, database: Database) -> Assessed:
    assessed = assess_history(run, history_in_force(database))
    keep(database, assessed)
    run.record(
        NewestAssessed(*assessed.verdict(), assessed.history.simulated)
        if len(assessed.rows)
        else NoReadings()
    )
    return assessed


@stage
def reassess(run: Run) -> None:
    """After an import of readings has been undone."""
    with run.home.store.writing() as database:
        assess_in_force(run, database)
        withdraw_undelivered(database, ALERT_KIND)
