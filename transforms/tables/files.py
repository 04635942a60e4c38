"""A user's file, unpacked if it is compressed, and known by its first bytes rather than by its name."""

import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, TextIO

import chardet
import pyarrow as pa

from transforms import InputError

MAX_BYTES = 200_000_000  # of a file that is held whole
MAX_STREAMED_BYTES = 20_000_000_000
MAX_PACKING_RATIO = 200  # once more than MAX_BYTES have been unpacked
MAX_PACKING_DEPTH = 2
HEAD_BYTES = 4_000_000
BLOCK_BYTES = 1 << 22
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030", "cp1252"]
ZIP = b"PK\x03\x04"


@dataclass(frozen=True)
class File:
    path: Path  # of the unpacked bytes
    name: str  # what messages call it
    head: bytes
    stated_encoding: str | None

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size

    @cached_property
    def encoding(self) -> str:
        if self.stated_encoding:
            return self.stated_encoding
        # Lines of plain ASCII tell nothing, and many of them drown the few that do.
        telling = b"\n".join(line for line in self.head.split(b"\n") if not line.isascii())
        return chardet.detect(telling, include_encodings=ENCODINGS)["encoding"] or "utf-8"

    def guessed_encoding(self) -> str | None:
        """The encoding, if nothing but the look of the text speaks for it."""
        if self.stated_encoding or self.head.startswith(ZIP):
            return None
        return {"GB18030": "Chinese (GBK)", "Windows-1252": "Windows-1252"}.get(self.encoding)

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """The text, with any line ending as a newline and without a byte-order mark."""
        try:
            with self.path.open(encoding=self.encoding) as stream:
                if stream.read(1) != "\ufeff":
                    stream.seek(0)
                yield stream
        except (UnicodeError, LookupError) as error:
            raise self._not_text() from error

    def blocks(self) -> Iterator[bytes]:
        with self.path.open("rb") as stream:
            yield from iter(partial(stream.read, BLOCK_BYTES), b"")

    def _not_text(self) -> InputError:
        return InputError(
            f"{self.name} is not {self.stated_encoding or 'readable'} text throughout. Save it as UTF-8, or "
            "name its encoding with --encoding (in sitcast.toml, `encoding`)."
        )


def check_size(name: str, size: int, limit: int | None = None) -> None:
    if size > (limit := limit or MAX_BYTES):
        raise InputError(f"{name} is over the limit of {limit // 10**6:,} MB. Split it.")


def read_start(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(size)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


@contextmanager
def opened(
    path: Path, name: str | None = None, encoding: str | None = None, *, streamed: bool = False
) -> Iterator[File]:
    name, limit = name or path.name, MAX_STREAMED_BYTES if streamed else MAX_BYTES
    with ExitStack() as stack:
        for _ in range(MAX_PACKING_DEPTH + 1):
            head = read_start(path, HEAD_BYTES)
            if not (unpacker := _unpacker(path, head, name)):
                check_size(name, path.stat().st_size, limit)
                yield File(path, name, head, encoding)
                return
            target = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sitcast-"))) / "unpacked"
            _unpack(path, unpacker, target, name, limit)
            path = target
    raise InputError(f"{name} is compressed more than {MAX_PACKING_DEPTH} times over, the limit. Unpack it.")


Unpacker = Callable[[IO[bytes]], IO[bytes]]
_UNPACKERS: dict[bytes, Unpacker] = {
    b"\x1f\x8b": partial(pa.CompressedInputStream, compression="gzip"),
    b"BZh": partial(pa.CompressedInputStream, compression="bz2"),
    b"\x28\xb5\x2f\xfd": partial(pa.CompressedInputStream, compression="zstd"),
    b"\xfd7zXZ\x00": lzma.LZMAFile,
}


def _unpacker(path: Path, head: bytes, name: str) -> Unpacker | None:
    if not head.startswith(ZIP):
        return next((unpacker for magic, unpacker in _UNPACKERS.items() if head.startswith(magic)), None)
    try:
        with zipfile.ZipFile(path) as archive:
            parts = [part for part in archive.namelist() if not part.endswith("/")]
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(f"{name} is not a readable .xlsx or .zip. It may have been cut short.") from error
    if "[Content_Types].xml" in parts:
        return None
    parts = [part for part in parts if not Path(part).name.startswith(".")]  # as macOS adds
    if len(parts) != 1:
        raise InputError(f"{name} holds {len(parts):,} files, where one table is expected. Unpack it.")
    return lambda packed: zipfile.ZipFile(packed).open(parts[0])


def _unpack(path: Path, unpacker: Unpacker, target: Path, name: str, limit: int) -> None:
    with path.open("rb") as packed, target.open("wb") as unpacked:
        for block in _unpacked_blocks(packed, unpacker, name):
            size = unpacked.tell() + len(block)
            check_size(name, size, limit)
            if size > max(MAX_BYTES, MAX_PACKING_RATIO * packed.tell()):
                raise InputError(
                    f"{name} unpacks to over {MAX_BYTES // 10**6} MB and {MAX_PACKING_RATIO} times its size, "
                    "which is the limit. If it is a real table, unpack it first."
                )
            unpacked.write(block)


def _unpacked_blocks(packed: IO[bytes], unpacker: Unpacker, name: str) -> Iterator[bytes]:
    try:
        yield from iter(partial(unpacker(packed).read, BLOCK_BYTES), b"")
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be unpacked: it is cut short, damaged or has a password.") from error
