"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path for a library to write to, which takes the place of `target` if the block ends well."""
    from boltons.fileutils import atomic_save

    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    with atomic_save(target, part_file=partial.name, overwrite_part=True):
        yield partial
