"""From a user's files to claims in the home. Real rows always win over simulated ones."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from flows import FlowError
from flows.events import assess as events
from flows.runtime.run import Run
from flows.stages.deliveries import checksum_of
from transforms.assessment.groups import READINGS
from transforms.assessment.history import History, in_order, numbering_of, replaced_readings
from transforms.assessment.inventory import read_inventory
from transforms.assessment.limits import read_limits
from transforms.assessment.readings import KEY, ROW, ReadingsFile, read_readings, read_scored, with_a_reading
from transforms.assessment.rule import Limits
from warehouse.database import Database
from warehouse.queries import assessment as queries
from warehouse.queries.deliveries import add_delivery


@dataclass(frozen=True)
class Files:
    """What one delivery holds: at least one of the first three."""

    readings: Path | None = None
    scores: Path | None = None
    limits: Path | None = None
    inventory: Path | None = None
    os_scores: Path | None = None
    encoding: str | None = None

    @property
    def paths(self) -> dict[str, Path]:
        return {role: path for role, path in vars(self).items() if isinstance(path, Path)}

    def keys(self) -> str:
        """Changes whenever reading the files might give something else."""
        digests = {role: [path.name, checksum_of(path)] for role, path in self.paths.items()}
        return json.dumps(digests | {"encoding": self.encoding}, ensure_ascii=False)


@dataclass(frozen=True)
class Delivery:
    files: Files
    keys: str
    readings: ReadingsFile | None
    scored: ReadingsFile | None
    limits: dict[str, Limits]

    @property
    def tables(self) -> list[ReadingsFile]:
        return [file for file in (self.readings, self.scored) if file]


def read_delivery(files: Files, now: datetime) -> Delivery:
    hosts = read_inventory(files.inventory, files.os_scores, files.encoding) if files.inventory else None
    return Delivery(
        files,
        files.keys(),
        read_readings(files.readings, now, hosts, files.encoding) if files.readings else None,
        read_scored(files.scores, now, hosts, files.encoding) if files.scores else None,
        read_limits(files.limits) if files.limits else {},
    )


def history_in_force(database: Database, simulated: bool | None = None) -> History:
    simulated = bool(queries.holds_simulated(database)) if simulated is None else simulated
    stated = queries.limits_in_force(database, simulated)
    return History(
        in_order(with_a_reading(queries.readings_in_force(database, simulated))),
        in_order(queries.scored_in_force(database, simulated)),
        {row["reading"]: Limits(row["caution"], row["danger"]) for row in stated},
        simulated,
    )


def take_in(
    run: Run, database: Database, delivery: Delivery, source: tuple[str, str] | None = None
) -> tuple[History, pd.DataFrame, bool]:
    """The history to assess, the file's rows as placed in it, and whether the home keeps it.

    `source` is the name and address of a delivery that is no import.
    """
    held_simulated = queries.holds_simulated(database)
    simulated = any(file.simulated for file in delivery.tables) if delivery.tables else bool(held_simulated)
    is_kept = not (simulated and held_simulated is False)
    _report_files(run, delivery, simulated, is_kept)
    if held_simulated and not simulated:
        run.record(events.SimulatedRemoved())
    before = history_in_force(database, simulated and is_kept)
    if not is_kept:
        return _aside(delivery, before)
    rows = _placed(run, delivery.readings, before.readings) if delivery.readings else before.readings[:0]
    if source or delivery.keys != queries.last_keys(database):
        _claim(database, _register(run, database, delivery, source), delivery, rows, simulated)
    after = history_in_force(database, simulated)
    if replaced := replaced_readings(before.readings, after.readings):
        run.record(events.ReadingsReplaced(replaced))
    if len(after.scored) < len(before.scored):
        run.record(events.ScoresReplaced(len(before.scored), len(after.scored)))
    return after, rows, True


def _report_files(run: Run, delivery: Delivery, simulated: bool, is_kept: bool) -> None:
    if simulated:
        run.record(events.SimulatedInput(is_kept))
    run.record(*(events.ColumnsIgnored(file.name, file.ignored) for file in delivery.tables if file.ignored))
    if delivery.limits:
        run.record(events.LimitsStated(tuple(delivery.limits)))
    if file := delivery.readings:
        if empty := len(file.rows) - len(with_a_reading(file.rows)):
            run.record(events.EmptyRowsSkipped(file.name, empty))
        if delivery.files.inventory:
            run.record(events.InventoryUsed(file.derived))


def _aside(delivery: Delivery, held: History) -> tuple[History, pd.DataFrame, bool]:
    """Simulated files, assessed with what a real home has of the rest."""
    rows = delivery.readings.rows if delivery.readings else held.readings
    history = replace(
        held,
        readings=in_order(with_a_reading(rows).drop_duplicates(KEY)[ROW]),
        scored=in_order(delivery.scored.rows) if delivery.scored else held.scored,
        limits=delivery.limits or held.limits,
        simulated=True,
    )
    return history, rows, False


def _placed(run: Run, file: ReadingsFile, held: pd.DataFrame) -> pd.DataFrame:
    is_numbered = file.rows["time"].isna().any()
    if len(held) and held["time"].isna().any() != is_numbered:
        raise FlowError(
            f"Of {file.name} and the readings stored in {run.home.folder}, one has times and the other "
            "only numbers, so they cannot be put in order. Write `time` as before, or use another --home."
        )
    if not is_numbered:
        return file.rows
    numbering = numbering_of(file, held)
    if numbering > held["numbering"].max():
        run.record(events.NumberedAgain(file.name))
    return file.rows.assign(numbering=float(numbering))


def _register(run: Run, database: Database, delivery: Delivery, source: tuple[str, str] | None) -> int:
    path = next(iter(delivery.files.paths.values()))
    name, address = source or (path.name, path.name)
    row = {"source_name": name, "address": address, "file_name": path.name, "is_import": not source}
    row |= {"content": "readings", "sha256": checksum_of(path), "keys": delivery.keys}
    if delivery.tables:
        rows = with_a_reading(delivery.tables[0].rows)
        row["row_count"] = len(rows)
        if rows["time"].notna().all():
            row |= {"first_day": rows["time"].min().date(), "last_day": rows["time"].max().date()}
    return add_delivery(database, row | {"received_at": run.started_at, "run_id": run.id})


def _claim(database: Database, number: int, delivery: Delivery, rows: pd.DataFrame, simulated: bool) -> None:
    if file := delivery.readings:
        distinct = with_a_reading(rows).drop_duplicates(KEY)
        queries.add_rows(database, number, distinct, file.columns, is_scored=False, simulated=simulated)
    if file := delivery.scored:
        queries.add_rows(database, number, file.rows, READINGS, is_scored=True, simulated=simulated)
    queries.add_limits(database, number, delivery.limits, simulated=simulated)
