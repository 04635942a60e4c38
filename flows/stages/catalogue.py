"""A home's sources, series and indices, from its settings and what its deliveries hold."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from flows.events import Event
from flows.events.sources import IndexDefined, IndexLacksSeries, SeriesRenamed, SourceSetAside
from flows.stages.fetch import feed_of
from flows.stages.ledger import Ledger
from transforms.config.entries import SeriesEntry
from transforms.config.file import Config, preset
from transforms.config.indices import Definition, indices_of
from transforms.config.names import check_names
from transforms.config.sources import CNCERT, NvdSource, Source, TableSource, UrlSource
from transforms.vocabulary import CNCERT_WEIGHTS
from warehouse.database import Database
from warehouse.queries import catalogue
from warehouse.queries.counts import names_ever_counted
from warehouse.queries.sources import origin_of, replace_sources, source_kinds

IMPORT_GRACE_DAYS = 13


def carry_renames(database: Database, config: Config) -> Iterator[Event]:
    for old, new in config.renames.items():
        if catalogue.rename_series(database, old, new):
            yield SeriesRenamed(old, new)


def update_catalogue(ledger: Ledger, tried_cncert: bool, *, is_strict: bool) -> list[Event]:
    database, config = ledger.database, ledger.config
    owners = catalogue.tabled_series(database)
    if (printed := catalogue.printed_series(database)) is not None:
        reported = dict.fromkeys([*CNCERT_WEIGHTS, *printed], CNCERT)
        owners = reported | owners | reported
    if is_strict:
        check_names(config, {*owners, *names_ever_counted(database)}, ledger.unread, expecting_more=False)
    has_cncert = tried_cncert or origin_of(database) in ("cncert", "sample")
    sources = _source_rows(config, owners, has_cncert, origin_of(database) == "sample")
    followed = [name for name, kind in source_kinds(database).items() if kind not in ("import", CNCERT)]
    events: list[Event] = [SourceSetAside(name) for name in followed if name not in sources]
    replace_sources(database, list(sources.values()))
    catalogue.replace_series(database, _series_rows(config, owners, list(sources)))
    return [*events, *_update_indices(ledger, owners)]


def _source_rows(
    config: Config, owners: Mapping[str, str], has_cncert: bool, is_simulated: bool
) -> dict[str, dict[str, Any]]:
    rows = {name: _source_row(source) for name, source in config.sources.items()}
    if has_cncert and CNCERT not in rows:
        # A file that does not name the site stops the visits. The reports already had stay.
        rows = {CNCERT: _source_row(preset(CNCERT)) | ({"grace_days": None} if config.exists else {})} | rows
    if is_simulated:
        rows[CNCERT]["credit"] = None
    for name in sorted(set(owners.values()) - rows.keys()):
        rows[name] = {"source_name": name, "kind": "import", "address": name, "grace_days": IMPORT_GRACE_DAYS}
    return rows


def _source_row(source: Source) -> dict[str, Any]:
    return {
        "source_name": source.name,
        "kind": source.kind,
        "address": feed_of(source).address if isinstance(source, UrlSource | NvdSource) else None,
        "credit": source.credit,
        "licence": source.licence,
        "grace_days": getattr(source, "grace_days", None),
    }


def _series_rows(config: Config, owners: Mapping[str, str], sources: list[str]) -> list[dict[str, object]]:
    """In the order of their sources."""
    rows: list[dict[str, object]] = []
    for name in sorted(owners, key=lambda name: sources.index(owners[name])):
        entry, source = config.series.get(name, SeriesEntry()), config.sources.get(owners[name])
        label, country = (
            (source.label_of(name), source.country) if isinstance(source, TableSource) else (None, None)
        )
        rows.append(
            {
                "indicator": name,
                "source_name": owners[name],
                "label": entry.label or label,
                "country": entry.country or country,
                "was": list(entry.was) or None,
            }
        )
    return rows


def _update_indices(ledger: Ledger, owners: Mapping[str, str]) -> Iterator[Event]:
    given = [each.index_definition for each in ledger.in_force(None) if each.index_definition]
    indices = indices_of(ledger.config, _definition(given[-1]) if given else None, owners)
    before = catalogue.index_definitions(ledger.database)
    catalogue.replace_indices(ledger.database, indices)
    for target, (name, weights) in indices.items():
        if target not in before or before[target][1] != weights:
            yield IndexDefined(name, target, target in before)
        if absent := tuple(series for series in weights if series not in owners):
            yield IndexLacksSeries(name, absent)


def _definition(stored: str) -> Definition:
    found = json.loads(stored)
    return found["name"], found["weights"]
