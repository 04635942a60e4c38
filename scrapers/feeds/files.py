"""A team's own file, from its folder to the archive."""

from datetime import datetime
from pathlib import Path

from scrapers import CodedError
from scrapers.archive import Archive, Provenance
from scrapers.feeds.delivery import Delivery
from scrapers.limits import MAX_TABLE_BYTES


def keep_file(source_name: str, path: Path, archive: Archive, now: datetime) -> Delivery:
    """A file that has not changed since it was last kept is not read."""
    key = f"{source_name}/{path.resolve().as_uri()}"
    entry = archive.latest("table", key)
    try:
        signature = _signature(path)
        if not (entry and entry.etag == signature and archive.blobs.has(entry.sha256)):
            with path.open("rb") as file:
                entry = archive.store_version(Provenance("table", path.name, key, etag=signature), file, now)
            if path.is_file() and _signature(path) != signature:
                raise CodedError(
                    "cut_short", f"{path.name} is still being written. Try again when it is whole"
                )
    except OSError as error:
        raise CodedError("unreadable_file", f"Cannot read {path}: {error.strerror}") from error
    return Delivery(entry.sha256, path.name, path.name, entry.fetched_at, now)


def _signature(path: Path) -> str:
    """Its ctime tells of a change even where the tool that made it kept the size and the mtime."""
    status = path.stat()
    if status.st_size > MAX_TABLE_BYTES:
        raise CodedError("too_large", f"{path.name} is larger than {MAX_TABLE_BYTES >> 20:,} MB")
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
