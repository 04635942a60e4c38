"""Keeps what a model has learnt, so that it trains again only when its code or its source weeks change."""

import hashlib
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from models import ModelError
from models.interface import Model, Panel, Progress, Weights, no_progress

KEPT_PER_MODEL = 16  # a backtest needs one a year, and must not push out the weekly run's


def trained_weights(
    model: Model, panel: Panel, folder: Path | None, progress: Progress = no_progress
) -> tuple[Weights, bool]:
    """The model's weights for forecasting from the panel's last week, and whether it trained just now."""
    source = panel.head(model.source_weeks(panel))
    if folder is None or not len(source.weeks):
        return model.train(source, progress), bool(len(source.weeks))
    family = folder / model.name
    path = family / f"{source.sundays[-1]}-{_fingerprint(model, source)}.safetensors"
    if (weights := _read(path)) is not None:
        return weights, False
    weights = model.train(source, progress)
    try:
        _write(weights, path)
        _remove_stale(family, newest=path)
    except OSError as error:
        raise ModelError(f"Cannot keep a checkpoint in {family}: {error.strerror}.") from error
    return weights, True


def _fingerprint(model: Model, source: Panel) -> str:
    # A series that began after the source weeks has no part in what is learnt from them.
    rows = ~np.isnan(source.values).all(axis=1)
    arrays = [source.weeks.astype("datetime64[D]"), source.values[rows], source.restarts[rows]]
    if source.index:
        arrays += [source.index.values, source.index.breaks, source.index.basket[rows]]
    names = np.array(source.names)[rows].tolist()
    settings = repr((sorted(vars(model).items()), names, _code_digest()))
    # NaN has many bit patterns.
    plain = (np.nan_to_num(array.astype(np.float64), nan=-1.0).tobytes() for array in arrays)
    return _digest([settings.encode(), *plain])[:20]


@cache
def _code_digest() -> str:
    """Stands in for a version number that somebody would forget to raise."""
    files = sorted(
        path for path in Path(__file__).parent.rglob("*") if path.suffix in (".py", ".safetensors")
    )
    return _digest(path.read_bytes() for path in files)


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


def _checksum(weights: Weights) -> str:
    return _digest(
        f"{name}{array.dtype}{array.shape}".encode() + array.tobytes()
        for name, array in sorted(weights.items())
    )


def _read(path: Path) -> Weights | None:
    """None where the file is absent or damaged."""
    try:
        with safe_open(path, framework="numpy") as file:
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not iterable)
            return weights if file.metadata() == {"sha256": _checksum(weights)} else None
    except (OSError, SafetensorError):
        return None


def _write(weights: Weights, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    ordered = {name: np.array(array, order="C") for name, array in weights.items()}
    # Its name starts as the checkpoint's does, so that what a kill leaves is removed as stale.
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f"{path.name}.", delete=False) as file:
        file.write(save(ordered, metadata={"sha256": _checksum(ordered)}))
    Path(file.name).replace(path)


def _remove_stale(family: Path, newest: Path) -> None:
    """Keeps one checkpoint for each last source week, for the latest such weeks."""
    last_week = newest.name[: len("2000-01-01")]
    others = sorted(family.glob("*.safetensors"), reverse=True)[KEPT_PER_MODEL:]
    for path in {*family.glob(f"{last_week}-*"), *others} - {newest}:
        path.unlink(missing_ok=True)
