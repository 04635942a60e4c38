"""Each file is judged before it counts. One that fails is kept, named and not used."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from flows.events import Event
from flows.events.sources import DeliveryTaken, SourceFailed, SourceReadAgain
from flows.runtime import clock
from flows.runtime.failures import cause_of
from flows.runtime.home import Home
from flows.stages.ledger import Ledger
from flows.stages.tallies import Keys, kept_file
from scrapers import ScrapeError
from scrapers.feeds.delivery import Delivery as Arrival
from transforms.config.file import Mistake
from transforms.config.sources import PathSource, TableSource
from transforms.tables.judging import Failure, Verdict, judge_delivery
from transforms.tables.tally import Tally
from transforms.vocabulary import is_index
from warehouse.files import replacing
from warehouse.queries.claims import forget_evidence
from warehouse.queries.deliveries import (
    StoredDelivery,
    add_delivery,
    amend_delivery,
    rename_source,
    stored_deliveries,
    stored_delivery,
)


def judge_counts(
    path: Path, keys: Keys, address: str, now: datetime, earlier: Tally | None = None, replaces: bool = True
) -> Verdict:
    verdict = judge_delivery(
        path, keys.reading, name=keys.name, now=now, file_name=address, earlier=earlier, replaces=replaces
    )
    if not verdict.tally:
        return verdict
    names = set(verdict.tally.counts.indicator.unique())
    if "simulated" in (*names, *map(str.lower, verdict.tally.ignored_columns)):
        return _refused("simulated", "it has a `simulated` column, so it comes from a sample home", address)
    if taken := sorted(filter(is_index, names)):
        return _refused("index_name", f"it has a series named {taken[0]}, which is an index's name", address)
    return verdict


def follow_source(
    ledger: Ledger, source: TableSource, arrivals: Sequence[Arrival], run_id: str
) -> list[Event]:
    """Brings a source's archived files into line with its name and keys of today, and takes the new ones."""
    if not ledger.received(source):
        _adopt_earlier_name(ledger, source)
    keys = Keys.of(source).to_json()
    standing = [each for each in ledger.received(source) if not each.undone_at]
    if all(each.keys == keys for each in standing):
        return list(_take_arrivals(ledger, source, arrivals, run_id))
    forget_evidence(ledger.database, source.name)
    failures = [_judge(ledger, source, each, each.confirmed_at).failures for each in standing]
    events = list(_take_arrivals(ledger, source, arrivals, run_id))
    if any(each.is_used for each in standing) and not ledger.in_force(source):
        mistake = Mistake(
            f"sources.{source.name}", f"Its keys fit none of its files: {_summary(failures[-1])}."
        )
        mistake.add_note(_details(failures[-1]))
        raise mistake
    return [SourceReadAgain(source.name, len(failures), sum(map(bool, failures))), *events]


def taken(delivery: StoredDelivery, tally: Tally, *, in_full: bool = True) -> DeliveryTaken:
    return DeliveryTaken(
        delivery.source_name,
        delivery.is_import,
        delivery.number,
        delivery.address,
        tally.row_count,
        tally.first_day,
        tally.last_day,
        tally.notes if in_full else (),
        tally.ignored_columns if in_full and delivery.is_import else (),
    )


def span_of(tally: Tally) -> dict[str, object]:
    return {"first_day": tally.first_day, "last_day": tally.last_day, "row_count": tally.row_count}


