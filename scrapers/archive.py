"""Every downloaded byte under its SHA-256, with an append-only ledger of where and when it was got."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Literal

from scrapers import CodedError, ScrapeError
from scrapers.limits import MAX_REPORT_BYTES, too_large


@dataclass(frozen=True)
class Source:
    """Where some bytes came from, and what the site's list said of them."""

    kind: Literal["list", "detail", "report"]
    address: str
    key: str  # what a later version replaces: a page's path, a report's row in the list, a file's checksum
    year: int | None = None
    issue: int | None = None
    listed_on: date | None = None
    etag: str | None = None
    last_modified: str | None = None


@dataclass(frozen=True, kw_only=True)
class Entry(Source):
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
        self._ledger = self.folder / "ledger.jsonl"
        self._bytes_loaded = 0
        self._entries: list[Entry] = []
        self._latest: dict[tuple[str, str], Entry] = {}

    def reports(self) -> list[ArchivedReport]:
        """In order of arrival. A replaced issue is a further entry; the same bytes listed twice are not."""
        self._load()
        newest: dict[object, str] = {}
        reports = []
        for entry in self._entries:
            identity = (entry.year, entry.issue) if entry.issue else entry.key
            if entry.kind == "report" and newest.get(identity) != entry.sha256:
                newest[identity] = entry.sha256
                reports.append(_as_report(entry))
        return reports

    def read(self, sha256: str) -> bytes:
        remedy = "the next run downloads it again, or add the saved file again"
        try:
            data = self.path_of(sha256).read_bytes()
        except OSError as error:
            message = f"The archived file {sha256[:12]} cannot be read ({error.strerror}); {remedy}"
            raise CodedError("missing_blob", message) from error
        if hashlib.sha256(data).hexdigest() != sha256:
            raise CodedError("damaged_blob", f"The archived file {sha256[:12]} is damaged; {remedy}")
        return data

    def holds(self, sha256: str) -> bool:
        try:
            self.read(sha256)
        except CodedError:
            return False
        return True

    def path_of(self, sha256: str) -> Path:
        return self.folder / "blobs" / sha256[:2] / sha256

    def latest(self, kind: str, key: str) -> Entry | None:
        self._load()
        return self._latest.get((kind, key))

    def add_file(self, path: Path | str) -> ArchivedReport:
        """Keep a saved report. The same bytes again, under any name, add nothing."""
        data = read_saved(Path(path))
        source = Source("report", Path(path).resolve().as_uri(), hashlib.sha256(data).hexdigest())
        return _as_report(self.store(source, data))

    def store(self, source: Source, data: bytes) -> Entry:
        """The bytes are on disk before the ledger names them. Nothing new adds no line."""
        entry = Entry(**vars(source), sha256=hashlib.sha256(data).hexdigest(), fetched_at=datetime.now(UTC))
        if not self.holds(entry.sha256):
            self.write(self.path_of(entry.sha256), data)
        known = self.latest(source.kind, source.key)
        if known and known == replace(entry, address=known.address, fetched_at=known.fetched_at):
            return known
        self._append(json.dumps(asdict(entry), default=str).encode())
        return entry

    def write(self, path: Path, data: bytes) -> None:
        """Put a whole file into the archive's folder, or leave what was there."""
        partial = self.folder / "incoming.partial"
        with self._writing():
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def _append(self, line: bytes) -> None:
        with self._writing(), self._ledger.open("ab") as file:
            torn = file.tell() > self._bytes_loaded  # a kill or a full disk left half a line
            file.write(b"\n" * torn + line + b"\n")
            file.flush()
            os.fsync(file.fileno())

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
    fields["fetched_at"] = datetime.fromisoformat(fields["fetched_at"])
    fields["listed_on"] = fields["listed_on"] and date.fromisoformat(fields["listed_on"])
    return Entry(**fields)


def _as_report(entry: Entry) -> ArchivedReport:
    return ArchivedReport(
        entry.address, entry.sha256, entry.fetched_at, entry.year, entry.issue, entry.listed_on
    )
