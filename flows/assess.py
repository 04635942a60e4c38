"""The assessment flow: readings of one's own network to scores, grades, a level and the next level."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.runtime.tasks import offline_flow, stage
from flows.stages.assess.history import History, gather, require_networks
from flows.stages.assess.outlook import next_levels
from flows.stages.assess.scoring import constant_columns, grade_confusion, kept_networks, notes_on, scores_of
from flows.stages.lifecycle import recorded_run
from flows.views.assess import SIMULATED
from models.assessment.next_level import MIN_HISTORY
from transforms.assessment.groups import READINGS, SCORES
from transforms.assessment.inventory import read_inventory
from transforms.assessment.matrix import grade
from transforms.assessment.readings import KEY, Readings, read_readings, read_scored
from warehouse.export import write_frame


@dataclass(frozen=True)
class Assessment:
    run: Run
    rows: pd.DataFrame  # the file's readings, assessed, in order of time
    confusions: pd.DataFrame
    simulated: bool


@offline_flow("sitcast-assess")
def assess(
    readings: Path,
    scores: Path | None = None,
    inventory: Path | None = None,
    os_scores: Path | None = None,
    out: Path | None = None,
    encoding: str | None = None,
    home: Path | None = None,
) -> Assessment:
    """Assesses the file's readings with those stored. A file that cannot be used changes nothing."""
    hosts = read_inventory(inventory, os_scores, encoding) if inventory else None
    new = read_readings(readings, hosts, encoding)
    scored = read_scored(scores, hosts, encoding) if scores else None
    place = Home(home)
    if not scored:
        require_networks(place, new)
    with recorded_run(place, "assess") as run:
        history = gather(place, new, scored)
        run.findings += [SIMULATED] * history.simulated + history.findings
        if hosts:
            supplied = ", ".join(new.derived) or "nothing, as the file has its own figures"
            run.findings.append(f"For the readings, the inventory supplied {supplied}.")
        assessed, confusions = assess_history(run, history)
        rows = new.rows[[*KEY, "written"]].merge(assessed, how="left", on=KEY)
        run.findings += _findings(rows, history)
        if out:
            write_frame(_output(rows, new, history), out)
    return Assessment(run, rows.sort_values(KEY), confusions, history.simulated)


@stage
def assess_history(run: Run, history: History) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every row is assessed afresh, so that all of Elman's history comes from the same four networks."""
    folder = run.home.checkpoints / ("bpnn-simulated" if history.simulated else "bpnn")
    networks, training = kept_networks(history.scored, folder)
    run.findings.append(training or f"Used the networks trained earlier on {history.scored['file'].iloc[0]}.")
    graded = grade(scores_of(networks, history.scored, history.readings))
    outlook, record = next_levels(graded, run.settings.device)
    notes = notes_on(history.readings, history.scored).rename("note")
    assessed = pd.concat([history.readings, graded, outlook, notes], axis=1)
    confusions = pd.concat([grade_confusion(networks, history.scored), record], ignore_index=True)
    if history.is_kept:
        tables = {
            "assessments": assessed,
            "network_scores": history.scored,
            "assessment_confusion": confusions,
        }
        with run.home.store.writing() as database:
            for name, rows in tables.items():
                database.replace(name, rows.assign(simulated=history.simulated))
    return assessed, confusions


def _findings(rows: pd.DataFrame, history: History) -> list[str]:
    findings = [f"Readings assessed: {len(rows):,}, in a history of {len(history.readings):,}."]
    if constant := constant_columns(history.scored):
        findings.append(f"Constant in the scored rows, so nothing is learnt from: {', '.join(constant)}.")
    if partial := int(history.scored[READINGS + SCORES].isna().any(axis=1).sum()):
        findings.append(f"Scored rows with an empty cell, each left out for that cell's group: {partial:,}.")
    for words, consequence in (("missing", "have no level"), ("beyond the trained range", "are less sure")):
        lists = rows["note"].dropna().str.extract(f"{words}: ([^;]+)")[0].dropna()
        if named := {name for listed in lists.unique() for name in listed.split(", ")}:
            names = ", ".join(name for name in READINGS if name in named)
            findings.append(
                f"Rows with a reading {words} {consequence}: {len(lists):,} ({names}). See `note`."
            )
    if rows["next_level"].isna().all():
        findings.append(
            f"No next level yet: it needs {MIN_HISTORY} readings with a level. Stored ones count."
        )
    return findings


def _output(rows: pd.DataFrame, new: Readings, history: History) -> pd.DataFrame:
    results = rows.loc[:, SCORES[0] : "note"]
    output = pd.concat([rows["written"].rename("time"), results, rows[list(new.derived)]], axis=1)
    return output.assign(simulated=True) if history.simulated else output
