"""Gives analysts a new copy of the warehouse, whatever they are doing with the old one.

`sitcast.duckdb` is a link to the newest edition, and is replaced by rename. DuckDB keeps a read-write
connection's log beside the link's target, so what an analyst writes to an old edition cannot be replayed
into a new one. With a plain file it would be, silently.
"""

import fcntl
import shutil
from pathlib import Path

from warehouse.editions import FILE_NAME, LOG_NAME, checksum
from warehouse.store import Store


def publish(store: Store) -> list[Path]:
    """Returns the old editions that an analyst had changed, which are kept."""
    previous = _set_aside_previous(store)
    edition = store.editions.add(store.private)
    link = store.home / f".{FILE_NAME}.link"
    link.unlink(missing_ok=True)
    link.symlink_to((edition / FILE_NAME).relative_to(store.home))
    link.replace(store.published)
    # The previous edition stays for a reader who followed the link a moment ago.
    old = [folder for folder in store.editions.newest_first() if folder.name not in (edition.name, previous)]
    return [kept for folder in old if (kept := _retire(folder, store.home / "analyst-changes"))]


def _set_aside_previous(store: Store) -> str | None:
    """Puts whatever is in the link's place into an edition. Returns the name of the one linked to."""
    published, stray_log, linked = store.published, store.home / LOG_NAME, None
    if published.is_symlink() and published.exists():
        edition = published.resolve().parent
        linked = edition.name
    elif published.exists():  # the home was copied without its links
        digest = checksum(published)
        edition = store.editions.new_folder(digest if store.editions.knows(digest) else "changed")
        published.replace(edition / FILE_NAME)  # moved, not copied, as someone may be writing to it
    else:
        stray_log.unlink(missing_ok=True)
        return None
    if stray_log.exists():  # DuckDB 1.1 does not follow the link
        stray_log.replace(edition / LOG_NAME)
    return linked


def _retire(edition: Path, changes: Path) -> Path | None:
    file = edition / FILE_NAME
    if file.exists():
        if _is_open_for_writing(file):
            return None
        if (edition / LOG_NAME).exists() or not edition.name.endswith(checksum(file)):
            changes.mkdir(exist_ok=True)
            return edition.replace(changes / edition.name)
    shutil.rmtree(edition, ignore_errors=True)
    return None


def _is_open_for_writing(file: Path) -> bool:
    with file.open("rb") as handle:
        try:
            fcntl.lockf(handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return True
    return False
