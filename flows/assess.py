"""The assessment flow: readings of one's own network to scores, grades, a level and the next level."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from flows.events.assess import ReadingsAssessed, ReadingsBeyondRange, ReadingsMissing
from flows.runtime import clock
from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.runtime.tasks import offline_flow, stage
from flows.stages.assess.derive import assess_history, keep
from flows.stages.assess.intake import Delivery, Files, read_delivery, take_in
from flows.stages.assess.starter import offer_starter
from flows.stages.lifecycle import recorded_run
from transforms.assessment.assessed import Assessed
from transforms.assessment.grading import readings_named
from transforms.assessment.output import output_rows
from transforms.assessment.readings import KEY
from warehouse.export.text import write_frame


@dataclass(frozen=True)
class Assessment:
    run: Run
    assessed: Assessed
    new_rows: pd.DataFrame  # the part of `assessed.rows` that the file gave


@offline_flow("sitcast-assess")
def assess(
    files: Files, out: Path | None = None, starter: Path | None = None, home: Path | None = None
) -> Assessment:
    """Assesses the files with what the home holds. A file that cannot be used changes nothing."""
    delivery = read_delivery(files, clock.now())
    with recorded_run(Home(home), "assess") as run:
        assessed, placed, is_kept = assess_delivery(run, delivery)
        new_rows = assessed.rows.reset_index().merge(placed[KEY].drop_duplicates()).set_index("index")
        _report(run, new_rows if delivery.readings else assessed.rows, len(assessed.rows))
        if is_kept or starter:
            offer_starter(run, assessed, starter)
        if out:
            file = delivery.readings
            rows = output_rows(assessed.rows, placed if file else None, file.derived if file else ())
            write_frame(rows.assign(simulated=True) if assessed.history.simulated else rows, out)
    return Assessment(run, assessed, new_rows)


@stage
def assess_delivery(run: Run, delivery: Delivery) -> tuple[Assessed, pd.DataFrame, bool]:
    with run.home.store.writing() as database:
        history, placed, is_kept = take_in(run, database, delivery)
        assessed = assess_history(run, history)
        if is_kept:
            keep(database, assessed)
    return assessed, placed, is_kept


def _report(run: Run, rows: pd.DataFrame, in_history: int) -> None:
    run.record(ReadingsAssessed(len(rows), in_history))
    for column, kind in (("missing_readings", ReadingsMissing), ("beyond_range", ReadingsBeyondRange)):
        if count := int(rows[column].count()):
            run.record(kind(count, readings_named(rows[column])))
