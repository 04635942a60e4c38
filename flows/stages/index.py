"""From the stored sources to checks, counts, chains, the index and its windows.

Everything is derived afresh, so the result depends on what the sources say and not on how they arrived.
"""

import pandas as pd

from flows import FlowError
from flows.runtime import clock
from flows.runtime.run import Run
from flows.runtime.tasks import stage
from flows.stages.origin import index_weights
from flows.stages.panels import as_panel
from flows.views.terminal import counted
from models.forecasters.windows import windows_frame
from transforms.counts.judging import Judgement, apply_corrections, judge_imported, judge_reports
from transforms.counts.suite import validate
from transforms.index.chains import chain_levels
from transforms.index.situation import compute_index
from transforms.index.weekly import weekly_levels
from transforms.tables.corrections import read_corrections
from warehouse.database import Database
from warehouse.queries.counts import record_counts


@stage
def update_index(run: Run) -> None:
    with run.home.store.writing() as database:
        judged = _judge(database)
        counts = _corrected(judged.counts, run)
        changed = record_counts(database, counts, run.id, clock.now())
        database.replace("checks", judged.checks)
        if len(counts):
            _store_index(database, counts, judged.ratings)
    run.outcome = "new_data" if len(changed) else "nothing_new"
    if len(changed):
        revised = (changed.version > 1).sum()
        revisions = f", with {revised} revised" if revised else ""
        run.findings.append(f"Stored figures for {counted(changed.week_start.nunique(), 'week')}{revisions}.")
    else:
        run.findings.append("Nothing new.")


def _judge(database: Database) -> Judgement:
    if database.value("SELECT origin FROM home") == "imported":
        return judge_imported(
            database.frame("FROM imported_cells"), database.frame("FROM imported_ratings"), validate
        )
    return judge_reports(
        database.frame("FROM reports ORDER BY fetched_at"), database.frame("FROM facts"), validate
    )


def _corrected(counts: pd.DataFrame, run: Run) -> pd.DataFrame:
    file = run.home.corrections
    if counts.empty or not file.exists():
        return counts
    lines = read_corrections(file)
    known = sorted(counts.indicator.unique())
    for line in lines.itertuples():
        if line.indicator not in known:
            raise FlowError(f"{file}, line {line.row}: {line.indicator} is not one of {', '.join(known)}.")
        if line.week_start.date() > clock.china_today():
            raise FlowError(f"{file}, line {line.row}: the week of {line.week_start:%Y-%m-%d} has not begun.")
    # No checksum or line number: those move with every edit, which would revise the untouched lines too.
    return apply_corrections(
        counts, lines.assign(address=file.name, sha256=None, page=None, matched_text=None)
    )


def _store_index(database: Database, counts: pd.DataFrame, ratings: pd.Series) -> None:
    chains = chain_levels(counts)
    database.replace("chains", chains)
    if weights := index_weights(database):
        weekly = weekly_levels(counts, chains)
        index = compute_index(weekly, weights)
        situation = index.situation.join(ratings.rename("official_rating").astype("str"), on="week_start")
        database.replace("situation", situation)
        database.replace("contributions", index.contributions)
        database.replace("windows", windows_frame(as_panel(weekly, index)))
