"""Every byte taken in, under its SHA-256, with an append-only ledger of where and when it was got.

Times are UTC without a zone, and are passed in.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Literal

from scrapers import CodedError, ScrapeError
from scrapers.blobs import Blobs, write
from scrapers.documents import is_pdf
from scrapers.limits import MAX_REPORT_BYTES, too_large

STALE_SCRATCH_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Provenance:
    """Where some bytes came from, and what the site's list said of them."""

    kind: Literal["list", "detail", "report", "table", "answer"]
    address: str
    key: str  # what a later version replaces: a page's path, a report's row in the list, SOURCE/file
    year: int | None = None
    issue: int | None = None
    listed_on: date | None = None
    etag: str | None = None
    last_modified: str | None = None


@dataclass(frozen=True, kw_only=True)
class Entry(Provenance):
    sha256: str
    fetched_at: datetime


@dataclass(frozen=True)
class ArchivedReport:
    address: str
    sha256: str
    fetched_at: datetime
    year: int | None  # as listed; None for a saved file
    issue: int | None
    listed_on: date | None


class Archive:
    """One writer at a time, and any number of readers. Nothing is created until something is stored."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self.blobs = Blobs(self.folder / "blobs")
        self._ledger = self.folder / "ledger.jsonl"
        self._bytes_loaded = 0
        self._entries: list[Entry] = []
        self._latest: dict[tuple[str, str], Entry] = {}

    def entries(self) -> list[Entry]:
        self._load()
        return self._entries

    def latest(self, kind: str, key: str) -> Entry | None:
        self._load()
        return self._latest.get((kind, key))

    def reports(self) -> list[ArchivedReport]:
        """In order of arrival. A replaced issue is a further entry; the same bytes listed twice are not."""
        newest: dict[object, str] = {}
        reports = []
        for entry in self.entries():
            identity = (entry.year, entry.issue) if entry.issue else entry.key
            if entry.kind == "report" and newest.get(identity) != entry.sha256:
                newest[identity] = entry.sha256
                reports.append(_as_report(entry))
        return reports

    def read(self, sha256: str) -> bytes:
        return self.blobs.read(sha256)

    def holds(self, sha256: str) -> bool:
        try:
            with Path(os.devnull).open("wb") as nowhere:
                self.blobs.copy(sha256, nowhere)
        except CodedError:
            return False
        return True

    def path_of(self, sha256: str) -> Path:
        return self.blobs.path_of(sha256)

    def viewable(self, sha256: str) -> Path:
        """A report under a name that a browser opens, which goes by the suffix; failing that, its blob."""
        blob = self.path_of(sha256)
        with suppress(OSError):
            with blob.open("rb") as file:
                # Other reports open as text: a saved page's scripts must not run among local files.
                link = self.folder / "reports" / f"{sha256}.{'pdf' if is_pdf(file.read(1024)) else 'txt'}"
            if not (link.exists() and link.stat().st_mtime == blob.stat().st_mtime):
                link.parent.mkdir(exist_ok=True)
                link.unlink(missing_ok=True)
                try:
                    link.hardlink_to(blob)
                except OSError:
                    shutil.copy2(blob, link)
            return link
        return blob

    @contextmanager
    def unpacked(self, sha256: str, name: str) -> Iterator[Path]:
        """An archived file's exact bytes, as a file of that name, for the length of the block."""
        with self.scratch() as folder:
            path = folder / (Path(name).name or sha256)
            with self._writing(), path.open("wb") as file:
                self.blobs.copy(sha256, file)
            yield path

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder, inside the archive so that a team's rows never leave the home."""
        with self._writing():
            (parent := self.folder / "scratch").mkdir(parents=True, exist_ok=True)
            temporary = TemporaryDirectory(dir=parent)
        with temporary as folder:
            with suppress(OSError):
                for other in parent.iterdir():  # left by a run that was killed
                    if Path(folder).stat().st_mtime - other.stat().st_mtime > STALE_SCRATCH_SECONDS:
                        shutil.rmtree(other)
            yield Path(folder)

    def add_file(self, path: Path | str, now: datetime) -> ArchivedReport:
        """Keep a saved report. The same bytes again, under any name, add nothing."""
        data = read_saved(Path(path))
        provenance = Provenance("report", Path(path).resolve().as_uri(), hashlib.sha256(data).hexdigest())
        return _as_report(self.store(provenance, data, now))

    def store(self, provenance: Provenance, data: bytes, now: datetime) -> Entry:
        """Keeps bytes as they are."""
        sha256 = hashlib.sha256(data).hexdigest()
        if not self.holds(sha256):
            with self._writing():
                self.blobs.add(data)
        return self._enter(provenance, sha256, now)

    def store_version(self, provenance: Provenance, file: BinaryIO, now: datetime) -> Entry:
        """Keeps a file of any size, compressed against its last version or else its source's last file."""
        source = provenance.key.partition("/")[0] + "/"
        siblings = (each for each in reversed(self.entries()) if each.key.startswith(source))
        earlier = self.latest(provenance.kind, provenance.key) or next(siblings, None)
        with self._writing():
            sha256 = self.blobs.add_version(file, earlier.sha256 if earlier else None)
        if earlier and (earlier.key, earlier.sha256) == (provenance.key, sha256):
            now = earlier.fetched_at
        return self._enter(provenance, sha256, now)

    def recall(self, name: str) -> Any:
        """A note that only saves requests, so a lost or damaged one is None."""
        with suppress(OSError, ValueError):
            return json.loads((self.folder / f"{name}.json").read_bytes())
        return None

    def remember(self, name: str, note: object) -> None:
        with self._writing():
            write(self.folder / f"{name}.json", json.dumps(note, default=str).encode())

    def _enter(self, provenance: Provenance, sha256: str, now: datetime) -> Entry:
        """The bytes are on disk before the ledger names them. Nothing new adds no line."""
        entry = Entry(**vars(provenance), sha256=sha256, fetched_at=now)
        known = self.latest(entry.kind, entry.key)
        if known and known == replace(entry, address=known.address, fetched_at=known.fetched_at):
            return known
        line = json.dumps(asdict(entry) | {"fetched_at": now.replace(tzinfo=UTC)}, default=str).encode()
        with self._writing(), self._ledger.open("ab") as file:
            torn = file.tell() > self._bytes_loaded  # a kill or a full disk left half a line
            file.write(b"\n" * torn + line + b"\n")
            file.flush()
            os.fsync(file.fileno())
        return entry

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ScrapeError(
                f"Cannot write to the archive in {self.folder}: {error.strerror}. "
                "What it already holds is safe; mend that and run the command again"
            ) from error

    def _load(self) -> None:
        """Take in the whole lines added since the last look."""
        try:
            with self._ledger.open("rb") as file:
                file.seek(self._bytes_loaded)
                lines, newline, _ = file.read().rpartition(b"\n")
        except FileNotFoundError:
            return
        except OSError as error:
            raise ScrapeError(f"Cannot read the archive in {self.folder}: {error.strerror}") from error
        self._bytes_loaded += len(lines + newline)
        for line in lines.splitlines():
            with suppress(ValueError, TypeError, KeyError):  # a torn line's download is simply made again
                entry = _parse_entry(line)
                self._entries.append(entry)
                self._latest[entry.kind, entry.key] = entry


def read_saved(path: Path) -> bytes:
    """A saved report's bytes, without loading a file that is too large to be one."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_REPORT_BYTES + 1)
    except OSError as error:
        raise CodedError("unreadable_file", f"Cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_REPORT_BYTES:
        raise too_large(f"{MAX_REPORT_BYTES >> 20} MB")
    return data


def _parse_entry(line: bytes) -> Entry:
    fields = json.loads(line)
    fields["fetched_at"] = datetime.fromisoformat(fields["fetched_at"]).replace(tzinfo=None)
    fields["listed_on"] = fields["listed_on"] and date.fromisoformat(fields["listed_on"])
    return Entry(**fields)


def _as_report(entry: Entry) -> ArchivedReport:
    return ArchivedReport(
        entry.address, entry.sha256, entry.fetched_at, entry.year, entry.issue, entry.listed_on
    )
