"""Keeps a file of the rows most worth scoring ready, and never writes over a user's work in it."""

from pathlib import Path

from flows.events.assess import StarterLeft, StarterWritten
from flows.runtime.run import Run
from transforms import InputError
from transforms.assessment.assessed import Assessed
from transforms.assessment.groups import READINGS, SCORES
from transforms.assessment.readings import NoScores, read_scored
from transforms.assessment.starter import starter_rows
from warehouse.export.text import write_frame

STARTER_NAME = "to-score.csv"


def offer_starter(run: Run, assessed: Assessed, path: Path | None = None) -> None:
    """Unasked, only while the rule grades some group."""
    if assessed.rows.empty or not (path or assessed.ruled_groups):
        return
    path = path or run.home.folder / STARTER_NAME
    if path.exists() and _holds_new_work(run, path, assessed):
        run.record(StarterLeft(path))
        return
    rows, new_rows = starter_rows(assessed.rows, assessed.history.scored)
    if new_rows:
        write_frame(rows.assign(simulated=True) if assessed.history.simulated else rows, path)
        run.record(StarterWritten(path, new_rows))


def _holds_new_work(run: Run, path: Path, assessed: Assessed) -> bool:
    try:
        written = read_scored(path, run.started_at).rows
    except NoScores:
        return False
    except InputError:
        return True
    same = READINGS + SCORES
    return len(written.merge(assessed.history.scored[same].drop_duplicates(), on=same)) < len(written)
