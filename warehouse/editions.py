"""The copies that analysts open, each in a folder named by its number and its checksum as published.

By that checksum a change is noticed. The newest also has a packed spare, which no analyst opens.
"""

import hashlib
import shutil
from pathlib import Path

from warehouse.files import replacing

FILE_NAME = "sitcast.duckdb"
LOG_NAME = f"{FILE_NAME}.wal"
SPARE_NAME = "as-published.zst"


class Editions:
    def __init__(self, home: Path) -> None:
        self.folder = home / "editions"

    def newest_first(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*-*"), reverse=True)

    def knows(self, digest: str) -> bool:
        return any(edition.name.endswith(digest) for edition in self.newest_first())

    def new_folder(self, digest: str) -> Path:
        number = max((int(each.name.partition("-")[0]) for each in self.newest_first()), default=0) + 1
        edition = self.folder / f"{number:06}-{digest}"
        edition.mkdir(parents=True)
        return edition

    def add(self, source: Path) -> Path:
        import zstandard

        earlier, edition = self.newest_first(), self.new_folder(checksum(source))
        with replacing(edition / SPARE_NAME) as packed, source.open("rb") as file, packed.open("wb") as spare:
            zstandard.ZstdCompressor(level=-3).copy_stream(file, spare)
        with replacing(edition / FILE_NAME) as partial:
            shutil.copyfile(source, partial)
        for folder in earlier:
            (folder / SPARE_NAME).unlink(missing_ok=True)
        return edition

    def restore(self, target: Path) -> bool:
        """Writes the newest edition that can still be had as it was published, if there is one."""
        import zstandard

        for edition in self.newest_first():
            for file in (edition / SPARE_NAME, edition / FILE_NAME):
                try:
                    with zstandard.open(file) if file.name == SPARE_NAME else file.open("rb") as stream:
                        target.write_bytes(stream.read())
                except (FileNotFoundError, zstandard.ZstdError):
                    continue
                if edition.name.endswith(checksum(target)):
                    return True
        return False


def checksum(file: Path) -> str:
    with file.open("rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()[:16]
