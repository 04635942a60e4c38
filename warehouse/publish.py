"""Gives analysts a new copy of the warehouse, whatever they are doing with the old one.

`sitcast.duckdb` is a link to the newest edition, and is replaced by rename. DuckDB keeps a read-write
session's log beside the link's target, so what an analyst writes to an old edition cannot be replayed into
a new one. With a plain file it would be, silently.
"""

import fcntl
import hashlib
import shutil
from pathlib import Path

from warehouse.files import replacing
from warehouse.store import PUBLISHED_NAME, Store

LOG_NAME = f"{PUBLISHED_NAME}.wal"


def publish(store: Store) -> list[Path]:
    """Returns the old editions that an analyst had changed, which are kept."""
    editions = store.home / "editions"
    previous = _adopt_previous(store, editions)
    edition = _new_edition(store.private, editions)
    link = store.home / f".{PUBLISHED_NAME}.link"
    link.unlink(missing_ok=True)
    link.symlink_to((edition / PUBLISHED_NAME).relative_to(store.home))
    link.replace(store.published)
    # The previous edition stays for a reader who followed the link a moment ago.
    old = [folder for folder in sorted(editions.iterdir()) if folder.name not in (edition.name, previous)]
    return [kept for folder in old if (kept := _retire(folder, store.home / "analyst-changes"))]


def _new_edition(source: Path, editions: Path) -> Path:
    """Its folder is named by its number and its checksum, by which a later change is noticed."""
    numbers = (folder.name.partition("-")[0] for folder in editions.glob("*"))
    number = max((int(text) for text in numbers if text.isdigit()), default=0) + 1
    edition = editions / f"{number:06}-{_checksum(source)}"
    edition.mkdir(parents=True)
    with replacing(edition / PUBLISHED_NAME) as partial:
        shutil.copyfile(source, partial)
    return edition


def _adopt_previous(store: Store, editions: Path) -> str | None:
    """The name of the edition now published, with any log left at the link moved beside it."""
    if not store.published.exists():
        (store.home / LOG_NAME).unlink(missing_ok=True)
        return None
    # A home copied without its links has a plain file here.
    is_link = store.published.is_symlink()
    edition = store.published.resolve().parent if is_link else _new_edition(store.published, editions)
    if (stray := store.home / LOG_NAME).exists():  # DuckDB 1.1 does not follow the link
        stray.replace(edition / LOG_NAME)
    return edition.name if is_link else None


def _retire(edition: Path, changes: Path) -> Path | None:
    file = edition / PUBLISHED_NAME
    if file.exists():
        if _is_open_for_writing(file):
            return None
        if (edition / LOG_NAME).exists() or not edition.name.endswith(_checksum(file)):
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


def _checksum(file: Path) -> str:
    with file.open("rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()[:16]
