"""Files under their SHA-256. Each is checked against its name whenever it is read.

    SHA             as it came: reports, which are compressed already
    SHA.zst         compressed
    SHA.BASE.zst    compressed against BASE.zst, an earlier version, as by `zstd --patch-from`

A base is never itself compressed against another, so damage to one file cannot spread far.
"""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import zstandard
from boltons.fileutils import atomic_save

from scrapers import CodedError

CHUNK_BYTES = 1 << 20
MAX_DELTA_BYTES = 32 << 20  # a larger file is streamed, and so is compressed by itself
DELTA_SHARE = 1 / 8  # of its base's size on disk; a version that differs by more becomes the next base
# The window reaches from a file's end to the start of its base, and the hash table can index all of that.
_THOROUGH = zstandard.ZstdCompressionParameters.from_level(6, window_log=26, hash_log=22)
_QUICK_LEVEL = 1
_REMEDY = "the next run downloads it again, or add the saved file again"


class Blobs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path_of(self, sha256: str) -> Path:
        return self.folder / sha256[:2] / sha256

    def completed(self, start: str) -> str:
        """The one checksum that begins so."""
        digits = start.strip().lower()
        paths = self.folder.glob(f"{digits[:2]}/{digits}*") if re.fullmatch("[0-9a-f]{2,64}", digits) else ()
        found = {path.name.partition(".")[0] for path in paths}
        if len(found) != 1:
            how_many = f"{len(found)} files" if found else "no file"
            raise CodedError("missing_blob", f"The archive has {how_many} whose SHA-256 starts with {start}")
        return found.pop()

    def has(self, sha256: str) -> bool:
        """Without reading it. A compressed file that proves damaged is set aside, and is then not had."""
        return self._compressed(sha256) is not None

    def add(self, data: bytes) -> None:
        write(self.path_of(hashlib.sha256(data).hexdigest()), data)

    def add_version(self, file: BinaryIO, earlier: str | None) -> str:
        """Compresses a file, against the version before it where that pays, and returns its checksum."""
        data = file.read(MAX_DELTA_BYTES + 1)
        if len(data) > MAX_DELTA_BYTES:
            return self._add_large(data, file)
        sha256 = hashlib.sha256(data).hexdigest()
        if not self.has(sha256):
            suffix, packed = self._delta(data, earlier) or (".zst", _compress(data))
            write(self.path_of(sha256).with_suffix(suffix), packed)
        return sha256

    def copy(self, sha256: str, target: BinaryIO) -> None:
        """Writes out the exact bytes, or raises once it is plain that they are not."""
        path, digest = self._compressed(sha256), hashlib.sha256()
        with suppress(zstandard.ZstdError), self._opened(sha256, path) as file:
            while chunk := file.read(CHUNK_BYTES):
                digest.update(chunk)
                target.write(chunk)
        if digest.hexdigest() != sha256:
            if path:
                with suppress(OSError):
                    path.replace(path.with_suffix(".damaged"))
            raise CodedError("damaged_blob", f"The archived file {sha256[:12]} is damaged; {_REMEDY}")

    def read(self, sha256: str) -> bytes:
        self.copy(sha256, data := io.BytesIO())
        return data.getvalue()

    def _compressed(self, sha256: str) -> Path | None:
        plain = self.path_of(sha256)
        if (alone := plain.with_suffix(".zst")).exists():
            return alone
        deltas = plain.parent.glob(f"{sha256}.*.zst")
        return next((path for path in deltas if self._base_path(path).exists()), None)

    def _base_path(self, compressed: Path) -> Path:
        """The file that this one is compressed against, or else itself."""
        return self.path_of(compressed.name.split(".")[-2]).with_suffix(".zst")

    def _opened(self, sha256: str, compressed: Path | None) -> BinaryIO:
        try:
            if compressed is None:
                return self.path_of(sha256).open("rb")
            base = self._base_path(compressed)
            dictionary = None if base == compressed else _dictionary(self.read(base.stem))
            return zstandard.ZstdDecompressor(dictionary).stream_reader(compressed.open("rb"))
        except OSError as error:
            message = f"The archived file {sha256[:12]} cannot be read ({error.strerror}); {_REMEDY}"
            raise CodedError("missing_blob", message) from error

    def _delta(self, data: bytes, earlier: str | None) -> tuple[str, bytes] | None:
        if not earlier or not (before := self._compressed(earlier)):
            return None
        base = self._base_path(before)
        with suppress(CodedError, zstandard.ZstdError):
            with base.open("rb") as file:
                if zstandard.frame_content_size(file.read(32)) <= 0:  # empty, or large and so streamed
                    return None
            packed = _compress(data, _dictionary(self.read(base.stem)))
            if len(packed) <= base.stat().st_size * DELTA_SHARE:
                return f".{base.stem}.zst", packed
        return None

    def _add_large(self, start: bytes, rest: BinaryIO) -> str:
        """In one pass, so that the checksum is that of the bytes kept even if the file is changing."""
        digest, chunk, incoming = hashlib.sha256(), start, self.folder / "incoming.zst"
        compressor = zstandard.ZstdCompressor(_QUICK_LEVEL, threads=1)  # beside this thread, which hashes
        with _saving(incoming) as file, compressor.stream_writer(file, closefd=False) as writer:
            while chunk:
                digest.update(chunk)
                writer.write(chunk)
                chunk = rest.read(CHUNK_BYTES)
        path = self.path_of(digest.hexdigest()).with_suffix(".zst")
        path.parent.mkdir(exist_ok=True)
        incoming.replace(path)
        return path.stem


def write(path: Path, data: bytes) -> None:
    """The whole file, or what was there before."""
    with _saving(path) as file:
        file.write(data)


@contextmanager
def _saving(path: Path) -> Iterator[BinaryIO]:
    partial = path.with_name("incoming.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with atomic_save(str(path), part_file=partial.name, overwrite_part=True) as file:
            yield file
    finally:
        partial.unlink(missing_ok=True)  # atomic_save leaves it when a full disk fails the last flush


def _compress(data: bytes, base: zstandard.ZstdCompressionDict | None = None) -> bytes:
    return zstandard.ZstdCompressor(dict_data=base, compression_params=_THOROUGH).compress(data)


def _dictionary(base: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(base, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
