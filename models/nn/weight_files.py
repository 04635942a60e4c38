"""Weights in safetensors files that notice their own damage."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
from boltons.fileutils import atomic_save
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from models.forecasters.interface import Weights

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^ *from (models\.[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def code_digest(module_file: str) -> str:
    """Of a module, all of `models` that it imports at any remove, and the weights that lie beside those.

    It stands in for a version number that somebody would forget to raise.
    """
    files, waiting = set(), [Path(module_file)]
    while waiting:
        if (file := waiting.pop()) not in files:
            files.add(file)
            waiting += _imported_by(file)
    weights = [path for folder in {file.parent for file in files} for path in folder.glob("*.safetensors")]
    return digest(sorted(file.read_bytes() for file in (*files, *weights)))


def _imported_by(file: Path) -> Iterator[Path]:
    for module, names in _IMPORT.findall(file.read_text(encoding="utf-8")):
        named = _ROOT.joinpath(*module.split("."))
        paths = named, *(named / name for name in re.findall(r"\w+", names))
        yield from filter(Path.is_file, (path.with_suffix(".py") for path in paths))


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


def _checksum(weights: Weights) -> str:
    return digest(
        f"{name}{array.dtype}{array.shape}".encode() + array.tobytes()
        for name, array in sorted(weights.items())
    )


def read_weights(path: Path) -> Weights | None:
    """None where the file is absent or damaged."""
    try:
        with safe_open(path, framework="numpy") as file:
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not iterable)
            return weights if file.metadata() == {"sha256": _checksum(weights)} else None
    except (OSError, SafetensorError):
        return None


def write_weights(weights: Weights, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    ordered = {name: np.array(array, order="C") for name, array in weights.items()}
    # The part's name starts as the file's does, so that what a kill leaves is removed as stale.
    with atomic_save(str(path), part_file=f"{path.name}.{os.getpid()}", overwrite_part=True) as file:
        file.write(save(ordered, metadata={"sha256": _checksum(ordered)}))
