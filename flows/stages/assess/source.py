"""Readings as a source of `sitcast.toml`: its changed files are assessed, and a worse level is announced."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from flows import FlowError
from flows.alerts.own_network import worse_level_message
from flows.runtime.run import Run
from flows.runtime.tasks import stage
from flows.stages.alert import Alert, raise_alert
from flows.stages.assess.derive import ALERT_KIND, assess_in_force
from flows.stages.assess.intake import Files, read_delivery, take_in
from flows.stages.assess.starter import offer_starter
from transforms import InputError
from transforms.assessment.assessed import Assessed
from transforms.assessment.history import worst_rise
from transforms.assessment.readings import NoScores
from transforms.config.sources import ReadingsSource
from warehouse.database import Database
from warehouse.queries.assessment import newest_assessed, source_keys, withdraw_address

SETTINGS = ("scores", "limits")  # the addresses of what holds only while the entry names it


@stage
def assess_source(run: Run, entry: ReadingsSource) -> None:
    """A file that cannot be used fails the source, but only after the others have been assessed."""
    wanted = _files_by_address(run.home.folder, entry)
    with run.home.store.reading() as database:
        held = source_keys(database, entry.name)
    changed = {address: files for address, files in wanted.items() if files.keys() != held.get(address)}
    dropped = [address for address in SETTINGS if held.get(address) and address not in wanted]
    if not (changed or dropped):
        return
    refusals: list[Exception] = []
    with run.home.store.writing() as database:
        before = newest_assessed(database)
        for address in dropped:
            withdraw_address(database, entry.name, address, run.started_at)
        for address, files in changed.items():
            try:
                take_in(run, database, read_delivery(files, run.started_at), (entry.name, address))
            except NoScores:  # a starter file that has not been begun
                continue
            except (InputError, FlowError) as refusal:
                refusals.append(refusal)
        assessed = assess_in_force(run, database)
        _announce_rise(run, database, assessed, before)
    offer_starter(run, assessed)
    if refusals:
        raise refusals[0]


def _files_by_address(folder: Path, entry: ReadingsSource) -> dict[str, Files]:
    def path_of(key: str) -> Path | None:
        if not (given := getattr(entry, key)):
            return None
        if not (path := folder / Path(given).expanduser()).is_file():
            raise InputError(f"`{key}` names {path}, which is no file.")
        return path

    if not (paths := entry.files(folder)):
        raise InputError(f"No file matches {entry.readings}.")
    shared = Files(inventory=path_of("inventory"), os_scores=path_of("os_scores"), encoding=entry.encoding)
    wanted = {str(path): replace(shared, readings=path) for path in paths}
    if scores := path_of("scores"):
        wanted["scores"] = replace(shared, scores=scores)
    if limits := path_of("limits"):
        wanted["limits"] = Files(limits=limits)
    return wanted


def _announce_rise(run: Run, database: Database, assessed: Assessed, before: pd.DataFrame) -> None:
    if rise := worst_rise(assessed.rows, before):
        row, previous = rise
        found = assessed.verdict(row)
        message = worse_level_message(found, previous, run.settings.lang)
        subject = f"{found.time}:{found.level}:{assessed.rows['numbering'].fillna(1)[row]:.0f}"
        raise_alert(database, run, Alert(ALERT_KIND, subject, message, simulated=assessed.history.simulated))