def checksum_of(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def keep_import(home: Home, file: Path) -> str:
    """Keeps a copy under its checksum, which is returned."""
    copy = home.table_file(sha256 := checksum_of(file), file.name)
    copy.parent.mkdir(exist_ok=True)
    with replacing(copy) as partial:
        shutil.copyfile(file, partial)
    return sha256


def _take_arrivals(
    ledger: Ledger, source: TableSource, arrivals: Sequence[Arrival], run_id: str
) -> Iterator[Event]:
    """A refused file is judged again for as long as the source holds it, and fails it each time."""
    received = ledger.received(source)
    for arrival in arrivals:
        delivery = _known(received, source, arrival)
        if delivery and delivery.undone_at:
            continue
        if delivery and not isinstance(source, PathSource):
            delivery = amend_delivery(ledger.database, delivery.delivery_id, confirmed_at=arrival.checked_at)
        if delivery and not delivery.refusal:
            continue
        if not delivery:
            received.append(delivery := _added(ledger, source, arrival, run_id))
        verdict = _judge(ledger, source, delivery, clock.now())
        if verdict.tally:
            # How the dates were taken is news only once.
            yield taken(delivery, verdict.tally, in_full=len(ledger.in_force(source)) == 1)
        else:
            cause = (
                f"Delivery {delivery.number}, {delivery.address}, is not used: {_summary(verdict.failures)}."
            )
            if any(failure.code == "lost_past" for failure in verdict.failures):
                cause += (
                    f" If the one before was wrong, `sitcast undo --source {source.name}` takes that back."
                )
            yield SourceFailed(source.name, cause, _details(verdict.failures))


def _known(
    received: Sequence[StoredDelivery], source: TableSource, arrival: Arrival
) -> StoredDelivery | None:
    """The delivery that these bytes already are, also where a rotation has given them another name."""
    here = [each for each in received if _is_same_place(source, each, arrival.address)]
    if here and here[-1].sha256 == arrival.sha256:
        return here[-1]
    if any(each.sha256 == arrival.sha256 for each in here):
        return None
    return next((each for each in reversed(received) if each.sha256 == arrival.sha256), None)


def _is_same_place(source: TableSource, delivery: StoredDelivery, address: str) -> bool:
    return delivery.address == address or not isinstance(source, PathSource)


def _added(ledger: Ledger, source: TableSource, arrival: Arrival, run_id: str) -> StoredDelivery:
    row = {
        "source_name": source.name,
        "is_import": False,
        "content": "counts",
        "location": source.location,
        "address": arrival.address,
        "sha256": arrival.sha256,
        "file_name": arrival.file_name,
        "received_at": arrival.fetched_at,
        "confirmed_at": arrival.checked_at,
        "run_id": run_id,
    }
    return stored_delivery(ledger.database, add_delivery(ledger.database, row))


def _judge(ledger: Ledger, source: TableSource, delivery: StoredDelivery, now: datetime) -> Verdict:
    """Against the last file accepted from its place or, failing that, from its source."""
    keys = Keys.of(source)
    before = [each for each in ledger.in_force(source) if each.delivery_id < delivery.delivery_id]
    here = [each for each in before if _is_same_place(source, each, delivery.address)]
    earlier = ledger.tallies.of((here or before)[-1]) if before else None
    try:
        with kept_file(ledger.home, delivery) as path:
            verdict = judge_counts(path, keys, delivery.address, now, earlier, bool(here))
    except ScrapeError:
        verdict = _refused("lost", "its archived copy is missing or damaged", delivery.address)
    except Exception as error:  # whatever a stranger's file does to the reader, the other sources go on
        if os.environ.get("SITCAST_DEBUG"):
            raise
        verdict = Verdict(None, (Failure("bug", "the reader failed on it, which is a bug", cause_of(error)),))
    delivery = amend_delivery(
        ledger.database,
        delivery.delivery_id,
        keys=keys.to_json(),
        refusal=_summary(verdict.failures) or None,
        superseded_by=None,
        **span_of(verdict.tally) if verdict.tally else {},
    )
    if verdict.tally:
        ledger.tallies.add(delivery, verdict.tally)
        ledger.supersede(source, delivery)
    return verdict


def _adopt_earlier_name(ledger: Ledger, source: TableSource) -> None:
    """A source that was renamed keeps its files, some of which only the archive may still have."""
    for each in reversed(stored_deliveries(ledger.database)):
        if each.location == source.location and each.source_name not in ledger.config.sources:
            return rename_source(ledger.database, each.source_name, source.name)
    return None


def _refused(code: str, summary: str, address: str) -> Verdict:
    return Verdict(None, (Failure(code, summary, f"{address} cannot be used: {summary}."),))


def _summary(failures: Sequence[Failure]) -> str:
    return "; ".join(failure.summary for failure in failures)


def _details(failures: Sequence[Failure]) -> str:
    """What may quote the file, and so is never stored."""
    return "\n".join(failure.detail for failure in failures)
