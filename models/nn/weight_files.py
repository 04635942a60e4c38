"""Weights in safetensors files that notice their own damage."""

import ast
import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
from boltons.fileutils import atomic_save
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from models.forecasters.interface import Weights

_ROOT = Path(__file__).parents[2]


@cache
def code_digest(module_file: str = str(_ROOT / "models/assessment/bpnn.py")) -> str:
    """Of a model's module, the weights beside it, and all of `models` that it imports at any remove.

    It stands in for a version number that somebody would forget to raise.
    """
    module = Path(module_file)
    files, waiting = set(module.parent.glob("*.safetensors")), [module]
    while waiting:
        if (file := waiting.pop()) not in files:
            files.add(file)
            waiting += _imported_by(file)
    return digest(sorted(file.read_bytes() for file in files))


def _imported_by(file: Path) -> Iterator[Path]:
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("models."):
            named = _ROOT.joinpath(*str(node.module).split("."))
            paths = (
                each.with_suffix(".py") for each in (named, *(named / alias.name for alias in node.names))
            )
            yield from filter(Path.is_file, paths)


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
