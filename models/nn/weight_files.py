"""Weights in safetensors files that notice their own damage."""

import hashlib
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from models.forecasters.interface import Weights


@cache
def code_digest() -> str:
    """Stands in for a version number that somebody would forget to raise."""
    files = sorted(
        path for path in Path(__file__).parents[1].rglob("*") if path.suffix in (".py", ".safetensors")
    )
    return digest(path.read_bytes() for path in files)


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
    # Its name starts as the checkpoint's does, so that what a kill leaves is removed as stale.
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f"{path.name}.", delete=False) as file:
        file.write(save(ordered, metadata={"sha256": _checksum(ordered)}))
    Path(file.name).replace(path)
