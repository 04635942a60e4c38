"""What each delivery says, kept in the home so that no file is read twice. All of it can be made again."""

import hashlib
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from boltons.fileutils import atomic_save

from flows.runtime.home import Home
from scrapers import ScrapeError
from scrapers.archive import Archive
from transforms import InputError
from transforms.config.sources import TableSource
from transforms.tables.keys import Reading
from transforms.tables.reader import read_tally
from transforms.tables.tally import Tally
from warehouse.database import Database
from warehouse.queries.claims import imported_ratings
from warehouse.queries.deliveries import StoredDelivery, cells_citing, stored_deliveries


@dataclass(frozen=True)
class Keys:
    """How a file is read."""

    name: str  # of the series, where the file does not name its own
    reading: Reading

    @classmethod
    def of(cls, source: TableSource) -> Self:
        return cls(source.name, source.reading)

    def to_json(self) -> str:
        keys = self.reading.model_dump(mode="json", exclude_defaults=True)
        return json.dumps({"name": self.name, **keys}, ensure_ascii=False, sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> Self:
        keys = json.loads(text)
        return cls(keys.pop("name"), Reading(**keys))


@contextmanager
def kept_file(home: Home, delivery: StoredDelivery) -> Iterator[Path]:
    if delivery.is_import:
        yield home.table_file(delivery.sha256, delivery.file_name)
    else:
        with Archive(home.archive).unpacked(delivery.sha256, delivery.file_name) as path:
            yield path


def tally_name(delivery: StoredDelivery) -> str:
    """It changes with the file, its keys and the reader."""
    fingerprint = delivery.keys and _fingerprint(delivery.keys)
    return hashlib.sha256(f"{delivery.sha256} {delivery.keys} {fingerprint}".encode()).hexdigest()[:24]


@cache
def _fingerprint(keys: str) -> str:
    return Keys.from_json(keys).reading.fingerprint()


class Tallies:
    """Nothing is written before `keep_only`, so a trial leaves no trace."""

    def __init__(self, home: Home, database: Database) -> None:
        self._home, self._database = home, database
        self._folder = home.folder / "tallies"
        self._loaded: dict[str, Tally | None] = {}
        self._unsaved: dict[str, Tally] = {}

    def add(self, delivery: StoredDelivery, tally: Tally) -> None:
        self._loaded[tally_name(delivery)] = self._unsaved[tally_name(delivery)] = tally

    def forget(self, delivery: StoredDelivery) -> None:
        self._loaded.pop(tally_name(delivery), None)
        self._unsaved.pop(tally_name(delivery), None)

    def of(self, delivery: StoredDelivery) -> Tally | None:
        """None if neither the file nor any count from it is left."""
        if (name := tally_name(delivery)) not in self._loaded:
            try:
                self._loaded[name] = Tally.from_bytes((self._folder / name).read_bytes())
            except (OSError, ValueError):
                self._loaded[name] = None
                if tally := self._read_again(delivery) or self._from_warehouse(delivery):
                    self.add(delivery, tally)
        return self._loaded[name]

    def keep_only(self, deliveries: Collection[StoredDelivery]) -> None:
        wanted = set(map(tally_name, deliveries))
        for name in wanted & self._unsaved.keys():
            self._folder.mkdir(exist_ok=True)
            with atomic_save(self._folder / name, overwrite_part=True) as file:
                file.write(self._unsaved[name].to_bytes())
        for path in self._folder.glob("*"):
            if path.name not in wanted:
                path.unlink()

    def _read_again(self, delivery: StoredDelivery) -> Tally | None:
        if delivery.keys:
            keys = Keys.from_json(delivery.keys)
            with suppress(InputError, ScrapeError, OSError), kept_file(self._home, delivery) as path:
                return read_tally(path, keys.reading, name=keys.name, file_name=delivery.address)
        return None

    def _from_warehouse(self, delivery: StoredDelivery) -> Tally | None:
        """For an import of format 1, which another reader read, and for a home that has lost its files."""
        spoken_for = {delivery.delivery_id: delivery.sha256}
        for earlier in reversed(stored_deliveries(self._database)):
            if earlier.superseded_by in spoken_for and earlier.is_used:
                spoken_for[earlier.delivery_id] = earlier.sha256
        cells = cells_citing(self._database, spoken_for.values())
        ratings = imported_ratings(self._database)
        return (
            Tally.of_weeks(cells, ratings[ratings.week_start.isin(cells.week_start)]) if len(cells) else None
        )
