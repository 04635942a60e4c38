"""From one count back to its evidence. Raw rows are read from the archive, and go only to the terminal."""

from datetime import date
from typing import Any

import pandas as pd

from flows import FlowError
from flows.events.deliveries import Trace
from flows.runtime.home import Home
from flows.stages.ledger import Ledger, unsuperseded
from flows.stages.tallies import Keys, kept_file
from transforms.config.file import advice, read_config
from transforms.config.sources import TableSource
from transforms.tables.cells import WeeklyCells
from transforms.tables.reader import counted_rows
from transforms.vocabulary import monday_of
from warehouse.queries.catalogue import series_sources
from warehouse.queries.deliveries import StoredDelivery
from warehouse.queries.home import is_simulated
from warehouse.queries.trace import count_with_credit, earlier_versions


def trace_count(home: Home, series: str, day: date) -> Trace:
    config, week = read_config(home.settings_file), monday_of(day)
    with home.store.reading() as database:
        if series not in (known := series_sources(database)):
            raise FlowError(f"There is no series {series}. {advice(series, known)}".strip())
        if not (count := count_with_credit(database, series, week)):
            raise FlowError(f"No source gives {series} for the week of {week}.")
        files = _files(Ledger(home, database, config), count) if count["value"] else []
        copy = home.table_file(count["sha256"] or "", count["address"] or "")
        earlier = earlier_versions(database, series, week)
        return Trace(count, earlier, files, is_simulated(database), copy if copy.is_file() else None)


def _files(ledger: Ledger, count: dict[str, Any]) -> list[tuple[StoredDelivery, pd.DataFrame]]:
    source = next((each for each in ledger.config.tables if each.name == count["source_name"]), None)
    deliveries = {each.delivery_id: each for each in ledger.in_force(source)}
    if not (cited := [each for each in deliveries.values() if each.sha256 == count["sha256"]]):
        return []
    evidence = _own(_when_cited(ledger, source, cited[-1], count).evidence, count)
    names = [
        count["indicator"],
        *(old for old, new in ledger.config.renames.items() if new == count["indicator"]),
    ]
    files = []
    for delivery in (deliveries[number] for number in evidence.delivery.unique()):
        if delivery.keys:
            keys = Keys.from_json(delivery.keys)
            with kept_file(ledger.home, delivery) as path:
                rows = counted_rows(
                    path, keys.reading, name=keys.name, series=names, week_start=count["week_start"]
                )
            files.append((delivery, rows))
    return files


def _when_cited(
    ledger: Ledger, source: TableSource | None, cited: StoredDelivery, count: dict[str, Any]
) -> WeeklyCells:
    """A count cites the delivery that first gave it, unless later ones have added to its week."""
    in_force = ledger.in_force(source)
    then = ledger.cells(source, unsuperseded(in_force[: in_force.index(cited) + 1]))
    if (_own(then.cells, count).value == count["value"]).any():
        return then
    return ledger.cells(source, ledger.needed(source))


def _own(rows: pd.DataFrame, count: dict[str, Any]) -> pd.DataFrame:
    return rows[
        (rows.indicator == count["indicator"]) & (rows.week_start == pd.Timestamp(count["week_start"]))
    ]
