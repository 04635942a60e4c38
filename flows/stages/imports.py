"""An import is a delivery that is judged before the home is touched, so that a refusal changes nothing."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from flows import FlowError
from flows.events import Event
from flows.events.sources import ImportRepeated, ImportStored, OutsideTheIndex
from flows.runtime import clock
from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.runtime.tasks import stage
from flows.stages.claims import derive_claims
from flows.stages.deliveries import checksum_of, judge_counts, keep_import, span_of, taken
from flows.stages.index import derive
from flows.stages.ledger import Ledger
from flows.stages.origin import check_origin
from flows.stages.panels import stored_panel
from flows.stages.tallies import Keys
from models import TooLittleHistory
from models.forecasters.default.needs import forecastable
from transforms.config.file import Config, advice, read_config
from transforms.config.indices import Definition
from transforms.tables.index_file import read_index
from transforms.tables.keys import Reading
from transforms.tables.series import series_name
from transforms.tables.tally import Tally
from transforms.vocabulary import CNCERT_WEIGHTS
from warehouse.database import Database
from warehouse.queries.catalogue import index_definitions, series_sources
from warehouse.queries.deliveries import StoredDelivery, add_delivery, stored_delivery


@dataclass(frozen=True)
class Import:
    file: Path
    sha256: str
    keys: Keys
    tally: Tally
    index: Definition | None
    config: Config

    @property
    def series(self) -> set[str]:
        renames = self.config.renames
        return {renames.get(name, name) for name in self.tally.counts.indicator.unique()}


def checked_import(home: Home, file: Path, reading: Reading, name: str | None, index: Path | None) -> Import:
    config, definition = read_config(home.settings_file), read_index(index) if index else None
    keys = Keys(series_name(name or file.name.lstrip(".").partition(".")[0]), reading)
    verdict = judge_counts(file, keys, file.name, clock.now())
    if not verdict.tally:
        raise FlowError("\n".join(failure.detail for failure in verdict.failures))
    checked = Import(file, checksum_of(file), keys, verdict.tally, definition, config)
    owners = {}
    if home.store.newest:
        with home.store.reading() as database:
            check_origin(database, "imported")
            owners = series_sources(database)
    _check_names(checked, owners)
    return checked


@stage
def store_import(run: Run, checked: Import) -> None:
    if keep_import(run.home, checked.file) != checked.sha256:
        raise FlowError(f"{checked.file.name} changed while it was read. Import it again when it is whole.")
    with run.home.store.writing() as database:
        ledger = Ledger(run.home, database, checked.config)
        events = list(_take(ledger, checked, run.id))
        ledger.keep_tallies()
    run.record(*events)


def try_import(home: Home, checked: Import) -> list[Event]:
    """All that the import would do, on a copy that is thrown away."""
    with home.store.trying() as database:
        events = list(_take(Ledger(home, database, checked.config), checked, "trial"))
        return events + derive(database, home.corrections, "trial")


def note_history(run: Run) -> None:
    try:
        with run.home.store.reading() as database:
            forecastable(stored_panel(database))
    except TooLittleHistory as shortage:
        run.record(ImportStored(str(shortage)))
    else:
        run.record(ImportStored(None))


def _check_names(checked: Import, owners: dict[str, str]) -> None:
    for series in sorted(checked.series - CNCERT_WEIGHTS.keys()):
        for source in checked.config.tables:
            if owners.get(series) == source.name or source.surely_gives(series):
                raise FlowError(
                    f"{checked.file.name} has a series {series}, and so has the source {source.name}. "
                    "Rename it (--name, for events), or mend single counts in corrections.csv."
                )
    if not checked.index:
        return
    name, weights = checked.index
    if name in checked.config.indices:
        raise FlowError(f"sitcast.toml has an index “{name}”. Change its weights there.")
    known = sorted({*owners, *checked.series, *checked.config.renames})
    for absent in sorted(weights.keys() - set(known)):
        raise FlowError(
            f"The index names {absent}, which is no series. {advice(absent, known)} Nothing was stored. "
            "If there are several files, give --index with the last."
        )


def _take(ledger: Ledger, checked: Import, run_id: str) -> Iterator[Event]:
    row = {
        "sha256": checked.sha256,
        "keys": checked.keys.to_json(),
        "index_definition": checked.index
        and json.dumps(dict(zip(("name", "weights"), checked.index, strict=True))),
    }
    last = ledger.in_force(None)[-1:]
    if last and row.items() <= vars(last[0]).items() and not _says_more_now(ledger, last[0]):
        yield ImportRepeated(last[0].number)
    else:
        delivery = _added(ledger.database, checked, row, run_id)
        ledger.tallies.add(delivery, checked.tally)
        ledger.supersede(None, delivery)
        yield taken(delivery, checked.tally)
    yield from derive_claims(ledger, run_id)
    indexed = {series for _, weights in index_definitions(ledger.database).values() for series in weights}
    if outside := sorted(checked.series & series_sources(ledger.database).keys() - indexed):
        yield OutsideTheIndex(tuple(outside), bool(indexed))


def _says_more_now(ledger: Ledger, delivery: StoredDelivery) -> bool:
    """Whether a week that was held back from it has ended since."""
    again = replace(delivery, confirmed_at=clock.now())
    return len(ledger.cells(None, [again]).held_back) < len(ledger.cells(None, [delivery]).held_back)


def _added(database: Database, checked: Import, row: dict[str, str | None], run_id: str) -> StoredDelivery:
    names = dict.fromkeys(("source_name", "address", "file_name"), checked.file.name)
    when = {"received_at": clock.now(), "run_id": run_id}
    whole = {**row, **names, **when, **span_of(checked.tally), "is_import": True, "content": "counts"}
    return stored_delivery(database, add_delivery(database, whole))
