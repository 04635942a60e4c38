"""Which deliveries are in force, and what they say together."""

from collections.abc import Sequence
from datetime import datetime

from flows.runtime import clock
from flows.runtime.home import Home
from flows.stages.tallies import Keys, Tallies
from transforms.config.file import Config
from transforms.config.sources import PathSource, TableSource
from transforms.tables.cells import Delivery, WeeklyCells, weekly_cells
from warehouse.database import Database
from warehouse.queries.deliveries import StoredDelivery, amend_delivery, stored_deliveries

FIGURES = ["week_start", "indicator", "value", "change_pct", "reason"]


class Ledger:
    """A home's deliveries of counts, under its settings of today. `None` for a source means the imports."""

    def __init__(self, home: Home, database: Database, config: Config) -> None:
        self.home, self.database, self.config = home, database, config
        self.tallies = Tallies(home, database)

    @property
    def senders(self) -> list[TableSource | None]:
        return [None, *self.config.tables]

    @property
    def unread(self) -> list[TableSource]:
        """The sources of which no file is in force under their keys of today."""
        return [
            source
            for source in self.config.tables
            if not any(each.keys == Keys.of(source).to_json() for each in self.in_force(source)[-1:])
        ]

    def received(self, source: TableSource | None) -> list[StoredDelivery]:
        """Oldest first, whatever became of them."""
        counts = [each for each in stored_deliveries(self.database) if each.content == "counts"]
        if source is None:
            return [each for each in counts if each.is_import]
        place = source.name, source.location
        return [each for each in counts if (each.source_name, each.location) == place]

    def in_force(self, source: TableSource | None) -> list[StoredDelivery]:
        return [each for each in self.received(source) if each.is_used]

    def needed(self, source: TableSource | None) -> list[StoredDelivery]:
        return unsuperseded(self.in_force(source))

    def cells(self, source: TableSource | None, deliveries: Sequence[StoredDelivery]) -> WeeklyCells:
        fetched = source is not None and not isinstance(source, PathSource)
        told = [
            Delivery(each.delivery_id, tally, _seen_at(each), fetched)
            for each in deliveries
            if (tally := self.tallies.of(each))
        ]
        return weekly_cells(told, self.config.renames, {name for _, name in self.config.named_series()})

    def supersede(self, source: TableSource | None, new: StoredDelivery) -> None:
        """Marks the earlier deliveries that add nothing once the new one is in. They need not be loaded."""
        kept = [each for each in self.needed(source) if each.delivery_id <= new.delivery_id]
        covered = [old for old in kept[:-1] if self._covers(new, old)]
        whole = self.cells(source, kept) if covered else None
        for old in covered:
            others = [each for each in kept if each is not old]
            if whole and _say_the_same(self.cells(source, others), whole):
                amend_delivery(self.database, old.delivery_id, superseded_by=new.delivery_id)
                self.tallies.forget(old)
                kept = others

    def keep_tallies(self) -> None:
        self.tallies.keep_only([each for source in self.senders for each in self.needed(source)])

    def _covers(self, new: StoredDelivery, old: StoredDelivery) -> bool:
        if not ((later := self.tallies.of(new)) and (earlier := self.tallies.of(old))):
            return False
        is_within = later.first_day <= earlier.first_day and earlier.last_day <= later.last_day
        return is_within and earlier.counts.indicator.isin(later.counts.indicator.unique()).any()


def unsuperseded(in_force: Sequence[StoredDelivery]) -> list[StoredDelivery]:
    """Taking a delivery back brings back those that it superseded."""
    ids = {each.delivery_id for each in in_force}
    return [each for each in in_force if each.superseded_by not in ids]


def _seen_at(delivery: StoredDelivery) -> datetime:
    """Format 1 took weeks that were not over. They stay, unless they are still not."""
    return delivery.confirmed_at if delivery.keys else clock.now()


def _say_the_same(one: WeeklyCells, other: WeeklyCells) -> bool:
    ratings = ["week_start", "rating"]
    return one.cells[FIGURES].equals(other.cells[FIGURES]) and one.ratings[ratings].equals(
        other.ratings[ratings]
    )
