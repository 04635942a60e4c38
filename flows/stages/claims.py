"""From the deliveries in force to what they claim of each week, and the catalogue that goes with it."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from flows.events import Event
from flows.events.sources import SourceFailed, WeeksHeldBack
from flows.runtime.run import Run
from flows.runtime.tasks import stage
from flows.stages.catalogue import carry_renames, update_catalogue
from flows.stages.deliveries import follow_source
from flows.stages.ledger import Ledger
from flows.stages.origin import settle_origin
from flows.stages.tallies import tally_name
from scrapers.feeds.delivery import Delivery as Arrival
from transforms.config.file import Config
from transforms.config.sources import CNCERT, TableSource
from transforms.tables.cells import WeeklyCells
from transforms.vocabulary import CNCERT_WEIGHTS
from warehouse.queries import catalogue, claims
from warehouse.queries.counts import store_digests, stored_digests
from warehouse.queries.deliveries import StoredDelivery
from warehouse.queries.sources import origin_of, source_kinds

STEP = "claims"


@stage
def update_claims(run: Run, config: Config, looked_at: Mapping[str, Sequence[Arrival]] = {}) -> None:
    """Takes what the sources hold now. A mistake in `sitcast.toml` that shows only here stores nothing."""
    with run.home.store.reading() as database:
        is_current = stored_digests(database).get(STEP) == _digest(Ledger(run.home, database, config))
        if is_current and not any(looked_at.values()) and looked_at.keys() <= source_kinds(database).keys():
            return
    with run.home.store.writing() as database:
        ledger = Ledger(run.home, database, config)
        events = derive_claims(ledger, run.id, looked_at, is_strict=True)
        ledger.keep_tallies()
    run.record(*events)


def derive_claims(
    ledger: Ledger, run_id: str, looked_at: Mapping[str, Sequence[Arrival]] = {}, *, is_strict: bool = False
) -> list[Event]:
    """Unless `is_strict`, `sitcast.toml` may name series that are yet to be imported, or were taken back."""
    database, config = ledger.database, ledger.config
    events = list(carry_renames(database, config))
    for source in config.tables:
        events += follow_source(ledger, source, looked_at.get(source.name, ()), run_id)
    told = {source.name if source else None: _told_by(ledger, source) for source in ledger.senders}
    cells = {name: _with_evidence(*weekly) for name, weekly in told.items() if weekly}
    events += _refuse_shared_names(cells, catalogue.series_sources(database))
    events += [event for weekly in told.values() if weekly for event in _held_back(*weekly, run_id)]
    in_force = [each.delivery_id for source in ledger.senders for each in ledger.in_force(source)]
    claims.replace_cells(database, _merged(list(cells.values()), ["week_start", "indicator"]), in_force)
    ratings = [weekly[0].ratings[["week_start", "rating"]] for weekly in told.values() if weekly]
    claims.replace_ratings(database, _merged(ratings, ["week_start"]))
    settle_origin(database, has_tables=bool(in_force))
    events += update_catalogue(ledger, CNCERT in looked_at, is_strict=is_strict)
    # Until the names have been checked, and while a source's are refused, a run must come by here again.
    is_final = (is_strict or not config.exists) and not any(event.is_failure for event in events)
    store_digests(database, {STEP: _digest(ledger) if is_final else ""})
    return events


def _held_back(weekly: WeeklyCells, deliveries: Sequence[StoredDelivery], run_id: str) -> Iterator[Event]:
    """Said when the file comes. An import of format 1 was never told, and is until it is taken back."""
    news = {
        each.delivery_id: each.source_name for each in deliveries if each.run_id == run_id or not each.keys
    }
    held = weekly.held_back[weekly.held_back.delivery.isin(news)]
    for (name, reason), weeks in held.groupby([held.delivery.map(news), "reason"]).week_start:
        yield WeeksHeldBack(name, reason, tuple(sorted(set(weeks.dt.date))))


def _told_by(ledger: Ledger, source: TableSource | None) -> tuple[WeeklyCells, list[StoredDelivery]] | None:
    needed = [each for each in ledger.needed(source) if ledger.tallies.of(each)]
    return (ledger.cells(source, needed), needed) if needed else None


def _with_evidence(weekly: WeeklyCells, deliveries: Sequence[StoredDelivery]) -> pd.DataFrame:
    files = pd.DataFrame(
        [(each.delivery_id, each.source_name, each.address, each.sha256) for each in deliveries],
        columns=["delivery", "source_name", "address", "sha256"],
    )
    cells = weekly.cells.merge(files, how="left", on="delivery")
    rows = cells.rows_counted.fillna(0).astype(int)
    counted = rows.astype(str) + " row" + (rows != 1).map({True: "s", False: ""})
    is_summed = (cells.text == "") & cells.value.notna()
    return cells.assign(
        page=cells.row.where(cells.row > 0),
        matched_text=cells.text.mask(is_summed, counted),
        source_name=cells.source_name.fillna(deliveries[-1].source_name),
    ).drop(columns=["delivery", "row", "rows_counted", "text"])


def _refuse_shared_names(cells: dict[str | None, pd.DataFrame], owners: Mapping[str, str]) -> list[Event]:
    """A series stays with the source that has it. Only CNCERT's may come from several."""
    givers: dict[str, list[str | None]] = {}
    for name, frame in cells.items():
        for series in set(frame.indicator.unique()) - CNCERT_WEIGHTS.keys():
            givers.setdefault(series, []).append(name)
    events: list[Event] = []
    for series, names in sorted(givers.items()):
        keeper = next((name for name in names if name == owners.get(series)), names[0])
        for name in filter(None, set(names) - {keeper}):
            cells[name] = cells[name][cells[name].indicator != series]
            other = keeper or "an import"
            events.append(
                SourceFailed(name, f"Its series {series} is left out: {other} gives one of that name.")
            )
    return events


def _merged(frames: list[pd.DataFrame], key: list[str]) -> pd.DataFrame:
    """A later source outranks an earlier one, and all of them the imports. An unknown erases nothing."""
    if len(frames) < 2:
        return frames[0] if frames else pd.DataFrame()
    together = pd.concat(frames, ignore_index=True)
    if "value" in together:
        together = together.sort_values("value", key=pd.Series.notna, kind="stable")
    return together.drop_duplicates(key, keep="last")


def _digest(ledger: Ledger) -> str:
    database, config = ledger.database, ledger.config
    deliveries = [
        (each.delivery_id, each.confirmed_at, each.index_definition, tally_name(each))
        for source in ledger.senders
        for each in ledger.needed(source)
    ]
    places = [source.location for source in config.tables]
    inputs = deliveries, config, places, catalogue.printed_series(database), origin_of(database)
    return hashlib.sha256(repr(inputs).encode()).hexdigest()
