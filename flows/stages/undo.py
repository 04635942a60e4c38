"""Choosing a delivery, and taking it back. Its file and its row stay."""

from flows import FlowError
from flows.events.sources import DeliveryUndone
from flows.runtime import clock
from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.runtime.tasks import stage
from flows.stages.claims import derive_claims
from flows.stages.ledger import Ledger
from transforms.config.file import Config
from warehouse.queries.deliveries import StoredDelivery, amend_delivery, deliveries_from
from warehouse.queries.sources import has_forecasts


def chosen_delivery(home: Home, number: int | None, source: str | None) -> StoredDelivery:
    with home.store.reading() as database:
        deliveries = deliveries_from(database, source)
    noun, option = (f"delivery of {source}", f" --source {source}") if source else ("import", "")
    where = f"`sitcast imports{option}` lists them."
    if number is None:
        if chosen := [each for each in deliveries if each.is_used]:
            return chosen[-1]
        raise FlowError(f"There is no {noun} to take back. {where}")
    if not (chosen := [each for each in deliveries if each.number == number]):
        raise FlowError(f"No {noun} has the number {number}. {where}")
    if undone_at := chosen[0].undone_at:
        raise FlowError(f"Number {number}, {chosen[0].address}, was taken back on {undone_at:%Y-%m-%d}.")
    return chosen[0]


@stage
def withdraw(run: Run, config: Config, delivery: StoredDelivery) -> StoredDelivery:
    with run.home.store.writing() as database:
        amend_delivery(database, delivery.delivery_id, undone_at=clock.now())
        ledger = Ledger(run.home, database, config)
        events = derive_claims(ledger, run.id)
        ledger.keep_tallies()
    run.record(
        DeliveryUndone(delivery.source_name, delivery.is_import, delivery.number, delivery.address), *events
    )
    return delivery


def was_forecast(home: Home) -> bool:
    with home.store.reading() as database:
        return has_forecasts(database)
